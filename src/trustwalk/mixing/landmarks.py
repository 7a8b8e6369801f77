"""Lengths for all nodes of a component at once, from walks that start at a few hundred landmarks.

The walk is reversible, so node i's distance after t hops is the mean, over landmarks j drawn from the
stationary law, of `max(0, 1 - P^t(j, i) / pi_i)`.

Each block of landmarks depends on nothing but the chain and its own landmarks. Blocks meet only in
sums of whole numbers, so neither their order nor where they ran can change a bit of the result.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call

import numpy as np

from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.landmarks import add_changes, find_crossings
from trustwalk.kernels.lanes import LANES
from trustwalk.mixing.blocks import Block
from trustwalk.mixing.ladder import rungs
from trustwalk.mixing.strata import STRATA, draw, embed, stratify

_MOST_WAVES = 16
_FEW_DECIDE = 0.05  # Under this epsilon a few landmarks hold most of each sum, and one wave misjudges its error.
_PROBES = 63
_MARGIN = 3.0  # Standard errors. Nodes share landmarks and err together, so 1.96 would often fail many at once.
_AIM_HOPS, _AIM_SHARE = 0.5, 0.03  # Landmarks are added until the RMSE is under the larger of these.


@dataclass(frozen=True)
class Plan:
    """All that a block needs beside its landmarks."""

    chain: Chain
    goal: Array  #: The mass of the law that walks should reach.
    epsilon: float  #: The smallest one asked for.
    hops: Sequence[int]
    probes: Array

    def follow(self, landmarks: Array, weights: Array | float, job: Job) -> Iterator[tuple[Array, Array]]:
        """Yield a block's readings and each node's row in them, rung by rung, until all are well mixed."""
        block = Block(self.chain, self.epsilon, job.check)
        volume = float(self.goal.sum(dtype=np.float64))
        block.start_at(landmarks, volume, weights)
        # In the end trust is spread over the whole component, and every distance is `floor`.
        floor, whole = 1 - volume / self.chain.mass.sum(dtype=np.float64), block.weights.sum()
        enough = self.epsilon - 0.4 * min(self.epsilon - (floor if floor < self.epsilon else 0), 1 - self.epsilon)
        before = None
        for hops in self.hops:
            block.advance(hops)
            readings = block.read()
            yield readings, block.place
            if readings[0].max() < enough * whole:
                return
            if floor >= self.epsilon:
                now = hops, readings[0, block.place] / whole
                if before and not self._hopeful(before, now, enough):
                    return
                before = now
            block.merge_settled(self.probes)

    def _hopeful(self, before: tuple[int, Array], now: tuple[int, Array], enough: float) -> bool:
        """Say whether a node could still mix, at twice its present pace, before the trusted region has drained."""
        hops, distances = now
        pace = (before[1] - distances) / (hops - before[0])
        bulk, draining = np.median(distances[self.probes]), -np.median(pace[self.probes])
        if draining <= 0:
            return True
        left = min(self.hops[-1] - hops, (self.epsilon - bulk) / draining)
        return bool(((distances >= enough) & (pace > 0) & (distances - 2 * pace * left < self.epsilon)).any())


class Pool:
    """The sums over blocks, for each rung and node.

    A rung holds the change from the rung before, so a block that has stopped keeps its last reading.
    """

    def __init__(self, plan: Plan) -> None:
        single = plan.chain.mass.dtype == np.float32
        self._plan, self._unit = plan, 2.0**17 if single else 2.0**49
        self._changes = np.zeros((len(plan.hops), 2, len(plan.chain.mass)), np.int32 if single else np.int64)
        self._rungs, self._lock = 0, threading.Lock()

    def add(self, trace: Iterator[tuple[Array, Array]]) -> None:
        previous = np.zeros_like(self._changes[0])
        for rung, (readings, place) in enumerate(trace):
            with self._lock:
                add_changes(self._changes[rung], previous, readings, place, self._unit)
                self._rungs = max(self._rungs, rung + 1)

    def times(self, landmarks: Array, weights: Array, epsilons: Sequence[float]) -> Array:
        """Return `times[kind, epsilon, node]`: the low, estimated and high moment of passing; infinity for never.

        A landmark's mean term is its own distance. So where the landmarks are slower than the nodes
        that they stand for, every estimate is too high by that much, and it is taken off.
        """
        changes, hops, mass = (
            self._changes[: self._rungs],
            np.array(self._plan.hops[: self._rungs]),
            self._plan.goal,
        )
        gaps = [np.average(sums[landmarks], weights=weights) - np.average(sums, weights=mass) for sums in changes[:, 0]]
        shifts = np.cumsum(gaps) / (self._unit * len(landmarks))
        times = np.full((len(epsilons), 3, len(mass)), np.inf)
        for epsilon, found in zip(epsilons, times, strict=True):
            find_crossings(changes, hops, shifts, self._unit, len(landmarks), _MARGIN, epsilon, found)
        return times.swapaxes(0, 1)


def estimate(
    chain: Chain, goal: Array, epsilons: Sequence[float], max_length: int, rng: np.random.Generator, threads: int | None
) -> tuple[Array, int]:
    """Return `lengths[kind, epsilon, node]` for the kinds low, estimate and high, and the landmarks used.

    A node whose estimate passes `max_length` gets -1 for all three, and no bound passes it.
    """
    job = Job("Landmarks", STRATA, threads)
    plan = Plan(chain, goal, min(epsilons), rungs(max_length), draw(goal, _PROBES, rng))
    pilots, noise = draw(goal, LANES, rng), rng.spawn(1)[0]
    positions, slowness = job.map(call, [partial(embed, chain, noise, job), partial(_pilot, plan, pilots, job)])
    strata = stratify(goal, positions, slowness, plan.epsilon, rng)
    del positions
    pool, waves = Pool(plan), 1 if plan.epsilon >= _FEW_DECIDE else 2
    used: list[tuple[Array, Array]] = []

    def add(block: tuple[Array, Array]) -> None:
        pool.add(plan.follow(*block, job))
        job.done += LANES

    while True:
        job.total = waves * STRATA
        blocks = [block for wave in range(waves) for block in strata.wave(wave)]
        job.run(add, blocks[len(used) :])
        used = blocks
        landmarks, weights = (np.concatenate(part) for part in zip(*used, strict=True))
        times = pool.times(landmarks, weights, epsilons)
        shortfall = max(_shortfall(times[:, index]) for index in range(len(epsilons)))
        if shortfall <= 1 or waves == _MOST_WAVES:
            break
        waves = min(int(np.ceil(waves * min(shortfall, 4))), _MOST_WAVES)
    lengths = np.where(times > 0, np.floor(times) + 1, 0)
    return np.where(lengths[1] <= max_length, np.minimum(lengths, max_length), -1).astype(np.int32), len(landmarks)


def _pilot(plan: Plan, landmarks: Array, job: Job) -> Array:
    """Return each node's rough distance at the time when the usual node has mixed."""
    for readings, place in plan.follow(landmarks, 1, job):
        if np.median(readings[0, place[plan.probes]]) < plan.epsilon * LANES:
            break
    return np.asarray(readings[0, place])


def _shortfall(times: Array) -> float:
    """Return how many times more landmarks the aim needs, judged by the width of the intervals."""
    low, middle, high = times[:, np.isfinite(times[2])]
    if not len(middle):
        return 0
    error = (high - low) / (2 * _MARGIN)
    # Lengths are whole: a small error matters only where it crosses a hop, and then costs a whole one.
    squared = np.where(error < 0.4, 0.8 * error, np.square(error) + 1 / 6).mean()
    return float(squared / max(_AIM_HOPS, _AIM_SHARE * middle.mean()) ** 2)
