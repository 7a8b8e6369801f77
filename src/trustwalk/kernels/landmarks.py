"""Reading a block of landmarks row by row, and turning pooled readings into lengths."""

import math

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel
from trustwalk.kernels.lanes import LANES, larger, load, partners, splat, total

_LEAST_ERROR = 0.004  # Of a distance, for what leaps, merging and interpolation may move it.


@kernel
def read_rows(block: Array, weights: Array, readings: Array) -> None:
    """Set `readings[0]` to each row's sum of `weight * max(0, 1 - value)`, and `[1]` to that sum's variance.

    Partner lanes come from neighbouring strata, so their squared differences estimate the variance.
    """
    zero, one, weight = splat(block, 0), splat(block, 1), load(weights, 0)
    for row in range(len(block)):
        term = weight * larger(one - load(block, row), zero)
        gap = term - partners(term)
        readings[0, row] = total(term)
        readings[1, row] = total(gap * gap) / 2


@kernel
def find_settled(
    block: Array, weights: Array, level: Array, spread: float, drift: float, indptr: Array, settled: Array
) -> int:
    """Mark the rows that are near `level`, and return the number of edges that the others list.

    Near means a weighted mean gap under `spread`, and a weighted mean signed gap under `drift`.
    """
    zero, usual, weight, edges = splat(block, 0), load(level, 0), load(weights, 0), 0
    for row in range(len(block)):
        gap = weight * (load(block, row) - usual)
        near = (total(larger(gap, zero - gap)) < spread * LANES) & (abs(total(gap)) < drift * LANES)
        settled[row] = near
        edges += 0 if near else indptr[row + 1] - indptr[row]
    return edges


@kernel
def mean_of_rows(block: Array, mass: Array, chosen: Array, mean: Array) -> None:
    """Set `mean` to the mean of the chosen rows, weighted by mass."""
    sums, weight = np.zeros(LANES), 0.0
    for row in range(len(block)):
        if chosen[row]:
            share = np.float64(mass[row])
            weight += share
            for lane in range(LANES):
                sums[lane] += share * block[row, lane]
    for lane in range(LANES):
        mean[lane] = sums[lane] / weight


@kernel
def add_changes(changes: Array, previous: Array, readings: Array, place: Array, unit: float) -> None:
    """Add to `changes` how far each node's readings, in whole units, moved from `previous`."""
    for kind in range(2):
        for node in range(len(place)):
            value = np.int64(readings[kind, np.uint32(place[node])] * unit + 0.5)
            changes[kind, node] += value - previous[kind, node]
            previous[kind, node] = value


@kernel
def _crossing(hops: Array, curve: Array, rung: int, limit: float) -> float:
    """Return when `curve` falls to `limit`, just before `rung`, by a parabola through its logarithm."""
    if rung == 0:
        return 0.0
    start, width = hops[rung - 1], hops[rung] - hops[rung - 1]
    height = math.log(curve[rung - 1])
    slope = (math.log(max(curve[rung], limit * 1e-3)) - height) / width
    bend = 0.0
    if rung > 1:
        earlier = (height - math.log(curve[rung - 2])) / (start - hops[rung - 2])
        bend = (slope - earlier) / (hops[rung] - hops[rung - 2])
    drop, lean = height - math.log(limit), slope - bend * width
    root = math.sqrt(max(0.0, lean * lean - 4 * bend * drop)) - lean
    step = 2 * drop / root if root > 0 else 0.0
    return float(start + min(step, width - 1e-3))


@kernel
def find_crossings(
    changes: Array, hops: Array, shifts: Array, unit: float, count: int, margin: float, limit: float, times: Array
) -> None:
    """Set `times[0..2]` to when each node's estimate, and it less and plus a margin, fall under `limit`.

    `changes[rung]` holds the moves in a sum of `count` terms and in its variance, in `unit`s.
    `shifts[rung]` is taken off each mean. The margin is in standard errors. Times that no rung
    reaches are left as they are.
    """
    curves = np.empty((3, len(hops)))
    for node in range(changes.shape[2]):
        terms, variance, found = 0, 0, 0
        for rung in range(len(hops)):
            terms += changes[rung, 0, node]
            variance += changes[rung, 1, node]
            mean = terms / (unit * count) - shifts[rung]
            error = margin * math.sqrt(variance / (unit * count * count) + (_LEAST_ERROR * mean) ** 2)
            curves[0, rung], curves[1, rung], curves[2, rung] = mean - error, mean, mean + error
            while found < 3 and curves[found, rung] < limit:
                times[found, node] = _crossing(hops, curves[found], rung, limit)
                found += 1
            if found == 3:
                break


@kernel
def project_groups(points: Array, groups: int, scores: Array) -> None:
    """Score each of `groups` equal runs of points along roughly that run's widest direction."""
    size = len(points) // groups
    for first in range(0, len(points), size):
        centre = splat(points, 0)
        for row in range(first, first + size):
            centre = centre + load(points, row)
        centre = centre / splat(points, size)
        direction = splat(points, 1)
        for _ in range(4):
            pulled = splat(points, 0)
            for row in range(first, first + size):
                point = load(points, row) - centre
                scores[row] = total(point * direction)
                pulled = pulled + splat(points, scores[row]) * point
            direction = pulled / splat(points, math.sqrt(total(pulled * pulled)) + 1e-20)
