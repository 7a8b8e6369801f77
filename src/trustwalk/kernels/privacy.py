"""The inner loops of circuits and releases."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel
from trustwalk.kernels.lanes import prefetch
from trustwalk.kernels.walks import HALF, LOW, scramble

_AHEAD = 16


@kernel
def erase_loops(walks: Array, offsets: Array, last: Array) -> None:
    """Cut the loops out of each walk in place, keeping both its ends. `last` is scratch, with room for every node."""
    size = 0
    for walk in range(len(offsets) - 1):
        at, end = offsets[walk], offsets[walk + 1]
        offsets[walk] = size
        for place in range(at, end):
            last[walks[place]] = place
        while at < end:
            walks[size] = walks[at]
            at = last[walks[size]] + 1
            size += 1
    offsets[-1] = size


@kernel
def choose_links(indptr: Array, indices: Array, hidden: Array, first: int, words: Array, links: Array) -> int:
    """List in `links` the node and neighbour of each walk to take, for the rows from `first` that `indptr` holds.

    Among the links between `hidden` nodes, each node takes one at random, and each other one with
    probability `(degree / 2 - 1) / (degree - 1)`. There is a word for each entry.
    """
    count = 0
    for row in range(len(indptr) - 1):
        start, end, degree = indptr[row], indptr[row + 1], 0
        for entry in range(start, end if hidden[first + row] else start):
            degree += hidden[indices[entry]]
        if degree:
            sure = np.int64((words[start - indptr[0]] >> HALF) * np.uint64(degree) >> HALF)
            chance = max(degree / 2 - 1, 0) / max(degree - 1, 1) * 2.0**32
            for entry in range(start, end):
                other = indices[entry]
                links[0, count], links[1, count] = first + row, other
                count += hidden[other] & ((sure == 0) | (np.int64(words[entry - indptr[0]] & LOW) < chance))
                sure -= hidden[other]
    return count


@kernel
def add_pairs(table: Array, hidden: Array, sources: Array, targets: Array, added: Array) -> None:
    """Add each pair of distinct `hidden` nodes to a hash set, unless it is there. Its size is a power of two."""
    keys, mask = np.empty(len(sources), np.uint64), np.uint64(len(table) - 1)
    for pair in range(len(keys)):
        keys[pair] = np.uint64(min(sources[pair], targets[pair])) << HALF | np.uint64(max(sources[pair], targets[pair]))
    for pair, key in enumerate(keys):
        prefetch(table, scramble(keys[min(pair + _AHEAD, len(keys) - 1)]) & mask)
        place = scramble(key) & mask
        while table[place] != 0 and table[place] != key:
            place = (place + np.uint64(1)) & mask
        added[pair] = table[place] == 0 and sources[pair] != targets[pair] and hidden[targets[pair]]
        if added[pair]:
            table[place] = key


@kernel
def shuffle_pairs(table: Array, words: Array, pairs: Array) -> None:
    """Fill `pairs` with those in a hash set, in random order and each a random way round."""
    count = 0
    for key in table:
        if key:
            word = words[count]
            place, flip = (word >> np.uint64(1)) % np.uint64(count + 1), np.int64(word & np.uint64(1))
            pairs[count, 0], pairs[count, 1] = pairs[place, 0], pairs[place, 1]
            pairs[place, flip], pairs[place, 1 - flip] = key >> HALF, key & LOW
            count += 1
