"""The friendships that walks may use: all of them, or the trusted region that the ranking leaves."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trustwalk.graph.core import Graph
from trustwalk.graph.csr import Csr
from trustwalk.kernels.chains import Array
from trustwalk.mixing.statuses import CUT_OFF, ISOLATED, LEFT_OUT, OK, STATUSES, SUSPECT
from trustwalk.ranking.standing import find_standing
from trustwalk.ranking.ties import Ties
from trustwalk.resources import Resources
from trustwalk.results import tally

# A basis starts with the version of the saved table. The letter keeps spreadsheets from seeing a number.
_WHOLE_VERSION = "w1"
_REGION_VERSION = "w2"
_DIGITS = 12  # Of each digest in a basis: 48 bits, so that no two agree by accident.

# Measured peaks of `find_standing` beside the graph, with a fifth or more to spare.
_ENTRY_BYTES = 26
_NODE_BYTES = 200

_OLD_TABLE = (
    "These lengths were saved by trustwalk 0.1.0, for walks on the whole graph, so walks may pass through suspects "
    "and end on them. Run mixing with --trusted again to leave suspects out."
)


@dataclass(frozen=True, eq=False)
class Region:
    """A graph without the friendships of the accounts that are left out. Nodes keep their numbers.

    A table of version `w1` may name trusted accounts, but its lengths are for the whole graph, so
    its region has `trusted` and no `left_out`.
    """

    whole: Graph
    trusted: Array | None = None
    left_out: Array | None = None  #: For each node, `SUSPECT`, `CUT_OFF` or, if it stays, `OK`.

    @cached_property
    def graph(self) -> Graph:
        """The graph that lengths are computed for, and that walks stay on."""
        if self.left_out is None or not self.left_out.any():
            return self.whole
        csr = self.whole.mutual
        inside = self.left_out == OK
        kept = csr.keeping(np.repeat(inside, csr.degrees) & inside[csr.indices])
        return Graph(self.whole.labels, kept, None, "friends")

    @property
    def csr(self) -> Csr:
        return self.graph.walkable()

    def status(self) -> Array:
        """Return for each node `OK` if it has a friend to walk to, or else why it has none."""
        status = np.where(self.csr.degrees > 0, OK, ISOLATED).astype(np.uint8)
        return status if self.left_out is None else np.where(self.left_out == OK, status, self.left_out)

    def tally(self, status: Array) -> dict[str, int]:
        """Count each status that an account can have here."""
        return tally(STATUSES[:SUSPECT] if self.left_out is None else STATUSES, status)

    def basis(self, kind: str) -> str:
        """Return a short fingerprint of what lengths depend on, beside epsilon."""
        inputs = _inputs_digest(self.whole, kind, self.trusted)
        if self.left_out is None:
            return f"{_WHOLE_VERSION}-{inputs}"
        return f"{_REGION_VERSION}-{inputs}-{_digest(self.left_out.astype(np.uint8).tobytes())}"

    def summary(self, nodes: Array | slice = slice(None)) -> dict[str, Any]:
        """Count those of `nodes` that are left out. Without trusted accounts there is nothing to say."""
        if self.trusted is None:
            return {}
        if self.left_out is None:
            return {"left_out": None, "warning": _OLD_TABLE}
        counts = self.tally(self.left_out[nodes])
        return {"left_out": {STATUSES[status]: counts[STATUSES[status]] for status in LEFT_OUT}, "warning": None}


def verdict_needs(graph: Graph) -> tuple[int, int, int]:
    """Return the bytes that finding the verdicts takes, as `Resources.room` is asked for them."""
    return graph.held_bytes, _ENTRY_BYTES * len(graph.pairs.indices) + _NODE_BYTES * graph.node_count, 0


def find_region(graph: Graph, trusted: Array, resources: Resources) -> Region:
    """Leave out the ranking's suspects, and then each component with no trusted or genuine account.

    Unknown accounts stay, since there is no evidence against them. The verdicts need no scores and no seed,
    so one graph and one sorted array of `trusted` nodes always give the same region.
    """
    csr = graph.walkable()
    resources.room(*verdict_needs(graph))
    standing = find_standing(Ties(graph, trusted, np.empty(0, np.int32), resources.threads))
    suspect = standing.crowds.group >= 0
    reached = csr.hops_from(np.flatnonzero(standing.genuine), avoiding=np.flatnonzero(suspect)) >= 0
    # A genuine account whose friends are all suspects reaches itself, but has nowhere to walk.
    joined = reached & (csr.sums(reached) > 0)
    cut_off = ~joined & (csr.degrees > 0)
    return Region(graph, trusted, np.select([suspect, cut_off], [SUSPECT, CUT_OFF], OK).astype(np.uint8))


def _inputs_digest(graph: Graph, kind: str, trusted: Array | None) -> str:
    """Return the part of a basis that follows its version, and that needs no ranking."""
    return _digest(graph.fingerprint + kind.encode() + (b"" if trusted is None else trusted.astype("<i4").tobytes()))


def carries_region(basis: str) -> bool:
    """Say whether a saved table's statuses name the accounts that its lengths leave out."""
    return basis.startswith(f"{_REGION_VERSION}-")


def is_basis_for(basis: str, graph: Graph, kind: str, trusted: Array | None) -> bool:
    """Say whether lengths belong to this graph, kind of walk and trusted accounts, whatever their region."""
    inputs = _inputs_digest(graph, kind, trusted)
    if trusted is not None and basis.startswith(f"{_REGION_VERSION}-{inputs}-"):
        return True
    return basis == f"{_WHOLE_VERSION}-{inputs}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]
