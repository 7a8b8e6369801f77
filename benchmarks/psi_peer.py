"""Print openmined.psi's seconds and bytes for one count, both sides together. It runs in its own environment."""

import sys
import time

import private_set_intersection.python as psi

size, best = int(sys.argv[1]), float("inf")
one, other = ([str(friend) for friend in range(first, first + size)] for first in (0, size // 2))
for _ in range(3):
    start = time.perf_counter()
    client, server = psi.client.CreateWithNewKey(False), psi.server.CreateWithNewKey(False)
    setup, request = server.CreateSetupMessage(1e-9, size, other, psi.DataStructure.GCS), client.CreateRequest(one)
    response = server.ProcessRequest(request)
    assert client.GetIntersectionSize(setup, response) == size - size // 2
    best = min(best, time.perf_counter() - start)
print(best, sum(len(message.SerializeToString()) for message in (setup, request, response)))
