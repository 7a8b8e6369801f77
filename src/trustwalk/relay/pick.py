"""Circuits of relays for one initiator."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from trustwalk.errors import InputError, check_count
from trustwalk.formats.tables import Batch, Nodes
from trustwalk.graph.core import Graph
from trustwalk.graph.csr import Csr
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.kernels.privacy import erase_loops
from trustwalk.mixing.statuses import in_words
from trustwalk.relay.entropy import Ends
from trustwalk.relay.lengths import CROWD, FEWEST_RELAYS, base_plan, check_entropy, for_circuits
from trustwalk.sampler import Sampler
from trustwalk.walks.policies import LengthOptions, Plan
from trustwalk.walks.sample import WalkTable

_BATCH_HOPS = 1 << 21
_MOST_DRAWS = 1000  # For each circuit.


@dataclass(frozen=True, eq=False, repr=False)
class Circuits(WalkTable):
    """Each circuit is the initiator, and then its relays."""

    graph: Graph
    plan: Plan
    length: int  #: The hops walked, before loops were erased.
    circuits: Nodes

    def __len__(self) -> int:
        assert self.circuits.offsets is not None
        return len(self.circuits.offsets) - 1

    def __repr__(self) -> str:
        return f"Circuits({len(self):,} circuits, from walks of {self.length} hops)"

    def rows(self, start: int, stop: int) -> Batch:
        return self.columns(self.circuits.part(start, stop))

    def summary(self) -> dict[str, Any]:
        found = {"circuits": len(self), "length": self.length, "mean_relays": len(self.circuits.nodes) / len(self) - 1}
        return found | self.plan.summary(self.circuits.nodes[:1])


def erased_walks(sampler: Sampler, start: int, count: int, seed: int | None) -> tuple[Array, Array]:
    """Return walks without their loops, end to end, and the nodes in each."""
    walks, offsets = sampler.sample(np.full(count, start), np.arange(count), seed)
    assert offsets is not None
    erase_loops(walks, offsets, np.empty(len(sampler.csr), np.int64))
    return walks[: offsets[-1]], np.diff(offsets)


def _check_crowd(csr: Csr, start: int, initiator: Hashable, place: str) -> None:
    size = csr.components.sizes[csr.components.of_node[start]]
    if csr.degrees[start] and size < CROWD:
        raise InputError(f"{initiator!r} lies in {place} of {size} accounts, and hiding needs at least {CROWD}")


def pick_relays(
    graph: Graph,
    *,
    initiator: Hashable,
    count: int = 1,
    policy: str = "node",
    min_entropy: float | None = None,
    threads: int | None = None,
    **options: Unpack[LengthOptions],
) -> Circuits:
    """Return `count` circuits of at least three distinct relays, each the path of a walk with its loops erased.

    The walk is long enough to mix and, if given, to end with `min_entropy` bits. Its length is one that
    at least 100 accounts share. Nobody can repeat the draw, so there is no seed.
    """
    check_count("count", count, 1, 10**7)
    friendships = graph.walkable(for_trust=True)
    (start,) = graph.select([initiator])
    _check_crowd(friendships, start, initiator, "a component")  # Before lengths take their time.
    plan = base_plan(graph, policy, threads, options)
    csr = plan.sampler.csr
    _check_crowd(csr, start, initiator, "a part of the trusted region")
    component = csr.components.of_node[start]
    ends = Ends(csr, plan.sampler.kind)
    if min_entropy is not None and plan.sampler.hops[start] >= 0:
        check_entropy(min_entropy, ends.ceilings[component])
    plan = for_circuits(plan, ends, min_entropy, options)
    if (length := int(plan.sampler.hops[start])) < 0:
        raise InputError(f"{initiator!r} is {in_words(plan.status[start])}: no walk from it is known to hide it")
    if np.count_nonzero((plan.sampler.hops == length) & (csr.components.of_node == component)) < CROWD:
        raise InputError(
            f"fewer than {CROWD} accounts around {initiator!r} have a length, so its own would point to it"
        )
    if min_entropy is not None:
        (bits,) = ends.entropies(np.array([start]), np.array([length]), Job("Entropy", 1, 1), exact=True)
        if bits < min_entropy:
            raise InputError(f"walks from {initiator!r} reach only {bits:.2f} bits: give a smaller --epsilon")
    nodes, sizes, found, drawn = [], [], 0, 0
    while found < count:
        if drawn > _MOST_DRAWS * (found + 10):
            raise InputError(
                f"walks of {length} hops from {initiator!r} hardly ever leave {FEWEST_RELAYS} distinct relays"
            )
        batch = min(max((count - found) * 5 // 4 + 8, drawn), _BATCH_HOPS // (length + 1) + 1)
        walks, counts = erased_walks(plan.sampler, start, batch, None)
        kept = counts > FEWEST_RELAYS
        nodes.append(walks[np.repeat(kept, counts)])
        sizes.append(counts[kept])
        found, drawn = found + len(sizes[-1]), drawn + batch
    circuits = Nodes(np.concatenate(nodes), np.append(0, np.cumsum(np.concatenate(sizes))))
    return Circuits(graph, plan, length, circuits.part(0, count))
