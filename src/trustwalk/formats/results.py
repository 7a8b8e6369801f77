"""Reading back the tables that trustwalk wrote, even after a spreadsheet has saved them again."""

from collections.abc import Sequence
from itertools import islice, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.columns import plain
from trustwalk.formats.edge_table import clean_ids
from trustwalk.formats.header import TITLE_ROWS
from trustwalk.formats.rows import SEPARATORS, any_columns, rows, tidy_columns
from trustwalk.formats.source import Source
from trustwalk.formats.typed import as_text, is_typed, typed_table
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import UnknownIdError
from trustwalk.kernels.chains import Array


def read_columns(source: Source, needed: Sequence[str]) -> dict[str, pa.ChunkedArray]:
    """Return a table's columns as text, with a missing value empty. Names among `needed` are spelled as there."""

    def named(header: Sequence[str]) -> list[str] | None:
        names = [plain(name) if plain(name) in needed else name for name in header]
        return names if set(needed) <= set(names) else None

    if is_typed(source):
        table = typed_table(source)
        if names := named(table.column_names):
            return {name: as_text(source, column) for name, column in zip(names, table.columns, strict=True)}
    else:
        source.text()
        for separator in SEPARATORS[:-1]:
            for header, first in pairwise(islice(rows(source, separator), TITLE_ROWS + 1)):
                if names := named(header.cells):
                    cells = tidy_columns(source, separator, first, range(len(names)))
                    if not (cells and all(map(_is_clean, cells)) and not pc.any(pc.equal(cells[0], "")).as_py()):
                        cells = any_columns(source, separator, first, range(len(names)))
                    return dict(zip(names, cells, strict=True))
    raise source.error(f"expected a table with rows under the columns {', '.join(needed)}")


def nodes_in(source: Source, graph: Graph, ids: pa.ChunkedArray) -> Array:
    """Return the node in each cell of a column."""
    try:
        return graph.labels.find_text(clean_ids(ids.combine_chunks(), guarded=source.ending == ".csv"))
    except UnknownIdError as error:
        raise source.error(f"row {error.position + 1}: {error}") from None


def _is_clean(column: pa.ChunkedArray) -> bool:
    return bool(pc.ascii_trim_whitespace(column).equals(column))
