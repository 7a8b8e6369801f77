"""Writing result tables, a batch at a time."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.errors import InputError
from trustwalk.files import FilePath, check_writable, replacing
from trustwalk.formats.edge_table import FORMULA
from trustwalk.graph.labels import Labels
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array


class Nodes(NamedTuple):
    """A column of nodes or, with `offsets`, of lists: row k holds `nodes[offsets[k]:offsets[k + 1]]`."""

    nodes: Array
    offsets: Array | None = None

    def part(self, start: int, stop: int) -> "Nodes":
        """Return some rows."""
        if self.offsets is None:
            return Nodes(self.nodes[start:stop])
        offsets = self.offsets[start : stop + 1]
        return Nodes(self.nodes[offsets[0] : offsets[-1]], offsets - offsets[0])


Batch = Mapping[str, Any]  #: Columns by name: `Nodes`, or arrays of numbers, truth values or plain words.

TABLE_ENDINGS = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson")

_TEXT = pa.large_string()
# What Python's `str.split` cuts at, as gensim does.
_SPACE = r"[\t-\r\x1c- \x{85}\pZ]"


def check_output(path: FilePath, endings: Iterable[str] = TABLE_ENDINGS) -> str:
    """Return the ending of an output path, having checked that it can be written."""
    ending = Path(path).suffix.lower()
    if ending not in endings:
        raise InputError(f"cannot tell what to write to {path}: end its name in one of {', '.join(endings)}")
    check_writable(path)
    return ending


def arrow_batch(batch: Batch, ids: pa.Array) -> pa.RecordBatch:
    """Return a batch with each node replaced by its entry in `ids`."""
    return pa.record_batch({name: _arrow_column(column, ids) for name, column in batch.items()})


def write_table(
    batches: Iterable[Batch], labels: Labels, path: FilePath, *, rows: int, endings: Iterable[str], threads: int | None
) -> None:
    """Write a file in the format that its ending names, whole or not at all."""
    ending = check_output(path, endings)
    with replacing(path) as file:
        write_stream(batches, labels, file, ending, rows=rows, threads=threads, guard=True)


def write_stream(
    batches: Iterable[Batch],
    labels: Labels,
    file: BinaryIO,
    ending: str,
    *,
    rows: int,
    threads: int | None,
    guard: bool = False,
) -> None:
    """Write `rows` rows to an open file. With `guard`, a spreadsheet will not run a CSV cell."""
    job, ids = Job("Writing", rows, threads), labels.distinct_text()
    batches = iter(batches)
    first = next(batches)
    render: Callable[[Batch], Any]
    if ending == ".parquet":
        render = lambda batch: arrow_batch(batch, ids)  # noqa: E731
    elif separator := {".csv": ",", ".tsv": "\t"}.get(ending):
        file.write(separator.join(first).encode() + b"\n")
        render = _csv_renderer(ids, separator, guard and ending == ".csv")
    else:
        render = _words_renderer(ids) if ending == ".txt" else _json_renderer(ids)

    def parts() -> Iterator[Any]:
        for part in job.map(render, chain([first], batches)):
            job.done += len(part)
            yield part

    if ending == ".parquet":
        from pyarrow.parquet import ParquetWriter

        with ParquetWriter(file, render(first).schema) as writer:
            for part in parts():
                writer.write_batch(part)
    else:
        for part in parts():
            file.write(text_bytes(part))


def text_bytes(text: pa.Array) -> memoryview:
    """Return a large-string array's items end to end, without a copy."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int64)
    return memoryview(data or b"")[ends[text.offset] : ends[text.offset + len(text)]]


def _arrow_column(column: Any, ids: pa.Array) -> pa.Array:
    if not isinstance(column, Nodes):
        return pa.array(column)
    values = ids.take(column.nodes)
    return values if column.offsets is None else pa.LargeListArray.from_arrays(column.offsets, values)


def join(*parts: Any) -> pa.Array:
    """Join texts and columns of text, row by row."""
    texts = [pa.scalar(part, _TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*texts)


def _spelled(column: Nodes, ids: pa.Array, between: str) -> pa.Array:
    cells = _arrow_column(column, ids)
    return cells if column.offsets is None else pc.binary_join(cells, pa.scalar(between, _TEXT))


def _rewrite(cells: pa.Array, pattern: str, rewrite: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Rewrite only the cells that match."""
    chosen = pc.match_substring_regex(cells, pattern)
    return pc.replace_with_mask(cells, chosen, rewrite(cells.filter(chosen))) if pc.any(chosen).as_py() else cells


def _json_strings(cells: pa.Array) -> pa.Array:
    return pa.array([json.dumps(cell, ensure_ascii=False) for cell in cells.to_pylist()], _TEXT)


def _csv_renderer(ids: pa.Array, separator: str, guard: bool) -> Callable[[Batch], pa.Array]:
    def escape(cells: pa.Array) -> pa.Array:
        if guard:
            cells = _rewrite(cells, f"^{FORMULA}", lambda some: join("'", some))
        return _rewrite(
            cells, '[",;\t\r\n]|^[#% ]| $', lambda some: join('"', pc.replace_substring(some, '"', '""'), '"')
        )

    simple = re.fullmatch(rb"[\w.:/]*", text_bytes(ids)) is not None
    single = ids if simple else escape(ids)
    listed = ids if simple else _rewrite(ids, f'{_SPACE}|"|^$', _json_strings)

    def cells(column: Any) -> pa.Array:
        if not isinstance(column, Nodes):
            return pa.array(column).cast(_TEXT).fill_null("")
        if column.offsets is None or simple:
            return _spelled(column, single, " ")
        return escape(_spelled(column, listed, " "))

    return lambda batch: join(*[part for column in batch.values() for part in (separator, cells(column))][1:], "\n")


def _json_renderer(ids: pa.Array) -> Callable[[Batch], pa.Array]:
    escaped = _rewrite(ids, r'["\\\x00-\x1f]', lambda some: pc.utf8_slice_codeunits(_json_strings(some), 1, -1))
    quoted = join('"', escaped, '"')

    def parts(column: Any) -> list[Any]:
        if isinstance(column, Nodes):
            cells = _spelled(column, quoted, ",")
            return [cells] if column.offsets is None else ["[", cells, "]"]
        values = pa.array(column)
        cells = values.cast(_TEXT)
        is_word = not pa.types.is_primitive(values.type)
        return [(join('"', cells, '"') if is_word else cells).fill_null("null")]

    def render(batch: Batch) -> pa.Array:
        fields = [part for name, column in batch.items() for part in (",", f'"{name}":', *parts(column))]
        return join("{", *fields[1:], "}\n")

    return render


def _words_renderer(ids: pa.Array) -> Callable[[Batch], pa.Array]:
    """Render only the last column, which holds lists."""
    if (node := pc.index(pc.match_substring_regex(ids, f"{_SPACE}|^$"), True).as_py()) >= 0:
        raise InputError(f"a .txt file puts spaces between ids, so it cannot hold {ids[node].as_py()!r}: use .jsonl")
    return lambda batch: join(_spelled([*batch.values()][-1], ids, " "), "\n")
