"""What every result has in common: a summary, and a table that converts and writes itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, BinaryIO, ClassVar

import numpy as np
import pyarrow as pa

from trustwalk.files import FilePath
from trustwalk.formats.tables import TABLE_ENDINGS, Batch, Nodes, arrow_batch, write_stream, write_table
from trustwalk.graph.core import Graph
from trustwalk.kernels.chains import Array

BATCH_ROWS = 1 << 16


class Result(ABC):
    """A frozen result about `graph`."""

    endings: ClassVar[tuple[str, ...]] = TABLE_ENDINGS
    graph: Graph

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of rows in the table."""

    @abstractmethod
    def rows(self, start: int, stop: int) -> Batch:
        """Return some rows of the table, as columns."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """Return the findings and the settings, as plain JSON values."""

    def batches(self) -> Iterator[Batch]:
        """Yield the table in pieces, at least one."""
        step = self._batch_rows()
        for start in range(0, max(len(self), 1), step):
            yield self.rows(start, min(start + step, len(self)))

    def write(self, path: FilePath, *, threads: int | None = None) -> None:
        """Write CSV, Parquet or JSON Lines, by the path's ending, whole or not at all."""
        write_table(self.batches(), self.graph.labels, path, rows=len(self), endings=self.endings, threads=threads)

    def write_csv(self, file: BinaryIO, *, threads: int | None = None) -> None:
        """Write CSV to an open file, with ids as they are."""
        write_stream(self.batches(), self.graph.labels, file, ".csv", rows=len(self), threads=threads)

    def to_arrow(self) -> pa.Table:
        """Return the table, with ids as text."""
        ids = self.graph.labels.distinct_text()
        return pa.Table.from_batches([arrow_batch(batch, ids) for batch in self.batches()])

    def to_dict(self, start: int = 0, stop: int | None = None) -> dict[str, list[Any]]:
        """Return each column as a list, with the caller's own labels and None for a missing value."""
        return {
            name: self._listed(column) for name, column in self.rows(start, len(self) if stop is None else stop).items()
        }

    def to_pandas(self) -> Any:
        """Return a pandas frame, with the caller's own labels."""
        import pandas

        if self.graph.labels.are_text:
            return self.to_arrow().to_pandas()
        return pandas.DataFrame(self.to_dict())

    def to_polars(self) -> Any:
        """Return a Polars frame. The caller's labels stay Python objects unless all are text or all whole numbers."""
        import polars

        if self.graph.labels.are_text:
            return polars.DataFrame(self.to_arrow())
        mixed = self.graph.labels.mixed
        objects = {
            name: polars.Object for name, column in self.rows(0, 0).items() if mixed and isinstance(column, Nodes)
        }
        return polars.DataFrame(self.to_dict(), schema_overrides=objects)

    def _listed(self, column: Any) -> list[Any]:
        if not isinstance(column, Nodes):
            return list(pa.array(column).to_pylist())
        ids = self.graph.labels.take(column.nodes)
        return ids if column.offsets is None else [ids[start:stop] for start, stop in pairwise(column.offsets.tolist())]

    def _batch_rows(self) -> int:
        return BATCH_ROWS


@dataclass(frozen=True, eq=False, repr=False)
class Records(Result):
    """A short table of findings, with no ids in it."""

    graph: Graph
    records: Sequence[Mapping[str, Any]]

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return "\n".join([type(self).__name__, *map(str, self.records)])

    def rows(self, start: int, stop: int) -> Batch:
        table = pa.RecordBatch.from_pylist(list(self.records)).slice(start, stop - start)
        return dict(zip(table.column_names, table.columns, strict=True))


def pair_columns(pairs: Array) -> Batch:
    """Return rows of two nodes as the columns `source` and `target`."""
    sources, targets = pairs.T.copy()
    return {"source": Nodes(sources), "target": Nodes(targets)}


def optional(values: Array) -> pa.Array:
    """Return a column of counts in which a negative one is missing."""
    return pa.array(values, mask=values < 0)


def words(vocabulary: tuple[str, ...], codes: Array) -> pa.Array:
    """Return a column with the word for each code."""
    return pa.array(vocabulary).take(codes)


def tally(vocabulary: tuple[str, ...], codes: Array) -> dict[str, int]:
    """Count how often each word's code comes."""
    return dict(zip(vocabulary, np.bincount(codes, minlength=len(vocabulary)).tolist(), strict=True))
