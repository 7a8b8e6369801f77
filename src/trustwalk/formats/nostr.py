"""Nostr event dumps (NIP-01, 02 and 09): each author's newest follow list that is valid and not deleted."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from trustwalk.formats.header import ReadOptions
from trustwalk.formats.messages import messages
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import Labels, number_ids
from trustwalk.jobs import Job
from trustwalk.kernels.tags import KEY, find_followed
from trustwalk.keys import HEX_KEY

_FOLLOWS, _DELETE = 3, 5
_BATCH_BYTES = 4 << 20


class Event(msgspec.Struct, gc=False):
    pubkey: str
    created_at: int
    kind: int
    tags: msgspec.Raw
    id: str = ""
    sig: str = ""
    content: msgspec.Raw = msgspec.Raw(b'""')


def read_nostr(source: Source, options: ReadOptions) -> Graph:
    skipped: Counter[str] = Counter()
    kept: dict[int, dict[str, list[Event]]] = {_FOLLOWS: defaultdict(list), _DELETE: defaultdict(list)}
    for event in _events(source):
        if event is None or not HEX_KEY.fullmatch(event.pubkey) or memoryview(event.tags)[0] != ord("["):
            skipped["lines_without_an_event"] += 1
        elif event.kind in kept:
            kept[event.kind][event.pubkey].append(event)
        else:
            skipped["other_events"] += 1
    job, lists = Job("Reading events", len(kept[_FOLLOWS]), None), kept.pop(_FOLLOWS)

    def choose(authors: list[str]) -> tuple[list[str], list[int], pa.Array, Counter[str]]:
        counts: Counter[str] = Counter()
        found = {
            name: _standing(lists.pop(name), kept[_DELETE].get(name, []), options.verify, counts) for name in authors
        }
        tags = {name: text for name, text in found.items() if text is not None}
        text, sizes = np.frombuffer(b"".join(tags.values()), np.uint8), np.zeros(len(tags), np.int64)
        keys = np.empty(len(text), np.uint8)
        counts["bad_tags"] = find_followed(text, keys, sizes)
        job.done += len(authors)
        followed = pa.Array.from_buffers(pa.binary(KEY), sizes.sum(), [None, pa.py_buffer(keys)])
        return list(tags), sizes.tolist(), followed, counts

    authors, sizes, followed = [], [], []
    for some, counts, keys, more in job.map(choose, _batches(lists)):
        authors += some
        sizes += counts
        followed.append(keys)
        skipped.update(more)
    if not authors:
        hint = " If your relay has checked the signatures, give --no-verify." if skipped["forged_events"] else ""
        raise source.error(f"it holds no valid follow list (a Nostr event of kind 3).{hint}")
    ids, (owners, targets) = number_ids(pa.chunked_array([authors], pa.binary(KEY)), pa.chunked_array(followed))
    labels = Labels(ids.cast(pa.large_binary()).cast(pa.large_string()))
    counted = dict(sorted(skipped.items()))
    return Graph.from_nodes(
        labels, np.repeat(owners, sizes), targets, edges=options.edges or "follows", skipped=counted
    )


def _events(source: Source) -> Iterator[Event | None]:
    for message in messages(source, Event | list[msgspec.Raw]):
        if not isinstance(message, list):
            yield message
            continue
        try:
            yield msgspec.json.decode(message[-1], type=Event) if message[:1] == [msgspec.Raw(b'"EVENT"')] else None
        except (msgspec.DecodeError, UnicodeDecodeError):
            yield None


def _batches(lists: dict[str, list[Event]]) -> list[list[str]]:
    batches: dict[int, list[str]] = defaultdict(list)
    size = 0
    for author, events in lists.items():
        size += len(events[0].tags)
        batches[size // _BATCH_BYTES].append(author)
    return list(batches.values())


def _standing(lists: list[Event], deletes: list[Event], verify: bool, counts: Counter[str]) -> Any:
    """Return the tags of one author's standing list, or None if nothing shows that the author exists.

    Only an event that would count is checked.
    """
    deleted_ids, deleted_until = defaultdict(list), []
    for delete in deletes:
        for tag in _plain(delete.tags):
            if isinstance(tag, list) and len(tag) > 1 and isinstance(tag[1], str):
                if tag[0] == "e":
                    deleted_ids[tag[1]].append(delete)
                elif tag[:2] == ["a", f"{_FOLLOWS}:{delete.pubkey}:"]:
                    deleted_until.append(delete)
    verdicts: dict[int, bool] = {}

    def holds(event: Event) -> bool:
        if verify and id(event) not in verdicts:
            verdicts[id(event)] = _is_signed(event)
            counts["forged_events"] += not verdicts[id(event)]
        return verdicts.get(id(event), True)

    deleted_until.sort(key=lambda delete: -delete.created_at)
    until, emptied = None, False
    for place, event in enumerate(
        sorted(lists, key=lambda event: (-event.created_at, event.id, bytes(event.tags) if len(lists) > 1 else b"")), 1
    ):
        while until is None and deleted_until and deleted_until[0].created_at >= event.created_at:
            until = delete if holds(delete := deleted_until.pop(0)) else None
        if until is not None or any(map(holds, deleted_ids.get(event.id, ()))):
            counts["deleted_lists"] += 1
            emptied = True
        elif holds(event):
            counts["older_lists"] += len(lists) - place
            return event.tags
    return b"[]" if emptied else None


def _plain(text: msgspec.Raw) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return []


def _is_signed(event: Event) -> bool:
    from coincurve import PublicKeyXOnly

    text = msgspec.json.encode(
        [0, event.pubkey, event.created_at, event.kind, _plain(event.tags), _plain(event.content)]
    )
    digest = hashlib.sha256(text).digest()
    if digest.hex() != event.id:  # NIP-01 leaves most control characters bare, though most clients escape them.
        bare = re.sub(
            rb"\\(?:u00([01][0-9a-f])|.)", lambda match: bytes([int(match[1], 16)]) if match[1] else match[0], text
        )
        digest = hashlib.sha256(bare).digest()
    try:
        return digest.hex() == event.id and PublicKeyXOnly(bytes.fromhex(event.pubkey)).verify(
            bytes.fromhex(event.sig), digest
        )
    except ValueError:
        return False
