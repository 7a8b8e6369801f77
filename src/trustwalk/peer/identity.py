"""Keys, the cards that they sign, and addresses."""

import base64
import datetime
import re
from typing import Annotated, TypeVar

import msgspec
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from trustwalk.errors import InputError, PeerError

LONGEST_NAME = 64
CARD_PREFIX, INVITE_PREFIX = "twcard1-", "twinvite1-"

Key = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Decoded = TypeVar("Decoded")

_ADDRESS = re.compile(r"(?:\[([0-9a-fA-F:.]{2,45})\]|([A-Za-z0-9._-]{1,253})):([0-9]{1,5})")
_CARD_LABEL = b"trustwalk card 1"


def unpacked(data: bytes, kind: type[Decoded]) -> Decoded:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise PeerError("the peer sent something that cannot be read") from None


def is_signed(key: bytes, signature: bytes, text: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, text)
    except (InvalidSignature, ValueError):
        return False
    return True


class Card(msgspec.Struct, frozen=True, array_like=True):
    """Who a peer is, and where. A card with a later `revision` replaces an earlier one."""

    key: Key
    name: Annotated[str, msgspec.Meta(max_length=LONGEST_NAME)]
    address: Annotated[str, msgspec.Meta(max_length=260)]
    revision: Count
    shareable: bool  #: Whether its owner lets friends pass it on.

    def signed(self, secret: Ed25519PrivateKey) -> bytes:
        body = msgspec.msgpack.encode(self)
        return secret.sign(_CARD_LABEL + body) + body

    @classmethod
    def checked(cls, signed: bytes) -> "Card":
        card = cls.stored(signed)
        if not is_signed(card.key, signed[:64], _CARD_LABEL + signed[64:]) or not _ADDRESS.fullmatch(card.address):
            raise PeerError("the peer sent a card that its owner did not sign, or that has no address")
        return card

    @classmethod
    def stored(cls, signed: bytes) -> "Card":
        """Read a card without checking it again."""
        return unpacked(signed[64:], cls)

    @classmethod
    def parse(cls, text: str) -> "Card":
        """Read a card as `peer init` prints it."""
        return cls.stored(from_text(text, CARD_PREFIX, "card"))


def to_text(prefix: str, data: bytes) -> str:
    return prefix + base64.urlsafe_b64encode(data).decode().rstrip("=")


def from_text(text: str, prefix: str, what: str, secret: int = 0) -> bytes:
    """Return the bytes of a pasted line: `secret` bytes, and then a signed card, which is checked."""
    line = "".join(text.split()).strip("\ufeff\"'<>")
    try:
        data = base64.urlsafe_b64decode(line.removeprefix(prefix) + "==")
        Card.checked(data[secret:] if line.startswith(prefix) else b"")
    except (ValueError, PeerError):
        raise InputError(f"this is not a whole {what}: it should be one line that starts with {prefix}") from None
    return data


def shown(name: str) -> str:
    """Return a name that a peer chose, without anything that a terminal or a command would act on."""
    return (
        " ".join("".join(letter if letter.isprintable() else " " for letter in name).split()).lstrip("- ") or "unnamed"
    )


def split_address(address: str) -> tuple[str, int]:
    if not (match := _ADDRESS.fullmatch(address)) or not 0 < int(match[3]) < 65536:
        raise InputError(f"an address is HOST:PORT, with an IPv6 host in brackets, and not {address!r}")
    return match[1] or match[2], int(match[3])


def certificate(secret: Ed25519PrivateKey) -> bytes:
    """Return a key and a certificate for it, as PEM. Peers pin the key and ignore the rest."""
    name, start = x509.Name.from_rfc4514_string("CN=trustwalk"), datetime.datetime(2020, 1, 1)
    signed = x509.CertificateBuilder(name, name, secret.public_key(), 1, start, start.replace(year=2120)).sign(
        secret, None
    )
    pem = serialization.Encoding.PEM
    return secret.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ) + signed.public_bytes(pem)


def certified_key(der: bytes) -> bytes | None:
    try:
        key = x509.load_der_x509_certificate(der).public_key()
    except Exception:  # A strange certificate can fail in many ways, and all mean the wrong key.
        return None
    return key.public_bytes_raw() if isinstance(key, Ed25519PublicKey) else None
