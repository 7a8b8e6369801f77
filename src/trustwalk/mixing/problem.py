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
from trustwalk.mixing.strata import STRATA
from trustwalk.mixing.trusted import Region, find_region, verdict_needs
from trustwalk.resources import Resources

SMALL_COMPONENT = 2 * STRATA  #: Up to this size, exact lengths are the cheapest.

LONG_RUN = 1_000_000  #: Entries in a graph whose runs keep checkpoints.

_NODE_BYTES = 62
_REGION_NODE_BYTES = 17  # A region's row offsets, degrees and statuses.
_SINGLE_PRECISION = 0.02  # Smaller epsilons are computed in float64.


@dataclass(frozen=True)
class Problem:
    """All that lengths depend on."""

    region: Region
    kind: str
    epsilons: tuple[float, ...]
    max_length: int
    seed: int
    resources: Resources

    @property
    def graph(self) -> Graph:
        return self.region.graph

    @property
    def threads(self) -> int:
        return self.resources.threads

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if min(self.epsilons) >= _SINGLE_PRECISION else np.float64)

    @cached_property
    def room(self) -> tuple[Resources, int]:
        """The resources with as many threads as fit in memory, and the bytes to spare."""
        threads, spare = self.resources.room(*self._needs())
        return replace(self.resources, threads=threads), spare

    def _needs(self) -> tuple[int, int, int]:
        """Return the bytes that are held already, those that lengths add, and those for each thread."""
        csr = self.region.csr
        itemsize = self.dtype.itemsize
        per_edge = 4 + 2 * itemsize * (self.kind == "metropolis")
        fixed = per_edge * len(csr.indices) + (_NODE_BYTES + 12 * len(self.epsilons)) * len(csr)
        each = max(block_bytes(len(csr), itemsize), 80 * len(self.epsilons) * len(csr))
        return self._held_bytes(), fixed, each

    def _held_bytes(self) -> int:
        """Return the memory that the graph takes, with its region and the arrays that ranking leaves on it."""
        whole = self.region.whole
        if self.region.trusted is None:
            return whole.held_bytes
        region = 4 * len(self.region.csr.indices) + _REGION_NODE_BYTES * whole.node_count
        mirrors = 4 * len(whole.mutual.indices)
        follows_both_ways = 0 if whole.ways is None else 8 * len(whole.follows.indices) + 32 * whole.node_count
        return whole.held_bytes + region + mirrors + follows_both_ways

    def in_trusted_region(self) -> "Problem":
        """Move to the region of the trusted accounts, if there are any. A job that cannot fit is refused first."""
        whole = self.region.whole
        if self.region.trusted is None:
            return self
        # No region needs more than the whole graph. A refusal names what the larger of the two steps needs.
        self.resources.room(*max(self._needs(), verdict_needs(whole), key=sum))
        return replace(self, region=find_region(whole, self.region.trusted, self.resources))

    @cached_property
    def layout(self) -> Layout:
        _ = self.room  # Refuses a job that cannot fit.
        return lay_out(self.graph.mutual, self.kind, dtype=self.dtype)

    @cached_property
    def hopeless(self) -> Array:
        """For each epsilon and component, whether it is periodic: half the stationary law is always out of reach."""
        return np.asarray(self.layout.periodic & (np.array(self.epsilons)[:, None] <= 0.5))

    @cached_property
    def solvable(self) -> Array:
        """For each component, whether its nodes may have lengths."""
        return np.asarray((np.diff(self.layout.bounds) > 1) & ~self.hopeless.all(axis=0))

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
            plan = Plan.of(layout.part(component), min(aims), self.max_length, rng)
            checkpoint = self._checkpoint(component)
            self.region.whole.release_pages()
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
        inputs = self.region.whole.fingerprint, self.region.basis(self.kind), self.epsilons, self.max_length, self.seed
        return Checkpoint(self.resources.checkpoints, *inputs, part)
