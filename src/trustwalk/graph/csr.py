"""Adjacency lists as two arrays, and their connected components."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trustwalk.kernels.chains import Array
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

    def keeping(self, entries: Array) -> "Csr":
        """Return the graph of the entries where a mask is true."""
        kept = np.flatnonzero(entries)
        return Csr(np.searchsorted(kept, self.indptr), self.indices[kept])
