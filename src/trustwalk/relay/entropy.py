"""The entropy of where walks end, and of where an observer would say that they began. All is in bits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trustwalk.graph.csr import Csr
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.lanes import LANES
from trustwalk.markov.blocks import followed
from trustwalk.markov.chains import chain_of


def surprise(chances: Array) -> Array:
    """Return `-p * log2(p)` for each chance."""
    terms = np.maximum(chances, 1e-30)
    np.log2(terms, out=terms)
    terms *= chances
    return np.asarray(np.negative(terms, out=terms))


@dataclass(frozen=True)
class Ends:
    """The end laws of one kind of walk."""

    csr: Csr
    kind: str

    @cached_property
    def chain(self) -> Chain:
        return chain_of(self.csr, self.kind)

    @cached_property
    def stationary(self) -> Array:
        """Each node's stationary chance, within its component."""
        component = self.csr.components.of_node
        return np.asarray(self.chain.mass / np.bincount(component, self.chain.mass)[component])

    @cached_property
    def ceilings(self) -> Array:
        """For each component, the entropy that long walks reach."""
        return np.bincount(self.csr.components.of_node, surprise(self.stationary))

    def laws(self, starts: Array, lengths: Array, job: Job, *, exact: bool) -> Iterator[tuple[Array, Array]]:
        """Yield masks of `lengths`, which has a column for each start, with a law for each length marked."""
        for hops, values in followed(self.chain, starts, np.unique(lengths), job, exact=exact):
            lanes = np.nonzero(lengths == hops)[-1]
            yield lengths == hops, values.T[lanes] * self.chain.mass / self.chain.mass[starts[lanes], None]

    def entropies(self, starts: Array, lengths: Array, job: Job, *, exact: bool) -> Array:
        """Return the entropy at each of `lengths`, which has a column for each of a block's starts."""
        found = np.empty(lengths.shape)
        for marked, laws in self.laws(starts, lengths, job, exact=exact):
            found[marked] = np.maximum(surprise(laws).sum(axis=1), 0)
        job.done += len(starts)
        return found

    def sketches(self, stops: Iterable[int], job: Job) -> Iterator[tuple[int, Array]]:
        """Yield each hop count with a block, whose rows `read_sketch` turns into bounds on entropy."""
        component, start = self.csr.components.of_node, np.empty((len(self.csr), LANES), np.float32)
        start[:] = np.random.default_rng(0).integers(2, size=start.shape, dtype=np.int8) * 2 - 1
        start /= np.sqrt(self.stationary)[:, None]
        for lane in start.T:
            lane -= np.bincount(component, lane * self.stationary)[component]
        start[:, 0] = -np.log2(self.stationary)
        return followed(self.chain, start, stops, job, exact=False)

    def observed(self, exits: Array, lengths: Array, job: Job, *, exact: bool) -> Array:
        """Return three rows for a block's exits: each one's chance, and the entropy over initiators given it,
        without and with the walk's length. Every node with a length is as likely to begin.
        """
        mass, bits, within = np.zeros((3, len(exits)))
        for hops, values in followed(self.chain, exits, np.unique(lengths[lengths >= 0]), job, exact=exact):
            chances = np.maximum(values[lengths == hops, : len(exits)], 0).astype(np.float64)
            mass, bits = mass + chances.sum(axis=0), bits + surprise(chances).sum(axis=0)
            within = within + surprise(chances.sum(axis=0))
        total = np.maximum(mass, 1e-300)
        return np.array([mass, bits / total + np.log2(total), (bits - within) / total])


def read_sketch(rows: Array) -> tuple[Array, Array]:
    """Return each row's cross-entropy with the stationary law, and an estimate of its chi-square distance from it.

    Entropy is the first less the Kullback-Leibler divergence, and that is at most `log2(1 + chi-square)`.
    """
    return rows[:, 0].astype(np.float64), np.square(rows[:, 1:]).mean(axis=1, dtype=np.float64)
