"""Walks as arrays, for any application."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trustwalk.formats.tables import Nodes
from trustwalk.graph.csr import Csr
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.kernels.walks import close_gaps, walk
from trustwalk.secret import secret_words

KINDS = ("simple", "lazy", "metropolis")

_TASK_HOPS = 1 << 20


@dataclass(frozen=True)
class Sampler:
    """A walk from node i takes `hops[i]` hops. With `caps`, it takes at most `caps[j]` more after node j."""

    csr: Csr
    kind: str  #: One of `KINDS`.
    hops: Array  #: -1 where no walk starts.
    caps: Array | None = None

    def sample(
        self, starts: Array, numbers: Array, seed: int | None, threads: int | None = 1, *, hops: Array | None = None
    ) -> Nodes:
        """Return walk `numbers[k]` from node `starts[k]`, for each k. With no seed, nobody can repeat the walks.

        `hops` gives each walk a length other than its start's.
        """
        offsets, ends = np.zeros(len(starts) + 1, np.int64), np.empty(len(starts), np.int64)
        np.cumsum((self.hops[starts] if hops is None else hops) + 1, out=offsets[1:])
        out = np.empty(offsets[-1], np.int32)
        key = np.random.SeedSequence(seed or 0).generate_state(1, np.uint64)[0]
        starts, numbers = np.require(starts, np.int32, ["C", "W"]), np.require(numbers, np.int64, ["C", "W"])

        def work(span: tuple[int, int]) -> None:
            mine = slice(*span)
            queue = starts[mine], numbers[mine], offsets[mine.start : mine.stop + 1], ends[mine]
            words = secret_words(int(offsets[mine.stop] - offsets[mine.start])) if seed is None else None
            walk(self.csr.narrow_indptr, self.csr.indices, KINDS.index(self.kind), self.caps, key, words, *queue, out)
            job.done += mine.stop - mine.start

        job = Job("Walking", len(starts), threads)
        if len(out) <= 2 * _TASK_HOPS:
            work((0, len(starts)))
        else:
            cuts = np.searchsorted(offsets, np.arange(0, len(out), _TASK_HOPS)).tolist()
            job.run(work, pairwise([*cuts, len(starts)]))
        if self.caps is not None:
            close_gaps(offsets, ends, out)
        return Nodes(out[: offsets[-1]], offsets)

    def ends(self, starts: Array, seed: int | None, threads: int | None = 1, *, hops: Array | None = None) -> Array:
        """Return where a walk from each of `starts` ends."""
        walks, offsets = self.sample(starts, np.arange(len(starts)), seed, threads, hops=hops)
        assert offsets is not None
        return np.asarray(walks[offsets[1:] - 1])

    def mean_hops(self) -> float | None:
        """Return the mean hops walked over all starts: exact, or with caps a repeatable sample of 50,000 or more."""
        starts = np.flatnonzero(self.hops >= 0)
        if not len(starts):
            return None
        if self.caps is None:
            return float(self.hops[starts].mean())
        count, total = -(-50_000 // len(starts)) * len(starts), 0
        step = _TASK_HOPS // (int(self.hops[starts].mean()) + 1) + 1
        for first in range(0, count, step):
            numbers, which = np.divmod(np.arange(first, min(first + step, count)), len(starts))
            total += len(self.sample(starts[which], numbers, 0).nodes)
        return total / count - 1
