"""Crowds: many accounts that follow each other, and that few others follow."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.ways import peel
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import SMALLEST_CROWD, Partition

_FEWEST_FOLLOWS = 2  # Within its crowd. An account that fell for one fake is not one of them.
_OUTWEIGHED = 2  # Nor is one that has an honest follower for every two that it fell for.


def find_crowds(ties: Ties, refused: Array) -> Partition:
    """Return the crowds among a mask of accounts that have too few ways in, largest first.

    Only its own follows put an account in a crowd, so fakes cannot frame anyone by following them. For the same
    reason, accounts that only other crowds follow form none.
    """
    graph = ties.graph
    core = refused & (graph.follows.sums(refused) > _OUTWEIGHED * graph.followers.sums(ties.reached & ~refused))
    peel(*ties.arrays, _FEWEST_FOLLOWS, core)
    crowd = np.full(len(core), -1, np.int32)
    if np.count_nonzero(core) < SMALLEST_CROWD:
        return Partition(crowd, 0)
    members = np.flatnonzero(core)
    component = _strong_components(ties, members)
    sizes = np.bincount(component)
    followed = np.bincount(component, graph.followers.sums(ties.reached & ~core)[members]) > 0
    chosen = np.flatnonzero((sizes >= SMALLEST_CROWD) & followed)
    numbers = np.full(len(sizes), -1, np.int32)
    numbers[chosen[np.argsort(-sizes[chosen], kind="stable")]] = np.arange(len(chosen))
    crowd[members] = numbers[component]
    return Partition(crowd, len(chosen))


def _strong_components(ties: Ties, members: Array) -> Array:
    """Number the strongly connected components of the follows among some nodes."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    follows = ties.graph.follows
    targets = follows.indices[follows.entries_of(members)]
    indptr = np.append(0, np.cumsum(follows.degrees[members]))
    rows = csr_array((np.ones(len(targets), np.bool_), targets, indptr), (len(members), len(follows)))
    return np.asarray(connected_components(rows[:, members], connection="strong")[1])
