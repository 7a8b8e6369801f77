import numpy as np
import pytest
import twins
from scipy.stats import chisquare

import trustwalk as tw
from trustwalk.friends.evaluate import Trial
from trustwalk.friends.network import BY_PATH, EVEN


def test_counts_and_draws_match_the_squared_matrix():
    graph = tw.Graph.from_edges(
        [*((0, leaf) for leaf in range(1, 40)), *np.random.default_rng(0).integers(60, size=(70, 2)).tolist()],
        edges="friends",
    )
    trial, nodes = Trial.of(graph, 20, 0, 1), np.arange(graph.node_count)
    network, square, everyone = (
        trial.network,
        np.linalg.matrix_power(twins.adjacency(graph), 2),
        np.tile(nodes, (len(nodes), 1)),
    )
    assert (network.counts(nodes, everyone) == square).all()
    np.fill_diagonal(square, 0)
    for how, law in ((BY_PATH, square[3]), (EVEN, square[3] > 0)):
        seen = np.bincount(network.two_hops(np.array([3]), 20_000, how, network.rng())[0], minlength=len(nodes))
        assert chisquare(seen[law > 0], 20_000 * law[law > 0] / law.sum()).pvalue > 1e-3
    barred = np.eye(len(nodes), dtype=bool)
    barred[tuple(network.spared.T)] = True
    assert (network.measured(nodes, everyone) == np.where(barred | barred.T, -1, square)).all()


def test_evaluation(social):
    found = {row["method"]: row for row in tw.evaluate_common_friends(social, pairs=1500).records}
    for exact in ("tokens", "psi", "bloom"):
        assert [found[exact][key] for key in ("nmae", "false_alarms", "ndcg_at_10", "link_auc")] == pytest.approx(
            [0, 0, 1, 0.5]
        )
    assert found["sketch"]["nmae"] < 0.01 and found["sketch"]["link_auc"] > 0.99
    assert found["coordinates"]["nmae"] < 0.6 and found["coordinates"]["false_alarms"] < 0.04
    untrained = tw.evaluate_common_friends(social, methods=["fdist"], pairs=1500, rounds=0).records[0]
    assert found["fdist"]["nmae"] < 0.7 * untrained["nmae"]


@pytest.mark.parametrize("method", ["tokens", "psi", "bloom", "sketch", "fdist", "coordinates"])
def test_estimate(run, file, method):
    graph, pairs = file("a x / a y / b x / b y / b z / q q"), file("Target;Source / b;a / z;a / q;a", "pairs.csv")
    outputs = [
        run("friends", "estimate", graph, "--pairs", pairs, "--method", method, "--threads", n).out for n in (1, 2)
    ]
    assert outputs[0] == outputs[1] and outputs[0].startswith("source,target,estimate\na,b,")
    assert method in ("fdist", "coordinates") or outputs[0].endswith("a,b,2\na,z,0\na,q,0\n")
    run("friends", "estimate", graph, "--pairs", file("a b / a nobody", "p.txt")).refused("line 2", "'nobody'")
