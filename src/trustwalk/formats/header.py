"""What an edge table's first rows say: whether there is a header, and what each column means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from trustwalk.columns import RATINGS, Edges, named_ends, plain
from trustwalk.errors import InputError, check_choice
from trustwalk.formats.rows import Row
from trustwalk.formats.source import Source

NUMBER = r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?"
TITLE_ROWS = 10


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about a file."""

    edges: Edges | None = None
    header: bool | None = None
    source: str | None = None
    target: str | None = None
    separator: str | None = None
    verify: bool = True

    def __post_init__(self) -> None:
        if self.edges is not None:
            check_choice("edges", self.edges, ("friends", "follows"))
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


def columns_under(header: Sequence[str], source: int, target: int, edges: Edges | None) -> Columns:
    """Return the columns of a table with this header and these id columns."""

    def find(*names: str) -> int | None:
        others = (column for column in range(len(header)) if column not in (source, target))
        return next((column for column in others if plain(header[column]) in names), None)

    return Columns(source, target, find(*RATINGS), find("type"), edges, header)


def unnamed_ends(source: Source, first: Row, options: ReadOptions) -> tuple[int, int, None]:
    """Return the id columns that the user gave by number, or else the first two."""
    if options.source is None or options.target is None:
        return 0, 1, None
    if not all(re.fullmatch("[1-9][0-9]{0,3}", name) for name in (options.source, options.target)):
        wanted = f"{options.source!r} and {options.target!r}"
        raise source.error(f"no columns are named {wanted}: the first row is {first.cells[:20]}", first.line)
    return int(options.source) - 1, int(options.target) - 1, None


def interpret(source: Source, sample: Sequence[Row], options: ReadOptions) -> tuple[Columns, int]:
    """Return the columns of the table that starts with `sample`, and how many of its rows are not data."""
    if options.header is not False:
        for above, row in enumerate(sample[:TITLE_ROWS]):
            if ends := named_ends(row.cells, options.source, options.target):
                if wide := [title for title in sample[:above] if sum(map(bool, title.cells)) > 1]:
                    raise source.error(
                        f"this row stands above the header on line {row.line}: if it is a title, remove it "
                        "or start it with #; if there is no header, give --no-header",
                        wide[0].line,
                    )
                return columns_under(row.cells, *ends), above + 1
    first, rest = sample[0], sample[1:]
    ends = unnamed_ends(source, first, options)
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
