"""Who is genuine, who is in a crowd, and about whom the graph says too little.

Acceptance starts in the trusted accounts' own groups, and spreads to accounts and groups with enough ways in.
It runs twice: strictly to find the genuine, and with the benefit of the doubt to find who is left to suspect.
Nothing here is random, and no share of the accounts is set aside in advance.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.circles import STRONG
from trustwalk.kernels.ways import accept_by_majority
from trustwalk.ranking.crowds import find_crowds
from trustwalk.ranking.groups import Hierarchy
from trustwalk.ranking.homes import Bonds
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import MOSTLY_BARE, SMALLEST_CROWD, Bar, Partition, WaysIn

# The bar, by the share of loose ties among those that trust flows along. Where nearly all ties close triangles, bare
# ways in say little for a group. Elsewhere honest groups come down to about 0.12, and a crowd with two attack edges
# for each fake reaches 0.09.
_BAR_BY_LOOSE_SHARE = {0.05: 0.18, 0.3: 0.12}
_MARGIN = 3  # Raises the bar by half for 36 accounts, where a planted crowd can reach 0.15 by chance.
# Groups between this part of the bar and the bar are unknown, so that a near miss is not an accusation. It goes
# by the share of strong ties among the genuine, since bare ways in are more telling where those are the rule.
_DOUBT_BY_STRONG_SHARE = {0.0: 0.55, 1.0: 0.8}
# In a group that looks like a crowd, a trusted account vouches for this many times the ties that each stands for among
# the accepted. Honest communities differ in size by about that much.
_FAIR_SHARES = 3
_WIDE = 100  # A group with so many ways in may lead further. Large honest communities do, to others behind them.
_MOST_TURNS = 100  # Real graphs take under ten. A chain of fake groups could take one for each, and so all night.
_LEAVES_A_VOTE = 5  # Following an account that follows nobody weighs a fifth, since it can lead no further.

# Some honest graphs are all small, closed communities with bare ties between them. There the bar is lowered in steps.
_LOWER = 0.7
_LOWEST_BAR = 0.02  # A crowd with a fifth of an attack edge for each fake has half of this.
_HOMES_FOR_EACH_TRUSTED = 1 / 3  # Such a graph shows in the trusted accounts lying in many separate homes,
_FEWEST_HOMES = 3  # with mostly bare ties between them.
# Where this share of the genuine lie in small communities with bare ways in, some such communities are bound to be
# closed. So there a group of their size is no evidence.
_USUAL_SHARE = 0.3
_SMALL_COMMUNITY = 100

# A leak is the ways out for each accepted account. An attacker can cause one only by befriending that share of them.
_PARTED = 0.6  # From this leak, a scattered graph's bar is lowered for the genuine.
_LEAKING = 0.35  # From this one, the accepted are only a part of the honest graph, so the rest is not accused.
_WHOLE = 0.1  # Under this one they are nearly all of it.

_POCKET = 1000  # Fewer accepted accounts than this may be a pocket of the honest graph,
_POCKET_SHARE = 0.1  # if they are under this share of those reached.


@dataclass(frozen=True, eq=False)
class Standing:
    """Each account that trust reaches is in exactly one of the first four."""

    genuine: Array  #: A mask, which holds the trusted accounts too.
    doubted: Partition  #: Groups with too few ways in to be genuine, and too little against them to be crowds.
    crowds: Partition  #: Largest first.
    behind_crowds: Array  #: A mask of the accounts that trust reaches only through a crowd.
    homes: int  #: The separate groups that the trusted accounts lie in.


@dataclass(frozen=True)
class _Acceptance:
    partition: Partition
    accepted: Array
    homes: Array  #: A mask of groups.
    ways: WaysIn  #: From the accepted accounts, into what is left of each group.

    @property
    def leak(self) -> float:
        return float(self.ways.total.sum() / np.count_nonzero(self.accepted))


def find_standing(ties: Ties) -> Standing:
    """Judge every account that the trusted ones reach."""
    groups = Hierarchy(ties)
    bar = Bar(_between(_BAR_BY_LOOSE_SHARE, ties.loose_share), _MARGIN)
    strict = _accept(ties, groups, bar)
    scattered = strict.leak >= _PARTED and _is_scattered(ties, strict.partition, strict.homes)
    while scattered and strict.leak >= _LEAKING and bar.share > _LOWEST_BAR:
        bar = Bar(_LOWER * bar.share)
        strict = _accept(ties, groups, bar)
    genuine = strict.accepted

    doubt = _between(_DOUBT_BY_STRONG_SHARE, ties.friendship_shares(genuine)[STRONG])
    unaccused = _give_the_benefit(ties, groups, Bar(doubt * bar.share, relief=2), genuine, scattered)
    crowds = find_crowds(ties, ties.reached & ~unaccused)
    in_crowd = crowds.group >= 0
    barred = np.concatenate([ties.fake, np.flatnonzero(in_crowd)])
    clear_path = ties.graph.follows.hops_from(np.flatnonzero(genuine), avoiding=barred) >= 0
    return Standing(
        genuine=genuine,
        doubted=strict.partition.keeping(clear_path & ~genuine),
        crowds=crowds,
        behind_crowds=ties.reached & ~clear_path & ~in_crowd,
        homes=int(strict.homes.sum()),
    )


def _give_the_benefit(ties: Ties, groups: Hierarchy, bar: Bar, genuine: Array, scattered: bool) -> Array:
    """Return the mask of the accounts that there is no evidence against."""
    usual = groups.in_bare_communities(2 * _SMALL_COMMUNITY)[genuine].mean() >= _USUAL_SHARE
    bar = replace(bar, smallest=_SMALL_COMMUNITY if usual else SMALLEST_CROWD)
    lenient = _accept(ties, groups, bar, unaccused=genuine)
    partial = scattered or lenient.leak >= _LEAKING
    while partial and lenient.leak >= _WHOLE and bar.share > _LOWEST_BAR:
        bar = replace(bar, share=_LOWER * bar.share)
        lenient = _accept(ties, groups, bar, unaccused=lenient.accepted)
    if np.count_nonzero(lenient.accepted) < min(_POCKET, _POCKET_SHARE * np.count_nonzero(ties.reached)):
        # From inside a pocket, the rest of the honest graph looks like a crowd. It is where most ways out lead.
        beyond = lenient.partition.within(lenient.ways.total == lenient.ways.total.max())
        lenient = _accept(ties, groups, bar, unaccused=lenient.accepted | beyond)
    return lenient.accepted


def _accept(ties: Ties, groups: Hierarchy, bar: Bar, *, unaccused: Array | None = None) -> _Acceptance:
    """Find the closed groups at this bar, and accept the trusted accounts' homes and all that follows from them.

    Given a mask of accounts that are already `unaccused`, go on from those, with the benefit of the doubt.
    """
    partition = groups.closed_groups(bar)

    def passes(ways: WaysIn) -> Array:
        small = partition.sizes < bar.smallest
        if unaccused is not None:
            return np.asarray(ways.look_honest(bar) | small)
        return np.asarray((ways.are_enough(bar) | small) & _lead_no_further(ties, partition, accepted, ways))

    nobody = np.zeros(len(partition.group), np.bool_)
    bonds = Bonds.of(ties, partition, WaysIn.of(ties, partition, nobody))
    accepted = partition.within(bonds.first_home())
    accepted[ties.trusted] = True
    if unaccused is not None:
        accepted |= unaccused | partition.within(bonds.rivals())
    ways = _spread(ties, partition, accepted, passes)

    bonds = Bonds.of(ties, partition.keeping(~accepted), ways)
    followers = ties.graph.followers
    fair_share = _FAIR_SHARES * followers.degrees[accepted].sum() / _trusted_among(ties, accepted)
    looks_honest = ways.look_honest(Bar(bar.share))
    further = bonds.further_homes(followers.sums(accepted), looks_honest, ways.inner / max(fair_share, 1))
    if further.any():
        accepted |= partition.within(further)
        ways = _spread(ties, partition, accepted, passes)

    holds_trusted = np.bincount(partition.group[ties.trusted], minlength=partition.count) > 0
    mostly_accepted = 2 * ways.sizes < partition.sizes
    return _Acceptance(partition, accepted, holds_trusted & mostly_accepted, ways)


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


def _trusted_among(ties: Ties, accepted: Array) -> float:
    """Return how many trusted accounts live among the accepted: the sum of their shares of follows there, or 1."""
    follows = ties.graph.follows
    shares = follows.sums(accepted)[ties.trusted] / np.maximum(follows.degrees[ties.trusted], 1)
    return max(float(shares.sum()), 1)


def _is_scattered(ties: Ties, partition: Partition, homes: Array) -> bool:
    """Say whether the trusted accounts show that closed groups with bare ways in are usual in this graph."""
    if homes.sum() < max(_FEWEST_HOMES, _HOMES_FOR_EACH_TRUSTED * len(ties.trusted)):
        return False
    at_home = partition.within(homes)
    between = WaysIn.of(ties, partition.keeping(at_home), at_home)
    return bool(between.bare.sum() >= MOSTLY_BARE * between.total.sum())


def _between(points: dict[float, float], place: float) -> float:
    """Interpolate between some points, and keep the nearest one's value beyond them."""
    return float(np.interp(place, list(points), list(points.values())))
