"""The names that people give to an edge table's columns."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Literal

Edges = Literal["friends", "follows"]

RATINGS = ("weight", "rating")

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


def plain(name: str) -> str:
    """Return a column name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def named_ends(
    cells: Sequence[str], source: str | None = None, target: str | None = None
) -> tuple[int, int, Edges | None] | None:
    """Return the two id columns and what they imply, if `cells` hold the usual or the given names."""
    names = [plain(cell) for cell in cells]
    short = [re.sub(r"(?<=.)id(?=[12]?$)", "", name) for name in names]
    if source is not None and target is not None:
        if plain(source) not in names or plain(target) not in names:
            return None
        first, second = names.index(plain(source)), names.index(plain(target))
        return first, second, _USUAL.get((short[first], short[second]))
    for (source_name, target_name), edges in _USUAL.items():
        if source_name in short and target_name in short:
            return short.index(source_name), short.index(target_name), edges
    return None
