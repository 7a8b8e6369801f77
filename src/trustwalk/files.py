"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from trustwalk.errors import InputError

FilePath = str | os.PathLike[str]

_partial: set[Path] = set()


def check_writable(path: FilePath) -> None:
    """Refuse a path that `replacing` could not write, before any work is spent on it."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: its folder does not exist")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not an ordinary file")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied")


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a new file that takes the place of `path` only if the block ends well."""
    check_writable(path)
    target = Path(path).resolve()
    partial = target.with_name(f".trustwalk-{secrets.token_hex(6)}.partial")
    _partial.add(partial)
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)
        _partial.discard(partial)


def discard_partial_files() -> None:
    """Remove every unfinished output, for a process that is about to exit without unwinding."""
    for partial in list(_partial):
        partial.unlink(missing_ok=True)
