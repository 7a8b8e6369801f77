"""Which ranking would serve a graph best, judged on known labels or on planted fakes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from trustwalk.curves import auc, roc
from trustwalk.errors import InputError, check_choice, check_count
from trustwalk.graph.core import Graph
from trustwalk.jobs import fresh_seed
from trustwalk.kernels.chains import Array
from trustwalk.ranking.attacks import ATTACKS, FOLLOW_ATTACK, plant_fakes
from trustwalk.ranking.rank import GENUINE, METHODS, rank_accounts
from trustwalk.results import Records

_TRUSTED_SHARE = 0.2
_SCAR_FORMS = [{"rounds": rounds, "keep": keep} for rounds in (5, 10, 20) for keep in (False, True)]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Records):
    """A record for each attack and method."""

    curves: Mapping[tuple[str, str], tuple[Array, Array]]  #: The shares of genuine and fake accounts under each cut.
    seed: int

    def summary(self) -> dict[str, Any]:
        methods = dict.fromkeys(record["method"] for record in self.records)
        means = {
            name: float(np.mean([row["auc"] for row in self.records if row["method"] == name])) for name in methods
        }
        return {
            "best": max(means, key=means.__getitem__),
            "mean_auc": means,
            "results": list(self.records),
            "seed": self.seed,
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
    """Compare ranking methods by AUC and by their errors at the cut.

    `labels` says which accounts are genuine (true) or fake, and by default a fifth of the genuine are
    trusted. Without labels, `fakes` are planted under each of `attacks`, as `plant_fakes` does with this
    seed, and the largest component counts as genuine. Each method is told `known` of the fakes. Trusted
    and known accounts are not scored. SybilSCAR gets the best of six settings.
    """
    check_count("known", known, 0)
    methods, seed, trusted = list(methods), fresh_seed(seed), None if trusted is None else list(trusted)
    for method in methods:
        check_choice("method", method, METHODS)
    if labels is not None and (attacks, fakes) != (None, None):
        raise InputError("--labels takes the place of planted fakes, so it cannot go with --attack or --fakes")
    rng, records, curves = np.random.default_rng(seed), [], {}
    cases = (
        _planted(graph, trusted, attacks, fakes, seed) if labels is None else [_labelled(graph, labels, trusted, rng)]
    )
    for attack, whole, good, genuine, fake in cases:
        told, fake = np.split(rng.permutation(fake), [known])
        if not len(fake) or not len(genuine := np.setdiff1d(genuine, good)):
            raise InputError("beside the trusted and known accounts, at least one must be genuine and one fake")
        given: dict[str, Any] = {"trusted": whole.labels.take(good), "fake": whole.labels.take(told), "seed": seed}
        for method in methods:
            forms: list[dict[str, Any]] = list(_SCAR_FORMS) if method == "sybilscar" else [{}]
            rankings = (rank_accounts(whole, method=method, threads=threads, **given, **form) for form in forms)
            area, best = max(((auc(r.score[genuine], r.score[fake]), r) for r in rankings), key=lambda pair: pair[0])
            refused, passed = (best.verdict[genuine] > GENUINE).mean(), (best.verdict[fake] <= GENUINE).mean()
            errors = {"genuine_refused": float(refused), "fakes_passed": float(passed)}
            records.append({"attack": attack, "method": method, "auc": area, **errors})
            curves[attack, method] = roc(best.score[genuine], best.score[fake])
    return Evaluation(graph, records, curves, seed)


_Case = tuple[str, Graph, Array, Array, Array]  #: A name and a graph, with its trusted, genuine and fake nodes.


def _planted(
    graph: Graph, trusted: list[Hashable] | None, attacks: Iterable[str] | None, fakes: int | None, seed: int
) -> Iterator[_Case]:
    usual = [*ATTACKS, *[FOLLOW_ATTACK] * (graph.direction == "follows")]
    for attack in usual if attacks is None else attacks:
        planted = plant_fakes(graph, attack, trusted=trusted, fakes=fakes, seed=seed)
        whole, genuine = planted.graph, graph.mutual.components.largest()
        yield attack, whole, whole.select(planted.trusted), genuine, np.arange(graph.node_count, whole.node_count)


def _labelled(
    graph: Graph, labels: Mapping[Hashable, bool], trusted: list[Hashable] | None, rng: np.random.Generator
) -> _Case:
    nodes, is_genuine = graph.labels.find(labels), np.array(list(labels.values())) > 0
    genuine, fake = np.sort(nodes[is_genuine]), np.sort(nodes[~is_genuine])
    good = (
        rng.permutation(genuine)[: round(_TRUSTED_SHARE * len(genuine)) or 1]
        if trusted is None
        else graph.find_trusted(trusted).nodes
    )
    if len(both := np.intersect1d(good, fake)):
        raise InputError(f"the id {graph.labels.take(both)[0]!r} is trusted, but labelled fake")
    return "labels", graph, good, genuine, fake
