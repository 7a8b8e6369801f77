"""What a simulated user can find out: friends of friends, and measured counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trustwalk.graph.core import Graph
from trustwalk.graph.csr import Csr
from trustwalk.kernels.chains import Array
from trustwalk.kernels.friends import count_common, draw_two_hops

BY_PATH, EVEN_ONCE, EVEN = range(3)  #: How `two_hops` draws.

_BATCH = 4096


@dataclass(frozen=True)
class Network:
    """A graph, and the pairs that training must not measure."""

    graph: Graph
    spared: Array  #: Rows of two nodes.
    seed: int
    threads: int | None

    @property
    def csr(self) -> Csr:
        return self.graph.mutual

    @cached_property
    def batches(self) -> list[Array]:
        return np.array_split(np.arange(len(self.csr), dtype=np.int32), len(self.csr) // _BATCH + 1)

    @cached_property
    def _spared(self) -> Csr:
        return Graph.from_nodes(self.graph.labels, self.spared[:, 0], self.spared[:, 1], edges="friends").pairs

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def two_hops(self, users: Array, count: int, how: int, rng: np.random.Generator) -> Array:
        """Return a row of friends of friends for each user; -1 where there is none."""
        found, seeds = np.empty((len(users), count), np.int32), rng.integers(2**63, size=len(users), dtype=np.uint64)
        draw_two_hops(self.csr.indptr, self.csr.indices, users.astype(np.int32), seeds, np.full(count, how), found)
        return found

    def counts(self, users: Array, others: Array) -> Array:
        """Return the true count of each user with each of its row of `others`."""
        counts = np.empty(others.shape, np.int32)
        count_common(
            self.csr.indptr, self.csr.indices, users.astype(np.int32), np.ascontiguousarray(others, np.int32), counts
        )
        return counts

    def measured(self, users: Array, others: Array) -> Array:
        """Return what `tokens` exchanges would give, with -1 for oneself, nobody and the spared pairs."""
        spared, barred = self._spared, (others < 0) | (others == users[:, None])
        rows = np.repeat(np.arange(len(users)), spared.degrees[users])
        hits, columns = np.nonzero(others[rows] == spared.indices[spared.entries_of(users), None])
        barred[rows[hits], columns] = True
        return np.where(barred, -1, self.counts(users, others))
