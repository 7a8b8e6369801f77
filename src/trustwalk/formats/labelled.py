"""Tables that say which accounts are genuine and which are fake."""

from collections.abc import Hashable

from trustwalk.columns import plain
from trustwalk.files import FilePath
from trustwalk.formats.header import TITLE_ROWS
from trustwalk.formats.id_list import ID_NAMES, find_ids, singular
from trustwalk.formats.rows import SEPARATORS, Row, rows
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph

_GENUINE = ("genuine", "benign", "honest", "real", "good", "trusted", "human")
_FAKE = ("fake", "fraud", "sybil", "spam", "bad", "bot", "suspect")
_YES, _NO = ("1", "+1", "1.0", "true", "yes"), ("0", "0.0", "false", "no")
_SIGNED = {**dict.fromkeys((*_GENUINE, *_YES[:3]), True), **dict.fromkeys((*_FAKE, "-1", "-1.0"), False)}
_LABEL_NAMES = ("label", "class", "verdict", *_GENUINE, *_FAKE)


def read_labels(path: FilePath, graph: Graph) -> dict[Hashable, bool]:
    """Read rows of an id and a label, and return whether each account is genuine.

    A label is a word such as `genuine` or `fake`, or +1 or -1. Zeros and ones, or true and false, need a
    header that says which they mark, such as `is_fake`.
    """
    source = Source(path)
    source.text()
    tables = (list(rows(source, separator)) for separator in SEPARATORS)
    table, column, name = _under_header(source, max(tables, key=lambda table: sum(len(r.cells) > 1 for r in table)))
    meanings = dict(_SIGNED)
    if name in (*_GENUINE, *_FAKE):
        meanings |= dict.fromkeys(_YES, name in _GENUINE) | dict.fromkeys(_NO, name in _FAKE)
    labels: dict[Hashable, bool] = {}
    for account, row in zip(find_ids(source, graph, table, column[0]), table, strict=True):
        word = row.cell(column[1]).lower().replace("\u2212", "-")
        if word not in meanings:
            raise source.error(
                f"cannot tell whether {word!r} means genuine or fake: write genuine or fake, or +1 or -1", row.line
            )
        if labels.setdefault(account, meanings[word]) != meanings[word]:
            raise source.error(f"the id {account!r} is labelled both genuine and fake", row.line)
    return labels


def _under_header(source: Source, table: list[Row]) -> tuple[list[Row], tuple[int, int], str]:
    """Return the rows of data, the columns of the id and the label, and the label column's name."""
    for above, row in enumerate(table[:TITLE_ROWS]):
        ids = [column for column, cell in enumerate(row.cells) if singular(cell) in ID_NAMES[:-2]]
        names = [plain(cell).removeprefix("is") for cell in row.cells]
        if ids and (name := next((name for name in _LABEL_NAMES if name in names), None)):
            return table[above + 1 :], (ids[0], names.index(name)), name
    if not table:
        raise source.error("it holds no labels")
    return table, (0, 1), ""
