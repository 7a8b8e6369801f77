"""Writing GraphML, with a result table's columns as node attributes."""

from contextlib import suppress
from typing import BinaryIO
from xml.sax.saxutils import quoteattr

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.files import FilePath
from trustwalk.formats.results import nodes_in, read_columns
from trustwalk.formats.source import Source
from trustwalk.formats.tables import join, text_bytes
from trustwalk.graph.core import Graph

_BATCH = 1 << 18
_TYPES = {"long": pa.int64(), "double": pa.float64(), "boolean": pa.bool_()}


def write_graphml(file: BinaryIO, graph: Graph, attributes: FilePath | None) -> None:
    ids, columns = _escaped(graph.labels.text), {} if attributes is None else _attributes(Source(attributes), graph)
    file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    data = []
    for key, (name, cells) in enumerate(columns.items()):
        kind = "string" if name == "supporters" else _type_of(cells)
        file.write(f'<key id="d{key}" for="node" attr.name={quoteattr(name)} attr.type="{kind}"/>\n'.encode())
        data.append(join(f'<data key="d{key}">', _escaped(cells), "</data>").fill_null(""))
    file.write(b'<graph edgedefault="%s">\n' % (b"undirected" if graph.direction == "friends" else b"directed"))
    file.write(text_bytes(join('<node id="', ids, '">', *data, "</node>\n")))
    ends = graph.edge_nodes()
    for first in range(0, len(ends[0]), _BATCH):
        sources, targets = (ids.take(nodes[first : first + _BATCH]) for nodes in ends)
        file.write(text_bytes(join('<edge source="', sources, '" target="', targets, '"/>\n')))
    file.write(b"</graph>\n</graphml>\n")


def _attributes(source: Source, graph: Graph) -> dict[str, pa.Array]:
    """Return each column in node order, with nulls for missing values."""
    columns = read_columns(source, ["node"])
    nodes, rows = nodes_in(source, graph, columns.pop("node")), np.full(graph.node_count, -1)
    rows[nodes] = np.arange(len(nodes))
    if np.count_nonzero(rows >= 0) < len(nodes):
        raise source.error("it has several rows for one node: attributes need one row each")
    ordered = {
        name: cells.combine_chunks().take(pa.array(rows, mask=rows < 0)) for name, cells in columns.items() if name
    }
    return {name: pc.if_else(pc.equal(cells, ""), None, cells) for name, cells in ordered.items()}


def _type_of(cells: pa.Array) -> str:
    for name, kind in _TYPES.items():
        with suppress(pa.ArrowInvalid):
            cells.cast(kind)
            return name
    return "string"


def _escaped(cells: pa.Array) -> pa.Array:
    for letter in '&<>"\t\n\r':
        cells = pc.replace_substring(cells, letter, f"&#{ord(letter)};")
    return cells
