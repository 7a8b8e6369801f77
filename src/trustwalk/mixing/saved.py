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
from trustwalk.mixing.compute import LONGEST
from trustwalk.mixing.times import OK, STATUSES, MixingTimes, basis_of
from trustwalk.sampler import KINDS


def read_lengths(path: FilePath, graph: Graph, *, trusted: Iterable[Hashable] | None = None) -> MixingTimes:
    """Read a table that `mixing` wrote for `graph` and `trusted`. One for any others is refused."""
    source, good = Source(path), None if trusted is None else graph.select_trusted(trusted)
    needed = "node", "basis", "status", "epsilon", "low", "length", "high"
    ids, basis, status, *numbers = itemgetter(*needed)(read_columns(source, needed))
    bases = pc.utf8_lower(basis.unique()).to_pylist()
    kind = next((kind for kind in KINDS if bases == [basis_of(graph, kind, good)]), None)
    if kind is None:
        raise source.error(
            "its basis shows that it belongs to another graph or other trusted accounts: run mixing again"
        )
    nodes = nodes_in(source, graph, ids)
    try:
        epsilon, *lengths = (numbers_in(column, "value") for column in numbers)
    except RowError as error:
        raise source.error(f"row {error.row + 1}: {error}") from None
    codes = np.asarray(pc.index_in(pc.utf8_lower(status), pa.array(STATUSES)).fill_null(-1))
    low, length, high = lengths
    sound = (low >= 0) & (low <= length) & (length <= high) & (high <= LONGEST) & (high == np.floor(high))
    wrong = (
        (codes < 0) | ~((epsilon > 0) & (epsilon < 1)) | ((codes == OK) & (~sound | (graph.mutual.degrees[nodes] == 0)))
    )
    if wrong.any():
        raise source.error(f"row {wrong.argmax() + 1}: its status, epsilon and lengths do not fit together")
    (distinct, column), (epsilons, row) = (np.unique(values, return_inverse=True) for values in (nodes, epsilon))
    if not len(nodes) == len(distinct) * len(epsilons) == np.count_nonzero(np.bincount(row * len(distinct) + column)):
        raise source.error("it needs one row for each node and epsilon, and has rows missing or repeated")
    table = np.empty((4, len(epsilons), len(distinct)), np.int32)
    table[:3, row, column], table[3, row, column] = np.where(codes == OK, lengths, -1), codes
    return MixingTimes(
        graph, distinct, tuple(epsilons.tolist()), table[0], table[1], table[2], table[3], kind, good, "saved"
    )
