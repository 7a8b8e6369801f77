"""The ways in to local mixing times, computed or predicted."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

import numpy as np

from trustwalk.errors import InputError, check_choice, check_count
from trustwalk.files import FilePath
from trustwalk.graph.core import Graph
from trustwalk.jobs import lengths_seed
from trustwalk.kernels.chains import Array
from trustwalk.markov.chains import kind_of
from trustwalk.mixing.learned.model import LengthModel
from trustwalk.mixing.learned.training import LEARNERS, Training, predict_lengths
from trustwalk.mixing.problem import Problem
from trustwalk.mixing.statuses import CAPPED, OK, PERIODIC
from trustwalk.mixing.times import MixingTimes
from trustwalk.mixing.trusted import Region
from trustwalk.resources import Resources

METHODS = ("auto", "exact", "landmarks", *LEARNERS)
EPSILON = 0.25
MAX_LENGTH = 2000
LONGEST = 1_000_000
LEAST_EPSILON = 1e-9


def check_epsilons(epsilon: float | Iterable[float]) -> tuple[float, ...]:
    """Return the distinct epsilons in the order given."""
    given = list(epsilon) if isinstance(epsilon, Iterable) else [epsilon]
    for value in given or [None]:  # type: ignore[list-item]
        if not isinstance(value, Real) or not 0 < float(value) < 1:
            raise InputError(f"epsilon must lie between 0 and 1, not {value!r}")
        if value < LEAST_EPSILON:
            raise InputError(f"epsilon must be at least {LEAST_EPSILON}, since rounding decides below it, not {value}")
    return tuple(dict.fromkeys(map(float, given)))


def mixing_times(
    graph: Graph,
    *,
    epsilon: float | Iterable[float] = EPSILON,
    method: str = "auto",
    nodes: Iterable[Hashable] | None = None,
    trusted: Iterable[Hashable] | None = None,
    lazy: bool = False,
    walk: str = "simple",
    max_length: int = MAX_LENGTH,
    hops: int | None = None,
    training: int | None = None,
    feature_walks: int | None = None,
    model: LengthModel | None = None,
    seed: int | None = None,
    threads: int | None = None,
    memory: str | float | None = None,
    cluster: Any = None,
    checkpoints: FilePath | None = None,
) -> MixingTimes:
    """Return each node's local mixing time (SmartWalk, Definition 1).

    That is the fewest hops after which a walk from the node is within total variation distance
    `epsilon` of its component's stationary law. `exact` follows each start's law. `landmarks`
    estimates all nodes at once, with bounds. `auto` is exact where that is cheap. A `lazy` walk
    stays put half the time, so it mixes on bipartite components too, and the `metropolis` walk favours
    no hubs. With `trusted` accounts, lengths are those of the graph without the accounts that ranking finds
    `suspect` and those that are `cut_off`, so that a crowd of fakes cannot poison them. The default `seed` is 0.

    `local`, `forest` and `knn` predict lengths from each node's neighbourhood of `hops` hops (3), having
    learned from `training` other nodes. The last two may estimate that neighbourhood from `feature_walks`
    walks. `local` leaves its `model` on the result. Given such a `model`, nothing is trained, and `graph`
    need hold only the neighbourhoods of `nodes`.

    The work fits in `memory` (such as "3GB"; by default what is free), or runs on a `cluster`, which is a
    Dask client. Given a folder for `checkpoints`, an interrupted call goes on when it is made again.

    >>> graph = Graph.from_edges(["ab", "bc", "ca", "cd"])
    >>> mixing_times(graph).to_dict()["length"]
    [2, 2, 3, 4]
    """
    epsilons, kind = check_epsilons(epsilon), kind_of(walk, lazy)
    seed = lengths_seed(seed)
    check_choice("method", method, METHODS)
    check_count("max_length", max_length, 1, LONGEST)
    wanted = graph.select(nodes)
    good = None if trusted is None else graph.select_trusted(trusted)
    resources = Resources.of(threads, memory, cluster, checkpoints)
    graph.walkable()
    problem = Problem(Region(graph, good), kind, epsilons, max_length, seed, resources)
    learning = Training(method, hops, training, feature_walks)
    if model is not None:
        if method not in ("auto", "local") or (trusted, hops, training, feature_walks) != (None,) * 4:
            raise InputError("a model is already trained, so it takes no other method, trusted accounts or training")
        found = model.checked(epsilons, kind).predict(graph, wanted, threads)[:, None]
        return _table(problem, wanted, found, "local", model=model)
    if method not in LEARNERS and (hops, training, feature_walks) != (None,) * 3:
        raise InputError(f"--hops, --training and --feature-walks are for the methods {', '.join(LEARNERS)}")
    problem = problem.in_trusted_region()
    if method in LEARNERS:
        found, model = predict_lengths(problem, wanted, learning, spare=nodes is not None)
        return _table(problem, wanted, found, method, model=model)
    return computed_times(problem, wanted, method)


def computed_times(problem: Problem, wanted: Array, method: str = "auto") -> MixingTimes:
    """Return the lengths of the nodes `wanted` in a region that is already found, with no predictor."""
    found, landmarks = problem.solve(wanted, method)
    return _table(problem, wanted, found, "landmarks" if landmarks else "exact", landmarks=landmarks)


def _table(
    problem: Problem, wanted: Array, found: Array, method: str, *, landmarks: int = 0, model: LengthModel | None = None
) -> MixingTimes:
    """Give each node its status, and keep its low, estimated and high length only if that is `ok`."""
    region = problem.region
    standing = region.status()[wanted]
    has_length = (standing == OK) & (found[1] >= 0) & (found[1] <= problem.max_length)
    found = np.where(has_length, np.minimum(found, problem.max_length), -1)
    found.flags.writeable = False
    status = np.where((standing == OK) & ~has_length, CAPPED, standing).astype(np.uint8)
    if (status == CAPPED).any():
        status[(status == CAPPED) & problem.hopeless[:, region.csr.components.of_node[wanted]]] = PERIODIC
    return MixingTimes(
        graph=region.whole,
        nodes=wanted,
        epsilons=problem.epsilons,
        low=found[0],
        length=found[1],
        high=found[2],
        status=status,
        kind=problem.kind,
        region=region,
        basis=region.basis(problem.kind),
        method=method,
        landmarks=landmarks,
        seed=problem.seed,
        model=model,
    )
