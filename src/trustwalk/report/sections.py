"""What a report says about each kind of result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np

from trustwalk.errors import InputError
from trustwalk.friends.evaluate import FriendsEvaluation
from trustwalk.kernels.chains import Array
from trustwalk.mixing.statuses import CAPPED, OK
from trustwalk.mixing.times import MixingTimes
from trustwalk.ranking.evaluate import Evaluation
from trustwalk.ranking.result import Ranking
from trustwalk.ranking.verdicts import GENUINE, SUSPECT, UNKNOWN, VERDICTS
from trustwalk.relay.audit import RelayAudit
from trustwalk.release.audit import ReleaseAudit
from trustwalk.report import findings
from trustwalk.report.plots import Plot, bins_for, shares_under
from trustwalk.results import Result

_SHOWN = 20
_VERDICT_COLOURS = ("#1565c0", "#d84315", "#757575")  # Genuine, suspect and unknown.


@dataclass(frozen=True)
class Section:
    title: str
    finding: Callable[[dict[str, Any]], str]
    plots: Sequence[Plot]
    tables: dict[str, Sequence[dict[str, Any]]]


@singledispatch
def section_of(result: Result) -> Section:
    raise InputError(f"there is no report on {type(result).__name__}")


def _rows(result: Result, places: Array, *without: str) -> list[dict[str, Any]]:
    """Return the first few of some rows of a result's table."""
    rows = (result.to_dict(place, place + 1) for place in places[:_SHOWN].tolist())
    return [{name: column[0] for name, column in row.items() if name not in without} for row in rows]


def _with_region(finding: Callable[[dict[str, Any]], str]) -> Callable[[dict[str, Any]], str]:
    return lambda summary: " ".join([finding(summary), *findings.region(summary)])


@section_of.register
def _mixing(times: MixingTimes) -> Section:
    curves = {}
    for epsilon, lengths, status in list(zip(times.epsilons, times.length, times.status, strict=True))[:6]:
        if len(values := np.maximum(lengths[status == OK], 1)):
            steps = np.unique(np.geomspace(1, values.max(), 120).round())
            curves[f"epsilon {epsilon:g}"] = steps, len(values) - np.searchsorted(np.sort(values), steps)
    plot = Plot(
        "The distribution of lengths",
        "hops",
        "accounts that need at least this many",
        curves,
        axes={"xscale": "log", "yscale": "log"},
    )
    slowest = np.argsort(-np.where(times.status[0] == CAPPED, 2**30, times.length[0]), kind="stable") * len(
        times.epsilons
    )
    return Section(
        "Walk lengths", _with_region(findings.mixing), [plot], {"The slowest accounts": _rows(times, slowest, "basis")}
    )


@section_of.register
def _ranking(ranking: Ranking) -> Section:
    log = ranking.method in ("pagerank", "sybilrank")
    shown = (ranking.hops >= 0) & ((ranking.score > 0) | (not log))
    edges = bins_for(np.append(ranking.score[shown], ranking.score.max() or 1), log=log)
    groups = {VERDICTS[code]: ranking.score[shown & (ranking.verdict == code)] for code in (GENUINE, SUSPECT, UNKNOWN)}
    bars = {name: (edges, np.histogram(scores, edges)[0]) for name, scores in groups.items()}
    scale = {"xscale": "log" if log else "linear"}
    mark = None if ranking.cut is None else ("cut", ranking.cut)
    plot = Plot("Scores, by verdict", "score", "accounts", bars, "bars", scale, mark, _VERDICT_COLOURS)
    summary = ranking.summary()
    crowds = summary["crowds"]
    verdicts = ranking.verdict[ranking.order]
    tables: Any = {
        "Crowds": [{name: crowd[name] for name in ("crowd", "size", "ways_in", "givers")} for crowd in crowds],
        "The accounts that let each crowd in, up to the 100 that gave most": [
            {"crowd": crowd["crowd"], "account": account, "ways_in": given}
            for crowd in crowds
            for account, given in zip(crowd["let_in_by"], crowd["given"], strict=True)
        ],
        "Accounts to trust, but only if you know them to be real: a crowd of fakes can look the same": summary[
            "consider_trusting"
        ],
        "Reasons": [{"reason": reason, "accounts": count} for reason, count in summary["reasons"].items() if count],
        "Suspects with the highest scores": _rows(ranking, np.flatnonzero(verdicts == SUSPECT)),
        "Allowed accounts with the lowest scores": _rows(ranking, np.flatnonzero(verdicts <= GENUINE)[::-1]),
    }
    return Section("Fake accounts", findings.ranking, [plot], tables)


@section_of.register
def _evaluation(evaluation: Evaluation) -> Section:
    attacks: dict[str, dict[str, Any]] = {}
    for (attack, method), curve in evaluation.curves.items():
        attacks.setdefault(attack, {})[method] = curve
    plots = [
        Plot(f"ROC: {attack}", "share of genuine accounts refused", "share of fakes caught", curves)
        for attack, curves in attacks.items()
    ]
    return Section(
        "Ranking methods compared",
        findings.evaluation,
        plots,
        {"Every attack and method": findings.verdicts_first([dict(row) for row in evaluation.records])},
    )


@section_of.register
def _relays(audit: RelayAudit) -> Section:
    sample, schemes = audit.sample, audit.findings["schemes"]
    names = [f"{'adaptive' if row['scheme'] == 'node' else 'fixed'}, {row['mean_length']:.0f} hops" for row in schemes]
    names[-1] += " (Pisces)"
    plots = [
        Plot(
            title,
            "entropy in bits",
            "share with at most this",
            {
                name: shares_under(bits[some], sample.weights[some])
                for name, bits in zip(names, audit.schemes.values(), strict=True)
            },
        )
        for title, some in (
            ("Entropy of the hardest 5% of accounts", sample.places < 0.05),
            ("Entropy of all accounts", sample.places >= 0),
        )
    ]
    tables: Any = {
        "Adaptive against fixed": schemes,
        "The least protected accounts": _rows(audit, np.argsort(audit.entropy, kind="stable")),
    }
    return Section("Relay anonymity", _with_region(findings.relays), plots, tables)


@section_of.register
def _release(audit: ReleaseAudit) -> Section:
    utility = audit.findings["utility"]
    lost = {name: ([row["hops"] for row in utility], [row[name] for row in utility]) for name in ("mean", "worst")}
    chances = {"real links": shares_under(audit.posterior)} if len(audit) else {}
    links, span = audit.findings["links"], {"xlim": (-0.05, 2.05), "ylim": (-0.03, 1.03)}
    points = {
        "this release": ([row["mean"] for row in utility[-1:]], [1 - links["all"]["kept"]] * bool(utility)),
        "the original": ([0], [0]),
    }
    plots = [
        Plot(
            "Privacy against utility",
            "mean utility lost at 10 hops",
            "share of real links hidden",
            points,
            "dots",
            span,
        ),
        Plot(
            "Link privacy",
            "chance that an adversary gives the link",
            "share with at most this",
            chances,
            mark=("prior", 0.5),
        ),
        Plot(
            "Utility lost", "hops of the application's walk", "L1 distance, from 0 to 2", lost, axes={"ylim": (0, 2.05)}
        ),
    ]
    tables: Any = {
        "Real links kept": [{"accounts": name, **row} for name, row in links.items()],
        "The most exposed links, of those weighed": _rows(audit, np.argsort(-audit.posterior, kind="stable")),
    }
    return Section("Release audit", _with_region(findings.release), plots, tables)


@section_of.register
def _friends(evaluation: FriendsEvaluation) -> Section:
    def dots(title: str, y: str, key: str) -> Plot:
        points = {row["method"]: ([row["bytes"]], [row[key]]) for row in evaluation.records if row[key] is not None}
        return Plot(title, "bytes for one pair", y, points, "dots", {"xscale": "log"})

    plots = [
        dots("Error against bytes", "NMAE", "nmae"),
        dots("Leakage against bytes", "link AUC (0.5 is no leak)", "link_auc"),
    ]
    return Section(
        "Common friends", findings.friends, plots, {"Every method": [dict(row) for row in evaluation.records]}
    )
