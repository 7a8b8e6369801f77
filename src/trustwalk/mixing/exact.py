"""Exact lengths, for as many starts as are asked for."""

from collections.abc import Sequence

import numpy as np

from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.exact import exact_lengths
from trustwalk.kernels.lanes import LANES, new_block
from trustwalk.mixing.layout import Layout

_CHEAP = 2e9  # Edge visits by a block: a second or two.
_ROW_COST = 8  # What a row costs beyond its edges, in edge visits.


def exact(layout: Layout, starts: Array, epsilons: Sequence[float], max_length: int, threads: int | None) -> Array:
    """Return the lengths of the rows `starts`, a row for each of the falling `epsilons`; -1 if capped."""
    lengths = np.full((len(epsilons), len(layout.order)), -1, np.int32)
    job, dtype = Job("Exact lengths", len(starts), threads), layout.chain.mass.dtype
    # A distance of exactly epsilon, as symmetric graphs have, must not pass by a rounding error.
    limits = np.array(epsilons) - 8 * np.finfo(dtype).eps * np.maximum(epsilons, 0.1)
    # Late rows lie far out and tend to be slow. Starting with them leaves fewer lanes idle at the end.
    rising = np.sort(starts)
    components = np.searchsorted(layout.bounds, rising, "right") - 1
    share = (components + (np.arange(len(starts)) - np.searchsorted(components, components)) // LANES) % job.threads

    def work(thread: int) -> None:
        mine = np.flatnonzero(share == thread)[::-1]
        size = np.diff(layout.bounds)[components[mine]].max()
        blocks = new_block(size, dtype), new_block(size, dtype)
        queue = rising[mine].astype(np.int64), components[mine]
        walk = layout.chain, layout.goal, layout.bounds
        exact_lengths(*walk, *queue, limits, max_length, *blocks, lengths, job.done, job.stop)

    job.run(work, np.unique(share).tolist())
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
    sample = exact(layout, np.sort(starts)[:: len(starts) // LANES + 1], [epsilon], 2 * most, 1)
    return bool(np.where(sample < 0, 4 * most, sample).mean() <= most)
