"""How much anonymity each account gets from its circuits, and how fairly that is shared."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from trustwalk.curves import mean_within
from trustwalk.errors import InputError
from trustwalk.formats.tables import Batch, Nodes
from trustwalk.graph.core import Graph
from trustwalk.jobs import Job, lengths_seed
from trustwalk.kernels.chains import Array
from trustwalk.kernels.lanes import LANES
from trustwalk.markov.blocks import in_lanes
from trustwalk.mixing.exact import affordable
from trustwalk.mixing.statuses import STATUSES
from trustwalk.relay.entropy import Ends, read_sketch, surprise
from trustwalk.relay.lengths import CROWD, FEWEST_RELAYS, base_plan, check_entropy, for_circuits
from trustwalk.relay.pick import erased_walks
from trustwalk.relay.sampling import GROUP_SHARE, Sample, extend
from trustwalk.results import Result, optional, words
from trustwalk.sampler import Sampler
from trustwalk.walks.policies import LengthOptions, Plan, slowness

_PISCES_SHORTFALL = 1.0  # Unless told otherwise, Pisces aims this many bits under the ceiling.
_CIRCUITS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class RelayAudit(Result):
    """The entropy of each account's exit relay, in bits. It is NaN where there is no walk."""

    graph: Graph
    plan: Plan
    nodes: Array
    entropy: Array
    margin: Array  #: 0 where the entropy is exact.
    sample: Sample
    schemes: Mapping[str, Array]  #: The sample's entropies under the audited policy and the fixed ones.
    findings: Mapping[str, Any]

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"RelayAudit({len(self):,} accounts, fairness {self.findings['fairness']:.3f})"

    def rows(self, start: int, stop: int) -> Batch:
        nodes, bits, margin = (column[start:stop] for column in (self.nodes, self.entropy, self.margin))
        values = {"entropy": bits, "low": np.maximum(bits - margin, 0), "high": bits + margin}
        return {
            "node": Nodes(nodes),
            "length": optional(self.plan.sampler.hops[nodes]),
            **{name: pa.array(column.round(6), from_pandas=True) for name, column in values.items()},
            "status": words(STATUSES, self.plan.status[nodes]),
        }

    def summary(self) -> dict[str, Any]:
        return {"nodes": len(self), **self.findings, **self.plan.summary(self.nodes)}


def audit_relays(
    graph: Graph,
    *,
    policy: str = "node",
    nodes: Iterable[Hashable] | None = None,
    min_entropy: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    **options: Unpack[LengthOptions],
) -> RelayAudit:
    """Audit the walks that `pick_relays` takes with the same options, beside fixed lengths.

    Entropies are exact for `nodes` and on small graphs. Otherwise they are exact for a sample, and
    estimated for the rest.
    """
    asked = graph.select(nodes)
    seed = lengths_seed(seed)
    plan = base_plan(graph, policy, threads, options)
    ends = Ends(plan.sampler.csr, plan.sampler.kind)
    slow = slowness(plan, threads, options)
    rng = np.random.default_rng(seed)
    check_entropy(min_entropy, ceiling := float(ends.ceilings.max()))
    plan = for_circuits(plan, ends, min_entropy, options)
    hops = plan.sampler.hops
    if not len(walking := asked[hops[asked] >= 0]):
        raise InputError("none of these accounts has a walk length, so there is nothing to audit: see 'mixing'")
    exact = nodes is not None or affordable(ends.chain, hops[walking].sum())
    # Accounts in small components get rows, but cannot pick circuits, so the findings leave them out.
    crowded = (parts := ends.csr.components).sizes[parts.of_node[walking]] >= CROWD
    pickers, others = (walking[crowded], walking[~crowded]) if crowded.any() else (walking, walking[:0])
    sample = Sample.of(pickers[np.argsort(-slow[pickers], kind="stable")], None if exact else rng)
    job = Job("Entropies", len(sample.nodes), threads)
    core = parts.largest()
    aim = min_entropy or ceiling - _PISCES_SHORTFALL
    some = rng.permutation(core)[: min(int(GROUP_SHARE * len(core)) + 1, LANES)]
    fixed = {
        "same_mean": round(plan.sampler.mean_hops() or 0),
        "pisces": _pisces_length(ends, some, aim, hops.max(), job),
    }

    def block(starts: Array) -> Array:
        lengths = np.array([hops[starts], *(np.full(len(starts), length) for length in fixed.values())])
        return ends.entropies(starts, lengths, job, exact=exact)

    tasks: list[Any] = [
        partial(_sketch, ends, hops * ~np.bool_(sample.is_whole), job),
        partial(_observer, ends, plan.sampler, seed, job),
    ]
    tasks += [
        partial(_circuits, ends, plan.sampler, rng.choice(pickers, min(len(pickers), LANES), replace=False), seed, job)
    ]
    sketch, observer, circuits, *blocks = job.map(
        call, tasks + [partial(block, part) for part in in_lanes(sample.nodes)]
    )
    schemes = dict(zip([policy, *fixed], np.hstack(blocks), strict=True))
    entropy, margin = np.full((2, graph.node_count), np.nan)
    if not sample.is_whole:
        pace, known = (
            np.maximum(hops[walking], 1) / np.maximum(slow[walking], 1),
            np.searchsorted(walking, sample.nodes),
        )
        entropy[walking], margin[walking] = extend(sketch[0, walking], sketch[1, walking], pace, known, schemes[policy])
    entropy[sample.nodes], margin[sample.nodes] = schemes[policy], 0
    if sample.is_whole and len(others):
        entropy[others], margin[others] = np.hstack(list(job.map(block, in_lanes(others))))[0], 0
    lengths = {policy: plan.sampler.mean_hops(), **fixed}
    compared = [
        {
            "scheme": name,
            "mean_length": lengths[name],
            "lowest": float(bits.min()),
            **sample.groups(bits),
            **sample.fairness(bits),
        }
        for name, bits in schemes.items()
    ]
    findings: dict[str, Any] = {
        "exact": sample.is_whole,
        "sampled": len(sample.nodes),
        "ceiling": ceiling,
        **sample.fairness(schemes[policy]),
    }
    findings |= {"schemes": compared, "observer": observer, "circuits": circuits, "seed": seed}
    return RelayAudit(graph, plan, asked, entropy[asked], margin[asked], sample, schemes, findings)


def _pisces_length(ends: Ends, some: Array, aim: float, longest: int, job: Job) -> int:
    """Return the first length at which the mean entropy of some random accounts reaches `aim`."""
    stops = np.unique(np.geomspace(1, 2 * longest + 20, 40).round().astype(int))
    lengths = np.repeat(stops[:, None], len(some), axis=1)
    for stop, (_, laws) in zip(stops, ends.laws(some, lengths, job, exact=False), strict=True):
        if surprise(laws).sum(axis=1).mean() >= aim:
            return int(stop)
    return int(stops[-1])


def _sketch(ends: Ends, hops: Array, job: Job) -> Array:
    found = np.zeros((2, len(hops)))
    if hops.any():
        for length, block in ends.sketches(np.unique(hops[hops >= 0]), job):
            found[:, hops == length] = read_sketch(block[hops == length])
    return found


def _observer(ends: Ends, sampler: Sampler, seed: int, job: Job) -> dict[str, Any]:
    """Return the mean entropy over initiators for one who sees the exit: over all exits, or a sample."""
    exits, initiators = np.flatnonzero(ends.csr.degrees), np.flatnonzero(sampler.hops >= 0)
    if not (exact := affordable(ends.chain, 10 * len(exits) * int(sampler.hops.max()))):
        exits = sampler.ends(np.random.default_rng(seed).choice(initiators, LANES), seed)
    chances, *bits = np.hstack([ends.observed(some, sampler.hops, job, exact=exact) for some in in_lanes(exits)])
    means = [
        mean_within(np.average(row, weights=chances, keepdims=True) if exact else row, exact=exact) for row in bits
    ]
    return {"length_unknown": means[0], "length_known": means[1], "ceiling": float(np.log2(len(initiators)))}


def _circuits(ends: Ends, sampler: Sampler, starts: Array, seed: int, job: Job) -> dict[str, Any] | None:
    """Audit drawn circuits. Drawing again thins the exact end law, but only within two hops of the initiator."""
    rows = []
    for marked, laws in ends.laws(starts, sampler.hops[starts], job, exact=False):
        for start, law in zip(starts[marked], laws, strict=True):
            walks, sizes = erased_walks(sampler, start, _CIRCUITS, seed)
            exits, kept = walks[np.cumsum(sizes) - 1], sizes > FEWEST_RELAYS
            if kept.any():
                friends = ends.csr.neighbours(start)
                near = np.unique(np.concatenate([[start], friends, ends.csr.neighbours_of(friends)]))
                seen, passed = (np.bincount(exits, weights, len(law))[near] for weights in (None, kept))
                thinned = np.maximum(law, 0)
                thinned[near] *= (passed + (passed.sum() + 1) / (seen.sum() + 1)) / (seen + 1)
                rows.append(
                    [sizes[kept].mean() - 1, 1 - kept.mean(), *(surprise(p / p.sum()).sum() for p in (law, thinned))]
                )
    if not rows:
        return None
    names = "relays", "drawn_again", "walk_entropy", "exit_entropy"
    return {name: mean_within(column, exact=False) for name, column in zip(names, np.array(rows).T, strict=True)}
