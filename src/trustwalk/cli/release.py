"""`trustwalk release` and `trustwalk release-audit`"""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument

import trustwalk as tw
from trustwalk.cli.options import Input, Lengths, NodeOrFixed, Nodes, Seed, read_ids
from trustwalk.cli.output import Output, ReportedOutput, Summary, columns, within
from trustwalk.cli.walk import describe_plan
from trustwalk.report import findings


def release(source: Input, output: Output, lengths: Lengths, policy: NodeOrFixed = "node") -> None:
    """Write a graph of the same shape, with few of the real links."""
    output.check(tw.Release, source.graph, *lengths.files)
    graph = source.read()
    output.deliver(tw.release_graph(graph, policy=policy, threads=output.threads, **lengths.options(graph)), describe)


def describe(summary: Summary) -> Iterator[str]:
    yield "{edges:,} edges released in place of {original_edges:,}".format(**summary)
    withheld = "Withheld: {withheld:,} links of {withheld_nodes:,} accounts".format(**summary)
    if outside := summary.get("left_out_edges"):
        others = summary["withheld"] - outside
        yield f"{withheld}: {outside:,} outside the trusted region, and {others:,} that no length can hide"
    elif summary["withheld"]:
        yield f"{withheld}, which no length can hide"
    yield from describe_plan(summary)


def release_audit(
    source: Input,
    output: ReportedOutput,
    lengths: Lengths,
    released: Annotated[str, Argument(metavar="RELEASED", help="The file that 'release' wrote.")],
    policy: NodeOrFixed = "node",
    nodes: Nodes = None,
    seed: Seed = None,
) -> None:
    """Measure what a release hides and what it costs. Give the options that made it."""
    output.check(tw.ReleaseAudit, source.graph, released, nodes, *lengths.files)
    graph, new = source.read(), tw.read_graph(released, edges="friends")
    asked, options = read_ids(nodes, graph), lengths.options(graph)
    found = tw.audit_release(graph, new, policy=policy, nodes=asked, seed=seed, threads=output.threads, **options)
    output.deliver(found, describe_audit)


def describe_audit(summary: Summary) -> Iterator[str]:
    yield findings.release(summary)
    if not summary["exact"]:
        yield "Privacy and utility come from a sample, with 95% intervals. Give --nodes for exact figures."
    for name, whose in (("all", "a real link"), ("slow", "a slow account's link")):
        if privacy := summary["privacy"][name]:
            yield f"One who knows all other links gives {whose} a chance of {within(privacy)}, from a prior of 0.5."
    yield "Degrees move by {mean_change:.1f} on average, and their sum by a factor of {ratio:.3f}.".format(
        **summary["degrees"]
    )
    yield from describe_plan(summary)
    if summary["utility"]:
        yield "\nUtility lost: the L1 distance, from 0 to 2, between walks on the two graphs"
        yield from columns(summary["utility"])
