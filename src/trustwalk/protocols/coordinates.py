"""Our coordinates: 64 bytes for each user, whose dot product is the root of a pair's common friends.

Every function takes a batch of users, a row each. A peer is a batch of one.
"""

import numpy as np

from trustwalk.errors import PeerError
from trustwalk.protocols.exchange import VERSION, Array

DIMENSIONS = 59
NEIGHBOURS, STRANGERS = 12, 14  #: Met afresh in each round: friends of friends, and users with no friend in common.
WIRE = np.dtype([("version", "u1"), ("scale", "<f4"), ("steps", "i1", DIMENSIONS)])

_LARGEST = 1000.0  # Of an entry.
_RATE, _SLOWING, _SLOWEST = 0.7, 0.1, 40
_DECAY = 0.03
_SLACK = 0.1  # A pair with nothing in common may have any product under this.


def hints(friend_counts: Array, rng: np.random.Generator) -> Array:
    """Return the random direction that each user gives its friends. Sharing a hub is likelier, so hubs' are longer."""
    return np.asarray(
        rng.standard_normal((len(friend_counts), DIMENSIONS), np.float32) * friend_counts[:, None] ** 0.6 / 8,
        np.float32,
    )


def begin(hint_sums: Array, friend_counts: Array) -> Array:
    """Start from the sum of one's friends' hints: two such sums overlap in the friends that they share."""
    lengths = np.linalg.norm(hint_sums, axis=1) + 1e-9
    return np.asarray(hint_sums * (friend_counts**0.25 / lengths)[:, None], np.float32)


def update(own: Array, theirs: Array, counts: Array, rounds_done: int) -> Array:
    """Move each row part of the way to fitting each user that it met, in turn.

    `theirs[k]` and `counts[k]` are the k-th meeting of every row. A negative count is no meeting.
    """
    pace = 1 / (1 + _SLOWING * min(rounds_done, _SLOWEST))
    own = own * np.float32(1 - _DECAY * pace)
    for other, count in zip(theirs, counts, strict=True):
        product = np.einsum("ij,ij->i", own, other)
        error = np.where(count == 0, np.minimum(_SLACK - product, 0), np.sqrt(np.abs(count)) - product) * (count >= 0)
        own += (_RATE * pace * error / (np.einsum("ij,ij->i", other, other) + 1)).astype(np.float32)[:, None] * other
    return np.clip(own, -_LARGEST, _LARGEST)


def estimate(one: Array, other: Array) -> Array:
    return np.asarray(np.square(np.maximum(np.einsum("...j,...j->...", one, other), 0), dtype=np.float64))


def encode(vectors: Array) -> bytes:
    vectors, packed = np.clip(vectors, -_LARGEST, _LARGEST), np.empty(len(vectors), WIRE)
    packed["version"], packed["scale"] = VERSION, np.abs(vectors).max(axis=1) / 128 + 1e-12
    packed["steps"] = np.clip(np.rint(vectors / packed["scale"][:, None]), -127, 127)
    return packed.tobytes()


def decode(message: bytes, count: int = 1) -> Array:
    """Return `count` vectors, all finite and bounded."""
    if len(message) != count * WIRE.itemsize:
        raise PeerError("the peer's coordinates have the wrong size")
    packed = np.frombuffer(message, WIRE)
    if not ((packed["version"] == VERSION) & (packed["scale"] >= 0) & (packed["scale"] <= _LARGEST / 127)).all():
        raise PeerError("the peer's coordinates are of another version, not finite, or too large")
    return np.asarray(packed["steps"] * packed["scale"][:, None])
