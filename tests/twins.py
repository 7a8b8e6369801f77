"""Slow, plainly right versions of what the kernels compute."""

import networkx as nx
import numpy as np

import trustwalk as tw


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
