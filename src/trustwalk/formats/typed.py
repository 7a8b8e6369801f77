"""Tables whose cells have types: Parquet and JSON Lines."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.columns import named_ends
from trustwalk.formats.edge_table import RowError, table_graph, wanted_columns
from trustwalk.formats.header import ReadOptions, columns_under, unnamed_ends
from trustwalk.formats.rows import Row
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph


def is_typed(source: Source) -> bool:
    return source.head.startswith((b"PAR1\x15", b'{"'))


def typed_table(source: Source) -> pa.Table:
    import pyarrow.json
    import pyarrow.parquet

    try:
        if source.head.startswith(b"PAR1"):
            file = pyarrow.parquet.ParquetFile(pa.BufferReader(source.data))
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            source.check_unpacked(sum(group.total_byte_size + 8 * group.num_rows for group in groups), len(source.data))
            return file.read()
        first = json.loads(source.head.partition(b"\n")[0])
        # Ids that look like dates must not become dates.
        texts = pa.schema({name: pa.large_string() for name, value in first.items() if isinstance(value, str)})
        table = pyarrow.json.read_json(pa.BufferReader(source.text()), parse_options=pyarrow.json.ParseOptions(texts))
        return table.select(list(first))
    except (pa.ArrowException, OSError, json.JSONDecodeError, UnicodeError, RecursionError, AttributeError) as error:
        raise source.error(f"it is damaged or cut off: {error}", _broken_line(source)) from None


def _broken_line(source: Source) -> int | None:
    for number, line in enumerate(() if source.head.startswith(b"PAR1") else source.data.splitlines(), 1):
        try:
            json.loads(line.strip() or b"0")
        except (ValueError, RecursionError):
            return number
    return None


def as_text(source: Source, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return cells as text, with spaces between the items of a list. A missing value is empty."""
    try:
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            column = pc.binary_join(column.cast(pa.large_list(pa.large_string())), pa.scalar(" ", pa.large_string()))
        return column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException:
        raise source.error(f"a column holds {column.type}, which cannot be read as text") from None


def read_typed(source: Source, options: ReadOptions) -> Graph:
    table = typed_table(source)
    names = table.column_names
    ends = named_ends(names, options.source, options.target) or unnamed_ends(source, Row(0, names), options)
    if max(ends[:2]) >= len(names) or not len(table):
        raise source.error("it needs two columns of ids, and at least one row")
    columns = columns_under(names, *ends)
    cells = [table.column(column) for column in wanted_columns(columns)]
    whole = all(pa.types.is_integer(ids.type) and not ids.null_count and pc.min(ids).as_py() >= 0 for ids in cells[:2])
    for ids in cells[:2]:
        if pa.types.is_floating(ids.type) and (pc.max(pc.abs(ids)).as_py() or 0) >= 2**53:
            raise source.error("its ids are floating-point numbers too large to be exact: save them as text")
    cells = [ids.cast(pa.uint64()) if whole and k < 2 else as_text(source, ids) for k, ids in enumerate(cells)]
    try:
        return table_graph(cells, columns, options.edges)
    except RowError as error:
        raise source.error(f"row {error.row + 1}: {error}") from None
