"""Where blocks of landmarks meet: in sums of whole numbers, so that their order cannot change a bit."""

import threading
from collections.abc import Iterable, Sequence
from functools import cached_property
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.landmarks import add_changes, find_crossings

MARGIN = 3.0  #: Standard errors. Nodes share landmarks and err together, so 1.96 would often fail many at once.

_CHUNK = 1 << 17


class Pool:
    """The sums over blocks, for each rung and node. Rungs beyond `room` bytes rest on disk.

    A rung holds the change from the rung before, so a block that has stopped keeps its last reading.
    """

    def __init__(self, mass: Array, hops: Sequence[int], room: int) -> None:
        self._mass = mass
        self._hops = hops
        self._rungs = 0
        self._lock = threading.Lock()
        self._unit = 2.0 ** (17 if mass.dtype == np.float32 else 49)
        self._dtype = np.dtype(f"i{mass.itemsize}")
        held = min(room // (2 * mass.nbytes), len(hops))
        self._held = np.zeros((held, 2, len(mass)), self._dtype)

    @cached_property
    def _file(self) -> Any:
        return TemporaryFile()

    def close(self) -> None:
        if self._rungs > len(self._held):
            self._file.close()

    def add(self, trace: Iterable[Array]) -> None:
        """Add a block's readings, rung by rung. A flat array gives each node's row in those that follow."""
        size = len(self._mass)
        previous, place, rung = np.zeros((2, size), self._dtype), np.arange(size, dtype=np.int32), 0
        for item in trace:
            if item.ndim == 1:
                place = item
                continue
            with self._lock:
                is_held = rung < len(self._held)
                changes = self._held[rung] if is_held else self._read(2 * rung, 0, np.zeros_like(previous))
                add_changes(changes, previous, item, place, self._unit)
                if not is_held:
                    self._file.seek((rung - len(self._held)) * changes.nbytes)
                    self._file.write(changes.data)
                del changes, item
                rung += 1
                self._rungs = max(self._rungs, rung)

    def times(self, landmarks: Array, weights: Array, epsilons: Sequence[float]) -> Array:
        """Return `times[kind, epsilon, node]`: the low, estimated and high moment of passing; infinity for never.

        A landmark's mean term is its own distance. So where the landmarks are slower than the nodes
        that they stand for, every estimate is too high by that much, and it is taken off.
        """
        size, hops = len(self._mass), np.array(self._hops[: self._rungs])
        rungs = (self._read(2 * rung, 0, np.empty(size, self._dtype)) for rung in range(self._rungs))
        gaps = [np.average(sums[landmarks], weights=weights) - np.average(sums, weights=self._mass) for sums in rungs]
        shifts, times = np.cumsum(gaps) / (self._unit * len(landmarks)), np.empty((3, len(epsilons), size))
        for first in range(0, size, _CHUNK):
            changes = np.empty((self._rungs, 2, min(_CHUNK, size - first)), self._dtype)
            for row, part in enumerate(changes.reshape(2 * self._rungs, -1)):
                self._read(row, first, part)
            for row, epsilon in enumerate(epsilons):
                found = np.full((3, changes.shape[2]), np.inf)
                find_crossings(changes, hops, shifts, self._unit, len(landmarks), MARGIN, epsilon, found)
                times[:, row, first : first + _CHUNK] = found
        return times

    def _read(self, row: int, first: int, into: Array) -> Array:
        if (beyond := row - 2 * len(self._held)) < 0:
            into[:] = self._held[row // 2, row % 2, first : first + len(into)]
        else:
            self._file.seek((beyond * len(self._mass) + first) * self._dtype.itemsize)
            self._file.readinto(into.data)
        return into
