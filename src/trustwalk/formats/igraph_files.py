"""GML and Pajek files, which igraph parses."""

import html
import re
import tempfile
import warnings
from typing import Any

import numpy as np
import pyarrow as pa

from trustwalk.formats.edge_table import listed_graph
from trustwalk.formats.header import ReadOptions
from trustwalk.formats.matrices import check_declared
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph
from trustwalk.kernels.chains import Array


def read_gml(source: Source, options: ReadOptions) -> Graph:
    """Nodes go by their labels where each has its own, as networkx and Gephi write them, and else by their ids."""
    network, nodes = _parse(source, "Read_GML", source.text())
    names = next((ids for key in ("name", "label", "id") if (ids := _distinct(nodes.get(key)))), None)
    if names is None:
        raise source.error("every node needs an id")
    ids = pa.array([html.unescape(name) if "&#" in name else name for name in names], pa.large_string())
    return listed_graph(ids, *_edges(network), not network.is_directed(), options.edges)


def read_pajek(source: Source, options: ReadOptions) -> Graph:
    """Arcs and edges are parsed apart, since igraph would give them all one direction."""
    # igraph stops reading at an empty line, so those become comments.
    text = re.sub(rb"(?m)^[ \t]*\n", b"%\n", b"\n".join(source.text().splitlines()) + b"\n")
    head, *sections = re.split(rb"(?im)^(?=[ \t]*\*(?:arcs|edges|matrix))", text)
    for count in re.findall(rb"(?i)\*vertices\s+(\d{1,30})", source.data):
        check_declared(source, int(count))
    parts = []
    for both in (False, True):
        kept = (
            part if part.lstrip().lower().startswith(b"*edges") == both else b"%\n" * part.count(b"\n")
            for part in sections
        )
        network, nodes = _parse(source, "Read_Pajek", head + b"".join(kept))
        parts.append([*_edges(network), np.full(network.ecount(), both)])
    numbers = [str(node + 1) for node in range(network.vcount())]
    names = _distinct([name or number for name, number in zip(nodes.get("name", numbers), numbers, strict=True)])
    sources, targets, ratings, ways = map(np.concatenate, zip(*parts, strict=True))
    return listed_graph(pa.array(names or numbers, pa.large_string()), sources, targets, ratings, ways, options.edges)


def _parse(source: Source, reader: str, text: bytes) -> tuple[Any, dict[str, list[Any]]]:
    """Return igraph's graph, and the attributes that may name its nodes."""
    import igraph

    with tempfile.TemporaryFile() as file, warnings.catch_warnings(action="ignore"):
        file.write(text)
        file.seek(0)
        try:
            network = getattr(igraph.Graph, reader)(file)
            return network, {key: network.vs[key] for key in ("name", "label", "id") if key in network.vs.attributes()}
        except (igraph.InternalError, UnicodeDecodeError, NotImplementedError) as error:
            raise source.error(re.sub(r"^Error at \S+ | -- .*", "", str(error))) from None


def _distinct(values: list[Any] | None) -> list[str] | None:
    """Return values as ids, if each node has one of its own."""
    names = [f"{value:.17g}" if isinstance(value, float) else value for value in values or () if value == value]
    return names if values and all(names) and len(set(names)) == len(values) else None


def _edges(network: Any) -> tuple[Array, Array, Array]:
    sources, targets = np.array(network.get_edgelist(), np.int32).reshape(-1, 2).T
    weights = network.es["weight"] if "weight" in network.es.attributes() else [None] * len(sources)
    return sources, targets, np.array([weight if isinstance(weight, float) else np.nan for weight in weights])
