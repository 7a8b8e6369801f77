"""Walks: speed against other engines, and where they end."""

import os
import subprocess
from pathlib import Path

import numpy as np

import trustwalk as tw
from benchmarks.common import OUT, PAPER_GRAPHS, core_sample, load, matrix, tabled, timed
from benchmarks.peers import environment
from trustwalk.jobs import thread_count

ENGINES = ("pecanpy", "ensmallen", "csrgraph", "fastnode2vec")
HOPS = 80


def numpy_walks(graph: tw.Graph, rounds: int) -> np.ndarray:
    csr, rng = graph.mutual, np.random.default_rng(0)
    first, degrees = csr.indptr.astype(np.int32), csr.degrees.astype(np.float32)
    out = np.empty((HOPS + 1, rounds * len(csr)), np.int32)
    out[0] = np.tile(np.arange(len(csr)), rounds)
    for hop in range(HOPS):
        picks = (rng.random(out.shape[1], np.float32) * degrees.take(out[hop])).astype(np.int32)
        csr.indices.take(first.take(out[hop]) + picks, out=out[hop + 1], mode="clip")
    return out


def our_rate(graph: tw.Graph, rounds: int, threads: int) -> float:
    seconds, walks = timed(tw.sample_walks, graph, policy="fixed", length=HOPS, per_node=rounds, threads=threads)
    return len(walks) * HOPS / seconds / 1e6


@tabled
def numpy():
    """Millions of hops a second on one thread, with 80-hop walks kept in memory."""
    for name in PAPER_GRAPHS:
        graph = load(name)
        rounds = 400_000 // graph.node_count
        ours, plain = (
            our_rate(graph, rounds, 1),
            rounds * graph.node_count * HOPS / timed(numpy_walks, graph, rounds)[0],
        )
        yield {"graph": name, "trustwalk": ours, "NumPy": plain / 1e6, "ratio": ours * 1e6 / plain}


@tabled
def engines():
    """Millions of hops a second on all cores, over the largest component."""
    threads = thread_count(None)
    settings = os.environ | dict.fromkeys(("THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"), str(threads))
    for name in PAPER_GRAPHS:
        core = np.sort(load(name).mutual.components.largest())
        edges = np.stack(matrix(load(name))[core][:, core].nonzero(), axis=1).astype(np.int32)
        np.save(OUT / "edges.npy", edges)
        rounds, rates = 400_000 // len(core), {}
        for engine in ENGINES:
            script = Path(__file__).with_name("walk_engine.py")
            call = [environment(engine), "-P", script, engine, OUT / "edges.npy", str(rounds), str(HOPS)]
            rates[engine] = float(subprocess.check_output(call, env=settings).split()[-1]) / 1e6
        ours = our_rate(load(name), rounds, threads)
        yield {"graph": name, "trustwalk": ours, **rates, "x best": ours / max(rates.values())}


@tabled
def ends():
    """The exact distance from mixed at which walks from 256 random starts end, at epsilon 0.25."""
    for name in PAPER_GRAPHS:
        graph = load(name)
        times, row = tw.mixing_times(graph), {"graph": name}
        for policy in ("node", "path"):
            walks = tw.sample_walks(graph, policy=policy, lengths=times, stream=True)
            distances = np.array([*walks.end_distances(graph.labels.take(core_sample(graph, 256))).values()])
            row |= {f"{policy}: within": np.mean(distances < 0.25), f"{policy}: worst": distances.max()}
        yield row


PARTS = [numpy, engines, ends]
