"""Dumps of JSON messages: one a line, or one document that lists them."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from trustwalk.formats.source import Source

_DOCUMENT = re.compile(rb"\s*(\[\s*[\[{\r\n]|\{[ \t]*[\r\n])")


def messages(source: Source, kind: Any) -> Iterator[Any]:
    """Yield each message as the type `kind`, or None for one that is something else."""
    decode, number = msgspec.json.Decoder(kind).decode, 0
    try:
        for number, text in _texts(source):
            try:
                yield decode(text)
            except (msgspec.ValidationError, UnicodeDecodeError):
                yield None
            except msgspec.DecodeError:
                if number and text.lstrip()[:1] in (b"{", b"[") and not text.endswith((b"\n", b"\r")):
                    raise source.error("the last message is cut off", number) from None
                yield None
    except RecursionError:
        raise source.error("its JSON nests past the limit", number) from None


def _texts(source: Source) -> Iterator[tuple[int, Any]]:
    """Yield each message with its line, or with 0 if it is part of a document."""
    if not _DOCUMENT.match(source.head):
        yield from ((number, line) for number, line in enumerate(source.lines(), 1) if not line.isspace())
        return
    start = 0
    for end in [*(match.start() + 2 for match in re.finditer(rb"\n[\]}]\s*\n[\[{]", source.data)), None]:
        text = memoryview(source.data)[start:end]  # jq writes one indented document after another.
        try:
            items = msgspec.json.decode(text, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            place = re.search(r"byte (\d+)", str(error))
            line = source.data.count(b"\n", 0, start + (int(place[1]) if place else len(text) - 1)) + 1
            raise source.error("the JSON is damaged or cut off", line) from None
        is_one = isinstance(items, dict) or (items and bytes(items[0]).startswith(b'"'))
        yield from ((0, item) for item in ([text] if is_one else items))
        start = end or 0
