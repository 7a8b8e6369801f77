"""What the trusted accounts' own communities say about the others.

Some honest graphs consist of closed communities with only bare ties between them. The trusted accounts' homes are
then a sample of those, and a group that is like them is nothing out of the way.
"""

from dataclasses import dataclass

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.ranking.acceptance import Acceptance
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import MOSTLY_BARE, WaysIn

# Communities of one graph differ by about these factors. A planted crowd is denser than the sparse graphs' own.
_SIZE_FACTOR = 4
_DENSITY_FACTOR = 1.5
_OPENNESS_FACTOR = 3
_FEWEST_GROUPS = 3  # One or two may be crowds, or a chance.
_GOOD_PART = 1 / 3


@dataclass(frozen=True)
class UsualHome:
    """The median over the trusted accounts of the closed group that each lies in."""

    size: float
    density: float
    openness: float

    @classmethod
    def of(cls, homes: Array, ways: WaysIn) -> "UsualHome":
        """`homes` lists a group for each trusted account, and `ways` counts the ways in from everywhere."""
        return cls(*(float(np.median(measure[homes])) for measure in (ways.sizes, ways.density, ways.openness)))

    def is_built_like(self, ways: WaysIn) -> Array:
        """Say for each group whether it is not much denser or more closed than the usual home."""
        as_sparse = ways.density <= _DENSITY_FACTOR * self.density
        return np.asarray(as_sparse & (_OPENNESS_FACTOR * ways.openness >= self.openness))

    def resembles(self, ways: WaysIn) -> Array:
        """Say for each group whether it is built like the usual home, and not much larger."""
        return np.asarray(self.is_built_like(ways) & (ways.sizes <= _SIZE_FACTOR * self.size))


def bare_between(ties: Ties, strict: Acceptance) -> bool:
    """Say whether the ties between separate homes are mostly bare, if there are any. No attack edge is one."""
    at_home = strict.partition.within(np.bincount(strict.homes, minlength=strict.partition.count) > 0)
    between = WaysIn.of(ties, strict.partition.keeping(at_home), at_home)
    return bool(between.bare.sum() >= MOSTLY_BARE * between.total.sum())


def are_scattered(ties: Ties, strict: Acceptance) -> bool:
    """Say whether the trusted accounts lie in several homes, none of which holds most of them."""
    counts = np.bincount(strict.homes)
    return bool(np.count_nonzero(counts) >= _FEWEST_GROUPS and 2 * counts.max() <= len(ties.trusted))


def have_peers(usual: UsualHome, strict: Acceptance) -> bool:
    """Say whether a good part of the ways out of the genuine accounts lead to several groups like their homes."""
    ways_out = strict.ways.total
    peers = usual.resembles(strict.all_ways) & (_SIZE_FACTOR * strict.all_ways.sizes >= usual.size) & (ways_out > 0)
    several = peers.any() and peers.sum() + len(np.unique(strict.homes)) > _FEWEST_GROUPS
    return bool(several and ways_out[peers].sum() >= _GOOD_PART * ways_out.sum())
