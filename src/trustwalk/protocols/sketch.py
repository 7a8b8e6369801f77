"""A friend list in 256 bytes, for lists that are public anyway: anyone can test ids against it.

It holds each friend's hash, over as wide a range as fits: as an Elias-Fano list if there are few, and else
as a bitmap. A very long list keeps only the friends whose hash is under a threshold.
"""

import hashlib
import math
from collections.abc import Hashable, Iterable

import numpy as np

from trustwalk.errors import PeerError
from trustwalk.protocols.exchange import VERSION, Array, id_bytes

SKETCH_BYTES = 256

_BITS = 8 * (SKETCH_BYTES - 4)
_MOST_KEPT = 3000
_PRIOR = 1.5  # Counts fall off about as this power.


def hashes_of(friends: Iterable[Hashable]) -> Array:
    digests = (
        hashlib.blake2b(name, digest_size=8, person=b"trustwalk sketch").digest() for name in map(id_bytes, friends)
    )
    return np.unique(np.frombuffer(b"".join(digests), "<u8"))


def _layout(count: int) -> tuple[int, int]:
    """Return the range of hashes, and each one's low bits; -1 for a bitmap."""
    return max((_BITS, -1), *(((_BITS - count * (low + 1)) << low, low) for low in range(1, 25)))


def _kept(hashes: Array, level: int) -> Array:
    return np.asarray(hashes >> np.uint64(40) < 2 ** (24 - level / 8))


def _places(hashes: Array, span: int) -> Array:
    return np.asarray((hashes & np.uint64(2**40 - 1)).astype(np.int64) % span)


def make_sketch(friends: Iterable[Hashable]) -> bytes:
    return sketch_of(hashes_of(friends))


def sketch_of(hashes: Array) -> bytes:
    level = math.ceil(8 * math.log2(max(len(hashes) / _MOST_KEPT, 1)))
    hashes, bits = hashes[_kept(hashes, level)], np.zeros(_BITS, np.uint8)
    span, low = _layout(len(hashes))
    places = np.sort(_places(hashes, span))
    if low < 0:
        bits[places] = 1
    else:
        bits[: len(places) * low] = (places[:, None] >> np.arange(low) & 1).ravel()
        bits[len(places) * low + (places >> low) + np.arange(len(places))] = 1
    return bytes([VERSION, level]) + len(hashes).to_bytes(2) + np.packbits(bits).tobytes()


def look_up(sketch: bytes, hashes: Array) -> tuple[Array, int, float, float]:
    """Return which hashes a sketch seems to hold, how many it could, its false-positive rate, and the share kept."""
    if len(sketch) != SKETCH_BYTES or sketch[0] != VERSION:
        raise PeerError(f"this is not a sketch of version {VERSION}")
    level, count, bits = (
        sketch[1],
        int.from_bytes(sketch[2:4]),
        np.unpackbits(np.frombuffer(sketch, np.uint8, offset=4)),
    )
    span, low = _layout(count)
    places = np.flatnonzero(bits[count * max(low, 0) :])
    if level > 128 or len(places) > min(count, 0.95 * _BITS) or (low > 0 and len(places) != count):
        raise PeerError("the sketch is damaged")
    if low > 0:
        places = (places - np.arange(count)) << low | bits[: count * low].reshape(count, low) @ (1 << np.arange(low))
    places, kept, asked = np.append(places, span), _kept(hashes, level), _places(hashes, span)
    hits = kept & (places[np.minimum(np.searchsorted(places, asked), len(places) - 1)] == asked)
    return hits, int(kept.sum()), max(int(np.count_nonzero(np.diff(places))), 1) / span, 2 ** (-level / 8)


def estimate_from_sketch(friends: Iterable[Hashable], sketch: bytes) -> float:
    """Estimate how many of one's own friends are in another user's sketch.

    >>> estimate_from_sketch(["x", "x", "y"], make_sketch(["x", "z"]))
    1.0
    """
    return estimate_of(hashes_of(friends), sketch)


def estimate_of(hashes: Array, sketch: bytes) -> float:
    """Return the posterior median. Each hit is a shared friend, or one of the rest by chance."""
    hits, tried, chance, share = look_up(sketch, hashes)
    real = np.arange(hits.sum())
    odds = np.append(0, np.cumsum(np.log((len(real) - real) / ((tried - real) * chance))))
    odds -= _PRIOR * np.log(np.maximum(np.arange(len(odds)), 1))
    running = np.cumsum(np.exp(odds - odds.max()))
    return float(np.searchsorted(running, running[-1] / 2) / share)
