"""Graphs, clocks and tables for the benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import trustwalk as tw

PAPER_GRAPHS = ("facebook1", "epinions", "twitter", "dblp")
OUT = Path(__file__).parent / "out"
OUT.mkdir(exist_ok=True)


def data(*parts: str) -> Path:
    if "TRUSTWALK_DATA" not in os.environ:
        sys.exit("Set TRUSTWALK_DATA to the folder of real graphs that docs/benchmarks.md describes.")
    return Path(os.environ["TRUSTWALK_DATA"], *parts)


def path_of(name: str) -> Path:
    return data("graphs", f"{name}.txt.gz")


@cache
def load(name: str) -> tw.Graph:
    """Return a real graph by name, or a generated one for `generated`."""
    if name == "generated":
        return tw.community_graph(60_000, seed=7)
    return tw.read_graph(path_of(name), edges="follows" if name in ("slashdot", "wiki-vote") else "friends")


def matrix(graph: tw.Graph, dtype: type = np.float64) -> sparse.csr_array:
    csr = graph.mutual
    parts = np.ones(len(csr.indices), dtype), csr.indices.copy(), csr.indptr.astype(np.int32)
    return sparse.csr_array(parts, shape=(len(csr),) * 2)


def core_sample(graph: tw.Graph, count: int, seed: int = 0) -> np.ndarray:
    """Return random nodes of the largest component."""
    return np.random.default_rng(seed).permutation(graph.mutual.components.largest())[:count]


def timed(function: Callable[..., Any], *arguments: Any, repeats: int = 3, **options: Any) -> tuple[float, Any]:
    """Return the best time of a few calls, and the result."""
    best = np.inf
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        best = min(best, time.perf_counter() - start)
    return best, result


def python(*arguments: Any) -> tuple[float, float]:
    """Run Python in a process of its own. Return its seconds and its peak memory in GB."""
    # A child's peak starts at its parent's size, so a small process stands between.
    meter = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)"
    )
    ran = subprocess.run([sys.executable, "-c", meter, sys.executable, *map(str, arguments)], capture_output=True)
    if ran.returncode:
        sys.exit(ran.stderr.decode())
    seconds, memory = map(float, ran.stdout.split())
    return seconds, memory


def command(*arguments: Any) -> tuple[float, float]:
    return python("-m", "trustwalk", *arguments)


def rmse(estimate: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(estimate - truth.astype(float)))))


def table(rows: Iterable[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table, each as soon as it is ready."""

    def cell(value: Any) -> str:
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if isinstance(value, float | np.floating):
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int | np.integer) else str(value)

    for number, row in enumerate(rows):
        if number == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(map(cell, row.values())) + " |", flush=True)
    print()


def tabled(rows: Callable[[], Iterable[Mapping[str, Any]]]) -> Callable[[], None]:
    """Make a benchmark out of a function that yields rows."""

    def part() -> None:
        table(rows())

    part.__name__, part.__doc__ = rows.__name__, rows.__doc__
    return part


def plot(name: str, panels: Mapping[str, Mapping[str, Any]], x: str, y: str, **axes: Any) -> None:
    """Save a row of panels, each with named curves of (x values, y values)."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.2 * len(panels), 3.4), layout="constrained")
    for axis, (title, curves) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for label, curve in curves.items():
            axis.plot(*curve, label=label, marker="." if len(curve[0]) < 30 else "")
        axis.set(title=title, xlabel=x, ylabel=y, **axes)
        axis.legend()
    figure.savefig(OUT / f"{name}.png", dpi=110)
    print(f"Curves: benchmarks/out/{name}.png")


def distribution(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the curve of the share of values at or under each."""
    return np.sort(values), np.arange(1, len(values) + 1) / len(values)
