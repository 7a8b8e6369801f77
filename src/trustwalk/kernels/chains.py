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

    From row i it crosses each listed edge with probability `1 / mass[i]`, and stays with probability
    `stay[i]`. Its stationary law is in proportion to `mass`.
    """

    indptr: Array
    indices: Array
    mass: Array
    stay: Array


@kernel
def rows_of(chain: Chain, start: int, stop: int) -> Chain:
    """Return one component of a chain whose indices count from the start of their component."""
    return Chain(chain.indptr[start : stop + 1], chain.indices, chain.mass[start:stop], chain.stay[start:stop])


@kernel
def hop(chain: Chain, source: Array, target: Array, base: Array, gain: float, keep: float, add: float) -> None:
    """Set `target` to `gain * P @ source + keep * target + add * base`.

    With factors 1, 0 and 0 this is one hop. Others give a step of a polynomial in P.
    """
    indptr, indices, mass, stay = chain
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
                part = part + load(source, indices[edge])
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
def merge_rows(chain: Chain, place: Array, kept: Array, edges: int) -> Chain:
    """Merge all rows but `kept` into one last row. The result is reversible and keeps all mass.

    `place` gives each old row's new row, and `edges` is the number of edges that `kept` list.
    """
    last = len(kept)
    indptr = np.empty(last + 2, np.int64)
    indices = np.empty(2 * edges, np.int32)
    mass, stay = np.empty(last + 1, chain.mass.dtype), np.empty(last + 1, chain.mass.dtype)
    front, back = 0, edges
    for row in range(last):
        old = kept[row]
        indptr[row], mass[row], stay[row] = front, chain.mass[old], chain.stay[old]
        for edge in range(chain.indptr[old], chain.indptr[old + 1]):
            other = place[chain.indices[edge]]
            indices[front] = other
            front += 1
            indices[back] = row
            back += other == last
    merged = 0.0
    for old in range(len(place)):
        if place[old] == last:
            merged += chain.mass[old]
    indptr[last], indptr[last + 1] = edges, back
    mass[last], stay[last] = merged, 1 - (back - edges) / merged
    return Chain(indptr, indices[:back], mass, stay)
