from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import twins
from sklearn.neighbors import KNeighborsRegressor

import trustwalk as tw
from trustwalk.jobs import Job
from trustwalk.markov.chains import chain_of
from trustwalk.mixing.learned import features, paper, training
from trustwalk.mixing.problem import Problem
from trustwalk.mixing.trusted import Region
from trustwalk.resources import Resources


@pytest.fixture(scope="module")
def model(social):
    return tw.mixing_times(social, method="local", nodes=range(300)).model


def problem_of(graph):
    return Problem(Region(graph), "simple", (0.25,), 2000, 0, Resources(2))


@pytest.mark.parametrize("walks", [None, 300])
def test_the_papers_learners_match_scikit_learn(walks):
    graph = tw.community_graph(300, mean_degree=8)
    laws, nodes = paper.Laws(problem_of(graph), 3, walks), np.arange(300)
    dense, labels = laws.matrix(nodes).toarray(), np.random.default_rng(0).random(100)
    gaps = np.abs(dense - np.linalg.matrix_power(twins.transitions(graph), 3))
    assert gaps.max() < (0.15 if walks else 1e-6) and np.allclose(dense.sum(axis=1), 1)
    for ours, theirs in (
        (paper.forest, paper.fit_forest(laws, nodes[:100], labels)),
        (paper.knn, KNeighborsRegressor(10).fit(dense[:100], labels)),
    ):
        assert np.isclose(ours(laws, nodes[:100], labels, nodes[100:]), theirs.predict(dense[100:])).mean() > 0.97


def test_signs_estimate_collisions():
    graph = tw.community_graph(300, mean_degree=8)
    hashes, step = features.id_hashes(graph.labels), twins.transitions(graph)
    found = features.shape_features(chain_of(graph.mutual), hashes, 3, np.arange(300), Job("", 0, 1))
    signs = (hashes[:, None] >> np.arange(64, dtype=np.uint64) & np.uint64(1)) * 2.0 - 1
    law = np.linalg.matrix_power(step, 3)
    np.testing.assert_allclose(np.exp(found[:, 3]), np.square(law @ signs).sum(axis=1), rtol=1e-4)
    assert 0.8 < np.median(np.exp(found[:, 3]) / 64 / np.square(law).sum(axis=1)) < 1.2


def test_local_beats_the_forest_and_bounds_hold(social, social_lengths):
    truth, errors = social_lengths.length[0, :800], {}
    for method in training.LEARNERS:
        times = tw.mixing_times(social, method=method, nodes=range(800))
        errors[method] = np.sqrt(np.square(times.length - truth).mean())
        assert np.mean((times.low <= truth) & (truth <= times.high)) > 0.9
    assert errors["local"] < 0.6 * errors["forest"] and errors["knn"] < truth.std()


def test_asked_nodes_are_never_labelled(social, monkeypatch):
    solved, solve = [], Problem.solve
    monkeypatch.setattr(
        Problem, "solve", lambda self, nodes, method: solved.extend(nodes) or solve(self, nodes, method)
    )
    tw.mixing_times(social, method="knn", nodes=range(2000))
    assert len(solved) == 900 and min(solved) >= 2000


def test_trusted_training_keeps_away_from_fakes(social, monkeypatch):
    planted = tw.plant_fakes(social, "few", fakes=3000, strikes=5)
    solved = []
    solve = Problem.solve
    monkeypatch.setattr(
        Problem, "solve", lambda self, nodes, method: solved.append(nodes) or solve(self, nodes, method)
    )
    tw.mixing_times(planted.graph, method="knn", training=100, trusted=planted.trusted, seed=0)
    drawn = solved[0]
    assert len(drawn) == 500 and np.mean(drawn >= 3000) < 0.03


def test_only_the_neighbourhood_counts(social, model, run, file):
    network, whole = social.to_networkx(), tw.mixing_times(social, model=model).to_dict()
    for node in range(12):
        hops = nx.single_source_shortest_path_length(network, str(node), 3)
        seen = list(network.edges([other for other in hops if hops[other] < 3]))
        beyond = [(other, "stranger") for other in hops if hops[other] == 3]
        for pairs in (seen, seen[::-1] + beyond):
            alone = tw.mixing_times(
                tw.Graph.from_edges(pairs, edges="friends"), model=model, nodes=[str(node)]
            ).to_dict()
            assert [alone[key][0] for key in ("low", "length", "high")] == [
                whole[key][node] for key in ("low", "length", "high")
            ]
    model.write("m.twm")
    graph = file(" / ".join(map(" ".join, seen)))
    ran = run("mixing", graph, "--edges", "friends", "--model", "m.twm", "--nodes", file("11", "me.txt"))
    assert ran.out.splitlines()[1].startswith(f"11,{whole['length'][11]},")


def test_bad_models(social_file, model, run, file):
    model.write("m.twm")
    content = Path("m.twm").read_bytes()
    run("mixing", social_file, "--model", "m.twm", "--epsilon", 0.1).refused("epsilon 0.25")
    run("mixing", social_file, "--model", "m.twm", "--lazy").refused("simple walk")
    for damaged in (content[:-50], content[:9000] + b"x" * 9 + content[9009:], b"a b"):
        run("mixing", social_file, "--model", file(damaged, "bad.twm")).refused("damaged")
    replace(model, children=model.children * 0).write("loop.twm")
    run("mixing", social_file, "--model", "loop.twm").refused("damaged")


def test_a_stored_version_1_model_still_predicts():
    model = tw.read_model(Path(__file__).parent / "stored" / "model-1.twm")
    graph = tw.read_graph(Path(__file__).parent.parent / "examples" / "friends.csv")
    truth = tw.mixing_times(graph).length
    assert np.corrcoef(tw.mixing_times(graph, model=model).length, truth)[0, 1] > 0.85


def test_predicted_lengths_drive_walks(run, social_file):
    tables = [run("mixing", social_file, "--method", "local", "--training", 200, "--threads", n).out for n in (1, 2)]
    assert tables[0] == tables[1]
    Path("l.csv").write_text(tables[0])
    mean = np.mean([int(line.split(",")[3]) for line in tables[0].splitlines()[1:]])
    assert run("walk", social_file, "--lengths", "l.csv", "--json").json["mean_length"] == pytest.approx(mean)
