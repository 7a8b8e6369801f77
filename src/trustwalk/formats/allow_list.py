"""An allow-list as it lies on disk, perhaps edited by hand. It may hold millions of ids, so they stay in Arrow."""

import codecs
from pathlib import Path

import bech32
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.errors import InputError
from trustwalk.files import FilePath
from trustwalk.formats.id_list import ID_NAMES, singular
from trustwalk.keys import ADDRESS, HEX_KEY, SECRET_KEY, SECRET_REFUSAL

_PADDING = '\t\u00a0 ",;'  # What the strfry plugin trims from a line.
_HEADER_LINES = 2  # What it lets stand above the first key: a title, and a column's name.
_NPUB_WORDS = 58  # After `npub1`, five bits each: the key, and then a checksum.
_NPUB = f"^(nostr:)?npub1[{bech32.CHARSET}]{{{_NPUB_WORDS}}}$"
_WORD_OF_BYTE = np.array([max(bech32.CHARSET.find(chr(byte)), 0) for byte in range(256)], np.uint16)
_HEX_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


def read_allow_list(path: FilePath, graph_ids: pa.Array) -> pa.Array:
    """Return the distinct ids of a list in their usual spelling, and none if there is no such file.

    Lines are read as the strfry plugin reads them, except that ids need not be keys. A line that is one of
    `graph_ids` is that id, even if it looks like a comment or a header.
    """
    ids = usual_spellings(_trimmed(_lines(path), graph_ids))
    return ids[_header_lines(ids, graph_ids) :].unique()


def _lines(path: FilePath) -> pa.Array:
    lines = pc.split_pattern(_text(path), "\n").flatten()
    is_secret = pc.match_substring_regex(lines, SECRET_KEY.pattern, ignore_case=True)
    if pc.any(is_secret).as_py():
        raise InputError(f"{path}, line {pc.index(is_secret, True).as_py() + 1}: {SECRET_REFUSAL}")
    return lines


def _text(path: FilePath) -> pa.Array:
    """Return the whole file as one string, with LF at the end of each line."""
    try:
        data = Path(path).read_bytes().removeprefix(codecs.BOM_UTF8)
    except FileNotFoundError:
        data = b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if b"\0" in data:
        raise InputError(f"cannot read {path}: it is not UTF-8 text, since it holds a zero byte")
    try:
        return pa.array([data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")], pa.large_string())
    except pa.ArrowInvalid:
        raise InputError(f"cannot read {path}: it is not UTF-8 text") from None


def _trimmed(lines: pa.Array, graph_ids: pa.Array) -> pa.Array:
    """Take off padding, and leave out comments and blank lines."""
    ids = pc.utf8_trim(lines, _PADDING)
    is_id = pc.match_substring_regex(ids, "^[^#%]")
    is_changed = pc.or_(pc.invert(is_id), pc.not_equal(ids, lines))
    meant = graph_ids.filter(pc.is_in(graph_ids, lines.filter(is_changed)))
    if len(meant):
        is_meant = pc.is_in(lines, meant)
        return pc.if_else(is_meant, lines, ids).filter(pc.or_(is_meant, is_id))
    return ids.filter(is_id)


def _header_lines(ids: pa.Array, graph_ids: pa.Array) -> int:
    """Count the lines above the first key, or down to a column's name."""
    for above, text in enumerate(ids[: _HEADER_LINES + 1].to_pylist()):
        if HEX_KEY.fullmatch(text):
            return above
        if pc.index(graph_ids, text).as_py() >= 0:
            break
        if above < _HEADER_LINES and singular(text) in ID_NAMES:
            return above + 1
    return 0


def usual_spellings(ids: pa.Array) -> pa.Array:
    """Do as `usual_spelling` does, to a whole column. The checksum of an npub is not looked at."""
    unusual = pc.match_substring_regex(ids, r"^(@|npub1|nostr:)|\p{Lu}")
    if not pc.any(unusual).as_py():
        return ids
    written = ids.filter(unusual)
    lower = pc.utf8_lower(written)
    ignores_case = pc.match_substring_regex(lower, f"^({HEX_KEY.pattern}|{ADDRESS.pattern})$")
    usual = pc.if_else(ignores_case, pc.utf8_ltrim(lower, "@"), written)
    is_npub = pc.match_substring_regex(lower, _NPUB)
    if pc.any(is_npub).as_py():
        usual = pc.replace_with_mask(usual, is_npub, _hex_keys(lower.filter(is_npub)))
    return pc.replace_with_mask(ids, unusual, usual)


def _hex_keys(npubs: pa.Array) -> pa.Array:
    """Regroup words of five bits as hex digits of four. The bech32 package takes minutes for a million keys."""
    tails = pc.utf8_slice_codeunits(npubs, -_NPUB_WORDS).cast(pa.binary(_NPUB_WORDS))
    letters = np.frombuffer(tails.buffers()[1], np.uint8, len(tails) * _NPUB_WORDS).reshape(-1, _NPUB_WORDS)
    digits = np.empty((len(tails), 64), np.uint8)
    for digit in range(64):
        word, used_bits = divmod(4 * digit, 5)
        ten_bits = _WORD_OF_BYTE[letters[:, word]] << 5 | _WORD_OF_BYTE[letters[:, word + 1]]
        digits[:, digit] = _HEX_DIGITS[ten_bits >> (6 - used_bits) & 15]
    return pa.Array.from_buffers(pa.binary(64), len(digits), [None, pa.py_buffer(digits)]).cast(pa.large_string())
