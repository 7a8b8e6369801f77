"""What every exchange shares: a context, messages bound to it, padding and single use."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from trustwalk.errors import InputError, PeerError

Array = NDArray[Any]

VERSION = 1
NONCE_BYTES = 16
MOST_FRIENDS = 1 << 16  #: Items in one list.
TOKENS, BLOOM, PSI_QUESTION, PSI_ANSWER = range(1, 5)  #: Kinds of message.

_CHECK_BYTES = 16
_LEAST_PADDED = 32


@dataclass(frozen=True)
class Context:
    """One side's view of one exchange: both identity keys, and a fresh nonce from each."""

    own_key: bytes
    own_nonce: bytes
    peer_key: bytes
    peer_nonce: bytes

    def __post_init__(self) -> None:
        if len(self.own_nonce) < NONCE_BYTES:
            raise InputError(f"a nonce needs at least {NONCE_BYTES} random bytes")
        if len(self.peer_nonce) < NONCE_BYTES or self.peer_nonce == self.own_nonce:
            raise PeerError("the peer's nonce is too short, or is our own")

    @staticmethod
    def nonce() -> bytes:
        return secrets.token_bytes(NONCE_BYTES)

    @classmethod
    def pair(cls, one_key: bytes, other_key: bytes) -> tuple["Context", "Context"]:
        """Return both sides' contexts, for two users in one process."""
        one, other = (one_key, cls.nonce()), (other_key, cls.nonce())
        return cls(*one, *other), cls(*other, *one)

    @property
    def is_first(self) -> bool:
        """True for exactly one of the two sides."""
        return self.own_nonce < self.peer_nonce

    def key(self, purpose: bytes) -> bytes:
        """Return a key that both sides derive alike, and that no other exchange or purpose has."""
        sides = sorted([(self.own_nonce, self.own_key), (self.peer_nonce, self.peer_key)])
        text = b"".join(len(part).to_bytes(4) + part for part in (purpose, *sides[0], *sides[1]))
        return hashlib.blake2b(text, digest_size=32, person=b"trustwalk 1").digest()


class Exchange:
    """A message is its version, its kind, a body, and a check that ties all three to the context and the sender.

    The check stops replays and mix-ups. It is no signature: the channel must authenticate the peer.
    """

    def __init__(self, context: Context) -> None:
        self._context, self._used = context, False

    def _seal(self, kind: int, body: bytes) -> bytes:
        text = bytes([VERSION, kind]) + body
        return text + self._check(text, self._context.is_first)

    def _open(self, kind: int, message: bytes, most: int) -> bytes:
        """Return a message's body. Even a bad message uses the exchange up."""
        if self._used:
            raise InputError("an exchange is used once: start another, with fresh nonces")
        self._used = True
        if not 0 <= len(message) - 2 - _CHECK_BYTES <= most:
            raise PeerError("the peer's message is too short or too long")
        if message[0] != VERSION:
            raise PeerError(f"the peer's message is of version {message[0]}, and this is version {VERSION}")
        text, check = bytes(message[:-_CHECK_BYTES]), message[-_CHECK_BYTES:]
        if message[1] != kind or not hmac.compare_digest(check, self._check(text, not self._context.is_first)):
            raise PeerError("the peer's message is damaged, or does not belong to this exchange")
        return text[2:]

    def _check(self, text: bytes, from_first: bool) -> bytes:
        return hashlib.blake2b(text, key=self._context.key(b"check %d" % from_first), digest_size=_CHECK_BYTES).digest()


def padded(count: int) -> int:
    """Round a list's length up to one of eight values in each doubling, so that its size says less.

    >>> padded(3), padded(100), padded(1000)
    (32, 104, 1024)
    """
    if count > MOST_FRIENDS:
        raise InputError(f"an exchange holds at most {MOST_FRIENDS:,} friends or tokens, not {count:,}")
    step = 1 << max(count.bit_length() - 4, 0)
    return max(-(-count // step) * step, _LEAST_PADDED)


def pieces(body: bytes, size: int) -> list[bytes]:
    if len(body) % size:
        raise PeerError("the peer's message ends in the middle of an item")
    return [body[start : start + size] for start in range(0, len(body), size)]


def id_bytes(friend: object) -> bytes:
    """Return a public id as the bytes that are hashed: itself, or its text."""
    return friend if isinstance(friend, bytes) else str(friend).encode(errors="surrogatepass")
