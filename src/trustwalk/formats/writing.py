"""Writing graphs: as edge tables, or as GraphML."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.errors import InputError
from trustwalk.files import FilePath, replacing
from trustwalk.formats.edge_table import LONGEST_ID
from trustwalk.formats.graphml import write_graphml
from trustwalk.formats.rows import PADDING
from trustwalk.formats.tables import TABLE_ENDINGS, Nodes, check_output, write_table
from trustwalk.formats.twg import write_twg
from trustwalk.graph.core import Graph

GRAPH_ENDINGS = (*TABLE_ENDINGS, ".graphml", ".twg")

_BATCH = 1 << 18


def write_graph(
    graph: Graph, path: FilePath, *, attributes: FilePath | None = None, threads: int | None = None
) -> None:
    """Write a graph so that it reads back the same, in the format that the path's ending names.

    An edge table has Gephi's columns `source,target,type`, and holds an isolated node as a loop. GraphML
    can take the columns of a saved result table as node `attributes`.
    """
    ending, friends = check_output(path, GRAPH_ENDINGS), graph.usable(for_trust=True).direction == "friends"
    if attributes is not None and ending != ".graphml":
        raise InputError("node attributes need a .graphml output")
    if ending == ".twg":
        check_ids(graph, "^$", "a .twg file")
        with replacing(path) as file:
            write_twg(file, graph)
        return
    if ending == ".graphml":
        check_ids(graph, r"^$|[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]", "XML")
        with replacing(path) as file:
            write_graphml(file, graph, attributes)
        return
    check_table_ids(graph)
    sources, targets = graph.edge_nodes()
    lonely = np.flatnonzero(graph.pairs.degrees == 0)
    sources, targets, kind = (
        np.append(sources, lonely),
        np.append(targets, lonely),
        "Undirected" if friends else "Directed",
    )
    parts = (
        (sources[first : first + _BATCH], targets[first : first + _BATCH]) for first in range(0, len(sources), _BATCH)
    )
    batches = ({"source": Nodes(one), "target": Nodes(two), "type": pa.repeat(kind, len(one))} for one, two in parts)
    write_table(batches, graph.labels, path, rows=len(sources), endings=TABLE_ENDINGS, threads=threads)


def check_table_ids(graph: Graph) -> None:
    """Refuse ids that an edge table would not give back."""
    check_ids(graph, f"^$|^[{PADDING}]|[{PADDING}]$|[\\r\\n\\x00]", "an edge table")


def check_ids(graph: Graph, pattern: str, holder: str) -> None:
    ids = graph.labels.distinct_text()
    unfit = pc.or_(pc.match_substring_regex(ids, pattern), pc.greater(pc.binary_length(ids), LONGEST_ID))
    if (node := pc.index(unfit, True).as_py()) >= 0:
        raise InputError(f"{holder} cannot hold the id {ids[node].as_py()!r:.200}")
