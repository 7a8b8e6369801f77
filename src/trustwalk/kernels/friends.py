"""Common friends of pairs, and pairs that have some."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel
from trustwalk.kernels.walks import GOLDEN, HALF, LOW, scramble

_TRIES = 200


@kernel
def _holds(indices: Array, low: int, high: int, node: int) -> bool:
    size = high - low
    while size > 1:
        low += (indices[np.uint64(low + size // 2)] <= node) * (size // 2)
        size -= size // 2
    return bool(size and indices[np.uint64(low)] == node)


@kernel
def _common(indptr: Array, indices: Array, marks: Array, user: int, other: int, below: int, most: int) -> int:
    """Count, up to `most`, the common friends that are under `below`. The friends of `user` are marked with it."""
    count, first, last = 0, indptr[other], indptr[other + 1]
    scan = last - first < 12 * (indptr[user + 1] - indptr[user])
    for entry in range(first, last) if scan else range(indptr[user], indptr[user + 1]):
        friend = indices[np.uint64(entry)]
        if friend >= below or count >= most:
            break
        count += marks[np.uint32(friend)] == user if scan else _holds(indices, first, last, friend)
    return count


@kernel
def count_common(indptr: Array, indices: Array, users: Array, others: Array, counts: Array) -> None:
    """Count the friends that each user shares with each of its row of `others`. A negative other gets 0."""
    marks = np.full(len(indptr), -1, np.int32)
    for row, user in enumerate(users):
        marks[indices[indptr[user] : indptr[user + 1]]] = user
        for place, other in enumerate(others[row]):
            counts[row, place] = (
                _common(indptr, indices, marks, user, other, len(marks), len(marks)) if other >= 0 else 0
            )


@kernel
def draw_two_hops(indptr: Array, indices: Array, users: Array, seeds: Array, even: Array, found: Array) -> None:
    """Fill each user's row with friends of its friends, or -1. Each path of two hops is as likely.

    In the columns that are `even`, each account is as likely instead: only the path through the first
    common friend counts. `even` is 1 to give up at once, or 2 to try again.
    """
    marks = np.full(len(indptr), -1, np.int32)
    for row, user in enumerate(users):
        friends, state = indices[indptr[user] : indptr[user + 1]], seeds[row]
        marks[friends] = user
        paths = np.cumsum(indptr[friends + 1] - indptr[friends])
        for place in range(found.shape[1]):
            found[row, place] = -1
            for _ in range(0 if not len(friends) else 1 if even[place] == 1 else _TRIES):
                state += GOLDEN
                word = scramble(state)
                friend = friends[
                    np.searchsorted(paths, np.int64((word >> HALF) * np.uint64(paths[-1]) >> HALF), "right")
                ]
                other = indices[
                    indptr[friend] + np.int64((word & LOW) * np.uint64(indptr[friend + 1] - indptr[friend]) >> HALF)
                ]
                if other != user and not (even[place] and _common(indptr, indices, marks, user, other, friend, 1)):
                    found[row, place] = other
                    break
