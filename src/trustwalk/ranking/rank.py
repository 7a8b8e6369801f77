"""A score, a verdict and the reasons for it, for every account."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from trustwalk.errors import InputError, check_choice
from trustwalk.files import FilePath
from trustwalk.formats.tables import Batch, Nodes
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import Selection
from trustwalk.jobs import fresh_seed
from trustwalk.kernels.chains import Array
from trustwalk.kernels.spreading import best_neighbours
from trustwalk.ranking import baselines
from trustwalk.ranking.allow_list import AllowListChange, replace_allow_list
from trustwalk.ranking.cut import find_cut
from trustwalk.ranking.overlap import overlap
from trustwalk.resources import Resources
from trustwalk.results import Result, optional, tally, words

BASELINES: dict[str, Callable[..., Array]] = {
    method.__name__: method for method in (baselines.sybilrank, baselines.sybilscar, baselines.pagerank, baselines.hops)
}
METHODS = ("overlap", *BASELINES)
VERDICTS = ("trusted", "genuine", "suspect", "unknown")
TRUSTED, GENUINE, SUSPECT, UNKNOWN = range(4)

_SUPPORTERS = 3
_LITTLE_REACH = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """The arrays are in node order, and the table runs from the most trusted account to the least."""

    graph: Graph
    method: str
    score: Array
    verdict: Array  #: Positions in `VERDICTS`.
    hops: Array  #: From the nearest trusted account, along follows; -1 if there is no path.
    cut: float  #: The lowest score that is genuine.
    known_fakes: int
    walk_length: int | None
    seed: int
    listed_trusted: Selection
    listed_fake: Selection
    cut_was_given: bool
    rank_without_fakes: Callable[[], "Ranking"]  #: Ranks again with the same seed and settings, on this machine.

    def __len__(self) -> int:
        return len(self.score)

    def __repr__(self) -> str:
        return f"Ranking({len(self):,} accounts, {self.method}, cut {self.cut:.3g})"

    @cached_property
    def order(self) -> Array:
        return np.argsort(-self.score, kind="stable").astype(np.int32)

    @cached_property
    def supporters(self) -> Array:
        """For each node, the few followers that pass it the most trust; -1 where there are no more."""
        followers, best = self.graph.followers, np.full((len(self), _SUPPORTERS), -1, np.int32)
        shared = np.maximum(self.graph.follows.degrees, 1) if self.method == "pagerank" else 1
        best_neighbours(followers.indptr, followers.indices, self.score / shared, best)
        return best

    @property
    def suspect_on_evidence(self) -> Array:
        """For each node, whether there is evidence against it. Falling under the caller's own cut is none."""
        if self.cut_was_given:
            return np.isin(np.arange(len(self)), self.listed_fake.nodes)
        return np.asarray(self.verdict == SUSPECT)

    def allowed(self) -> list[Any]:
        """Return the trusted and genuine accounts, best first."""
        return self.graph.labels.take(self.allowed_nodes())

    def write_allow_list(self, path: FilePath, force: bool = False) -> AllowListChange:
        """Write the trusted and genuine ids, one a line, and say how that changed the list.

        Losing over a fifth of an existing list needs `force`. Accounts that go because they are suspect on
        evidence, are known fakes or stood behind one do not count towards that.
        """
        return replace_allow_list(self, path, force=force)

    def allowed_nodes(self) -> Array:
        return self.order[self.verdict[self.order] <= GENUINE]

    def rows(self, start: int, stop: int) -> Batch:
        nodes = self.order[start:stop]
        best = self.supporters[nodes]
        return {
            "node": Nodes(nodes),
            "score": self.score[nodes],
            "rank": np.arange(start, stop) + 1,
            "verdict": words(VERDICTS, self.verdict[nodes]),
            "hops": optional(self.hops[nodes]),
            "supporters": Nodes(best[best >= 0], np.append(0, np.cumsum((best >= 0).sum(axis=1)))),
        }

    def summary(self) -> dict[str, Any]:
        reached = float(np.mean(self.hops >= 0))
        warning = (
            f"The trusted accounts reach only {reached:.2%} of the graph, so most accounts are unknown. "
            "Trust more accounts, or add whom they follow."
        )
        return {
            "warning": warning if reached < _LITTLE_REACH else None,
            "nodes": len(self),
            "reached": reached,
            "verdicts": tally(VERDICTS, self.verdict),
            "missing_trusted": len(self.listed_trusted.missing),
            "missing_fake": len(self.listed_fake.missing),
            **{name: getattr(self, name) for name in ("method", "cut", "known_fakes", "walk_length", "seed")},
        }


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
    """Score every account by how well it is joined to the `trusted` ones. Following someone earns nothing.

    No trust passes through an account known to be `fake`. Scores under `cut`, by default found from the
    data, are suspect. `settings` go to a baseline: `damping` and `tolerance` for `pagerank`, and `rounds`
    and `keep` for `sybilscar`. Without a `seed`, a fresh one is drawn.

    >>> graph = Graph.from_edges(["ab", "bc", "ca", "xy"], edges="friends")
    >>> sorted(rank_accounts(graph, trusted=["a"]).allowed())
    ['a', 'b', 'c']
    """
    check_choice("method", method, METHODS)
    if cut is not None and not np.isfinite(cut):
        raise InputError(f"the cut must be a score, not {cut}")
    listed_trusted = graph.find_trusted(trusted)
    listed_fake = graph.find_fake(fake, listed_trusted)
    good = np.sort(listed_trusted.nodes)
    bad = listed_fake.nodes
    seed = fresh_seed(seed)
    length = None
    cut_was_given = cut is not None
    same = {"method": method, "cut": cut, "seed": seed, "threads": threads, "memory": memory, **settings}
    again = partial(rank_accounts, graph, trusted=graph.labels.take(good), **same)
    if method == "overlap":
        score, length = overlap(
            graph, good, bad, np.random.default_rng(seed), Resources.of(threads, memory, cluster), **settings
        )
    else:
        score = BASELINES[method](graph, good, bad, **settings)
    hops = graph.follows.hops_from(good, avoiding=bad)
    score[hops < 0] = 0
    if method == "sybilscar":  # Its scores may be negative, and a known fake must not outrank those.
        score[bad] = min(score.min(), 0)
    if cut is None:
        cut = (
            1.0
            if method == "hops"
            else find_cut(score[hops > 0], _usual_score(graph, score, good), _vouched_score(graph, score, good))
        )
    verdict = np.where(hops < 0, UNKNOWN, np.where(score >= cut, GENUINE, SUSPECT)).astype(np.uint8)
    verdict[good], verdict[bad] = TRUSTED, SUSPECT
    return Ranking(
        graph,
        method,
        score,
        verdict,
        hops,
        float(cut),
        len(bad),
        length,
        seed,
        listed_trusted,
        listed_fake,
        cut_was_given,
        again,
    )


def _usual_score(graph: Graph, score: Array, trusted: Array) -> float:
    """Return the median score three hops from the trusted accounts, or over all edges. Fakes can hardly lower both."""
    law, shares = baselines.indicator(graph, trusted), 1 / np.maximum(graph.follows.degrees, 1)
    for _ in range(3):
        law = graph.followers.sums(law * shares) + 1e-9 * law
    volume = graph.followers.degrees * (score > 0) + 1e-9 * law
    return max(float(np.quantile(score, 0.5, weights=weights, method="inverted_cdf")) for weights in (law, volume))


def _vouched_score(graph: Graph, score: Array, trusted: Array) -> float:
    """Return a score that nine in ten trusted accounts see among the others that they follow."""
    others = score.copy()
    others[trusted] = 0
    best = [others[graph.follows.neighbours(node)].max(initial=0) for node in trusted]
    return float(np.quantile([value for value in best if value > 0] or [0], 0.1, method="lower"))
