"""`trustwalk walk`"""

from collections.abc import Iterator
from typing import Annotated, Literal

from typer import Option

import trustwalk as tw
from trustwalk.cli.options import Cluster, Input, Lazy, Lengths, Nodes, Seed, Walk, on_cluster, read_ids
from trustwalk.cli.output import Output, Summary, counts
from trustwalk.report import findings


def walk(
    source: Input,
    output: Output,
    lengths: Lengths,
    policy: Annotated[
        Literal["node", "path", "fixed"],
        Option(help="'node' ends within epsilon; 'path' is shorter and may not; 'fixed' takes --length hops."),
    ] = "node",
    per_node: Annotated[int, Option(min=1, metavar="K", help="Walks from each account.")] = 1,
    nodes: Nodes = None,
    lazy: Lazy = False,
    walk: Walk = "simple",
    cluster: Cluster = None,
    seed: Seed = None,
) -> None:
    """Take random walks, each as long as its start needs.

    The output may also be .txt: one walk a line with spaces between ids, as gensim reads it.
    """
    output.check(tw.Walks, source.graph, nodes, *lengths.files)
    with on_cluster(cluster, output.threads) as client:
        graph = source.read()
        starts, options = read_ids(nodes, graph), lengths.options(graph, walk=walk, lazy=lazy)
        options["cluster"] = client
        walks = tw.sample_walks(
            graph,
            policy=policy,
            per_node=per_node,
            nodes=starts,
            stream=True,
            seed=seed,
            threads=output.threads,
            **options,
        )
        output.deliver(walks, describe)


def describe(summary: Summary) -> Iterator[str]:
    yield f"{summary['walks']:,} walks from {summary['starts']:,} accounts (seed {summary['seed']})"
    yield from describe_plan(summary)
    if reached := summary.get("end_distance"):
        yield (
            f"Path-adaptive walks may end beyond epsilon. From {reached['starts']} starts, quick to slow, they end "
            f"a median {reached['median']:.2f} and at most {reached['max']:.2f} from mixed."
        )


def describe_plan(summary: Summary) -> Iterator[str]:
    aim = f" at epsilon {summary['epsilon']:g}" if summary["epsilon"] else ""
    if summary["mean_length"] is not None:
        hops = f"{summary['mean_length']:.1f} hops on average, {summary['max_length']:,} at most"
        yield f"Policy {summary['policy']}{aim}: {hops}"
    if any(summary["not_walked"].values()):
        yield f"Not walked from: {counts(summary['not_walked'])}"
    yield from findings.region(summary)
