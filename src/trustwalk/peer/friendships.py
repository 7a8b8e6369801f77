"""The rules of friendship and tokens, as changes to the stored state. Nothing here touches the network.

Every step is stored before it is sent and can be repeated, so a crash only leaves something to send again.
"""

import hashlib
import secrets
import sqlite3
import time
from collections import defaultdict
from itertools import count, pairwise

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from trustwalk.errors import InputError, PeerError
from trustwalk.peer.channel import RefusedError
from trustwalk.peer.identity import Card, shown
from trustwalk.peer.messages import MOST_TOKENS, Accept, Sync
from trustwalk.peer.store import Store
from trustwalk.protocols.tokens import LIFETIME, Token, Wallet

GRACE = 14 * 86400  #: The longest that an old token lives on after an unfriending.


class Friendships:
    def __init__(self, store: Store) -> None:
        self.store, self.secret = store, Ed25519PrivateKey.from_private_bytes(store["secret"])
        self.key = self.secret.public_key().public_bytes_raw()

    def row(self, key: bytes) -> sqlite3.Row | None:
        return next(iter(self.store.run("SELECT * FROM friends WHERE key = ?", key)), None)

    def is_friend(self, key: bytes) -> bool:
        return bool(self.store.run("SELECT 1 FROM friends WHERE key = ? AND state = 'friend'", key))

    def wallet(self) -> Wallet:
        return self.store.derived(self._wallet)

    def _wallet(self) -> Wallet:
        held = defaultdict(list)
        for name, *token in self.store.run(
            "SELECT name, secret, epoch, expires FROM tokens JOIN friends ON friend = key"
        ):
            held[name].append(Token(*token))
        return Wallet(dict(held.items()))

    def revise(self, *, new_token: bool = False) -> None:
        """Sign a card of the next revision, which every friend is then due. Call it inside a transaction."""
        store = self.store
        revision = store["revision"] = (store["revision"] or 0) + 1
        store["card"] = Card(self.key, store["name"], store["address"], revision, bool(store["discovery"])).signed(
            self.secret
        )
        if new_token:
            token = Token.new(revision)
            store.run("INSERT INTO own_tokens VALUES (?, ?, ?)", token.secret, revision, int(token.expires))

    def tidy(self) -> None:
        """Renew a token that is half spent, and retire those that have expired or that no friend needs."""

        def needs() -> tuple[bool, list[int]]:
            tokens = self.store.run("SELECT epoch, expires FROM own_tokens ORDER BY epoch DESC")
            (oldest,), now = self.store.run("SELECT min(holding) FROM friends WHERE state = 'friend'")[0], time.time()
            spent = [
                old["epoch"]
                for place, (new, old) in enumerate(pairwise(tokens), 2)
                if oldest is None or new["epoch"] <= oldest or old["expires"] <= now or place >= MOST_TOKENS
            ]
            return tokens[0]["expires"] < now + LIFETIME / 2, spent

        if any(needs()):
            with self.store.changing():
                renew, spent = needs()
                for epoch in spent:
                    self.store.run("DELETE FROM own_tokens WHERE epoch = ?", epoch)
                self.revise(new_token=renew)

    def invite(self, seconds: float) -> bytes:
        with self.store.changing():
            secret = secrets.token_bytes(16)
            self.store.run(
                "INSERT INTO invitations VALUES (?, ?, NULL)", hashlib.sha256(secret).digest(), time.time() + seconds
            )
        return secret

    def begin_joining(self, invitation: bytes, signed: bytes) -> None:
        with self.store.changing():
            if (card := Card.stored(signed)).key == self.key:
                raise InputError("this is your own invitation: give it to a friend")
            if (row := self.row(card.key)) and row["state"] == "friend":
                raise InputError(f"you and {row['name']} are friends already, and an invitation is used once")
            self._add(signed, "joining", invitation)

    def settle_joining(self, key: bytes, *, accepted: bool) -> None:
        """A refusal leaves the row as leaving, in case we had been friends before and they have not yet heard."""
        change = "state = 'friend'" if accepted else "state = 'leaving', name = NULL"
        with self.store.changing():
            self.store.run(f"UPDATE friends SET {change}, invitation = NULL WHERE key = ? AND state = 'joining'", key)

    def admit(self, key: bytes, request: Accept) -> None:
        """Use up an invitation. The same friend may ask again, having missed the answer."""
        digest = hashlib.sha256(request.invitation).digest()
        if Card.checked(request.card).key != key or key == self.key:
            raise PeerError("the card is not the sender's")
        with self.store.changing():
            found = self.store.run("SELECT expires, used_by FROM invitations WHERE digest = ?", digest)
            if found and found[0]["used_by"] == key and self.is_friend(key):
                return
            if not found or found[0]["used_by"] or found[0]["expires"] < time.time():
                raise RefusedError("invitation")
            self.store.run("UPDATE invitations SET used_by = ? WHERE digest = ?", key, digest)
            self._add(request.card, "friend")

    def state_for(self, key: bytes) -> Sync:
        with self.store.reading():
            if not (row := self.row(key)) or row["state"] != "friend":
                raise RefusedError("stranger")
            return Sync(
                self.store["card"], [tuple(token) for token in self.store.run("SELECT * FROM own_tokens")], row["held"]
            )

    def take_state(self, key: bytes, state: Sync) -> None:
        """Store what a friend sent. From one whom we are joining, it also shows that they have accepted us."""
        if (card := Card.checked(state.card)).key != key:
            raise PeerError("the card is not the sender's")
        store = self.store
        with store.changing():
            if not (row := self.row(key)) or row["state"] == "leaving":
                raise RefusedError("stranger")
            if row["state"] == "joining" and state.holding:  # They still mean an earlier friendship.
                raise RefusedError("busy")
            holding = max(row["holding"], min(state.holding, store["revision"]))
            store.run("UPDATE friends SET state = 'friend', invitation = NULL, holding = ? WHERE key = ?", holding, key)
            if card.revision > row["held"]:
                store.run("UPDATE friends SET card = ?, held = ? WHERE key = ?", state.card, card.revision, key)
                store.run("DELETE FROM tokens WHERE friend = ?", key)
                for token in state.tokens:
                    store.run("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)", key, *token)
                if not card.shareable:
                    store.run("DELETE FROM introductions WHERE via = ?1 OR key = ?1", key)

    def end(self, key: bytes, *, tell: bool, since: int | None = None) -> None:
        """End a friendship, unless it is a later one than that which began `since`, and start a new epoch."""
        store = self.store
        if not self.row(key):
            return
        with store.changing():
            if not (row := self.row(key)) or since not in (None, row["since"]):
                return
            store.run("DELETE FROM friends WHERE key = ?", key)
            if tell:
                store.run("DELETE FROM allowed WHERE key = ?", key)
                store.run(
                    "INSERT INTO friends (key, card, state, since) VALUES (?, ?, 'leaving', ?)",
                    key,
                    row["card"],
                    time.time_ns(),
                )
            if row["state"] == "friend":
                store.run("UPDATE own_tokens SET expires = min(expires, ?)", int(time.time()) + GRACE)
                self.revise(new_token=True)

    def due(self) -> list[bytes]:
        """Return those who have yet to hear something."""
        unsent = "state != 'friend' OR held = 0 OR holding < (SELECT value FROM settings WHERE name = 'revision')"
        return [row[0] for row in self.store.run(f"SELECT key FROM friends WHERE {unsent}")]

    def _add(self, signed: bytes, state: str, invitation: bytes | None = None) -> None:
        card = Card.stored(signed)
        self.store.run("DELETE FROM friends WHERE key = ?", card.key)
        taken = {row[0].casefold() for row in self.store.run("SELECT name FROM friends WHERE name NOT NULL")}
        names = (shown(card.name) + f"-{number}" * (number > 1) for number in count(1))
        values = (
            card.key,
            next(name for name in names if name.casefold() not in taken),
            signed,
            state,
            time.time_ns(),
            invitation,
        )
        self.store.run(
            "INSERT INTO friends (key, name, card, state, since, invitation) VALUES (?, ?, ?, ?, ?, ?)", *values
        )
