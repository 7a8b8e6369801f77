"""The groups that the trusted accounts belong to.

A trusted account may be a victim too, with more fakes than people among its friends. So it vouches for a group
only if it is tied to it as a member is, and counts against one that it is tied to in another way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.circles import FOLLOWED, FOLLOWER, STRONG
from trustwalk.ranking.groups import TIE_WEIGHTS
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import Partition, WaysIn

_LIKE_A_MEMBER = 0.4  # A member's share of strong ties is at least this much of the share within its group.
_OUTSIDER_VOTE = 0.02  # So small that it decides only where no trusted account is like a member anywhere.
_RARE = 0.1  # Where strong ties are rarer than this, even a hub may have none.
_FULL_SAY = 50  # Follows. No one hub outvotes all the other trusted accounts.
_FEW_VOTES = 2  # A tie between so few may be one friend against one attack edge.
_RIVAL = 0.4  # Of the first home's votes.
_HOME_SHARE = 0.5
_CONTESTED = 0.3  # Fakes that crowd around the trusted accounts take a share of many, and not only of one.
_STRAY_TIES = 1  # An account deep inside its group has only so many ties outside,
_STRAY_SHARE = 0.1  # or this many for each one inside.
_EDGE_SHARE = 0.5  # One at the edge of a community has up to this many.
_SETTLED = 8  # An account with fewer ties into a group counts for less there, since so few are easily won.
_LARGE_CIRCLE = 25  # So many strong ties make a member, whatever else it has. A swarm on one victim brings ten.
_MEMBERS_A_TIE = 3  # The account knows a third of the group itself.
_SECONDED = 0.5  # Other accounts give this many ways in for each of the trusted account's own,
_SECONDS = 10  # or this many in all.
_CIRCLE = 5  # Strong ties. Scattered attack edges do not form so many by chance.
_LIVES_THERE = 0.75  # Of an account's ties. With less, it may be a victim.
_FAIR_SHARES = 3  # Honest communities differ by about this much in what each trusted account stands for.
_LEAST_FAIR = 1000  # Accounts. The first home may be small, and the next one an ordinary community.


@dataclass(frozen=True)
class FairShare:
    """The most that one trusted account vouches for, so that winning one over admits no crowd of any size."""

    ties: float
    accounts: float

    @classmethod
    def among(cls, ties: Ties, accepted: Array) -> "FairShare":
        """Take it from what each trusted account stands for in a mask of accounts."""
        follows = ties.graph.follows
        shares = follows.sums(accepted)[ties.trusted] / np.maximum(follows.degrees[ties.trusted], 1)
        each = _FAIR_SHARES / max(shares.sum(), 1)
        accounts = max(each * np.count_nonzero(accepted), _LEAST_FAIR)
        return cls(float(each * ties.graph.followers.degrees[accepted].sum()), float(accounts))


@dataclass(frozen=True)
class Bonds:
    """A row for each trusted account and each group that it follows into."""

    ways: WaysIn
    account: Array
    group: Array
    follows: Array
    strong: Array
    friends_elsewhere: Array
    share: Array  #: Of the account's ties, by weight.
    like_a_member: Array
    say: Array  #: The account's follows, up to a limit. The fewer it has, the sooner attack edges outnumber them.

    @classmethod
    def of(cls, ties: Ties, partition: Partition, ways: WaysIn) -> "Bonds":
        """Find the bonds with some groups, given the ties within them."""
        pairs = ties.graph.pairs
        entries = pairs.entries_of(ties.trusted)
        owners = np.repeat(ties.trusted, pairs.degrees[ties.trusted]).astype(np.int64)
        kinds = ties.kinds[entries]
        weights = TIE_WEIGHTS[kinds] * (kinds != FOLLOWER)
        groups = partition.group[pairs.indices[entries]]
        kept = (kinds != FOLLOWER) & (groups >= 0)
        keys, row = np.unique(owners[kept] * partition.count + groups[kept], return_inverse=True)
        account, group = np.divmod(keys, partition.count)
        strong = np.bincount(row, kinds[kept] == STRONG)
        friends = np.bincount(row, kinds[kept] != FOLLOWED)
        return cls(
            ways=ways,
            account=account,
            group=group,
            follows=np.bincount(row),
            strong=strong,
            friends_elsewhere=ties.graph.mutual.degrees[account] - friends,
            share=np.bincount(row, weights[kept]) / np.bincount(owners, weights)[account],
            # One tie to spare, since an account with few friends may have no triangle by chance.
            like_a_member=strong + 1 >= _LIKE_A_MEMBER * (ways.inner_strong_share[group] - _RARE) * friends,
            say=np.minimum(ties.graph.follows.degrees[account], _FULL_SAY),
        )

    def first_home(self) -> Array:
        """Return the mask of the one group that the trusted accounts belong to most, unless nothing shows which."""
        most = self._votes.max()
        toss_up = most <= _FEW_VOTES and np.count_nonzero(self._votes == most) > 1
        home = np.zeros(len(self._votes), np.bool_)
        home[self._votes.argmax()] = most > 0 and not toss_up
        return home

    def rivals(self) -> Array:
        """Return the mask of the groups that are larger than the first home, and came close to being it.

        Either may be the honest one. To accuse the larger could turn the whole graph upside down.
        """
        sizes = self.ways.sizes
        return np.asarray((self._votes > _RIVAL * self._votes.max()) & (sizes > sizes[self._votes.argmax()]))

    @cached_property
    def _votes(self) -> Array:
        members = self._sums(self.share * self.say * self.like_a_member)
        outsiders = self._sums(self.share * self.say * ~self.like_a_member)
        return np.asarray(np.square(members) / np.maximum(members + outsiders, 1e-30) + _OUTSIDER_VOTE * outsiders)

    def further_homes(self, accepted_followers: Array, looks_honest: Array, fair: FairShare) -> Array:
        """Return the mask of the groups that a trusted account belongs to, and does not merely touch."""
        outside = np.maximum(accepted_followers[self.account], self.friends_elsewhere)
        return self._held_from_inside(outside, fair) | (looks_honest & self._held_from_the_edge(outside, fair))

    def lived_in(self) -> Array:
        """Return the mask of the groups that hold many ties of a trusted account, and most of them by far."""
        settled = self._at_home & (self.follows >= _SETTLED) & (self.share >= _LIVES_THERE)
        return np.asarray((self._sums(settled) > 0) & ~self._contested)

    def _held_from_inside(self, outside: Array, fair: FairShare) -> Array:
        """Say which groups hold nearly all the ties of enough trusted accounts for their size."""
        inside = self._at_home & (outside <= np.maximum(_STRAY_TIES, _STRAY_SHARE * self.follows))
        by_ties = self._sums(inside * np.square(np.minimum(self.follows / _SETTLED, 1))) * fair.ties > self.ways.inner
        by_circles = self._sums(inside & (self.strong >= _CIRCLE)) * fair.accounts > self.ways.sizes
        return np.asarray((by_ties | by_circles) & ~self._contested)

    def _held_from_the_edge(self, outside: Array, fair: FairShare) -> Array:
        """Say which groups hold most ties of a trusted account that also has a place elsewhere.

        That is also how a victim looks. So the group must be small beside those ties, or have other ways in.
        """
        at_the_edge = self._at_home & ((outside <= _EDGE_SHARE * self.follows) | (self.strong >= _LARGE_CIRCLE))
        own_ways = self._sums(at_the_edge * self.follows)
        seconded = self.ways.total >= own_ways + np.minimum(_SECONDED * own_ways, _SECONDS)
        accounts = self._sums(at_the_edge)
        in_proportion = (accounts * fair.accounts > self.ways.sizes) | (accounts * fair.ties > self.ways.inner)
        well_known = self.ways.sizes <= _MEMBERS_A_TIE * own_ways
        return np.asarray((own_ways > 0) & ((seconded & in_proportion) | well_known))

    @property
    def _contested(self) -> Array:
        """Whether a group takes much of the ties of trusted accounts that are not at home in it."""
        return self._sums(self.share * ~self._at_home) > _CONTESTED * self._sums(self.share * self._at_home)

    @property
    def _at_home(self) -> Array:
        return np.asarray(self.like_a_member & (self.share >= _HOME_SHARE))

    def _sums(self, values: Array) -> Array:
        return np.bincount(self.group, values, len(self.ways.sizes))
