"""SybilLimit (Yu et al., IEEE S&P 2008), with SmartWalk's adaptive routes."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from trustwalk.errors import InputError
from trustwalk.formats.tables import Batch, Nodes
from trustwalk.graph.core import Graph
from trustwalk.jobs import fresh_seed
from trustwalk.kernels.chains import Array
from trustwalk.kernels.routes import balance
from trustwalk.mixing import statuses
from trustwalk.results import Result, tally, words
from trustwalk.sybil.routes import Routes
from trustwalk.walks.policies import LengthOptions, Plan, plan_walks

REASONS = ("admitted", "no_route", "intersection", "balance", "suspect", "cut_off")
ADMITTED, NO_ROUTE, INTERSECTION, BALANCE, SUSPECT, CUT_OFF = range(6)
MOST_R0 = 32

_SLACK = 4.0  # The paper's h.
_BENCHMARKS, _BENCHMARK_SHARE, _BENCHMARK_R0 = 300, 0.95, 8


@dataclass(frozen=True, eq=False, repr=False)
class Admission(Result):
    """One verifier's verdict on each of `nodes`."""

    graph: Graph
    plan: Plan
    nodes: Array
    reason: Array  #: Positions in `REASONS`.
    routes: int
    r0: float
    benchmarked: bool
    seed: int

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"Admission({self.admitted.sum():,} of {len(self):,} admitted, {self.routes:,} routes)"

    @property
    def admitted(self) -> Array:
        return np.asarray(self.reason == ADMITTED)

    def rows(self, start: int, stop: int) -> Batch:
        reason = self.reason[start:stop]
        return {"node": Nodes(self.nodes[start:stop]), "admitted": reason == ADMITTED, "reason": words(REASONS, reason)}

    def summary(self) -> dict[str, Any]:
        refused = tally(REASONS[:SUSPECT] if self.plan.region.left_out is None else REASONS, self.reason)
        found = {"nodes": len(self), "admitted": refused.pop("admitted"), "refused": refused}
        settings = {name: getattr(self, name) for name in ("routes", "r0", "benchmarked", "seed")}
        return found | self.plan.summary(self.nodes) | settings


def admit_accounts(
    graph: Graph,
    *,
    verifier: Hashable,
    policy: str = "path",
    r0: float | None = None,
    nodes: Iterable[Hashable] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    **options: Unpack[LengthOptions],
) -> Admission:
    """Judge `nodes`, by default all, as the `verifier` would under SybilLimit.

    Suspects and the verifier each have `r0 * sqrt(edges)` routes, in independent instances. A suspect must
    share a route's last edge with the verifier (intersection), and that edge must not have vouched for too
    many already (balance). Without `r0`, routes are doubled until the verifier admits 95% of a benchmark set.
    With `trusted` accounts, routes stay in their region, and those outside it are refused as `suspect` or `cut_off`.
    """
    if r0 is not None and not 0 < r0 <= MOST_R0:
        raise InputError(f"r0 must be above 0 and at most {MOST_R0}, not {r0}")
    graph.walkable(for_trust=True)
    judge = graph.select([verifier])
    suspects = graph.select(nodes)
    seed = fresh_seed(seed)
    plan = plan_walks(graph, policy, threads, **options)
    if plan.sampler.kind != "simple":
        raise InputError("SybilLimit's routes follow the simple walk only")
    if plan.sampler.hops[judge[0]] < 0:
        raise InputError(
            f"the verifier {verifier!r} is {statuses.in_words(plan.status[judge[0]])}, so it has no routes"
        )
    csr = plan.sampler.csr
    component = csr.components.of_node == csr.components.of_node[judge[0]]
    routes, root = Routes.of(plan.sampler), math.sqrt(csr.degrees[component].sum() / 2)

    def instances(role: int, count: int) -> Array:
        return np.random.SeedSequence([seed, role]).generate_state(count, np.uint64)

    def judged(asked: Array, count: int) -> Array:
        targets = routes.tails(instances(0, count), judge)[:, 0]
        shared, admitted = (
            routes.matches(instances(1, count), asked[component[asked]], targets, threads),
            np.zeros(len(csr), np.bool_),
        )
        # A random order, so that no choice of id can put fakes first in the queue.
        order = np.random.default_rng(seed).permutation(asked)
        balance(shared.indptr, shared.indices, order, count, _SLACK, admitted)
        admitted[judge] = True
        tests = {
            ADMITTED: admitted[asked],
            SUSPECT: plan.status[asked] == statuses.SUSPECT,
            CUT_OFF: plan.status[asked] == statuses.CUT_OFF,
            NO_ROUTE: plan.sampler.hops[asked] < 0,
            INTERSECTION: shared.degrees[asked] == 0,
        }
        return np.select(list(tests.values()), list(tests), BALANCE).astype(np.uint8)

    if r0 is None:
        benchmarks = np.unique(csr.indices[routes.tails(instances(2, _BENCHMARKS), judge)[:, 0]])
        count, most = 1, math.ceil(_BENCHMARK_R0 * root)
        while count < most and np.mean(judged(benchmarks, count) == ADMITTED) < _BENCHMARK_SHARE:
            count = min(2 * count, most)
    else:
        count = math.ceil(r0 * root)
    return Admission(graph, plan, suspects, judged(suspects, count), count, count / root, r0 is None, seed)
