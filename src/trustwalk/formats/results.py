"""Reading back the tables that trustwalk wrote, even after a spreadsheet has saved them again."""

import io
from collections.abc import Sequence
from itertools import islice, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.formats.header import TITLE_ROWS, plain
from trustwalk.formats.rows import SEPARATORS, any_columns, rows, tidy_columns
from trustwalk.formats.source import Source


def read_columns(source: Source, names: Sequence[str]) -> list[pa.ChunkedArray]:
    """Return the named columns of a CSV, Parquet or JSON Lines table, as text. A missing value is empty."""
    if source.data.startswith((b"PAR1", b"{")):
        table = _typed_table(source)
        found = [plain(name) for name in table.column_names]
        if set(names) <= set(found):
            return [table.column(found.index(name)).cast(pa.large_string()).fill_null("") for name in names]
    else:
        source.check_text()
        for separator in SEPARATORS[:-1]:
            head = list(islice(rows(source, separator), TITLE_ROWS + 1))
            for header, first in pairwise(head):
                found = [plain(name) for name in header.cells]
                if set(names) <= set(found):
                    wanted = [found.index(name) for name in names]
                    tidy = tidy_columns(source, separator, first, wanted)
                    if tidy and all(map(_is_clean, tidy)) and not pc.any(pc.equal(tidy[0], "")).as_py():
                        return tidy
                    return any_columns(source, separator, first, wanted)
    raise source.error(f"expected a table with rows under the columns {', '.join(names)}")


def _is_clean(column: pa.ChunkedArray) -> bool:
    return bool(pc.ascii_trim_whitespace(column).equals(column))


def _typed_table(source: Source) -> pa.Table:
    import pyarrow.json
    import pyarrow.parquet

    try:
        if source.data.startswith(b"PAR1"):
            return pyarrow.parquet.ParquetFile(pa.BufferReader(source.data)).read()
        ids = pa.schema({"node": pa.large_string()})  # Or ids that look like dates would become dates.
        return pyarrow.json.read_json(io.BytesIO(source.data), parse_options=pyarrow.json.ParseOptions(ids))
    except (pa.ArrowException, OSError) as error:
        raise source.error(f"it is damaged or cut off: {error}") from None
