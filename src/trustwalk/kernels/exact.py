"""Exact local mixing times: each lane follows one start's law until it is close enough."""

import numpy as np

from trustwalk.kernels.chains import Array, Chain, hop, rows_of
from trustwalk.kernels.compiling import kernel
from trustwalk.kernels.lanes import LANES, larger, load, splat, store

_RUN = 64  # Rows summed at the block's precision before they move to float64.


@kernel
def lane_deficits(block: Array, mass: Array, scratch: Array, sums: Array) -> None:
    """Set `sums` to each lane's sum over rows of `mass * max(0, 1 - value)`."""
    zero, one = splat(block, 0), splat(block, 1)
    for lane in range(LANES):
        sums[lane] = 0
    for first in range(0, len(mass), _RUN):
        part = zero
        for row in range(first, min(first + _RUN, len(mass))):
            part = part + splat(block, mass[row]) * larger(one - load(block, row), zero)
        store(scratch, 0, part)
        for lane in range(LANES):
            sums[lane] += scratch[0, lane]


@kernel
def exact_lengths(
    chain: Chain,
    bounds: Array,
    starts: Array,
    components: Array,
    limits: Array,
    max_length: int,
    block: Array,
    spare: Array,
    lengths: Array,
    done: Array,
    stop: Array,
) -> None:
    """Set `lengths[k, start]` to the first hop whose distance from mixed is under `limits[k]`, if there is one.

    `starts` are grouped by their `components`, and `limits` fall. Component c holds the rows from
    `bounds[c]` to `bounds[c + 1]`. A lane that is done takes the next start of its component.
    """
    owner, hops, reached = np.empty(LANES, np.int64), np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    sums, scratch = np.empty(LANES, np.float64), np.empty((1, LANES), block.dtype)
    queued = 0
    while queued < len(starts):
        component = components[queued]
        first = bounds[component]
        part = rows_of(chain, first, bounds[component + 1])
        volume = 0.0
        for mass in part.mass:
            volume += mass
        for lane in range(LANES):
            owner[lane] = -1
        busy = 0
        while not stop[0]:
            # Starting a lane clears a column, so do all new lanes in one pass over the block.
            before = queued
            for lane in range(LANES):
                scratch[0, lane] = owner[lane] >= 0
                if owner[lane] < 0 and queued < len(starts) and components[queued] == component:
                    owner[lane], hops[lane], reached[lane] = starts[queued], 0, 0
                    queued += 1
            busy += queued - before
            if busy == 0:
                break
            if queued > before:
                running = load(scratch, 0)
                for row in range(len(part.mass)):
                    store(block, row, running * load(block, row))
                for lane in range(LANES):
                    if owner[lane] >= 0 and hops[lane] == 0:
                        row = owner[lane] - first
                        block[row, lane] = volume / part.mass[row]
                        while reached[lane] < len(limits) and 1 - part.mass[row] / volume < limits[reached[lane]]:
                            lengths[reached[lane], owner[lane]] = 0
                            reached[lane] += 1
            hop(part, block, spare, block, 1.0, 0.0, 0.0)
            block, spare = spare, block
            lane_deficits(block, part.mass, scratch, sums)
            for lane in range(LANES):
                if owner[lane] < 0:
                    continue
                hops[lane] += 1
                while reached[lane] < len(limits) and sums[lane] / volume < limits[reached[lane]]:
                    lengths[reached[lane], owner[lane]] = hops[lane]
                    reached[lane] += 1
                if reached[lane] == len(limits) or hops[lane] >= max_length:
                    owner[lane] = -1
                    busy -= 1
                    done[0] += 1
        if stop[0]:
            return
