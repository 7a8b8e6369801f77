"""Verdicts as a user meets them, on honest graphs and under attack."""

import json
from itertools import combinations, product
from unittest.mock import Mock

import networkx as nx
import numpy as np
import pytest
import twins
from rankings import HONEST, TRUSTED, Page, add_crowd, admitted, column, rank, rows_of, tally

import trustwalk as tw
from trustwalk.ranking import acceptance
from trustwalk.ranking.attacks import ATTACKS
from trustwalk.ranking.rank import METHODS

# No fakes


@pytest.mark.parametrize("trusted", [TRUSTED, range(10), [700, 800, 900], [1199]], ids=["some", "hubs", "three", "one"])
def test_nobody_is_suspect_in_a_well_knit_graph(knit, trusted):
    summary = rank(knit, trusted).summary()
    assert summary["verdicts"]["suspect"] == 0
    assert summary["verdicts"]["unknown"] <= 0.01 * HONEST
    assert (summary["crowds"], summary["warning"], summary["cut"]) == ([], None, None)


@pytest.mark.parametrize("attack", ["near", "crowd"])
def test_no_verdict_depends_on_the_seed_or_the_threads(social, attack):
    planted = tw.plant_fakes(social, attack)
    first = rank(planted.graph, planted.trusted, seed=0, threads=1)
    for seed, threads in (0, 3), (1, 1), (2, 2):
        other = rank(planted.graph, planted.trusted, seed=seed, threads=threads)
        for name in "verdict", "reason", "crowd":
            assert column(other, name) == column(first, name)
        assert np.array_equal(other.score, first.score) == (seed == 0)


# Attacks


def add_fakes(network, shape):
    """Add a fake for each node of `shape`, with its links. Return the fakes."""
    network.add_edges_from((f"fake{a}", f"fake{b}") for a, b in shape.edges)
    return [f"fake{node}" for node in shape]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("attack", [attack for attack in ATTACKS if attack not in ("lone", "knot")])
def test_an_attack_admits_few_fakes_and_costs_few_honest_accounts(knit_graph, attack, seed):
    planted = tw.plant_fakes(knit_graph, attack, seed=seed)
    ranking = rank(planted.graph, planted.trusted)
    assert admitted(ranking, planted.fake) <= min(0.1 * len(planted.fake), planted.attack_edges)
    assert admitted(ranking, range(HONEST)) >= 0.94 * HONEST
    assert tally(ranking, range(HONEST))["suspect"] <= 0.01 * HONEST


@pytest.mark.parametrize("seed", range(3))
def test_knots_are_not_genuine(knit_graph, seed):
    planted = tw.plant_fakes(knit_graph, "knot", seed=seed)
    ranking = rank(planted.graph, planted.trusted)
    assert admitted(ranking, planted.fake) <= 0.05 * len(planted.fake)
    assert admitted(ranking, range(HONEST)) >= 0.94 * HONEST


def test_lone_fakes_cast_no_doubt_on_their_victims(knit_graph):
    planted = tw.plant_fakes(knit_graph, "lone")
    ranking = rank(planted.graph, planted.trusted)
    assert admitted(ranking, range(HONEST)) == HONEST
    assert ranking.summary()["crowds"] == []


@pytest.mark.parametrize("attack", ["flood", "near", "crowd"])
def test_more_fakes_on_the_same_attack_edges_gain_nothing(knit, knit_graph, attack):
    clean = rank(knit)
    scores = []
    for share in 0.2, 1, 6:
        planted = tw.plant_fakes(knit_graph, attack, trusted=TRUSTED, fakes=round(share * HONEST), strikes=24)
        ranking = rank(planted.graph)
        assert admitted(ranking, planted.fake) <= planted.attack_edges
        assert tally(ranking, planted.fake)["suspect"] >= 0.9 * len(planted.fake)
        assert admitted(ranking, clean.allowed()) >= 0.99 * len(clean.allowed())
        assert tally(ranking, knit)["suspect"] == 0
        scores.append(list(map(column(ranking, "score").get, knit)))
    moves = np.ptp(scores, axis=0)
    assert np.median(moves) < 0.02
    assert np.quantile(moves, 0.99) < 0.1


@pytest.mark.parametrize("clustered", [True, False])
def test_fakes_who_follow_each_other_one_way_are_a_crowd(knit_graph, clustered):
    planted = tw.plant_fakes(knit_graph, "crowd", fakes=600, strikes=60, clustered=clustered)
    ranking = rank(planted.graph, planted.trusted)
    assert admitted(ranking, planted.fake) <= 12
    assert tally(ranking, planted.fake, "reason")["crowd"] >= 570
    assert admitted(ranking, range(HONEST)) == HONEST


SHAPES = {
    "star": nx.star_graph(300),
    "chain": nx.path_graph(300),
    "binary tree": nx.balanced_tree(2, 7),
    "bushy tree": nx.balanced_tree(6, 3),
}


@pytest.mark.parametrize("links", ["friends", "follows"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_sparse_shape_behind_one_attack_edge_admits_only_a_few(knit, shape, links):
    network = knit.copy() if links == "friends" else knit.to_directed()
    network.add_edges_from((f"fake{a}", f"fake{b}") for a, b in nx.bfs_edges(SHAPES[shape], 0))
    network.add_edge(555, "fake0")
    ranking = rank(network)
    assert admitted(ranking, set(network) - set(knit)) <= 10
    assert admitted(ranking, knit) == HONEST


@pytest.mark.parametrize("links", ["friends", "follows"])
def test_fakes_that_trust_does_not_reach_change_nothing(knit, links):
    network = knit.copy() if links == "friends" else knit.to_directed()
    add_crowd(network, "near", 60, [5, 6])
    before = tw.rank_accounts(tw.Graph.from_networkx(network), trusted=TRUSTED, seed=0)
    accounts = list(network)
    fakes = add_crowd(network, "far", 3000, [])
    if links == "follows":
        network.add_edges_from(zip(fakes, accounts * 2, strict=False))
    after = tw.rank_accounts(tw.Graph.from_networkx(network), trusted=TRUSTED, seed=0)
    assert tally(after, fakes, "reason") == {"unreached": 3000}
    assert tally(after, fakes, "score") == {0: 3000}
    assert after.reason[: len(accounts)].tolist() == before.reason.tolist()
    assert after.summary()["crowds"] == before.summary()["crowds"]
    np.testing.assert_allclose(after.score[: len(accounts)], before.score, atol=1e-6)


def test_fakes_cannot_frame_an_account_by_following_it(knit):
    network = knit.to_directed()
    fakes = add_crowd(network, "fake", 200, [5, 6, 7])
    network.add_edge(9, "quiet")
    network.add_edges_from(("newcomer", followed) for followed in range(5))
    network.add_edges_from(product(fakes, [1199, "quiet", "newcomer"]))
    ranking = rank(network)
    reasons = column(ranking, "reason")
    assert tally(ranking, fakes)["suspect"] >= 195
    assert [reasons[1199], reasons["quiet"], reasons["newcomer"]] == ["well_linked", "well_linked", "behind_crowd"]
    assert column(ranking, "verdict")["newcomer"] == "unknown"


def test_fakes_cannot_frame_a_community_of_newcomers_by_following_it(knit):
    network = knit.to_directed()
    fakes = add_crowd(network, "fake", 200, [5, 6, 7])
    newcomers = add_crowd(network, "newcomer", 40, fakes[50:53])
    ranking = rank(network)
    assert tally(ranking, fakes)["suspect"] >= 195
    assert tally(ranking, newcomers) == {"unknown": 40}


@pytest.mark.parametrize("others", [TRUSTED[1:], TRUSTED[1:3]], ids=["of twenty", "of three"])
@pytest.mark.parametrize("befriended", [30, 100])
def test_a_trusted_victim_does_not_vouch_for_its_fakes(knit, befriended, others):
    victim = TRUSTED[0]
    network = knit.copy()
    fakes = add_crowd(network, "fake", 1500, [])
    chosen = np.random.default_rng(0).choice(fakes, befriended, replace=False).tolist()
    network.add_edges_from((victim, fake) for fake in chosen)
    ranking = rank(network, [victim, *others])
    assert admitted(ranking, fakes) <= befriended
    assert admitted(ranking, knit) >= 0.99 * HONEST


@pytest.mark.parametrize("shortcuts", [0, 3000])
@pytest.mark.parametrize("befriended", [10, 20])
def test_a_trusted_victim_does_not_vouch_for_fakes_who_know_each_other(knit, befriended, shortcuts):
    network = knit.copy()
    fakes = add_crowd(network, "fake", 1500, [])
    network.add_edges_from(np.random.default_rng(0).choice(fakes, (shortcuts, 2)).tolist())
    network.add_edges_from((TRUSTED[-1], fake) for fake in fakes[:befriended])
    ranking = rank(network)
    assert admitted(ranking, fakes) <= befriended
    assert admitted(ranking, knit) >= 0.99 * HONEST


@pytest.mark.parametrize("others", [TRUSTED, TRUSTED[:2], []], ids=["with twenty", "with two", "alone"])
@pytest.mark.parametrize("size", [60, 500, 3000])
def test_one_attack_edge_to_a_trusted_account_with_one_friend_admits_no_crowd(knit, size, others):
    network = knit.copy()
    network.add_edge("loner", 555)
    fakes = add_crowd(network, "fake", size, ["loner"])
    ranking = rank(network, ["loner", *others])
    assert admitted(ranking, fakes) <= 1
    assert tally(ranking, knit)["suspect"] == 0
    if others:
        assert admitted(ranking, knit) == HONEST


@pytest.mark.parametrize("friends", [3, 5, 10])
def test_a_victim_with_as_many_honest_friends_as_fake_ones_is_not_suspect(knit, friends):
    network = knit.copy()
    fakes = add_crowd(network, "fake", 300, [5, 6])
    # Its fake friends know each other and its honest ones do not, so it is grouped with the crowd.
    network.add_edges_from(("victim", friend) for friend in [*fakes[100 : 100 + friends], *range(601, 601 + friends)])
    ranking = rank(network)
    assert column(ranking, "verdict")["victim"] != "suspect"
    assert tally(ranking, fakes)["suspect"] >= 0.95 * len(fakes)


@pytest.mark.parametrize("size", [300, 3000])
def test_a_trusted_account_with_two_friends_and_six_linked_fakes_admits_no_crowd(knit, size):
    network = knit.copy()
    fakes = add_fakes(network, nx.powerlaw_cluster_graph(size, 5, 0.7, seed=1))
    network.add_edges_from(combinations(fakes[:6], 2))
    network.add_edges_from(("victim", friend) for friend in [555, 556, *fakes[:6]])
    ranking = rank(network, ["victim", *TRUSTED[:9]])
    assert admitted(ranking, fakes) <= 6
    assert admitted(ranking, knit) == HONEST


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_whose_fakes_each_add_two_links_is_suspect(knit, seed):
    rng = np.random.default_rng(seed)
    network = knit.copy()
    fakes = add_fakes(network, nx.barabasi_albert_graph(2000, 2, seed=seed))
    network.add_edges_from(zip(rng.choice(HONEST, 20).tolist(), rng.choice(fakes, 20).tolist(), strict=True))
    ranking = rank(network)
    assert tally(ranking, fakes)["suspect"] >= 0.95 * len(fakes)
    assert admitted(ranking, fakes) <= 20
    assert admitted(ranking, knit) == HONEST


# Chains of small groups


def add_clique(network, name, size):
    members = [f"{name}-{number}" for number in range(size)]
    network.add_edges_from(combinations(members, 2))
    return members


@pytest.mark.parametrize("links", ["friends", "follows"])
@pytest.mark.parametrize(("decoy_size", "leaning", "ties"), [(10, 1, 4), (12, 2, 5), (15, 4, 6), (20, 6, 7)])
def test_a_chain_of_cliques_that_lean_on_decoys_admits_only_a_few(knit, decoy_size, leaning, ties, links):
    # Each clique of nine is too small to judge, and its ties to the decoy keep it from forming a closed group.
    rng = np.random.default_rng(0)
    network = knit.copy()
    last = 555
    for stage in range(20):
        decoy = add_clique(network, f"decoy{stage}", decoy_size)
        for number in range(leaning):
            clique = add_clique(network, f"link{stage}-{number}", 9)
            network.add_edges_from(zip(clique, rng.choice(decoy, ties, replace=False).tolist(), strict=False))
            network.add_edge(last, clique[-1])
            last = clique[-2]
    ranking = rank(network if links == "friends" else network.to_directed())
    assert admitted(ranking, set(network) - set(knit)) <= 9
    assert admitted(ranking, knit) == HONEST


def test_a_longer_chain_of_cliques_takes_no_more_turns(knit, monkeypatch):
    turn = Mock(wraps=acceptance.accept_by_majority)
    monkeypatch.setattr(acceptance, "accept_by_majority", turn)
    turns = []
    for length in 250, 500:
        network = knit.copy()
        last = 555
        for number in range(length):
            clique = add_clique(network, f"link{number}", 12)
            network.add_edge(last, clique[0])
            last = clique[-1]
        turn.reset_mock()
        ranking = rank(network)
        turns.append(turn.call_count)
        assert set(ranking.allowed()) == set(knit)
    assert 0 < turns[1] <= turns[0] < 250


# Block models


def block_model(count, size, inside, outside, seed):
    """Equal communities with about so many friends each inside and outside, and with the ids permuted."""
    rng = np.random.default_rng(seed)
    nodes = count * size
    within = rng.integers(size, size=(count, size * inside // 2, 2)) + size * np.arange(count)[:, None, None]
    between = rng.integers(nodes, size=(round(nodes * outside / 2), 2))
    pairs = np.concatenate([within.reshape(-1, 2), between])
    return rng.permutation(nodes)[pairs]


def rank_blocks(pairs, nodes, trusted, seed):
    """Trust so many random accounts among the first `nodes`."""
    chosen = np.random.default_rng([seed, trusted]).choice(nodes, trusted, replace=False).tolist()
    graph = tw.Graph.from_edges(pairs, edges="friends", nodes=range(pairs.max() + 1))
    return tw.rank_accounts(graph, trusted=chosen, seed=0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("trusted", [10, 20])
@pytest.mark.parametrize("outside", [0.5, 1])
def test_thirty_equal_communities_are_all_genuine(outside, trusted, seed):
    ranking = rank_blocks(block_model(30, 200, 12, outside, seed), 6000, trusted, seed)
    assert tally(ranking, range(6000)) == {"trusted": trusted, "genuine": 6000 - trusted}


@pytest.mark.parametrize("seed", [6, 14, 22])  # Draws in which a whole community is easily taken for a crowd.
@pytest.mark.parametrize("trusted", [10, 20])
def test_nobody_is_suspect_in_four_large_communities(trusted, seed):
    summary = rank_blocks(block_model(4, 1500, 20, 1, seed), 6000, trusted, seed).summary()
    assert summary["verdicts"]["suspect"] == 0
    assert summary["crowds"] == []


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("size", "attack_edges"), [(200, 20), (200, 200), (1000, 100)])
def test_a_dense_crowd_among_sparse_communities_is_not_admitted(size, attack_edges, seed):
    rng = np.random.default_rng(seed)
    fakes = range(6000, 6000 + size)
    crowd = rng.choice(fakes, (15 * size, 2))
    ways_in = np.column_stack([rng.choice(6000, attack_edges), rng.choice(fakes, attack_edges)])
    ranking = rank_blocks(np.concatenate([block_model(30, 200, 12, 1, seed), crowd, ways_in]), 6000, 20, seed)
    assert admitted(ranking, fakes) == 0
    assert admitted(ranking, range(6000)) >= 0.99 * 6000
    assert tally(ranking, range(6000))["suspect"] == 0


# Small communities with bare ties between them


@pytest.fixture(scope="module")
def villages():
    return tw.community_graph(3000, mean_degree=12, seed=1)


@pytest.mark.parametrize("seed", range(5))
def test_nobody_is_suspect_where_small_communities_are_the_rule(villages, seed):
    trusted = tw.plant_fakes(villages, "crowd", seed=seed).trusted
    summary = rank(villages, trusted).summary()
    assert summary["verdicts"]["suspect"] == 0
    assert summary["crowds"] == []


@pytest.mark.parametrize("seed", range(5))
def test_a_large_crowd_is_suspect_where_small_communities_are_the_rule(villages, seed):
    planted = tw.plant_fakes(villages, "crowd", fakes=500, seed=seed)
    ranking = rank(planted.graph, planted.trusted)
    assert tally(ranking, planted.fake)["suspect"] >= 0.95 * 500
    assert tally(ranking, set(column(ranking, "verdict")) - set(planted.fake))["suspect"] == 0


# Tiny and degenerate graphs

# Each has its follows, its trusted and fake accounts, and the first letters of the verdicts of a, b, c and d.
TINY = {
    "one node": ("", "a", "", "t"),
    "no edges": ("", "a", "", "tuuu"),
    "one friendship": ("ab ba", "a", "", "tg"),
    "one follow": ("ab", "a", "", "tg"),
    "trusted is isolated": ("bc cb cd dc db bd", "a", "", "tuuu"),
    "trusted follows nobody": ("ba ca bc cb", "a", "", "tuu"),
    "one of the trusted is isolated": ("bc cb cd dc db bd", "ab", "", "ttgg"),
    "all trusted": ("ab ba bc cd", "abcd", "", "tttt"),
    "all trusted and no edges": ("", "ab", "", "tt"),
    "no mutual follows": ("ab bc ca da", "a", "", "tggu"),
    "every friend is a known fake": ("ab ba ac ca cd dc", "a", "bc", "tssu"),
    "everyone followed is a known fake": ("ab ac cd", "a", "bc", "tssu"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", TINY)
def test_a_degenerate_graph_gets_sound_verdicts(name, method):
    follows, trusted, fake, expected = TINY[name]
    nodes = "abcd"[: len(expected)]
    graph = tw.Graph.from_edges(follows.split(), edges="follows", nodes=nodes)
    ranking = tw.rank_accounts(graph, trusted=list(trusted), fake=list(fake), method=method, seed=0)
    verdicts = column(ranking, "verdict")
    for node, letter in zip(nodes, expected, strict=True):
        # A baseline may ask for more followers than so small a graph has.
        assert verdicts[node][0] in ("gu" if letter == "g" and method != "overlap" else letter)
    assert np.isfinite(ranking.score).all()
    assert json.loads(json.dumps(ranking.summary(), allow_nan=False))["nodes"] == len(nodes)


@pytest.mark.parametrize("name", ["trusted follows nobody", "no mutual follows", "every friend is a known fake"])
def test_the_command_reports_on_a_degenerate_graph(command, file, tmp_path, name):
    follows, trusted, fake, expected = TINY[name]
    options = "--fake", file(" / ".join(fake), "fake.txt"), "--report", "report.html"
    rows = rows_of(command(nx.DiGraph(map(tuple, follows.split())), *options, trusted=trusted))
    assert "".join(rows[node]["verdict"][0] for node in sorted(rows)) == expected
    reasons = dict(Page(tmp_path / "report.html").tables["Reasons"][1:])
    assert sum(map(int, reasons.values())) == len(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_any_small_graph_gets_scores_and_no_suspect_but_the_known_fake(seed):
    rng = np.random.default_rng(seed)
    network = nx.gnm_random_graph(int(rng.integers(3, 20)), int(rng.integers(40)), seed, directed=seed % 2)
    ranking = rank(network, [0, 1], fake=[2])
    reached = twins.reached_from(network, [0, 1], [2])
    assert {node for node, verdict in column(ranking, "verdict").items() if verdict == "suspect"} == {2}
    assert set(ranking.allowed()) <= reached
    assert {node for node, score in column(ranking, "score").items() if 0 < score <= 1} == reached


# Real graphs


def test_ego_facebook_has_few_suspects(data):
    graph = tw.read_graph(data / "graphs" / "ego-facebook.txt.gz", edges="friends")
    well_known = graph.labels.take(np.flatnonzero(graph.mutual.degrees >= 10))
    counts = []
    for seed, size in product(range(3), (10, 20)):
        trusted = np.random.default_rng(seed).choice(well_known, size, replace=False).tolist()
        counts.append(rank(graph, trusted).summary()["verdicts"])
    suspect = np.array([count["suspect"] for count in counts]) / graph.node_count
    unknown = np.array([count["unknown"] for count in counts]) / graph.node_count
    assert suspect.mean() <= 0.01
    assert suspect.max() <= 0.05
    # Its ego networks have fewer ways in than a crowd of knots, so those with no trusted member stay unknown.
    assert np.median(unknown) <= 0.1


@pytest.mark.parametrize(
    ("path", "edges", "attack", "options"),
    [
        ("labelled/mgtab.csv.gz", "follows", "many", {}),
        ("graphs/slashdot.txt.gz", "follows", "crowd", {"fakes": 2000, "strikes": 200}),
        ("graphs/digg.txt.gz", "friends", "many", {}),
    ],
    ids=["mgtab", "slashdot", "digg"],
)
def test_fakes_planted_in_a_real_graph_stay_out(data, path, edges, attack, options):
    graph = tw.read_graph(data / path, edges=edges)
    passed = []
    kept = []
    for seed in range(3):
        planted = tw.plant_fakes(graph, attack, seed=seed, **options)
        ranking = rank(planted.graph, planted.trusted)
        honest = graph.labels.take(np.flatnonzero(graph.follows.hops_from(graph.select(planted.trusted)) >= 0))
        passed.append(admitted(ranking, planted.fake) / len(planted.fake))
        kept.append(admitted(ranking, honest) / len(honest))
    assert np.mean(passed) <= 0.02
    assert np.mean(kept) >= 0.94
