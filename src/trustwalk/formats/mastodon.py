"""A folder of Mastodon's `following_accounts.csv` exports, each named for its owner."""

from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from trustwalk.columns import plain
from trustwalk.errors import InputError
from trustwalk.formats.edge_table import listed_graph
from trustwalk.formats.header import TITLE_ROWS, ReadOptions
from trustwalk.formats.rows import SEPARATORS, rows
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph
from trustwalk.keys import ADDRESS, usual_spelling


def read_mastodon(folder: Path, options: ReadOptions) -> Graph:
    """Read `OWNER.csv` and `OWNER/following_accounts.csv`."""
    named = [(path.stem, path) for path in folder.glob("[!.]*.[cC][sS][vV]")]
    named += [(path.parent.name, path) for path in folder.glob("*/following_accounts.csv")]
    if not named:
        raise InputError(f"{folder} is a folder, and holds no Mastodon export such as ann@example.org.csv")
    nodes: dict[str, int] = {}
    sources, targets = [], []
    for owner, path in sorted(named):
        source = Source(path)
        if not ADDRESS.fullmatch(owner):
            raise source.error("name each export for its owner, as in ann@example.org.csv")
        owner_node, *followed = (
            nodes.setdefault(usual_spelling(name), len(nodes)) for name in (owner, *_followed(source))
        )
        sources += [owner_node] * len(followed)
        targets += followed
    return listed_graph(
        pa.array(list(nodes)), np.array(sources, int), np.array(targets, int), None, False, options.edges
    )


def _followed(source: Source) -> list[str]:
    source.text()
    places = (
        (separator, row.line + 1, [*map(plain, row.cells)].index("accountaddress"))
        for separator in SEPARATORS[:-1]
        for row in islice(rows(source, separator), TITLE_ROWS)
        if "accountaddress" in map(plain, row.cells)
    )
    separator, first, column = next(places, (",", 1, 0))  # Early exports have no header.
    addresses = []
    for row in rows(source, separator, first):
        if not ADDRESS.fullmatch(address := row.cell(column).removeprefix("'")):
            raise source.error(f"{address[:80]!r} is not an address such as ann@example.org", row.line)
        addresses.append(address)
    return addresses
