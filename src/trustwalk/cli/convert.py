"""`trustwalk convert`"""

from typing import Annotated

import trustwalk as tw
from trustwalk.cli import info
from trustwalk.cli.options import Input, Json, Threads, file_option
from trustwalk.cli.output import check_file, show


def convert(
    source: Input,
    output: Annotated[str, file_option("A .twg, .csv, .tsv, .parquet, .jsonl or .graphml file.", "-o", "--output")],
    attributes: Annotated[
        str | None, file_option("A result table whose columns become GraphML node attributes.")
    ] = None,
    json: Json = False,
    threads: Threads = None,
) -> None:
    """Write a graph in another format."""
    from trustwalk.formats.tables import check_output
    from trustwalk.formats.writing import GRAPH_ENDINGS

    check_output(output, GRAPH_ENDINGS)
    check_file(output, source.graph, attributes)
    graph = source.read(for_trust=True)
    tw.write_graph(graph, output, attributes=attributes, threads=threads)
    show(graph.info(), info.describe, as_json=json)
