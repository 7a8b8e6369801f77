"""From a path or standard input to bytes."""

import codecs
import gzip
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from trustwalk.errors import InputError
from trustwalk.files import FilePath


@dataclass(frozen=True)
class Source:
    """An input's content, unpacked."""

    name: str  #: What messages call it.
    ending: str  #: The ending that tells its format, in lower case, such as `.csv`.
    data: bytes

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {problem}")

    def check_text(self) -> None:
        """Refuse anything but UTF-8 text."""
        if not self.data.isascii():
            try:
                pa.array([self.data], pa.large_binary()).cast(pa.large_string())
            except pa.ArrowInvalid:
                lines = enumerate(self.data.splitlines(), 1)
                line = next(number for number, raw in lines if raw.decode(errors="ignore").encode() != raw)
                raise self.error("this is not UTF-8 text: save it with the UTF-8 encoding", line) from None
        if (at := self.data.find(0)) >= 0:
            raise self.error("this is not UTF-8 text: it holds a zero byte", self.data.count(b"\n", 0, at) + 1)


def load(path: FilePath) -> Source:
    """Read a file, or standard input for `-`, unpacking it if it is compressed."""
    name = "standard input" if path == "-" else str(path)
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
    ending = Path(name.lower().removesuffix(".gz")).suffix
    return Source(name, ending, data.removeprefix(codecs.BOM_UTF8))
