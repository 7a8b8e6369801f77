"""SybilLimit's random routes, followed forwards and backwards.

A directed edge is its tail node, and its slot in that node's row. `nodes[i]` holds node i's first entry,
degree, route length and cap. `across[entry]` holds the entry's neighbour, and this node's slot in that
neighbour's row. In each instance, a node's key gives its first hop and the turn that it adds to the slot
of every route that comes in. The turn is never zero, so only a leaf sends a route straight back.
"""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel
from trustwalk.kernels.walks import GOLDEN, HALF, LOW, scramble

FIRST, DEGREE, LENGTH, CAP = range(4)


@kernel
def _choices(instance: np.uint64, node: np.uint32, degree: np.uint32) -> tuple[np.int64, np.int64]:
    """Return a node's first slot and its turn."""
    key, slots = scramble(instance + np.uint64(node) * GOLDEN), np.uint64(degree)
    return np.int64((key & LOW) * slots >> HALF), np.int64((key >> HALF) * (slots - np.uint64(1)) >> HALF) + 1


@kernel
def follow_routes(nodes: Array, across: Array, instances: Array, starts: Array, lengths: Array, tails: Array) -> None:
    """Set `tails[k, s]` to the last entry of instance k's route from `starts[s]`, of at most `lengths[s]` hops."""
    here, slot = np.empty(len(instances), np.uint32), np.empty(len(instances), np.int64)
    left, which = np.empty(len(instances), np.int64), np.empty(len(instances), np.uint32)
    for item, start in enumerate(starts):
        for k in range(len(instances)):
            here[k], left[k], which[k] = start, lengths[item], k
            slot[k] = _choices(instances[k], np.uint32(start), nodes[start, DEGREE])[0]
        busy = len(instances)
        while busy:
            kept = np.uint32(0)
            for k in range(busy):
                entry, instance = np.uint64(nodes[here[k], FIRST] + slot[k]), which[k]
                node = across[entry, 0]
                degree, hops = nodes[node, DEGREE], min(left[k] - 1, np.int64(nodes[node, CAP]))
                out = across[entry, 1] + _choices(instances[instance], node, degree)[1]
                tails[instance, item] = entry
                here[kept], slot[kept], left[kept], which[kept] = node, out - degree * (out >= degree), hops, instance
                kept = np.uint32(kept + (hops > 0))
            busy = int(np.int64(kept))


@kernel
def trace_back(nodes: Array, across: Array, instances: Array, source: int, entry: int, depth: int, found: Array) -> int:
    """List in `found` the start of every route of up to `depth` hops that ends on an entry, and return how many.

    Such a route has no node whose cap is under the hops left, and one whose cap or length equals them.
    """
    here, slot = np.full(len(instances), source, np.uint32), np.full(len(instances), entry - nodes[source, FIRST])
    keys, tight = instances.copy(), np.zeros(len(instances), np.bool_)
    entries = np.empty(len(instances), np.uint32)
    busy, count, ending = len(instances), 0, nodes[across[entry, 0], CAP] == 0
    tight[:] = ending
    for hops in range(1, depth + 1):
        kept = np.uint32(0)
        for k in range(busy):
            node = here[k]
            degree, length, cap = nodes[node, DEGREE], nodes[node, LENGTH], nodes[node, CAP]
            first, turn = _choices(keys[k], node, degree)
            if (first == slot[k]) & ((length == hops) | (tight[k] & (length > hops))):
                found[min(count, len(found) - 1)] = node
                count += 1
            back = slot[k] - turn
            entries[kept] = nodes[node, FIRST] + back + degree * (back < 0)
            keys[kept], tight[kept] = keys[k], tight[k] | (cap == hops)
            kept = np.uint32(kept + (cap >= hops))
        busy = int(np.int64(kept))
        for k in range(busy):
            here[k], slot[k] = across[entries[k], 0], across[entries[k], 1]
    return count


@kernel
def balance(indptr: Array, tails: Array, order: Array, routes: int, slack: float, admitted: Array) -> None:
    """Judge suspects in `order`. Each is charged to the least loaded of its row of `tails`, if that has room."""
    loads, total = np.zeros(routes, np.int64), 0
    for suspect in order:
        least = -1
        for tail in tails[indptr[suspect] : indptr[suspect + 1]]:
            if least < 0 or loads[tail] < loads[least]:
                least = tail
        if least >= 0 and loads[least] + 1 <= slack * max(np.log(routes), (1 + total) / routes):
            loads[least] += 1
            total += 1
            admitted[suspect] = True
