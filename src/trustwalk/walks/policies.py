"""How long each walk is: one fixed length, or SmartWalk's Algorithms 2 and 3."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypedDict, Unpack

import numpy as np

from trustwalk.errors import InputError, check_choice, check_count
from trustwalk.files import FilePath
from trustwalk.graph.core import Graph
from trustwalk.jobs import LENGTHS_SEED
from trustwalk.kernels.chains import Array
from trustwalk.markov.chains import kind_of
from trustwalk.mixing.compute import EPSILON, LONGEST, MAX_LENGTH, check_epsilons, computed_times
from trustwalk.mixing.problem import Problem
from trustwalk.mixing.statuses import CAPPED, OK
from trustwalk.mixing.times import MixingTimes
from trustwalk.mixing.trusted import Region, find_region, is_basis_for
from trustwalk.resources import Resources
from trustwalk.sampler import Sampler

POLICIES = ("node", "path", "fixed")

_NO_CAP = np.iinfo(np.int32).max
_SEARCHES = (np.linspace(0.98, 0.3, 12), np.geomspace(0.3, 0.03, 12), np.geomspace(0.03, 1e-6, 24))


class LengthOptions(TypedDict, total=False):
    """The options of every function that walks."""

    length: int | None  #: The hops of each walk, for the `fixed` policy.
    lengths: MixingTimes | None  #: Computed if not given.
    epsilon: float | None  #: By default that of `lengths`, or 0.25.
    mean_length: float | None  #: Pick the epsilon at which walks take this many hops on average.
    lazy: bool | None  #: By default that of `lengths`, or false.
    walk: str | None  #: `simple` or `metropolis`; by default that of `lengths`.
    trusted: Iterable[Hashable] | None  #: Stay in their region. By default those of `lengths`.
    max_length: int
    memory: str | float | None  #: These three are as for `mixing_times`.
    cluster: Any
    checkpoints: FilePath | None


@dataclass(frozen=True)
class Plan:
    """A policy applied to a graph."""

    policy: str
    region: Region
    sampler: Sampler  #: It walks on the region's friendships.
    status: Array  #: For each node, `ok` or why no walk starts there.
    epsilon: float | None = None
    lengths: MixingTimes | None = None

    def summary(self, nodes: Array) -> dict[str, Any]:
        """Describe the plan, and count those of `nodes` that it does not walk from."""
        skipped = {status: count for status, count in self.region.tally(self.status[nodes]).items() if status != "ok"}
        return {
            "policy": self.policy,
            "epsilon": self.epsilon,
            "walk": self.sampler.kind,
            "mean_length": self.sampler.mean_hops(),
            "max_length": int(max(self.sampler.hops.max(), 0)),
            "not_walked": skipped,
            **self.region.summary(),
        }


def plan_walks(graph: Graph, policy: str, threads: int | None, **options: Unpack[LengthOptions]) -> Plan:
    """Decide where walks may go, and how many hops one from each node takes. Adaptive walks take each node's `high`.

    With trusted accounts and no `lengths`, this finds their region once.
    Lengths use `LENGTHS_SEED` whatever the caller's own seed, so that an audit repeats them.
    """
    _check_options(policy, options)
    trusted = _trusted(graph, options)
    kind = _kind(options)
    graph.walkable()
    if (lengths := options.get("lengths")) is not None:
        if not is_basis_for(lengths.basis, graph, kind, trusted):
            raise InputError(
                "these lengths belong to another graph, kind of walk or trusted accounts: compute them again"
            )
        return _adaptive_plan(policy, lengths, options.get("epsilon"), options)
    problem = _problem(Region(graph, trusted), kind, threads, options)
    if policy == "fixed":
        region = problem.region if trusted is None else find_region(graph, trusted, problem.resources)
        status = region.status()
        hops = np.where(status == OK, _fixed_length(options), -1).astype(np.int32)
        return Plan(policy, region, Sampler(region.csr, kind, hops), status)
    problem = problem.in_trusted_region()

    def compute(epsilons: Sequence[float]) -> MixingTimes:
        return computed_times(replace(problem, epsilons=check_epsilons(epsilons)), graph.select(None))

    epsilon = problem.epsilons[0]
    if (mean_length := options.get("mean_length")) is not None:
        epsilon = _epsilon_for(mean_length, compute, partial(_sampler, policy, options=options))
    return _adaptive_plan(policy, compute([epsilon]), epsilon, options)


def _check_options(policy: str, options: LengthOptions) -> None:
    check_choice("policy", policy, POLICIES)
    if unknown := options.keys() - LengthOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    given = {name for name, value in options.items() if value is not None}
    max_length = options.get("max_length", MAX_LENGTH)
    if (mean_length := options.get("mean_length")) is not None:
        if given & {"length", "lengths", "epsilon"}:
            raise InputError("--mean-length picks the lengths, so it cannot go with --length, --lengths or --epsilon")
        if not 1 <= mean_length <= max_length:
            raise InputError(f"the mean length must be from 1 to --max-length ({max_length:,}), not {mean_length}")
    if policy == "fixed":
        if given & {"lengths", "epsilon"} or not given & {"length", "mean_length"}:
            raise InputError("the fixed policy needs --length, and takes neither --epsilon nor --lengths")
        check_count("length", _fixed_length(options), 0, LONGEST)
    elif "length" in given:
        raise InputError(f"--length is for --policy fixed: the {policy} policy gives each node its own length")
    elif "lengths" not in given:
        check_count("max_length", max_length, 1, LONGEST)


def _fixed_length(options: LengthOptions) -> Any:
    mean_length = options.get("mean_length")
    return options["length"] if mean_length is None else round(mean_length)


def _trusted(graph: Graph, options: LengthOptions) -> Array | None:
    """Return the trusted nodes that the options list, or else those of their `lengths`."""
    if (listed := options.get("trusted")) is not None:
        return graph.select_trusted(listed)
    lengths = options.get("lengths")
    return None if lengths is None else lengths.trusted


def _kind(options: LengthOptions) -> str:
    """Return the kind of walk that the options ask for, or else that of their `lengths`."""
    lengths = options.get("lengths")
    given = "simple" if lengths is None else lengths.kind
    lazy = given == "lazy" if options.get("lazy") is None else options["lazy"]
    return kind_of(options.get("walk") or given.replace("lazy", "simple"), bool(lazy))


def _problem(region: Region, kind: str, threads: int | None, options: LengthOptions) -> Problem:
    epsilon = options.get("epsilon")
    return Problem(
        region,
        kind,
        check_epsilons([EPSILON if epsilon is None else epsilon]),
        options.get("max_length", MAX_LENGTH),
        LENGTHS_SEED,
        Resources.of(threads, options.get("memory"), options.get("cluster"), options.get("checkpoints")),
    )


def _sampler(policy: str, lengths: MixingTimes, epsilon: float, options: LengthOptions) -> Sampler:
    hops = lengths.hops(epsilon)
    hops[hops > options.get("max_length", MAX_LENGTH)] = -1
    caps = np.where(hops < 0, _NO_CAP, hops) if policy == "path" else None
    return Sampler(lengths.region.csr, lengths.kind, hops, caps)


def _adaptive_plan(policy: str, lengths: MixingTimes, epsilon: float | None, options: LengthOptions) -> Plan:
    epsilon = lengths.choose(epsilon)
    sampler = _sampler(policy, lengths, epsilon, options)
    status = np.empty(len(sampler.hops), np.uint8)
    status[lengths.nodes] = lengths.status[lengths.epsilons.index(epsilon)]
    status[(status == OK) & (sampler.hops < 0)] = CAPPED
    return Plan(policy, lengths.region, sampler, status, epsilon, lengths)


def _epsilon_for(
    mean_length: float,
    compute: Callable[[Sequence[float]], MixingTimes],
    sampler: Callable[[MixingTimes, float], Sampler],
) -> float:
    """Return the epsilon at which walks take about `mean_length` hops. Small ones cost more, so come last."""
    longest = 0.0
    for epsilons in _SEARCHES:
        times, last = compute(epsilons.tolist()), None
        for epsilon in times.epsilons:
            mean = sampler(times, epsilon).mean_hops() or 0
            if mean >= mean_length:
                if last is not None:
                    epsilon *= (last[0] / epsilon) ** ((mean - mean_length) / (mean - last[1]))
                elif not longest and mean > mean_length + 0.5:
                    raise InputError(f"no epsilon gives a mean length of {mean_length:g}: the least is {mean:.1f}")
                return float(f"{epsilon:.3g}")
            last, longest = (epsilon, mean), max(longest, mean)
    raise InputError(f"no epsilon gives a mean length of {mean_length:g}: the most is {longest:.1f}")


def slowness(plan: Plan, threads: int | None, options: LengthOptions) -> Array:
    """Return each node's local mixing time, by which audits group accounts whatever the policy; -1 for none."""
    if plan.lengths is not None:
        return plan.sampler.hops
    problem = _problem(plan.region, plan.sampler.kind, threads, options)
    check_count("max_length", problem.max_length, 1, LONGEST)
    return computed_times(problem, problem.graph.select(None)).hops()
