"""The graph that every other part works on."""

import hashlib
import mmap
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.columns import Edges
from trustwalk.errors import InputError, check_choice, warn_of_missing_ids
from trustwalk.graph import foreign
from trustwalk.graph.csr import Csr
from trustwalk.graph.labels import Labels, Selection, without_repeats
from trustwalk.kernels.chains import Array
from trustwalk.kernels.structure import IN, OUT, join_pairs

Direction = Literal["friends", "follows", "assumed", "ambiguous"]

MOST_EDGES = 2**31 - 1

_CHOOSE = "say what a row means with --edges friends or --edges follows (in Python, edges=)"


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Accounts and the friendships or follows between them, without loops or repeats.

    `direction` is `friends` or `follows` where that is known. Otherwise it is `assumed` if no pair
    was listed both ways, which serves as friendship unless trust hangs on it, or else `ambiguous`.

    >>> Graph.from_edges([("ann", "bo"), ("bo", "cy")], edges="friends")
    Graph(3 nodes, 2 edges, friends)
    """

    labels: Labels
    pairs: Csr  #: Every linked pair, in both its rows.
    ways: Array | None  #: `OUT`, `IN` or both for each entry of `pairs`; None if all are mutual.
    direction: Direction
    skipped: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    mapped: mmap.mmap | None = None  #: The file that holds the arrays, if any.

    @classmethod
    def from_nodes(
        cls,
        labels: Labels,
        sources: Array,
        targets: Array,
        *,
        edges: Edges | None = None,
        skipped: Mapping[str, int] | None = None,
        notes: Iterable[str] = (),
    ) -> "Graph":
        """Build a graph from two arrays of positions in `labels`."""
        if edges is not None:
            check_choice("edges", edges, ("friends", "follows"))
        if not len(labels):
            raise InputError("the graph has no nodes")
        for ends in (sources, targets):
            if len(ends) != len(sources) or (len(ends) and not 0 <= ends.min() <= ends.max() < len(labels)):
                raise InputError("sources and targets must be equally long, and hold positions in the labels")
        if len(sources) > MOST_EDGES:
            raise InputError(f"a graph holds at most {MOST_EDGES:,} edges")
        room = 2 * len(sources)
        indptr, indices, ways = np.zeros(len(labels) + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.uint8)
        sources, targets = (np.require(ends, np.int32, ["C", "W"]) for ends in (sources, targets))
        loops = join_pairs(sources, targets, indptr, indices, ways, np.empty(room, np.uint32))
        entries = int(indptr[-1])
        indices, ways = indices[:entries], ways[:entries]
        mutual = int(np.count_nonzero(ways == OUT | IN)) // 2
        direction: Direction = edges or ("friends" if 2 * mutual == entries else "ambiguous" if mutual else "assumed")
        counts = {"loops": loops, "repeats": len(sources) - loops - entries // 2 - mutual, **(skipped or {})}
        one_way = direction in ("follows", "ambiguous") and 2 * mutual < entries
        return cls(labels, Csr(indptr, indices), ways if one_way else None, direction, counts, tuple(notes))

    @classmethod
    def from_edges(
        cls, pairs: Iterable[Iterable[Hashable]], *, edges: Edges | None = None, nodes: Iterable[Hashable] = ()
    ) -> "Graph":
        """Build a graph from pairs of labels or a data frame, and any further `nodes`. Labels are kept as they are."""
        is_frame = hasattr(pairs, "columns")
        return cls._of(
            foreign.of_frame(pairs, None, None, nodes) if is_frame else foreign.of_pairs(pairs, nodes), edges
        )

    @classmethod
    def from_frame(
        cls, frame: Any, *, source: str | None = None, target: str | None = None, edges: Edges | None = None
    ) -> "Graph":
        """Build a graph from a pandas, Polars or Arrow table. Its id columns are found as in a file."""
        return cls._of(foreign.of_frame(frame, source, target), edges)

    @classmethod
    def from_networkx(cls, network: Any, *, edges: Edges | None = None) -> "Graph":
        """A directed graph holds follows, and an undirected one friendships."""
        return cls._of(foreign.of_networkx(network), edges if network.is_directed() else None)

    @classmethod
    def from_igraph(cls, network: Any, *, edges: Edges | None = None) -> "Graph":
        """Labels are the vertices' `name`, or else their numbers."""
        return cls._of(foreign.of_igraph(network), edges if network.is_directed() else None)

    @classmethod
    def from_scipy(
        cls, matrix: Any, labels: Iterable[Hashable] | None = None, *, edges: Edges | None = None
    ) -> "Graph":
        """A positive entry (i, j) is an edge from i to j."""
        return cls._of(foreign.of_scipy(matrix, labels), edges)

    @classmethod
    def _of(cls, parts: foreign.Parts, edges: Edges | None) -> "Graph":
        return cls.from_nodes(Labels(parts.labels), parts.sources, parts.targets, edges=edges or parts.edges).usable()

    def edge_nodes(self) -> tuple[Array, Array]:
        """Return the two ends of every follow, or of every friendship once."""
        sources, targets = self.follows.sources(), self.follows.indices
        return (
            (sources, targets)
            if self.direction == "follows"
            else (sources[sources < targets], targets[sources < targets])
        )

    def to_networkx(self) -> Any:
        import networkx

        network = networkx.DiGraph() if self.direction == "follows" else networkx.Graph()
        network.add_nodes_from(self.labels.objects)
        network.add_edges_from(zip(*map(self.labels.take, self.edge_nodes()), strict=True))
        return network

    def to_igraph(self) -> Any:
        import igraph

        pairs, names = np.column_stack(self.edge_nodes()), {"name": self.labels.objects.tolist()}
        return igraph.Graph(self.node_count, pairs, self.direction == "follows", vertex_attrs=names)

    def to_scipy(self) -> Any:
        """Return the adjacency matrix. Its rows are in the order of `labels.objects`."""
        from scipy.sparse import csr_array

        csr = self.follows
        return csr_array((np.ones(len(csr.indices)), csr.indices, csr.indptr), (len(csr), len(csr)), copy=True)

    def to_pandas(self) -> Any:
        """Return the edges as a frame, under names that keep their meaning."""
        import pandas

        return pandas.DataFrame(self._columns())

    def to_polars(self) -> Any:
        import polars

        columns = self._columns()
        return polars.DataFrame(columns, schema=dict.fromkeys(columns, polars.Object) if self.labels.mixed else None)

    def _columns(self) -> dict[str, list[Any]]:
        names = {"friends": ("user", "friend"), "follows": ("follower", "followee")}.get(
            self.direction, ("source", "target")
        )
        return dict(zip(names, map(self.labels.take, self.edge_nodes()), strict=True))

    @property
    def node_count(self) -> int:
        return len(self.labels)

    @property
    def edge_count(self) -> int:
        """The number of distinct linked pairs, in either direction."""
        return len(self.pairs.indices) // 2

    @cached_property
    def mutual(self) -> Csr:
        """Friendships: on follows, the pairs who follow each other."""
        return self.pairs if self.ways is None else self.pairs.keeping(self.ways == OUT | IN)

    @cached_property
    def follows(self) -> Csr:
        """Whom each node follows. Friends follow each other."""
        return self.pairs if self.ways is None else self.pairs.keeping(self.ways & OUT != 0)

    @cached_property
    def followers(self) -> Csr:
        return self.pairs if self.ways is None else self.pairs.keeping(self.ways & IN != 0)

    @cached_property
    def fingerprint(self) -> bytes:
        """A digest of the ids and friendships."""
        text = self.labels.text
        digest = hashlib.sha256(np.asarray(pc.binary_length(text)).data)
        for part in (text.buffers()[2] or b"", self.mutual.indptr.data, self.mutual.indices.data):
            digest.update(part)
        return digest.digest()

    @property
    def held_bytes(self) -> int:
        """About how much memory the graph takes, leaving out what `release_pages` gives back."""
        own = 0 if self.mapped else 4 * len(self.pairs.indices) + 48 * self.node_count
        return own + (0 if self.ways is None else 5 * len(self.mutual.indices))

    def release_pages(self) -> None:
        """Drop a mapped graph's pages from memory. They come back when they are next read."""
        pa.default_memory_pool().release_unused()
        if self.mapped is not None and hasattr(mmap, "MADV_DONTNEED"):
            self.mapped.madvise(mmap.MADV_DONTNEED)

    def select(self, ids: Iterable[Hashable] | None) -> Array:
        """Return the nodes with these ids, in order and without repeats; for None, all nodes."""
        if ids is None:
            return np.arange(self.node_count, dtype=np.int32)
        return without_repeats(self.labels.find(ids))

    def select_trusted(self, ids: Iterable[Hashable]) -> Array:
        """Return the nodes that `find_trusted` finds, sorted."""
        return np.sort(self.find_trusted(ids).nodes)

    def find_trusted(self, ids: Iterable[Hashable]) -> Selection:
        """Look up trusted accounts. Missing ones are a warning while over half are there, and then an error."""
        trusted = self.usable(for_trust=True).labels.find_present(ids)
        if not len(trusted.nodes) and not trusted.missing:
            raise InputError("the list of trusted accounts is empty")
        if len(trusted.nodes) <= len(trusted.missing):
            raise InputError(
                f"{trusted.describe_missing('trusted')}, and over half must be: "
                "the graph may be a partial dump, or the list may belong to another graph"
            )
        if trusted.missing:
            warn_of_missing_ids(trusted.describe_missing("trusted"))
        return trusted

    def find_fake(self, ids: Iterable[Hashable], trusted: Selection) -> Selection:
        """Look up known fakes, none of which may be trusted. Any number may be missing, since fakes get deleted."""
        fake = self.labels.find_present(ids)
        both = self.labels.take(np.intersect1d(trusted.nodes, fake.nodes))
        both += [label for usual, label in trusted.missing.items() if usual in fake.missing]
        if both:
            raise InputError(f"the id {both[0]!r:.200} is listed both as trusted and as fake")
        if fake.missing:
            warn_of_missing_ids(fake.describe_missing("fake"))
        return fake

    def usable(self, *, for_trust: bool = False) -> "Graph":
        """Return the graph, unless its direction would have to be guessed."""
        if self.direction == "ambiguous":
            mutual = len(self.mutual.indices) // 2
            raise InputError(
                f"{mutual:,} pairs are listed both ways and {self.edge_count - mutual:,} one way: {_CHOOSE}"
            )
        if self.direction == "assumed" and for_trust:
            raise InputError(
                f"0 pairs are listed both ways and {self.edge_count:,} one way, and trust hangs on it: {_CHOOSE}"
            )
        return self

    def walkable(self, *, for_trust: bool = False) -> Csr:
        """Return the friendships that walks use, or say why there are none."""
        if not len(self.usable(for_trust=for_trust).mutual.indices) and self.edge_count:
            raise InputError("no two accounts follow each other: if each row is a friendship, give --edges friends")
        return self.mutual

    def remarks(self) -> list[str]:
        """Say what reading the graph left out."""
        skipped = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in self.skipped.items() if count)
        return [*([f"skipped {skipped}"] if skipped else []), *self.notes]

    def info(self) -> dict[str, Any]:
        """Describe the graph. On follows, components are those of the mutual pairs."""
        csr = self.mutual if self.direction == "follows" else self.pairs
        largest = csr.components.largest()
        return {
            "nodes": self.node_count,
            "edges": self.edge_count,
            "direction": self.direction,
            "mutual_edges": len(self.mutual.indices) // 2,
            "components": len(csr.components.sizes),
            "isolated": int(np.count_nonzero(csr.degrees == 0)),
            "largest_component": {"nodes": len(largest), "edges": int(csr.degrees[largest].sum()) // 2},
            "max_degree": int(csr.degrees.max()),
            "skipped": dict(self.skipped),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"Graph({self.node_count:,} nodes, {self.edge_count:,} edges, {self.direction})"
