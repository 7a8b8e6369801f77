"""GraphML and GEXF, read from Expat's events.

Both let single edges go one way or both. igraph ignores that and networkx refuses it, and trust hangs on it.
"""

import math
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from trustwalk.errors import InputError
from trustwalk.formats.edge_table import listed_graph
from trustwalk.formats.header import ReadOptions
from trustwalk.formats.source import Source
from trustwalk.graph.core import Graph

DEEPEST = 100

_BOTH_WAYS = {
    "undirected": True,
    "mutual": True,
    "false": True,
    "0": True,
    "directed": False,
    "true": False,
    "1": False,
}


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source, self.parser = source, expat.ParserCreate(namespace_separator=" ")
        self.open: list[tuple[str, bool]] = []  #: Each open element, and whether edges in it go both ways.
        self.nodes: dict[str, int] = {}
        self.ends: list[int] = []
        self.both: list[bool] = []
        self.ratings: list[float] = []
        self.names: dict[int, str] = {}
        self.keys: dict[str, str] = {}  #: GraphML's key for each attribute's name.
        self.text: list[str] = []
        self.key = ""
        self.parser.StartElementHandler, self.parser.EndElementHandler = self.start, self.end
        self.parser.EntityDeclHandler = lambda *_: self.refuse("XML entities are not allowed")

    def refuse(self, problem: str) -> None:
        raise self.source.error(problem, self.parser.CurrentLineNumber)

    def start(self, name: str, values: dict[str, str]) -> None:
        tag, (parent, both) = name.rpartition(" ")[2], self.open[-1] if self.open else ("", True)
        if not parent and tag not in ("graphml", "gexf"):
            self.refuse(f"this XML is <{tag[:40]}>, and neither GraphML nor GEXF")
        if tag == "edge" and parent in ("graph", "edges"):
            self.ends += self.node(values, "source"), self.node(values, "target")
            self.both.append(self.direction(values.get("directed") or values.get("type"), both))
            self.ratings.append(self.number(values["weight"]) if "weight" in values else math.nan)
        elif tag == "node" and parent in ("graph", "nodes", "node"):
            self.node(values, "id")
        elif tag == "data" and (parent, key := self.keys.get(values.get("key", ""))) in _WANTED_DATA:
            self.key, self.parser.CharacterDataHandler = str(key), self.text.append
        elif tag == "key":
            self.keys[values.get("id", "")] = values.get("attr.name", "").lower()
        elif tag == "graph":
            default = "directed" if parent == "graphml" else None
            both = self.direction(values.get("edgedefault") or values.get("defaultedgetype") or default, both)
        elif tag == "hyperedge":
            self.refuse("hyperedges are not supported")
        if len(self.open) >= DEEPEST:
            self.refuse(f"its elements nest past the limit of {DEEPEST}")
        self.open.append((tag, both))

    def end(self, _name: str) -> None:
        self.open.pop()
        if self.key:
            if self.key == "name":
                self.names[len(self.nodes) - 1] = "".join(self.text)
            elif self.ratings:
                self.ratings[-1] = self.number("".join(self.text))
            self.key, self.text, self.parser.CharacterDataHandler = "", [], None

    def node(self, values: dict[str, str], attribute: str) -> int:
        if not values.get(attribute):
            self.refuse(f"an element lacks its {attribute}")
        return self.nodes.setdefault(values[attribute], len(self.nodes))

    def direction(self, word: str | None, default: bool) -> bool:
        if word is not None and word.strip().lower() not in _BOTH_WAYS:
            self.refuse(f"{word[:40]!r} is neither directed nor undirected")
        return default if word is None else _BOTH_WAYS[word.strip().lower()]

    def number(self, text: str) -> float:
        try:
            return float(text.strip().replace(",", ".") or "nan")
        except ValueError:
            self.refuse(f"the weight {text[:40]!r} is not a number")
            raise


_WANTED_DATA = {("edge", "weight"), ("edge", "rating"), ("node", "name")}


def read_xml(source: Source, options: ReadOptions) -> Graph:
    reader = _Reader(source)
    try:
        reader.parser.Parse(source.data.lstrip(), True)
    except expat.ExpatError as error:
        raise source.error(f"the XML is damaged or cut off: {expat.ErrorString(error.code)}", error.lineno) from None
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise source.error(f"its encoding cannot be read: {error}", 1) from None
    ids = list(reader.nodes)
    # igraph numbers its nodes n0, n1 and so on, and keeps their names in an attribute.
    if len({*reader.names.values()} - {""}) == len(ids) and ids == [f"n{node}" for node in range(len(ids))]:
        ids = [reader.names[node] for node in range(len(ids))]
    sources, targets = np.array(reader.ends, np.int32).reshape(-1, 2).T
    ratings, both = np.array(reader.ratings), np.array(reader.both, np.bool_)
    return listed_graph(pa.array(ids, pa.large_string()), sources, targets, ratings, both, options.edges)
