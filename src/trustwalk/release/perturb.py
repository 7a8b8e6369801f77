"""Replacing each link by the end of a walk through it (Mittal, Papamanthou and Song, NDSS 2013)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Unpack

import numpy as np

from trustwalk.errors import InputError, check_choice
from trustwalk.formats.tables import Batch
from trustwalk.graph.core import Graph
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.kernels.privacy import add_pairs, choose_links, shuffle_pairs
from trustwalk.results import Result, pair_columns
from trustwalk.secret import secret_words
from trustwalk.walks.policies import LengthOptions, Plan, plan_walks

_SHORTEST = 2  # One hop would publish the link itself.
_TRIES = 10
_TASK_HOPS = 1 << 19


@dataclass(frozen=True, eq=False, repr=False)
class Release(Result):
    """The edges to publish. The summary is about the original, and is not for publishing."""

    graph: Graph
    plan: Plan
    hidden: Array  #: For each node, whether its links could be hidden. The others have no edges.
    pairs: Array

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"Release({len(self):,} edges, {self.plan.policy} policy)"

    def to_graph(self) -> Graph:
        """Return the release as a graph of the same nodes."""
        return Graph.from_nodes(self.graph.labels, self.pairs[:, 0], self.pairs[:, 1], edges="friends")

    def rows(self, start: int, stop: int) -> Batch:
        return pair_columns(self.pairs[start:stop])

    def summary(self) -> dict[str, Any]:
        csr = self.graph.mutual
        links, covered = len(csr.indices) // 2, int(csr.sums(self.hidden)[self.hidden].sum()) // 2
        found = {"edges": len(self), "original_edges": links, "withheld": links - covered}
        found["withheld_nodes"] = int(np.count_nonzero(~self.hidden & (csr.degrees > 0)))
        if self.plan.region.left_out is not None:
            found["left_out_edges"] = links - len(self.plan.sampler.csr.indices) // 2
        return found | self.plan.summary(np.arange(len(csr)))


def release_plan(graph: Graph, policy: str, threads: int | None, options: LengthOptions) -> tuple[Plan, Array]:
    """Return the walks' plan, and for each node whether walks can hide its links.

    They cannot if it has no length, or if its neighbours hold over half of its component's volume.
    """
    check_choice("policy", policy, ("node", "fixed"))
    plan = plan_walks(graph, policy, threads, **options)
    csr, hops = plan.sampler.csr, plan.sampler.hops
    if plan.sampler.kind != "simple":
        raise InputError("a release follows the simple walk only")
    if policy == "fixed" and 0 <= hops.max() < _SHORTEST:
        raise InputError(f"a release needs a length of {_SHORTEST} or more, or it would publish the real links")
    component, hops = csr.components.of_node, np.where(hops < 0, hops, np.maximum(hops, _SHORTEST))
    hidden = (hops >= 0) & (2 * csr.sums(csr.degrees) <= np.bincount(component, csr.degrees)[component])
    return replace(plan, sampler=replace(plan.sampler, hops=hops)), hidden


def release_graph(
    graph: Graph, *, policy: str = "node", threads: int | None = None, **options: Unpack[LengthOptions]
) -> Release:
    """Return a graph with about the same degrees and communities, and few of the real links.

    Links that no length can hide are withheld, and so are those of accounts outside the `trusted` accounts'
    region. This is not differential privacy: ids and rough degrees stay visible. Nobody can repeat the
    draw, so there is no seed.
    """
    plan, hidden = release_plan(graph, policy, threads, options)
    csr = plan.sampler.csr
    hops = plan.sampler.hops
    table = np.zeros(1 << int(0.7 * len(csr.indices) + 2 * len(csr) + 64).bit_length(), np.uint64)
    job, work = Job("Releasing", len(csr), threads), np.cumsum(csr.degrees * (hidden * hops + 1))
    cuts = np.unique([0, *np.searchsorted(work, np.arange(0, work[-1], 2 * _TASK_HOPS)), len(csr)])

    def walk(links: Array) -> tuple[Array, Array]:
        return links, plan.sampler.ends(links[1], None, hops=hops[links[0]] - 1)

    def begin(span: tuple[int, int]) -> tuple[Array, Array]:
        indptr = csr.indptr[span[0] : span[1] + 1]
        words = secret_words(int(indptr[-1] - indptr[0]))
        links = np.empty((2, len(words) + 1), np.int32)
        job.done += span[1] - span[0]
        return walk(links[:, : choose_links(indptr, csr.indices, hidden, span[0], words, links)])

    attempts: Iterable[tuple[Array, Array]] = job.map(begin, pairwise(cuts.tolist()))
    count = 0
    for _ in range(_TRIES):
        failed = [np.empty((2, 0), np.int32)]
        for links, ends in attempts:
            add_pairs(table, hidden, np.ascontiguousarray(links[0]), ends, added := np.empty(len(ends), np.bool_))
            failed.append(links[:, ~added])
            count += len(ends) - failed[-1].shape[1]
        again = np.hstack(failed)
        attempts = map(walk, np.array_split(again, int(hops[again[0]].sum()) // _TASK_HOPS + 1, axis=1))
    shuffle_pairs(table, secret_words(count), pairs := np.empty((count, 2), np.int32))
    return Release(graph, plan, hidden, pairs)
