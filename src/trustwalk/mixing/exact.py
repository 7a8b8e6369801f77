"""Exact lengths, for as many starts as are asked for."""

import hashlib
from collections.abc import Sequence

import numpy as np

from trustwalk.checkpoints import Checkpoint
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.exact import exact_lengths
from trustwalk.kernels.lanes import LANES, new_block
from trustwalk.mixing.layout import Layout
from trustwalk.resources import Resources

_CHEAP = 2e9  # Edge visits by a block: a second or two.
_TASK_STARTS = 1024
_ROW_COST = 8  # What a row costs beyond its edges, in edge visits.


def exact(
    layout: Layout,
    starts: Array,
    epsilons: Sequence[float],
    max_length: int,
    resources: Resources,
    checkpoint: Checkpoint,
) -> Array:
    """Return the lengths of the rows `starts`, a row for each of the falling `epsilons`; -1 if capped."""
    job, found = (
        Job("Exact lengths", len(starts), resources.threads),
        np.empty((len(epsilons), len(layout.order)), np.int32),
    )
    # A distance of exactly epsilon, as symmetric graphs have, must not pass by a rounding error.
    limits = np.array(epsilons) - 8 * np.finfo(layout.chain.mass.dtype).eps * np.maximum(epsilons, 0.1)
    rising = np.sort(starts)
    components = np.searchsorted(layout.bounds, rising, "right") - 1
    turns = components + (np.arange(len(starts)) - np.searchsorted(components, components)) // LANES
    shares = turns % (
        len(starts) // _TASK_STARTS
        if len(starts) >= 16 * _TASK_STARTS
        else max(job.threads, 8 * bool(resources.cluster))
    )
    missing, order = {}, np.argsort(shares, kind="stable")
    for mine in np.split(rising[order], np.flatnonzero(np.diff(shares[order])) + 1):
        # Late rows lie far out and tend to be slow. Starting with them leaves fewer lanes idle at the end.
        mine, name = mine[::-1].astype(np.int64), f"exact-{hashlib.sha256(mine.tobytes()).hexdigest()[:32]}"
        if kept := checkpoint.load(name):
            (found[:, mine],) = kept
            job.done += len(mine)
        else:
            missing[name] = mine
    results = resources.map(job, _follow, (layout, limits, max_length), missing.values())
    for (name, mine), lengths in zip(missing.items(), results, strict=True):
        (found[:, mine],) = checkpoint.keep(name, [lengths])
        job.done += len(mine) * bool(resources.cluster)
    return found[:, starts]


def _follow(shared: tuple[Layout, Array, int], starts: Array, job: Job) -> Array:
    layout, limits, max_length = shared
    components, lengths = (
        np.searchsorted(layout.bounds, starts, "right") - 1,
        np.full((len(limits), len(layout.order)), -1, np.int32),
    )
    blocks = [new_block(np.diff(layout.bounds)[components].max(), layout.chain.mass.dtype) for _ in range(2)]
    walk = layout.chain, layout.bounds
    exact_lengths(*walk, starts, components, limits, max_length, blocks[0], blocks[1], lengths, job.done, job.stop)
    job.check()
    return lengths[:, starts]


def _cheap_hops(chain: Chain) -> int:
    return int(_CHEAP * LANES / (int(chain.indptr[-1] - chain.indptr[0]) + _ROW_COST * len(chain.mass)))


def affordable(chain: Chain, hops: float) -> bool:
    """Say whether following exact laws for so many hops in all takes only a second or two."""
    return bool(hops <= _cheap_hops(chain))


def is_cheap(layout: Layout, component: int, starts: Array, epsilon: float, max_length: int) -> bool:
    """Say whether exact lengths for some rows of one component cost little, judged by a few of them."""
    most = _cheap_hops(layout.part(component)) // len(starts)
    if most >= max_length or most < 2:
        return most >= max_length
    sample = exact(
        layout, np.sort(starts)[:: len(starts) // LANES + 1], [epsilon], 2 * most, Resources(1), Checkpoint()
    )
    return bool(np.where(sample < 0, 4 * most, sample).mean() <= most)
