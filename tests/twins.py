"""Slow, plainly right versions of what the kernels compute."""

import networkx as nx
import numpy as np

import trustwalk as tw
from trustwalk.kernels.circles import BARE, FOLLOWED, FOLLOWER, SIDE, STRONG


def random_graph(seed, nodes=40, edges=70):
    """A small graph, often with several components and isolated nodes."""
    pairs = np.random.default_rng(seed).integers(nodes, size=(edges, 2))
    return tw.Graph.from_edges(pairs, edges="friends", nodes=range(nodes))


def graph_of(network):
    return tw.Graph.from_edges(network.edges, edges="friends", nodes=network.nodes)


def edge_set(graph):
    """Every follow as a pair of labels. A friendship is two follows."""
    csr = graph.follows
    return set(zip(graph.labels.take(csr.sources()), graph.labels.take(csr.indices), strict=True))


def both_ways(*pairs):
    return {pair for a, b in pairs for pair in ((a, b), (b, a))}


def adjacency(graph):
    matrix = np.zeros((graph.node_count,) * 2)
    matrix[graph.mutual.sources(), graph.mutual.indices] = 1
    return matrix


def transitions(graph, lazy=False):
    matrix = adjacency(graph)
    matrix /= np.maximum(matrix.sum(axis=1), 1)[:, None]
    return (matrix + np.eye(len(matrix))) / 2 if lazy else matrix


def stationary(graph):
    """Row i is the stationary law of i's component."""
    matrix = adjacency(graph)
    laws = np.zeros_like(matrix)
    for component in map(list, nx.connected_components(nx.from_numpy_array(matrix))):
        laws[np.ix_(component, component)] = matrix[component].sum(axis=1) / max(matrix[component].sum(), 1)
    return laws


def lengths(graph, epsilon, lazy=False, max_length=2000):
    return lengths_of(transitions(graph, lazy), stationary(graph), epsilon, max_length)


def lengths_of(step, goal, epsilon, max_length=2000):
    laws, found = np.eye(len(step)), np.full(len(step), -1)
    for hops in range(max_length + 1):
        mixed = np.abs(laws - goal).sum(axis=1) / 2 < epsilon - 1e-12
        found[(found < 0) & mixed & goal.any(axis=1)] = hops
        laws = laws @ step
    return found


def path_adaptive_law(graph, caps, start):
    """The end law of SmartWalk's Algorithm 3, by following every (node, hops left)."""
    law, states = np.zeros(graph.node_count), {(start, caps[start]): 1.0}
    while states:
        (node, left), chance = max(states.items(), key=lambda item: item[0][1])
        del states[node, left]
        if left == 0:
            law[node] += chance
            continue
        for other in (neighbours := graph.mutual.neighbours(node)):
            state = other, min(left - 1, caps[other])
            states[state] = states.get(state, 0) + chance / len(neighbours)
    return law


def clustered_network(seed, directed):
    """Communities of unequal size and density, with leaves and isolated nodes, numbered at random."""
    rng = np.random.default_rng(seed)
    sizes = [30, 24, 22, 12, 6]
    chances = np.full((5, 5), rng.choice([0.002, 0.006, 0.02]))
    np.fill_diagonal(chances, rng.uniform(0.2, 0.7, 5))
    pairs = list(nx.stochastic_block_model(sizes, chances, seed=seed).edges)
    pairs += [(0, member) for member in range(30, 37)]  # One account with many ties into another community.
    pairs += [(int(rng.integers(94)), leaf) for leaf in range(94, 98)]
    place = rng.permutation(100).tolist()
    network = nx.empty_graph(100, nx.DiGraph if directed else nx.Graph)
    for a, b in pairs:
        chance = rng.random()
        if chance < 0.8:
            network.add_edge(place[a], place[b])
        if chance > 0.2:
            network.add_edge(place[b], place[a])
    return network


def friendships(network):
    return network.to_directed().to_undirected(reciprocal=True)


def tie_kinds(network):
    """The kind of each linked pair (node, other), as `node` sees it."""
    friends = friendships(network)
    seen = {}
    for node in friends:
        circles = list(nx.connected_components(friends.subgraph(friends[node])))
        for circle in circles:
            kind = STRONG if len(circle) == max(map(len, circles)) else SIDE
            for friend in circle:
                seen[node, friend] = kind if len(circle) > 1 else BARE
    kinds = {(a, b): min(seen[a, b], seen[b, a]) for a, b in seen}
    for follower, followed in network.edges:
        if not friends.has_edge(follower, followed):
            kinds[follower, followed] = FOLLOWED
            kinds[followed, follower] = FOLLOWER
    return kinds


def reached_from(network, starts, avoiding=()):
    """The nodes that some path of follows leads to."""
    allowed = network.subgraph(set(network) - set(avoiding))
    return set(nx.multi_source_dijkstra_path_length(allowed, set(starts)))
