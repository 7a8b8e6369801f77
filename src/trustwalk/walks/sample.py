"""Random walks as a result: kept in memory, or made again as they are read."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from trustwalk.errors import check_count
from trustwalk.formats.tables import TABLE_ENDINGS, Batch, Nodes
from trustwalk.graph.core import Graph
from trustwalk.jobs import Job, fresh_seed, thread_count
from trustwalk.kernels.chains import Array
from trustwalk.kernels.lanes import LANES
from trustwalk.resources import Resources
from trustwalk.results import Result
from trustwalk.sampler import Sampler
from trustwalk.walks.laws import end_distances
from trustwalk.walks.policies import LengthOptions, Plan, plan_walks

_BATCH_BYTES = 1 << 21


class WalkTable(Result):
    """A result with one walk a row. Iterating gives lists of labels, as gensim wants them."""

    endings = (*TABLE_ENDINGS, ".txt")

    def __iter__(self) -> Iterator[list[Any]]:
        for batch in self.batches():
            yield from self._listed(batch["walk"])

    @staticmethod
    def columns(walks: Nodes) -> Batch:
        assert walks.offsets is not None
        return {"start": Nodes(walks.nodes[walks.offsets[:-1]]), "walk": walks}


@dataclass(frozen=True, eq=False, repr=False)
class Walks(WalkTable):
    """`per_node` rounds of one walk from each of `starts`."""

    graph: Graph
    plan: Plan
    asked: Array
    starts: Array  #: Those of `asked` that the plan walks from.
    per_node: int
    seed: int
    resources: Resources
    kept: Nodes | None = None  #: All the walks, unless they are streamed.

    def __len__(self) -> int:
        return len(self.starts) * self.per_node

    def __repr__(self) -> str:
        return f"Walks({len(self):,} walks, {self.plan.policy} policy, seed {self.seed})"

    def arrays(self, start: int = 0, stop: int | None = None) -> Nodes:
        """Return walks as node numbers: walk k is `nodes[offsets[k]:offsets[k + 1]]`."""
        stop = len(self) if stop is None else stop
        if self.kept is not None:
            return self.kept.part(start, stop)
        shared = self.plan.sampler, self.starts, self.seed
        return _span(shared, (start, stop), Job("", 0, self.resources.threads))

    def batches(self) -> Iterator[Batch]:
        if self.kept is not None or self.resources.cluster is None or not len(self):
            return super().batches()
        step, shared = self._batch_rows(), (self.plan.sampler, self.starts, self.seed)
        spans = ((start, min(start + step, len(self))) for start in range(0, len(self), step))
        return map(self.columns, self.resources.map(Job("Walking", 0, 1), _span, shared, spans))

    def rows(self, start: int, stop: int) -> Batch:
        return self.columns(self.arrays(start, stop))

    def end_distances(self, nodes: Iterable[Hashable] | None = None) -> dict[Hashable, float]:
        """Return, for the starts among `nodes`, the exact distance from mixed at which their walks end."""
        starts = self.starts if nodes is None else self.graph.select(nodes)
        starts = starts[self.plan.sampler.hops[starts] >= 0]
        distances = end_distances(self.plan.sampler, starts, self.resources.threads).tolist()
        return dict(zip(self.graph.labels.take(starts), distances, strict=True))

    def summary(self) -> dict[str, Any]:
        counts = {"walks": len(self), "starts": len(self.starts), "per_node": self.per_node}
        summary = {**counts, **self.plan.summary(self.asked), "seed": self.seed}
        if self.plan.policy == "path" and len(self.starts):
            # Path-adaptive walks promise nothing, so measure starts from the quickest to the slowest.
            ranked = self.starts[np.argsort(self.plan.sampler.hops[self.starts], kind="stable")]
            chosen = ranked[np.unique(np.linspace(0, len(ranked) - 1, LANES).astype(int))]
            distances = end_distances(self.plan.sampler, chosen, self.resources.threads)
            summary["end_distance"] = {
                "starts": len(chosen),
                "median": float(np.median(distances)),
                "max": float(distances.max()),
                "within_epsilon": float(np.mean(distances < (self.plan.epsilon or 0))),
            }
        return summary

    def _batch_rows(self) -> int:
        hops = self.plan.sampler.hops[self.starts].mean() if len(self.starts) else 0
        width = self.graph.labels.text.nbytes / self.graph.node_count
        return int(_BATCH_BYTES / ((hops + 1) * width)) + 1


def _span(shared: tuple[Sampler, Array, int], span: tuple[int, int], job: Job) -> Nodes:
    sampler, starts, seed = shared
    numbers, which = np.divmod(np.arange(*span), max(len(starts), 1))
    return sampler.sample(starts[which], numbers, seed, job.threads)


def sample_walks(
    graph: Graph,
    *,
    policy: str = "node",
    per_node: int = 1,
    nodes: Iterable[Hashable] | None = None,
    stream: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    **options: Unpack[LengthOptions],
) -> Walks:
    """Return `per_node` random walks from each of `nodes`, by default from all.

    The `node` policy walks each start's own length, and so ends within epsilon of mixed (SmartWalk,
    Algorithm 2). `path` also shortens a walk at each node that it visits, and may end further off
    (Algorithm 3). `fixed` walks `length` hops. With `stream`, walks are made as they are read or
    written, so memory does not grow with their number. Without a `seed`, a fresh one is drawn.

    >>> list(sample_walks(Graph.from_edges(["ab"]), policy="fixed", length=3, nodes=["a"]))
    [['a', 'b', 'a', 'b']]
    """
    check_count("per_node", per_node, 1, 10**9)
    asked, seed, threads = graph.select(nodes), fresh_seed(seed), thread_count(threads)
    plan = plan_walks(graph, policy, threads, **options)
    resources = Resources(threads, cluster=options.get("cluster"))
    walks = Walks(graph, plan, asked, asked[plan.sampler.hops[asked] >= 0], per_node, seed, resources)
    if stream:
        return walks
    if resources.cluster is None:
        return replace(walks, kept=walks.arrays())
    parts, offsets = zip(*(batch["walk"] for batch in walks.batches()), strict=True)
    return replace(walks, kept=Nodes(np.concatenate(parts), np.cumsum(np.concatenate([[0], *map(np.diff, offsets)]))))
