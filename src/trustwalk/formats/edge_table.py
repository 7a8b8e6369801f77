"""From an edge table's columns to a graph, whatever file they came from."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.columns import Edges
from trustwalk.formats.header import NUMBER, Columns
from trustwalk.formats.rows import PADDING
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import Labels, number_ids
from trustwalk.kernels.chains import Array

LONGEST_ID = 4096  #: In bytes.
FORMULA = r"'*[-=+@\t\r]"  #: How a cell starts if a spreadsheet would run it, or it was guarded against that.


class RowError(Exception):
    """A row cannot be used. The reader knows which line holds row number `row`."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def wanted_columns(columns: Columns) -> list[int]:
    """Return the columns that `table_graph` needs."""
    return [column for column in (columns.source, columns.target, columns.rating, columns.kind) if column is not None]


def clean_ids(ids: pa.Array, *, guarded: bool) -> pa.Array:
    """Trim ids and, if they come from a `.csv` file, take off the guard against spreadsheets."""
    ids = pc.utf8_trim(ids, PADDING)
    if guarded and pc.any(pc.starts_with(ids, "'")).as_py():
        return pc.replace_substring_regex(ids, f"^'({FORMULA})", r"\1")
    return ids


def table_graph(
    values: Sequence[pa.ChunkedArray], columns: Columns, edges: Edges | None, *, guarded: bool = False
) -> Graph:
    """Build a graph from the `wanted_columns` of a table. `edges` overrides what the table says."""
    column = dict(zip(wanted_columns(columns), values, strict=True))
    ids, ends = number_ids(column[columns.source], column[columns.target])
    if not pa.types.is_integer(ids.type):
        cleaned = clean_ids(ids, guarded=guarded)
        if not cleaned.equals(ids):
            ids, (merged,) = number_ids(pa.chunked_array([cleaned]))
            ends = [merged[nodes] for nodes in ends]
        _check_ids(ids, ends)
        if columns.header and (again := _header_rows(ids, ends, columns, column)).any():
            try:
                return table_graph([cells.filter(~again) for cells in values], columns, edges, guarded=guarded)
            except RowError as error:
                raise RowError(int(np.flatnonzero(~again)[error.row]), str(error)) from None
    if columns.unsure and sum(np.isin(nodes[1:], [ends[0][0], ends[1][0]]).any() for nodes in ends) == 0:
        quoted = " ".join(repr(str(ids[nodes[0]])) for nodes in ends)
        raise RowError(0, f"cannot tell whether {quoted} is a header or an edge: give --header or --no-header")
    ratings = None if columns.rating is None else numbers_in(column[columns.rating])
    both = _undirected_rows(column[columns.kind]) if edges is None and columns.kind is not None else None
    return rated_graph(Labels(ids), ends[0], ends[1], ratings, both, edges or (columns.edges if both is None else None))


def rated_graph(
    labels: Labels, sources: Array, targets: Array, ratings: Array | None, both: Array | None, edges: Edges | None
) -> Graph:
    """Build a graph from rows that may have a rating, and may say whether they go `both` ways."""
    skipped, notes = {}, []
    if both is not None:
        edges = edges or ("friends" if both.all() else "follows")
    if ratings is not None:
        keep = ~(ratings <= 0)
        skipped["non_positive_ratings"] = len(keep) - int(np.count_nonzero(keep))
        if ((ratings > 0) & (ratings != 1)).any():
            notes.append("weights above zero are ignored: every edge counts the same")
        sources, targets, both = sources[keep], targets[keep], None if both is None else both[keep]
    if both is not None and edges == "follows":
        back = both & (sources != targets)
        sources, targets = np.concatenate([sources, targets[back]]), np.concatenate([targets, sources[back]])
    return Graph.from_nodes(labels, sources, targets, edges=edges, skipped=skipped, notes=notes)


def listed_graph(
    ids: pa.Array, sources: Array, targets: Array, ratings: Array | None, both: Array | bool, edges: Edges | None
) -> Graph:
    """Build a graph from a file that lists its nodes, and joins them by their places in that list."""
    ids, (nodes,) = number_ids(pa.chunked_array([ids]))
    edges = edges or ("follows" if both is False else None)
    return rated_graph(Labels(ids), nodes[sources], nodes[targets], ratings, np.broadcast_to(both, len(sources)), edges)


def sided(left: pa.Array, right: pa.Array) -> list[pa.Array]:
    """Keep the two id spaces of a bipartite graph apart."""
    return [
        pc.utf8_replace_slice(ids.cast(pa.large_string()), 0, 0, side) for ids, side in ((left, "L:"), (right, "R:"))
    ]


def numbers_in(cells: pa.ChunkedArray, what: str = "rating") -> Array:
    """Return a column as floats, with NaN for an empty cell. A decimal comma counts as a point."""
    try:
        numbers = cells.cast(pa.float64())
        if not pc.any(pc.is_nan(numbers)).as_py() or pa.types.is_floating(cells.type):
            return np.asarray(numbers)
    except pa.ArrowInvalid:
        pass
    cells = pc.replace_substring(pc.utf8_trim(cells, PADDING), "\u2212", "-")
    row = pc.index(pc.match_substring_regex(cells, f"^({NUMBER})?$"), False).as_py()
    if row >= 0:
        raise RowError(row, f"the {what} {cells[row].as_py()!r} is not a number")
    cells = pc.if_else(pc.equal(cells, ""), None, pc.replace_substring(cells, ",", "."))
    return np.asarray(cells.cast(pa.float64()))


def _check_ids(ids: pa.Array, ends: Sequence[Array]) -> None:
    broken = pc.or_(pc.match_substring(ids, "\n"), pc.match_substring(ids, "\r"))
    for bad, problem in (
        (pc.equal(ids, ""), "a row needs two ids, and this one lacks one"),
        (broken, "an id holds a line break: is a quote left open?"),
        (pc.greater(pc.binary_length(ids), LONGEST_ID), f"an id is past the limit of {LONGEST_ID:,} bytes"),
        (
            pc.match_substring_regex(ids, r"^\d[.,]\d+E\+[12]\d$"),
            "a spreadsheet has rounded a long id: keep ids as text",
        ),
    ):
        if pc.any(bad).as_py():
            flags = bad.to_numpy(zero_copy_only=False)
            raise RowError(int((flags[ends[0]] | flags[ends[1]]).argmax()), problem)


def _header_rows(ids: pa.Array, ends: Sequence[Array], columns: Columns, cells: Mapping[int, pa.ChunkedArray]) -> Array:
    """Mark the rows that repeat the header, as in files that were joined end to end."""
    header = [*(columns.header or ()), *[""] * (max(columns.source, columns.target) + 1)]
    source, target = (pc.index(ids, header[column]).as_py() for column in (columns.source, columns.target))
    again = (ends[0] == source) & (ends[1] == target)
    for column in wanted_columns(columns)[2:] if again.any() else ():
        again &= np.asarray(pc.equal(pc.utf8_trim(cells[column], PADDING), header[column]))
    return np.asarray(again)


def _undirected_rows(kinds: pa.ChunkedArray) -> Array | None:
    """Mark the rows that a Gephi `Type` column calls undirected; None if it is some other column."""
    kinds = pc.utf8_lower(pc.utf8_trim(kinds.cast(pa.large_string()).fill_null(""), PADDING))
    both = np.asarray(pc.is_in(kinds, pa.array(["undirected", "mutual"])))
    known = both | np.asarray(pc.equal(kinds, "directed"))
    if not set(kinds.unique().to_pylist()) & {"directed", "undirected"}:
        return None
    if not known.all():
        row = int(known.argmin())
        raise RowError(row, f"the type {kinds[row].as_py()!r} is neither Directed nor Undirected")
    return both
