"""The default exchange: keyed tags of the secret tokens that users give their friends (Nagy et al., ACSAC 2013)."""

import hashlib
import secrets
import time
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from trustwalk.errors import InputError, PeerError
from trustwalk.protocols.exchange import MOST_FRIENDS, TOKENS, Array, Context, Exchange, padded

SECRET_BYTES = 16
LIFETIME = 180 * 86400

_TAG_BYTES = 7  # Two lists of 10,000 match by chance once in a billion exchanges.


class Token(NamedTuple):
    """One user's secret, which all its friends hold. Unfriending anyone calls for a new epoch."""

    secret: bytes
    epoch: int
    expires: float  #: In seconds since 1970.

    @classmethod
    def new(cls, epoch: int = 0) -> "Token":
        return cls(secrets.token_bytes(SECRET_BYTES), epoch, time.time() + LIFETIME)

    def __repr__(self) -> str:
        return f"Token(epoch {self.epoch})"


Held = Mapping[Hashable, Token | Iterable[Token]]  #: Each friend's token, or its old and new ones.


class Wallet:
    """The tokens that a user holds, laid out once for many exchanges."""

    def __init__(self, held: Held) -> None:
        self.friends: list[Hashable] = []
        self.secrets: list[bytes] = []
        expiries = []
        for friend, tokens in held.items():
            for token in [tokens] if isinstance(tokens, Token) or not isinstance(tokens, Iterable) else tokens:
                if not isinstance(token, Token) or len(token.secret) < SECRET_BYTES:
                    raise InputError("this exchange needs each friend's secret Token: for public ids, use psi")
                self.friends.append(friend)
                self.secrets.append(token.secret)
                expiries.append(token.expires)
        self._expiries = np.array(expiries, float)

    def digests(self, key: bytes, size: int) -> tuple[Array, Array]:
        """Return the places of the tokens that have not expired, and a row of keyed bytes for each."""
        fresh, rows = hashlib.blake2s(key=key, digest_size=size).copy, []
        for secret in self.secrets:
            state = fresh()
            state.update(secret)
            rows.append(state.digest())
        live = np.flatnonzero(self._expiries > time.time())
        return live, np.frombuffer(b"".join(rows), np.uint8).reshape(-1, size)[live]

    def owners(self, places: Array) -> set[Hashable]:
        return {self.friends[place] for place in places.tolist()}


def _numbers(tags: Array) -> Array:
    wide = np.zeros((len(tags), 8), np.uint8)
    wide[:, 8 - _TAG_BYTES :] = tags
    return wide.view(">u8").ravel().astype(np.uint64)


class TokenExchange(Exchange):
    """Each side sends its `message`, and passes the other's to `finish`. Both learn which friends they share.

    >>> cy, di = Token.new(), Token.new()
    >>> here, there = Context.pair(b"ann", b"bo")
    >>> ann, bo = TokenExchange({"cy": cy, "di": di}, here), TokenExchange({"Cy": cy}, there)
    >>> ann.finish(bo.message), bo.finish(ann.message)
    ({'cy'}, {'Cy'})
    """

    def __init__(self, tokens: Held | Wallet, context: Context) -> None:
        super().__init__(context)
        self._wallet = tokens if isinstance(tokens, Wallet) else Wallet(tokens)
        self._live, digests = self._wallet.digests(context.key(b"tokens"), 2 * _TAG_BYTES)
        # Each direction has its own half of every digest, so a tag is of no use if it is sent back.
        ours, theirs = np.split(digests, 2, axis=1)[:: 1 if context.is_first else -1]
        self._expected, tags = _numbers(theirs), np.sort(_numbers(ours))
        tags = tags[np.diff(tags, prepend=~tags[:1]) != 0]
        filler = np.frombuffer(secrets.token_bytes(_TAG_BYTES * (padded(len(tags)) - len(tags))), np.uint8)
        tags = np.sort(np.concatenate([tags, _numbers(filler.reshape(-1, _TAG_BYTES))])).astype(">u8")
        self.message = self._seal(TOKENS, tags.view(np.uint8).reshape(-1, 8)[:, 8 - _TAG_BYTES :].tobytes())

    def finish(self, message: bytes) -> set[Hashable]:
        """Return the shared friends, each once."""
        body = self._open(TOKENS, message, MOST_FRIENDS * _TAG_BYTES)
        if len(body) % _TAG_BYTES or not body:
            raise PeerError("the peer's message does not hold whole tags")
        tags = np.sort(_numbers(np.frombuffer(body, np.uint8).reshape(-1, _TAG_BYTES)))
        found = tags[np.minimum(np.searchsorted(tags, self._expected), len(tags) - 1)] == self._expected
        return self._wallet.owners(self._live[found])
