"""Delimited text as rows of cells, and as whole columns."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from trustwalk.formats.source import Source
from trustwalk.kernels.structure import has_dressed_number

BLANKS = " "  #: As a separator: any run of spaces and tabs.
PADDING = " \t\u00a0"
SEPARATORS = ("\t", ";", ",", "|", BLANKS)

_COMMENT = re.compile(r"[#%]|[ \t]+[#%](\s|$)")
_BATCH = 1 << 16


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """Return one cell, which is empty if the row ends before it."""
        return self.cells[column] if column < len(self.cells) else ""


def lines(source: Source) -> Iterator[str]:
    """Yield the lines, whether they end in LF, CRLF or CR."""
    return io.TextIOWrapper(io.BytesIO(source.data), encoding="utf-8", newline="")


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def rows(source: Source, separator: str, first_line: int = 1) -> Iterator[Row]:
    """Yield the trimmed cells of each row that is neither empty nor a comment."""
    remaining = islice(lines(source), first_line - 1, None)
    number = first_line - 1
    for line in remaining:
        number += 1
        start = number
        if _COMMENT.match(line):
            continue
        if separator == BLANKS:
            line = line.replace("\t", BLANKS)
        if '"' in line:
            # The reader takes more lines while a quote is open, and this last one only if it never closes.
            reader = csv.reader(chain([line], remaining, ["\0"]), delimiter=separator, skipinitialspace=True)
            try:
                cells = next(reader)
            except csv.Error:
                cells = ["\0"]
            if cells[-1].endswith("\0"):
                raise source.error("a quote is opened here and never closed", start)
            number += reader.line_num - 1
        else:
            cells = line.rstrip("\r\n").split(separator)
        cells = [cell.strip(PADDING) for cell in cells if cell or separator != BLANKS]
        if any(cells):
            yield Row(start, cells)


def tidy_columns(
    source: Source, separator: str, first: Row, wanted: Sequence[int], numbers: Sequence[int] = ()
) -> list[pa.ChunkedArray] | None:
    """Return the `wanted` columns from the row `first` on, or None if the file needs `any_columns`.

    This is Arrow's parser, for files whose rows all look like the first. Cells are not trimmed.
    The `numbers` columns come as integers where that keeps every cell's spelling.
    """
    head = list(islice(lines(source), first.line))
    start = sum(len(line.encode()) for line in head[:-1])
    if separator == BLANKS and source.data.find(b"\t", start) >= 0:
        return None
    quoted = source.data.find(b'"', start) >= 0
    if quoted and source.data.count(b'"', start) % 2:
        return None
    if separator == BLANKS and (source.data.find(b"  ", start) >= 0 if len(first.cells) > 2 else head[-1][0] == " "):
        return None
    body = pa.py_buffer(source.data).slice(start)
    kinds = [pa.large_string()]
    spelled = [first.cells[column] for column in numbers]
    whole = spelled and all(re.fullmatch(r"0|[1-9][0-9]{0,18}", cell) for cell in spelled)
    if whole and not has_dressed_number(np.frombuffer(source.data, np.uint8)[start:], ord(separator)):
        kinds.insert(0, pa.uint32() if max(map(len, spelled)) < 9 else pa.uint64())
    for kind in kinds:
        types = {f"f{column}": kind if column in numbers else pa.large_string() for column in {0, *wanted}}
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(body),
                pa.csv.ReadOptions(autogenerate_column_names=True),
                pa.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
                pa.csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=[], check_utf8=False
                ),
            )
        except (pa.ArrowInvalid, pa.ArrowKeyError):
            continue
        if pa.types.is_integer(table["f0"].type) or not _may_hold_comments(source, table["f0"], start):
            return [table[f"f{column}"] for column in wanted]
    return None


def _may_hold_comments(source: Source, first_column: pa.ChunkedArray, start: int) -> bool:
    if source.data.find(b"#", start) < 0 and source.data.find(b"%", start) < 0:
        return False
    return bool(pc.any(pc.match_substring_regex(first_column, r"^([ \t]*[#%]|$)")).as_py())


def any_columns(source: Source, separator: str, first: Row, wanted: Sequence[int]) -> list[pa.ChunkedArray]:
    """Return the `wanted` columns from the row `first` on. A cell that a row lacks is empty."""
    chunks: list[list[pa.Array]] = [[] for _ in wanted]
    remaining = rows(source, separator, first.line)
    while batch := [row.cells for row in islice(remaining, _BATCH)]:
        for column, parts in zip(wanted, chunks, strict=True):
            parts.append(pa.array([cells[column] if column < len(cells) else "" for cells in batch], pa.large_string()))
    return [pa.chunked_array(parts) for parts in chunks]
