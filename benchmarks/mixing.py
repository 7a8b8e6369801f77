"""Walk lengths: accuracy, speed and memory."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

import trustwalk as tw
from benchmarks.common import (
    OUT,
    PAPER_GRAPHS,
    command,
    core_sample,
    data,
    distribution,
    load,
    matrix,
    path_of,
    plot,
    rmse,
    tabled,
    timed,
)
from trustwalk.jobs import thread_count
from trustwalk.kernels.chains import hop
from trustwalk.kernels.lanes import new_block
from trustwalk.mixing.layout import lay_out


@cache
def truth_of(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return some nodes of the largest component, and their exact lengths."""
    graph = load(name)
    if name in PAPER_GRAPHS:
        ids, lengths = np.loadtxt(next(data("reference").glob(f"{name}*")), int, delimiter=",", skiprows=1).T
        return graph.select(ids), lengths
    nodes = core_sample(graph, 1000)
    return nodes, tw.mixing_times(graph, method="exact", nodes=graph.labels.take(nodes)).length[0]


def scipy_hop_seconds(graph: tw.Graph, hops: int = 100) -> float:
    """Time one turn of the plain loop: a float32 sparse product, and the distance from mixed."""
    degrees = np.maximum(graph.mutual.degrees, 1).astype(np.float32)
    step, goal = matrix(graph, np.float32), degrees / degrees.sum()
    step.data /= degrees[step.indices]

    def loop() -> None:
        law = np.zeros(len(goal), np.float32)
        law[degrees.argmax()] = 1
        for _ in range(hops):
            law = step @ law
            np.abs(law - goal).sum()

    return timed(loop, repeats=2)[0] / hops


@tabled
def exact():
    """Exact lengths for 1,000 reference nodes, against a SciPy loop that takes the same hops."""
    tw.mixing_times(tw.community_graph(100), method="exact")
    for name in PAPER_GRAPHS:
        graph, (nodes, truth) = load(name), (part[:1000] for part in truth_of(name))
        seconds, times = timed(tw.mixing_times, graph, method="exact", nodes=graph.labels.take(nodes), repeats=1)
        ratio = scipy_hop_seconds(graph) * truth.sum() / seconds
        yield {"graph": name, "agree": np.mean(times.length == truth), "seconds": seconds, "x SciPy": ratio}


@tabled
def landmarks():
    """All nodes at default settings, against the SciPy loop scaled to all nodes."""
    for name in (*PAPER_GRAPHS, "slashdot", "generated"):
        graph, (nodes, truth) = load(name), truth_of(name)
        seconds, times = timed(tw.mixing_times, graph, repeats=2)
        low, length, high = (values[0, nodes] for values in (times.low, times.length, times.high))
        loop = scipy_hop_seconds(graph) * truth.mean() * len(graph.mutual.components.largest())
        yield {
            "graph": name,
            "landmarks": times.landmarks,
            "true mean": truth.mean(),
            "RMSE": rmse(length, truth),
            "in bounds": np.mean((low <= truth) & (truth <= high)),
            "mean high": high.mean(),
            "seconds": seconds,
            "x SciPy": loop / seconds,
        }


@tabled
def paper():
    """SmartWalk's Table 1 and Figure 2."""
    curves = {}
    for name in PAPER_GRAPHS:
        graph = load(name)
        lengths, core = (
            tw.mixing_times(graph).length[0, graph.mutual.components.largest()],
            graph.info()["largest_component"],
        )
        curves[name] = distribution(lengths)
        yield {
            "graph": name,
            **core,
            "mean": lengths.mean(),
            "median": np.median(lengths),
            "mixing time": lengths.max(),
        }
    plot("smartwalk-2", {"Local mixing times": curves}, "hops", "share of nodes", xscale="log")


@tabled
def bandwidth():
    """Bytes that the hop kernel moves (a row and an index per edge, a row per node), against a streaming read."""
    threads = thread_count(None)
    with ThreadPoolExecutor(threads) as pool:
        arrays = [np.ones(1 << 27, np.int32) for _ in range(threads)]
        limit = threads * arrays[0].nbytes / timed(lambda: list(pool.map(np.max, arrays)))[0] / 1e9
        for name in PAPER_GRAPHS:
            layout = lay_out(load(name).mutual)
            chain = layout.part(int(np.diff(layout.bounds).argmax()))

            def hops(_, chain=chain):
                blocks = [new_block(len(chain.mass), np.float32) for _ in range(2)]
                for turn in range(60):
                    hop(chain, blocks[turn % 2], blocks[1 - turn % 2], blocks[0], 1.0, 0.0, 0.0)

            seconds = timed(lambda: list(pool.map(hops, range(threads))), repeats=2)[0]
            rate = threads * 60 * (132 * chain.mass.sum() + 128 * len(chain.mass)) / seconds / 1e9
            yield {"graph": name, "kernel GB/s": rate, "memory GB/s": limit, "share": rate / limit}


@tabled
def commands():
    """Whole commands, warm."""
    for arguments in (
        ["--help"],
        *(["mixing", path_of(name), "-o", OUT / "t.csv"] for name in ("ego-facebook", "dblp")),
    ):
        seconds, memory = min(command(*arguments) for _ in range(2))
        yield {
            "command": " ".join(getattr(word, "name", word) for word in arguments[:2]),
            "seconds": seconds,
            "GB": memory,
        }


PARTS = [exact, landmarks, paper, bandwidth, commands]
