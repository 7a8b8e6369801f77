"""The groups that the trusted accounts belong to.

A trusted account may be a victim too, with more fakes than people among its friends. So it vouches for a group
only if it is tied to it as a member is, and counts against one that it is tied to in another way.
"""

from dataclasses import dataclass

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.circles import FOLLOWED, FOLLOWER, STRONG
from trustwalk.ranking.groups import TIE_WEIGHTS
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import Partition, WaysIn

_LIKE_A_MEMBER = 0.4  # A member's share of strong ties is at least this much of the share within its group.
_OUTSIDER_VOTE = 0.02  # So small that it decides only where no trusted account is like a member anywhere.
_FULL_SAY = 50  # Follows. No one hub outvotes all the other trusted accounts.
_HOME_SHARE = 0.5
_CONTESTED = 0.3  # Fakes that crowd around the trusted accounts take a share of many, and not only of one.
_STRAY_TIES = 2  # An account deep inside its group has only so many ties outside,
_STRAY_SHARE = 0.1  # or this many for each one inside.
_EDGE_SHARE = 0.5  # One at the edge of a community has up to this many.
_SETTLED = 8  # An account with fewer ties into a group counts for less there, since so few are easily won.
_CIRCLE = 5  # Strong ties. Scattered attack edges do not form so many by chance.
_LARGE_CIRCLE = 25  # So many strong ties make a member, whatever else it has. A swarm on one victim brings ten.


@dataclass(frozen=True)
class Bonds:
    """A row for each trusted account and each group that it follows into."""

    groups: int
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
            groups=partition.count,
            account=account,
            group=group,
            follows=np.bincount(row),
            strong=strong,
            friends_elsewhere=ties.graph.mutual.degrees[account] - friends,
            share=np.bincount(row, weights[kept]) / np.bincount(owners, weights)[account],
            # One tie to spare, since an account with few friends may have no triangle by chance.
            like_a_member=strong + 1 >= _LIKE_A_MEMBER * ways.inner_strong_share[group] * friends,
            say=np.minimum(ties.graph.follows.degrees[account], _FULL_SAY),
        )

    def first_home(self) -> Array:
        """Return the mask of the one group that the trusted accounts belong to most, if they follow anyone."""
        members = self._sums(self.share * self.say * self.like_a_member)
        outsiders = self._sums(self.share * self.say * ~self.like_a_member)
        votes = np.square(members) / np.maximum(members + outsiders, 1e-30) + _OUTSIDER_VOTE * outsiders
        home = np.zeros(self.groups, np.bool_)
        home[votes.argmax()] = votes.any()
        return home

    def further_homes(self, accepted_followers: Array, looks_honest: Array, shares_needed: Array) -> Array:
        """Return the mask of the groups that a trusted account belongs to, and does not merely touch.

        An account that the accepted accounts follow is at home among those. It has a second home only in a
        group that `looks_honest`. A group that does not needs an account with a circle of friends in it, or else
        `shares_needed` accounts: so that one attack edge to a trusted account with few friends admits no crowd.
        """
        outside = np.maximum(accepted_followers[self.account], self.friends_elsewhere)
        at_home = self.like_a_member & (self.share >= _HOME_SHARE)
        at_the_edge = at_home & ((outside <= _EDGE_SHARE * self.follows) | (self.strong >= _LARGE_CIRCLE))
        deep_inside = at_home & (outside <= np.maximum(_STRAY_TIES, _STRAY_SHARE * self.follows))
        shares = self._sums(deep_inside * np.square(np.minimum(self.follows / _SETTLED, 1)))
        vouched = (shares > shares_needed) | (self._sums(deep_inside & (self.strong >= _CIRCLE)) > 0)
        contested = self._sums(self.share * ~at_home) > _CONTESTED * self._sums(self.share * at_home)
        return np.asarray((vouched & ~contested) | (looks_honest & (self._sums(at_the_edge) > 0)))

    def _sums(self, values: Array) -> Array:
        return np.bincount(self.group, values, self.groups)
