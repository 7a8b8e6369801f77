"""`trustwalk convert` and `trustwalk generate`"""

from typing import Annotated

from typer import Option

import trustwalk as tw
from trustwalk.cli import info
from trustwalk.cli.options import Input, Json, Seed, Threads, file_option
from trustwalk.cli.output import check_file, show

GraphFile = Annotated[str, file_option("A .twg, .csv, .tsv, .parquet, .jsonl or .graphml file.", "-o", "--output")]


def convert(
    source: Input,
    output: GraphFile,
    attributes: Annotated[
        str | None, file_option("A result table whose columns become GraphML node attributes.")
    ] = None,
    json: Json = False,
    threads: Threads = None,
) -> None:
    """Write a graph in another format."""
    _check(output, source.graph, attributes)
    graph = source.read(for_trust=True)
    tw.write_graph(graph, output, attributes=attributes, threads=threads)
    show(graph.info(), info.describe, as_json=json)


def generate(
    output: GraphFile,
    nodes: Annotated[int, Option(metavar="N", help="Accounts.")] = 20_000,
    mean_degree: Annotated[int, Option(metavar="N", help="About how many friends each has.")] = 18,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Write a test graph with skewed degrees, communities and a slow tail."""
    _check(output)
    tw.write_graph(graph := tw.community_graph(nodes, mean_degree=mean_degree, seed=seed or 0), output)
    show(graph.info(), info.describe, as_json=json)


def _check(output: str, *inputs: str | None) -> None:
    from trustwalk.formats.tables import check_output
    from trustwalk.formats.writing import GRAPH_ENDINGS

    check_output(output, GRAPH_ENDINGS)
    check_file(output, *inputs)
