"""What peers say to each other. docs/wire-format.md describes each message."""

from typing import Annotated

from msgspec import Meta, Struct

from trustwalk.peer.identity import Count, Key

VERSION = 1
MOST_TOKENS, MOST_CARDS, MOST_NEWS = 64, 1000, 8

Secret = Annotated[bytes, Meta(min_length=16, max_length=16)]
SignedCard = Annotated[bytes, Meta(max_length=1024)]
Vector = Annotated[bytes, Meta(max_length=64)]


class Message(Struct, tag=True, array_like=True, frozen=True):
    pass


class Challenge(Message, frozen=True):
    version: int
    nonce: Secret


class Hello(Message, frozen=True):
    key: Key
    nonce: Secret
    signature: bytes


class Accept(Message, frozen=True):
    invitation: Secret
    card: SignedCard


class Sync(Message, frozen=True):
    """All that a friend should hold of the sender, and the latest revision that the sender holds of the friend."""

    card: SignedCard
    tokens: Annotated[list[tuple[Secret, Count, Count]], Meta(max_length=MOST_TOKENS)]
    holding: Count


class Unfriend(Message, frozen=True):
    pass


class Common(Message, frozen=True):
    tags: bytes
    coordinates: Vector = b""
    news: Annotated[list[tuple[Key, Vector]], Meta(max_length=MOST_NEWS)] = []  # msgspec copies it.


class Introduce(Message, frozen=True):
    pass


class Introductions(Message, frozen=True):
    cards: Annotated[list[SignedCard], Meta(max_length=MOST_CARDS)]
    hint: Vector


class Done(Message, frozen=True):
    pass


class Refused(Message, frozen=True):
    reason: Annotated[str, Meta(max_length=32)]


REASONS = {
    "stranger": "it does not count you as a friend",
    "private": "it answers only its friends and the cards that it allows",
    "invitation": "the invitation has been used, has expired or was never made",
    "discovery": "its discovery is off",
    "busy": "it has had too many queries, so try again later",
    "storage": "it cannot store anything just now",
    "unreadable": "it could not read the request",
}
