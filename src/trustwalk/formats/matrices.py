"""Matrix Market and METIS files, whose nodes are the numbers from 1."""

import io
from itertools import islice

import numpy as np
import pyarrow as pa

from trustwalk.errors import InputError
from trustwalk.formats.edge_table import listed_graph, sided
from trustwalk.formats.header import ReadOptions
from trustwalk.formats.rows import lines
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph

FREELY_DECLARED = 10_000_000  #: A file may declare this many nodes, and one more for each of its bytes.


def check_declared(source: Source, nodes: int) -> None:
    if nodes > FREELY_DECLARED + len(source.data):
        raise source.error(f"it declares {nodes:,} nodes, which is past the limit for a file of its size")


def _numbered(source: Source, nodes: int) -> pa.Array:
    check_declared(source, nodes)
    return pa.array(np.arange(1, nodes + 1, dtype=np.uint32))


def read_matrix_market(source: Source, options: ReadOptions) -> Graph:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    text = source.text().lstrip().replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    # Network Repository starts some files with a single %.
    text = b"%%MatrixMarket" + text.lstrip(b"%")[12:]
    try:
        height, width, entries, _, _, symmetry = mminfo(io.BytesIO(text))
        if max(entries, height * width * (b"array" in text[:40].lower())) > len(text):
            raise ValueError(f"it declares {entries:,} entries and holds fewer: is it cut off?")
        check_declared(source, max(height, width))
        matrix = coo_array(mmread(io.BytesIO(text)))
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise source.error(str(error)) from None
    ids, rows, columns, values = _numbered(source, height), matrix.row, matrix.col, matrix.data.real
    if height != width:
        ids, columns = pa.concat_arrays(sided(ids, _numbered(source, width))), columns + height
    elif symmetry == "symmetric":
        rows, columns, values = (part[rows >= columns] for part in (rows, columns, values))
    return listed_graph(ids, rows, columns, values, symmetry == "symmetric" or height != width, options.edges)


def read_metis(source: Source, options: ReadOptions) -> Graph:
    """Read a header of `nodes edges [format [weights]]`, and then a line for each node, even an empty one."""
    source.text()
    filled = ((number, line) for number, line in enumerate(lines(source), 1) if not line.startswith("%"))
    number, header = next(((number, line.split()) for number, line in filled if line.strip()), (1, []))
    if not (2 <= len(header) <= 4 and all(cell.isascii() and cell.isdigit() and len(cell) < 12 for cell in header)):
        raise source.error("a METIS file starts with its numbers of nodes and edges", number)
    nodes, edges, form, weights = [*map(int, header), *(0, 1)[len(header) - 2 :]]
    ids, skip, step = _numbered(source, nodes), form // 100 % 2 + form // 10 % 2 * weights, 1 + form % 2
    targets: list[int] = []
    ratings: list[float] = []
    degrees, places = [], []
    for number, line in islice(filled, nodes):
        cells = line.split()[skip:]
        try:
            targets += map(int, cells[::step])
            ratings += map(float, cells[1::step] if step > 1 else ())
            if len(cells) % step:
                raise ValueError
        except ValueError:
            raise source.error(f"expected node numbers{', each with a weight' * (step - 1)}", number) from None
        degrees.append(len(cells) // step)
        places.append(number)
    sources = np.repeat(np.arange(len(degrees)), degrees)
    if targets and not 1 <= min(targets) <= max(targets) <= nodes:
        wrong = next(item for item, target in enumerate(targets) if not 1 <= target <= nodes)
        raise source.error(f"node {targets[wrong]} is not among the {nodes:,} declared", places[sources[wrong]])
    if extra := next((number for number, line in filled if line.strip()), None):
        raise source.error(f"there are more lines than the {nodes:,} nodes declared: is this a METIS file?", extra)
    ends = np.array(targets, np.int64) - 1
    if len(ends) + np.count_nonzero(sources == ends) < 2 * edges:
        raise source.error(f"it declares {edges:,} edges and lists fewer: is it cut off?", number)
    return listed_graph(ids, sources, ends, np.array(ratings) if step > 1 else None, False, options.edges or "friends")
