"""Other libraries' graphs and frames, taken apart into labels and the two ends of each edge.

As in files, a `weight` of zero or less is not an edge.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from trustwalk.columns import RATINGS, Edges, named_ends, plain
from trustwalk.errors import InputError
from trustwalk.kernels.chains import Array


class Parts(NamedTuple):
    labels: Sequence[Hashable]
    sources: Array
    targets: Array
    edges: Edges | None = None  #: What the original says an edge means.

    def rated(self, weights: Iterable[Any]) -> "Parts":
        try:
            keep = ~(np.array(weights if isinstance(weights, np.ndarray) else list(weights), float) <= 0)
        except (TypeError, ValueError):
            raise InputError("every weight must be a number") from None
        return self._replace(sources=self.sources[keep], targets=self.targets[keep])


def of_pairs(pairs: Iterable[Iterable[Hashable]], nodes: Iterable[Hashable] = ()) -> Parts:
    numbers = {label: node for node, label in enumerate(dict.fromkeys(nodes))}
    ends: list[int] = []
    for position, pair in enumerate(pairs.tolist() if isinstance(pairs, np.ndarray) else pairs):
        try:
            source, target = pair
            ends += numbers.setdefault(source, len(numbers)), numbers.setdefault(target, len(numbers))
        except (TypeError, ValueError):
            raise InputError(f"edge {position} is not a pair of hashable labels: {pair!r}") from None
    both = np.array(ends, np.int32)
    return Parts(list(numbers), both[::2], both[1::2])


def of_networkx(network: Any) -> Parts:
    rows = list(network.edges(data="weight"))
    parts = of_pairs((row[:2] for row in rows), network.nodes).rated(row[2] for row in rows)
    return parts._replace(edges="follows" if network.is_directed() else "friends")


def of_igraph(network: Any) -> Parts:
    labels = network.vs["name"] if "name" in network.vs.attributes() else range(network.vcount())
    sources, targets = np.array(network.get_edgelist(), np.int32).reshape(-1, 2).T
    parts = Parts(_distinct(labels), sources, targets, "follows" if network.is_directed() else "friends")
    return parts.rated(network.es["weight"]) if "weight" in network.es.attributes() else parts


def of_scipy(matrix: Any, labels: Iterable[Hashable] | None) -> Parts:
    from scipy.sparse import coo_array

    entries = coo_array(matrix)
    names = _distinct(range(entries.shape[0]) if labels is None else labels)
    if entries.shape != (len(names), len(names)):
        raise InputError(
            f"expected a square matrix with a label for each row, not {entries.shape} and {len(names)} labels"
        )
    return Parts(names, entries.row, entries.col).rated(entries.data)


def of_frame(frame: Any, source: str | None, target: str | None, nodes: Iterable[Hashable] = ()) -> Parts:
    names = list(getattr(frame, "column_names", None) or frame.columns)
    ends = named_ends([str(name) for name in names], source, target)
    if len(names) < 2 or (source is None) != (target is None) or (ends is None and source is not None):
        raise InputError(f"expected two columns of ids, named by both source and target or by neither, among {names}")

    def column(place: int) -> list[Any]:
        cells = frame[names[place]]
        return list(cells.to_pylist() if hasattr(cells, "to_pylist") else cells.to_list())

    first, second, edges = ends or (0, 1, None)
    parts = of_pairs(zip(column(first), column(second), strict=True), nodes)._replace(edges=edges)
    for node, label in enumerate(parts.labels):
        if label is None or type(label).__name__ == "NAType" or label != label:
            raise InputError(f"row {((parts.sources == node) | (parts.targets == node)).argmax()} lacks an id")
    rating = next((place for place, name in enumerate(names) if plain(str(name)) in RATINGS), None)
    return parts if rating is None else parts.rated(column(rating))


def _distinct(labels: Iterable[Hashable]) -> list[Hashable]:
    listed = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
    if len(set(listed)) < len(listed):
        raise InputError("two nodes have the same label")
    return list(listed)
