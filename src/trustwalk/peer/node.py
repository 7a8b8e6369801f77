"""The peer, as an app uses it."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from trustwalk.errors import InputError, PeerError, check_choice
from trustwalk.files import FilePath
from trustwalk.peer.channel import UnreachableError
from trustwalk.peer.courier import Courier, log
from trustwalk.peer.discovery import Discovery, Suggestion
from trustwalk.peer.friendships import Friendships
from trustwalk.peer.identity import (
    CARD_PREFIX,
    INVITE_PREFIX,
    LONGEST_NAME,
    Card,
    from_text,
    shown,
    split_address,
    to_text,
)
from trustwalk.peer.limits import Limits
from trustwalk.peer.server import Server
from trustwalk.peer.store import FILE_NAME, Store

INVITATION_SECONDS = 7 * 86400
ROUND_SECONDS = 60


@dataclass(frozen=True)
class Friend:
    name: str
    card: str
    pending: bool  #: Their answer to our acceptance has not come yet.


class Peer:
    """The peer whose state lies in the folder `home`. Every method works whether or not it is being served."""

    def __init__(self, home: FilePath, limits: Limits | None = None) -> None:
        self._store, self._limits = Store(Path(home, FILE_NAME)), limits or Limits()
        self._friendships = Friendships(self._store)
        self._courier, self._discovery = (
            Courier(self._friendships, self._limits),
            Discovery(self._friendships, self._limits),
        )

    @classmethod
    def create(
        cls,
        home: FilePath,
        name: str,
        *,
        address: str | None = None,
        answer: str = "friends",
        limits: Limits | None = None,
    ) -> Self:
        """Make a new identity. By default it takes a free port on loopback, and answers friends and allowed cards."""
        check_choice("answer", answer, ("friends", "anyone"))
        if not name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
            raise InputError(f"a name needs 1 to {LONGEST_NAME} printable characters")
        if address is None:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                address = f"127.0.0.1:{probe.getsockname()[1]}"
        split_address(address)

        def fill(store: Store) -> None:
            store["name"], store["address"], store["answer"] = name, address, answer
            store["secret"], store["hint_seed"] = secrets.token_bytes(32), secrets.token_bytes(32)
            Friendships(store).revise(new_token=True)

        Store.create(Path(home), fill)
        return cls(home, limits)

    def close(self) -> None:
        self._store.close()

    @property
    def card(self) -> str:
        """The signed public card, as one line."""
        return to_text(CARD_PREFIX, self._store["card"])

    @property
    def address(self) -> str:
        return str(self._store["address"])

    def friends(self) -> list[Friend]:
        rows = self._store.run("SELECT name, card, state FROM friends WHERE name NOT NULL ORDER BY name")
        return [Friend(name, to_text(CARD_PREFIX, card), state == "joining") for name, card, state in rows]

    def invite(self, seconds: float = INVITATION_SECONDS) -> str:
        """Return a secret line that makes whoever accepts it first a friend."""
        if not 0 < seconds <= 366 * 86400:
            raise InputError("an invitation must last from a moment to a year")
        return to_text(INVITE_PREFIX, self._friendships.invite(seconds) + self._store["card"])

    async def accept(self, invitation: str) -> str:
        """Take up an invitation, and return the new friend's local name."""
        data = from_text(invitation, INVITE_PREFIX, "invitation", 16)
        self._friendships.begin_joining(data[:16], data[16:])
        key = Card.stored(data[16:]).key
        try:
            await self._courier.deliver(key, self._limits.tries)
        except PeerError as error:
            if isinstance(error, UnreachableError):
                self._friendships.settle_joining(key, accepted=False)
            if not self._friendships.is_friend(key):
                raise
        if not (row := self._friendships.row(key)) or row["state"] != "friend":
            raise PeerError("the friendship ended before it was confirmed")
        return str(row["name"])

    async def unfriend(self, name: str) -> None:
        """End a friendship, and tell those who can be reached. The rest hear when both sides are next served."""
        if not (found := self._named(name)):
            raise InputError(f"you have no friend named {shown(name)!r}: 'peer friends' lists them")
        self._friendships.end(found.key, tell=True)
        await self._courier.deliver_all(sorted(self._friendships.due(), key=found.key.__ne__))

    def allow(self, card: str, *, allowed: bool = True) -> None:
        """Answer this card's owner although it is not a friend, or stop doing so."""
        with self._store.changing():
            change = "INSERT OR IGNORE INTO allowed VALUES (?)" if allowed else "DELETE FROM allowed WHERE key = ?"
            self._store.run(change, Card.parse(card).key)

    async def common(self, other: str) -> list[str]:
        """Return the local names of the friends shared with a card's owner, or with a friend named so."""
        if not (card := None if CARD_PREFIX in other else self._named(other)):
            card = Card.parse(other)
            if row := self._friendships.row(card.key):
                card = max(card, Card.stored(row["card"]), key=lambda one: one.revision)
        shared, _ = await self._discovery.measure(card, passed_on=False)
        return sorted(shared)

    async def announce(self, address: str) -> None:
        """Sign a card with a new address, and tell friends."""
        split_address(address)
        await self._revise(address=address)

    async def set_discovery(self, on: bool, *, private_addresses: bool = False) -> None:
        """With discovery on, friends pass our card on, and their friends get our coordinates and answers.

        Cards that are passed on to us are dialled only at public addresses, unless `private_addresses`.
        """
        await self._revise(discovery=on, private_addresses=on and private_addresses)

    async def discover(self) -> None:
        """Run one round of discovery now."""
        await self._discovery.round()

    async def suggest(self, count: int = 10, *, confirm: int = 0) -> list[Suggestion]:
        """Rank friends of friends by common friends. The first `confirm` also get an exact exchange."""
        return await self._discovery.suggest(count, confirm)

    @asynccontextmanager
    async def serving(
        self, *, listen: str | None = None, round_seconds: float | None = ROUND_SECONDS
    ) -> AsyncIterator[Self]:
        """Answer peers, keep friends up to date and run discovery, for as long as the block lasts.

        `listen` replaces the card's address, as behind a router. With no `round_seconds`, call `discover` yourself.
        """
        with closing(Server(self._friendships, self._discovery, self._limits, listen or self.address)) as server:
            jobs = [
                server.run(),
                self._courier.keep_delivering(),
                *([self._rounds(round_seconds)] if round_seconds else []),
            ]
            tasks = [asyncio.create_task(job) for job in jobs]
            try:
                yield self
            finally:
                for task in tasks:
                    task.cancel()
                for outcome in await asyncio.gather(*tasks, return_exceptions=True):
                    if isinstance(outcome, Exception):
                        raise outcome

    async def _rounds(self, seconds: float) -> None:
        while True:
            await asyncio.sleep(seconds)
            try:
                if self._store["discovery"]:
                    await self.discover()
            except (InputError, PeerError) as error:
                log.warning("%s", error)

    async def _revise(self, **settings: object) -> None:
        store = self._store
        with store.changing():
            for name, value in settings.items():
                store[name] = value
            if not store["discovery"]:
                store["coordinates"] = store["rounds"] = None
                for change in (
                    "DELETE FROM introductions",
                    "DELETE FROM coordinates",
                    "UPDATE friends SET hint = NULL, asked = NULL",
                ):
                    store.run(change)
            self._friendships.revise()
        await self._courier.deliver_all(self._friendships.due())

    def _named(self, name: str) -> Card | None:
        rows = self._store.run("SELECT name, card FROM friends WHERE name NOT NULL")
        return next((Card.stored(card) for known, card in rows if known.casefold() == name.strip().casefold()), None)
