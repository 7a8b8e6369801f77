"""Reading graphs."""

from pathlib import Path

import numpy as np
import pyarrow.csv
from scipy import sparse

import trustwalk as tw
from benchmarks.common import OUT, tabled, timed


def edge_file(edges: int, *, long_ids: bool = False) -> Path:
    """Write a generated graph's edges in random order."""
    path = OUT / f"edges-{edges}-{'long' if long_ids else 'int'}.txt"
    if not path.exists():
        csr, rng = tw.community_graph(edges // 7).mutual, np.random.default_rng(0)
        names = [rng.bytes(32).hex() if long_ids else str(node) for node in range(len(csr))]
        picks = rng.permutation(np.flatnonzero(csr.sources() < csr.indices))[:edges]
        pairs = zip(csr.sources()[picks].tolist(), csr.indices[picks].tolist(), strict=True)
        path.write_text("".join(f"{names[a]} {names[b]}\n" for a, b in pairs))
    return path


def bare_read(path: Path) -> sparse.csr_array:
    options = pyarrow.csv.ReadOptions(column_names=["a", "b"]), pyarrow.csv.ParseOptions(delimiter=" ")
    a, b = (column.to_numpy() for column in pyarrow.csv.read_csv(path, *options).columns)
    return sparse.csr_array((np.ones(2 * len(a), np.int8), (np.concatenate([a, b]), np.concatenate([b, a]))))


@tabled
def bare():
    """A million edges, against Arrow's table read and a symmetric SciPy CSR."""
    path = edge_file(1_000_000)
    (ours, graph), (plain, _) = timed(tw.read_graph, path, repeats=5), timed(bare_read, path, repeats=5)
    yield {"edges": graph.edge_count, "trustwalk s": ours, "bare s": plain, "time ratio": ours / plain}


PARTS = [bare]
