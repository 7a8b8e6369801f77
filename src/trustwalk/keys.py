"""Ids that people spell in more than one way: Nostr keys and Mastodon addresses."""

import re

import bech32

HEX_KEY = re.compile("[0-9a-f]{64}")
ADDRESS = re.compile(r"@?[^@\s,;]+@[^@\s,;]+")
SECRET_KEY = re.compile("nsec1[0-9a-z]{20}", re.IGNORECASE)
SECRET_REFUSAL = "this is a secret key (nsec), which must never be shared: give the public npub instead"


def usual_spelling(text: str) -> str:
    """Return a key as lowercase hex, an address in lower case without a leading `@`, and any other id as it is.

    >>> usual_spelling("@Ann@Example.org")
    'ann@example.org'
    """
    lower = text.lower()
    if lower.startswith(("npub1", "nostr:npub1")):
        prefix, words = bech32.bech32_decode(lower.removeprefix("nostr:"))
        key = bech32.convertbits(words, 5, 8, False) if prefix == "npub" and words else None
        return bytes(key).hex() if key and len(key) == 32 else text
    return lower.removeprefix("@") if HEX_KEY.fullmatch(lower) or ADDRESS.fullmatch(lower) else text
