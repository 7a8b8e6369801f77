"""A score, a verdict and the reason for it, for every account."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from trustwalk.errors import InputError, check_choice
from trustwalk.graph.core import Graph
from trustwalk.jobs import fresh_seed
from trustwalk.kernels.chains import Array
from trustwalk.kernels.lanes import LANES
from trustwalk.markov.blocks import block_bytes
from trustwalk.ranking import baselines
from trustwalk.ranking.cut import find_cut
from trustwalk.ranking.overlap import overlap
from trustwalk.ranking.result import Ranking
from trustwalk.ranking.standing import Standing, find_standing
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.verdicts import Reason, reasons_by_cut, reasons_by_evidence, verdicts_for
from trustwalk.resources import Resources

BASELINES: dict[str, Callable[..., Array]] = {
    method.__name__: method
    for method in (baselines.sybilrank, baselines.sybilscar, baselines.pagerank, baselines.hops, baselines.followers)
}
METHODS = ("overlap", *BASELINES)

_COUNTED_CUTS = {"hops": 1.0, "followers": 2.0}  # These scores are counts, which have no valley to cut at.
_CROWD_SCORE = 0.25  # Of its score, so that a crowd with many ways in still comes after the genuine accounts.

# Measured peaks, beside the graph itself and each thread's blocks.
_ENTRY_BYTES = 18
_NODE_BYTES = 130


def rank_accounts(
    graph: Graph,
    *,
    trusted: Iterable[Hashable],
    fake: Iterable[Hashable] = (),
    method: str = "overlap",
    cut: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    memory: str | float | None = None,
    cluster: Any = None,
    **settings: Any,
) -> Ranking:
    """Judge and score every account by how it is joined to the `trusted` ones. Following someone earns nothing.

    An account is suspect if it is known to be `fake`, or lies in a crowd with few ways in. It is unknown if there
    is too little evidence either way. No trust passes through a known fake. A `cut` overrides this: scores under
    it are suspect, and the rest genuine. `settings` go to a baseline: `damping` and `tolerance` for `pagerank`,
    and `rounds` and `keep` for `sybilscar`. The `seed`, by default a fresh one, moves scores a little, and
    no verdict that evidence decides.

    >>> graph = Graph.from_edges(["ab", "bc", "ca", "xy"], edges="friends")
    >>> sorted(rank_accounts(graph, trusted=["a"]).allowed())
    ['a', 'b', 'c']
    """
    check_choice("method", method, METHODS)
    if cut is not None and not np.isfinite(cut):
        raise InputError(f"the cut must be a score, not {cut}")
    listed_trusted = graph.find_trusted(trusted)
    listed_fake = graph.find_fake(fake, listed_trusted)
    seed = fresh_seed(seed)
    resources = Resources.of(threads, memory, cluster)
    same = {"method": method, "cut": cut, "seed": seed, "threads": threads, "memory": memory, **settings}
    ties = Ties(graph, np.sort(listed_trusted.nodes), listed_fake.nodes, resources.threads)

    standing = None
    walk_length = None
    if method == "overlap":
        standing, score, walk_length = _by_evidence(ties, np.random.default_rng(seed), resources, **settings)
    else:
        score = _by_baseline(ties, method, settings)

    if cut is not None:
        reason = reasons_by_cut(ties, score, cut, Reason.UNDER_CUT)
    elif standing is not None:
        reason = reasons_by_evidence(ties, standing)
    else:
        cut = _COUNTED_CUTS[method] if method in _COUNTED_CUTS else find_cut(ties, score)
        reason = reasons_by_cut(ties, score, cut, Reason.LOW_SCORE)
    return Ranking(
        graph=graph,
        method=method,
        score=score,
        verdict=verdicts_for(reason),
        reason=reason,
        hops=ties.hops,
        cut=None if cut is None else float(cut),
        standing=standing,
        walk_length=walk_length,
        seed=seed,
        listed_trusted=listed_trusted,
        listed_fake=listed_fake,
        rank_without_fakes=partial(rank_accounts, graph, trusted=graph.labels.take(ties.trusted), **same),
    )


def _by_evidence(ties: Ties, rng: np.random.Generator, resources: Resources) -> tuple[Standing, Array, int]:
    """Return who is genuine, and then the scores, which take their scale from those, and the hops walked."""
    graph = ties.graph
    fixed = _ENTRY_BYTES * len(graph.pairs.indices) + _NODE_BYTES * graph.node_count
    each = block_bytes(graph.node_count, 4) + 4 * LANES * graph.node_count
    threads, _ = resources.room(graph.held_bytes, fixed, each)
    standing = find_standing(ties)
    score, hops = overlap(ties, standing.genuine, rng, replace(resources, threads=threads))
    score[standing.crowds.group >= 0] *= _CROWD_SCORE
    score[~ties.reached] = 0
    return standing, score, hops


def _by_baseline(ties: Ties, method: str, settings: dict[str, Any]) -> Array:
    score = BASELINES[method](ties.graph, ties.trusted, ties.fake, **settings)
    score[~ties.reached] = 0
    # SybilSCAR's scores may be negative, and a known fake must not outrank those.
    score[ties.fake] = min(score.min(), 0)
    return score
