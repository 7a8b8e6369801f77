"""A peer's state: one SQLite file that only its owner can read. Several processes may use it at once."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from trustwalk.errors import InputError

VERSION = 1
FILE_NAME = "peer.sqlite"

Derived = TypeVar("Derived")

_SCHEMA = f"""
PRAGMA user_version = {VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value);
CREATE TABLE own_tokens (secret BLOB NOT NULL, epoch INTEGER PRIMARY KEY, expires INTEGER NOT NULL);
CREATE TABLE invitations (digest BLOB PRIMARY KEY, expires INTEGER NOT NULL, used_by BLOB);
CREATE TABLE allowed (key BLOB PRIMARY KEY);
-- `state` is joining, friend or leaving. `holding` is our latest revision that they hold, and `held` theirs that we do.
CREATE TABLE friends (
    key BLOB PRIMARY KEY, name TEXT UNIQUE, card BLOB NOT NULL, state TEXT NOT NULL, since INTEGER NOT NULL,
    invitation BLOB, holding INTEGER NOT NULL DEFAULT 0, held INTEGER NOT NULL DEFAULT 0, hint BLOB, asked REAL
);
CREATE TABLE tokens (
    friend BLOB REFERENCES friends ON DELETE CASCADE, secret BLOB, epoch INTEGER, expires INTEGER,
    PRIMARY KEY (friend, secret)
);
CREATE TABLE introductions (
    via BLOB REFERENCES friends ON DELETE CASCADE, key BLOB, card BLOB NOT NULL, PRIMARY KEY (via, key)
);
CREATE INDEX introductions_by_key ON introductions (key);
CREATE TABLE coordinates (key BLOB PRIMARY KEY, vector BLOB NOT NULL, seen REAL NOT NULL);
"""


class StorageError(InputError):
    """The state cannot be read or written."""


class Store:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path.parent} holds no peer: make one with 'peer init'")
        self.path, self._changes = path, 0
        self._derived: dict[Any, tuple[Any, Any]] = {}
        with self._explained():
            self._database = sqlite3.connect(path, timeout=10, isolation_level=None)
            self._database.row_factory = sqlite3.Row
            self._database.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"
            )
        if (version := self.run("PRAGMA user_version")[0][0]) != VERSION:
            raise InputError(f"{path} is of version {version}, and this trustwalk reads version {VERSION}")

    @classmethod
    def create(cls, home: Path, fill: Callable[["Store"], None]) -> None:
        """Make the file whole or not at all, and never over another."""
        try:
            home.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=home) as folder:
                (draft := Path(folder, FILE_NAME)).touch(0o600)
                with closing(sqlite3.connect(draft)) as database:
                    database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA} PRAGMA journal_mode = WAL;")
                with closing(cls(draft)) as store, store.changing():
                    fill(store)
                os.link(draft, home / FILE_NAME)
        except FileExistsError:
            raise InputError(f"{home} is already taken: a peer's identity is never replaced") from None
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"cannot make a peer in {home}: {getattr(error, 'strerror', None) or error}") from None

    def close(self) -> None:
        self._database.close()

    def run(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._explained():
            return self._database.execute(sql, values).fetchall()

    def __getitem__(self, name: str) -> Any:
        return next((row[0] for row in self.run("SELECT value FROM settings WHERE name = ?", name)), None)

    def __setitem__(self, name: str, value: Any) -> None:
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One transaction. Nothing may be awaited inside it."""
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._changes += 1
            if self._database.in_transaction:
                self.run("ROLLBACK")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads of one moment."""
        self.run("BEGIN")
        try:
            yield
        finally:
            self._database.rollback()

    def derived(self, compute: Callable[[], Derived]) -> Derived:
        """Return `compute()`, which is called again only after this or another process has changed the state."""
        stamp = self._changes, self.run("PRAGMA data_version")[0][0]
        if self._derived.get(compute, (None,))[0] != stamp:
            self._derived[compute] = stamp, compute()
        return self._derived[compute][1]  # type: ignore[no-any-return]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise StorageError(f"cannot use {self.path}: {error}. Is the disk full, or the file damaged?") from None
