"""Reading a saved table of lengths."""

from collections.abc import Hashable, Iterable
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.files import FilePath
from trustwalk.formats.edge_table import RowError, numbers_in
from trustwalk.formats.results import nodes_in, read_columns
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph
from trustwalk.kernels.chains import Array
from trustwalk.mixing.compute import LONGEST
from trustwalk.mixing.statuses import LEFT_OUT, OK, STATUSES
from trustwalk.mixing.times import MixingTimes
from trustwalk.mixing.trusted import Region, carries_region, is_basis_for
from trustwalk.sampler import KINDS

_CHANGED = "its statuses no longer give the trusted region that its lengths were computed for: run mixing again"


def read_lengths(path: FilePath, graph: Graph, *, trusted: Iterable[Hashable] | None = None) -> MixingTimes:
    """Read a table that `mixing` wrote for `graph` and `trusted`. One for any others is refused.

    The table's statuses give its trusted region, so nothing is ranked again.
    """
    source = Source(path)
    good = None if trusted is None else graph.select_trusted(trusted)
    needed = "node", "basis", "status", "epsilon", "low", "length", "high"
    ids, bases, words, *numbers = itemgetter(*needed)(read_columns(source, needed))
    basis, kind = _basis_and_kind(source, bases, graph, good)
    nodes = nodes_in(source, graph, ids)
    try:
        epsilon, *lengths = (numbers_in(column, "value") for column in numbers)
    except RowError as error:
        raise source.error(f"row {error.row + 1}: {error}") from None
    codes = np.asarray(pc.index_in(pc.utf8_lower(words), pa.array(STATUSES)).fill_null(-1))
    known_status = (codes >= 0) & (carries_region(basis) | ~np.isin(codes, LEFT_OUT))
    can_walk = _are_sound(*lengths) & (graph.mutual.degrees[nodes] > 0)
    fits = known_status & (epsilon > 0) & (epsilon < 1) & ((codes != OK) | can_walk)
    if not fits.all():
        raise source.error(f"row {fits.argmin() + 1}: its status, epsilon and lengths do not fit together")
    (distinct, column), (epsilons, row) = (np.unique(values, return_inverse=True) for values in (nodes, epsilon))
    if not len(nodes) == len(distinct) * len(epsilons) == np.count_nonzero(np.bincount(row * len(distinct) + column)):
        raise source.error("it needs one row for each node and epsilon, and has rows missing or repeated")
    table = np.empty((4, len(epsilons), len(distinct)), np.int32)
    table[:3, row, column] = np.where(codes == OK, lengths, -1)
    table[3, row, column] = codes
    low, length, high, status = table
    region = Region(graph, good)
    if carries_region(basis):
        region = Region(graph, good, _left_out(source, graph, distinct, status))
        # A table of some nodes cannot show its whole region, and cannot drive walks either.
        if len(distinct) == graph.node_count and region.basis(kind) != basis:
            raise source.error(_CHANGED)
    return MixingTimes(
        graph, distinct, tuple(epsilons.tolist()), low, length, high, status, kind, region, basis, "saved"
    )


def _basis_and_kind(source: Source, bases: pa.ChunkedArray, graph: Graph, trusted: Array | None) -> tuple[str, str]:
    """Return the table's one basis, and the kind of walk that it stands for."""
    distinct = pc.utf8_lower(bases.unique()).to_pylist()
    for kind in KINDS:
        if len(distinct) == 1 and is_basis_for(distinct[0], graph, kind, trusted):
            return distinct[0], kind
    raise source.error("its basis shows that it belongs to another graph or other trusted accounts: run mixing again")


def _are_sound(low: Array, length: Array, high: Array) -> Array:
    return np.asarray((low >= 0) & (low <= length) & (length <= high) & (high <= LONGEST) & (high == np.floor(high)))


def _left_out(source: Source, graph: Graph, nodes: Array, status: Array) -> Array:
    """Return `Region.left_out` from the statuses of some nodes, which every epsilon must agree on."""
    by_epsilon = np.where(np.isin(status, LEFT_OUT), status, OK)
    if (by_epsilon != by_epsilon[0]).any():
        raise source.error(_CHANGED)
    left_out = np.full(graph.node_count, OK, np.uint8)
    left_out[nodes] = by_epsilon[0]
    return left_out
