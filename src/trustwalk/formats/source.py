"""From a path or standard input to bytes, unpacked and within limits."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from trustwalk.errors import InputError
from trustwalk.files import FilePath
from trustwalk.formats.workbook import workbook_text

LONGEST_LINE = 64 << 20
FREELY_UNPACKED, MOST_UNPACKING = (
    256 << 20,
    200,
)  #: Beyond the first, content is at most this many times its packed size.

_BLOCK = 4 << 20
_PACKINGS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    **{b"BZh%d1AY" % n: bz2.open for n in range(1, 10)},
}
_PACKED_ENDINGS = (".gz", ".bz2", ".xz", ".zip")
_UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError, ValueError)


class Source:
    """An input, which can be read once: as `data`, `text()` or `lines()`. `head` is its first block."""

    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.name = "standard input" if path == "-" else str(path)  #: What messages call it.
        self._file_name = Path(self.name).name.lower()
        rest = self._read()
        self.head = next(rest, b"").removeprefix(codecs.BOM_UTF8)
        self._blocks: Iterator[bytes] = chain([self.head], rest)

    @property
    def ending(self) -> str:
        """The ending that tells the format, in lower case, such as `.csv`."""
        name = Path(self._file_name)
        return (Path(name.stem) if name.suffix in _PACKED_ENDINGS else name).suffix

    @cached_property
    def data(self) -> bytes:
        whole = io.BytesIO()
        whole.writelines(self._blocks)
        return whole.getvalue()

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {problem}")

    def text(self) -> bytes:
        """Return `data`, unless it is not lines of UTF-8 text."""
        self._refuse_zero(self.head)
        self._blocks = self._short_lines(self._blocks)
        self._refuse_zero(self.data)
        if not self.data.isascii():
            try:
                pa.array([self.data], pa.large_binary()).cast(pa.large_string())
            except pa.ArrowInvalid:
                lines = enumerate(self.data.splitlines(), 1)
                line = next(number for number, raw in lines if raw.decode(errors="ignore").encode() != raw)
                raise self.error("this is not UTF-8 text: save it with the UTF-8 encoding", line) from None
        return self.data

    def lines(self) -> Iterator[bytes]:
        """Yield each line with its end, holding only a block in memory."""
        rest = b""
        for block in self._short_lines(self._blocks):
            whole = list(io.BytesIO(block)) if b"\n" in block else block.splitlines(keepends=True)
            if whole:
                whole[0] = rest + whole[0]
                rest = b"" if whole[-1].endswith(b"\n") else whole.pop()
            yield from whole
        if rest:
            yield rest

    def check_unpacked(self, size: int, packed: int) -> None:
        if size > FREELY_UNPACKED + MOST_UNPACKING * packed:
            raise self.error(f"it unpacks to over {MOST_UNPACKING} times its size, which is past the limit")

    def _refuse_zero(self, data: bytes) -> None:
        if (at := data.find(0)) >= 0:
            line = data.count(b"\n", 0, at) + 1
            raise self.error(
                "this is not UTF-8 text, since it holds a zero byte: save it with the UTF-8 encoding", line
            )

    def _short_lines(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        run, seen = 0, 0
        for block in blocks:
            end = block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
            run, seen = (0 if end else run) + len(block) - end, seen + len(block)
            if run > LONGEST_LINE:
                raise self.error(f"the line at byte {seen - run + 1:,} is past the limit of {LONGEST_LINE >> 20} MB")
            yield block

    def _read(self) -> Iterator[bytes]:
        try:
            with self._open() as (packed, stream):
                size = 0
                while block := stream.read(_BLOCK):
                    size += len(block)
                    if stream is not packed:
                        self.check_unpacked(size, packed.tell())
                    yield block
        except InputError:
            raise
        except _UNREADABLE as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut off ({error})"
            raise InputError(f"cannot read {self.name}: {cause}") from None

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yield the file, and its content."""
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if self.path == "-" else stack.enter_context(Path(self.path).open("rb"))
            if not file.seekable():
                file = io.BufferedReader(file)
                start = file.peek(8)[:8]
            else:
                start = file.read(8)
                file.seek(-len(start), io.SEEK_CUR)
            unpack = next((unpack for magic, unpack in _PACKINGS.items() if start.startswith(magic)), None)
            if unpack is None and not start.startswith(b"PK\3\4"):
                yield file, file
                return
            if not file.seekable():
                file = io.BytesIO(file.read())
            yield file, stack.enter_context(unpack(file) if unpack else self._member(file))

    def _member(self, file: IO[bytes]) -> IO[bytes]:
        """Return the one file in a zip, or a workbook's sheet as CSV."""
        archive = zipfile.ZipFile(file)
        for member in archive.infolist():
            self.check_unpacked(member.file_size, member.compress_size)
        if "xl/workbook.xml" in archive.namelist():
            return io.BytesIO(workbook_text(file))
        asides = ("readme", "license", ".", "meta.")
        files = [Path(name) for name in archive.namelist() if not name.endswith("/")]
        files = [path for path in files if not path.name.lower().startswith(asides)]
        if len(files) > 1:  # Published graphs often come with a note in a `.txt` file.
            files = [path for path in files if path.suffix.lower() != ".txt"] or files
        if len(files) != 1:
            raise self.error(f"expected one file in the zip, and found {len(files)}: unpack the one that you mean")
        self._file_name = files[0].name.lower()
        return archive.open(files[0].as_posix())
