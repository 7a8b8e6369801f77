"""The default score: how much of the genuine accounts' region each account's walks reach, and how soon.

Every scale comes from that region, which an attacker cannot enlarge.
"""

import numpy as np

from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.lanes import LANES, new_block
from trustwalk.kernels.structure import IN, OUT
from trustwalk.markov.blocks import Block
from trustwalk.markov.draws import draw
from trustwalk.markov.ladder import rungs
from trustwalk.ranking.circles import circle_chain, mixing_hops
from trustwalk.ranking.ties import Ties
from trustwalk.resources import Resources

_BLOCKS = 2  # Of 32 landmarks each. One alone orders real bots and frauds less well.
_FIRST_HOPS = 12  # Before this, a landmark's walk is still a few spikes around it.
_FEWEST_HOPS = 56  # Enough for the outskirts of a quick graph to catch up.
_MOST_HOPS = 400
_PATIENCE = 5  # Walks go on this many times longer than the usual genuine account needs.
_SMOOTHING = 4  # Rounds of averaging with friends, which orders those who hang from slow parts of the graph.
_SMOOTHING_STAY = 0.3
_FEWEST_FOLLOW_ROUNDS = 6
_FOLLOW_DAMPING = 0.85  # As in PageRank, so that trust cannot circle in a crowd for ever.
_FOLLOW_UNIT = 0.2  # The trust from followers that gives an account with no friends a reach of a half.
# The share of a score that PageRank decides, which orders the accounts that are all well mixed.
# It is larger on follows, where being followed says more than having friends does.
_STANDING = 0.2
_FOLLOWED_STANDING = 0.5


def overlap(ties: Ties, genuine: Array, rng: np.random.Generator, resources: Resources) -> tuple[Array, int]:
    """Return scores from 0 to 1, and the hops walked. Friendships come first, and then one-way follows."""
    graph = ties.graph
    reach, hops = _along_friendships(ties, genuine, rng, resources)
    reach[ties.trusted] = 1
    if graph.ways is not None:
        reach = _along_follows(ties, reach, mixing_hops(genuine) // 2)
    ranks = ties.pagerank
    counted = (ranks > 0) * genuine * reach
    usual = np.exp(np.average(np.log(ranks + 1e-300), weights=counted))
    standing = _STANDING if graph.ways is None else _FOLLOWED_STANDING
    return reach * (1 - standing + standing * ranks / (ranks + usual)), hops


def _along_friendships(ties: Ties, genuine: Array, rng: np.random.Generator, resources: Resources) -> tuple[Array, int]:
    """Return the share of landmarks among the genuine accounts that each node reaches, and the hops walked."""
    csr = ties.graph.mutual
    region = csr.degrees * genuine
    if not region.any():
        return np.zeros(len(csr)), 0
    chain = circle_chain(csr, ties.friendship_kinds, ties.friendship_shares(genuine))
    assert chain.weights is not None
    chain.weights[csr.entries_of(ties.fake)] = 0  # Trust that reaches a known fake is lost.
    chain.stay[ties.fake] = 0
    blocks = draw(region, _BLOCKS * LANES, rng).reshape(LANES, _BLOCKS).T
    shared = chain, draw(region, 16 * LANES, rng), int(region.sum())
    job = Job("Ranking", _BLOCKS * _FEWEST_HOPS, resources.threads)
    shares, lengths = zip(*resources.map(job, _reach, shared, blocks), strict=True)
    reach: Array = np.asarray(np.mean(shares, axis=0, dtype=np.float64))
    for _ in range(_SMOOTHING):
        reach = _SMOOTHING_STAY * reach + (1 - _SMOOTHING_STAY) * csr.sums(reach) / chain.mass
        reach[ties.fake] = 0
    return reach, max(lengths)


def _reach(shared: tuple[Chain, Array, int], landmarks: Array, job: Job) -> tuple[Array, int]:
    """Return each node's share of a block's landmarks reached, as a mean over readings, and the hops taken."""
    chain, probes, volume = shared
    block = Block(chain, 0.25, job.check)
    block.start_at(landmarks, volume)
    totals = new_block(len(chain.mass), np.float32)
    enough = _MOST_HOPS
    readings = 0
    for hops in rungs(_MOST_HOPS):
        if hops < _FIRST_HOPS:
            continue
        job.done += hops - block.hops
        block.advance(hops)
        totals += block.values
        readings += 1
        if np.median(block.values[probes].mean(axis=1)) >= 0.5:
            enough = min(enough, max(_PATIENCE * hops, _FEWEST_HOPS))
        job.total = max(job.total, _BLOCKS * hops)
        if hops >= enough:
            break
    return np.clip(totals.sum(axis=1) / (LANES * readings), 0, 1), hops


def _along_follows(ties: Ties, reach: Array, rounds: int) -> Array:
    """Add the trust that one-way followers give, and take some from those who follow the untrusted.

    An account shares out what it holds among all that it follows, so fakes cannot multiply it. Being
    followed never costs anything, and following never earns anything.
    """
    graph = ties.graph
    in_only = graph.pairs.keeping(np.asarray(graph.ways == IN))
    out_only = graph.pairs.keeping(np.asarray(graph.ways == OUT))
    friends = graph.mutual.degrees
    following = np.maximum(graph.follows.degrees, 1)
    own = reach * friends
    own[ties.trusted] = following[ties.trusted]
    inflow = np.zeros(len(reach))
    for _ in range(max(_FEWEST_FOLLOW_ROUNDS, rounds)):
        inflow = in_only.sums(np.minimum((own + _FOLLOW_DAMPING * inflow) / following, 1))
        inflow[ties.fake] = 0
    support = friends + inflow + _FOLLOW_UNIT
    reach = reach + (1 - reach) * inflow / support
    gaps = np.maximum(reach[out_only.sources()] - 2 * reach[out_only.indices], 0)
    return np.asarray(reach * support / (support + np.bincount(out_only.sources(), gaps, len(reach))))
