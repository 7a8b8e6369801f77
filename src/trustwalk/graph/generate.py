"""Seeded social graphs for demos, tests and sizing."""

import numpy as np
import pyarrow as pa

from trustwalk.errors import check_count
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import Labels

_SMALLEST_COMMUNITY = 15
_SLOW_SHARE = 0.12  # Of the small communities.
_CHUNK = 1 << 20


def community_graph(nodes: int = 20_000, *, mean_degree: int = 18, seed: int = 0) -> Graph:
    """Return a connected friendship graph with skewed degrees, communities and a slow tail.

    Degrees and community sizes follow power laws. Most communities send a third of their links
    outside; a few small ones send a few in a hundred or less, and so need long walks.
    """
    check_count("nodes", nodes, 4 * _SMALLEST_COMMUNITY, 2**31 - 1)
    check_count("mean_degree", mean_degree, 4, nodes // 4)
    check_count("seed", seed, 0)
    rng = np.random.default_rng(seed)
    sizes = np.minimum(_SMALLEST_COMMUNITY * (1 + rng.pareto(1.1, nodes // _SMALLEST_COMMUNITY + 1)), nodes // 30 + 30)
    ends = np.cumsum(sizes.astype(np.int64))
    bounds = np.concatenate([[0], ends[ends <= nodes - _SMALLEST_COMMUNITY], [nodes]])
    sizes = np.diff(bounds)
    community = np.repeat(np.arange(len(sizes)), sizes)
    outward = rng.uniform(0.15, 0.4, len(sizes))
    slow = (sizes < 100) & (rng.random(len(sizes)) < _SLOW_SHARE)
    outward[slow] = 10 ** rng.uniform(-3, -1.3, np.count_nonzero(slow))

    weight = np.minimum(0.3 + rng.pareto(2.2, nodes), np.sqrt(nodes))
    links = np.minimum(weight / weight.mean() * (mean_degree / 2 - 1) * 1.3, sizes[community] * 2)
    stubs = np.repeat(np.arange(nodes, dtype=np.int32), rng.poisson(links))
    stub_bounds = np.searchsorted(stubs, bounds)
    leaves = rng.random(len(stubs), np.float32) < outward.astype(np.float32)[community][stubs]
    outside = stubs[leaves]
    targets = np.empty_like(stubs)
    for first in range(0, len(stubs), _CHUNK):
        own = community[stubs[first : first + _CHUNK]]
        targets[first : first + _CHUNK] = stubs[rng.integers(stub_bounds[own], stub_bounds[own + 1])]
    targets[leaves] = rng.permutation(outside)

    # A tree inside each community, and one over the communities, keep the graph connected.
    members = np.arange(1, nodes)
    first_member = bounds[community[members]]
    parents = rng.integers(np.where(members == first_member, 0, first_member), members)
    names = rng.permutation(nodes).astype(np.int32)
    sources, targets = (np.concatenate([names[a], names[b]]) for a, b in ((stubs, members), (targets, parents)))
    return Graph.from_nodes(Labels(pa.array(np.arange(nodes))), sources, targets, edges="friends")
