"""`.twg`, our own graph file, which is mapped into memory as it is.

It holds the magic bytes, then little-endian the version (4 bytes), the header's length (4) and an XXH3
checksum of all that follows (8). Then come a JSON header and the arrays, each padded to 64 bytes.
"""

import json
import mmap
import struct
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import xxhash

from trustwalk.formats.header import ReadOptions
from trustwalk.formats.source import Source
from trustwalk.formats.tables import text_bytes
from trustwalk.graph.core import Graph
from trustwalk.graph.csr import Csr
from trustwalk.graph.labels import Labels
from trustwalk.kernels.structure import is_symmetric

MAGIC = b"\x89TWG\r\n\x1a\n"
VERSION = 1

_START = struct.Struct("<8sIIQ")
_ARRAYS = {"indptr": "<i8", "indices": "<i4", "ways": "u1", "id_offsets": "<i8", "id_text": "u1"}
_ALIGNMENT = 64


def write_twg(file: BinaryIO, graph: Graph) -> None:
    ids = graph.labels.distinct_text()
    offsets = np.frombuffer(ids.buffers()[1], np.int64)[ids.offset : ids.offset + len(ids) + 1]
    given: list[Any] = [
        graph.pairs.indptr,
        graph.pairs.indices,
        [] if graph.ways is None else graph.ways,
        offsets - offsets[0],
    ]
    given.append(np.frombuffer(text_bytes(ids), np.uint8))
    arrays = [np.ascontiguousarray(array, kind) for array, kind in zip(given, _ARRAYS.values(), strict=True)]
    header = json.dumps(
        {"direction": graph.direction, "lengths": dict(zip(_ARRAYS, map(len, arrays), strict=True))}
    ).encode()
    header += b" " * (-(_START.size + len(header)) % _ALIGNMENT)
    parts: list[Any] = [
        header,
        *chain.from_iterable((array.data, bytes(-array.nbytes % _ALIGNMENT)) for array in arrays),
    ]
    checksum = xxhash.xxh3_64()
    for part in parts:
        checksum.update(part)
    file.writelines([_START.pack(MAGIC, VERSION, len(header), checksum.intdigest()), *parts])


def read_twg(source: Source, options: ReadOptions) -> Graph:
    mapped = _mapped(source)
    data = memoryview(mapped or source.data)
    magic, version, size, checksum = _START.unpack(bytes(data[: _START.size]).ljust(_START.size))
    if magic == MAGIC and version != VERSION and len(data) > _START.size:
        raise source.error(f"it is of version {version}, and this trustwalk reads version {VERSION}")
    try:
        if (
            magic != MAGIC
            or xxhash.xxh3_64_intdigest(data[_START.size :]) != checksum
            or (_START.size + size) % _ALIGNMENT
        ):
            raise ValueError
        header, arrays, at = json.loads(bytes(data[_START.size : _START.size + size])), [], _START.size + size
        for name, kind in _ARRAYS.items():
            arrays.append(np.frombuffer(data, kind, header["lengths"][name], at))
            at += arrays[-1].nbytes + -arrays[-1].nbytes % _ALIGNMENT
        indptr, indices, ways, offsets, text = arrays
        ids = pa.LargeStringArray.from_buffers(len(indptr) - 1, pa.py_buffer(offsets), pa.py_buffer(text))
        ids.validate(full=True)
        # Kernels trust the arrays, so a file must be sound even if its checksum was made to fit.
        sound = (
            len(ids)
            and (indptr[0], indptr[-1]) == (0, len(indices))
            and (indptr[1:] >= indptr[:-1]).all()
            and is_symmetric(indptr, indices)
        )
        graph = Graph(
            Labels(ids), Csr(indptr, indices), ways if len(ways) else None, header["direction"], mapped=mapped
        )
        if not sound or len(ways) not in (0, len(indices)) or graph.direction not in ("friends", "follows"):
            raise ValueError
        if len(ways) and not is_symmetric(graph.mutual.indptr, graph.mutual.indices):
            raise ValueError
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError, pa.ArrowException):
        raise source.error("it is damaged or cut off, or is not a .twg file") from None
    if options.edges in (None, graph.direction):
        return graph
    return Graph(graph.labels, graph.pairs, None, options.edges or graph.direction, mapped=mapped)


def _mapped(source: Source) -> mmap.mmap | None:
    """Map the file, unless it is packed or comes through a pipe."""
    if source.path == "-" or not Path(source.path).is_file():
        return None
    with Path(source.path).open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.read(len(MAGIC)) == MAGIC else None
