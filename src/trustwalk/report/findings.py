"""Each result's finding in a sentence, from its summary. Reports and the command both start with it."""

from collections.abc import Iterator
from typing import Any

Summary = dict[str, Any]


def region(summary: Summary) -> Iterator[str]:
    """Say whom the trusted region leaves out, if there is one, and pass on any warning about it."""
    left_out = summary.get("left_out")
    if left_out and any(left_out.values()):
        yield (
            "Left out of the trusted region: {suspect:,} suspect accounts, and {cut_off:,} that are cut off "
            "from every genuine one. No walk visits them."
        ).format(**left_out)
    if warning := summary.get("warning"):
        yield warning


def mixing(summary: Summary) -> str:
    if not (lengths := summary["lengths"]):
        return f"None of the {summary['nodes']:,} accounts has a walk length."
    return "Half of the accounts need at most {median} hops, and the longest walk takes {max:,}.".format(**lengths)


def ranking(summary: Summary) -> str:
    counts = summary["verdicts"]
    found = (
        f"Of {summary['nodes']:,} accounts, {counts['trusted'] + counts['genuine']:,} are trusted or genuine, "
        f"{counts['suspect']:,} are suspect and {counts['unknown']:,} are unknown."
    )
    return f"{found}\n{summary['warning']}" if summary["warning"] else found


def evaluation(summary: Summary) -> str:
    (best,) = (row for row in summary["methods"] if row["method"] == summary["best"])
    worst = best["worst_fakes_per_attack_edge"]
    per_edge = "" if worst is None else f" At worst it admits {worst:.2f} fakes for each attack edge."
    attacks = len(summary["results"]) // len(summary["methods"])
    subject = "It" if attacks == 1 else f"As a mean over the {attacks} attacks, it"
    return (
        f"{best['method']} gives the best verdicts here.{per_edge} {subject} admits {best['fakes_passed']:.1%} of the "
        f"fakes, and calls {best['honest_suspect']:.1%} of honest accounts suspect "
        f"and {best['honest_unknown']:.1%} unknown."
    )


def verdicts_first(records: list[Summary]) -> list[Summary]:
    """Return an evaluation's records as people read them: what the verdicts did, and only then the AUC."""
    return [
        {
            "attack": record["attack"],
            "method": record["method"],
            "fakes_per_attack_edge": record["fakes_per_attack_edge"],
            **{name: f"{record[name]:.1%}" for name in ("fakes_passed", "honest_suspect", "honest_unknown")},
            "auc": f"{record['auc']:.3f}",
        }
        for record in records
    ]


def relays(summary: Summary) -> str:
    ours, plain, _ = summary["schemes"]
    beside = "" if summary["policy"] == "fixed" else f", against {plain['lowest']:.1f} with one fixed length"
    return f"The weakest account gets {ours['lowest']:.1f} of {summary['ceiling']:.1f} bits{beside}."


def release(summary: Summary) -> str:
    everyone, slow = (summary["links"][group]["kept"] for group in ("all", "slow"))
    links = "the trusted region's links" if summary.get("left_out") else "real links"
    return f"The release keeps {everyone:.1%} of {links}, and {slow:.1%} for the slowest accounts."


def friends(summary: Summary) -> str:
    best = min(summary["results"], key=lambda row: (round(row["nmae"], 3), row["link_auc"] or 0, row["bytes"]))
    return "{method} is the most accurate here, with an NMAE of {nmae:.3f} in {bytes:,.0f} bytes.".format(**best)


def cell(value: object) -> str:
    """Spell out a value for a table."""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}" if abs(value) < 1 else f"{value:.2f}"
    return "" if value is None else ", ".join(map(str, value)) if isinstance(value, list) else str(value)
