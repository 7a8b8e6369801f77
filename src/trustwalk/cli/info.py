"""`trustwalk info`"""

from collections.abc import Iterator

from trustwalk.cli.options import Input, Json
from trustwalk.cli.output import Summary, counts, show

_MEANINGS = {
    "friends": "friendships",
    "follows": "follows",
    "assumed": "taken as friendships; commands that judge trust will ask for --edges",
    "ambiguous": "unclear, so other commands will ask for --edges",
}


def info(source: Input, json: Json = False) -> None:
    """Describe a graph file."""
    show(source.read(for_info=True).info(), describe, as_json=json)


def describe(summary: Summary) -> Iterator[str]:
    largest = summary["largest_component"]
    yield f"Nodes              {summary['nodes']:,} ({summary['isolated']:,} isolated)"
    yield f"Edges              {summary['edges']:,} ({summary['mutual_edges']:,} mutual)"
    yield f"Rows               {_MEANINGS[summary['direction']]}"
    yield f"Components         {summary['components']:,}"
    yield f"Largest component  {largest['nodes']:,} nodes, {largest['edges']:,} edges"
    yield f"Largest degree     {summary['max_degree']:,}"
    yield f"Skipped            {counts(summary['skipped'])}"
    yield from (f"Note               {note}" for note in summary["notes"])
