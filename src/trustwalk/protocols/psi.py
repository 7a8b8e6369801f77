"""A Diffie-Hellman count over public ids. The asker learns how many friends are shared, and the answerer nothing.

Each side multiplies points by a fresh key of its own. A friend's point ends up the same in either order.
"""

import hashlib
import secrets
from collections.abc import Hashable, Iterable

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from nacl import bindings as sodium

from trustwalk.errors import PeerError
from trustwalk.protocols.exchange import (
    MOST_FRIENDS,
    PSI_ANSWER,
    PSI_QUESTION,
    Context,
    Exchange,
    id_bytes,
    padded,
    pieces,
)

_POINT_BYTES, _TAG_BYTES = 32, 7


def point_of(friend: Hashable) -> bytes:
    """Map an id into the prime-order group. A bare hash would leak a bit: whether it lies on the curve."""
    digest = hashlib.blake2b(id_bytes(friend), digest_size=32, person=b"trustwalk psi 1").digest()
    return sodium.crypto_sign_ed25519_pk_to_curve25519(sodium.crypto_core_ed25519_from_uniform(digest))


class PsiList:
    """A friend list mapped to the curve. Keep it between exchanges: making it is about half of the work."""

    def __init__(self, friends: Iterable[Hashable]) -> None:
        self.points = [X25519PublicKey.from_public_bytes(point_of(friend)) for friend in set(map(id_bytes, friends))]


class _Side(Exchange):
    def __init__(self, friends: PsiList | Iterable[Hashable], context: Context) -> None:
        super().__init__(context)
        self._points = (friends if isinstance(friends, PsiList) else PsiList(friends)).points
        self._key = X25519PrivateKey.from_private_bytes(secrets.token_bytes(32))

    def _blinded_list(self) -> bytes:
        """Return our points under our key, among random ones. Sorting hides which is which."""
        filler = (secrets.token_bytes(32) for _ in range(padded(len(self._points)) - len(self._points)))
        return b"".join(sorted([*self._blinded(self._points), *map(sodium.crypto_scalarmult_base, filler)]))

    def _blinded(self, points: Iterable[X25519PublicKey]) -> list[bytes]:
        try:
            return list(map(self._key.exchange, points))
        except ValueError:
            raise PeerError("the peer sent a point of low order") from None

    def _tags(self, body: bytes) -> list[bytes]:
        key, points = (
            self._context.key(b"psi"),
            self._blinded(map(X25519PublicKey.from_public_bytes, pieces(body, _POINT_BYTES))),
        )
        if len(set(points)) < len(points):  # Repeats would mark a point, so that the shuffle could not hide it.
            raise PeerError("the peer sent a point twice")
        return sorted(hashlib.blake2s(point, key=key, digest_size=_TAG_BYTES).digest() for point in points)


class PsiAsker(_Side):
    """Sends its `message`, and passes the answer to `finish`.

    >>> here, there = Context.pair(b"ann", b"bo")
    >>> ann = PsiAsker(["x", "x", "x", "y"], here)
    >>> ann.finish(PsiAnswerer(["x", "z"], there).answer(ann.message))
    1
    """

    def __init__(self, friends: PsiList | Iterable[Hashable], context: Context) -> None:
        super().__init__(friends, context)
        self.message = self._seal(PSI_QUESTION, self._blinded_list())

    def finish(self, message: bytes) -> int:
        size = padded(len(self._points)) * _TAG_BYTES
        body = self._open(PSI_ANSWER, message, size + MOST_FRIENDS * _POINT_BYTES)
        if len(body) <= size:
            raise PeerError("the peer's answer is too short for the question")
        return len(set(pieces(body[:size], _TAG_BYTES)).intersection(self._tags(body[size:])))


class PsiAnswerer(_Side):
    """An asker that cheats can learn whether each id that it asks about is a friend. `budget` limits how many."""

    def answer(self, message: bytes, *, budget: int = MOST_FRIENDS) -> bytes:
        body = self._open(PSI_QUESTION, message, min(budget, MOST_FRIENDS) * _POINT_BYTES)
        self.asked = len(body) // _POINT_BYTES  #: To take off this peer's budget, and the overall one.
        if self.asked != padded(self.asked):
            raise PeerError("the peer's list is not padded")
        return self._seal(PSI_ANSWER, b"".join(self._tags(body)) + self._blinded_list())
