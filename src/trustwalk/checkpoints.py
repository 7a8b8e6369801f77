"""Finished pieces of a long run, kept until it ends so that it can go on after an interruption.

A checkpoint is only a cache. One that cannot be written or read costs time, and nothing else.
"""

import hashlib
import logging
import secrets
import shutil
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np

from trustwalk.kernels.chains import Array

VERSION = 1

_KEPT_SECONDS = 14 * 86400
_LEAST_FREE = 2 << 30

log = logging.getLogger("trustwalk.checkpoints")


class Checkpoint:
    """Named sequences of arrays, in a folder named for all that they depend on. With no folder, nothing is kept."""

    def __init__(self, parent: Path | None = None, *inputs: object) -> None:
        self._folder, self._resumed = None, False
        if parent is not None:
            digest = hashlib.sha256(repr((VERSION, version("trustwalk"), np.__version__, inputs)).encode())
            self._folder = parent / f"run-{digest.hexdigest()[:32]}"
            with suppress(OSError):
                for old in parent.glob("run-" + "[0-9a-f]" * 32):
                    if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                        shutil.rmtree(old)

    def load(self, name: str) -> Iterator[Array] | None:
        """Return a piece that was kept whole, or None."""
        if self._folder is None:
            return None
        try:
            archive = zipfile.ZipFile(self._folder / name)
            if archive.testzip() is not None:
                return None
        except Exception:  # It is missing, or damaged in any of many ways.
            return None
        if not self._resumed:
            self._resumed = True
            log.info("resuming from the checkpoint in %s", self._folder)
        return (np.lib.format.read_array(archive.open(member)) for member in archive.namelist())

    def keeping(self, name: str, arrays: Iterable[Array]) -> Iterator[Array]:
        """Pass arrays on, and keep them once the last has passed."""
        archive = None
        if self._folder is not None:
            with suppress(OSError):
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                if shutil.disk_usage(self._folder).free > _LEAST_FREE:
                    archive = zipfile.ZipFile(draft := self._folder / f"{name}.{secrets.token_hex(4)}", "w")
        for array in arrays:
            if archive is not None:
                try:
                    with archive.open(str(len(archive.filelist)), "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, array)
                except OSError:
                    archive = None
            yield array
            del array
        if archive is not None:
            with suppress(OSError):
                archive.close()
                draft.replace(draft.with_name(name))

    def keep(self, name: str, arrays: Iterable[Array]) -> list[Array]:
        return list(self.keeping(name, arrays))

    def discard(self) -> None:
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
