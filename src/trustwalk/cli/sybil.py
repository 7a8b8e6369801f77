"""`trustwalk sybil`"""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Literal

from typer import Option

import trustwalk as tw
from trustwalk.cli.options import (
    Cluster,
    Input,
    Lengths,
    Memory,
    Nodes,
    Seed,
    file_option,
    on_cluster,
    read_ids,
    read_trusted,
)
from trustwalk.cli.output import Output, ReportedOutput, Summary, check_file, columns, counts
from trustwalk.cli.walk import describe_plan
from trustwalk.errors import InputError
from trustwalk.report import findings

Method = Literal["overlap", "sybilrank", "sybilscar", "pagerank", "hops", "followers"]

_SHOWN_CROWDS = 5
_SHOWN_IDS = 3
_ATTACKS = "few, many, near, triangles, groups, swarm, clone, followback, crowd, knot, lone or flood"


def rank(
    source: Input,
    output: ReportedOutput,
    trusted: Annotated[str, file_option("Accounts known to be genuine, one id a line.")],
    fake: Annotated[str | None, file_option("Accounts known to be fake. No trust passes through them.")] = None,
    method: Annotated[Method, Option(help="The others are there to compare with.")] = "overlap",
    cut: Annotated[
        float | None,
        Option(metavar="X", help="Go by scores alone: under X is suspect, and the rest genuine."),
    ] = None,
    damping: Annotated[float | None, Option(metavar="X", help="For --method pagerank.  [default: 0.85]")] = None,
    allow_list: Annotated[str | None, file_option("Write the trusted and genuine ids, one a line.")] = None,
    force: Annotated[bool, Option("--force", help="Replace the allow-list even if it loses over a fifth.")] = False,
    memory: Memory = None,
    cluster: Cluster = None,
    seed: Seed = None,
) -> None:
    """Score every account, and call it genuine, suspect or unknown."""
    if damping is not None and method != "pagerank":
        raise InputError("--damping is for --method pagerank")
    output.check(tw.Ranking, source.graph, trusted, fake)
    check_file(allow_list, source.graph, trusted, fake, output.output, output.report)
    with on_cluster(cluster, output.threads) as client:
        graph = source.read(for_trust=True)
        ranking = tw.rank_accounts(
            graph,
            trusted=tw.read_ids(trusted, graph, allow_missing=True),
            fake=() if fake is None else tw.read_ids(fake, graph, may_be_empty=True, allow_missing=True),
            method=method,
            cut=cut,
            seed=seed,
            memory=memory,
            cluster=client,
            threads=output.threads,
            **({} if damping is None else {"damping": damping}),
        )
    # The list goes first, so that a refusal leaves every other output as it was.
    change = None if allow_list is None else asdict(ranking.write_allow_list(allow_list, force=force))
    output.deliver(ranking, describe_rank, allow_list=change)


def describe_rank(summary: Summary) -> Iterator[str]:
    yield findings.ranking(summary)
    if summary["warning"]:
        yield from _describe_advice(summary["consider_trusting"])
    if summary["crowds"] and summary["cut"] is not None:
        yield "--cut decided the verdicts, and so overrides the evidence of these crowds:"
    yield from _describe_crowds(summary["crowds"])
    yield f"Reasons: {counts(summary['reasons'])}."
    walks = f", with walks of {summary['walk_length']} hops" if summary["walk_length"] else ""
    cut = "" if summary["cut"] is None else f" Scores from {summary['cut']:.3g} up are genuine."
    yield f"Scored by {summary['method']}{walks} (seed {summary['seed']}).{cut}"
    if change := summary.get("allow_list"):
        yield "The allow-list has {accounts:,} accounts: {added:,} added, {removed:,} removed.".format(**change)


def _describe_advice(communities: list[Summary]) -> Iterator[str]:
    if communities:
        yield "Each of these accounts is well placed in an unknown community. So is the hub of a crowd of fakes,"
        yield "and trusting that would admit them all. Trust only those that you know to be real:"
    for community in communities:
        yield "  {account!r:.200}, among {community_size:,} accounts with {ways_in:,} ways in".format(**community)


def _describe_crowds(crowds: list[Summary]) -> Iterator[str]:
    for crowd in crowds[:_SHOWN_CROWDS]:
        givers = ", ".join(f"{giver!r:.200}" for giver in crowd["let_in_by"][:_SHOWN_IDS])
        if crowd["givers"] > _SHOWN_IDS:
            givers += f" and {crowd['givers'] - _SHOWN_IDS:,} more"
        ways = "one way in" if crowd["ways_in"] == 1 else f"{crowd['ways_in']:,} ways in"
        yield f"Crowd {crowd['crowd']} has {crowd['size']:,} accounts and {ways}, from {givers or 'other crowds'}."
    if smaller := crowds[_SHOWN_CROWDS:]:
        accounts = sum(crowd["size"] for crowd in smaller)
        yield f"Smaller crowds hold {accounts:,} more accounts. --json and --report list all {len(crowds):,}."


def admit(
    source: Input,
    output: Output,
    lengths: Lengths,
    verifier: Annotated[str, Option(metavar="ID", help="The account that judges the others.")],
    policy: Annotated[Literal["path", "node", "fixed"], Option(help="How long routes are.")] = "path",
    r0: Annotated[
        float | None, Option(metavar="X", help="Use X * sqrt(edges) routes.  [default: found by benchmarking]")
    ] = None,
    nodes: Nodes = None,
    seed: Seed = None,
) -> None:
    """Judge accounts as one verifier would under SybilLimit."""
    output.check(tw.Admission, source.graph, nodes, *lengths.files)
    graph = source.read(for_trust=True)
    suspects, options = read_ids(nodes, graph), lengths.options(graph)
    admission = tw.admit_accounts(
        graph, verifier=verifier, policy=policy, r0=r0, nodes=suspects, seed=seed, threads=output.threads, **options
    )
    output.deliver(admission, describe_admit)


def describe_admit(summary: Summary) -> Iterator[str]:
    yield f"{summary['admitted']:,} of {summary['nodes']:,} admitted. Refused for: {counts(summary['refused'])}"
    yield f"{summary['routes']:,} routes each (r0 {summary['r0']:.2f}, seed {summary['seed']})"
    yield from describe_plan(summary)


def evaluate(
    source: Input,
    output: ReportedOutput,
    labels: Annotated[str | None, file_option("Rows of an id and 'genuine' or 'fake', in place of planting.")] = None,
    trusted: Annotated[str | None, file_option("Accounts to trust.  [default: drawn at random]")] = None,
    attack: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"{_ATTACKS}.  [default: all]"),
    ] = None,
    fakes: Annotated[int | None, Option(metavar="N", help="Fakes to plant.  [default: a sixth, up to 10,000]")] = None,
    known: Annotated[int, Option(metavar="N", help="Tell each method this many of the fakes.")] = 0,
    save_graph: Annotated[
        str | None, file_option("Write the graph of one --attack, and its trusted and fake ids beside it.")
    ] = None,
    seed: Seed = None,
) -> None:
    """Compare the ranking methods on your graph."""
    inputs = source.graph, labels, trusted
    output.check(tw.Evaluation, *inputs)
    if save_graph is not None:
        from trustwalk.ranking.attacks import Planted

        if len(attack or ()) != 1:
            raise InputError("--save-graph needs exactly one --attack")
        for path in (save_graph, *(str(Planted.beside(save_graph, kind)) for kind in ("trusted", "fake"))):
            check_file(path, *inputs, output.output)
    graph = source.read(for_trust=True)
    good = read_trusted(trusted, graph)
    evaluation = tw.evaluate_ranking(
        graph,
        labels=None if labels is None else tw.read_labels(labels, graph),
        trusted=good,
        attacks=attack or None,
        fakes=fakes,
        known=known,
        seed=seed,
        threads=output.threads,
    )
    if save_graph is not None and attack:
        tw.plant_fakes(graph, attack[0], trusted=good, fakes=fakes, seed=evaluation.seed).write(save_graph)
    output.deliver(evaluation, describe_evaluate)


def describe_evaluate(summary: Summary) -> Iterator[str]:
    yield f"{findings.evaluation(summary)} The seed is {summary['seed']}.\n"
    yield from columns(findings.verdicts_first(summary["results"]))
