"""Where walks really end."""

import numpy as np

from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.kernels.lanes import new_block
from trustwalk.kernels.walks import move_mass
from trustwalk.markov.blocks import in_lanes
from trustwalk.markov.chains import chain_of
from trustwalk.sampler import Sampler


def end_distances(sampler: Sampler, starts: Array, threads: int | None = None) -> Array:
    """Return the exact distance between each start's end law and its component's stationary law.

    The state of a walk is its node and the hops left. Hops left only fall, so one pass from the most
    to the fewest will do: probability that reaches a node waits there until the count falls to its cap.
    """
    csr, job = sampler.csr, Job("End laws", len(starts), threads)
    caps = np.full(len(csr), sampler.hops.max()) if sampler.caps is None else sampler.caps
    by_cap = np.flatnonzero(csr.degrees)
    by_cap = by_cap[np.argsort(-caps[by_cap], kind="stable")]
    falling = -caps[by_cap]
    component, chain = csr.components.of_node, chain_of(csr, sampler.kind)
    stationary = chain.mass / np.bincount(component, chain.mass)[component]

    def work(some: Array) -> list[float]:
        laws, spare, hops = new_block(len(csr), np.float32), new_block(len(csr), np.float32), sampler.hops[some]
        for left in range(hops.max(), -1, -1):
            job.check()
            laws[some[hops == left], np.flatnonzero(hops == left)] = 1
            moving = by_cap[: np.searchsorted(falling, -left, "right") if left else 0]
            move_mass(chain, moving, laws, spare)
        job.done += len(some)
        return [np.maximum(laws[:, lane] - stationary, 0).sum() for lane in range(len(some))]

    order = np.argsort(sampler.hops[starts], kind="stable")
    distances = np.empty(len(starts))
    blocks = in_lanes(starts[order])
    distances[order] = [distance for block in job.map(work, blocks) for distance in block]
    return distances
