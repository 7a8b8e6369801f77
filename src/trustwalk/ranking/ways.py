"""The ways into a group of accounts, and what they say about it.

Fakes can link to each other for nothing, but each way in needs an honest account to link to a fake. So a
group is judged by its ways in, as a share of all the ties that its members receive.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trustwalk.kernels import ways as kernels
from trustwalk.kernels.chains import Array
from trustwalk.kernels.circles import BARE, FOLLOWER, SIDE, STRONG
from trustwalk.kernels.groups import list_members
from trustwalk.ranking.ties import Ties

#: A smaller group is not judged as one. Many honest accounts hang from a single friend in threes and fives.
SMALLEST_GROUP = 10
#: A smaller group is never called a crowd. A team or a family may have as few ways in.
SMALLEST_CROWD = 20
#: From this share on, bare ties are the rule. Between communities that share members, they are a tenth or so.
MOSTLY_BARE = 0.6

# Ways in that close triangles cost an attacker more, so fewer of them do. Large honest communities come down to
# about these shares, and knots of two fakes and two victims, at half an edge a fake, reach 0.024.
_SIDE_BAR = 0.08
_STRONG_BAR = 0.04
_MOST_TIES = 22  # For each member. A dense community need not have more ways in than this one would.
# Honest groups with under so many ties for each member have a smaller share of ways in, so their bar is that much
# lower. At the sparsest, a way in admits about as many accounts as it does in a group too small to judge.
_DENSE = 16
_SPARSEST = 0.3
_COVERED = 0.85  # If this share of the members has a strong way in, as from one person who knows them all, it is open.
_ORGANIC = 0.15  # Honest communities have at least this share of strong ways in, and planted crowds far less.
_FEW_SIDE_WAYS = 10  # So many side ties can come from one honest member with friends on both sides, if few are bare.


@dataclass(frozen=True)
class Bar:
    """The share of a group's ties that must be bare ways in, for it to be open."""

    share: float
    margin: float = 0  #: The share is raised by this over the root of the size, since small groups vary more.
    relief: float = 1  #: The power of a sparse group's density that lowers the share.
    smallest: int = SMALLEST_GROUP  #: A smaller group needs only one way in.

    def for_sizes(self, sizes: Array) -> Array:
        return np.asarray(self.share * (1 + self.margin / np.sqrt(np.maximum(sizes, SMALLEST_CROWD))))


@dataclass(frozen=True, eq=False)
class Partition:
    """Accounts in numbered groups. An account in none has the group -1."""

    group: Array
    count: int

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.group + 1, minlength=self.count + 1)[1:]

    @cached_property
    def listing(self) -> tuple[Array, Array]:
        """`bounds` and `members`, where group g is `members[bounds[g]:bounds[g + 1]]`."""
        bounds = np.append(0, np.cumsum(self.sizes))
        members = np.empty(bounds[-1], np.int32)
        list_members(self.group, bounds, members)
        return bounds, members

    def members(self, group: int) -> Array:
        bounds, members = self.listing
        return members[bounds[group] : bounds[group + 1]]

    def within(self, groups: Array) -> Array:
        """Return the mask of the accounts in a mask of groups."""
        return np.asarray(np.append(groups, False)[self.group])

    def regrouped(self, joined: "Partition") -> "Partition":
        """Return the accounts in the larger groups that `joined` puts these groups in."""
        return Partition(np.append(joined.group, np.int32(-1))[self.group], joined.count)

    def keeping(self, accounts: Array) -> "Partition":
        """Return the same groups with only a mask of accounts in them."""
        return Partition(np.where(accounts, self.group, np.int32(-1)), self.count)


@dataclass(frozen=True, eq=False)
class WaysIn:
    """For each group, the ties that it receives from some set of accounts, and those within it."""

    sizes: Array
    counts: Array

    @classmethod
    def of(cls, ties: Ties, partition: Partition, sources: Array) -> "WaysIn":
        """Count the ways into each group from the mask `sources`."""
        counts = np.zeros((partition.count, kernels.COLUMNS))
        groups = partition.group, *partition.listing
        kernels.count_ways(*ties.arrays, ties.voice, *groups, sources, ties.bunches, counts)
        return cls(partition.sizes, counts)

    @cached_property
    def total(self) -> Array:
        return np.asarray(self.counts[:, [BARE, SIDE, STRONG, FOLLOWER]].sum(axis=1))

    @property
    def bare(self) -> Array:
        """The friendships into each group that lie in no triangle."""
        return self.counts[:, BARE]

    @property
    def are_mostly_bare(self) -> Array:
        return np.asarray(self.bare >= MOSTLY_BARE * self.total)

    @property
    def inner(self) -> Array:
        return self.counts[:, kernels.INNER]

    @property
    def density(self) -> Array:
        """The ties that each group's members receive, for each member."""
        return np.asarray((self.total + self.inner) / np.maximum(self.sizes, 1))

    @property
    def openness(self) -> Array:
        """The share of those ties that are ways in."""
        return np.asarray(self.total / np.maximum(self.total + self.inner, 1))

    @property
    def inner_strong_share(self) -> Array:
        return np.asarray(self.counts[:, kernels.INNER_STRONG] / np.maximum(self.inner, 1))

    def are_enough(self, bar: Bar) -> Array:
        """Say for each group whether it is open: whether its ways in would have cost an attacker too much."""
        sizes = self.sizes
        ties_received = np.minimum(self.total + self.inner, _MOST_TIES * sizes)
        sparseness = np.clip(self.density / _DENSE, _SPARSEST, 1) ** bar.relief
        share = bar.for_sizes(sizes)
        side = self.counts[:, kernels.LOOSE_SIDE]
        strong = self.counts[:, kernels.LOOSE_STRONG]
        bare = self.total - side - strong
        ties_borne = bare / share + side / np.minimum(share, _SIDE_BAR) + strong / np.minimum(share, _STRONG_BAR)
        covered = self.counts[:, kernels.COVERED] >= _COVERED * sizes
        return np.asarray((self.total > 0) & ((ties_borne >= ties_received * sparseness) | covered))

    def look_honest(self, bar: Bar) -> Array:
        """Say for each group whether its ways in are no evidence against it, though they may be too few."""
        side = self.counts[:, SIDE]
        in_circles = self.counts[:, STRONG] + np.minimum(side, _FEW_SIDE_WAYS) * (side >= self.bare)
        return np.asarray(self.are_enough(bar) | ((self.total > 0) & (in_circles >= _ORGANIC * self.total)))
