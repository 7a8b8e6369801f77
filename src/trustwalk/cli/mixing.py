"""`trustwalk mixing`"""

from collections.abc import Iterator
from typing import Annotated, Literal

from typer import Option

import trustwalk as tw
from trustwalk.cli.options import (
    EPSILON_HELP,
    Cluster,
    Input,
    Lazy,
    MaxLength,
    Memory,
    Nodes,
    Seed,
    Trusted,
    Walk,
    checkpoints,
    file_option,
    on_cluster,
    read_ids,
    read_trusted,
)
from trustwalk.cli.output import ReportedOutput, Summary, check_file, counts
from trustwalk.errors import InputError
from trustwalk.report import findings

_BAR = 40


def mixing(
    source: Input,
    output: ReportedOutput,
    method: Annotated[
        Literal["auto", "exact", "landmarks", "local", "forest", "knn"],
        Option(help="'auto' is exact where that is cheap. The last three predict from each node's neighbourhood."),
    ] = "auto",
    epsilon: Annotated[
        list[float] | None, Option(metavar="X", help=f"{EPSILON_HELP} Repeat it for several.  [default: 0.25]")
    ] = None,
    nodes: Nodes = None,
    trusted: Trusted = None,
    lazy: Lazy = False,
    walk: Walk = "simple",
    max_length: MaxLength = 2000,
    hops: Annotated[
        int | None, Option(metavar="K", help="The neighbourhood that a predictor sees.  [default: 3]")
    ] = None,
    training: Annotated[
        int | None, Option(metavar="M", help="Nodes to learn from.  [default: 500; 20,000 for local]")
    ] = None,
    feature_walks: Annotated[
        int | None, Option(metavar="N", help="Estimate the features of forest or knn from N walks.")
    ] = None,
    save_model: Annotated[str | None, file_option("Save what --method local learned, to broadcast it.")] = None,
    model: Annotated[str | None, file_option("Predict from a saved model. GRAPH may be just a neighbourhood.")] = None,
    memory: Memory = None,
    cluster: Cluster = None,
    seed: Seed = None,
) -> None:
    """Find how long a walk each account needs."""
    from trustwalk.mixing.compute import EPSILON, check_epsilons

    epsilons = check_epsilons(epsilon or EPSILON)
    output.check(tw.MixingTimes, source.graph, nodes, trusted, model)
    check_file(save_model, source.graph, nodes, trusted, model, output.output, output.report)
    if save_model is not None and (method != "local" or len(epsilons) > 1):
        raise InputError("--save-model needs --method local, and one epsilon")
    with on_cluster(cluster, output.threads) as client:
        graph = source.read()
        times = tw.mixing_times(
            graph,
            epsilon=epsilons,
            method=method,
            nodes=read_ids(nodes, graph),
            trusted=read_trusted(trusted, graph),
            lazy=lazy,
            walk=walk,
            max_length=max_length,
            hops=hops,
            training=training,
            feature_walks=feature_walks,
            model=None if model is None else tw.read_model(model),
            seed=seed,
            memory=memory,
            cluster=client,
            checkpoints=checkpoints(),
            threads=output.threads,
        )
    if save_model is not None and times.model:
        times.model.write(save_model)
    output.deliver(times, describe)


def describe(summary: Summary) -> Iterator[str]:
    how = f"{summary['landmarks']:,} landmarks, seed {summary['seed']}" if summary["landmarks"] else summary["method"]
    if summary["trusted"]:
        how += f", in the region of {summary['trusted']:,} trusted accounts"
    yield f"Walk lengths for {summary['nodes']:,} accounts ({how})"
    yield from findings.region(summary)
    whose = "trusted region's" if summary["trusted"] else "graph's"
    for found in summary["by_epsilon"]:
        yield f"\nEpsilon {found['epsilon']:g}: {counts(found['status'])}"
        if found["status"]["periodic"]:
            yield "Periodic accounts lie in bipartite components, where only a walk with --lazy mixes."
        if not (lengths := found["lengths"]):
            continue
        tallest = max(row["nodes"] for row in found["histogram"])
        for row in found["histogram"]:
            hops = str(row["from"]) if row["from"] == row["to"] else f"{row['from']}-{row['to']}"
            yield f"{hops:>11} hops {row['nodes']:>10,} {'#' * -(-row['nodes'] * _BAR // tallest)}"
        yield "Mean {mean:.1f} hops, median {median}; 90% need at most {p90}, 99% {p99}, all {max}.".format(**lengths)
        if found["mixing_time"] is not None:
            yield f"The {whose} mixing time is {found['mixing_time']:,}."
        elif found["status"]["capped"]:
            yield f"The {whose} mixing time is over --max-length: the capped accounts need more hops."
        if found["mean_length"] is not None:
            yield (
                f"Adaptive walks take {found['mean_length']:.1f} hops on average, "
                f"{found['hops_saved']:.0%} fewer than one fixed length that serves the same accounts."
            )
