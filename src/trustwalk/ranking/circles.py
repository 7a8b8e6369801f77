"""A walk that is slow to leave people's circles of friends, and so slow to enter a region of fakes.

A node's friends fall into circles, joined by their own friendships. However an attacker befriends a
victim, and the victim's friends too, one end of the way in has two circles that do not touch: genuine
people and fakes. So only edges in the largest circle of both their ends carry trust at full speed.
"""

import numpy as np

from trustwalk.graph.csr import Csr
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.circles import find_circles, weigh_edges
from trustwalk.markov.chains import chain_of

_SIDE = 0.04  # The weight of an edge in a triangle, but outside the largest circle of one end.
_BARE = 0.002  # Of an edge in no triangle.
_LEAF = 0.05  # Added to both, over the smaller degree: people with few friends have few triangles.
_TASK_EDGES = 1 << 18


def mixing_hops(csr: Csr) -> int:
    """Return the hops in which a well-knit graph of this size mixes."""
    return max(int(np.ceil(np.log2(np.count_nonzero(csr.degrees) + 1))), 1)


def spread(csr: Csr, chain: Chain, start: Array, hops: int) -> Array:
    """Return the law of a walk from the law `start`, over the stationary law."""
    ratio = start * (len(csr.indices) / chain.mass)
    for _ in range(hops):
        ratio = csr.sums(ratio, chain.weights) / chain.mass + chain.stay * ratio
    return np.asarray(ratio)


def trusted_law(csr: Csr, chain: Chain, start: Array) -> Array:
    """Return where trust goes. No node holds more than its stationary share, so nearby fakes cannot hoard it."""
    ratio = spread(csr, chain, start, mixing_hops(csr))
    # One lazy hop more evens out the two sides of a bipartite graph.
    return np.asarray(
        np.minimum(ratio + csr.sums(ratio, chain.weights) / chain.mass + chain.stay * ratio, 2) * csr.degrees
    )


def circle_chain(csr: Csr, start: Array, threads: int | None) -> Chain:
    """Return the walk that crosses an edge with probability `weight / degree`, and otherwise stays.

    Its stationary law is the simple walk's, so a weight can only slow trust down. Where the graph
    around `start` has few triangles itself, lacking them says little, and all weights rise.
    """
    kinds, plain = _edge_kinds(csr, threads), chain_of(csr)
    near = np.repeat(trusted_law(csr, plain, start) / plain.mass, csr.degrees)
    bare, side, _ = np.cumsum(np.bincount(kinds, near, 3)) / max(near.sum(), 1e-300)
    levels = np.array([max(_BARE, bare**3), max(_SIDE, side**3), 1])
    weights, stay = np.empty(len(kinds), np.float32), np.empty(len(csr), np.float32)
    weigh_edges(csr.indptr, csr.indices, kinds, levels, _LEAF, weights, stay)
    return plain._replace(stay=stay, weights=weights)


def _edge_kinds(csr: Csr, threads: int | None) -> Array:
    """Return 0 for each entry in no triangle, 2 for one in both ends' largest circle, and else 1."""
    order = np.empty(len(csr), np.int32)
    order[np.argsort(csr.degrees, kind="stable")] = np.arange(len(csr))
    upward = csr.keeping(np.repeat(order, csr.degrees) < order[csr.indices])
    job, kinds = Job("Circles", len(csr), threads), np.empty(len(csr.indices), np.uint8)

    def work(nodes: Array) -> None:
        find_circles(csr.indptr, csr.indices, upward.indptr, upward.indices, nodes, kinds)
        job.done += len(nodes)

    job.run(work, np.array_split(np.arange(len(csr)), len(kinds) // _TASK_EDGES + 1))
    return np.minimum(kinds, kinds[csr.mirrors])
