"""Which ranking would serve a graph best, judged on known labels or on planted fakes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trustwalk.curves import auc, roc
from trustwalk.errors import InputError, check_choice, check_count
from trustwalk.graph.core import Graph
from trustwalk.jobs import fresh_seed
from trustwalk.kernels.chains import Array
from trustwalk.ranking.attacks import ATTACKS, FOLLOW_ATTACKS, plant_fakes
from trustwalk.ranking.rank import METHODS, rank_accounts
from trustwalk.ranking.result import Ranking
from trustwalk.ranking.verdicts import GENUINE, SUSPECT, UNKNOWN
from trustwalk.results import Records

_TRUSTED_SHARE = 0.2
_SCAR_FORMS: list[dict[str, Any]] = [
    {"rounds": rounds, "keep": keep} for rounds in (5, 10, 20) for keep in (False, True)
]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Records):
    """A record for each attack and method."""

    curves: Mapping[tuple[str, str], tuple[Array, Array]]  #: The shares of genuine and fake accounts under each cut.
    seed: int

    def summary(self) -> dict[str, Any]:
        """The `best` method has the fewest wrong verdicts, as the mean of the two shares, and then the best AUC."""
        by_method: dict[str, list[Mapping[str, Any]]] = {}
        for record in self.records:
            by_method.setdefault(record["method"], []).append(record)
        methods = [_overall(method, records) for method, records in by_method.items()]
        best = min(methods, key=lambda row: (row["fakes_passed"] + row["genuine_refused"], -row["auc"]))
        return {
            "best": best["method"],
            "methods": methods,
            "mean_auc": {row["method"]: row["auc"] for row in methods},
            "results": list(self.records),
            "seed": self.seed,
        }


def _overall(method: str, records: list[Mapping[str, Any]]) -> dict[str, Any]:
    """Return a method's worst attack, and its means over all of them."""
    per_edge = [record["fakes_per_attack_edge"] for record in records if record["fakes_per_attack_edge"] is not None]
    shares = "fakes_passed", "honest_suspect", "honest_unknown", "genuine_refused", "auc"
    means = {name: float(np.mean([record[name] for record in records])) for name in shares}
    return {"method": method, "worst_fakes_per_attack_edge": max(per_edge, default=None), **means}


@dataclass(frozen=True)
class _Case:
    """A graph whose honest and fake nodes are known."""

    name: str
    graph: Graph
    trusted: Array
    honest: Array
    fake: Array
    attack_edges: int

    def judge(self, ranking: Ranking) -> dict[str, Any]:
        """Return the record for a ranking of the graph."""
        honest = ranking.verdict[self.honest]
        admitted = ranking.verdict[self.fake] <= GENUINE
        return {
            "attack": self.name,
            "method": ranking.method,
            "auc": auc(ranking.score[self.honest], ranking.score[self.fake]),
            "genuine_refused": float(np.mean(honest > GENUINE)),
            "fakes_passed": float(admitted.mean()),
            "fakes_per_attack_edge": float(admitted.sum() / self.attack_edges) if self.attack_edges else None,
            "honest_suspect": float(np.mean(honest == SUSPECT)),
            "honest_unknown": float(np.mean(honest == UNKNOWN)),
            "fakes": len(self.fake),
            "attack_edges": self.attack_edges,
        }


def evaluate_ranking(
    graph: Graph,
    *,
    labels: Mapping[Hashable, bool] | None = None,
    trusted: Iterable[Hashable] | None = None,
    attacks: Iterable[str] | None = None,
    methods: Iterable[str] = METHODS,
    fakes: int | None = None,
    known: int = 0,
    seed: int | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Compare ranking methods by the verdicts that they would give, and then by AUC.

    `labels` says which accounts are genuine (true) or fake, and by default a fifth of the genuine are
    trusted. Without labels, `fakes` are planted under each of `attacks`, as `plant_fakes` does with this
    seed, and the accounts that trust reached before the attack count as honest. Each method is told `known` of
    the fakes. Trusted and known accounts are not scored. SybilSCAR gets the best of six settings.
    """
    check_count("known", known, 0)
    methods = list(methods)
    for method in methods:
        check_choice("method", method, METHODS)
    if labels is not None and (attacks, fakes) != (None, None):
        raise InputError("--labels takes the place of planted fakes, so it cannot go with --attack or --fakes")
    seed = fresh_seed(seed)
    rng = np.random.default_rng(seed)
    good = None if trusted is None else graph.find_trusted(trusted).nodes
    cases = _planted(graph, good, attacks, fakes, seed) if labels is None else [_labelled(graph, labels, good, rng)]
    records = []
    curves = {}
    for whole in cases:
        told, hidden = np.split(rng.permutation(whole.fake), [known])
        case = replace(whole, honest=np.setdiff1d(whole.honest, whole.trusted), fake=hidden)
        if not len(case.fake) or not len(case.honest):
            raise InputError("beside the trusted and known accounts, at least one must be genuine and one fake")
        for method in methods:
            ranking = _best_ranking(case, method, told, seed, threads)
            records.append(case.judge(ranking))
            curves[case.name, method] = roc(ranking.score[case.honest], ranking.score[case.fake])
    return Evaluation(graph, records, curves, seed)


def _best_ranking(case: _Case, method: str, told: Array, seed: int, threads: int | None) -> Ranking:
    """Rank in each of a method's settings, and return the ranking with the best AUC."""
    ids = case.graph.labels
    given: dict[str, Any] = {"trusted": ids.take(case.trusted), "fake": ids.take(told), "seed": seed}
    forms = _SCAR_FORMS if method == "sybilscar" else [{}]
    rankings = (rank_accounts(case.graph, method=method, threads=threads, **given, **form) for form in forms)
    return max(rankings, key=lambda ranking: auc(ranking.score[case.honest], ranking.score[case.fake]))


def _planted(
    graph: Graph, trusted: Array | None, attacks: Iterable[str] | None, fakes: int | None, seed: int
) -> Iterator[_Case]:
    if attacks is None:
        attacks = [attack for attack in ATTACKS if graph.direction == "follows" or attack not in FOLLOW_ATTACKS]
    attacks = list(attacks)
    for attack in attacks:
        check_choice("attack", attack, ATTACKS)
    ids = None if trusted is None else graph.labels.take(trusted)
    for attack in attacks:
        planted = plant_fakes(graph, attack, trusted=ids, fakes=fakes, seed=seed)
        good = planted.graph.select(planted.trusted)
        honest = np.flatnonzero(graph.follows.hops_from(good) >= 0)
        fake = np.arange(graph.node_count, planted.graph.node_count)
        yield _Case(attack, planted.graph, good, honest, fake, planted.attack_edges)


def _labelled(graph: Graph, labels: Mapping[Hashable, bool], trusted: Array | None, rng: np.random.Generator) -> _Case:
    nodes = graph.labels.find(labels)
    is_genuine = np.array(list(labels.values())) > 0
    honest = np.sort(nodes[is_genuine])
    fake = np.sort(nodes[~is_genuine])
    if trusted is None:
        trusted = rng.permutation(honest)[: round(_TRUSTED_SHARE * len(honest)) or 1]
    if len(both := np.intersect1d(trusted, fake)):
        raise InputError(f"the id {graph.labels.take(both)[0]!r} is trusted, but labelled fake")
    not_fake = np.ones(graph.node_count)
    not_fake[fake] = 0
    return _Case("labels", graph, trusted, honest, fake, int(graph.followers.sums(not_fake)[fake].sum()))
