"""Lists of accounts, one id a line."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.columns import plain
from trustwalk.errors import InputError
from trustwalk.files import FilePath, replacing
from trustwalk.formats.absent_ids import check_absent_ids, check_spelling
from trustwalk.formats.edge_table import clean_ids
from trustwalk.formats.header import TITLE_ROWS
from trustwalk.formats.rows import SEPARATORS, Row, rows
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import UnknownIdError

_LIST_NAMES = ("trusted", "fake")  # These may head a column of ids, but may also be a label beside one.
ID_NAMES = ("node", "id", "account", "user", "pubkey", "npub", "did", "name", *_LIST_NAMES)
_ID_WORDS = (*ID_NAMES, "handle", "key", "hex", "address")  # A column with one in its name may hold the ids.
_WHOLE_LINE = "\x1f"  # A separator that no list holds.
_BATCH = 1 << 16  # Ids to write at once: a few megabytes, however long the list.


class _Table(NamedTuple):
    rows: list[Row]
    column: int = 0  #: The one that holds the ids.
    header: Row | None = None


def read_ids(path: FilePath, graph: Graph, *, may_be_empty: bool = False, allow_missing: bool = False) -> list[Any]:
    """Return the accounts that a file lists, without repeats.

    A list may have a header such as `node` or `id`, with a title above it and other columns beside it.
    An id not in the graph is an error. With `allow_missing` it is returned as it is written, for `trusted=`
    and `fake=` to judge, unless it looks like a line that was misread.
    """
    source = Source(path)
    source.text()
    table = _listed(source, graph)
    if not table.rows and not may_be_empty:
        raise source.error("it lists no ids")
    ids = _with_missing(source, graph, table) if allow_missing else find_ids(source, graph, table.rows, table.column)
    return list(dict.fromkeys(ids))


def find_ids(source: Source, graph: Graph, table: Sequence[Row], column: int = 0) -> list[Any]:
    """Return the graph's own label for the id in a column of each row."""
    try:
        return graph.labels.take(graph.labels.find_text(_cells(source, table, column)))
    except UnknownIdError as error:
        raise source.error(str(error), table[error.position].line) from None


def _cells(source: Source, table: Sequence[Row], column: int) -> pa.Array:
    cells = pa.array([row.cell(column) for row in table], pa.large_string())
    return clean_ids(cells, guarded=source.ending == ".csv")


def _with_missing(source: Source, graph: Graph, table: _Table) -> list[Any]:
    """Return the graph's own label for each id that it has, and the file's text for the others."""
    cells = _cells(source, table.rows, table.column)
    nodes = graph.labels.locate_text(cells)
    texts = cells.to_pylist()
    absent = [(table.rows[place].line, texts[place]) for place in np.flatnonzero(nodes < 0)]
    check_absent_ids(source, graph.labels, absent)
    if len(absent) == len(texts):
        check_spelling(source, graph.labels, absent)
        _check_column(source, graph, table)
    present = iter(graph.labels.take(nodes[nodes >= 0]))
    return [text if node < 0 else next(present) for node, text in zip(nodes, texts, strict=True)]


def _check_column(source: Source, graph: Graph, table: _Table) -> None:
    """Refuse a table whose id column holds no id of the graph, if a likely other column mostly does."""
    if table.header is None:
        return
    is_label = singular(table.header.cells[table.column]) in _LIST_NAMES
    for column, name in enumerate(table.header.cells):
        if is_label or any(word in plain(name) for word in _ID_WORDS):
            known = graph.labels.locate_text(_cells(source, table.rows, column)) >= 0
            if 2 * known.sum() > len(known):
                raise source.error(
                    f"column {table.column + 1} holds no id of the graph, but column {column + 1} does: "
                    "keep only the column that you mean",
                    table.header.line,
                )


def write_ids(path: FilePath, ids: pa.Array) -> None:
    """Write ids as they are, one a line."""
    if (broken := pc.index(pc.match_substring_regex(ids, r"[\r\n]"), True).as_py()) >= 0:
        raise InputError(f"a list has one id a line, so it cannot hold {ids[broken].as_py()!r}")
    with replacing(path) as file:
        for start in range(0, len(ids), _BATCH):
            file.write("".join(f"{label}\n" for label in ids[start : start + _BATCH].to_pylist()).encode())


def _listed(source: Source, graph: Graph) -> _Table:
    """Return the rows that hold ids."""
    whole = [row for row in rows(source, _WHOLE_LINE) if row.cells[0].strip(",;")]
    if not whole or is_known(whole[0].cells[0], graph):
        return _Table(whole)
    for separator in SEPARATORS[:-1]:
        table = list(rows(source, separator))
        for above, row in enumerate(table[:TITLE_ROWS]):
            if (column := _id_column(row, graph, is_first=not above)) is not None:
                return _Table(table[above + 1 :], column, row)
            if sum(map(bool, row.cells)) > 1 or is_known(row.cells[0], graph):
                break
        if table and all(not any(row.cells[1:]) for row in table) and len(table[0].cells) > 1:
            return _Table(table)
    return _Table(whole)


def _id_column(row: Row, graph: Graph, *, is_first: bool) -> int | None:
    """Return the column of ids, if the row is a header."""
    names = [singular(cell) for cell in row.cells]
    name = next((name for name in ID_NAMES if name in names), None)
    if name is None:
        return None
    column = names.index(name)
    others = [cell for place, cell in enumerate(row.cells) if cell and place != column]
    if not others and not is_first and is_known(row.cells[column], graph):
        return None  # An account called `user`, under absent ones that would pass for a title.
    if name in _LIST_NAMES and any(is_known(cell, graph) for cell in others):
        return None  # An account and its label, as in `ann,fake`.
    return column


def singular(name: str) -> str:
    name = plain(name).removesuffix("s")
    return name if name in ID_NAMES else name.removesuffix("id")


def is_known(cell: str, graph: Graph) -> bool:
    return bool(graph.labels.locate_text(pa.array([cell]))[0] >= 0)
