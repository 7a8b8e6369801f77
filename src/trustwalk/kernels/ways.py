"""The ties that lead into groups of accounts, and into single accounts.

Each kernel takes every linked pair as a symmetric CSR, with the kind of each entry.
"""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.circles import BARE, FOLLOWED, FOLLOWER, SIDE, STRONG
from trustwalk.kernels.compiling import kernel

# The columns that `count_ways` fills, after one for each of `BARE`, `SIDE`, `STRONG` and `FOLLOWER`.
LOOSE_SIDE, LOOSE_STRONG, COVERED, INNER, INNER_STRONG, COLUMNS = range(4, 10)

_FAINTEST = 1e-12  # Keeps every weight above zero.


@kernel
def _carried(voice: Array, follower: int, followed: int) -> float:
    """Return how much of a tie a one-way follow is: less than one if the follower has less trust to give."""
    return float(min(1.0, voice[follower] / voice[followed]))


@kernel
def weigh_ties(indptr: Array, indices: Array, kinds: Array, voice: Array, levels: Array, weights: Array) -> None:
    """Weigh each entry by the level of its kind, and a one-way follow also by what it carries."""
    for node in range(len(voice)):
        for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            weight = levels[kinds[edge]]
            if kinds[edge] == FOLLOWER:
                weight *= _carried(voice, indices[edge], node)
            elif kinds[edge] == FOLLOWED:
                weight *= _carried(voice, node, indices[edge])
            weights[edge] = max(weight, _FAINTEST)


@kernel
def count_ways(
    indptr: Array,
    indices: Array,
    kinds: Array,
    voice: Array,
    group: Array,
    bounds: Array,
    members: Array,
    sources: Array,
    bunches: Array,
    counts: Array,
) -> None:
    """Add to each group's row of `counts` the ties into it from the mask `sources`, by kind, and those within it.

    The loose columns count a tie in a triangle for less if either end has more such ties across the group's edge
    than its entry in `bunches`. `COVERED` counts the members with a strong way in.
    """
    crossing = np.zeros(len(group), np.int32)
    ends = np.empty((len(indices) // 2, 3), np.int32)  # Only as much as one group needs is ever touched.
    for own in range(len(counts)):
        row = counts[own]
        found = 0
        for node in members[bounds[own] : bounds[own + 1]]:
            inner = 0
            inner_strong = 0
            covered = False
            for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                other = np.uint32(indices[edge])
                kind = kinds[edge]
                if group[other] == own:
                    inner += kind != FOLLOWED
                    inner_strong += kind == STRONG
                elif kind == FOLLOWED or not sources[other]:
                    continue
                elif kind == FOLLOWER:
                    row[FOLLOWER] += _carried(voice, indices[edge], node)
                elif kind == BARE:
                    row[BARE] += 1
                else:
                    covered |= kind == STRONG
                    crossing[node] += 1
                    crossing[other] += 1
                    ends[found, 0] = node
                    ends[found, 1] = other
                    ends[found, 2] = kind
                    found += 1
            row[INNER] += inner
            row[INNER_STRONG] += inner_strong
            row[COVERED] += covered
        for way in range(found):
            credit = 1.0
            for end in ends[way, :2]:
                credit = min(credit, bunches[end] / crossing[end])
            row[ends[way, 2]] += 1
            row[LOOSE_SIDE if ends[way, 2] == SIDE else LOOSE_STRONG] += credit
        for way in range(found):
            crossing[ends[way, 0]] = 0
            crossing[ends[way, 1]] = 0


@kernel
def accept_by_majority(
    indptr: Array, indices: Array, kinds: Array, reached: Array, loads: Array, vote: int, accepted: Array
) -> None:
    """Until nothing changes, accept each `reached` account whose accepted followers outweigh the others it follows.

    A follower weighs `vote`, and an account that is followed weighs its entry in `loads`.
    """
    balance = np.zeros(len(accepted), np.int64)
    stack = np.empty(len(accepted), np.int32)
    top = 0
    for node in np.flatnonzero(reached & ~accepted):
        for edge in range(indptr[node], indptr[node + 1]):
            other = indices[edge]
            if accepted[other]:
                balance[node] += vote * (kinds[edge] != FOLLOWED)
            elif reached[other]:
                balance[node] -= loads[other] * (kinds[edge] != FOLLOWER)
        if balance[node] > 0:
            stack[top] = node
            top += 1
    accepted[stack[:top]] = True
    while top:
        top -= 1
        node = stack[top]
        for edge in range(indptr[node], indptr[node + 1]):
            other = indices[edge]
            if accepted[other] or not reached[other]:
                continue
            balance[other] += vote * (kinds[edge] != FOLLOWER) + loads[node] * (kinds[edge] != FOLLOWED)
            if balance[other] > 0:
                accepted[other] = True
                stack[top] = other
                top += 1


@kernel
def peel(indptr: Array, indices: Array, kinds: Array, fewest: int, kept: Array) -> None:
    """Until nothing changes, drop from the mask `kept` each account that follows under `fewest` others in it."""
    following = np.zeros(len(kept), np.int64)
    stack = np.empty(len(kept), np.int32)
    top = 0
    for node in np.flatnonzero(kept):
        for edge in range(indptr[node], indptr[node + 1]):
            following[node] += kept[indices[edge]] and kinds[edge] != FOLLOWER
        if following[node] < fewest:
            stack[top] = node
            top += 1
    kept[stack[:top]] = False
    while top:
        top -= 1
        node = stack[top]
        for edge in range(indptr[node], indptr[node + 1]):
            other = indices[edge]
            if kept[other] and kinds[edge] != FOLLOWED:
                following[other] -= 1
                if following[other] < fewest:
                    kept[other] = False
                    stack[top] = other
                    top += 1
