"""Lists of accounts, one id a line."""

import pyarrow as pa

from trustwalk.files import FilePath
from trustwalk.formats.edge_table import clean_ids
from trustwalk.formats.header import TITLE_ROWS, plain
from trustwalk.formats.rows import SEPARATORS, Row, rows
from trustwalk.formats.source import Source, load
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import UnknownIdError

_HEADERS = ("node", "id", "account", "user", "pubkey", "npub", "did", "name", "trusted", "fake")
_WHOLE_LINE = "\x1f"  # A separator that no list holds.


def read_ids(path: FilePath, graph: Graph) -> list[object]:
    """Return the accounts that a file lists, without repeats. An id not in the graph is an error.

    A list may have a header such as `node` or `id`, with a title above it and other columns beside it.
    """
    source = load(path)
    source.check_text()
    listed = _listed(source, graph)
    if not listed:
        raise source.error("it lists no ids")
    ids = clean_ids(pa.array([row.cells[0] for row in listed]), guarded=source.ending == ".csv")
    try:
        nodes = graph.labels.find_text(ids)
    except UnknownIdError as error:
        raise source.error(str(error), listed[error.position].line) from None
    return list(dict.fromkeys(graph.labels.take(nodes)))


def _listed(source: Source, graph: Graph) -> list[Row]:
    """Return a row of one cell for each id."""
    whole = list(rows(source, _WHOLE_LINE))
    if not whole or _is_known(whole[0].cells[0], graph):
        return [row for row in whole if row.cells[0].strip(",;")]
    for separator in SEPARATORS[:-1]:
        table = list(rows(source, separator))
        for above, row in enumerate(table[:TITLE_ROWS]):
            names = [_singular(cell) for cell in row.cells]
            if name := next((name for name in _HEADERS if name in names), None):
                column = names.index(name)
                return [Row(line, [[*cells, *[""] * column][column]]) for line, cells in table[above + 1 :]]
            if sum(map(bool, row.cells)) > 1 or _is_known(row.cells[0], graph):
                break
        if table and all(not any(row.cells[1:]) for row in table) and len(table[0].cells) > 1:
            return table
    return whole


def _singular(name: str) -> str:
    name = plain(name).removesuffix("s")
    return name if name in _HEADERS else name.removesuffix("id")


def _is_known(cell: str, graph: Graph) -> bool:
    try:
        graph.labels.find_text(pa.array([cell]))
    except UnknownIdError:
        return False
    return True
