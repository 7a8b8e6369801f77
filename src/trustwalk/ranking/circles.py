"""A walk that is slow to leave people's circles of friends, and so slow to enter a region of fakes.

A node's friends fall into circles, joined by their own friendships. When a fake befriends a victim, and the
victim's friends too, one end of the way in has two circles that do not touch: genuine people and fakes. So only
edges in the largest circle of both their ends are strong. Two linked fakes who both befriend two linked
victims (a knot) do forge strong edges, at the cost of four.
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


def mixing_hops(accounts: Array) -> int:
    """Return the hops in which a mask of accounts would mix, if they were well knit."""
    return max(int(np.ceil(np.log2(np.count_nonzero(accounts) + 1))), 1)


def circle_chain(csr: Csr, kinds: Array, shares: Array) -> Chain:
    """Return the walk that crosses an edge with probability `weight / degree`, and otherwise stays.

    Its stationary law is the simple walk's, so a weight can only slow trust down. `shares` says how common each
    kind of edge is among genuine accounts. Where they have few triangles, lacking them says little, and weights rise.
    """
    bare, side, _ = np.cumsum(shares)
    levels = np.array([max(_BARE, bare**3), max(_SIDE, side**3), 1])
    weights = np.empty(len(kinds), np.float32)
    stay = np.empty(len(csr), np.float32)
    weigh_edges(csr.indptr, csr.indices, kinds, levels, _LEAF, weights, stay)
    return chain_of(csr)._replace(stay=stay, weights=weights)


def friendship_kinds(csr: Csr, threads: int | None) -> Array:
    """Return `BARE`, `SIDE` or `STRONG` for each entry of a symmetric graph."""
    order = np.empty(len(csr), np.int32)
    order[np.argsort(csr.degrees, kind="stable")] = np.arange(len(csr))
    upward = csr.keeping(np.repeat(order, csr.degrees) < order[csr.indices])
    job = Job("Circles", len(csr), threads)
    kinds = np.empty(len(csr.indices), np.uint8)

    def work(nodes: Array) -> None:
        find_circles(csr.indptr, csr.indices, upward.indptr, upward.indices, nodes, kinds)
        job.done += len(nodes)

    job.run(work, np.array_split(np.arange(len(csr)), len(kinds) // _TASK_EDGES + 1))
    return np.minimum(kinds, kinds[csr.mirrors])
