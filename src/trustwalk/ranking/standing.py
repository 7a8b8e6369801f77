"""Who is genuine, who is in a crowd, and about whom the graph says too little.

Acceptance runs strictly to find the genuine, and with the benefit of the doubt to find who is left to suspect.
Nothing here is random, and no share of the accounts is set aside in advance.
"""

from dataclasses import dataclass

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.circles import STRONG
from trustwalk.ranking.acceptance import Acceptance, accept
from trustwalk.ranking.crowds import find_crowds
from trustwalk.ranking.groups import Hierarchy
from trustwalk.ranking.likeness import UsualHome, are_scattered, bare_between, have_peers
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import SMALLEST_CROWD, Bar, Partition

# The bar, by the share of loose ties among those that trust flows along. Where nearly all ties close triangles, bare
# ways in say little for a group. Elsewhere honest groups come down to about 0.12, and a crowd with two attack edges
# for each fake reaches 0.09.
_BAR_BY_LOOSE_SHARE = {0.05: 0.18, 0.3: 0.12}
_MARGIN = 3  # Raises the bar by half for 36 accounts, where a planted crowd can reach 0.15 by chance.
# Groups between this part of the bar and the bar are unknown, so that a near miss is not an accusation. It goes
# by the share of strong ties among the genuine, since bare ways in are more telling where those are the rule.
_DOUBT_BY_STRONG_SHARE = {0.0: 0.55, 1.0: 0.8}

# In a graph of closed communities, the bar is this part of the usual home's share of ways in. Half of such a graph has
# about half of that share, and its slower parts less.
_BAR_AMONG_HOMES = 0.3
_DOUBT_AMONG_HOMES = 0.15
_LOWEST_BAR = 0.001  # For homes that have no ways in at all.
# Where this share of the genuine lie in small communities with bare ways in, some such communities are bound to be
# closed. So there a group of their size is no evidence.
_USUAL_SHARE = 0.3
_SMALL_COMMUNITY = 100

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


def find_standing(ties: Ties) -> Standing:
    """Judge every account that the trusted ones reach."""
    groups = Hierarchy(ties)
    bar = Bar(_between(_BAR_BY_LOOSE_SHARE, ties.loose_share), _MARGIN)
    strict = accept(ties, groups, bar)
    genuine = strict.accepted
    doubt = _bar_for_doubt(ties, groups, bar, genuine)
    unaccused = accept(ties, groups, doubt, unaccused=genuine)

    if len(strict.homes) and (genuine != ties.reached).any() and bare_between(ties, strict):
        usual = UsualHome.of(strict.homes, strict.all_ways)
        scattered = are_scattered(ties, strict)
        if scattered:
            alike = strict.partition.within(usual.resembles(strict.all_ways))
            genuine = genuine | (alike & accept(ties, groups, _part_of(usual, _BAR_AMONG_HOMES)).accepted)
        if scattered or have_peers(usual, strict):
            alike = strict.partition.within(usual.is_built_like(strict.all_ways))
            lowest = accept(ties, groups, _part_of(usual, _DOUBT_AMONG_HOMES), unaccused=genuine)
            unaccused = accept(ties, groups, doubt, unaccused=unaccused.accepted | genuine | (alike & lowest.accepted))

    if np.count_nonzero(unaccused.accepted) < min(_POCKET, _POCKET_SHARE * np.count_nonzero(ties.reached)):
        # From inside a pocket, the rest of the honest graph looks like a crowd. It is where most ways out lead.
        beyond = unaccused.partition.within(unaccused.ways.total == unaccused.ways.total.max())
        unaccused = accept(ties, groups, doubt, unaccused=unaccused.accepted | beyond)
    return _standing(ties, strict, genuine, unaccused.accepted)


def _bar_for_doubt(ties: Ties, groups: Hierarchy, bar: Bar, genuine: Array) -> Bar:
    """Return the bar under which a group's few ways in are evidence against it."""
    share = bar.share * _between(_DOUBT_BY_STRONG_SHARE, ties.friendship_shares(genuine)[STRONG])
    usual = groups.in_bare_communities(2 * _SMALL_COMMUNITY)[genuine].mean() >= _USUAL_SHARE
    # Sparse groups get their relief twice, since whole honest countries can be sparse and nearly closed.
    return Bar(share, relief=2, smallest=_SMALL_COMMUNITY if usual else SMALLEST_CROWD)


def _part_of(usual: UsualHome, part: float) -> Bar:
    return Bar(max(part * usual.openness, _LOWEST_BAR), relief=0)


def _standing(ties: Ties, strict: Acceptance, genuine: Array, unaccused: Array) -> Standing:
    crowds = find_crowds(ties, ties.reached & ~unaccused)
    in_crowd = crowds.group >= 0
    barred = np.concatenate([ties.fake, np.flatnonzero(in_crowd)])
    clear_path = ties.graph.follows.hops_from(np.flatnonzero(genuine), avoiding=barred) >= 0
    return Standing(
        genuine=genuine,
        doubted=strict.partition.keeping(clear_path & ~genuine),
        crowds=crowds,
        behind_crowds=ties.reached & ~clear_path & ~in_crowd,
        homes=len(np.unique(strict.homes)),
    )


def _between(points: dict[float, float], place: float) -> float:
    """Interpolate between some points, and keep the nearest one's value beyond them."""
    return float(np.interp(place, list(points), list(points.values())))
