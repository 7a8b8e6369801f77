"""Lists of accounts, one id a line."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.columns import plain
from trustwalk.errors import InputError
from trustwalk.files import FilePath, replacing
from trustwalk.formats.edge_table import clean_ids
from trustwalk.formats.header import TITLE_ROWS
from trustwalk.formats.rows import SEPARATORS, Row, rows
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import UnknownIdError

ID_NAMES = ("node", "id", "account", "user", "pubkey", "npub", "did", "name", "trusted", "fake")
_WHOLE_LINE = "\x1f"  # A separator that no list holds.


def read_ids(path: FilePath, graph: Graph, *, may_be_empty: bool = False) -> list[Any]:
    """Return the accounts that a file lists, without repeats. An id not in the graph is an error.

    A list may have a header such as `node` or `id`, with a title above it and other columns beside it.
    """
    source = Source(path)
    source.text()
    listed = _listed(source, graph)
    if not listed and not may_be_empty:
        raise source.error("it lists no ids")
    return list(dict.fromkeys(find_ids(source, graph, listed)))


def find_ids(source: Source, graph: Graph, table: Sequence[Row], column: int = 0) -> list[Any]:
    """Return the graph's own label for the id in a column of each row."""
    cells = pa.array([row.cell(column) for row in table], pa.large_string())
    try:
        return graph.labels.take(graph.labels.find_text(clean_ids(cells, guarded=source.ending == ".csv")))
    except UnknownIdError as error:
        raise source.error(str(error), table[error.position].line) from None


def write_ids(path: FilePath, ids: pa.Array) -> None:
    """Write ids as they are, one a line."""
    if (broken := pc.index(pc.match_substring_regex(ids, r"[\r\n]"), True).as_py()) >= 0:
        raise InputError(f"a list has one id a line, so it cannot hold {ids[broken].as_py()!r}")
    with replacing(path) as file:
        file.write("".join(f"{label}\n" for label in ids.to_pylist()).encode())


def _listed(source: Source, graph: Graph) -> list[Row]:
    """Return a row of one cell for each id."""
    whole = list(rows(source, _WHOLE_LINE))
    if not whole or is_known(whole[0].cells[0], graph):
        return [row for row in whole if row.cells[0].strip(",;")]
    for separator in SEPARATORS[:-1]:
        table = list(rows(source, separator))
        for above, row in enumerate(table[:TITLE_ROWS]):
            names = [singular(cell) for cell in row.cells]
            if name := next((name for name in ID_NAMES if name in names), None):
                column = names.index(name)
                return [Row(below.line, [below.cell(column)]) for below in table[above + 1 :]]
            if sum(map(bool, row.cells)) > 1 or is_known(row.cells[0], graph):
                break
        if table and all(not any(row.cells[1:]) for row in table) and len(table[0].cells) > 1:
            return table
    return whole


def singular(name: str) -> str:
    name = plain(name).removesuffix("s")
    return name if name in ID_NAMES else name.removesuffix("id")


def is_known(cell: str, graph: Graph) -> bool:
    try:
        graph.labels.find_text(pa.array([cell]))
    except UnknownIdError:
        return False
    return True
