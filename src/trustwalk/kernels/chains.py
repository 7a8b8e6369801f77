"""Reversible walks as arrays, and the hop that advances a block of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trustwalk.kernels.compiling import kernel
from trustwalk.kernels.lanes import LANES, load, prefetch, splat, store

Array = NDArray[Any]

_AHEAD = 48  # Edges between asking for a row and reading it.
_RUN = 512  # Terms per partial sum, so that a hub's sum does not drown its terms in rounding.


class Chain(NamedTuple):
    """A reversible walk on the rows of a symmetric CSR matrix.

    From row i it crosses each listed edge with probability `weight / mass[i]`, and stays with
    probability `stay[i]`. Its stationary law is in proportion to `mass`. Without `weights`, each is 1.
    """

    indptr: Array
    indices: Array
    mass: Array
    stay: Array
    weights: Array | None = None


@kernel
def weighted(row: Any, block: Array, weights: Array | None, edge: Any) -> Any:
    """Return a row of `block` times an edge's weight."""
    if weights is not None:
        return row * splat(block, weights[edge])
    return row


@kernel
def rows_of(chain: Chain, start: int, stop: int) -> Chain:
    """Return one component of a chain whose indices count from the start of their component."""
    indptr, indices, mass, stay, weights = chain
    return Chain(indptr[start : stop + 1], indices, mass[start:stop], stay[start:stop], weights)


@kernel
def hop(chain: Chain, source: Array, target: Array, base: Array, gain: float, keep: float, add: float) -> None:
    """Set `target` to `gain * P @ source + keep * target + add * base`.

    With factors 1, 0 and 0 this is one hop. Others give a step of a polynomial in P.
    """
    indptr, indices, mass, stay, weights = chain
    one, last = np.uint64(1), np.uint64(len(indices) - 1)
    for row in range(len(mass)):
        edge, end = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        value = splat(source, 0)
        while edge < end:
            part = splat(source, 0)
            pause = min(end, edge + np.uint64(_RUN))
            while edge < pause:
                coming = np.int64(indices[min(edge + np.uint64(_AHEAD), last)]) * LANES
                prefetch(source, coming)
                prefetch(source, coming + LANES // 2)
                part = part + weighted(load(source, indices[edge]), source, weights, edge)
                edge += one
            value = value + part
        # Dividing avoids the drift that a rounded reciprocal would add at every hop.
        value = value / splat(source, mass[row])
        if stay[row] != 0:
            value = value + splat(source, stay[row]) * load(source, row)
        value = value * splat(source, gain)
        if keep != 0:
            value = value + splat(source, keep) * load(target, row)
        if add != 0:
            value = value + splat(source, add) * load(base, row)
        store(target, row, value)


@kernel
def merge_rows(
    chain: Chain, weights: Array | None, place: Array, kept: Array, edges: int, new_weights: Array | None
) -> Chain:
    """Merge all rows but `kept` into one last row. The result is reversible and keeps all mass.

    `place` gives each old row's new row, and `edges` is the number of edges that `kept` list. If the
    chain has `weights`, `new_weights` has room for twice that many.
    """
    last = len(kept)
    indptr = np.empty(last + 2, np.int64)
    indices = np.empty(2 * edges, np.int32)
    mass, stay = np.empty(last + 1, chain.mass.dtype), np.empty(last + 1, chain.mass.dtype)
    front, back, leaving = 0, edges, 0.0
    for row in range(last):
        old = kept[row]
        indptr[row], mass[row], stay[row] = front, chain.mass[old], chain.stay[old]
        for edge in range(chain.indptr[old], chain.indptr[old + 1]):
            other, weight = place[chain.indices[edge]], 1.0
            if weights is not None and new_weights is not None:
                weight = new_weights[front] = new_weights[back] = weights[edge]
            indices[front], indices[back] = other, row
            front += 1
            back += other == last
            leaving += weight * (other == last)
    merged = 0.0
    for old in range(len(place)):
        if place[old] == last:
            merged += chain.mass[old]
    indptr[last], indptr[last + 1] = edges, back
    mass[last], stay[last] = merged, 1 - leaving / merged
    return Chain(indptr, indices[:back], mass, stay, new_weights)
