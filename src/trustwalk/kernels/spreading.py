"""One number for each node, passed along edges."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel


@kernel
def _row_sum(indptr: Array, indices: Array, values: Array, row: int) -> float:
    edge, end, one = np.uint64(indptr[row]), np.uint64(indptr[row + 1]), np.uint64(1)
    even, odd = 0.0, 0.0
    while edge + one < end:
        even += values[np.uint32(indices[edge])]
        odd += values[np.uint32(indices[edge + one])]
        edge += np.uint64(2)
    if edge < end:
        even += values[np.uint32(indices[edge])]
    return even + odd


@kernel
def sum_rows(indptr: Array, indices: Array, weights: Array | None, values: Array, sums: Array) -> None:
    """Set `sums` to each row's sum of its neighbours' `values`, times the entries' `weights` if there are any."""
    for row in range(len(sums)):
        if weights is None:
            sums[row] = _row_sum(indptr, indices, values, row)
        else:
            total = 0.0
            for edge in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                total += weights[edge] * values[np.uint32(indices[edge])]
            sums[row] = total


@kernel
def sweep_ranks(
    indptr: Array, indices: Array, shares: Array, restart: Array, push: float, ranks: Array, offers: Array
) -> float:
    """Take one Gauss-Seidel sweep of `rank = restart + the followers' offers`, and return how far ranks moved.

    A node offers each account that it follows its rank times its share. Each move is `push` times as long.
    """
    moved = 0.0
    for row in range(len(ranks)):
        rank = ranks[row] + push * (restart[row] + _row_sum(indptr, indices, offers, row) - ranks[row])
        moved += abs(rank - ranks[row])
        ranks[row], offers[row] = rank, rank * shares[row]
    return moved


@kernel
def count_hops(indptr: Array, indices: Array, starts: Array, hops: Array) -> None:
    """Set `hops` to the distance from the nearest start. It begins as -1, or as -2 where no path may pass."""
    queue, tail = np.empty(len(hops), np.int32), 0
    for start in starts:
        hops[start], queue[tail] = 0, start
        tail += 1
    head = 0
    while head < tail:
        node = queue[head]
        head += 1
        for edge in range(indptr[node], indptr[node + 1]):
            other = np.uint32(indices[np.uint64(edge)])
            if hops[other] == -1:
                hops[other], queue[tail] = hops[node] + 1, other
                tail += 1


@kernel
def best_neighbours(indptr: Array, indices: Array, values: Array, best: Array) -> None:
    """Fill each row of `best`, which starts as -1, with the neighbours of the highest positive values."""
    places = best.shape[1]
    for row in range(len(best)):
        least = 0.0
        for edge in range(indptr[row], indptr[row + 1]):
            other, place = indices[edge], places - 1
            if values[other] <= least:
                continue
            while place and (best[row, place - 1] < 0 or values[best[row, place - 1]] < values[other]):
                best[row, place] = best[row, place - 1]
                place -= 1
            best[row, place] = other
            if best[row, places - 1] >= 0:
                least = values[best[row, places - 1]]
