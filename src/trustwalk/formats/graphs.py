"""The one way in for graph files."""

from trustwalk.errors import InputError
from trustwalk.files import FilePath
from trustwalk.formats.edge_list import read_edge_list
from trustwalk.formats.header import TableOptions
from trustwalk.formats.source import load
from trustwalk.graph.core import Edges, Graph


def read_graph(
    path: FilePath,
    *,
    edges: Edges | None = None,
    header: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    separator: str | None = None,
    allow_ambiguous: bool = False,
) -> Graph:
    """Read a graph from a file, or from standard input for `-`.

    `edges` says whether a row is a friendship or a follow, and overrides the file. `header`,
    `separator` and the columns `source` and `target` (names, or numbers from 1) are found from the
    file unless given. With `allow_ambiguous`, a graph of unclear direction is returned for `info`.
    """
    options = TableOptions(header, source, target, separator)
    content = load(path)
    graph = read_edge_list(content, edges, options)
    try:
        return graph if allow_ambiguous else graph.usable()
    except InputError as error:
        raise content.error(str(error)) from None
