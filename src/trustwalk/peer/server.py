"""Answering other peers, within limits."""

import asyncio
import socket
from contextlib import suppress

from trustwalk.errors import InputError, PeerError
from trustwalk.peer.channel import Channel, RefusedError, server_tls
from trustwalk.peer.courier import log
from trustwalk.peer.discovery import Discovery
from trustwalk.peer.friendships import Friendships
from trustwalk.peer.identity import split_address
from trustwalk.peer.limits import Budget, Limits
from trustwalk.peer.messages import Accept, Common, Done, Introduce, Message, Refused, Sync, Unfriend
from trustwalk.peer.store import StorageError
from trustwalk.protocols.tokens import TokenExchange

_REQUEST = Accept | Sync | Unfriend | Common | Introduce
_MOST_REQUESTS = 3  # On one connection.


class Server:
    def __init__(self, friendships: Friendships, discovery: Discovery, limits: Limits, address: str) -> None:
        self._friendships, self._discovery, self._limits, self._store = (
            friendships,
            discovery,
            limits,
            friendships.store,
        )
        self._each, self._all = Budget(limits.queries_per_peer), Budget(limits.queries)
        self._open: dict[asyncio.Task[None], bytes | None] = {}  #: Oldest first, with the key if it is a known one.
        try:
            self._tls = server_tls(friendships.secret, self._store.path.parent)
            family, *_, place = socket.getaddrinfo(*split_address(address), type=socket.SOCK_STREAM)[0]
            self._listener = socket.create_server(place, family=family, backlog=1024)
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot listen on {address}: {getattr(error, 'strerror', None) or error}") from None
        self._listener.setblocking(False)

    def close(self) -> None:
        self._listener.close()

    async def run(self) -> None:
        """When connections run out, the oldest that is not a known peer's makes way. So stalling locks nobody out."""
        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    connection, _ = await asyncio.get_running_loop().sock_accept(self._listener)
                except OSError as error:
                    log.warning("cannot accept a connection: %s", error.strerror)
                    await asyncio.sleep(0.1)
                    continue
                if len(self._open) >= self._limits.connections:
                    oldest = min(self._open, key=lambda task: self._open[task] is not None)
                    oldest.cancel()
                    del self._open[oldest]
                self._open[tasks.create_task(self._converse(connection))] = None
                await asyncio.sleep(0)

    async def _converse(self, connection: socket.socket) -> None:
        loop, task, transport = asyncio.get_running_loop(), asyncio.current_task(), None
        assert task is not None
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            protocol = asyncio.StreamReaderProtocol(reader := asyncio.StreamReader())
            transport, _ = await loop.connect_accepted_socket(
                lambda: protocol, connection, ssl=self._tls, ssl_handshake_timeout=self._limits.idle_seconds
            )
            channel = Channel(reader, asyncio.StreamWriter(transport, protocol, reader, loop), self._limits)
            await channel.greet_client(self._friendships.key)
            key = channel.context.peer_key
            known = self._friendships.is_friend(key) or bool(
                self._store.run("SELECT 1 FROM allowed WHERE key = ?", key)
            )
            crowding = sum(other == key for other in self._open.values()) >= self._limits.connections_per_peer
            if known and not crowding and task in self._open:
                self._open[task] = key
            for _ in range(_MOST_REQUESTS):
                request = await channel.receive(_REQUEST)
                allowed = not crowding and self._each.spend(key) and self._all.spend(known)
                channel.send(reply := self._reply(channel, request, known) if allowed else Refused("busy"))
                if not isinstance(reply, Done | Sync):  # The nonces serve one exchange.
                    break
            with suppress(TimeoutError):  # Closing first could cut the answer off.
                async with asyncio.timeout(self._limits.idle_seconds):
                    await reader.read(1)
        except (OSError, PeerError, InputError) as error:
            log.debug("a connection ended: %s", error)
        except Exception:  # One connection must not stop the others.
            log.exception("a connection failed")
        finally:
            self._open.pop(task, None)
            transport.abort() if transport else connection.close()

    def _reply(self, channel: Channel, request: Message, known: bool) -> Message:
        friendships, key = self._friendships, channel.context.peer_key
        try:
            match request:
                case Common():
                    return self._common(channel, request, known)
                case Introduce():
                    return self._discovery.introductions_for(key)
                case Sync():
                    friendships.take_state(key, request)
                    return friendships.state_for(key)
                case Accept():
                    friendships.admit(key, request)
                case _:
                    if not (row := friendships.row(key)) or row["state"] != "joining":
                        friendships.end(key, tell=False)
            return Done()
        except RefusedError as error:
            return Refused(error.reason)
        except PeerError:
            return Refused("unreadable")
        except StorageError as error:
            log.warning("%s", error)
            return Refused("storage")

    def _common(self, channel: Channel, request: Common, known: bool) -> Common:
        """With discovery on, a matching tag proves that the asker is a friend of a friend."""
        welcome = known or self._store["answer"] == "anyone"
        if not welcome and not self._store["discovery"]:
            raise RefusedError("private")
        exchange = TokenExchange(self._friendships.wallet(), channel.context)
        if not exchange.finish(request.tags) and not welcome:
            raise RefusedError("private")
        return self._discovery.answer(exchange.message, wanted=bool(request.coordinates))
