"""The ids of a graph's nodes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.errors import InputError
from trustwalk.kernels.chains import Array
from trustwalk.kernels.structure import number_dense
from trustwalk.keys import SECRET_KEY, SECRET_REFUSAL, usual_spelling

_NAMED_IDS = 3  # Enough to show what kind of id is missing, and few enough for one line of keys.


class UnknownIdError(InputError):
    """An id is not in the graph. `position` is its place among the ids that were looked up."""

    def __init__(self, label: Hashable, position: int, others: int) -> None:
        more = f" (nor are {others:,} more)" if others else ""
        secret = SECRET_KEY.search(str(label))
        super().__init__(SECRET_REFUSAL if secret else f"the id {label!r:.200} is not in the graph{more}")
        self.position = position


@dataclass(frozen=True, eq=False)
class Selection:
    """The distinct accounts of a list, of which some may not be in the graph."""

    nodes: Array  #: In the order of the list.
    missing: Mapping[Hashable, Hashable]  #: From the usual spelling of each missing id to the list's own.

    def describe_missing(self, kind: str) -> str:
        """Say how many are missing, and name the first few."""
        count = len(self.missing)
        named = ", ".join(f"{label!r:.200}" for label in islice(self.missing.values(), _NAMED_IDS))
        more = f" and {count - _NAMED_IDS:,} more" if count > _NAMED_IDS else ""
        verb = "is" if count == 1 else "are"
        return f"{count:,} of {count + len(self.nodes):,} {kind} accounts {verb} not in the graph ({named}{more})"


class Labels:
    """Node ids in node order: text from a file, or any hashable objects from a Python caller."""

    def __init__(self, ids: "pa.Array | Sequence[Hashable]") -> None:
        self._ids = ids
        self.are_text = isinstance(ids, pa.Array)

    def __len__(self) -> int:
        return len(self._ids)

    @cached_property
    def text(self) -> pa.Array:
        """Every id as the text that stands for it in a file."""
        ids: Any = self._ids
        return ids.cast(pa.large_string()) if self.are_text else pa.array(map(str, ids), pa.large_string())

    @cached_property
    def longest(self) -> int:
        """The bytes in the longest id, or a bound on them."""
        ids: Any = self._ids
        return (
            20 if self.are_text and pa.types.is_integer(ids.type) else int(pc.max(pc.binary_length(self.text)).as_py())
        )

    @cached_property
    def objects(self) -> Array:
        """Every id as the caller knows it."""
        return np.fromiter(self.text.to_pylist() if self.are_text else self._ids, object, len(self))

    @cached_property
    def mixed(self) -> bool:
        """Whether a typed column could not hold the ids."""
        return not self.are_text and {type(label) for label in self._ids} not in ({int}, {str})

    def distinct_text(self) -> pa.Array:
        """Return `text`, unless it would make two nodes look the same, as it would `1` and `"1"`."""
        if not self.are_text and len(self.text.unique()) < len(self):
            twice = Counter(self.text.to_pylist()).most_common(1)[0][0]
            raise InputError(f"two nodes would both be written as {twice!r}: give them distinct labels")
        return self.text

    def take(self, nodes: Array) -> list[Any]:
        """Return the ids of some nodes, as the caller knows them."""
        few = self.are_text and 8 * len(nodes) < len(self)
        return list(self.text.take(nodes).to_pylist() if few else self.objects[nodes].tolist())

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {label: node for node, label in enumerate(self._ids)}

    def find(self, ids: Iterable[Hashable]) -> Array:
        """Return the node of each id. Where ids are text, any other object is looked up as its `str`."""
        wanted = self._as_labels(ids)
        return _checked(self._locate(wanted), wanted)

    def find_present(self, ids: Iterable[Hashable]) -> Selection:
        """Split a list into the accounts that are here and those that are not. A secret key is refused."""
        wanted = self._as_labels(ids)
        nodes = self._locate(wanted)
        missing: dict[Hashable, Hashable] = {}
        for position in np.flatnonzero(nodes < 0):
            label = wanted[position]
            if SECRET_KEY.search(str(label)):
                raise InputError(SECRET_REFUSAL)
            missing.setdefault(usual_spelling(label) if isinstance(label, str) else label, label)
        return Selection(without_repeats(nodes[nodes >= 0]), missing)

    def _as_labels(self, ids: Iterable[Hashable]) -> list[Hashable]:
        if isinstance(ids, str):
            secret = SECRET_KEY.search(ids)
            raise InputError(SECRET_REFUSAL if secret else f"expected a list of ids, not the single text {ids!r}")
        return list(map(str, ids) if self.are_text else ids)

    def _locate(self, wanted: list[Hashable]) -> Array:
        if self.are_text:
            return self.locate_text(pa.array(wanted, pa.large_string()))
        return np.array([self._numbers.get(label, -1) for label in wanted], np.int32)

    def find_text(self, ids: pa.Array) -> Array:
        """Return the node of each id as it is written in a file or, failing that, in its usual spelling."""
        return _checked(self.locate_text(ids), ids)

    def locate_text(self, ids: pa.Array) -> Array:
        """Do as `find_text` does, but give -1 for an id that is not here."""
        nodes = self._lookup(ids)
        if len(missing := np.flatnonzero(nodes < 0)):
            nodes[missing] = self._lookup(pa.array(map(usual_spelling, ids.take(missing).to_pylist())))
        return nodes

    def _lookup(self, ids: pa.Array) -> Array:
        # Hash the ids that were asked for: they are often a handful among millions.
        asked = ids.cast(pa.large_string()).dictionary_encode()
        places = np.asarray(pc.index_in(self.text, value_set=asked.dictionary).fill_null(-1))
        nodes, found = np.full(len(asked.dictionary), -1, np.int32), np.flatnonzero(places >= 0)
        nodes[places[found]] = found
        return np.asarray(nodes[np.asarray(asked.indices)])


def without_repeats(nodes: Array) -> Array:
    """Keep the first mention of each node, in order."""
    return np.asarray(nodes[np.sort(np.unique(nodes, return_index=True)[1])])


def _checked(nodes: Array, ids: Any) -> Array:
    missing = np.flatnonzero(nodes < 0)
    if len(missing):
        label = ids[int(missing[0])]
        raise UnknownIdError(label.as_py() if isinstance(label, pa.Scalar) else label, missing[0], len(missing) - 1)
    return nodes


def number_ids(*columns: pa.ChunkedArray) -> tuple[pa.Array, list[Array]]:
    """Return the distinct ids of some text or whole-number columns, sorted, and each column as nodes.

    Sorting makes every result independent of the order of a file's rows. Ids that are all digits
    sort as numbers, whether or not the columns hold them as text.
    """
    joined = pa.chunked_array([chunk for column in columns for chunk in column.chunks], columns[0].type)
    cuts = np.cumsum([len(column) for column in columns[:-1]])
    if pa.types.is_unsigned_integer(joined.type) and len(joined):
        values = joined.to_numpy()
        if (top := int(values.max())) < 4 * len(values):
            present, nodes = np.zeros(top + 1, np.int32), np.empty(len(values), np.int32)
            number_dense(values, present, nodes)
            return pa.array(np.flatnonzero(present)), np.split(nodes, cuts)
    if not len(joined):
        return pa.array([], pa.large_string()), [np.empty(0, np.int32) for _ in columns]
    encoded = joined.dictionary_encode()
    ids = encoded.chunks[-1].dictionary
    order = np.asarray(pc.sort_indices(ids))
    if ids.type in (pa.string(), pa.large_string()) and pc.all(pc.ascii_is_decimal(ids)).as_py():
        order = order[np.argsort(np.asarray(pc.binary_length(ids))[order], kind="stable")]
    rank = np.empty(len(ids), np.int32)
    rank[order] = np.arange(len(ids))
    return ids.take(order), np.split(rank[np.concatenate([chunk.indices for chunk in encoded.chunks])], cuts)
