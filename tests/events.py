"""Nostr and Jetstream messages for the tests."""

import hashlib
import json

import bech32
from coincurve import PrivateKey


def secret(name):
    return PrivateKey(hashlib.sha256(name.encode()).digest())


def key(name):
    return secret(name).public_key_xonly.format().hex()


def encoded(name, prefix="npub"):
    return bech32.bech32_encode(prefix, bech32.convertbits(bytes.fromhex(key(name)), 8, 5))


def event(author, time, tags, kind=3, content=""):
    """A signed event. `tags` may be a string, of the names to follow."""
    tags = [["p", key(name)] for name in tags] if isinstance(tags, str) else tags
    text = json.dumps([0, key(author), time, kind, tags, content], separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(text.encode()).digest()
    signed = {"id": digest.hex(), "sig": secret(author).sign_schnorr(digest, bytes(32)).hex()}
    return {"pubkey": key(author), "created_at": time, "kind": kind, "tags": tags, "content": content, **signed}


def dump(*messages):
    return "".join(json.dumps(message) + "\n" for message in messages).encode()


def follow(who, rkey, whom=None, version=1):
    """A Jetstream message that creates a follow or, without `whom`, deletes it."""
    commit = {"collection": "app.bsky.graph.follow", "rkey": rkey, "operation": "create" if whom else "delete"}
    if whom:
        commit["record"] = {"subject": f"did:plc:{whom}"}
    return message(who, "commit", version, **(commit if version == 2 else {"commit": commit}))


def message(who, kind, version, **fields):
    if version == 1:
        return {"did": f"did:plc:{who}", "kind": kind, **fields}
    payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "did": f"did:plc:{who}", **fields}
    return {"$type": "message", "payload": payload}
