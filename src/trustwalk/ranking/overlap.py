"""The default ranking: how much of the trusted region each account's walks reach, and how soon."""

from dataclasses import replace

import numpy as np

from trustwalk.graph.core import Graph
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.landmarks import add_clipped
from trustwalk.kernels.lanes import LANES, new_block
from trustwalk.kernels.structure import IN, OUT
from trustwalk.markov.blocks import Block, block_bytes
from trustwalk.markov.draws import draw
from trustwalk.markov.ladder import rungs
from trustwalk.ranking.baselines import indicator, pagerank
from trustwalk.ranking.circles import circle_chain, mixing_hops, trusted_law
from trustwalk.resources import Resources

_BLOCKS = 2
_CEILING = 4  # One landmark's say. Without it, trust that is trapped among fakes would lift them.
_OUTLIER = 3  # In median deviations.
_VOUCHED = 0.9
_FIRST_HOPS, _FEWEST_HOPS, _MOST_HOPS = 12, 84, 400
_PATIENCE = 10  # Walks go on this many times longer than the usual trusted-region account needs.
_SMOOTHING, _SMOOTHING_STAY = 4, 0.3
_FOLLOW_ROUNDS, _FOLLOW_DAMPING, _FOLLOW_UNIT = 6, 0.85, 0.2
# The share of a score that PageRank decides, which orders the accounts that are all well mixed.
# It is larger on follows, where being followed says more than having friends does.
_STANDING, _FOLLOWED_STANDING = 0.2, 0.35


def overlap(
    graph: Graph, trusted: Array, fake: Array, rng: np.random.Generator, resources: Resources
) -> tuple[Array, int]:
    """Return scores from 0 to 1, and the hops walked. Friendships come first, and then one-way follows."""
    csr, reach, hops = graph.mutual, np.zeros(graph.node_count), 0
    fixed, each = 18 * len(graph.pairs.indices) + 90 * len(csr), block_bytes(len(csr), 4) + 4 * LANES * len(csr)
    resources = replace(resources, threads=resources.room(graph.held_bytes, fixed, each)[0])
    start = _first_friendships(graph, trusted, fake)
    if start.any():
        chain = circle_chain(csr, start, resources.threads)
        assert chain.weights is not None
        chain.weights[csr.entries_of(fake)] = chain.stay[fake] = 0  # Trust that reaches a known fake is lost.
        for _ in range(2):  # The second spread starts clipped, so that fakes close by cannot win most landmarks.
            if (law := trusted_law(csr, chain, start)).any():
                start = law / law.sum()
        landmarks, probes = draw(start, _BLOCKS * LANES, rng), draw(start, 16 * LANES, rng)
        job, blocks = Job("Ranking", _BLOCKS * _FEWEST_HOPS, resources.threads), landmarks.reshape(LANES, _BLOCKS).T
        shares, lengths = zip(*resources.map(job, _reach, (chain, probes, trusted), blocks), strict=True)
        reach, hops = np.mean(shares, axis=0, dtype=np.float64), max(lengths)
        for _ in range(_SMOOTHING):
            reach = _SMOOTHING_STAY * reach + (1 - _SMOOTHING_STAY) * csr.sums(reach) / chain.mass
            reach[fake] = 0
    reach[trusted] = 1
    if graph.ways is not None:
        reach = _along_follows(graph, reach, trusted, fake)
    ranks = pagerank(graph, trusted, fake, tolerance=1e-4)
    usual = np.average(np.log(ranks + 1e-300), weights=(ranks > 0) * reach)
    standing = _STANDING if graph.ways is None else _FOLLOWED_STANDING
    return reach * (1 - standing + standing * ranks / (ranks + np.exp(usual))), hops


def _first_friendships(graph: Graph, trusted: Array, fake: Array) -> Array:
    """Return where trust enters the friendships. A trusted account without any passes it to those it follows."""
    moving, start, befriended = indicator(graph, trusted), np.zeros(graph.node_count), graph.mutual.degrees > 0
    for _ in range(mixing_hops(graph.pairs)):
        start += moving * befriended
        if not (moving := moving * ~befriended).any():
            break
        moving = graph.followers.sums(moving / np.maximum(graph.follows.degrees, 1))
        moving[fake] = 0
    return np.asarray(start / max(start.sum(), 1e-300))


def _reach(shared: tuple[Chain, Array, Array], landmarks: Array, job: Job) -> tuple[Array, int]:
    """Return each node's share of a block's landmarks reached, as a mean over rungs, and the hops taken.

    A landmark that fell among fakes reaches far less of the trusted region than the others, and is dropped.
    So does one in a tight genuine community, but that is kept if a trusted account lies in it too.
    """
    (chain, probes, trusted), ladder = shared, [hops for hops in rungs(_MOST_HOPS) if hops >= _FIRST_HOPS]
    block, totals, enough = Block(chain, 0.25, job.check), new_block(len(chain.mass), np.float32), _MOST_HOPS
    block.start_at(landmarks, len(chain.indices))
    for hops in ladder:
        job.done += hops - block.hops
        block.advance(hops)
        add_clipped(block.values, _CEILING, totals)
        if np.median(np.minimum(block.values[probes], _CEILING).mean(axis=1)) >= 0.5:
            enough = min(enough, max(_PATIENCE * hops, _FEWEST_HOPS))
        job.total = max(job.total, _BLOCKS * hops)
        if hops >= enough:
            break
    gaps = (own := np.minimum(block.values[probes], 1).mean(axis=0)) - np.median(own)
    kept = gaps >= -_OUTLIER * np.median(np.abs(gaps)) - 0.01
    kept |= block.values[trusted].max(axis=0) >= _VOUCHED * block.values[landmarks, np.arange(LANES)]
    totals *= kept
    return np.minimum(totals.sum(axis=1) / (kept.sum() * (ladder.index(hops) + 1)), 1), hops


def _along_follows(graph: Graph, reach: Array, trusted: Array, fake: Array) -> Array:
    """Add the trust that one-way followers give, and take some from those who follow the untrusted.

    An account shares out what it holds among all that it follows, so fakes cannot multiply it. Being
    followed never costs anything, and following never earns anything.
    """
    fans, idols = (graph.pairs.keeping(np.asarray(graph.ways == way)) for way in (IN, OUT))
    friends, following = graph.mutual.degrees, np.maximum(graph.follows.degrees, 1)
    own, inflow = reach * friends, np.zeros(len(reach))
    own[trusted] = following[trusted]
    for _ in range(max(_FOLLOW_ROUNDS, mixing_hops(graph.pairs) // 2)):
        inflow = fans.sums(np.minimum((own + _FOLLOW_DAMPING * inflow) / following, 1))
        inflow[fake] = 0
    reach = reach + (1 - reach) * inflow / (inflow + friends + _FOLLOW_UNIT)
    gaps = np.maximum(reach[idols.sources()] - 2 * reach[idols.indices], 0)
    support = friends + inflow + _FOLLOW_UNIT
    return np.asarray(reach * support / (support + np.bincount(idols.sources(), gaps, len(reach))))
