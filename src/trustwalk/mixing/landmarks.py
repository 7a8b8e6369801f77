"""Lengths for all nodes of a component at once, from walks that start at a few hundred landmarks.

The walk is reversible, so node i's distance after t hops is the mean, over landmarks j drawn from the
stationary law, of `max(0, 1 - P^t(j, i) / pi_i)`.

Each block of landmarks depends on nothing but the chain and its own landmarks. Blocks meet only in
sums of whole numbers, so neither their order nor where they ran can change a bit of the result.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from trustwalk.checkpoints import Checkpoint
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.lanes import LANES
from trustwalk.markov.blocks import Block
from trustwalk.markov.draws import draw
from trustwalk.markov.ladder import rungs
from trustwalk.mixing.pool import MARGIN, Pool
from trustwalk.mixing.strata import STRATA, Strata, embed, stratify
from trustwalk.resources import Resources

_MOST_WAVES = 16
_FEW_DECIDE = 0.05  # Under this epsilon a few landmarks hold most of each sum, and one wave misjudges its error.
_PROBES = 63
_OVERSHOOT = 0.4  # A block goes this share of the way past epsilon, since its own readings are noisier than the pool's.
_AIM_HOPS, _AIM_SHARE = 0.5, 0.03  # Landmarks are added until the RMSE is under the larger of these.


@dataclass(frozen=True)
class Plan:
    """All that a block needs beside its landmarks."""

    chain: Chain
    epsilon: float  #: The smallest one asked for.
    hops: Sequence[int]
    probes: Array

    @classmethod
    def of(cls, chain: Chain, epsilon: float, max_length: int, rng: np.random.Generator) -> "Plan":
        return cls(chain, epsilon, rungs(max_length), draw(chain.mass, _PROBES, rng))

    def follow(self, landmarks: Array, weights: Array | float, job: Job) -> Iterator[tuple[Array, Array]]:
        """Yield a block's readings and each node's row in them, rung by rung, until all are well mixed."""
        block = Block(self.chain, self.epsilon, job.check)
        block.start_at(landmarks, float(self.chain.mass.sum(dtype=np.float64)), weights)
        distance = self.epsilon - _OVERSHOOT * min(self.epsilon, 1 - self.epsilon)
        enough = np.float64(distance) * block.weights.sum()
        for hops in self.hops:
            block.advance(hops)
            readings = block.read()
            yield readings, block.place
            if readings[0].max() < enough:
                return
            del readings
            block.merge_settled(self.probes)


def estimate(
    plan: Plan,
    epsilons: Sequence[float],
    rng: np.random.Generator,
    resources: Resources,
    room: int,
    checkpoint: Checkpoint,
) -> tuple[Array, int]:
    """Return `lengths[kind, epsilon, node]` for the kinds low, estimate and high, and the landmarks used.

    The sums over blocks stay in memory up to `room` bytes.
    """
    job, waves = Job("Landmarks", STRATA, resources.threads), 1 if plan.epsilon >= _FEW_DECIDE else 2
    kept = checkpoint.load("strata") or checkpoint.keep("strata", _strata(plan, rng, resources, job))
    strata, done = Strata(*kept), 0
    with closing(Pool(plan.chain.mass, plan.hops, room)) as pool:

        def add(name: str, trace: Iterable[Array]) -> None:
            pool.add(checkpoint.keeping(name, trace))
            job.done += LANES

        while True:
            job.total, missing = waves * STRATA, {}
            blocks = [block for wave in range(waves) for block in strata.wave(wave)]
            for number in range(done, len(blocks)):
                if trace := checkpoint.load(name := f"block-{number}"):
                    pool.add(trace)
                    job.done += LANES
                else:
                    missing[name] = blocks[number]
            if resources.cluster is None:  # Each rung goes into the pool as it comes.
                job.run(lambda item: add(item[0], _trace(plan, item[1], job)), missing.items())
            else:
                deque(map(add, missing, resources.map(job, _whole_trace, plan, missing.values())), maxlen=0)
            landmarks, weights = (np.concatenate(part) for part in zip(*blocks, strict=True))
            times, done = pool.times(landmarks, weights, epsilons), len(blocks)
            shortfall = max(_shortfall(times[:, index]) for index in range(len(epsilons)))
            if shortfall <= 1 or waves == _MOST_WAVES:
                return np.where(times > 0, np.minimum(np.floor(times) + 1, 2**30), 0).astype(np.int32), len(landmarks)
            waves = min(int(np.ceil(waves * min(shortfall, 4))), _MOST_WAVES)
            del times


def _trace(plan: Plan, block: tuple[Array, Array], job: Job) -> Iterator[Array]:
    """Yield what `Pool.add` takes."""
    last = None
    for readings, place in plan.follow(*block, job):
        if place is not last and len(place) > readings.shape[1]:
            yield (last := place)
        yield readings
        del readings


def _whole_trace(plan: Plan, block: tuple[Array, Array], job: Job) -> list[Array]:
    return list(_trace(plan, block, job))


def _strata(plan: Plan, rng: np.random.Generator, resources: Resources, job: Job) -> Strata:
    pilots, noise = draw(plan.chain.mass, LANES, rng), rng.spawn(1)[0]
    slowness, positions = resources.map(job, _survey, plan, [pilots, noise])
    return stratify(plan.chain.mass, positions, slowness, plan.epsilon, rng)


def _survey(plan: Plan, start: Any, job: Job) -> Array:
    """From noise, return the nodes' positions. From landmarks, their distances once the usual node has mixed."""
    if isinstance(start, np.random.Generator):
        return embed(plan.chain, start, job)
    for readings, place in plan.follow(start, 1, job):
        if np.median(readings[0, place[plan.probes]]) < plan.epsilon * LANES:
            break
    return np.asarray(readings[0, place])


def _shortfall(times: Array) -> float:
    """Return how many times more landmarks the aim needs, judged by the width of the intervals."""
    low, middle, high = times[:, np.isfinite(times[2])]
    if not len(middle):
        return 0
    error = (high - low) / (2 * MARGIN)
    # Lengths are whole: a small error matters only where it crosses a hop, and then costs a whole one.
    squared = np.where(error < 0.4, 0.8 * error, np.square(error) + 1 / 6).mean()
    return float(squared / max(_AIM_HOPS, _AIM_SHARE * middle.mean()) ** 2)
