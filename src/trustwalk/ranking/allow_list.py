"""Replacing an allow-list, unless that would lock out many accounts for no known reason."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.errors import InputError
from trustwalk.files import FilePath, check_writable
from trustwalk.formats.allow_list import read_allow_list, usual_spellings
from trustwalk.formats.id_list import write_ids

if TYPE_CHECKING:
    from trustwalk.ranking.result import Ranking

_MOST_LOST = Fraction(1, 5)  # Well over what a usual night changes, and well under what half a dump loses.
_FORCE = "give --force (in Python, force=True)"


@dataclass(frozen=True)
class AllowListChange:
    """How a new allow-list differs from the one that it replaced."""

    accounts: int  #: On the new list.
    previous: int  #: On the old list; 0 if it was missing, empty or unreadable.
    added: int
    removed: int


def replace_allow_list(ranking: "Ranking", path: FilePath, *, force: bool) -> AllowListChange:
    """Write the accounts that a ranking allows, best first, if the guard or `force` lets it."""
    check_writable(path)
    written = ranking.graph.labels.distinct_text()
    old = _old_list(path, written, force=force)
    pa.default_memory_pool().release_unused()  # Reading took a few copies of the list.
    ids = usual_spellings(written)
    allowed = ranking.allowed_nodes()
    stays = np.zeros(len(old), bool)
    places = np.asarray(pc.index_in(ids, old).fill_null(-1))[allowed]
    stays[places[places >= 0]] = True
    change = AllowListChange(
        accounts=len(allowed),
        previous=len(old),
        added=int(np.count_nonzero(places < 0)),
        removed=int(np.count_nonzero(~stays)),
    )
    limit = _MOST_LOST * len(old)
    if not force and change.removed > limit:
        lost = _unexplained(ranking, ids, old.filter(~stays), limit)
        if len(lost) > limit:
            raise InputError(_refusal(path, change, lost=len(lost), absent=len(_without(lost, ids))))
    write_ids(path, written.take(allowed))
    return change


def _old_list(path: FilePath, graph_ids: pa.Array, *, force: bool) -> pa.Array:
    try:
        return read_allow_list(path, graph_ids)
    except InputError as error:
        if force:
            return pa.array([], pa.large_string())
        raise InputError(f"{error}. To replace this list without comparing, {_FORCE}") from None


def _unexplained(ranking: "Ranking", ids: pa.Array, removed: pa.Array, limit: Fraction) -> pa.Array:
    """Return the removed ids that neither evidence nor the known fakes account for.

    The accounts behind a known fake take a second ranking to find, so that is done only over the `limit`.
    """
    deleted_fakes = pa.array(map(str, ranking.listed_fake.missing), pa.large_string())
    lost = _without(_without(removed, deleted_fakes), ids.filter(ranking.out_on_evidence))
    if len(lost) > limit and ranking.known_fakes:
        unaware = ranking.rank_without_fakes()
        # Whoever trust reaches only through a known fake goes because of it, whatever it would be otherwise.
        explained = unaware.out_on_evidence | ((unaware.hops >= 0) & (ranking.hops < 0))
        explained[unaware.allowed_nodes()] = True
        lost = _without(lost, ids.filter(explained))
    return lost


def _without(ids: pa.Array, others: pa.Array) -> pa.Array:
    return ids.filter(pc.invert(pc.is_in(ids, others)))


def _refusal(path: FilePath, change: AllowListChange, *, lost: int, absent: int) -> str:
    return (
        f"{path} was not replaced: it would lose {change.removed:,} of its {change.previous:,} accounts "
        f"and gain {change.added:,}. There is no evidence against {lost:,} of those lost, which is over a fifth "
        f"of the list, and {absent:,} of these are not in the graph. The likely cause is a partial dump, "
        f"or a change of trusted accounts or --cut. If the loss is meant, {_FORCE}"
    )
