"""Edge lists in delimited text."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice, takewhile

import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.columns import Edges, named_ends, plain
from trustwalk.formats.edge_table import RowError, table_graph, wanted_columns
from trustwalk.formats.header import TITLE_ROWS, ReadOptions, interpret, is_number
from trustwalk.formats.rows import BLANKS, SEPARATORS, Row, any_columns, is_comment, lines, rows, tidy_columns
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph

SAMPLE_ROWS = 200

_SNAP: dict[str, Edges] = {"directed": "follows", "undirected": "friends"}


def read_edge_list(source: Source, options: ReadOptions) -> Graph:
    separator, sample = first_rows(source, options)
    if plain("".join(sample[0].cells)).startswith("accountaddress"):
        raise source.error("a Mastodon export does not name its owner: give a folder of them, each named for its owner")
    columns, above = interpret(source, sample, options)
    if above == len(sample):
        raise source.error("there are no edges under the header", sample[-1].line)
    edges, guarded = options.edges or _stated_direction(source), source.ending == ".csv"
    return build_from_rows(
        source,
        separator,
        sample[above],
        wanted_columns(columns),
        lambda cells: table_graph(cells, columns, edges, guarded=guarded),
    )


def first_rows(source: Source, options: ReadOptions) -> tuple[str, list[Row]]:
    """Return the separator, and a sample of rows."""
    source.text()
    separator = options.separator or find_separator(source, options)
    if not (sample := list(islice(rows(source, separator), SAMPLE_ROWS))):
        raise source.error("it is empty: there are no edges to read")
    return separator, sample


def build_from_rows(
    source: Source, separator: str, first: Row, wanted: Sequence[int], build: Callable[[list[pa.ChunkedArray]], Graph]
) -> Graph:
    """Call `build` on the `wanted` columns from the row `first` on. The first two hold ids."""
    if len(first.cells) > max(wanted[:2]) and (values := tidy_columns(source, separator, first, wanted, wanted[:2])):
        with suppress(RowError):  # An empty row is no fault, and a real one needs its line number.
            graph = build(values)
            # Arrow leaves the quotes on a cell that has padding before them.
            if b'"' not in source.data or not pc.any(pc.match_substring(graph.labels.text, '"')).as_py():
                return graph
    try:
        return build(any_columns(source, separator, first, wanted))
    except RowError as error:
        row = next(islice(rows(source, separator, first.line), error.row, None))
        raise source.error(str(error), row.line) from None


def find_separator(source: Source, options: ReadOptions) -> str:
    """Return the separator that gives a known header, or else the first that splits the most rows."""
    filled = (line for line in lines(source) if not is_comment(line) and line.strip(" \t\r\n,;"))
    sample = [line.strip("\r\n") for line in islice(filled, SAMPLE_ROWS)]

    def split(line: str, separator: str) -> list[str]:
        return line.split() if separator == BLANKS else line.split(separator)

    if options.header is not False:
        for line in sample[:TITLE_ROWS]:
            for separator in SEPARATORS:
                if named_ends(split(line, separator)[:1000], options.source, options.target):
                    return separator
    bare = [re.sub(r'"[^"]*"', "_", line) for line in sample]
    words = [line.split() for line in bare]
    # In `1 2 0,5` or `1 2<tab>9`, blanks part the ids although a later cell holds another separator.
    if all(len(cells) > 2 and cells[0].isdigit() and cells[1].isdigit() for cells in words):
        return "\t" if all(line.count("\t") >= 2 and BLANKS not in line for line in bare) else BLANKS
    if all(len(cells) > 2 and cells[2].startswith("{") for cells in words):
        return BLANKS

    def score(separator: str) -> int:
        return sum(sum(bool(cell.strip()) for cell in split(line, separator)) > 1 for line in bare)

    best = max(SEPARATORS, key=score)
    if best != BLANKS and all(
        len(cells) == 3 and is_number(cells[2]) and best not in "".join(cells[:2]) for cells in words
    ):
        return best if best == "\t" else BLANKS
    if best == BLANKS:
        # One row that lacks its separator must be reported, not turn the whole file into words.
        return next((mark for mark in SEPARATORS[1:-1] if 2 * score(mark) > len(bare)), best)
    return best


def _stated_direction(source: Source) -> Edges | None:
    for line in takewhile(lambda line: is_comment(line) or not line.strip(), lines(source)):
        if match := re.match(r"#\s*(directed|undirected) graph", line.lower()):
            return _SNAP[match[1]]
    return None
