"""Choosing training nodes, labelling them, and predicting the rest."""

from dataclasses import dataclass, replace

import numpy as np

from trustwalk.errors import InputError, check_count
from trustwalk.kernels.chains import Array
from trustwalk.mixing.learned import paper
from trustwalk.mixing.learned.bounds import bounded, calibrate
from trustwalk.mixing.learned.local import fit_local
from trustwalk.mixing.learned.model import MOST_HOPS, LengthModel
from trustwalk.mixing.problem import SMALL_COMPONENT, Problem

LEARNERS = {"local": 20_000, "forest": 500, "knn": 500}  #: With each one's default number of training nodes.
HOPS = 3

_FEWEST = 10
_HELD_OUT = 400  # Or a fifth as many as the training nodes, if that is more.
_EXACT_LABELS = 2500


@dataclass(frozen=True)
class Training:
    """What the user chose. None stands for the default."""

    method: str
    hops: int | None
    nodes: int | None
    walks: int | None

    def __post_init__(self) -> None:
        for name, value, *span in (
            ("hops", self.hops, 1, MOST_HOPS),
            ("training", self.nodes, _FEWEST, 10**5),
            ("feature_walks", self.walks, 1, 10**6),
        ):
            if value is not None:
                check_count(name, value, *span)
        if self.method == "local" and self.walks is not None:
            raise InputError("--feature-walks is for the methods forest and knn")


def predict_lengths(
    problem: Problem, wanted: Array, training: Training, *, spare: bool
) -> tuple[Array, LengthModel | None]:
    """Return lengths as `Problem.solve` does, and any model. With `spare`, no wanted node is labelled.

    Small components beside the largest are computed exactly.
    """
    parts, hops = problem.graph.mutual.components, training.hops or HOPS
    sizes = parts.sizes * problem.solvable * ~problem.hopeless.any(axis=0)
    learned = (sizes >= np.clip(sizes.max(), 1, SMALL_COMPONENT + 1))[parts.of_node]
    free = learned.copy()
    free[wanted] &= not spare
    count = training.nodes or LEARNERS[training.method]
    shuffled = np.random.default_rng(problem.seed).permutation(np.flatnonzero(free))
    drawn = shuffled[: count + max(_HELD_OUT, count // 5)]
    if len(drawn) < 2 * _FEWEST:
        raise InputError(
            f"only {len(drawn)} accounts are left to learn from, and that takes {2 * _FEWEST}: use --method exact"
        )
    truth = problem.solve(drawn, "exact" if len(drawn) <= _EXACT_LABELS else "auto")[0][1]
    truth = np.where(truth < 0, 2.0 * problem.max_length, np.maximum(truth, 1))
    train, held = np.split(drawn, [min(count, len(drawn) - min(_HELD_OUT, len(drawn) // 3))])
    found, model = np.empty((3, len(problem.epsilons), len(wanted)), np.int32), None
    found[:, :, ~learned[wanted]] = problem.solve(wanted[~learned[wanted]], "exact")[0]
    targets = np.concatenate([held, wanted[learned[wanted]]])
    for row, epsilon in enumerate(problem.epsilons):
        labels, checks = np.split(truth[row], [len(train)])
        if training.method == "local":
            model = fit_local(replace(problem, epsilons=(epsilon,)), hops, train, labels)
            predicted = model.estimate(problem.graph, targets, problem.threads)
        else:
            learner = paper.forest if training.method == "forest" else paper.knn
            predicted = learner(paper.Laws(problem, hops, training.walks), train, labels, targets)
        factors = calibrate(predicted[: len(held)], checks)
        found[:, row, learned[wanted]] = bounded(predicted[len(held) :], factors)
    return found, replace(model, factors=factors) if model and len(problem.epsilons) == 1 else None
