"""What the ranking knows of each link and account before it judges any."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trustwalk.graph.core import Graph
from trustwalk.kernels.chains import Array
from trustwalk.kernels.circles import BARE, FOLLOWED, FOLLOWER, SIDE, STRONG
from trustwalk.kernels.structure import IN, OUT
from trustwalk.ranking.baselines import pagerank
from trustwalk.ranking.circles import friendship_kinds

_TOLERANCE = 1e-4  # Of PageRank, which only has to say roughly where trust goes.
_FAINTEST = 1e-30  # The voice of an account that is too far off for PageRank to have arrived.

# One introduction brings several ties in triangles, as when ten linked fakes befriend one victim.
_BUNCH = 4
_BUNCH_SHARE = 0.125  # Of an account's friends, since a hub joins two communities by many.


@dataclass(frozen=True, eq=False)
class Ties:
    """A graph as it looks from the trusted accounts. No trust passes through a known fake."""

    graph: Graph
    trusted: Array
    fake: Array
    threads: int

    @cached_property
    def hops(self) -> Array:
        """Each account's distance from the nearest trusted one, along follows; -1 if there is no path."""
        return self.graph.follows.hops_from(self.trusted, avoiding=self.fake)

    @cached_property
    def reached(self) -> Array:
        return np.asarray(self.hops >= 0)

    @cached_property
    def friendship_kinds(self) -> Array:
        """The kind of each entry of `graph.mutual`."""
        return friendship_kinds(self.graph.mutual, self.threads)

    @cached_property
    def kinds(self) -> Array:
        """The kind of each entry of `graph.pairs`."""
        ways = self.graph.ways
        if ways is None:
            return self.friendship_kinds
        kinds = np.where(ways == IN, np.uint8(FOLLOWER), np.uint8(FOLLOWED))
        kinds[ways == IN | OUT] = self.friendship_kinds
        return kinds

    @cached_property
    def pagerank(self) -> Array:
        return pagerank(self.graph, self.trusted, self.fake, tolerance=_TOLERANCE)

    @cached_property
    def voice(self) -> Array:
        """The trust that each account has for each of its follows. Fakes cannot raise it by following more."""
        return np.asarray(self.pagerank / np.maximum(self.graph.follows.degrees, 1) + _FAINTEST)

    @cached_property
    def bunches(self) -> Array:
        """For each account, how many of its ties in triangles with one group count as separate ways in."""
        return np.asarray(np.maximum(_BUNCH, _BUNCH_SHARE * self.graph.mutual.degrees), np.float32)

    @cached_property
    def loose_share(self) -> float:
        """The share of bare and one-way ties among those that trust flows along."""
        pairs = self.graph.pairs
        loose = pairs.sums(self.voice, (self.kinds == BARE) | (self.kinds == FOLLOWER)).sum()
        return float(loose / max((self.voice * self.graph.follows.degrees).sum(), _FAINTEST))

    def friendship_shares(self, accounts: Array) -> Array:
        """Return the shares of `BARE`, `SIDE` and `STRONG` among the friendships of a mask of accounts."""
        kinds = self.friendship_kinds[np.repeat(accounts, self.graph.mutual.degrees)]
        return np.array([np.count_nonzero(kinds == kind) for kind in (BARE, SIDE, STRONG)]) / max(len(kinds), 1)

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        """The ties as the kernels take them."""
        return self.graph.pairs.indptr, self.graph.pairs.indices, self.kinds
