"""Adjacency lists as two arrays, and their connected components."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.circles import find_mirrors
from trustwalk.kernels.spreading import count_hops, sum_rows
from trustwalk.kernels.structure import search


@dataclass(frozen=True)
class Components:
    """Component c is `order[bounds[c]:bounds[c + 1]]`, in breadth-first order."""

    order: Array
    bounds: Array
    bipartite: Array

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.bounds)

    @cached_property
    def of_node(self) -> Array:
        component = np.empty(len(self.order), np.int32)
        component[self.order] = np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)
        return component

    def largest(self) -> Array:
        """Return the nodes of the largest component."""
        component = self.sizes.argmax()
        return self.order[self.bounds[component] : self.bounds[component + 1]]


@dataclass(frozen=True, eq=False)
class Csr:
    """Node i's neighbours are `indices[indptr[i]:indptr[i + 1]]`, in rising order."""

    indptr: Array
    indices: Array

    def __post_init__(self) -> None:
        self.indptr.flags.writeable = self.indices.flags.writeable = False

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def degrees(self) -> Array:
        return np.diff(self.indptr)

    @cached_property
    def narrow_indptr(self) -> Array:
        """`indptr` in half the cache, for kernels that read it at random."""
        return self.indptr.astype(np.uint32)

    @cached_property
    def components(self) -> Components:
        """The connected components of a symmetric graph."""
        order, bounds = np.empty(len(self), np.int32), np.empty(len(self) + 1, np.int64)
        bipartite = np.empty(len(self), np.bool_)
        count = search(self.indptr, self.indices, order, bounds, bipartite)
        return Components(order, bounds[: count + 1].copy(), bipartite[:count].copy())

    def sources(self) -> Array:
        """Return the row of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.degrees)

    def neighbours(self, node: int) -> Array:
        return self.indices[self.indptr[node] : self.indptr[node + 1]]

    def entries_of(self, nodes: Array) -> Array:
        """Return the entries in the rows `nodes`."""
        degrees = self.degrees[nodes]
        return np.asarray(
            np.repeat(self.indptr[nodes] - np.cumsum(degrees) + degrees, degrees) + np.arange(degrees.sum())
        )

    def neighbours_of(self, nodes: Array) -> Array:
        """Return the distinct neighbours of some nodes."""
        return np.unique(self.indices[self.entries_of(nodes)])

    @cached_property
    def mirrors(self) -> Array:
        """For each entry (i, j) of a symmetric graph, the entry (j, i)."""
        mirrors = np.empty(len(self.indices), np.uint32)
        find_mirrors(self.indptr, self.indices, mirrors)
        return mirrors

    def sums(self, values: Array, weights: Array | None = None) -> Array:
        """Return each node's sum of its neighbours' `values`, times the entries' `weights` if given."""
        sums = np.empty(len(self))
        sum_rows(self.indptr, self.indices, weights, np.require(values, np.float64, ["C", "W"]), sums)
        return sums

    def hops_from(self, starts: Array, *, avoiding: Array | None = None) -> Array:
        """Return each node's distance from the nearest of some distinct starts; -1 if there is no path."""
        hops = np.full(len(self), -1, np.int32)
        if avoiding is not None:
            hops[avoiding] = -2
        count_hops(self.indptr, self.indices, starts.astype(np.int32), hops)
        return np.maximum(hops, -1)

    def keeping(self, entries: Array) -> "Csr":
        """Return the graph of the entries where a mask is true."""
        kept = np.flatnonzero(entries)
        return Csr(np.searchsorted(kept, self.indptr), self.indices[kept])
