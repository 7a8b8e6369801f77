"""Training the `local` predictor."""

import numpy as np

from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.markov.chains import chain_of
from trustwalk.mixing.learned.features import Sketch, blur, id_hashes, label_features, shape_features
from trustwalk.mixing.learned.model import LengthModel, with_guess
from trustwalk.mixing.problem import Problem

_FOLDS = 10
_TREES, _LEAVES = 32, 800


def fit_local(problem: Problem, hops: int, train: Array, labels: Array) -> LengthModel:
    """Return a model whose bounds are not yet calibrated.

    A node that is being predicted has no label in the sketch. So each training node's features come
    from a sketch of the other folds.
    """
    from sklearn.ensemble import ExtraTreesRegressor

    chain, hashes = chain_of(problem.graph.mutual, problem.kind), id_hashes(problem.graph.labels)
    job, folds = Job("Training", _FOLDS, problem.threads), np.arange(len(train)) * _FOLDS // len(train)

    def seen_from_others(fold: int) -> Array:
        job.done += 1
        return label_features(
            chain, blur(chain, train[folds != fold], labels[folds != fold]), hops, train[folds == fold]
        )

    seen = np.vstack(list(job.map(seen_from_others, range(_FOLDS))))
    features, logs = np.hstack([shape_features(chain, hashes, hops, train, job), seen]), np.log(labels)
    # Errors count in hops, so long walks weigh more.
    linear, centre = _ridge(features.astype(np.float64), logs, labels / labels.mean())
    rows, trees = with_guess(features, linear, centre), []
    for aim, weights in ((np.sqrt(labels), None), (logs - rows[:, -1], labels)):
        learner = ExtraTreesRegressor(_TREES, max_features=0.4, max_leaf_nodes=_LEAVES, min_samples_leaf=2)
        learner.set_params(random_state=problem.seed % 2**32, n_jobs=problem.threads)
        trees += [member.tree_ for member in learner.fit(rows, aim, weights).estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])], dtype=np.int32)
    children = [
        np.column_stack([t.children_left, t.children_right]) + root for t, root in zip(trees, roots, strict=True)
    ]
    return LengthModel(
        problem.epsilons[0],
        problem.kind,
        hops,
        *Sketch.of(hashes, blur(chain, train, labels)),
        linear,
        centre,
        roots.reshape(2, -1),
        np.concatenate([tree.feature for tree in trees]).astype(np.int8),
        np.concatenate([np.where(t.feature < 0, t.value[:, 0, 0], t.threshold) for t in trees]).astype(np.float32),
        np.vstack(children).astype(np.int32),
        np.ones((1, 3)),
    )


def _ridge(features: Array, aim: Array, weights: Array) -> tuple[Array, float]:
    mean, spread = np.average(features, 0, weights), features.std(axis=0) + 1e-6
    scaled, centre = (features - mean) / spread, float(np.average(aim, weights=weights))
    gram = (scaled.T * weights) @ scaled + 10 * np.eye(len(mean))
    slopes = np.linalg.solve(gram, (scaled.T * weights) @ (aim - centre)).round(
        6
    )  # BLAS builds differ in the last bits.
    return np.array([features.min(axis=0), features.max(axis=0), mean, slopes / spread]), centre
