"""What an operator should look at: the ways into each crowd, and the communities that no trusted account is in."""

from dataclasses import dataclass

import numpy as np

from trustwalk.graph.core import Graph
from trustwalk.graph.csr import Csr
from trustwalk.kernels.chains import Array
from trustwalk.ranking.ways import SMALLEST_CROWD, Partition


@dataclass(frozen=True, eq=False)
class Crowd:
    """Accounts that follow each other, and that few others follow. The arrays hold nodes."""

    members: Array
    ways_in: int  #: The follows and friendships that lead into it from accounts that trust reaches.
    let_in_by: Array  #: The accounts that gave those, the one that gave most first.
    given: Array  #: How many each of them gave.


@dataclass(frozen=True, eq=False)
class Community:
    """Unknown accounts that belong together."""

    members: Array
    ways_in: int  #: The follows and friendships that lead into it from genuine accounts.
    best_placed: int  #: The node that follows most of the others, and so would vouch for them if it were trusted.


def describe_crowds(graph: Graph, crowds: Partition, outside: Array) -> list[Crowd]:
    """Return each crowd with its ways in from a mask of `outside` accounts."""
    described = []
    for number in range(crowds.count):
        members = crowds.members(number)
        followers = graph.followers.indices[graph.followers.entries_of(members)]
        givers, counts = np.unique(followers[outside[followers]], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        described.append(Crowd(members, int(counts.sum()), givers[order], counts[order]))
    return described


def unknown_communities(graph: Graph, doubted: Partition | None, trusted: Array) -> Partition:
    """Return the large doubted groups, and the large components of friends that no follow leads to.

    Components behind a known fake are not among those, since nobody should be advised to trust them.
    """
    apart = graph.follows.hops_from(trusted) < 0
    group = np.full(graph.node_count, -1, np.int32) if doubted is None else doubted.group
    count = 0 if doubted is None else doubted.count
    if np.count_nonzero(apart) >= SMALLEST_CROWD:
        components = graph.mutual.components
        group = np.where(apart, count + components.of_node, group)
        count += len(components.sizes)
    partition = Partition(group, count)
    return partition.keeping(partition.within(partition.sizes >= SMALLEST_CROWD))


def describe_communities(graph: Graph, communities: Partition, genuine: Array, most: int) -> list[Community]:
    """Return up to `most` of the largest communities, with their ways in from a mask of `genuine` accounts."""
    described = []
    largest = np.argsort(-communities.sizes, kind="stable")[:most]
    for number in largest[communities.sizes[largest] > 0].tolist():
        members = communities.members(number)
        inside = communities.group == number
        # Friendships count twice, since a follow alone is anybody's to give.
        ties = _count_among(graph.follows, members, inside) + _count_among(graph.mutual, members, inside)
        ways_in = _count_among(graph.followers, members, genuine).sum()
        described.append(Community(members, int(ways_in), int(members[ties.argmax()])))
    return described


def _count_among(csr: Csr, nodes: Array, others: Array) -> Array:
    """Return how many neighbours each of `nodes` has in a mask of others."""
    owners = np.repeat(np.arange(len(nodes)), csr.degrees[nodes])
    return np.bincount(owners, others[csr.indices[csr.entries_of(nodes)]], len(nodes))
