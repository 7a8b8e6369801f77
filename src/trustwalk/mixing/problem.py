"""Computed lengths for any nodes of a graph: each component gets the method that suits it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from trustwalk.checkpoints import Checkpoint
from trustwalk.graph.core import Graph
from trustwalk.kernels.chains import Array
from trustwalk.markov.blocks import block_bytes
from trustwalk.mixing.exact import exact, is_cheap
from trustwalk.mixing.landmarks import Plan, estimate
from trustwalk.mixing.layout import Layout, lay_out
from trustwalk.mixing.region import towards_trusted
from trustwalk.mixing.strata import STRATA
from trustwalk.mixing.times import basis_of
from trustwalk.resources import Resources

SMALL_COMPONENT = 2 * STRATA  #: Up to this size, exact lengths are the cheapest.

LONG_RUN = 1_000_000  #: Entries in a graph whose runs keep checkpoints.

_NODE_BYTES = 62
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
    resources: Resources

    @property
    def threads(self) -> int:
        return self.resources.threads

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if min(self.epsilons) >= _SINGLE_PRECISION else np.float64)

    @cached_property
    def room(self) -> tuple[Resources, int]:
        """The resources with as many threads as fit in memory, and the bytes to spare."""
        graph, csr, itemsize = self.graph, self.graph.walkable(), self.dtype.itemsize
        per_edge = 4 + 2 * itemsize * (self.kind == "metropolis") + 5 * (self.trusted is not None)
        fixed = per_edge * len(csr.indices) + (_NODE_BYTES + 12 * len(self.epsilons)) * len(csr)
        each = max(block_bytes(len(csr), itemsize), 80 * len(self.epsilons) * len(csr))
        threads, spare = self.resources.room(graph.held_bytes, fixed, each)
        return replace(self.resources, threads=threads), spare

    @cached_property
    def layout(self) -> Layout:
        threads, layout = self.room[0].threads, lay_out(self.graph.mutual, self.kind, dtype=self.dtype)
        if self.trusted is None:
            return layout
        return towards_trusted(layout, self.graph.mutual, self.trusted, np.random.default_rng(self.seed), threads)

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
        resources, spare = self.room
        rows, components = layout.row_of()[nodes], parts.of_node[nodes]
        found = np.zeros((3, len(epsilons), len(nodes)), np.int32)  # Lengths plus 1: zeros take no memory yet.
        left, landmarks = self.solvable[components], 0
        asked = np.bincount(components[left], minlength=len(parts.sizes))
        least = {"exact": len(nodes), "auto": STRATA, "landmarks": 0}[method]
        for component in np.flatnonzero((parts.sizes > SMALL_COMPONENT) & (asked > least)).tolist():
            possible = np.flatnonzero(~self.hopeless[:, component])
            aims, own = epsilons[possible].tolist(), layout.rows(component)
            if method == "auto" and is_cheap(
                layout, component, rows[components == component], min(aims), self.max_length
            ):
                continue
            rng = np.random.default_rng([self.seed, component])
            plan, checkpoint = (
                Plan.of(layout.part(component), layout.goal[own], min(aims), self.max_length, rng),
                self._checkpoint(component),
            )
            self.graph.release_pages()
            lengths, used = estimate(plan, aims, rng, resources, spare // 2, checkpoint)
            checkpoint.discard()
            members = np.flatnonzero(components == component)
            found[:, possible[:, None], members] = lengths[:, :, rows[members] - own.start] + 1
            left[members], landmarks = False, landmarks + used
        for periodic in (False, True):
            members, falling = np.flatnonzero(left & (layout.periodic[components] == periodic)), np.argsort(-epsilons)
            if len(members):
                possible = falling[~self.hopeless[falling, components[members[0]]]]
                aims = epsilons[possible].tolist()
                checkpoint = self._checkpoint(aims, long=len(members) > SMALL_COMPONENT)
                lengths = exact(layout, rows[members], aims, self.max_length, resources, checkpoint)
                found[:, possible[:, None], members] = lengths + 1
                checkpoint.discard()
        found -= 1
        return np.where(found[1] <= self.max_length, np.minimum(found, self.max_length), -1), landmarks

    def _checkpoint(self, part: object, *, long: bool = True) -> Checkpoint:
        if not long or self.resources.checkpoints is None or len(self.graph.mutual.indices) < LONG_RUN:
            return Checkpoint()
        basis = basis_of(self.graph, self.kind, self.trusted)
        return Checkpoint(
            self.resources.checkpoints, self.graph.fingerprint, basis, self.epsilons, self.max_length, self.seed, part
        )
