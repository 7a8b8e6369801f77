"""Reading a saved table of lengths."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.files import FilePath
from trustwalk.formats.edge_table import RowError, clean_ids, numbers_in
from trustwalk.formats.results import read_columns
from trustwalk.formats.source import load
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import UnknownIdError
from trustwalk.mixing.compute import LONGEST
from trustwalk.mixing.times import OK, STATUSES, MixingTimes, basis_of


def read_lengths(path: FilePath, graph: Graph) -> MixingTimes:
    """Read a table that `mixing` wrote for `graph`. One for another graph is refused."""
    source = load(path)
    ids, basis, status, *numbers = read_columns(source, ("node", "basis", "status", "epsilon", "low", "length", "high"))
    bases = pc.utf8_lower(basis.unique()).to_pylist()
    lazy = next((lazy for lazy in (False, True) if bases == [basis_of(graph, lazy=lazy)]), None)
    if lazy is None:
        raise source.error("its basis shows that it belongs to another graph: run mixing again")
    try:
        nodes = graph.labels.find_text(clean_ids(ids.combine_chunks(), guarded=source.ending == ".csv"))
        epsilon, *lengths = (numbers_in(column, "value") for column in numbers)
    except UnknownIdError as error:
        raise source.error(f"row {error.position + 1}: {error}") from None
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
    return MixingTimes(graph, distinct, tuple(epsilons.tolist()), table[0], table[1], table[2], table[3], lazy, "saved")
