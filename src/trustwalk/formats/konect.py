"""KONECT's edge lists, whose first line says what their rows mean."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.formats.edge_list import build_from_rows, first_rows
from trustwalk.formats.edge_table import RowError, numbers_in, sided, table_graph
from trustwalk.formats.header import Columns, ReadOptions
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import number_ids
from trustwalk.kernels.chains import Array

FIRST_LINE = re.compile(rb"\s*%[ \t]*(sym|asym|bip)(?:[ \t]+(\w+))?[ \t]*[\r\n]", re.IGNORECASE)


def read_konect(source: Source, options: ReadOptions) -> Graph:
    if not (match := FIRST_LINE.match(source.head)):
        raise source.error("a KONECT file starts with % sym, % asym or % bip", 1)
    kind, dynamic = match[1].lower(), (match[2] or b"").lower() == b"dynamic"
    separator, sample = first_rows(source, options)
    edges = options.edges or ("follows" if kind == b"asym" else "friends")

    def build(cells: list[pa.ChunkedArray]) -> Graph:
        if kind == b"bip":
            if (row := pc.index(pc.equal(cells[1].cast(pa.large_string()), ""), True).as_py()) >= 0:
                raise RowError(row, "a row needs two ids, and this one lacks one")
            cells[:2] = sided(*cells[:2])
        if dynamic:
            cells[2:] = [pa.chunked_array([_standing(cells, either_way=kind == b"sym")])]
        return table_graph(cells, Columns(rating=2 if len(cells) > 2 else None), edges)

    width = 4 if dynamic else 3 if any(len(row.cells) > 2 for row in sample) else 2
    return build_from_rows(source, separator, sample[0], range(width), build)


def _standing(cells: list[pa.ChunkedArray], *, either_way: bool) -> Array:
    """Return 1 for each row whose edge stands at the end, and else 0. A pair's latest row decides."""
    ids, (sources, targets) = number_ids(*cells[:2])
    if either_way:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    pairs, added = sources.astype(np.int64) * len(ids) + targets, ~(numbers_in(cells[2]) <= 0)
    order = np.lexsort([numbers_in(cells[3], "time"), pairs])
    latest = order[np.searchsorted(pairs[order], pairs, "right") - 1]
    return np.asarray(added & added[latest], np.float64)
