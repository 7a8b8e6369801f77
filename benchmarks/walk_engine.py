"""Time one PyPI walk engine: `python walk_engine.py ENGINE EDGES.npy ROUNDS HOPS`. Prints hops a second.

Each engine is called at its lowest level that returns an array, so none pays for Python lists.
"""

import os
import sys
import tempfile
import time

import numpy as np

engine, edges, rounds, hops = sys.argv[1], np.load(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
nodes = int(edges.max()) + 1
indptr, starts = np.searchsorted(edges[:, 0], np.arange(nodes + 1)), np.tile(np.arange(nodes), rounds)

if engine == "ensmallen":
    from ensmallen import Graph

    with tempfile.NamedTemporaryFile("w", suffix=".tsv") as file:
        file.writelines(f"{a}\t{b}\n" for a, b in edges.tolist() if a < b)
        file.flush()
        graph = Graph.from_csv(
            edge_path=file.name,
            directed=False,
            edge_list_header=False,
            edge_list_separator="\t",
            sources_column_number=0,
            destinations_column_number=1,
            edge_list_numeric_node_ids=True,
            number_of_nodes=nodes,
            verbose=False,
        )
    graph.enable(vector_sources=True)

    def walk():
        return graph.complete_walks(walk_length=hops + 1, iterations=rounds)

elif engine == "csrgraph":
    import csrgraph
    from scipy import sparse

    graph = csrgraph.csrgraph(sparse.csr_matrix((np.ones(len(edges)), edges.T)), threads=int(os.environ["THREADS"]))

    def walk():
        return graph.random_walks(walklen=hops + 1, epochs=rounds)

elif engine == "pecanpy":
    from numba_progress import ProgressBar
    from pecanpy import pecanpy

    graph = pecanpy.FirstOrderUnweighted(p=1, q=1, workers=int(os.environ["THREADS"]))
    graph.indptr, graph.indices = indptr.astype(np.uint32), edges[:, 1].astype(np.uint32)
    graph.data = np.ones(len(edges), np.float32)
    steps, starts = (graph.get_has_nbrs(), graph.get_move_forward()), starts.astype(np.uint32)

    def walk():
        with ProgressBar(total=len(starts), disable=True) as progress:
            return graph._random_walks(len(starts), hops, 0, starts, *steps, progress)

else:
    import numba
    from fastnode2vec.graph import _random_walk

    indices = edges[:, 1].copy()

    @numba.njit(parallel=True)
    def many(indptr, indices, starts, length):
        out = np.empty((len(starts), length), np.int32)
        for row in numba.prange(len(starts)):
            out[row] = _random_walk(indptr, indices, length, 1.0, 1.0, starts[row])
        return out

    def walk():
        return many(indptr, indices, starts, hops + 1)


best = np.inf
for _ in range(3):
    start = time.perf_counter()
    assert len(walk()) == len(starts)
    best = min(best, time.perf_counter() - start)
print(len(starts) * hops / best)
