"""Bluesky's Jetstream, in both versions: the follow records that stand at the end of a dump."""

from collections import Counter, defaultdict

import msgspec
import numpy as np
import pyarrow as pa

from trustwalk.formats.header import ReadOptions
from trustwalk.formats.messages import messages
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import Labels, number_ids

_FOLLOW = "app.bsky.graph.follow"


class Record(msgspec.Struct, gc=False):
    subject: object = None


class Account(msgspec.Struct, gc=False):
    status: str | None = None


class Message(msgspec.Struct, gc=False):
    """Version 1 nests a `commit`. Version 2 wraps a `payload`, with the commit's fields in it."""

    did: str = ""
    kind: str = ""
    type: str = msgspec.field(name="$type", default="")
    payload: "Message | None" = None
    commit: "Message | None" = None
    account: Account | None = None
    collection: str = ""
    operation: str = ""
    rkey: str = ""
    record: Record | None = None


def read_jetstream(source: Source, options: ReadOptions) -> Graph:
    records: dict[str, dict[str, str]] = defaultdict(dict)
    accounts: dict[str, str] = {}  # Each id once in memory.
    skipped: Counter[str] = Counter()
    for wrapped in messages(source, Message):
        if wrapped is None or not (message := wrapped.payload or wrapped).did.startswith("did:"):
            skipped["lines_without_an_event"] += 1
            continue
        did, commit = message.did, message.commit or message
        subject = commit.record and commit.record.subject
        if "sync" in (message.kind, message.type.rpartition("#")[2]) or (
            message.account and message.account.status == "deleted"
        ):
            records.pop(did, None)
        elif commit.collection != _FOLLOW:
            skipped["other_events"] += 1
        elif commit.operation == "delete":
            skipped["deletes_of_unseen_follows"] += records[did].pop(commit.rkey, None) is None
        elif (
            commit.operation in ("create", "update")
            and commit.rkey
            and isinstance(subject, str)
            and subject.startswith("did:")
        ):
            records[accounts.setdefault(did, did)][commit.rkey] = accounts.setdefault(subject, subject)
        else:
            skipped["bad_records"] += 1
    if not accounts:
        raise source.error(f"it holds no record of {_FOLLOW}")
    records = {did: held for did, held in records.items() if held}
    columns = list(accounts), list(records), [subject for held in records.values() for subject in held.values()]
    ids, (_, owners, targets) = number_ids(*(pa.chunked_array([column], pa.large_string()) for column in columns))
    sources = np.repeat(owners, [len(held) for held in records.values()])
    return Graph.from_nodes(Labels(ids), sources, targets, edges=options.edges or "follows", skipped=skipped)
