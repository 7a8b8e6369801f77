"""Gathering accounts into groups, by the two steps of the Louvain method (Blondel et al. 2008)."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel


@kernel
def move_nodes(
    indptr: Array,
    indices: Array,
    weights: Array,
    volumes: Array,
    order: Array,
    resolution: float,
    least_share: float,
    sweeps: int,
    group: Array,
) -> None:
    """Move each node in `order` to the group of such nodes that gains most from it. Each node starts alone.

    The gain is the weight of its ties to the group, less `resolution` times the product of the two volumes.
    A node joins no group that pulls only `least_share` as hard as another. It waits for a lower resolution.
    Weights must be positive. After the first sweep, only the nodes beside one that moved are looked at.
    """
    group_volumes = volumes.copy()
    pull = np.zeros(len(volumes), np.float32)
    touched = np.empty(len(volumes) + 1, np.uint32)
    free = np.zeros(len(volumes), np.bool_)
    free[order] = True
    waiting = free.copy()
    for _ in range(sweeps):
        for node in order:
            if not waiting[node]:
                continue
            waiting[node] = False
            count = np.uint32(0)
            for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                other = np.uint32(group[np.uint32(indices[edge])])
                touched[count] = other
                count = np.uint32(count + (pull[other] == 0))
                pull[other] += weights[edge]
            own = group[node]
            group_volumes[own] -= volumes[node]
            cost = resolution * volumes[node]
            least_pull = 0.0
            for other in touched[:count]:
                pull[other] *= free[other]  # A group is named for its first node, so it is free if that is.
                least_pull = max(least_pull, least_share * pull[other])
            best = own
            best_gain = pull[own] - cost * group_volumes[own]
            for other in touched[:count]:
                gain = pull[other] - cost * group_volumes[other]
                if gain > best_gain and pull[other] > least_pull:
                    best = other
                    best_gain = gain
                pull[other] = 0
            group_volumes[best] += volumes[node]
            if best != own:
                group[node] = best
                for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                    neighbour = np.uint32(indices[edge])
                    waiting[neighbour] |= free[neighbour] & (group[neighbour] != best)


@kernel
def list_members(group: Array, bounds: Array, members: Array) -> None:
    """Fill `members` so that group g is `members[bounds[g]:bounds[g + 1]]`. A negative group is none."""
    free = bounds[:-1].copy()
    for node in range(len(group)):
        if group[node] >= 0:
            members[free[group[node]]] = node
            free[group[node]] += 1


@kernel
def contract(
    indptr: Array, indices: Array, weights: Array, group: Array, bounds: Array, members: Array
) -> tuple[Array, Array, Array]:
    """Return the graph of the groups, without loops, as `indptr`, `indices` and summed positive weights."""
    groups = len(bounds) - 1
    new_indptr = np.zeros(groups + 1, np.int64)
    new_indices = np.empty(len(indices), np.int32)
    new_weights = np.empty(len(indices), np.float32)
    pull = np.zeros(groups)
    size = 0
    for own in range(groups):
        for node in members[bounds[own] : bounds[own + 1]]:
            for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                other = group[np.uint32(indices[edge])]
                if other == own or other < 0:
                    continue
                if pull[other] == 0:
                    new_indices[size] = other
                    size += 1
                pull[other] += weights[edge]
        for edge in range(new_indptr[own], size):
            new_weights[edge] = pull[new_indices[edge]]
            pull[new_indices[edge]] = 0
        new_indptr[own + 1] = size
    return new_indptr, new_indices[:size], new_weights[:size]
