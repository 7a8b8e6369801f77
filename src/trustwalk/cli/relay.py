"""`trustwalk relay`"""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

import trustwalk as tw
from trustwalk.cli.options import Input, Lengths, NodeOrFixed, Nodes, Seed, Walk, read_ids
from trustwalk.cli.output import Output, ReportedOutput, Summary, columns, within
from trustwalk.cli.walk import describe_plan
from trustwalk.report import findings

MinEntropy = Annotated[float | None, Option(metavar="BITS", help="Lengthen walks until they end with this entropy.")]


def pick(
    source: Input,
    output: Output,
    lengths: Lengths,
    initiator: Annotated[str, Option("--from", metavar="ID", help="The account that needs circuits.")],
    count: Annotated[int, Option(min=1, metavar="K", help="Circuits to pick.")] = 1,
    walk: Walk = "simple",
    policy: NodeOrFixed = "node",
    min_entropy: MinEntropy = None,
) -> None:
    """Choose circuits of at least three relays."""
    output.check(tw.Circuits, source.graph, *lengths.files)
    graph = source.read(for_trust=True)
    options = lengths.options(graph, walk=walk)
    circuits = tw.pick_relays(
        graph,
        initiator=initiator,
        count=count,
        policy=policy,
        min_entropy=min_entropy,
        threads=output.threads,
        **options,
    )
    output.deliver(circuits, describe_pick)


def describe_pick(summary: Summary) -> Iterator[str]:
    yield "{circuits:,} circuits of {mean_relays:.1f} relays on average, from walks of {length} hops".format(**summary)
    yield from findings.region(summary)


def audit(
    source: Input,
    output: ReportedOutput,
    lengths: Lengths,
    walk: Walk = "simple",
    policy: NodeOrFixed = "node",
    min_entropy: MinEntropy = None,
    nodes: Nodes = None,
    seed: Seed = None,
) -> None:
    """Measure the anonymity that each account gets, in bits."""
    output.check(tw.RelayAudit, source.graph, nodes, *lengths.files)
    graph = source.read()
    asked, options = read_ids(nodes, graph), lengths.options(graph, walk=walk)
    found = tw.audit_relays(
        graph, policy=policy, nodes=asked, min_entropy=min_entropy, seed=seed, threads=output.threads, **options
    )
    output.deliver(found, describe_audit)


def describe_audit(summary: Summary) -> Iterator[str]:
    yield findings.relays(summary)
    if not summary["exact"]:
        yield f"Figures come from {summary['sampled']} accounts; other rows are estimates. --nodes is exact."
    yield from describe_plan(summary)
    yield ""
    yield from columns(summary["schemes"])
    observer, circuits = summary["observer"], summary["circuits"]
    yield (
        f"\nOne who sees the exit is left with {within(observer['length_unknown'])} bits over initiators, "
        f"or {within(observer['length_known'])} knowing the length."
    )
    if circuits:
        yield (
            f"Circuits have {within(circuits['relays'])} relays, and {within(circuits['exit_entropy'])} bits "
            f"at the exit where their walks have {circuits['walk_entropy']['mean']:.2f}. "
            f"{circuits['drawn_again']['mean']:.1%} of walks are drawn again."
        )
