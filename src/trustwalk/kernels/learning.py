"""Decision trees as arrays, and the other inner loops of prediction."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel
from trustwalk.kernels.lanes import LANES, load, total
from trustwalk.kernels.walks import scramble


@kernel
def hash_texts(offsets: Array, text: Array, hashes: Array) -> None:
    """Hash each text by FNV-1a, and scramble that. It spreads ids evenly, and hides nothing."""
    for item in range(len(hashes)):
        state = np.uint64(0xCBF29CE484222325)
        for letter in text[offsets[item] : offsets[item + 1]]:
            state = (state ^ np.uint64(letter)) * np.uint64(0x100000001B3)
        hashes[item] = scramble(state)


@kernel
def fill_signs(bits: Array, sizes: Array, block: Array) -> None:
    """Set each row to plus or minus its size, by one of its bits for each lane."""
    for row in range(len(block)):
        for lane in range(LANES):
            block[row, lane] = sizes[row] if (bits[row] >> np.uint64(lane)) & np.uint64(1) else -sizes[row]


@kernel
def add_products(left: Array, right: Array, sums: Array) -> None:
    """Add to `sums` the dot product of each row of two blocks."""
    for row in range(len(sums)):
        sums[row] += total(load(left, row) * load(right, row))


@kernel
def descend(features: Array, columns: Array, values: Array, children: Array, first: int, places: Array) -> None:
    """Move each row down a tree from its place, for as long as it meets splits on the columns that `features` holds.

    Those start at column `first`. A split sends a row to its second child if the feature is over its value.
    A leaf has a negative column.
    """
    moving, busy = np.arange(len(places)).astype(np.uint32), len(places)
    while busy:  # A level at a time, so that rows do not wait for each other.
        kept = 0
        for item in range(busy):
            row = moving[item]
            place = np.uint32(places[row])
            column = columns[place] - first
            inside = (column >= 0) & (column < features.shape[1])
            child = children[place, np.uint8(features[row, np.uint32(column * inside)] > values[place])]
            places[row], moving[np.uint32(kept)] = place + (child - place) * inside, row
            kept += inside
        busy = kept


@kernel
def keep_nearest(distances: Array, labels: Array, nearest: Array, their_labels: Array) -> None:
    """Merge a column for each of `labels` into each row's rising list of the nearest distances so far."""
    last = nearest.shape[1] - 1
    for row in range(len(nearest)):
        for lane in range(len(labels)):
            distance = distances[row, lane]
            if distance < nearest[row, last]:
                place = last
                while place and nearest[row, place - 1] > distance:
                    nearest[row, place], their_labels[row, place] = (
                        nearest[row, place - 1],
                        their_labels[row, place - 1],
                    )
                    place -= 1
                nearest[row, place], their_labels[row, place] = distance, labels[lane]
