"""The usual ways to rank accounts. Each takes the graph and the trusted and fake nodes, and returns scores."""

import numpy as np

from trustwalk.errors import InputError
from trustwalk.graph.core import Graph
from trustwalk.kernels.chains import Array
from trustwalk.kernels.spreading import sweep_ranks
from trustwalk.ranking.circles import mixing_hops

_MOST_SWEEPS = 10_000


def indicator(graph: Graph, nodes: Array) -> Array:
    """Return the law that is even over `nodes`."""
    law = np.zeros(graph.node_count)
    law[nodes] = 1 / len(nodes)
    return law


def _shares(graph: Graph, fake: Array) -> Array:
    """Return the part of its trust that each node gives to each account that it follows. Fakes give none."""
    shares = 1 / np.maximum(graph.follows.degrees, 1)
    shares[fake] = 0
    return shares


def pagerank(graph: Graph, trusted: Array, fake: Array, *, damping: float = 0.85, tolerance: float = 1e-9) -> Array:
    """Personalised PageRank along follows. A dead end returns to the trusted accounts."""
    if not 0 <= damping < 1:
        raise InputError(f"damping must be at least 0 and under 1, not {damping}")
    followers, shares, restart = graph.followers, damping * _shares(graph, fake), indicator(graph, trusted)
    ranks, offers = np.zeros(len(shares)), np.zeros(len(shares))
    # Over-relaxing is sure to converge only where every follow is returned. A known fake returns none.
    push = 1.0 if graph.ways is not None or len(fake) else 1 + 0.9 * (2 / (1 + np.sqrt(1 - damping**2)) - 1)
    kept = 1 - shares * graph.follows.degrees
    for _ in range(_MOST_SWEEPS):
        moved = sweep_ranks(followers.indptr, followers.indices, shares, restart, push, ranks, offers)
        # What ends at each node must add up to what starts. Scaling to that removes the slowest error.
        scale = 1 / (kept * ranks).sum()
        ranks *= scale
        offers *= scale
        if moved < tolerance * ranks.sum():
            break
    ranks = np.maximum(ranks, 0)
    return np.asarray(ranks / ranks.sum())


def sybilrank(graph: Graph, trusted: Array, fake: Array) -> Array:
    """Trust after `log2 n` hops, over the number of followers (Cao et al., NSDI 2012)."""
    trust, shares = indicator(graph, trusted), _shares(graph, fake)
    for _ in range(mixing_hops(graph.pairs.degrees > 0)):
        trust = graph.followers.sums(trust * shares)
    return np.asarray(trust / np.maximum(graph.followers.degrees, 1))


def sybilscar(graph: Graph, trusted: Array, fake: Array, *, rounds: int = 5, keep: bool = False) -> Array:
    """Linearised belief propagation (Wang et al., INFOCOM 2017). With `keep`, each round adds to the last."""
    prior = np.zeros(graph.node_count)
    prior[trusted], prior[fake] = 0.1, -0.1
    beliefs, weight = prior, graph.node_count / max(len(graph.followers.indices), 1)
    for _ in range(rounds):
        beliefs = np.clip(prior + weight * graph.followers.sums(beliefs) + keep * beliefs, -0.5, 0.5)
    return beliefs


def hops(graph: Graph, trusted: Array, fake: Array) -> Array:
    """The two-hop rule: followers among the trusted accounts and those that they follow."""
    inner = np.zeros(graph.node_count)
    inner[graph.follows.neighbours_of(trusted)], inner[trusted], inner[fake] = 1, 1, 0
    return graph.followers.sums(inner)


def followers(graph: Graph, trusted: Array, fake: Array) -> Array:
    """The number of followers, known fakes apart. Other fakes raise it for nothing."""
    counted = np.ones(graph.node_count)
    counted[fake] = 0
    return graph.followers.sums(counted)
