"""Computed lengths for any nodes of a graph: each component gets the method that suits it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trustwalk.graph.core import Graph
from trustwalk.kernels.chains import Array
from trustwalk.mixing.exact import exact, is_cheap
from trustwalk.mixing.landmarks import estimate
from trustwalk.mixing.layout import Layout, lay_out
from trustwalk.mixing.region import towards_trusted
from trustwalk.mixing.strata import STRATA

SMALL_COMPONENT = 2 * STRATA  #: Up to this size, exact lengths are the cheapest.

_SINGLE_PRECISION = 0.02  # Smaller epsilons are computed in float64.


@dataclass(frozen=True)
class Problem:
    """All that lengths depend on."""

    graph: Graph
    kind: str
    trusted: Array | None
    epsilons: tuple[float, ...]
    max_length: int
    seed: int
    threads: int

    @cached_property
    def layout(self) -> Layout:
        csr = self.graph.walkable()
        layout = lay_out(csr, self.kind, dtype=np.float32 if min(self.epsilons) >= _SINGLE_PRECISION else np.float64)
        if self.trusted is None:
            return layout
        return towards_trusted(layout, csr, self.trusted, np.random.default_rng(self.seed), self.threads)

    @cached_property
    def hopeless(self) -> Array:
        """For each epsilon and component, whether it is periodic: half the stationary law is always out of reach."""
        return np.asarray(self.layout.periodic & (np.array(self.epsilons)[:, None] <= 0.5))

    @cached_property
    def solvable(self) -> Array:
        """For each component, whether its nodes may have lengths."""
        has_goal = np.maximum.reduceat(self.layout.goal, self.layout.bounds[:-1]) > 0
        return np.asarray(has_goal & (np.diff(self.layout.bounds) > 1) & ~self.hopeless.all(axis=0))

    def solve(self, nodes: Array, method: str) -> tuple[Array, int]:
        """Return `lengths[low, estimate or high, epsilon, node]`, with -1 for none, and the landmarks used."""
        layout, parts, epsilons = self.layout, self.graph.mutual.components, np.array(self.epsilons)
        rows, components = layout.row_of()[nodes], parts.of_node[nodes]
        found = np.full((3, len(epsilons), len(nodes)), -1, np.int32)
        left, landmarks = self.solvable[components], 0
        asked = np.bincount(components[left], minlength=len(parts.sizes))
        least = {"exact": len(nodes), "auto": STRATA, "landmarks": 0}[method]
        for component in np.flatnonzero((parts.sizes > SMALL_COMPONENT) & (asked > least)).tolist():
            members, possible = np.flatnonzero(components == component), np.flatnonzero(~self.hopeless[:, component])
            aims, own = epsilons[possible].tolist(), layout.rows(component)
            if method == "auto" and is_cheap(layout, component, rows[members], min(aims), self.max_length):
                continue
            rng = np.random.default_rng([self.seed, component])
            lengths, used = estimate(layout.part(component), layout.goal[own], aims, self.max_length, rng, self.threads)
            found[:, possible[:, None], members] = lengths[:, :, rows[members] - own.start]
            left[members], landmarks = False, landmarks + used
        for periodic in (False, True):
            members, falling = np.flatnonzero(left & (layout.periodic[components] == periodic)), np.argsort(-epsilons)
            if len(members):
                possible = falling[~self.hopeless[falling, components[members[0]]]]
                aims = epsilons[possible].tolist()
                found[:, possible[:, None], members] = exact(layout, rows[members], aims, self.max_length, self.threads)
        return found, landmarks
