"""How long a circuit's walk is: enough to mix, enough for a stated anonymity, and not rare."""

from dataclasses import replace

import numpy as np

from trustwalk.errors import InputError, check_choice
from trustwalk.graph.core import Graph
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.mixing.compute import MAX_LENGTH
from trustwalk.mixing.statuses import CAPPED, OK
from trustwalk.relay.entropy import Ends, read_sketch
from trustwalk.walks.policies import LengthOptions, Plan, plan_walks

FEWEST_RELAYS = 3
CROWD = 100  #: The accounts that share each length.

_CAUTION = 2  # A sketch's chi-square is within a quarter or so.


def base_plan(graph: Graph, policy: str, threads: int | None, options: LengthOptions) -> Plan:
    check_choice("policy", policy, ("node", "fixed"))
    return plan_walks(graph, policy, threads, **options)


def check_entropy(bits: float | None, ceiling: float) -> None:
    if bits is not None and not 0 < bits < ceiling:
        raise InputError(f"the entropy must lie between 0 and this graph's ceiling of {ceiling:.2f} bits, not {bits:g}")


def for_circuits(plan: Plan, ends: Ends, min_entropy: float | None, options: LengthOptions) -> Plan:
    """Lengthen an adaptive plan's walks to reach `min_entropy`, and round them up to shared values."""
    if plan.policy == "fixed":
        if min_entropy is not None:
            raise InputError("--min-entropy picks the lengths, so it cannot go with --policy fixed")
        return plan
    hops, parts = plan.sampler.hops.copy(), ends.csr.components
    if min_entropy is not None:
        hops = _reaching(ends, hops, min_entropy, options.get("max_length", MAX_LENGTH))
    for component in np.flatnonzero(parts.sizes >= CROWD):
        members = parts.order[parts.bounds[component] : parts.bounds[component + 1]]
        if len(members := members[hops[members] >= 0]):
            hops[members] = shared(np.maximum(hops[members], FEWEST_RELAYS))
    status = np.where((plan.status == OK) & (hops < 0), CAPPED, plan.status)
    return replace(plan, sampler=replace(plan.sampler, hops=hops), status=status)


def shared(lengths: Array) -> Array:
    """Round lengths up, as little as leaves a crowd on each value.

    >>> np.bincount(shared(np.repeat([3, 4, 5, 6], [20, 150, 90, 30]))).tolist()
    [0, 0, 0, 0, 170, 0, 120]
    """
    counts = np.bincount(lengths)
    rounded, top, crowd, full = np.zeros(len(counts), np.int32), 0, 0, 0
    for length in np.flatnonzero(counts)[::-1].tolist():
        top = top or length
        rounded[length], crowd = top, crowd + counts[length]
        if crowd >= CROWD:
            full, top, crowd = top, 0, 0
    if top and full:
        rounded[: top + 1] = full
    return np.asarray(rounded[lengths])


def _reaching(ends: Ends, hops: Array, bits: float, max_length: int) -> Array:
    """Return the first length, from `hops` on, at which a lower bound on each node's entropy reaches `bits`."""
    found, job = np.full(len(hops), -1, np.int32), Job("Entropies", 0, 1)
    ceilings = ends.ceilings[ends.csr.components.of_node]
    left = np.flatnonzero((hops >= 0) & (ceilings > bits))
    stops = np.unique(np.geomspace(FEWEST_RELAYS, max(max_length, FEWEST_RELAYS), 100).round().astype(int))
    for length, block in ends.sketches(stops, job):
        cross, chi = read_sketch(block[left])
        # Cross-entropy above the ceiling would be lost again when the length is rounded up.
        done = (np.minimum(cross, ceilings[left]) - np.log2(1 + _CAUTION * chi) >= bits) & (hops[left] <= length)
        found[left[done]], left = length, left[~done]
        if not len(left):
            break
    return found
