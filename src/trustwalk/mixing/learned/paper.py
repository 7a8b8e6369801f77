"""SmartWalk's Algorithm 1: a node's features are its k-hop law, with a column for every node of the graph.

All those laws would not fit in memory. But the walk is reversible, so a block gives a few columns for all
nodes at once, and a tree needs only the columns that it splits on.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.lanes import LANES
from trustwalk.kernels.learning import descend, keep_nearest
from trustwalk.markov.blocks import hopped
from trustwalk.markov.chains import chain_of
from trustwalk.mixing.problem import Problem
from trustwalk.sampler import Sampler

TREES, NEIGHBOURS = 20, 10

_BATCH_WALKS = 1 << 19


@dataclass(frozen=True)
class Laws:
    """The k-hop laws of a graph's nodes: exact, or the ends of so many `walks`."""

    problem: Problem
    hops: int
    walks: int | None

    @cached_property
    def chain(self) -> Chain:
        return chain_of(self.problem.graph.mutual, self.problem.kind)

    def batches(self, nodes: Array) -> Iterator[Any]:
        """Yield the laws of `nodes` as the rows of sparse matrices."""
        from scipy.sparse import csr_array

        csr, mass, job = self.problem.graph.mutual, self.chain.mass, Job("Features", len(nodes), self.problem.threads)
        sampler = Sampler(csr, self.problem.kind, np.full(len(csr), self.hops, np.int32))

        def batch(some: Array) -> Any:
            job.done += len(some)
            if self.walks is None:
                return csr_array(hopped(self.chain, some, self.hops)[:, : len(some)].T * mass / mass[some, None])
            rows, numbers = np.divmod(np.arange(len(some) * self.walks, dtype=np.int32), self.walks)
            ends = sampler.sample(some[rows], numbers, self.problem.seed).nodes[self.hops :: self.hops + 1]
            return csr_array((np.full(len(ends), 1 / self.walks, np.float32), (rows, ends)), (len(some), len(csr)))

        step = LANES if self.walks is None else _BATCH_WALKS // self.walks + 1
        return job.map(batch, np.split(nodes, range(step, len(nodes), step)))

    def matrix(self, nodes: Array) -> Any:
        from scipy.sparse import vstack

        return vstack(list(self.batches(nodes)), format="csr")


def fit_forest(laws: Laws, train: Array, labels: Array) -> Any:
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(TREES, random_state=laws.problem.seed % 2**32, n_jobs=laws.problem.threads)
    return forest.fit(laws.matrix(train), labels).set_params(n_jobs=1)


def forest(laws: Laws, train: Array, labels: Array, targets: Array) -> Array:
    fitted, job = fit_forest(laws, train, labels), Job("Predicting", TREES, laws.problem.threads)
    if laws.walks is not None:
        return np.concatenate([fitted.predict(batch) for batch in laws.batches(targets)])

    def follow(tree: Any) -> Array:
        splits, places = np.flatnonzero(tree.children_left >= 0), np.zeros(len(targets), np.int32)
        columns, children = np.full(tree.node_count, -1), np.column_stack([tree.children_left, tree.children_right])
        columns[splits] = np.arange(len(splits))  # A split comes before its children.
        for first in range(0, len(splits), LANES):
            job.check()
            features = hopped(laws.chain, tree.feature[splits[first : first + LANES]], laws.hops)[targets]
            descend(features, columns, tree.threshold, children, first, places)
        job.done += 1
        return np.asarray(tree.value[places, 0, 0])

    return np.asarray(sum(job.map(follow, [member.tree_ for member in fitted.estimators_])) / TREES)


def knn(laws: Laws, train: Array, labels: Array, targets: Array) -> Array:
    """Return the mean label of the nearest laws. A target's own squared length is left out of every distance."""
    known, count = laws.matrix(train), min(NEIGHBOURS, len(train))
    squares = known.multiply(known).sum(axis=1)

    def mean_of_nearest(rows: int, products: Iterator[tuple[slice, Array]]) -> Array:
        nearest, their_labels = np.full((rows, count), np.inf, np.float32), np.zeros((rows, count), np.float32)
        for some, product in products:
            keep_nearest(squares[some] - 2 * product, labels[some], nearest, their_labels)
        return np.asarray(their_labels.mean(axis=1))

    def exact_products(some: slice) -> tuple[slice, Array]:
        return some, hopped(laws.chain, known[some].T.toarray(), laws.hops)[targets, : len(labels[some])]

    lanes = [slice(first, first + LANES) for first in range(0, len(train), LANES)]
    if laws.walks is None:
        return mean_of_nearest(len(targets), Job("Predicting", 0, laws.problem.threads).map(exact_products, lanes))
    columns = [(some, known[some].T.tocsr()) for some in lanes]
    products = (
        (batch.shape[0], ((some, (batch @ part).toarray()) for some, part in columns))
        for batch in laws.batches(targets)
    )
    return np.concatenate([mean_of_nearest(*batch) for batch in products])
