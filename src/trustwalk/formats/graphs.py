"""The one way in for graph files."""

import re
from collections.abc import Callable
from pathlib import Path

from trustwalk.columns import Edges
from trustwalk.errors import InputError, check_choice
from trustwalk.files import FilePath
from trustwalk.formats.edge_list import read_edge_list
from trustwalk.formats.edge_table import LONGEST_ID
from trustwalk.formats.header import ReadOptions
from trustwalk.formats.igraph_files import read_gml, read_pajek
from trustwalk.formats.jetstream import read_jetstream
from trustwalk.formats.konect import FIRST_LINE, read_konect
from trustwalk.formats.mastodon import read_mastodon
from trustwalk.formats.matrices import read_matrix_market, read_metis
from trustwalk.formats.nostr import read_nostr
from trustwalk.formats.source import Source
from trustwalk.formats.twg import MAGIC, read_twg
from trustwalk.formats.typed import read_typed
from trustwalk.formats.xml_graphs import read_xml
from trustwalk.graph.core import Graph

#: Each format's reader, how its content starts, and its endings. Content decides before the ending, and in this order.
FORMATS: dict[str, tuple[Callable[[Source, ReadOptions], Graph], bytes | None, tuple[str, ...]]] = {
    "twg": (read_twg, re.escape(MAGIC), (".twg",)),
    "parquet": (read_typed, rb"PAR1\x15", (".parquet",)),
    "graphml": (read_xml, rb"\s*<(\?xml|!--|!DOCTYPE|graphml|gexf|html)", (".graphml", ".xml")),
    "gexf": (read_xml, None, (".gexf",)),
    "mtx": (read_matrix_market, rb"\s*%%?MatrixMarket", (".mtx",)),
    "konect": (read_konect, FIRST_LINE.pattern, ()),
    "pajek": (read_pajek, rb"(\s*%[^\n]*\n){0,99}\s*\*(vertices|network)\s", (".paj",)),
    "gml": (read_gml, rb"(\s*(#|creator |version )[^\n]*\n){0,99}\s*graph\s*\[", (".gml",)),
    "jetstream": (read_jetstream, rb'(?s)(?:(?!"pubkey").)*?[{,]\s*"did"\s*:\s*"did:', ()),
    "nostr": (read_nostr, rb'(?s).*?[{,]\s*"(pubkey"\s*:\s*"\w{64}"|sig"\s*:|tags"\s*:\s*\[\s*\[)', (".json",)),
    "jsonl": (read_typed, rb'\{"', (".jsonl", ".ndjson")),
    "metis": (read_metis, None, (".graph", ".metis")),
    "edgelist": (read_edge_list, None, ()),
}

_SNIFFED = 1 << 16


def read_graph(
    path: FilePath,
    *,
    edges: Edges | None = None,
    format: str | None = None,
    header: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    separator: str | None = None,
    verify: bool = True,
    allow_ambiguous: bool = False,
) -> Graph:
    """Read a graph from a file, a folder of Mastodon exports, or standard input for `-`.

    `edges` says whether a row is a friendship or a follow, and overrides the file. `format`, `header`,
    `separator` and the columns `source` and `target` (names, or numbers from 1) are found from the
    file unless given. Nostr signatures are checked unless `verify` is false. With `allow_ambiguous`,
    a graph of unclear direction is returned for `info`.
    """
    options = ReadOptions(edges, header, source, target, separator, verify)
    if format is not None:
        check_choice("format", format, FORMATS)
    if path != "-" and Path(path).is_dir():
        return read_mastodon(Path(path), options)
    content = Source(path)
    if not content.head.strip():
        raise content.error("it is empty: there are no edges to read")
    try:
        graph = FORMATS[format or _format_of(content)][0](content, options)
        if graph.labels.longest > LONGEST_ID:
            raise InputError(f"an id is past the limit of {LONGEST_ID:,} bytes")
        return graph if allow_ambiguous else graph.usable()
    except InputError as error:
        raise (error if content.name in str(error)[: len(content.name) + 12] else content.error(str(error))) from None


def _format_of(source: Source) -> str:
    head = source.head[:_SNIFFED]
    is_json = re.search(rb'(?m)^[ \t]*[\[{]\s*["\[{]', head)
    for name, (_, start, _) in FORMATS.items():
        if start and (is_json or name not in ("jetstream", "nostr")) and re.match(start, head, re.IGNORECASE):
            return name
    return next((name for name, (_, _, endings) in FORMATS.items() if source.ending in endings), "edgelist")
