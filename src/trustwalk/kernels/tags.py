"""Finding the followed keys in Nostr's JSON tags, without making a Python object of each."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel

KEY = 64  #: Hex digits in a key.

_QUOTE, _BACKSLASH, _P = b'"\\p'


@kernel
def _is_key(text: Array, start: int) -> bool:
    if start + KEY >= len(text) or text[start + KEY] != _QUOTE:
        return False
    good = np.uint8(1)
    for place in range(KEY):
        letter = text[np.uint64(start + place)]
        good &= np.uint8((np.uint8(letter - 48) < 10) | (np.uint8(letter - 97) < 6))
    return bool(good)


@kernel
def find_followed(text: Array, keys: Array, counts: Array) -> int:
    """Read valid JSON arrays of tags, end to end. Copy each `p` tag's key, and count them for each array.

    Return the number of tags that are empty, or `p` tags without a key.
    """
    at, depth, item, array, found, junk, follows = 0, 0, 0, -1, 0, 0, False
    while at < len(text):
        letter = text[at]
        at += 1
        if letter == _QUOTE:
            if follows and depth == 2 and item == 1 and _is_key(text, at):
                for place in range(KEY):
                    keys[np.uint64(found * KEY + place)] = text[np.uint64(at + place)]
                found, at, follows = found + 1, at + KEY, False
                counts[array] += 1
            elif depth == 2 and item == 0:
                follows = text[at] == _P and text[at + 1] == _QUOTE
            while text[at] != _QUOTE:
                at += 1 + (text[at] == _BACKSLASH)
            at += 1
        elif letter == 44:  # ,
            item += depth == 2
        elif letter | 32 == 123:  # [ {
            depth += 1
            array += depth == 1
            if depth == 2:
                item, follows = 0 if letter == 91 else 2, False
        elif letter | 32 == 125:  # ] }
            junk += depth == 2 and (follows or text[at - 2] == 91)
            depth -= 1
    return junk
