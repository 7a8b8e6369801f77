"""SmartWalk's Definitions 2 and 3, for a block of nodes or links at a time."""

from collections.abc import Sequence

import numpy as np

from trustwalk.graph.csr import Csr
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.lanes import LANES
from trustwalk.markov.blocks import Block, followed

BLOCK_LINKS = LANES // 4  #: Each link takes a lane for each end, with the link and without.


def utility_losses(chains: Sequence[Chain], nodes: Array, stops: Sequence[int], job: Job) -> Array:
    """Return the L1 distance between each node's laws in two graphs, a row for each hop count."""
    rows = []
    for pair in zip(*(followed(chain, nodes, stops, job) for chain in chains), strict=True):
        one, two = (
            values[:, : len(nodes)] * chain.mass[:, None] / chain.mass[nodes]
            for chain, (_, values) in zip(chains, pair, strict=True)
        )
        rows.append(np.abs(one - two).sum(axis=0, dtype=np.float64))
    return np.array(rows)


def posteriors(chain: Chain, released: Csr, hops: Array, links: Array, longest: int, job: Job) -> Array:
    """Return the chance that each link is real, to one who knows the release and every other link, from even odds.

    This is an approximation. Released edges count as independent Poisson events, and only those at the
    link's two ends are weighed. Node i sends `max(degree / 2, 1)` walks of `hops[i]` hops, or none if that
    is negative. Laws are followed for at most `longest` hops.
    """
    ends, others = np.tile(links.ravel(), 2), np.tile(links[:, ::-1].ravel(), 2)
    lanes, hops = np.arange(len(ends)), np.minimum(hops, longest)
    cut = lanes[len(ends) // 2 :]  # The lanes in which the link is missing.
    degrees = chain.mass[ends] - (lanes >= cut[0])
    senders, own = np.maximum(chain.mass / 2, 1), np.maximum(degrees / 2, 1) * (degrees > 0)
    lane = np.repeat(lanes, released.degrees[ends])
    partners = released.indices[released.entries_of(ends)]
    is_link = partners == others[lane]
    partner_degrees = np.where(is_link, degrees[lane ^ 1], chain.mass[partners])
    partner_senders = np.where(is_link, own[lane ^ 1], senders[partners])
    rates, expected, between = np.zeros(len(lane)), own.astype(np.float64), np.zeros(len(ends))
    block, last = Block(chain, 1, job.check), max(hops[ends].max(), hops[partners].max(initial=0))
    block.values[ends, lanes], hops = 1, np.minimum(hops, last)
    for done in range(1, last + 1):
        before = block.values[others[cut], cut], block.values[ends[cut], cut]
        block.advance(done)
        values = block.values  # Row j holds the chance that a walk from j is at the lane's end.
        for rows, lost, left in ((ends[cut], before[0], degrees[cut]), (others[cut], before[1], degrees[cut ^ 1])):
            values[rows, cut] = np.maximum(values[rows, cut] * (left + 1) - lost, 0) / np.maximum(left, 1) * (left > 0)
        seen, outward = values[partners, lane], (hops[ends] == done) * own / np.maximum(degrees, 1)
        rates += seen * (outward[lane] * partner_degrees + (hops[partners] == done) * partner_senders)
        # Walks that end where they began make no edge, and the pair of ends must count only once.
        home, across, arriving = values[ends, lanes], values[others, lanes], np.flatnonzero(hops == done)
        expected += senders[arriving] @ values[arriving, : len(ends)] - (hops[ends] == done) * home * (
            own + senders[ends]
        )
        expected += (hops[others] == done) * across * (own[lanes ^ 1] - senders[others])
        between += across * (outward * degrees[lanes ^ 1] + (hops[others] == done) * own[lanes ^ 1])
    logs = np.bincount(lane, np.log(np.maximum(rates, 1e-30)) * np.where(is_link, 0.5, 1), len(ends))
    real, missing = (logs - expected + between / 2).reshape(2, -1, 2).sum(axis=2)
    job.done += len(links)
    return np.asarray(1 / (1 + np.exp(np.clip(missing - real, -60, 60))))
