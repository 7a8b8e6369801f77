"""What a release hides, and what it costs."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np

from trustwalk.curves import mean_within
from trustwalk.errors import InputError
from trustwalk.formats.tables import Batch
from trustwalk.graph.core import Graph
from trustwalk.graph.csr import Csr
from trustwalk.graph.labels import UnknownIdError
from trustwalk.jobs import Job, lengths_seed
from trustwalk.kernels.chains import Array
from trustwalk.kernels.lanes import LANES
from trustwalk.markov.blocks import in_lanes
from trustwalk.markov.chains import chain_of
from trustwalk.mixing.exact import affordable
from trustwalk.mixing.statuses import OK
from trustwalk.release.measures import BLOCK_LINKS, posteriors, utility_losses
from trustwalk.release.perturb import release_plan
from trustwalk.results import Result, pair_columns
from trustwalk.walks.policies import LengthOptions, Plan, slowness

UTILITY_HOPS = (1, 3, 5, 10)

_SLOW_SHARE = 0.01
_SAMPLED_LINKS, _SAMPLED_SLOW_LINKS, _SAMPLED_NODES = 56, 8, LANES


@dataclass(frozen=True, eq=False, repr=False)
class ReleaseAudit(Result):
    """A row for each real link that was weighed, with the chance that an adversary gives it."""

    graph: Graph
    plan: Plan
    links: Array
    posterior: Array
    findings: Mapping[str, Any]

    def __len__(self) -> int:
        return len(self.links)

    def __repr__(self) -> str:
        return f"ReleaseAudit({self.findings['links']['all']['kept']:.1%} of real links kept)"

    def rows(self, start: int, stop: int) -> Batch:
        return {**pair_columns(self.links[start:stop]), "posterior": self.posterior[start:stop]}

    def summary(self) -> dict[str, Any]:
        return {**self.findings, **self.plan.summary(np.arange(self.graph.node_count))}


def audit_release(
    graph: Graph,
    released: Graph,
    *,
    policy: str = "node",
    nodes: Iterable[Hashable] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    **options: Unpack[LengthOptions],
) -> ReleaseAudit:
    """Measure link privacy and lost utility, given the options that made the release.

    Both cover all of `nodes` and their links, or all of a small graph. Otherwise they cover a sample.
    Slow nodes are the slowest 1% of those whose links were not withheld.

    With `trusted` accounts, every figure is about their region. A release with edges outside it is refused.
    """
    seed = lengths_seed(seed)
    graph.walkable()
    new = _aligned(graph, released)
    asked = graph.select(nodes)
    plan, hidden = release_plan(graph, policy, threads, options)
    _check_region(plan, new)
    asked = _inside(plan, asked)
    csr = plan.sampler.csr
    chain = chain_of(csr)
    rng = np.random.default_rng(seed)
    hops = np.where(hidden, plan.sampler.hops, -1)
    ranked = np.argsort(-np.where(hidden, slowness(plan, threads, options), -2), kind="stable")
    slow = ranked[: int(np.ceil(_SLOW_SHARE * hidden.sum()))]
    links, slow_links = (_links_of(csr, some, hidden) for some in (asked, slow))
    exact = nodes is not None or affordable(chain, 8 * len(links) * int(hops.max()))
    if not exact:
        links, slow_links = _some(links, _SAMPLED_LINKS, rng), _some(slow_links, _SAMPLED_SLOW_LINKS, rng)
    job = Job("Auditing", len(links), threads)

    def weigh(some: Array) -> Array:
        return posteriors(chain, new, hops, some, hops.max() if exact else hops[some].max() * 5 // 4, job)

    both = links if exact else np.vstack([links, slow_links])
    order, found = np.argsort(-hops[both].max(axis=1, initial=0), kind="stable"), np.empty(len(both))
    found[order] = np.concatenate([[], *job.map(weigh, in_lanes(both[order], BLOCK_LINKS))])
    chances = found[: len(links)]
    slow_chances = chances[np.isin(links, slow).any(axis=1)] if exact else found[len(links) :]
    starts = asked[csr.degrees[asked] > 0]
    whole = nodes is not None or affordable(chain, 8 * len(starts) * max(UTILITY_HOPS))
    starts = starts if whole else _some(starts, _SAMPLED_NODES, rng)
    lonely = (new.degrees == 0).astype(np.float32)  # A walk from a node that the release lacks stays there.
    losses = partial(utility_losses, [chain, chain_of(new)._replace(stay=lonely)], stops=UTILITY_HOPS, job=job)
    lost = np.hstack(
        [
            np.empty((len(UTILITY_HOPS), 0)),
            *job.map(losses, in_lanes(starts if whole else np.append(starts, slow[:LANES]))),
        ]
    )
    findings = {
        "exact": exact and whole,
        "privacy": {"all": _privacy(chances, exact), "slow": _privacy(slow_chances, exact)},
        "utility": [
            {"hops": stop, **mean_within(row[: len(starts)], exact=whole), "worst": float(row.max())}
            for stop, row in zip(UTILITY_HOPS, lost, strict=True)
            if len(starts)
        ],
        "links": {"all": _overlap(csr, new, asked), "slow": _overlap(csr, new, slow)},
        "degrees": _degree_change(csr.degrees[asked], new.degrees[asked]),
        "seed": seed,
    }
    return ReleaseAudit(graph, plan, links, chances, findings)


def _check_region(plan: Plan, new: Csr) -> None:
    """Refuse a release with edges outside the trusted region, since these options cannot have made it."""
    if plan.region.left_out is None:
        return
    if strays := np.count_nonzero((new.degrees > 0) & (plan.region.left_out != OK)):
        raise InputError(
            f"this release has edges at {strays:,} of the accounts that the trusted region leaves out, so it was "
            "made with other options: give the --trusted and --lengths that made it, or none if it had none"
        )


def _inside(plan: Plan, nodes: Array) -> Array:
    """Return those of `nodes` that are not left out, since those that are would only dilute the means."""
    if plan.region.left_out is None:
        return nodes
    inside: Array = nodes[plan.region.left_out[nodes] == OK]
    if not len(inside):
        raise InputError("all of these accounts are suspect or cut off, so their links are withheld: nothing to audit")
    return inside


def _some(items: Array, count: int, rng: np.random.Generator) -> Array:
    return items[rng.choice(len(items), min(count, len(items)), replace=False)]


def _aligned(graph: Graph, released: Graph) -> Csr:
    """Return the released edges between the original's nodes."""
    try:
        nodes = (
            np.arange(graph.node_count)
            if released.labels is graph.labels
            else graph.labels.find_text(released.labels.text)
        )
    except UnknownIdError as error:
        raise InputError(f"this is not a release of that graph: {error}") from None
    return Graph.from_nodes(
        graph.labels, nodes[released.pairs.sources()], nodes[released.pairs.indices], edges="friends"
    ).pairs


def _ends(csr: Csr, nodes: Array) -> Array:
    """Return each edge at some nodes once, as a sorted key that holds both ends."""
    sources, targets, chosen = (
        np.repeat(nodes, csr.degrees[nodes]),
        csr.indices[csr.entries_of(nodes)],
        np.zeros(len(csr), np.bool_),
    )
    chosen[nodes] = True
    once = (sources < targets) | ~chosen[targets]
    return np.asarray(np.sort(sources[once].astype(np.int64) << 32 | targets[once]))


def _links_of(csr: Csr, nodes: Array, hidden: Array) -> Array:
    links = np.column_stack(np.divmod(_ends(csr, nodes), 2**32))
    return np.asarray(links[hidden[links[:, 0]] & hidden[links[:, 1]]])


def _overlap(csr: Csr, new: Csr, nodes: Array) -> dict[str, float]:
    """Return the share of real links that were `kept`, and the share of released links that are `real`."""
    old, published = _ends(csr, nodes), _ends(new, nodes)
    both = len(np.intersect1d(old, published, assume_unique=True))
    return {
        "original": len(old),
        "released": len(published),
        "kept": both / max(len(old), 1),
        "real": both / max(len(published), 1),
    }


def _privacy(chances: Array, exact: bool) -> dict[str, float] | None:
    if not len(chances):
        return None
    return {"links": len(chances), **mean_within(chances, exact=exact), "over_90": float(np.mean(chances > 0.9))}


def _degree_change(old: Array, new: Array) -> dict[str, float]:
    gaps = np.abs(new - old)
    return {
        "mean_change": float(gaps.mean()),
        "largest_change": int(gaps.max()),
        "ratio": float(new.sum() / max(old.sum(), 1)),
    }
