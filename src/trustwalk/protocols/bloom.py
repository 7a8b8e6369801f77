"""FDist's exchange of Bloom filters. It takes secret tokens only: anyone could test public ids against a filter."""

import math
from collections.abc import Hashable

import numpy as np

from trustwalk.errors import InputError, PeerError
from trustwalk.protocols.exchange import BLOOM, MOST_FRIENDS, Array, Context, Exchange, padded
from trustwalk.protocols.tokens import Held, Wallet

HASHES = 6
FALSE_POSITIVES = 1e-6

_STEP = 8192  # Bits, to start with and to spare.


def filter_bytes(friends: int, false_positives: float = FALSE_POSITIVES) -> int:
    """Return the size that a filter has grown to: each time it is too full, it takes Eq. 2's size and 1 KB more.

    >>> filter_bytes(143), filter_bytes(144)
    (1024, 2050)
    """
    bits, each = _STEP, -HASHES / math.log(1 - false_positives ** (1 / HASHES))
    while friends * each > bits:
        bits = math.ceil((int(bits / each) + 1) * each) + _STEP
    return -(-bits // 8)


class BloomExchange(Exchange):
    """Used as `TokenExchange` is. A friend who is not shared is found with the chance `false_positives`."""

    def __init__(self, tokens: Held | Wallet, context: Context, *, false_positives: float = FALSE_POSITIVES) -> None:
        super().__init__(context)
        if not 1e-12 <= false_positives <= 0.1:
            raise InputError(f"false_positives must be from 1e-12 to 0.1, not {false_positives}")
        self._wallet, self._rate = tokens if isinstance(tokens, Wallet) else Wallet(tokens), false_positives
        live, hashes = self._hashes(context.is_first)
        padded(len(live))
        bits = np.zeros(8 * filter_bytes(len(live), false_positives), np.bool_)
        bits[hashes % len(bits)] = True
        self.message = self._seal(BLOOM, np.packbits(bits).tobytes())

    def finish(self, message: bytes) -> set[Hashable]:
        bits = np.unpackbits(
            np.frombuffer(self._open(BLOOM, message, filter_bytes(MOST_FRIENDS, self._rate)), np.uint8)
        )
        if len(bits) < _STEP or bits.mean() > 1.25 * self._rate ** (1 / HASHES):
            raise PeerError("the peer's filter is too small or too full, and would match friends that it does not hold")
        live, hashes = self._hashes(not self._context.is_first)
        return self._wallet.owners(live[bits[hashes % len(bits)].all(axis=1)])

    def _hashes(self, from_first: bool) -> tuple[Array, Array]:
        live, digests = self._wallet.digests(self._context.key(b"bloom %d" % from_first), 4 * HASHES)
        return live, digests.view("<u4")
