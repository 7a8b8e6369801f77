"""Local mixing times for a whole graph: each component gets the method that suits it."""

from collections.abc import Hashable, Iterable
from numbers import Real

import numpy as np

from trustwalk.errors import InputError, check_choice, check_count
from trustwalk.graph.core import Graph
from trustwalk.jobs import fresh_seed, thread_count
from trustwalk.mixing.exact import exact, is_cheap
from trustwalk.mixing.landmarks import estimate
from trustwalk.mixing.layout import kind_of, lay_out
from trustwalk.mixing.region import towards_trusted
from trustwalk.mixing.strata import STRATA
from trustwalk.mixing.times import CAPPED, ISOLATED, OK, PERIODIC, MixingTimes

METHODS = ("auto", "exact", "landmarks")
EPSILON = 0.25
MAX_LENGTH = 2000
LONGEST = 1_000_000
LEAST_EPSILON = 1e-9

_SINGLE_PRECISION = 0.02  # Smaller epsilons are computed in float64.
_SMALL_COMPONENT = 2 * STRATA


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
    seed: int | None = None,
    threads: int | None = None,
) -> MixingTimes:
    """Return each node's local mixing time (SmartWalk, Definition 1).

    That is the fewest hops after which a walk from the node is within total variation distance
    `epsilon` of its component's stationary law. `exact` follows each start's law. `landmarks`
    estimates all nodes at once, with bounds. `auto` is exact where that is cheap. A `lazy` walk
    stays put half the time, so it mixes on bipartite components too, and the `metropolis` walk favours
    no hubs. With `trusted` accounts, walks need only mix over their region, so that fakes cannot poison
    the lengths. The default `seed` is 0, or with `trusted` a fresh one.

    >>> graph = Graph.from_edges(["ab", "bc", "ca", "cd"])
    >>> mixing_times(graph).to_dict()["length"]
    [2, 2, 3, 4]
    """
    epsilons, kind, threads = check_epsilons(epsilon), kind_of(walk, lazy), thread_count(threads)
    seed = fresh_seed(0 if seed is None and trusted is None else seed)
    check_choice("method", method, METHODS)
    check_count("max_length", max_length, 1, LONGEST)
    wanted, good = graph.select(nodes), None if trusted is None else graph.select_trusted(trusted)
    csr = graph.walkable()
    layout = lay_out(csr, kind, dtype=np.float32 if min(epsilons) >= _SINGLE_PRECISION else np.float64)
    if good is not None:
        layout = towards_trusted(layout, csr, good, np.random.default_rng(seed), threads)
    rows, components = layout.row_of()[wanted], csr.components.of_node[wanted]
    sizes = csr.components.sizes

    # Half of a periodic walk's stationary law is always out of its reach.
    hopeless = layout.periodic[components] & (np.array(epsilons)[:, None] <= 0.5)
    found = np.full((3, len(epsilons), len(wanted)), -1, np.int32)
    has_goal = (sizes > 1) & (np.maximum.reduceat(layout.goal, layout.bounds[:-1]) > 0)
    left, landmarks = has_goal[components] & ~hopeless.all(axis=0), 0
    if method != "exact":
        least = STRATA if method == "auto" else 0
        asked = np.bincount(components[left], minlength=len(sizes))
        for component in np.flatnonzero((sizes > _SMALL_COMPONENT) & (asked > least)).tolist():
            members = np.flatnonzero(components == component)
            possible = np.flatnonzero(~hopeless[:, members[0]])
            aims = [epsilons[index] for index in possible]
            if method == "auto" and is_cheap(layout, component, rows[members], min(aims), max_length):
                continue
            rng = np.random.default_rng([seed, component])
            lengths, used = estimate(
                layout.part(component), layout.goal[layout.rows(component)], aims, max_length, rng, threads
            )
            found[:, possible[:, None], members] = lengths[:, :, rows[members] - layout.bounds[component]]
            left[members], landmarks = False, landmarks + used
    for periodic in (False, True):
        members = np.flatnonzero(left & (layout.periodic[components] == periodic))
        if len(members):
            possible = np.array([index for index in np.argsort(epsilons)[::-1] if not hopeless[index, members[0]]])
            aims = [epsilons[index] for index in possible]
            found[:, possible[:, None], members] = exact(layout, rows[members], aims, max_length, threads)

    status = np.select([sizes[components] == 1, hopeless, found[1] < 0], [ISOLATED, PERIODIC, CAPPED], OK)
    found.flags.writeable = False
    low, length, high = found
    method = "landmarks" if landmarks else "exact"
    return MixingTimes(
        graph, wanted, epsilons, low, length, high, status.astype(np.uint8), kind, good, method, landmarks, seed
    )
