"""FDist live: meeting friends of friends, measuring counts with them, and moving one's coordinates."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from trustwalk.errors import InputError, PeerError
from trustwalk.peer.channel import RefusedError, dial
from trustwalk.peer.friendships import Friendships
from trustwalk.peer.identity import CARD_PREFIX, Card, shown, to_text
from trustwalk.peer.limits import Limits
from trustwalk.peer.messages import MOST_CARDS, MOST_NEWS, Common, Introduce, Introductions
from trustwalk.protocols import coordinates
from trustwalk.protocols.exchange import Array
from trustwalk.protocols.tokens import TokenExchange

_NEW_FRIENDS = 32  # Asked for introductions in one round, beside the one asked longest ago.
_AT_ONCE = 4
_MOST_COORDINATES = 5000


@dataclass(frozen=True)
class Suggestion:
    name: str
    estimate: float
    introduced_by: list[str]
    card: str
    count: int | None = None  #: Exact, if it was confirmed.


class Discovery:
    def __init__(self, friendships: Friendships, limits: Limits) -> None:
        self._friendships, self._store, self._limits = friendships, friendships.store, limits
        self._rng, self._slots = np.random.default_rng(), asyncio.Semaphore(_AT_ONCE)

    def _shareable(self) -> dict[bytes, bytes]:
        rows = self._store.run("SELECT key, card FROM friends WHERE state = 'friend' AND held > 0 ORDER BY asked")
        return {key: card for key, card in rows if Card.stored(card).shareable}

    def introductions_for(self, key: bytes) -> Introductions:
        """Return the cards of the friends who agreed to be passed on."""
        if not self._friendships.is_friend(key) or not self._store["discovery"]:
            raise RefusedError("discovery")
        cards, size = list[bytes](), 0
        for other, card in (shareable := self._store.derived(self._shareable)).items():
            if (
                other != key
                and len(cards) < MOST_CARDS
                and (size := size + len(card) + 8) < self._limits.frame_bytes - 256
            ):
                cards.append(card)
        hint = coordinates.hints(np.array([len(shareable)]), np.random.default_rng(list(self._store["hint_seed"])))
        return Introductions(cards, coordinates.encode(hint))

    def answer(self, tags: bytes, *, wanted: bool) -> Common:
        """Add our coordinates to an answer, and those of a few peers that we have met."""
        if not (wanted and self._store["discovery"] and (own := self._store["coordinates"])):
            return Common(tags)
        some = "SELECT rowid FROM coordinates ORDER BY random() LIMIT ?"
        met = self._store.run(f"SELECT key, vector FROM coordinates WHERE rowid IN ({some})", MOST_NEWS)
        return Common(tags, coordinates.encode(_vector(own)), [tuple(row) for row in met])

    async def measure(self, card: Card, *, passed_on: bool, own: bytes = b"") -> tuple[set[Any], Common]:
        """Run one `tokens` exchange, and return the shared friends' names with the whole answer."""
        public_only, tries = passed_on and not self._store["private_addresses"], 1 if passed_on else self._limits.tries
        async with dial(self._friendships.secret, card, self._limits, public_only=public_only, tries=tries) as channel:
            exchange = TokenExchange(self._friendships.wallet(), channel.context)
            answer = await channel.ask(Common(exchange.message, own), Common)
            return exchange.finish(answer.tags), answer

    async def round(self) -> None:
        store = self._store
        if not store["discovery"]:
            raise InputError("discovery is off: 'peer discovery on' says what it gives away, and turns it on")
        friends, new = self._shareable(), {row[0] for row in store.run("SELECT key FROM friends WHERE asked IS NULL")}
        stalest = [key for key in friends if key not in new][:1]
        await asyncio.gather(
            *(
                self._ask(Card.stored(friends[key]))
                for key in [*[key for key in friends if key in new][:_NEW_FRIENDS], *stalest]
            )
        )
        if not (hints := [row[0] for row in store.run("SELECT hint FROM friends WHERE hint NOT NULL")]):
            return
        start = coordinates.begin(
            coordinates.decode(b"".join(hints), len(hints)).sum(axis=0, keepdims=True), np.array([len(friends)])
        )
        own, done = _vector(store["coordinates"]) if store["coordinates"] else start, store["rounds"] or 0
        # A row is one path of two hops, so whoever shares more friends is met more often.
        chosen = store.run("SELECT card FROM introductions ORDER BY random() LIMIT ?", coordinates.NEIGHBOURS)
        meetings = [
            meeting for meeting in await asyncio.gather(*(self._meet(row[0], own) for row in chosen)) if meeting
        ]
        news = {key: vector for _, _, answer in meetings for key, vector in answer.news if key != self._friendships.key}
        strangers = [
            (vector, 0)
            for key, vector in news.items()
            if not store.run("SELECT 1 FROM introductions WHERE key = ? LIMIT 1", key)
        ]
        samples = [*((answer.coordinates, count) for _, count, answer in meetings), *strangers[: coordinates.STRANGERS]]
        if samples:
            order, (vectors, counts) = self._rng.permutation(len(samples)), zip(*samples, strict=True)
            theirs = coordinates.decode(b"".join(vectors), len(vectors))
            own = coordinates.update(own, theirs[order, None], np.array(counts)[order, None], done)
        with store.changing():
            if store["discovery"]:
                store["coordinates"], store["rounds"] = own.astype("<f4").tobytes(), done + bool(samples)
                for key, _, answer in meetings:
                    store.run(
                        "INSERT OR REPLACE INTO coordinates VALUES (?, ?, ?)", key, answer.coordinates, time.time()
                    )
                oldest = "SELECT key FROM coordinates ORDER BY seen DESC LIMIT -1 OFFSET ?"
                store.run(f"DELETE FROM coordinates WHERE key IN ({oldest})", _MOST_COORDINATES)

    async def _ask(self, friend: Card) -> None:
        store, reply, cards = self._store, None, {}
        with suppress(PeerError):
            async with self._slots, dial(self._friendships.secret, friend, self._limits) as channel:
                answer = await channel.ask(Introduce(), Introductions)
            coordinates.decode(answer.hint)
            for signed in answer.cards:
                known = store.run(
                    "SELECT 1 FROM introductions WHERE key = ? AND card = ? LIMIT 1", Card.stored(signed).key, signed
                )
                if (
                    card := Card.stored(signed) if known else Card.checked(signed)
                ).shareable and card.key != self._friendships.key:
                    cards[card.key] = signed
            reply = answer
        with store.changing():
            store.run("UPDATE friends SET asked = ? WHERE key = ?", time.time(), friend.key)
            if reply and store["discovery"] and self._friendships.is_friend(friend.key):
                store.run("UPDATE friends SET hint = ? WHERE key = ?", reply.hint, friend.key)
                store.run("DELETE FROM introductions WHERE via = ?", friend.key)
                for key, signed in cards.items():
                    store.run("INSERT INTO introductions VALUES (?, ?, ?)", friend.key, key, signed)

    async def _meet(self, signed: bytes, own: Array) -> tuple[bytes, int, Common] | None:
        with suppress(PeerError):
            async with self._slots:
                shared, answer = await self.measure(
                    card := Card.stored(signed), passed_on=True, own=coordinates.encode(own)
                )
            for vector in (answer.coordinates, *(vector for _, vector in answer.news)):
                coordinates.decode(vector)
            return card.key, len(shared), answer
        return None

    async def suggest(self, count: int, confirm: int) -> list[Suggestion]:
        """Rank by coordinates, though never under the number of friends who made the introduction."""
        store, found = self._store, dict[bytes, tuple[bytes, list[str]]]()
        if not store["rounds"]:
            await self.round()
        new = "key NOT IN (SELECT key FROM friends)"
        for key, card, name in store.run(
            f"SELECT key, card, (SELECT name FROM friends WHERE key = via) FROM introductions WHERE {new}"
        ):
            found.setdefault(key, (card, []))[1].append(name)
        vectors, own = (
            {row[0]: row[1] for row in store.run("SELECT key, vector FROM coordinates")},
            store["coordinates"],
        )

        def estimate(key: bytes) -> float:
            guess = (
                coordinates.estimate(_vector(own), coordinates.decode(vectors[key]))[0] if own and key in vectors else 0
            )
            return round(max(float(guess), len(found[key][1])), 2)

        async def suggestion(place: int, key: bytes) -> Suggestion:
            (signed, names), exact = found[key], None
            if place < confirm:
                with suppress(PeerError):
                    async with self._slots:
                        exact = len((await self.measure(Card.stored(signed), passed_on=True))[0])
            return Suggestion(
                shown(Card.stored(signed).name), estimate(key), sorted(names), to_text(CARD_PREFIX, signed), exact
            )

        best = sorted(found, key=estimate, reverse=True)[:count]
        ranked = await asyncio.gather(*(suggestion(*pair) for pair in enumerate(best)))
        return sorted(ranked, key=lambda one: -(one.estimate if one.count is None else one.count))


def _vector(stored: bytes) -> Array:
    return np.frombuffer(stored, "<f4")[None]
