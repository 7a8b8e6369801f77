"""`trustwalk demo`"""

from collections.abc import Iterator

import trustwalk as tw
from trustwalk.cli import mixing, walk
from trustwalk.cli.options import Json, Seed, Threads
from trustwalk.cli.output import Summary, show
from trustwalk.cli.progress import watch_jobs


def demo(seed: Seed = None, threads: Threads = None, json: Json = False) -> None:
    """Run the main job on a generated network."""
    watch_jobs()
    seed = seed or 0
    graph = tw.community_graph(seed=seed)
    times = tw.mixing_times(graph, seed=seed, threads=threads)
    walks = tw.sample_walks(graph, lengths=times, per_node=10, seed=seed, threads=threads)
    show({"graph": graph.info(), "mixing": times.summary(), "walk": walks.summary()}, describe, as_json=json)


def describe(summary: Summary) -> Iterator[str]:
    graph = summary["graph"]
    yield f"A generated network: {graph['nodes']:,} accounts and {graph['edges']:,} friendships, in communities.\n"
    yield from mixing.describe(summary["mixing"])
    yield ""
    yield from walk.describe(summary["walk"])
    yield "\nNow try your own edge list: trustwalk mixing FILE -o lengths.csv"
