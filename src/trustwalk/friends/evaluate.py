"""Accuracy, cost and leakage of each method, on pairs not used in training."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trustwalk.curves import auc
from trustwalk.errors import InputError, check_choice, check_count
from trustwalk.friends.methods import METHODS, ROUNDS, Method
from trustwalk.friends.network import EVEN, EVEN_ONCE, Network
from trustwalk.graph.core import Graph
from trustwalk.jobs import fresh_seed
from trustwalk.kernels.chains import Array
from trustwalk.results import Records

PAIRS = 5000

_CANDIDATES, _TOP = 50, 10
_SHARES = {"tokens": 0.2, "bloom": 0.2, "psi": 0.01}  # Of the pairs: these are exact, and slower.


@dataclass(frozen=True)
class Trial:
    """Pairs to judge methods on, as rows of two nodes."""

    network: Network  #: It spares them all.
    sharing: Array  #: Drawn evenly from all pairs with a common friend.
    apart: Array  #: Random pairs with none.
    rankings: list[Array]  #: One user with some of its friends of friends, in each.
    links: Array
    others: Array  #: Random pairs that are not links.

    @classmethod
    def of(cls, graph: Graph, count: int, seed: int, threads: int | None) -> "Trial":
        network = Network(graph, np.empty((0, 2), np.int32), seed, threads)
        csr, rng = graph.walkable(), network.rng(9)
        if not (paths := csr.sums(csr.degrees) - csr.degrees).any():
            raise InputError("no two accounts have a friend in common, so there is nothing to estimate")
        # On a small graph, most pairs must be left to train on.
        count, users = (
            min(count, 2 * len(csr)),
            rng.choice(len(csr), 40 * count, p=(paths + csr.degrees) / (paths + csr.degrees).sum()),
        )
        sharing = np.column_stack([users, network.two_hops(users, 1, EVEN_ONCE, rng)])
        sharing, anyone = sharing[sharing[:, 1] >= 0][:count], rng.integers(len(csr), size=(count, 2))
        anyone = anyone[anyone[:, 0] != anyone[:, 1]]
        users = rng.choice(np.flatnonzero(paths), count // _CANDIDATES + 1)
        drawn = zip(users, map(np.unique, network.two_hops(users, _CANDIDATES, EVEN, rng)), strict=True)
        rankings = [np.column_stack([np.full(len(row), user), row])[row >= 0] for user, row in drawn if row.max() >= 0]
        entries = rng.integers(len(csr.indices), size=count // 2 + 1)
        links = np.column_stack([np.searchsorted(csr.indptr, entries, "right") - 1, csr.indices[entries]])
        others = anyone[np.array([b not in csr.neighbours(a) for a, b in anyone], bool)][: len(links)]
        apart = anyone[network.counts(anyone[:, 0], anyone[:, 1:])[:, 0] == 0]
        return cls(
            replace(network, spared=np.vstack([sharing, apart, *rankings])), sharing, apart, rankings, links, others
        )

    def truth(self, pairs: Array) -> Array:
        return self.network.counts(pairs[:, 0], pairs[:, 1:])[:, 0]

    def nmae(self, estimates: Array) -> float:
        """Return FDist's Eq. 6, given estimates for the first of the `sharing` pairs."""
        truth = self.truth(self.sharing[: len(estimates)])
        return float(np.abs(estimates - truth).sum() / truth.sum())

    def judge(self, method: Method, share: float = 1) -> dict[str, Any]:
        def some(items: Any) -> Any:
            return items[: int(np.ceil(len(items) * share))]

        start = time.perf_counter()
        estimates, sent = method.estimate(some(self.sharing))
        seconds, discounts, gains = time.perf_counter() - start, 1 / np.log2(np.arange(_TOP) + 2), []
        for pairs in some(self.rankings):
            truth = self.truth(pairs)
            ours, best = (
                truth[np.argsort(-order, kind="stable")][:_TOP] for order in (method.estimate(pairs)[0], truth)
            )
            gains.append(ours @ discounts[: len(ours)] / (best @ discounts[: len(best)]))
        return {
            "nmae": self.nmae(estimates),
            "false_alarms": float(np.mean(method.estimate(some(self.apart))[0] >= 0.5)) if len(self.apart) else None,
            "ndcg_at_10": float(np.mean(gains)),
            "bytes": float(sent.mean()),
            "link_auc": auc(method.exposure(some(self.links)), method.exposure(some(self.others)))
            if len(self.others)
            else None,
            "pairs": len(estimates),
            "ms_per_pair": 1000 * seconds / len(estimates),
        }


@dataclass(frozen=True, eq=False, repr=False)
class FriendsEvaluation(Records):
    """A record for each method."""

    seed: int

    def summary(self) -> dict[str, Any]:
        return {"results": list(self.records), "seed": self.seed}


def evaluate_common_friends(
    graph: Graph,
    *,
    methods: Iterable[str] = tuple(METHODS),
    pairs: int = PAIRS,
    rounds: int = ROUNDS,
    seed: int | None = None,
    threads: int | None = None,
) -> FriendsEvaluation:
    """Compare methods on up to `pairs` pairs with a common friend, and as many without. The default `seed` is 0.

    `link_auc` is how well what is sent tells links from other pairs: 0.5 is no leak. The two times are
    the only figures that a seed does not repeat.
    """
    check_count("pairs", pairs, 10, 10**6)
    check_count("rounds", rounds, 0, 10_000)
    for name in (methods := list(methods)):
        check_choice("method", name, METHODS)
    trial, records = Trial.of(graph, pairs, seed := fresh_seed(seed or 0), threads), []
    for name in methods:
        start, method = time.perf_counter(), METHODS[name](trial.network, rounds)
        seconds = time.perf_counter() - start
        records.append({"method": name, **trial.judge(method, _SHARES.get(name, 1)), "training_seconds": seconds})
    return FriendsEvaluation(graph, records, seed)
