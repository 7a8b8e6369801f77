"""A write-policy plugin for the strfry relay: it lets in the events of accounts on an allow-list."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import IO, Any

import msgspec

from trustwalk.errors import InputError
from trustwalk.files import FilePath
from trustwalk.keys import HEX_KEY, SECRET_KEY, SECRET_REFUSAL, usual_spelling

OPEN_KINDS = (3,)  #: Follow lists, so that newcomers can join the graph.
ADDRESSED_KINDS = (1059, 21059)  #: Gift wraps, which come from one-time keys.

_LONGEST_LINE = 16 << 20
_HEADER_LINES = 2
_REFUSAL = "blocked: this relay accepts only accounts in its web of trust"


def read_keys(path: FilePath) -> frozenset[str]:
    """Return the keys in a list of hex keys or npubs, one a line."""
    try:
        lines = Path(path).read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or 'it is not UTF-8 text'}") from None
    keys, above = set(), 0
    for number, line in enumerate(lines, 1):
        if HEX_KEY.fullmatch(key := usual_spelling(line.strip('\t\u00a0 ",;'))):
            keys.add(key)
        elif SECRET_KEY.search(line):
            raise InputError(f"{path}, line {number}: {SECRET_REFUSAL}")
        elif key and key[0] not in "#%" and (keys or (above := above + 1) > _HEADER_LINES or re.search(r"\w{32}", key)):
            raise InputError(f"{path}, line {number}: expected one key, as 64 hex digits or an npub")
    if not keys:
        raise InputError(f"{path} lists no keys")
    return frozenset(keys)


class WritePolicy:
    """Answers strfry's requests. A replaced list is picked up at the next one, and a bad list is ignored."""

    def __init__(
        self,
        path: FilePath,
        *,
        open_kinds: Collection[int] = OPEN_KINDS,
        addressed_kinds: Collection[int] = ADDRESSED_KINDS,
        dry_run: bool = False,
        log: Callable[[str], None],
    ) -> None:
        self._path, self._dry_run, self._log = Path(path), dry_run, log
        self._open, self._addressed = tuple(open_kinds), tuple(addressed_kinds)
        self._version, self._keys = self._stamp(), read_keys(path)

    def replies(self, requests: IO[bytes]) -> Iterator[bytes]:
        """Yield a line for each request, as soon as it is read."""
        while line := requests.readline(_LONGEST_LINE):
            whole = len(line) < _LONGEST_LINE
            while not whole and (rest := requests.readline(_LONGEST_LINE)) and not rest.endswith(b"\n"):
                pass
            if line.strip() and (reply := self.reply(line)):
                yield msgspec.json.encode(reply) + b"\n"

    def reply(self, line: bytes) -> dict[str, str] | None:
        try:
            request = msgspec.json.decode(line)
            event_id, allowed = request["event"]["id"], self._allows(request)
            if not isinstance(event_id, str):
                raise TypeError
        except (ValueError, msgspec.DecodeError, KeyError, TypeError, AttributeError, RecursionError):
            self._log("a request could not be read")
            # strfry waits until it hears an event's id again.
            if not (found := re.search(rb'"id"\s*:\s*"([0-9a-f]{64})"', line)):
                return None
            event_id, allowed = found[1].decode(), False
        if not allowed and self._dry_run:
            self._log(f"would reject event {event_id!r:.80}")
        if allowed or self._dry_run:
            return {"id": event_id, "action": "accept"}
        return {"id": event_id, "action": "reject", "msg": _REFUSAL}

    def _allows(self, request: Any) -> bool:
        self._refresh()
        event = request["event"]
        keys = [event.get("pubkey"), request.get("authed")]
        if event.get("kind") in self._addressed and isinstance(tags := event.get("tags"), list):
            keys += (tag[1] for tag in tags if isinstance(tag, list) and len(tag) > 1 and tag[0] == "p")
        return event.get("kind") in self._open or any(isinstance(key, str) and key in self._keys for key in keys)

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _refresh(self) -> None:
        if (version := self._stamp()) != self._version:
            self._version = version
            try:
                self._keys = read_keys(self._path)
                self._log(f"loaded {len(self._keys):,} keys")
            except InputError as error:
                self._log(f"keeping the last good list: {error}")
