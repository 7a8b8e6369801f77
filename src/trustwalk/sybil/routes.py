"""Which suspects' random routes end on the same directed edges as a verifier's."""

from dataclasses import dataclass

import numpy as np

from trustwalk.graph.csr import Csr
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.kernels.routes import CAP, LENGTH, follow_routes, trace_back
from trustwalk.sampler import Sampler

_TASK_ROUTES = 1 << 17


@dataclass(frozen=True)
class Routes:
    """The tables that the route kernels read."""

    csr: Csr
    nodes: Array
    across: Array

    @classmethod
    def of(cls, sampler: Sampler) -> "Routes":
        """A node with no length starts no route, and a route takes at least one hop."""
        csr = sampler.csr
        lengths = np.where(sampler.hops < 0, 0, np.maximum(sampler.hops, 1))
        caps = np.full(len(csr), 2**31 - 1) if sampler.caps is None else np.maximum(sampler.caps, 1)
        nodes = np.column_stack([csr.indptr[:-1], csr.degrees, lengths, caps]).astype(np.uint32)
        across = np.empty((len(csr.indices), 2), np.uint32)
        across[:, 0], across[:, 1] = csr.indices, csr.mirrors - csr.narrow_indptr[csr.indices]
        return cls(csr, nodes, across)

    def tails(self, instances: Array, starts: Array, lengths: Array | None = None) -> Array:
        """Return the last entry of each start's route, a row for each instance."""
        tails = np.empty((len(instances), len(starts)), np.uint32)
        lengths = self.nodes[starts, LENGTH] if lengths is None else lengths
        follow_routes(self.nodes, self.across, instances, starts.astype(np.int32), lengths.astype(np.int64), tails)
        return tails

    def matches(self, instances: Array, suspects: Array, targets: Array, threads: int | None) -> Csr:
        """Return for each node the positions in `targets` of the tails that it has too, if it is a suspect.

        Routes are traced back from the targets as far as pays. Longer ones are followed from their starts.
        """
        lengths = self.nodes[suspects, LENGTH].astype(np.int64)
        forward = np.cumsum(np.bincount(lengths, lengths, 2)[::-1])[::-1]  # The hops of all routes this long or more.
        usual_cap = np.quantile(self.nodes[self.across[targets, 0], CAP], 0.9)  # Few traces outlive it.
        costs = len(targets) * np.minimum(np.arange(len(forward)), usual_cap) + np.append(forward[1:], 0)
        depth, near = int(costs.argmin()), self.nodes.copy()
        near[:, LENGTH] = 0
        near[suspects, LENGTH] = lengths * (lengths <= depth)
        far, step = suspects[lengths > depth], _TASK_ROUTES // len(instances) + 1
        job = Job("Routes", len(far) + len(targets) * (depth > 0), threads)
        sources, by_entry = np.searchsorted(self.csr.indptr, targets, "right") - 1, np.argsort(targets)
        sorted_targets, is_target = targets[by_entry], np.zeros(len(self.across), np.bool_)
        is_target[targets] = True

        def backwards(first: int) -> Array:
            pairs, found = [], np.empty(1024, np.int64)
            for place in range(first, min(first + step, len(targets))):
                aim = int(sources[place]), int(targets[place]), depth
                while (count := trace_back(near, self.across, instances, *aim, found)) > len(found):
                    found = np.empty(count, np.int64)
                pairs.append(found[:count] * len(targets) + place)
            job.done += len(pairs)
            return np.unique(np.concatenate(pairs))

        def forwards(first: int) -> Array:
            starts = far[first : first + step]
            tails = self.tails(instances, starts).ravel()
            hits = np.flatnonzero(is_target[tails])
            low, high = (np.searchsorted(sorted_targets, tails[hits], side) for side in ("left", "right"))
            places = by_entry[np.repeat(high - np.cumsum(high - low), high - low) + np.arange((high - low).sum())]
            job.done += len(starts)
            return np.unique(np.repeat(starts[hits % len(starts)].astype(np.int64), high - low) * len(targets) + places)

        parts = [
            *job.map(backwards, range(0, len(targets) * (depth > 0), step)),
            *job.map(forwards, range(0, len(far), step)),
        ]
        nodes, places = np.divmod(np.sort(np.concatenate([np.empty(0, np.int64), *parts])), len(targets))
        return Csr(np.searchsorted(nodes, np.arange(len(self.csr) + 1)), places)
