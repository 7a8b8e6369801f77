"""The table of local mixing times."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from trustwalk.errors import InputError
from trustwalk.formats.tables import Batch, Nodes
from trustwalk.graph.core import Graph
from trustwalk.kernels.chains import Array
from trustwalk.mixing.learned.model import LengthModel
from trustwalk.mixing.statuses import OK, STATUSES
from trustwalk.mixing.trusted import Region
from trustwalk.results import Result, optional, words


@dataclass(frozen=True, eq=False, repr=False)
class MixingTimes(Result):
    """Local mixing times. The arrays have a row for each epsilon and a column for each of `nodes`.

    `low` and `high` bound the true length. All three are -1 where the status is not `ok`.
    """

    graph: Graph
    nodes: Array
    epsilons: tuple[float, ...]
    low: Array
    length: Array
    high: Array
    status: Array  #: Positions in `STATUSES`.
    kind: str  #: The walk: simple, lazy or metropolis.
    region: Region  #: What the lengths are for. A saved table of some nodes holds only their part of it.
    basis: str  #: The table's version, and a fingerprint of `kind` and `region`.
    method: str
    landmarks: int = 0
    seed: int | None = None
    model: LengthModel | None = None  #: What the `local` method learned, for one epsilon.

    def __len__(self) -> int:
        return self.length.size

    def __repr__(self) -> str:
        epsilons = ", ".join(map(str, self.epsilons))
        return f"MixingTimes({len(self.nodes):,} nodes, epsilon {epsilons}, {self.method})"

    @property
    def trusted(self) -> Array | None:
        return self.region.trusted

    def hops(self, epsilon: float | None = None) -> Array:
        """Return the hops that keep the promise for each node of the graph: `high`, or -1 if it has none."""
        if len(self.nodes) < self.graph.node_count:
            raise InputError(
                f"these lengths cover {len(self.nodes):,} of {self.graph.node_count:,} nodes, "
                "and walks need them all: compute them without --nodes"
            )
        hops = np.empty(len(self.nodes), np.int32)
        hops[self.nodes] = self.high[self.epsilons.index(self.choose(epsilon))]
        return hops

    def choose(self, epsilon: float | None) -> float:
        """Return `epsilon` if the table has it or, for None, the table's only one."""
        held = ", ".join(map(str, self.epsilons))
        if epsilon is None and len(self.epsilons) > 1:
            raise InputError(f"these lengths are for epsilon {held}: choose one")
        if epsilon is not None and epsilon not in self.epsilons:
            raise InputError(f"these lengths are for epsilon {held}, not {epsilon}: give the same --epsilon")
        return self.epsilons[0] if epsilon is None else epsilon

    def rows(self, start: int, stop: int) -> Batch:
        column, row = np.divmod(np.arange(start, stop), len(self.epsilons))
        return {
            "node": Nodes(self.nodes[column]),
            **{name: optional(getattr(self, name)[row, column]) for name in ("length", "low", "high")},
            "status": words(STATUSES, self.status[row, column]),
            "epsilon": np.array(self.epsilons)[row],
            "basis": pa.repeat(self.basis, len(row)),
        }

    def summary(self) -> dict[str, Any]:
        """Describe the first epsilon at the top level, and each of them under `by_epsilon`."""
        findings = [self._findings(row) for row in range(len(self.epsilons))]
        settings = {"method": self.method, "landmarks": self.landmarks, "walk": self.kind, "seed": self.seed}
        settings["trusted"] = None if self.trusted is None else len(self.trusted)
        settings |= self.region.summary(self.nodes)
        return {"nodes": len(self.nodes), **findings[0], **settings, "basis": self.basis, "by_epsilon": findings}

    def _findings(self, row: int) -> dict[str, Any]:
        ok = self.status[row] == OK
        lengths, high = self.length[row, ok], self.high[row, ok]
        found: dict[str, Any] = {"epsilon": self.epsilons[row], "status": self.region.tally(self.status[row])}
        if not ok.any():
            return found | dict.fromkeys(("lengths", "histogram", "mixing_time", "mean_length", "hops_saved"))
        marks = {"min": 0, "median": 0.5, "p90": 0.9, "p99": 0.99, "max": 1}
        quantiles = np.quantile(lengths, list(marks.values()), method="inverted_cdf").tolist()
        whole = len(self.nodes) == self.graph.node_count
        return found | {
            "lengths": {"mean": float(lengths.mean()), **dict(zip(marks, quantiles, strict=True))},
            "histogram": _histogram(lengths),
            "mixing_time": int(lengths.max()) if whole and not found["status"]["capped"] else None,
            "mean_length": float(high.mean()) if whole else None,
            "hops_saved": float(1 - high.mean() / max(high.max(), 1)) if whole else None,
        }


def _histogram(lengths: Array) -> list[dict[str, int]]:
    """Count lengths in about ten bins that widen towards the tail."""
    edges = np.unique(np.geomspace(lengths.min() + 1, lengths.max() + 2, 11).round().astype(int) - 1)
    counts = np.histogram(lengths, edges)[0]
    return [{"from": int(edges[k]), "to": int(edges[k + 1] - 1), "nodes": int(count)} for k, count in enumerate(counts)]
