"""Telling an account that has left the graph from a line that was misread.

A list that may name absent accounts would otherwise take any file, and a misread list of fakes blocks nobody.
"""

import re
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.formats.source import Source
from trustwalk.graph.labels import Labels
from trustwalk.keys import SECRET_KEY, SECRET_REFUSAL, usual_spelling

LIST_FORM = "give one id a line, or a table with a column named id"

_MARK = re.compile(r'[\s,;|"\[\]{}<>\u2018-\u201e\u200b\ufeff]')  # What stands between or around ids.
_NOSTR_CODE = re.compile("nostr:|npub1|nprofile1", re.IGNORECASE)
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


def check_absent_ids(source: Source, labels: Labels, absent: Sequence[tuple[int, str]]) -> None:
    """Refuse what cannot be the id of an account. `absent` holds the line and text of each id not in the graph."""
    marks = {mark for _, text in absent for mark in _MARK.findall(text)}
    foreign = {mark for mark in marks if not pc.any(pc.match_substring(labels.text, mark)).as_py()}
    for line, text in absent:
        if problem := _problem(text, foreign):
            raise source.error(problem, line)


def _problem(text: str, foreign_marks: set[str]) -> str | None:
    if SECRET_KEY.search(text):
        return SECRET_REFUSAL
    if not text:
        return "this row has no id"
    if mark := next((mark for mark in text if mark in foreign_marks), None):
        return f"{text!r:.200} is not an id, since no id in the graph holds {mark!r}: {LIST_FORM}"
    if _NOSTR_CODE.match(text) and usual_spelling(text) == text:
        return f"{text!r:.200} is not a valid npub"
    if _ROUNDED.fullmatch(text):
        return "a spreadsheet has rounded a long id: keep ids as text"
    return None


def check_spelling(source: Source, labels: Labels, absent: Sequence[tuple[int, str]]) -> None:
    """Refuse a list of only absent ids if most are ids of the graph in another dress, such as `@ann` or `7.0`."""
    guesses = [(line, text, guess) for line, text in absent for guess in _undressed(text)]
    nodes = labels.locate_text(pa.array([guess for _, _, guess in guesses], pa.large_string()))
    right = [guess for guess, node in zip(guesses, nodes, strict=True) if node >= 0]
    if 2 * len({line for line, _, _ in right}) > len(absent):
        line, text, guess = right[0]
        raise source.error(
            f"no listed id is in the graph, but {text!r:.200} looks like {guess!r:.200}: "
            f"spell ids as the graph does, and {LIST_FORM}",
            line,
        )


def _undressed(text: str) -> Iterable[str]:
    return (text.lower(), text.strip("@'"), text.lstrip("0"), text.removesuffix(".0"), *re.split(r"[\t,;|/]", text))
