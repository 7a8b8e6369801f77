"""Planted attacks, and the evaluation of ranking methods under them."""

from collections import Counter
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
import twins
from rankings import HONEST, TRUSTED, admitted, column, tally

import trustwalk as tw
from trustwalk.ranking.attacks import ATTACKS
from trustwalk.ranking.rank import METHODS


def record_by_hand(ranking, honest, fakes, attack_edges):
    scores = column(ranking, "score")
    high = np.array([scores[node] for node in honest])[:, None]
    low = np.array([scores[node] for node in fakes])
    verdicts = tally(ranking, honest)
    return {
        "method": ranking.method,
        "auc": np.mean(high > low) + np.mean(high == low) / 2,
        "genuine_refused": 1 - admitted(ranking, honest) / len(honest),
        "fakes_passed": admitted(ranking, fakes) / len(fakes),
        "fakes_per_attack_edge": admitted(ranking, fakes) / attack_edges,
        "honest_suspect": verdicts["suspect"] / len(honest),
        "honest_unknown": verdicts["unknown"] / len(honest),
        "fakes": len(fakes),
        "attack_edges": attack_edges,
    }


@pytest.mark.parametrize("method", ["overlap", "pagerank", "followers"])
@pytest.mark.parametrize("attack", ["triangles", "crowd"])
def test_evaluate_reports_what_a_ranking_of_the_planted_graph_gives(mixed, attack, method):
    graph = tw.Graph.from_networkx(mixed)
    (record,) = tw.evaluate_ranking(graph, attacks=[attack], methods=[method], seed=4).records
    planted = tw.plant_fakes(graph, attack, seed=4)
    ranking = tw.rank_accounts(planted.graph, trusted=planted.trusted, method=method, seed=4)
    honest = twins.reached_from(mixed, planted.trusted) - set(planted.trusted)
    attack_edges = nx.edge_boundary(planted.graph.to_networkx(), mixed, planted.fake)
    expected = record_by_hand(ranking, honest, planted.fake, len(list(attack_edges)))
    assert record == pytest.approx({"attack": attack, **expected})


def test_evaluate_counts_attack_edges_and_verdicts_from_labels(mixed):
    graph = tw.Graph.from_networkx(mixed)
    fakes = {node for node in mixed if str(node).startswith("large")} | {"known"}
    labels = {node: node not in fakes for node in mixed}
    (record,) = tw.evaluate_ranking(graph, labels=labels, trusted=TRUSTED, methods=["overlap"], seed=0).records
    ranking = tw.rank_accounts(graph, trusted=TRUSTED, seed=0)
    expected = record_by_hand(ranking, set(mixed) - fakes - set(TRUSTED), fakes, attack_edges=8)
    assert record == pytest.approx({"attack": "labels", **expected})
    assert min(record["honest_suspect"], record["honest_unknown"], record["fakes_passed"]) > 0


def test_the_command_evaluates_verdicts_before_the_auc(run, social_file):
    arguments = "sybil", "evaluate", social_file, "--attack", "crowd", "--attack", "knot", "--seed", 0
    summary = run(*arguments, "--json").json
    wrong = Counter()
    for row in summary["results"]:
        wrong[row["method"]] += row["fakes_passed"] + row["genuine_refused"]
    assert set(wrong) == set(METHODS)
    assert summary["best"] == min(wrong, key=wrong.get)
    (header,) = (line for line in run(*arguments).err.splitlines() if line.startswith("attack "))
    assert " ".join(header.split()).endswith("fakes per attack edge fakes passed honest suspect honest unknown auc")


@pytest.mark.parametrize("attack", ATTACKS)
def test_an_attack_counts_its_edges_and_leaves_the_honest_graph_alone(knit, knit_graph, attack):
    planted = tw.plant_fakes(knit_graph, attack, fakes=100, strikes=150)
    follows = planted.graph.to_networkx().to_directed()
    assert planted.attack_edges == len(list(nx.edge_boundary(follows, knit, planted.fake))) > 0
    assert set(follows.subgraph(knit).edges) == twins.both_ways(*knit.edges)
    assert set(planted.fake) == set(follows) - set(knit)


def test_a_planted_crowd_follows_itself_one_way_and_nobody_else(knit, knit_graph):
    planted = tw.plant_fakes(knit_graph, "crowd", fakes=500)
    follows = planted.graph.to_networkx()
    crowd = follows.subgraph(planted.fake)
    assert not list(nx.edge_boundary(follows, planted.fake, knit))
    assert nx.reciprocity(crowd) < 0.05
    assert 8 * 500 < len(crowd.edges) <= 10 * 500
    assert planted.attack_edges == 50


def test_a_planted_knot_joins_two_linked_fakes_to_two_linked_victims(knit, knit_graph):
    planted = tw.plant_fakes(knit_graph, "knot", fakes=400, strikes=12)
    network = planted.graph.to_networkx()
    in_knots = set()
    for fakes in network.subgraph(planted.fake).edges:
        shared = set(nx.common_neighbors(network, *fakes)) & set(knit)
        for victims in combinations(shared, 2):
            if knit.has_edge(*victims):
                in_knots |= set(product(victims, fakes))
    assert in_knots == set(nx.edge_boundary(network, knit, planted.fake))
    assert planted.attack_edges == 4 * 12


def test_a_planted_lone_fake_has_one_honest_friend_and_no_other(knit, knit_graph):
    planted = tw.plant_fakes(knit_graph, "lone")
    network = planted.graph.to_networkx()
    for fake in planted.fake:
        (friend,) = network[fake]
        assert friend in knit
    assert planted.attack_edges == len(planted.fake) == HONEST // 6


@pytest.mark.parametrize(("fakes", "size"), [(None, 4 * HONEST), (240, 240)])
def test_a_planted_flood_has_the_same_attack_edges_at_any_size(knit_graph, fakes, size):
    planted = tw.plant_fakes(knit_graph, "flood", fakes=fakes)
    network = planted.graph.to_networkx()
    assert len(planted.fake) == size
    assert nx.is_connected(network.subgraph(planted.fake))
    assert nx.cut_size(network, planted.fake) == planted.attack_edges == 0.02 * HONEST
