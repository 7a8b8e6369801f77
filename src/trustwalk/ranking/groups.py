"""Groups of accounts, at whatever size they close.

Accounts are gathered into ever larger groups, the most closely tied first. A crowd of fakes is more tied to itself
than to anyone else, so at some level it is one closed group, whether it is small or far larger than the honest graph.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trustwalk.graph.csr import Csr
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.kernels.groups import contract, move_nodes
from trustwalk.kernels.ways import weigh_ties
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import SMALLEST_GROUP, Bar, Partition, WaysIn

# How hard a bare, side, strong and one-way tie pulls. Groups form along circles, and not along attack edges.
TIE_WEIGHTS = np.array([0.1, 0.3, 1, 0.1, 0.1])

# The resolution starts at this many times modularity's own, and falls by a factor at each level. With a coarser start
# or larger steps, a crowd's pieces and honest groups join within one level, and the crowd is never seen closed.
_FINEST = 16
_COARSER = 1.5
_LEAST_PULL = 0.15  # Or a small circle whose own community is too large to join would settle for one attack edge.
_SWEEPS = 6  # Few accounts still move after so many.
_OUTSKIRTS = 0.1  # The share of trust that is spread too thinly to count in full towards the first resolution.


@dataclass(frozen=True)
class _Level:
    joined: Array  #: For each group of the level below, its group here; at the first level, for each account.
    ways: WaysIn  #: From all the accounts that trust reaches.


class Hierarchy:
    """The accounts that trust reaches, in nested groups."""

    def __init__(self, ties: Ties) -> None:
        self._levels: list[_Level] = []
        job = Job("Grouping", 0, ties.threads)
        # Each level's ways in are counted while the next level is being joined.
        for joined, ways in job.map(lambda level: _count_grown(ties, *level), _nested(ties)):
            if self._levels:
                ways = _with_the_unchanged(ways, joined, self._levels[-1].ways)
            self._levels.append(_Level(joined.group, ways))

    def in_bare_communities(self, most: int) -> Array:
        """Return the mask of the accounts that, at some level, lie in a small community with bare ways in.

        That is a group of up to `most` accounts that holds most of its members' ties.
        """
        first = self._levels[0]
        found = np.zeros(len(first.ways.sizes), np.bool_)
        for group, ways in self._ancestors():
            small = (ways.sizes >= SMALLEST_GROUP) & (ways.sizes <= most)
            found |= (small & (ways.inner >= ways.total) & ways.are_mostly_bare)[group]
        return Partition(first.joined, len(found)).within(found)

    def _ancestors(self) -> Iterator[tuple[Array, WaysIn]]:
        """Yield each level's ways in, with the group there of each group of the first level."""
        first, *others = self._levels
        group = np.arange(len(first.ways.sizes))
        yield group, first.ways
        for level in others:
            group = level.joined[group]
            yield group, level.ways

    def closed_groups(self, bar: Bar) -> Partition:
        """Put each account in the smallest closed group that holds it.

        What later joins a closed group stays apart from it, to be judged by itself. Otherwise a stray piece of a
        crowd would pass with an honest community, or the other way round.
        """
        first = self._levels[0]
        pieces = len(first.ways.sizes)
        chosen = np.full(pieces, -1)  # For each group of the first level, a number that is unique over all levels.
        number_below = np.arange(pieces)
        numbered = 0
        for group, ways in self._ancestors():
            sizes = ways.sizes
            closed = ((sizes >= SMALLEST_GROUP) & ~ways.are_enough(bar)) | (ways.total == 0)
            mostly_chosen = 2 * np.bincount(group, (chosen >= 0) * first.ways.sizes) > sizes
            now = (chosen < 0) & closed[group]
            chosen[now] = np.where(mostly_chosen[group], number_below, numbered + group)[now]
            number_below = numbered + group
            numbered += len(sizes)
        numbers, dense = np.unique(chosen, return_inverse=True)
        return Partition(first.joined, pieces).regrouped(Partition(dense.astype(np.int32), len(numbers)))


def _nested(ties: Ties) -> Iterator[tuple[Partition, Partition]]:
    """Yield how each level joins the one below, with the accounts in its groups."""
    partition = None
    for joined in _join_by_turns(ties):
        partition = joined if partition is None else partition.regrouped(joined)
        yield joined, partition


def _count_grown(ties: Ties, joined: Partition, partition: Partition) -> tuple[Partition, WaysIn]:
    """Count the ways into those of a level's groups that are new."""
    if partition is not joined:
        partition = partition.keeping(partition.within(joined.sizes > 1))
    return joined, WaysIn.of(ties, partition, ties.reached)


def _with_the_unchanged(grown: WaysIn, joined: Partition, below: WaysIn) -> WaysIn:
    """Add the groups that nothing joined, which keep the ways in that they had."""
    same = joined.sizes[joined.group] == 1
    grown.counts[joined.group[same]] = below.counts[same]
    return WaysIn(np.bincount(joined.group, below.sizes).astype(np.int64), grown.counts)


def _join_by_turns(ties: Ties) -> Iterator[Partition]:
    """Yield the accounts in groups, then those groups in larger ones, and so on until no two are tied."""
    graph = ties.graph.pairs
    # Where few ties close triangles, lacking them says little, and the weights rise as the circle walk's do.
    levels = np.maximum(TIE_WEIGHTS, ties.loose_share**3)
    weights = np.empty(len(graph.indices), np.float32)
    weigh_ties(*ties.arrays, ties.voice, levels, weights)
    volumes = graph.sums(ties.reached, weights)
    resolution = _FINEST / max(_trusted_volume(ties, volumes), 1)
    nodes = np.flatnonzero(ties.reached)
    while True:
        leaders = np.arange(len(graph), dtype=np.int32)
        # Small ones move first. Otherwise a fake hub would join its one victim, and bring its leaves after it.
        order = nodes[np.argsort(graph.degrees[nodes], kind="stable")]
        move_nodes(graph.indptr, graph.indices, weights, volumes, order, resolution, _LEAST_PULL, _SWEEPS, leaders)
        resolution /= _COARSER
        numbers = np.cumsum(np.bincount(leaders[nodes]) > 0, dtype=np.int32) - 1
        joined = Partition(np.full(len(graph), -1, np.int32), int(numbers[-1]) + 1)
        joined.group[nodes] = numbers[leaders[nodes]]
        if joined.count == len(graph) and graph is not ties.graph.pairs:
            continue
        yield joined
        indptr, indices, weights = contract(graph.indptr, graph.indices, weights, joined.group, *joined.listing)
        if not len(indices):
            return
        graph = Csr(indptr, indices)
        volumes = np.bincount(joined.group[nodes], volumes[nodes])
        nodes = np.arange(len(graph))


def _trusted_volume(ties: Ties, volumes: Array) -> float:
    """Return the volume that trust fills. It stands in for the whole graph's, which fakes could set at will."""
    passing = ties.pagerank * (ties.graph.follows.degrees > 0)
    if not passing.any():
        return 0
    full = np.quantile(ties.voice, _OUTSKIRTS, weights=passing, method="inverted_cdf")
    return float((volumes * np.minimum(ties.voice / full, 1) * ties.reached).sum())
