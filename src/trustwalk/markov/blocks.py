"""One block of landmarks, followed on its own from hop 0."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain, hop, merge_rows
from trustwalk.kernels.landmarks import find_settled, mean_of_rows, read_rows
from trustwalk.kernels.lanes import LANES, new_block
from trustwalk.markov.ladder import leap_series

# These three are shares of epsilon. Each moves a length by far less than its sampling error.
_LEAP_ERROR = 0.002
_SPREAD = 0.4
_DRIFT = 0.04

_FINE = 0.005  # An epsilon at which leaps are as good as exact.
_ARRIVED = 0.85  # No merging until the bulk has received this much of the landmarks' mass.
_WORTH_MERGING = 0.5  # Nor unless the edges fall to this share.
_STRICTEST = 0.2


def _edges(chain: Chain) -> int:
    return int(chain.indptr[-1] - chain.indptr[0])


def block_bytes(rows: int, itemsize: int) -> int:
    """Return the most that following one block takes: three copies of it, and its readings."""
    return rows * (3 * LANES + 9) * itemsize


class Block:
    """`LANES` walks side by side. Row `place[i]` holds `P^t(landmark, i) / pi_i` for each.

    `epsilon` is the smallest distance that will be read, and sets how far shortcuts may go.
    `check` is called between products, and may raise to stop the work.
    """

    def __init__(self, chain: Chain, epsilon: float, check: Callable[[], None]) -> None:
        self.chain, self.hops, self._all_edges = chain, 0, _edges(chain)
        self._epsilon, self._check = min(epsilon, 0.25), check
        rows = len(chain.mass)
        self.values, self._first, self._second = (new_block(rows, chain.mass.dtype) for _ in range(3))
        self.place = np.arange(rows, dtype=np.int32)
        self.weights = np.ones((1, LANES), chain.mass.dtype)

    def start_at(self, landmarks: Array, volume: float, weights: Array | float = 1) -> None:
        """Put each lane's walk on its landmark, where `volume` is the mass that counts as mixed."""
        self.weights[:] = weights
        self.values[landmarks, np.arange(LANES)] = volume / self.chain.mass[landmarks]

    def advance(self, hops: int) -> None:
        """Go on to hop number `hops`."""
        series = leap_series(self.hops, hops, _LEAP_ERROR * self._epsilon)
        if series is None:
            for _ in range(hops - self.hops):
                self._product(self.values, self._first, 1, 0, 0)
                self.values, self._first = self._first, self.values
        else:
            self._leap(series)
        self.hops = hops

    def read(self) -> Array:
        """Return each row's weighted sum over lanes of `max(0, 1 - value)`, and that sum's variance."""
        readings = np.empty((2, len(self.values)), self.values.dtype)
        read_rows(self.values, self.weights, readings)
        return readings

    def merge_settled(self, probes: Array) -> None:
        """Merge the rows that have caught up with the bulk of the graph, so that hops skip them.

        The bulk's level is the median over `probes`, nodes drawn from the stationary law. It stays under
        1 in a lane whose own landmark is slow, so the merged row goes on taking part in the walk.
        """
        level = np.sort(self.values[self.place[probes]], axis=0)[None, len(probes) // 2]
        if (np.minimum(level, 1) * self.weights).sum() < _ARRIVED * self.weights.sum():
            return
        chain, settled = self.chain, np.empty(len(self.values), np.bool_)
        # Merging shortens the way out of slow regions. The less there is left to save, the less of that is allowed.
        allowed = self._epsilon * max(_STRICTEST, _edges(chain) / self._all_edges)
        spread, drift = _SPREAD * allowed, _DRIFT * allowed
        edges = find_settled(self.values, self.weights, level, spread, drift, chain.indptr, settled)
        if not 0 < edges < _WORTH_MERGING * _edges(chain):
            return
        kept = np.flatnonzero(~settled)
        place = np.full(len(settled), len(kept), np.int32)
        place[kept] = np.arange(len(kept))
        self._first = self._second = self.weights  # Let their memory go.
        merged = new_block(len(kept) + 1, self.values.dtype)
        np.take(self.values, kept, axis=0, out=merged[:-1], mode="clip")
        mean_of_rows(self.values, chain.mass, settled, merged[-1])
        self.values = merged
        self._first, self._second = (new_block(len(merged), merged.dtype) for _ in range(2))
        weights = None if chain.weights is None else np.empty(2 * edges, chain.weights.dtype)
        self.chain, self.place = merge_rows(chain, chain.weights, place, kept, edges, weights), place[self.place]

    def _product(self, source: Array, target: Array, gain: float, keep: float, add: float) -> None:
        self._check()
        hop(self.chain, source, target, self.values, float(gain), float(keep), float(add))

    def _leap(self, series: Array) -> None:
        """Apply a Chebyshev series of even degree by Clenshaw's recurrence."""
        newer, older, top = self._first, self._second, len(series) - 1
        self._product(self.values, newer, 2 * series[top], 0, 0)
        self._product(newer, older, 2, 0, series[top - 2] - series[top])
        for term in range(top - 3, -1, -1):
            self._product(older, newer, 2 if term else 1, -1, series[term])
            newer, older = older, newer
        self.values, self._first, self._second = older, newer, self.values


def hopped(chain: Chain, values: Array, hops: int = 1) -> Array:
    """Return the block `P ** hops @ values`. `values` is as `start` is for `followed`."""
    return next(followed(chain, values, [hops], Job("", 0, 1)))[1]


def followed(
    chain: Chain, start: Array, stops: Iterable[int], job: Job, *, exact: bool = True
) -> Iterator[tuple[int, Array]]:
    """Yield each of some rising hop counts t, with the block `P ** t @ start`. Unless `exact`, it may leap.

    If `start` lists nodes, lane s is the chance of reaching `start[s]` from each row.
    """
    block = Block(chain, _FINE, job.check)
    if start.ndim == 1:
        block.values[start, np.arange(len(start))] = 1
    else:
        block.values[:, : start.shape[1]] = start
    for stop in stops:
        for hops in range(block.hops + 1, stop + 1) if exact else [int(stop)]:
            block.advance(hops)
        yield int(stop), block.values


def in_lanes(items: Array, width: int = LANES) -> list[Array]:
    """Cut items into runs that each fit a block."""
    return [items[first : first + width] for first in range(0, len(items), width)]
