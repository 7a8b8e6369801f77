"""Lists of pairs of accounts."""

from typing import Any

from trustwalk.files import FilePath
from trustwalk.formats.edge_list import first_rows
from trustwalk.formats.header import ReadOptions, interpret
from trustwalk.formats.id_list import find_ids, is_known
from trustwalk.formats.rows import rows
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph


def read_pairs(path: FilePath, graph: Graph) -> list[tuple[Any, Any]]:
    """Return the rows of a table of `source,target`, in order. An id not in the graph is an error."""
    separator, sample = first_rows(source := Source(path), ReadOptions())
    columns, above = interpret(source, sample, ReadOptions())
    above += columns.unsure and not any(is_known(cell, graph) for cell in sample[0].cells)
    if above == len(sample):
        raise source.error("there are no pairs under the header")
    table = list(rows(source, separator, sample[above].line))
    return list(
        zip(*(find_ids(source, graph, table, column) for column in (columns.source, columns.target)), strict=True)
    )
