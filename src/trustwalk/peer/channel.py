"""A connection whose ends have both proved who they are."""

import asyncio
import ipaddress
import socket
import ssl
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from trustwalk.errors import InputError, PeerError
from trustwalk.peer.identity import Card, certificate, certified_key, is_signed, shown, split_address, unpacked
from trustwalk.peer.limits import Limits
from trustwalk.peer.messages import REASONS, VERSION, Challenge, Hello, Message, Refused
from trustwalk.protocols.exchange import Context

_GREETING_BYTES = 256
_HELLO_LABEL = b"trustwalk hello 1"


class UnreachableError(PeerError):
    """Nothing was sent."""


class RefusedError(PeerError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"the peer refused: {REASONS.get(reason, 'it gave no known reason')}")
        self.reason = reason


class Channel:
    """Frames of MessagePack inside TLS, each after its length in four bytes."""

    context: Context  #: Both keys and both nonces, once the greeting is over.

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, limits: Limits) -> None:
        self._reader, self.writer, self._limits = reader, writer, limits

    def send(self, *messages: Message) -> None:
        frames = map(msgspec.msgpack.encode, messages)
        self.writer.write(b"".join(len(frame).to_bytes(4) + frame for frame in frames))

    async def receive(self, kind: Any, most: int | None = None) -> Any:
        try:
            async with asyncio.timeout(self._limits.idle_seconds):
                size = int.from_bytes(await self._reader.readexactly(4))
                if size > (most or self._limits.frame_bytes):
                    raise PeerError("the peer sent a frame that is too large")
                message = unpacked(await self._reader.readexactly(size), kind | Refused)
        except (OSError, EOFError):
            raise PeerError("the peer hung up, or stopped answering") from None
        if isinstance(message, Refused):
            raise RefusedError(message.reason)
        return message

    async def ask(self, request: Message, kind: Any) -> Any:
        self.send(request)
        return await self.receive(kind)

    async def greet_client(self, own_key: bytes) -> None:
        """The client signs both keys and both nonces, so its proof is worthless on any other connection."""
        self.send(Challenge(VERSION, nonce := Context.nonce()))
        hello = await self.receive(Hello, _GREETING_BYTES)
        self.context = Context(own_key, nonce, hello.key, hello.nonce)
        if not is_signed(hello.key, hello.signature, _HELLO_LABEL + own_key + nonce + hello.key + hello.nonce):
            raise PeerError("the client did not prove its key")

    async def greet_server(self, secret: Ed25519PrivateKey, server_key: bytes) -> None:
        if certified_key(self.writer.get_extra_info("ssl_object").getpeercert(True) or b"") != server_key:
            raise UnreachableError("the peer at that address has another key than the one on its card")
        challenge, key, nonce = (
            await self.receive(Challenge, _GREETING_BYTES),
            secret.public_key().public_bytes_raw(),
            Context.nonce(),
        )
        if challenge.version != VERSION:
            raise UnreachableError(f"the peer speaks version {challenge.version}, and this is version {VERSION}")
        self.context = Context(key, nonce, server_key, challenge.nonce)
        self.send(Hello(key, nonce, secret.sign(_HELLO_LABEL + server_key + challenge.nonce + key + nonce)))


@cache
def client_tls() -> ssl.SSLContext:
    """No authority vouches for a peer. TLS still proves that it holds its certificate's key, which we pin."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version, context.check_hostname, context.verify_mode = ssl.TLSVersion.TLSv1_3, False, ssl.CERT_NONE
    return context


def server_tls(secret: Ed25519PrivateKey, home: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version, context.num_tickets = ssl.TLSVersion.TLSv1_3, 0
    with tempfile.NamedTemporaryFile(dir=home, buffering=0) as file:  # `ssl` reads keys only from files.
        file.write(certificate(secret))
        context.load_cert_chain(file.name)
    return context


def is_public(host: str) -> bool:
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        is_translated = address in ipaddress.ip_network("64:ff9b::/96") or int(address) < 2**32
        inner = (
            ipaddress.IPv4Address(int(address) % 2**32) if is_translated else address.ipv4_mapped or address.sixtofour
        )
        if address.is_site_local:
            return False
        address = inner or address
    return address.is_global and not address.is_multicast


async def _connect(card: Card, limits: Limits, public_only: bool) -> Channel:
    async with asyncio.timeout(limits.idle_seconds):
        host, port = split_address(card.address)
        if public_only:  # Dial the very address that was checked, or the name could resolve again to another.
            found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
            if not (host := next((str(place[0]) for *_, place in found if is_public(str(place[0]))), "")):
                raise UnreachableError("a card that was passed on has a private address, which is not dialled")
        return Channel(*await asyncio.open_connection(host, port, ssl=client_tls(), server_hostname=""), limits)


@asynccontextmanager
async def dial(
    secret: Ed25519PrivateKey, card: Card, limits: Limits, *, public_only: bool = False, tries: int = 1
) -> AsyncIterator[Channel]:
    channel = None
    try:
        for attempt in range(tries):
            if attempt:
                await asyncio.sleep(0.2 * attempt)
            with suppress(OSError, UnicodeError, InputError):
                channel = await _connect(card, limits, public_only)
                break
        if channel is None:
            raise UnreachableError(f"cannot reach {shown(card.name)} at {card.address}: is its 'peer serve' running?")
        await channel.greet_server(secret, card.key)
        yield channel
    finally:
        if channel is not None:
            channel.writer.transport.abort()
