"""Each node's circles: the groups into which its friends fall by their own friendships."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel

# The kinds of tie, seen from a row's node. A friendship is bare if it lies in no triangle, strong if it lies in the
# largest circle of both its ends, and else a side tie. The last two are one-way: in from a follower, and out.
BARE, SIDE, STRONG, FOLLOWER, FOLLOWED = range(5)


@kernel
def find_mirrors(indptr: Array, indices: Array, mirrors: Array) -> None:
    """For each entry (i, j) of a symmetric CSR with sorted rows, find the entry (j, i)."""
    free = indptr[:-1].astype(np.uint32)
    for edge in range(len(indices)):
        other = np.uint32(indices[edge])
        mirrors[edge] = free[other]
        free[other] += 1


@kernel
def _root(parents: Array, item: np.uint32) -> np.uint32:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel
def find_circles(
    indptr: Array, indices: Array, up_indptr: Array, up_indices: Array, nodes: Array, kinds: Array
) -> None:
    """For each entry (i, j) in the rows `nodes`, set 0 if j is alone, 2 if j's circle is a largest, and else 1.

    `up_indptr` and `up_indices` list each edge once, at its end of smaller degree.
    """
    slots = np.zeros(len(indptr) - 1, np.uint32)
    most = 0
    for node in nodes:
        most = max(most, indptr[node + 1] - indptr[node])
    parents, hits, sizes = np.empty(most + 1, np.uint32), np.empty(most + 1, np.uint32), np.empty(most + 1, np.uint32)
    for node in nodes:
        before, degree = indptr[node] - 1, indptr[node + 1] - indptr[node]
        for slot in range(1, degree + 1):
            slots[np.uint32(indices[before + slot])], parents[slot], sizes[slot] = slot, slot, 0
        for slot in range(1, degree + 1):
            friend, found = np.uint32(indices[before + slot]), np.uint32(0)
            for edge in range(up_indptr[friend], up_indptr[friend + 1]):
                hits[found] = slots[np.uint32(up_indices[np.uint64(edge)])]
                found = np.uint32(found + (hits[found] != 0))
            root = _root(parents, np.uint32(slot))
            for hit in range(found):
                if parents[hits[hit]] != root:
                    other = _root(parents, hits[hit])
                    parents[max(root, other)] = min(root, other)
                    root = min(root, other)
        largest = 0
        for slot in range(1, degree + 1):
            parents[slot] = parents[parents[slot]]  # A parent comes before its child, so this is the root.
            sizes[parents[slot]] += 1
            largest = max(largest, sizes[parents[slot]])
        for slot in range(1, degree + 1):
            size = sizes[parents[slot]]
            slots[np.uint32(indices[before + slot])], kinds[before + slot] = 0, (size > 1) * (1 + (size == largest))


@kernel
def weigh_edges(
    indptr: Array, indices: Array, kinds: Array, levels: Array, leaf: float, weights: Array, stay: Array
) -> None:
    """Weigh each entry by its kind's level plus `leaf` over the smaller degree, and at most 1."""
    for node in range(len(stay)):
        degree, total = indptr[node + 1] - indptr[node], 0.0
        for edge in range(indptr[node], indptr[node + 1]):
            other = indices[edge]
            weights[edge] = min(1.0, levels[kinds[edge]] + leaf / min(degree, indptr[other + 1] - indptr[other]))
            total += weights[edge]
        stay[node] = 1 - total / max(degree, 1)
