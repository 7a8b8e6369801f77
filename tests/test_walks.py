import json
import tracemalloc
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
import twins
from scipy import stats

import trustwalk as tw


def test_small_cases(run, file):
    pair, start = file("a b"), file("a", "start")
    for hops, expected in ((3, "a b a b\n"), (0, "a\n")):
        run("walk", pair, "--policy", "fixed", "--length", hops, "--nodes", start, "-o", "w.txt")
        assert Path("w.txt").read_text() == expected
    summary = run("walk", file("a b / b c / c a / z z"), "--json", "-o", "w.txt").json
    assert (summary["walks"], summary["not_walked"]["isolated"]) == (3, 1)
    assert "z" not in Path("w.txt").read_text()


def test_node_adaptive_walks_follow_edges_for_their_high(social):
    times, edges = tw.mixing_times(social, method="landmarks"), twins.edge_set(social)
    walks = tw.sample_walks(social, lengths=times, seed=0)
    assert [len(walk) - 1 for walk in walks] == times.high[0].tolist()
    assert all(pair in edges for walk in walks for pair in pairwise(walk))
    assert np.mean(np.array([*walks.end_distances(range(0, 3000, 10)).values()]) < 0.25) >= 0.95


@pytest.mark.parametrize(("policy", "lazy"), [("fixed", False), ("fixed", True), ("path", False)])
def test_ends_follow_the_exact_law(policy, lazy):
    graph = tw.community_graph(60, mean_degree=6)
    hops = tw.mixing_times(graph, epsilon=0.6).hops()
    start = int(hops.argmax())
    if policy == "fixed":
        options, law = {"length": 4}, np.linalg.matrix_power(twins.transitions(graph, lazy), 4)[start]
    else:
        options, law = {"epsilon": 0.6}, twins.path_adaptive_law(graph, hops, start)
    walks = tw.sample_walks(graph, policy=policy, nodes=[start], per_node=200_000, lazy=lazy, seed=3, **options)
    nodes, offsets = walks.arrays()
    counts = np.bincount(nodes[offsets[1:] - 1], minlength=60)
    assert not counts[law == 0].any()
    assert stats.chisquare(counts[law > 0], law[law > 0] * 200_000).pvalue > 0.001
    distance = np.abs(law - twins.stationary(graph)[start]).sum() / 2
    assert walks.end_distances() == {str(start): pytest.approx(distance, abs=1e-5)}


def test_a_walk_depends_on_its_seed_start_and_number_alone(social):
    def walks(**options):
        return list(tw.sample_walks(social, policy="fixed", length=9, seed=2, **options))

    assert walks(nodes=[7], per_node=2) == walks(per_node=3, stream=True)[7:6000:3000]


def test_fresh_seeds_differ_and_repeat(social):
    first, second = (tw.sample_walks(social, policy="fixed", length=5) for _ in range(2))
    assert list(second) != list(first) == list(tw.sample_walks(social, policy="fixed", length=5, seed=first.seed))


@pytest.mark.parametrize("policy", ["node", "path"])
def test_mean_length_picks_epsilon(social, policy):
    walks = tw.sample_walks(social, policy=policy, mean_length=20, seed=0)
    assert np.mean([len(walk) - 1 for walk in walks]) == pytest.approx(20, rel=0.05)


def test_formats_hold_the_same_walks(run, social_file):
    for name in ("w.txt", "w.jsonl", "w.parquet"):
        run("walk", social_file, "--seed", 4, "-o", name)
    rows = [json.loads(line) for line in Path("w.jsonl").read_text().splitlines()]
    assert rows == pyarrow.parquet.read_table("w.parquet").to_pylist()
    assert [row["walk"] for row in rows] == [line.split() for line in Path("w.txt").read_text().splitlines()]
    assert len(rows) == 3000 and all(row["start"] == row["walk"][0] for row in rows)


def test_streaming_keeps_memory_flat(social, tmp_path):
    def peak(per_node):
        walks = tw.sample_walks(social, policy="fixed", length=80, per_node=per_node, stream=True)
        tracemalloc.start()
        walks.write(tmp_path / "w.txt", threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(10) * 2 > peak(80)
