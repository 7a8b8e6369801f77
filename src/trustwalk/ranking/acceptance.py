"""Acceptance starts in the trusted accounts' own groups, and spreads to accounts and groups with enough ways in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.ways import accept_by_majority
from trustwalk.ranking.groups import Hierarchy
from trustwalk.ranking.homes import Bonds, FairShare
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import Bar, Partition, WaysIn

_WIDE = 100  # A group with so many ways in may lead further. Large honest communities do, to others behind them.
_MOST_TURNS = 100  # Real graphs take under ten. A chain of fake groups could take one for each, and so all night.
_LEAVES_A_VOTE = 5  # Following an account that follows nobody weighs a fifth, since it can lead no further.


@dataclass(frozen=True)
class Acceptance:
    partition: Partition  #: The closed groups.
    accepted: Array  #: A mask of accounts.
    homes: Array  #: The group of each trusted account whose group was accepted.
    ways: WaysIn  #: From the accepted accounts, into what is left of each group.
    all_ways: WaysIn  #: From everywhere, into each whole group.


def accept(ties: Ties, groups: Hierarchy, bar: Bar, *, unaccused: Array | None = None) -> Acceptance:
    """Find the closed groups at this bar, and accept the trusted accounts' homes and all that follows from them.

    Given a mask of accounts that are already `unaccused`, go on from those, with the benefit of the doubt.
    """
    partition = groups.closed_groups(bar)

    def passes(ways: WaysIn) -> Array:
        small = partition.sizes < bar.smallest
        if unaccused is not None:
            return np.asarray(ways.look_honest(bar) | small)
        return np.asarray((ways.are_enough(bar) | small) & _lead_no_further(ties, partition, accepted, ways))

    all_ways = WaysIn.of(ties, partition, ties.reached)
    bonds = Bonds.of(ties, partition, all_ways)
    accepted = partition.within(bonds.first_home())
    accepted[ties.trusted] = True
    if unaccused is not None:
        accepted |= unaccused | partition.within(bonds.rivals())
    ways = _spread(ties, partition, accepted, passes)

    bonds = Bonds.of(ties, partition.keeping(~accepted), ways)
    accepted_followers = ties.graph.followers.sums(accepted)
    looks_honest = ways.look_honest(Bar(bar.share))
    further = bonds.further_homes(accepted_followers, looks_honest, FairShare.among(ties, accepted))
    if unaccused is not None:
        further |= bonds.lived_in()
    if further.any():
        accepted |= partition.within(further)
        ways = _spread(ties, partition, accepted, passes)

    homes = partition.group[ties.trusted]
    mostly_accepted = 2 * ways.sizes < partition.sizes
    return Acceptance(partition, accepted, homes[mostly_accepted[homes]], ways, all_ways)


def _spread(ties: Ties, partition: Partition, accepted: Array, passes: Callable[[WaysIn], Array]) -> WaysIn:
    """Add to the mask `accepted` single accounts and whole groups by turns. Return the ways into those left."""
    loads = np.where(ties.graph.follows.degrees > 0, _LEAVES_A_VOTE, 1)
    passed = np.zeros(partition.count, np.bool_)
    for _ in range(_MOST_TURNS):
        accepted |= partition.within(passed)
        accept_by_majority(*ties.arrays, ties.reached, loads, _LEAVES_A_VOTE, accepted)
        ways = WaysIn.of(ties, partition.keeping(~accepted), accepted)
        passed = passes(ways) & (ways.total > 0)
        if not passed.any():
            break
    return ways


def _lead_no_further(ties: Ties, partition: Partition, accepted: Array, ways: WaysIn) -> Array:
    """Say for each group whether it has as many accepted followers as follows of other groups that are not accepted.

    Otherwise accepting it would widen the way in, and one attack edge could admit a whole tree of small groups.
    """
    left = ties.reached & ~accepted
    group = partition.group[left]
    inward = np.bincount(group, ties.graph.followers.sums(accepted)[left], partition.count)
    onward = np.bincount(group, ties.graph.follows.sums(left)[left], partition.count) - ways.inner
    return np.asarray(inward >= np.minimum(onward, _WIDE))
