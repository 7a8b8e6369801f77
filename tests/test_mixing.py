import csv
import io

import networkx as nx
import numpy as np
import pytest
import twins

import trustwalk as tw


def table(ran):
    assert ran.code == 0, ran.err
    return {row["node"]: row for row in csv.DictReader(io.StringIO(ran.out))}


def lengths(ran):
    return {node: int(row["length"]) if row["length"] else row["status"] for node, row in table(ran).items()}


def test_small_cases(run, file):
    assert lengths(run("mixing", file("a b / b c"))) == dict.fromkeys("abc", "periodic")
    assert lengths(run("mixing", file("a b / b c"), "--lazy")) == {"a": 2, "b": 1, "c": 2}
    assert lengths(run("mixing", file("a b / b c / c a / c d / z z"))) == {
        "a": 2,
        "b": 2,
        "c": 3,
        "d": 4,
        "z": "isolated",
    }
    assert lengths(run("mixing", file("a b / b c / c a / c d"), "--max-length", 3))["d"] == "capped"


def test_columns_and_several_epsilons(run, file):
    ran = run("mixing", file("a b / b c / c a / c d"), "--epsilon", 0.25, "--epsilon", 0.01, "--nodes", file("d", "n"))
    header, *rows = ran.out.splitlines()
    assert header == "node,length,low,high,status,epsilon,basis"
    assert [row.rsplit(",", 1)[0] for row in rows] == ["d,4,4,4,ok,0.25", "d,14,14,14,ok,0.01"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("lazy", [False, True])
def test_exact_matches_matrix_powers(seed, lazy):
    graph, epsilons = twins.random_graph(seed, edges=25 + 12 * seed), (0.6, 0.25, 0.001)
    times = tw.mixing_times(graph, epsilon=epsilons, lazy=lazy, method="exact", max_length=300)
    assert times.length.tolist() == [twins.lengths(graph, epsilon, lazy, 300).tolist() for epsilon in epsilons]


@pytest.mark.parametrize("size", [3, 4, 5, 20])
@pytest.mark.parametrize("epsilon", [0.25, 0.003])
def test_complete_graphs(size, epsilon):
    expected = next(t for t in range(99) if (1 - 1 / size) / (size - 1) ** t < epsilon - 1e-12)
    assert set(tw.mixing_times(twins.graph_of(nx.complete_graph(size)), epsilon=epsilon).length[0]) == {expected}


@pytest.mark.parametrize("size", [6, 11, 40])
def test_lazy_cycles(size):
    modes = np.cos(np.pi * np.arange(size) / size) ** 2
    expected = next(t for t in range(999) if np.abs(np.fft.ifft(modes**t).real - 1 / size).sum() / 2 < 0.25)
    assert set(tw.mixing_times(twins.graph_of(nx.cycle_graph(size)), lazy=True).length[0]) == {expected}


def test_no_length_passes_its_neighbours_largest_by_more_than_one(social, social_lengths):
    found, csr = social_lengths.length[0], social.mutual
    assert (found <= np.maximum.reduceat(found[csr.indices], csr.indptr[:-1]) + 1).all()


@pytest.mark.parametrize(("epsilon", "lazy"), [(0.25, False), (0.5, True), (0.01, False)])
def test_landmarks_are_close_and_bound_the_truth(social, epsilon, lazy):
    truth = tw.mixing_times(social, method="exact", epsilon=epsilon, lazy=lazy, nodes=range(0, 3000, 5)).length[0]
    times = tw.mixing_times(social, method="landmarks", epsilon=epsilon, lazy=lazy)
    low, length, high = (values[0, ::5] for values in (times.low, times.length, times.high))
    assert times.landmarks >= 256
    assert np.sqrt(np.mean((length - truth) ** 2)) <= max(0.55, 0.04 * truth.mean())
    assert np.mean((low <= truth) & (truth <= high)) >= 0.95
    assert high.mean() <= 1.15 * truth.mean() + 1


def test_a_wide_bound_does_not_cap_a_node(social):
    free = tw.mixing_times(social, method="landmarks")
    cap = int(free.length.max())
    assert free.high.max() > cap
    capped = tw.mixing_times(social, method="landmarks", max_length=cap)
    assert (capped.summary()["status"]["capped"], capped.high.max()) == (0, cap)


def test_landmarks_ignore_threads_and_follow_the_seed(social):
    def table(**options):
        return tw.mixing_times(social, method="landmarks", **options).to_dict()

    assert table(threads=1) == table(threads=4, seed=0) != table(seed=1)


def test_saved_lengths_drive_walks_of_their_own_graph_only(run, file, social_file):
    direct = run("walk", social_file, "--seed", 1).out
    for name in ("t.csv", "t.parquet", "t.jsonl"):
        assert run("mixing", social_file, "-o", name).code == 0
        assert run("walk", social_file, "--seed", 1, "--lengths", name).out == direct
    run("walk", file("1 2 / 2 3 / 3 1"), "--lengths", "t.csv").refused("another graph")
    run("walk", social_file, "--lengths", "t.csv", "--epsilon", 0.1).refused("epsilon 0.25")
    run("walk", social_file, "--lengths", "t.csv", "--lazy").refused("kind of walk")


@pytest.mark.parametrize("name", ["facebook1", "epinions"])
def test_reference_lengths(data, name):
    graph = tw.read_graph(data / "graphs" / f"{name}.txt.gz")
    nodes, truth = np.loadtxt(next((data / "reference").glob(f"{name}*")), int, delimiter=",", skiprows=1).T
    assert tw.mixing_times(graph, method="exact", nodes=nodes[:128]).length[0].tolist() == truth[:128].tolist()
    assert np.sqrt(np.mean((tw.mixing_times(graph, nodes=nodes, method="landmarks").length - truth) ** 2)) <= 0.55
