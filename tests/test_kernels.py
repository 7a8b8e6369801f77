import re

import networkx as nx
import numpy as np
import pytest
import twins

import trustwalk as tw
from trustwalk.kernels import chains, exact, landmarks, structure, walks
from trustwalk.kernels.lanes import LANES, new_block
from trustwalk.markov.blocks import Block
from trustwalk.mixing.layout import lay_out


def dense(chain):
    matrix = np.diag(chain.stay.astype(float))
    for row, mass in enumerate(chain.mass):
        edges = slice(*chain.indptr[row : row + 2])
        np.add.at(matrix[row], chain.indices[edges], (1 if chain.weights is None else chain.weights[edges]) / mass)
    return matrix


def noise(rows, seed=0):
    block = new_block(rows, np.float32)
    block[:] = 2 * np.random.default_rng(seed).random(block.shape)
    return block


@pytest.fixture(params=["simple", "lazy", "metropolis"])
def chain(request):
    return lay_out(tw.community_graph(200, mean_degree=6).mutual, request.param).part(0)


def test_hop(chain):
    source, target, base = (noise(200, seed) for seed in range(3))
    expected = 2 * dense(chain) @ source - target + 0.5 * base
    chains.hop(chain, source, target, base, 2.0, -1.0, 0.5)
    np.testing.assert_allclose(target, expected, atol=1e-5)


def test_merging_rows_lumps_the_walk(chain):
    kept, place = np.arange(0, 200, 3), np.full(200, 67, np.int32)
    place[kept] = range(67)
    edges = int(np.diff(chain.indptr)[kept].sum())
    merged = chains.merge_rows(
        chain, chain.weights, place, kept, edges, None if chain.weights is None else np.empty(2 * edges, np.float32)
    )
    member = np.eye(68)[place]
    flows = member.T @ (chain.mass[:, None] * dense(chain)) @ member
    np.testing.assert_allclose(merged.mass[:, None] * dense(merged), flows, rtol=1e-5)


def test_leaps_match_single_hops(chain):
    block = Block(chain, 0.25, lambda: None)
    block.start_at(np.arange(LANES), float(chain.mass.sum()))
    start = block.values.copy()
    for hops in (12, 18, 26, 38, 56, 84):
        block.advance(hops)
    gaps = np.abs(block.values - np.linalg.matrix_power(dense(chain), 84) @ start)
    assert np.average(gaps, 0, chain.mass).max() / 2 < 0.001  # In total variation.


def test_block_readings():
    block, weights, mass = noise(150), noise(1, 1), noise(150, 2)[:, 0].copy()
    sums, readings, mean = np.empty(LANES), np.empty((2, 150), np.float32), np.empty(LANES, np.float32)
    exact.lane_deficits(block, mass, noise(1), sums)
    np.testing.assert_allclose(sums, mass @ np.maximum(1 - block, 0), rtol=1e-5)
    landmarks.read_rows(block, weights, readings)
    terms = weights * np.maximum(1 - block, 0)
    np.testing.assert_allclose(readings, [terms.sum(1), np.square(terms[:, ::2] - terms[:, 1::2]).sum(1)], rtol=1e-5)
    landmarks.mean_of_rows(block, mass, mass > 1, mean)
    np.testing.assert_allclose(mean, np.average(block[mass > 1], 0, mass[mass > 1]), rtol=1e-5)


def test_settled_rows():
    block, weights, level, settled = noise(150), noise(1, 1), noise(1, 2), np.empty(150, bool)
    edges = landmarks.find_settled(block, weights, level, 0.7, 0.1, np.arange(151) * 2, settled)
    gaps = weights * (block - level)
    assert settled.tolist() == ((np.abs(gaps).mean(1) < 0.7) & (np.abs(gaps.mean(1)) < 0.1)).tolist()
    assert 0 < edges == 2 * (~settled).sum() < 300


def test_crossings_of_exponential_curves():
    hops, rates, unit = np.array([0, 1, 2, 4, 8, 16, 32]), np.array([0.05, 0.1, 0.9, 0.001]), 2.0**17
    changes, previous = np.zeros((7, 2, 4), np.int32), np.zeros((2, 4), np.int32)
    for rung, hop in enumerate(hops):
        readings = np.array([10 * np.exp(-rates * hop), np.zeros(4)], np.float32)
        landmarks.add_changes(changes[rung], previous, readings, np.arange(4, dtype=np.int32), unit)
    times = np.full((3, 4), np.inf)
    landmarks.find_crossings(changes, hops, np.zeros(7), unit, 10, 3.0, 0.25, times)
    np.testing.assert_allclose(times[1], [*np.log(4) / rates[:3], np.inf], rtol=1e-3)
    assert (times[0, :3] < times[1, :3]).all() and (times[1, :3] < times[2, :3]).all()


def test_projection_finds_the_widest_direction():
    points, scores = noise(64) / 100, np.empty(64, np.float32)
    points[:32, 3] += np.arange(32)
    points[32:, 7] += np.arange(32)
    landmarks.project_groups(points, 2, scores)
    np.testing.assert_allclose(np.abs(scores), np.abs(np.arange(64) % 32 - 15.5), atol=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_pairs_and_components(seed):
    pairs = np.random.default_rng(seed).integers(30, size=(10 + 8 * seed, 2)).tolist()
    graph = tw.Graph.from_edges(pairs, edges="follows", nodes=range(30))
    follows = {(a, b) for a, b in pairs if a != b}
    assert twins.edge_set(graph) == follows
    assert graph.skipped["loops"] + graph.skipped["repeats"] == len(pairs) - len(follows)
    assert all(np.all(np.diff(graph.pairs.neighbours(node)) > 0) for node in range(30))
    network, parts = nx.Graph(follows), graph.pairs.components
    network.add_nodes_from(range(30))
    found = {(frozenset(np.flatnonzero(parts.of_node == c).tolist()), two) for c, two in enumerate(parts.bipartite)}
    assert found == {(frozenset(c), nx.is_bipartite(network.subgraph(c))) for c in nx.connected_components(network)}


def test_dense_numbering():
    values, nodes = np.random.default_rng(0).integers(50, size=40).astype(np.uint32), np.empty(40, np.int32)
    structure.number_dense(values, np.zeros(50, np.int32), nodes)
    assert nodes.tolist() == np.unique(values, return_inverse=True)[1].tolist()


def test_dressed_numbers():
    rng = np.random.default_rng(0)
    for _ in range(500):
        text = b"1" + bytes(rng.choice(list(b"0017x+-,\n"), 6).tolist()) + b"\n"
        expected = re.search(rb"[,\n](0[0-9x]|\+|-0)", text) is not None
        assert structure.has_dressed_number(np.frombuffer(text, np.uint8), ord(",")) == expected


@pytest.mark.parametrize("policy", ["node", "path"])
def test_interleaved_walks_match_one_at_a_time(social, social_lengths, policy):
    def scramble(state):
        state %= 2**64
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
        return state ^ state >> 31

    golden, hops = 0x9E3779B97F4A7C15, social_lengths.hops().tolist()
    key = int(np.random.SeedSequence(5).generate_state(1, np.uint64)[0])
    assert walks.scramble(np.uint64(golden)) == scramble(golden) == 0xE220A8397B1DCDAF

    def slow(start, number):
        path, left, state = [start], hops[start], scramble(scramble(key + start * golden) + number * golden)
        while left:
            state += golden
            neighbours = social.mutual.neighbours(path[-1]).tolist()
            path.append(neighbours[(scramble(state) >> 32) * len(neighbours) >> 32])
            left = min(left - 1, hops[path[-1]]) if policy == "path" else left - 1
        return list(map(str, path))

    fast = tw.sample_walks(social, policy=policy, lengths=social_lengths, nodes=range(150), per_node=2, seed=5)
    assert list(fast) == [slow(start, number) for number in range(2) for start in range(150)]
