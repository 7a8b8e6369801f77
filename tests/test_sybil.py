import networkx as nx
import numpy as np
import pytest
import twins

import trustwalk as tw
from trustwalk.curves import auc
from trustwalk.kernels import routes, walks
from trustwalk.ranking import circles
from trustwalk.ranking.attacks import ATTACKS
from trustwalk.ranking.rank import METHODS
from trustwalk.sybil.routes import Routes
from trustwalk.walks.policies import plan_walks


def by_node(result, column):
    table = result.to_dict()
    return dict(zip(table["node"], table[column], strict=True))


@pytest.fixture(scope="module")
def knit():
    return twins.graph_of(nx.powerlaw_cluster_graph(3000, 8, 0.7, seed=0))


@pytest.mark.parametrize("method", METHODS)
def test_what_every_method_promises(method):
    graph = tw.Graph.from_edges(["ab", "bc", "ca", "xy", "yz", "zx"], edges="friends")
    ranking = tw.rank_accounts(graph, trusted=["a"], method=method)
    assert list(map(by_node(ranking, "verdict").get, "abcxyz")) == ["trusted", *["genuine"] * 2, *["unknown"] * 3]
    assert list(map(by_node(ranking, "score").get, "xyz")) == [0, 0, 0]
    assert list(map(by_node(ranking, "hops").get, "abx")) == [0, 1, None]
    assert set(by_node(ranking, "supporters")["b"]) == {"a", "c"}
    assert by_node(tw.rank_accounts(graph, trusted=["a"], method=method, cut=99), "verdict")["a"] == "trusted"
    ranking = tw.rank_accounts(tw.Graph.from_edges(["TH", "HT", "ST"], edges="follows"), trusted=["T"], method=method)
    assert (by_node(ranking, "score")["S"], ranking.allowed().count("S")) == (0, 0)
    chain = tw.Graph.from_edges(["ta", "tf", "fg"], edges="friends")
    verdicts = by_node(tw.rank_accounts(chain, trusted=["t"], fake=["f"], method=method), "verdict")
    assert (verdicts["f"], verdicts["g"]) == ("suspect", "unknown")


@pytest.mark.parametrize("isolated", [0, 200_000])
def test_pagerank_small_case(isolated):
    graph = tw.Graph.from_edges(["ab", "bc"], edges="follows", nodes=[*"abc", *range(isolated)])
    ranking = tw.rank_accounts(graph, trusted=["a"], method="pagerank", damping=0.5)
    np.testing.assert_allclose(ranking.score[:3], np.array([4, 2, 1]) / 7)
    assert bool(ranking.summary()["warning"]) == bool(isolated)


@pytest.mark.parametrize("seed", range(6))
def test_spreading_matches_networkx(seed):
    network = nx.gnm_random_graph(60, 150, seed, directed=seed % 2)
    ranking = tw.rank_accounts(tw.Graph.from_networkx(network), trusted=[0, 1], method="pagerank")
    expected = nx.pagerank(network, personalization={0: 1, 1: 1}, tol=1e-13, max_iter=999)
    np.testing.assert_allclose(ranking.score, list(expected.values()), atol=1e-7)
    distances = nx.multi_source_dijkstra_path_length(network, {0, 1})
    assert ranking.hops.tolist() == [distances.get(node, -1) for node in network]
    network, score = network.to_directed(), ranking.score
    for node, best in by_node(ranking, "supporters").items():
        offers = {
            other: score[other] / network.out_degree(other) for other in network.predecessors(node) if score[other]
        }
        assert best == sorted(offers, key=lambda other: (-offers[other], other))[:3]


@pytest.mark.parametrize("seed", range(4))
def test_circles_match_ego_networks(seed):
    network = nx.gnm_random_graph(40, 170, seed)
    csr = twins.graph_of(network).mutual

    def kind(node, friend):
        ego = network.subgraph(network[node])
        size = len(nx.node_connected_component(ego, friend))
        return 0 if size == 1 else 1 + (size == max(map(len, nx.connected_components(ego))))

    pairs = list(zip(csr.sources().tolist(), csr.indices.tolist(), strict=True))
    kinds = circles.friendship_kinds(csr, 2)
    assert kinds.tolist() == [min(kind(a, b), kind(b, a)) for a, b in pairs]
    assert [pairs[entry] for entry in csr.mirrors] == [(b, a) for a, b in pairs]
    chain = circles.circle_chain(csr, kinds, np.bincount(kinds, minlength=3) / len(kinds))
    assert (chain.weights == chain.weights[csr.mirrors]).all() and 0 < chain.weights.min() < chain.weights.max() <= 1
    np.testing.assert_allclose(np.bincount(csr.sources(), chain.weights) / chain.mass + chain.stay, 1, rtol=1e-5)


def test_auc_counts_a_tie_as_half():
    assert auc(np.array([1, 2, 3]), np.array([0, 2])) == 4.5 / 6


def test_overlap_survives_every_attack(knit):
    records = tw.evaluate_ranking(knit, attacks=ATTACKS, seed=0).records
    found = {(row["attack"], row["method"]): row for row in records}
    assert min(found[attack, "overlap"]["auc"] for attack in ATTACKS) > 0.95
    assert max(found["few", "overlap"]["genuine_refused"], found["few", "overlap"]["fakes_passed"]) <= 0.01
    assert found["followback", "overlap"]["auc"] > 0.99
    assert len(tw.rank_accounts(knit, trusted=range(20), seed=0).allowed()) > 0.95 * 3000


@pytest.mark.parametrize("command", ["sybil rank", "mixing", "walk", "sybil admit --verifier 1"])
def test_one_seed_gives_the_same_bytes(run, file, social_file, command):
    arguments = *command.split(), social_file, "--trusted", file("1 / 2 / 3", "t.txt"), "--seed", 3
    outputs = {run(*arguments, "--threads", threads).out for threads in (1, 3)}
    assert len(outputs) == 1
    assert outputs.pop().count("\n") > 2900


def test_each_run_draws_a_fresh_seed(run, file, social_file):
    trusted = file("1 / 2 / 3", "t.txt")
    assert len({run("sybil", "rank", social_file, "--trusted", trusted, "--json").json["seed"] for _ in "12"}) == 2


def test_bad_lists(run, file, social_file):
    def rank(trusted, *more):
        return run("sybil", "rank", social_file, "--trusted", file(trusted, "t.txt"), *more)

    rank("").refused("no ids")
    assert rank("1", "--fake", file("", "f.txt")).code == 0
    rank("1 / nobody").refused("1 of 2 trusted", "'nobody'", "over half")
    assert rank("1 / 2 / nobody", "--fake", file("ghost", "f.txt")).code == 0
    rank("1 / 2 / 3,4").refused("line 3", "'3,4'")
    rank("1 / 2", "--fake", file("2", "f.txt")).refused("'2'", "both")
    rank("1", "--allow-list", "t.txt").refused("also an input")
    run("sybil", "rank", file("1 2 / 2 3"), "--trusted", "t.txt").refused("--edges")


@pytest.mark.parametrize("policy", ["fixed", "node", "path"])
def test_routes_match_one_at_a_time(policy):
    graph = tw.community_graph(120, mean_degree=5)
    sampler, csr = plan_walks(graph, policy, 1, **({"length": 4} if policy == "fixed" else {})).sampler, graph.mutual
    instances, nodes = np.arange(1, 40, dtype=np.uint64) * 7919, np.arange(120)

    def choices(instance, node):
        key, degree = (
            int(walks.scramble(np.uint64((instance + node * int(walks.GOLDEN)) % 2**64))),
            int(csr.degrees[node]),
        )
        return key % 2**32 * degree >> 32, 1 + ((key >> 32) * (degree - 1) >> 32)

    def tail(instance, node):
        slot, left = choices(instance, node)[0], sampler.hops[node]
        while True:
            entry, other = csr.indptr[node] + slot, int(csr.neighbours(node)[slot])
            if (left := min(left - 1, sampler.hops[other] if policy == "path" else left)) == 0:
                return entry
            back = csr.neighbours(other).tolist().index(node)
            node, slot = other, (back + choices(instance, other)[1]) % csr.degrees[other]
            assert slot != back or csr.degrees[node] == 1

    tables, expected = (
        Routes.of(sampler),
        np.array([[tail(k, node) for node in range(120)] for k in instances.tolist()]),
    )
    assert (tables.tails(instances, nodes) == expected).all()
    for suspects, targets in (
        (nodes, expected[:9, 5]),
        (nodes, expected.ravel()[:300]),
        (nodes[::7], expected[:14, 9]),
    ):
        shared = tables.matches(instances, suspects, targets.astype(np.uint32), 2)
        for node in nodes:
            assert (
                shared.neighbours(node).tolist()
                == np.flatnonzero(np.isin(targets, expected[:, node]) & (node in suspects)).tolist()
            )


def test_balance_stops_a_crowd_on_one_tail():
    admitted = np.zeros(30, bool)
    routes.balance(np.arange(31), np.array([0] * 29 + [1]), np.arange(30), 100, 4.0, admitted)
    assert admitted.tolist() == [True] * int(4 * np.log(100)) + [False] * 11 + [True]


def test_admit(run, knit, social_file):
    planted = tw.plant_fakes(knit, "few", strikes=2)
    honest, fake = np.split(
        tw.admit_accounts(planted.graph, verifier=5, r0=4, trusted=planted.trusted, seed=0).admitted, [3000]
    )
    assert honest.mean() > 0.99 and fake.mean() < 0.3
    summary = run("sybil", "admit", social_file, "--verifier", 1, "--seed", 0, "--json").json
    assert summary["benchmarked"] and summary["admitted"] > 2700 and 1 < summary["r0"] < 8
    assert run("sybil", "admit", social_file, "--verifier", 1, "--r0", 4).out.startswith("node,admitted,reason\n0,true")
    run("sybil", "admit", social_file, "--verifier", "x").refused("'x'")


def test_evaluate_saves_what_it_planted(run, file, social_file, tmp_path):
    common = "--seed", 1, "--json"
    first = run("sybil", "evaluate", social_file, "--attack", "many", "--save-graph", "p.csv", *common).json
    fakes = (tmp_path / "p.fake.txt").read_text().split()
    rows = " / ".join([f"{name};yes" for name in fakes] + [f"{node};no" for node in range(3000)])
    labels = file(f"Review /  / Account;Is fake / {rows}", "labels.csv")
    again = run("sybil", "evaluate", "p.csv", "--labels", labels, "--trusted", "p.trusted.txt", *common).json
    assert again["mean_auc"]["pagerank"] == pytest.approx(first["mean_auc"]["pagerank"], abs=1e-4)
    run("sybil", "evaluate", "p.csv", "--labels", file("1,1 / 2,0", "l.csv")).refused("line 2", "'0'")


def test_fakes_beside_the_trusted_accounts_do_not_capture_the_landmarks():
    records = tw.evaluate_ranking(
        tw.community_graph(12_000), attacks=["near"], methods=["overlap", "sybilrank"], seed=0
    ).records
    assert records[0]["auc"] > 0.9 > 0.2 > records[1]["auc"]
