"""A generated graph of LiveJournal's size, and DBLP on a cluster."""

import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow.parquet

import trustwalk as tw
from benchmarks.common import OUT, command, core_sample, path_of, rmse, tabled, timed
from benchmarks.mixing import scipy_hop_seconds
from trustwalk.kernels.chains import Chain, hop
from trustwalk.kernels.lanes import new_block
from trustwalk.mixing.layout import lay_out

NODES = 4_800_000


def generated(nodes: int) -> Path:
    if not (path := OUT / f"generated-{nodes}.twg").exists():
        command("generate", "--nodes", nodes, "-o", path)
    return path


@tabled
def commands():
    """Whole commands. Peak memory includes mapped pages."""
    (trusted := OUT / "trusted.txt").write_text("\n".join(map(str, range(20))))
    lengths, scratch = OUT / "lengths.parquet", OUT / "t.parquet"
    for nodes, name, *options in (
        (NODES // 10, "mixing", "-o", scratch),
        (NODES, "mixing", "-o", lengths),
        (NODES, "mixing --memory 3GB", "-o", scratch),
        (NODES, "sybil rank", "--trusted", trusted, "-o", scratch),
        (NODES, "walk", "--lengths", lengths, "-o", scratch),
        (NODES, "release", "--lengths", lengths, "-o", scratch),
    ):
        seconds, memory = command(*name.split(), generated(nodes), *options)
        assert "memory" not in name or scratch.read_bytes() == lengths.read_bytes()
        if options[-1] == lengths:
            (OUT / "mixing-seconds").write_text(str(seconds))
        yield {"nodes": nodes, "command": name, "seconds": seconds, "GB": memory}


@tabled
def accuracy():
    """The lengths that `scale.commands` left, against 200 exact ones and the scaled SciPy loop."""
    opening, graph = timed(tw.read_graph, generated(NODES))
    nodes, table = core_sample(graph, 200), pyarrow.parquet.read_table(OUT / "lengths.parquet")
    every = np.asarray(table["length"])
    low, length, high = (np.asarray(table[name])[nodes] for name in ("low", "length", "high"))
    truth = tw.mixing_times(graph, method="exact", nodes=graph.labels.take(nodes)).length[0]
    yield {
        "edges": graph.edge_count,
        "open seconds": opening,
        "mean": np.nanmean(every),
        "largest": np.nanmax(every),
        "true mean": truth.mean(),
        "RMSE": rmse(length, truth),
        "in bounds": np.mean((low <= truth) & (truth <= high)),
        "mean high": high.mean(),
        "x SciPy": scipy_hop_seconds(graph, 4) * truth.mean() * NODES / float((OUT / "mixing-seconds").read_text()),
    }


@tabled
def hops():
    """Nanoseconds for each entry in one thread's hop of 32 walks, beside prefetched reads of random rows."""
    for nodes in (NODES // 10, NODES):
        chain = lay_out(tw.read_graph(generated(nodes)).mutual).part(0)
        rows, size = np.random.default_rng(0).integers(nodes, size=1 << 24, dtype=np.int32), 1 << 16
        scattered = Chain(np.arange(size + 1) * 256, rows, np.ones(size, np.float32), np.zeros(size, np.float32))
        source, target = new_block(nodes, np.float32), new_block(nodes, np.float32)
        source[:] = target[:] = 1
        ours, limit = (
            1e9 * timed(hop, one, source, target, source, 1.0, 0.0, 0.0)[0] / len(one.indices)
            for one in (chain, scattered)
        )
        yield {"nodes": nodes, "hop": ours, "random read": limit}


@tabled
def cluster():
    """`mixing` on DBLP with a scheduler and two single-thread workers on loopback, against two local threads."""
    dask, address = [sys.executable, "-m", "dask"], "tcp://127.0.0.1:21990"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        for role in (["scheduler", "--port", "21990"], *[["worker", address, "--nthreads", "1", "--no-nanny"]] * 2):
            stack.callback(subprocess.Popen([*dask, *role, *quiet], stderr=subprocess.DEVNULL).kill)
        time.sleep(5)
        here, there = (
            min(command("mixing", path_of("dblp"), "-o", OUT / name, *more)[0] for _ in range(2))
            for name, more in (("here.csv", ["--threads", 2]), ("there.csv", ["--cluster", address]))
        )
    yield {
        "local s": here,
        "cluster s": there,
        "ratio": there / here,
        "same bytes": (OUT / "here.csv").read_bytes() == (OUT / "there.csv").read_bytes(),
    }


PARTS = [commands, accuracy, hops, cluster]
