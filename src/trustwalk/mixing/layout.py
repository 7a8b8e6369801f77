"""A graph's walk, with nodes renumbered for the hop kernel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from trustwalk.graph.csr import Csr
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.structure import renumber
from trustwalk.markov.chains import chain_of

_WINDOW = 2048


@dataclass(frozen=True)
class Layout:
    """Row r is node `order[r]`, and component c holds the rows from `bounds[c]` to `bounds[c + 1]`."""

    chain: Chain  #: Its indices count from the start of their component.
    order: Array
    bounds: Array
    periodic: Array  #: For each component, whether the walk alternates between two sides for ever.

    def rows(self, component: int) -> slice:
        return slice(int(self.bounds[component]), int(self.bounds[component + 1]))

    def part(self, component: int) -> Chain:
        """Return the chain of one component."""
        rows, chain = self.rows(component), self.chain
        return chain._replace(
            indptr=chain.indptr[rows.start : rows.stop + 1], mass=chain.mass[rows], stay=chain.stay[rows]
        )

    def row_of(self) -> Array:
        """Return each node's row."""
        rows = np.empty_like(self.order)
        rows[self.order] = np.arange(len(rows))
        return rows


def lay_out(csr: Csr, kind: str = "simple", *, dtype: DTypeLike = np.float32) -> Layout:
    """Arrange a walk on a symmetric graph.

    Breadth-first order keeps neighbours close in memory. Sorting each window of it by degree lets
    the CPU predict where the loop over a row ends.
    """
    parts = csr.components
    first = np.repeat(parts.bounds[:-1], parts.sizes)
    local = np.arange(len(csr)) - first
    window = first + local // _WINDOW * _WINDOW
    order = parts.order[np.argsort(window << 32 | csr.degrees[parts.order], kind="stable")]
    names, indices = np.empty(len(csr), np.int32), np.empty(len(csr.indices), np.int32)
    names[order] = local
    renumber(csr.indptr, csr.indices, order, names, indices)
    walk, degrees, periodic = chain_of(csr, kind, dtype), csr.degrees[order], parts.bipartite & (kind != "lazy")
    if kind == "metropolis":  # It sometimes stays put, unless all degrees are the same.
        periodic &= np.minimum.reduceat(degrees, parts.bounds[:-1]) == np.maximum.reduceat(degrees, parts.bounds[:-1])
    weights = None if walk.weights is None else walk.weights[csr.entries_of(order)]
    chain = Chain(np.append(0, np.cumsum(degrees)), indices, walk.mass[order], walk.stay[order], weights)
    return Layout(chain, order, parts.bounds, periodic)
