"""What an edge table's first rows say: whether there is a header, and what each column means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from trustwalk.errors import InputError
from trustwalk.formats.rows import Row
from trustwalk.formats.source import Source
from trustwalk.graph.core import Edges

NUMBER = r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?"
TITLE_ROWS = 10

_STEMS = ("", "node", "user", "account", "vertex", "person", "numeric", "pubkey")
_FOLLOWED = ("followee", "followed", "following", "follows")
_USUAL: dict[tuple[str, str], Edges | None] = {
    **dict.fromkeys(product(("follower",), (*_FOLLOWED, "user", "account", "target")), "follows"),
    **dict.fromkeys(product(("user", "account", "source"), _FOLLOWED), "follows"),
    **dict.fromkeys([("truster", "trustee"), ("trustor", "trustee"), ("rater", "ratee")], "follows"),
    **dict.fromkeys(product(("user", "account", "person"), ("friend",)), "friends"),
    **dict.fromkeys([("friend1", "friend2"), ("frienda", "friendb")], "friends"),
    **{
        (source + stem, target + stem): None
        for source, target in product(("source", "src", "from"), ("target", "dst", "dest", "destination", "to"))
        for stem in _STEMS
    },
    **{(stem + one, stem + two): None for stem in _STEMS[1:] for one, two in ("12", "ab")},
    ("id1", "id2"): None,
    ("sender", "receiver"): None,
    ("sender", "recipient"): None,
}


@dataclass(frozen=True)
class TableOptions:
    """What the user said about a table."""

    header: bool | None = None
    source: str | None = None
    target: str | None = None
    separator: str | None = None

    def __post_init__(self) -> None:
        if (self.source is None) != (self.target is None):
            raise InputError("give --source and --target together")
        if self.source is not None and plain(self.source) == plain(self.target or ""):
            raise InputError("--source and --target name the same column")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n\0'):
            raise InputError(f"the separator must be one ASCII character, not {self.separator!r}")


@dataclass(frozen=True)
class Columns:
    """Which columns hold what, counted from 0."""

    source: int = 0
    target: int = 1
    rating: int | None = None
    kind: int | None = None  #: Gephi's `Type`.
    edges: Edges | None = None
    header: Sequence[str] | None = None
    unsure: bool = False  #: The first row is data only if one of its ids comes again.


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell) is not None


def plain(name: str) -> str:
    """Return a column name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def named_ends(cells: Sequence[str], options: TableOptions) -> tuple[int, int, Edges | None] | None:
    """Return the two id columns and what they imply, if `cells` hold the usual or the given names."""
    names = [plain(cell) for cell in cells]
    short = [re.sub(r"(?<=.)id(?=[12]?$)", "", name) for name in names]
    if options.source is not None and options.target is not None:
        if plain(options.source) not in names or plain(options.target) not in names:
            return None
        source, target = names.index(plain(options.source)), names.index(plain(options.target))
        return source, target, _USUAL.get((short[source], short[target]))
    for (source_name, target_name), edges in _USUAL.items():
        if source_name in short and target_name in short:
            return short.index(source_name), short.index(target_name), edges
    return None


def columns_under(header: Sequence[str], source: int, target: int, edges: Edges | None) -> Columns:
    """Return the columns of a table with this header and these id columns."""

    def find(*names: str) -> int | None:
        others = (column for column in range(len(header)) if column not in (source, target))
        return next((column for column in others if plain(header[column]) in names), None)

    return Columns(source, target, find("weight", "rating"), find("type"), edges, header)


def interpret(source: Source, sample: Sequence[Row], options: TableOptions) -> tuple[Columns, int]:
    """Return the columns of the table that starts with `sample`, and how many of its rows are not data."""
    if options.header is not False:
        for above, row in enumerate(sample[:TITLE_ROWS]):
            if ends := named_ends(row.cells, options):
                if wide := [title for title in sample[:above] if sum(map(bool, title.cells)) > 1]:
                    raise source.error(
                        f"this row stands above the header on line {row.line}: if it is a title, remove it "
                        "or start it with #; if there is no header, give --no-header",
                        wide[0].line,
                    )
                return columns_under(row.cells, *ends), above + 1
    first, rest = sample[0], sample[1:]
    ends = (0, 1, None)
    if options.source is not None and options.target is not None:
        if not all(re.fullmatch("[1-9][0-9]{0,3}", name) for name in (options.source, options.target)):
            wanted = f"{options.source!r} and {options.target!r}"
            raise source.error(f"no columns are named {wanted}: the first row is {first.cells}", first.line)
        ends = (int(options.source) - 1, int(options.target) - 1, None)
    if options.header or (options.header is None and _tops_numbers(first, rest, ends[:2])):
        return columns_under(first.cells, *ends), 1
    third = [is_number(row.cells[2]) for row in sample if len(row.cells) > 2 and row.cells[2]]
    rated = 2 not in ends and 2 * sum(third) > len(third)
    numbers = all(is_number(cell) for column, cell in enumerate(first.cells) if column in ends)
    unsure = options.header is None and bool(rest) and not numbers
    return Columns(ends[0], ends[1], 2 if rated else None, unsure=unsure), 0


def _tops_numbers(first: Row, rest: Sequence[Row], ends: Sequence[int]) -> bool:
    """Say whether a row is text above columns of numbers."""
    if not rest or any(map(is_number, first.cells)) or len(first.cells) <= max(ends):
        return False
    numeric = {
        column
        for column, name in enumerate(first.cells)
        if name and all(is_number(row.cells[column]) for row in rest if column < len(row.cells))
        if any(column < len(row.cells) for row in rest)
    }
    return numeric >= set(ends) or bool(numeric - set(ends))
