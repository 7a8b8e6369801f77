"""`trustwalk friends`"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from typer import Option

import trustwalk as tw
from trustwalk.cli.options import Input, Seed, file_option
from trustwalk.cli.output import Output, ReportedOutput, Summary, columns
from trustwalk.report import findings

Rounds = Annotated[int, Option(metavar="N", help="Rounds of updates, for fdist and coordinates.")]


def estimate(
    source: Input,
    output: Output,
    pairs: Annotated[str, file_option("A table of source,target.")],
    method: Annotated[
        Literal["tokens", "psi", "bloom", "sketch", "fdist", "coordinates"],
        Option(help="The first three are exchanges."),
    ] = "tokens",
    rounds: Rounds = 30,
    seed: Seed = None,
) -> None:
    """Count the common friends of some pairs, as their users would."""
    output.check(tw.CommonFriends, source.graph, pairs)
    graph = source.read()
    found = tw.estimate_common_friends(
        graph, tw.read_pairs(pairs, graph), method=method, rounds=rounds, seed=seed, threads=output.threads
    )
    output.deliver(found, describe_estimate)


def describe_estimate(summary: Summary) -> Iterator[str]:
    yield "{pairs:,} pairs by {method}: a mean of {mean_estimate:.2f} friends and {mean_bytes:,.0f} bytes".format(
        **summary
    )


def evaluate(
    source: Input,
    output: ReportedOutput,
    method: Annotated[list[str] | None, Option(metavar="M", help="Repeat it for several.  [default: all]")] = None,
    sample: Annotated[int, Option(metavar="N", help="Pairs with a common friend to judge on.")] = 5000,
    rounds: Rounds = 30,
    seed: Seed = None,
) -> None:
    """Compare the methods' accuracy, bytes and leakage on your graph."""
    output.check(tw.FriendsEvaluation, source.graph)
    chosen: dict[str, Any] = {"methods": method} if method else {}
    found = tw.evaluate_common_friends(
        source.read(), pairs=sample, rounds=rounds, seed=seed, threads=output.threads, **chosen
    )
    output.deliver(found, describe_evaluate)


def describe_evaluate(summary: Summary) -> Iterator[str]:
    yield findings.friends(summary)
    yield "A link AUC above 0.5 means that what is sent gives links away.\n"
    yield from columns(summary["results"])
