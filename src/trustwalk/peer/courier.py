"""Telling friends what they have yet to hear, now or when they return."""

import asyncio
import logging
import time
from collections.abc import Iterable
from contextlib import suppress

from trustwalk.errors import PeerError
from trustwalk.peer.channel import RefusedError, dial
from trustwalk.peer.friendships import Friendships
from trustwalk.peer.identity import Card
from trustwalk.peer.limits import Limits
from trustwalk.peer.messages import Accept, Done, Sync, Unfriend
from trustwalk.peer.store import StorageError

log = logging.getLogger("trustwalk.peer")

_AT_ONCE = 16
_POLL_SECONDS = 0.25
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 900


class Courier:
    def __init__(self, friendships: Friendships, limits: Limits) -> None:
        self._friendships, self._limits, self._slots = friendships, limits, asyncio.Semaphore(_AT_ONCE)

    async def deliver(self, key: bytes, tries: int = 1) -> None:
        """Bring one friendship up to date on both sides."""
        friendships = self._friendships
        if not (row := friendships.row(key)):
            return
        async with dial(friendships.secret, Card.stored(row["card"]), self._limits, tries=tries) as channel:
            if not (row := friendships.row(key)):  # It may have changed while we dialled.
                return
            try:
                if row["state"] == "leaving":
                    await channel.ask(Unfriend(), Done)
                    friendships.end(key, tell=False, since=row["since"])
                    return
                if row["state"] == "joining":  # No token goes out until the invitation has been honoured.
                    await channel.ask(Accept(row["invitation"], friendships.store["card"]), Done)
                    friendships.settle_joining(key, accepted=True)
                for _ in range(2):  # A second turn confirms what the first brought.
                    reply = await channel.ask(sent := friendships.state_for(key), Sync)
                    friendships.take_state(key, reply)
                    if Card.stored(reply.card).revision <= sent.holding:
                        break
            except RefusedError as error:
                if error.reason == "invitation":
                    friendships.settle_joining(key, accepted=False)
                elif error.reason == "stranger" and friendships.is_friend(key):
                    friendships.end(key, tell=False, since=row["since"])
                raise

    async def attempt(self, key: bytes) -> None:
        async with self._slots:
            try:
                await self.deliver(key)
            except (PeerError, StorageError) as error:
                log.debug("%s", error)

    async def deliver_all(self, keys: Iterable[bytes]) -> None:
        """Try each once, for a few seconds in all. What is left stays due."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._limits.idle_seconds):
                await asyncio.gather(*map(self.attempt, keys))

    async def keep_delivering(self) -> None:
        """Greet every friend, in case they had news while we were away. Then retry what is due, ever more slowly."""
        friendships, waits, busy = self._friendships, dict[bytes, tuple[object, float, float]](), set[bytes]()
        greet = [row[0] for row in friendships.store.run("SELECT key FROM friends")]

        async def attempt(key: bytes, stamp: object, wait: float) -> None:
            await self.attempt(key)
            waits[key] = stamp, time.monotonic() + wait, min(2 * wait, _LONGEST_WAIT)
            busy.discard(key)

        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    friendships.tidy()
                    due, revision = {*greet, *friendships.store.derived(friendships.due)}, friendships.store["revision"]
                    waits, greet = {key: wait for key, wait in waits.items() if key in due}, []
                    for key in due - busy:
                        stamp, when, wait = waits.get(key, (revision, 0, _FIRST_WAIT))
                        if stamp != revision or when <= time.monotonic():
                            busy.add(key)
                            tasks.create_task(attempt(key, revision, wait))
                except StorageError as error:
                    log.warning("%s", error)
                    await asyncio.sleep(self._limits.idle_seconds)
                await asyncio.sleep(_POLL_SECONDS)
