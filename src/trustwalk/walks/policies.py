"""How long each walk is: one fixed length, or SmartWalk's Algorithms 2 and 3."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np

from trustwalk.errors import InputError, check_choice, check_count
from trustwalk.files import FilePath
from trustwalk.graph.core import Graph
from trustwalk.kernels.chains import Array
from trustwalk.markov.chains import kind_of
from trustwalk.mixing.compute import EPSILON, LONGEST, MAX_LENGTH, mixing_times
from trustwalk.mixing.times import ISOLATED, OK, STATUSES, MixingTimes, basis_of
from trustwalk.results import tally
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
    trusted: Iterable[Hashable] | None  #: Mix towards their region. By default those of `lengths`.
    max_length: int
    memory: str | float | None  #: These three are as for `mixing_times`.
    cluster: Any
    checkpoints: FilePath | None


@dataclass(frozen=True)
class Plan:
    """A policy applied to a graph."""

    policy: str
    sampler: Sampler
    status: Array  #: For each node, `ok` or why no walk starts there.
    epsilon: float | None = None
    lengths: MixingTimes | None = None

    def summary(self, nodes: Array) -> dict[str, Any]:
        """Describe the plan, and count those of `nodes` that it does not walk from."""
        skipped = {status: count for status, count in tally(STATUSES, self.status[nodes]).items() if status != "ok"}
        return {
            "policy": self.policy,
            "epsilon": self.epsilon,
            "walk": self.sampler.kind,
            "mean_length": self.sampler.mean_hops(),
            "max_length": int(max(self.sampler.hops.max(), 0)),
            "not_walked": skipped,
        }


def plan_walks(
    graph: Graph, policy: str, seed: int | None, threads: int | None, **options: Unpack[LengthOptions]
) -> Plan:
    """Decide how many hops a walk from each node takes. Adaptive walks take each node's `high`.

    `seed` is used only with trusted accounts. Other lengths use seed 0, so that an audit can repeat them.
    """
    check_choice("policy", policy, POLICIES)
    if unknown := options.keys() - LengthOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    length, lengths, epsilon = options.get("length"), options.get("lengths"), options.get("epsilon")
    mean_length, max_length = options.get("mean_length"), options.get("max_length", MAX_LENGTH)
    given, good = ("simple", None) if lengths is None else (lengths.kind, lengths.trusted)
    lazy = bool(given == "lazy" if options.get("lazy") is None else options["lazy"])
    walk = options.get("walk") or given.replace("lazy", "simple")
    if (listed := options.get("trusted")) is not None:
        good = graph.select_trusted(listed)
    csr, kind = graph.walkable(), kind_of(walk, lazy)
    if mean_length is not None:
        if (length, lengths, epsilon) != (None, None, None):
            raise InputError("--mean-length picks the lengths, so it cannot go with --length, --lengths or --epsilon")
        if not 1 <= mean_length <= max_length:
            raise InputError(f"the mean length must be from 1 to --max-length ({max_length:,}), not {mean_length}")
    if policy == "fixed":
        if (lengths, epsilon) != (None, None) or (length, mean_length) == (None, None):
            raise InputError("the fixed policy needs --length, and takes neither --epsilon nor --lengths")
        length = round(mean_length) if mean_length else length
        check_count("length", length, 0, LONGEST)
        isolated = csr.degrees == 0
        hops = np.where(isolated, -1, length or 0).astype(np.int32)
        return Plan(policy, Sampler(csr, kind, hops), np.where(isolated, ISOLATED, OK))
    if length is not None:
        raise InputError(f"--length is for --policy fixed: the {policy} policy gives each node its own length")

    def compute(epsilons: Sequence[float]) -> MixingTimes:
        more: dict[str, Any] = {} if good is None else {"trusted": graph.labels.take(good), "seed": seed}
        more |= {name: options.get(name) for name in ("memory", "cluster", "checkpoints")}
        return mixing_times(
            graph, epsilon=epsilons, lazy=lazy, walk=walk, max_length=max_length, threads=threads, **more
        )

    def sampler(times: MixingTimes, epsilon: float) -> Sampler:
        hops = times.hops(epsilon)
        hops[hops > max_length] = -1
        return Sampler(csr, kind, hops, np.where(hops < 0, _NO_CAP, hops) if policy == "path" else None)

    if lengths is None:
        if mean_length is not None:
            epsilon = _epsilon_for(mean_length, compute, sampler)
        lengths = compute([EPSILON if epsilon is None else epsilon])
    elif lengths.basis != basis_of(graph, kind, good):
        raise InputError("these lengths belong to another graph, kind of walk or trusted accounts: compute them again")
    epsilon = lengths.choose(epsilon)
    chosen = sampler(lengths, epsilon)
    status = np.empty(graph.node_count, np.uint8)
    status[lengths.nodes] = lengths.status[lengths.epsilons.index(epsilon)]
    status[(status == OK) & (chosen.hops < 0)] = STATUSES.index("capped")
    return Plan(policy, chosen, status, epsilon, lengths)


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


def slowness(graph: Graph, plan: Plan, seed: int | None, threads: int | None, options: LengthOptions) -> Array:
    """Return each node's local mixing time, by which audits group accounts whatever the policy; -1 for none."""
    if plan.lengths is None:
        same: Any = {name: value for name, value in options.items() if name not in ("length", "mean_length")}
        plan = plan_walks(graph, "node", seed, threads, **same)
    return plan.sampler.hops
