from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
import twins
from scipy.stats import chisquare, entropy

import trustwalk as tw
from trustwalk.kernels.privacy import erase_loops
from trustwalk.mixing import exact


def step_of(graph, walk):
    if walk == "simple":
        return twins.transitions(graph)
    degrees = np.maximum(graph.mutual.degrees, 1)
    step = twins.adjacency(graph) / np.maximum.outer(degrees, degrees)
    return step + np.diag(1 - step.sum(axis=1))


def test_the_metropolis_walk_and_its_lengths():
    graph = tw.community_graph(60, mean_degree=6)
    step = step_of(graph, "metropolis")
    assert (
        tw.mixing_times(graph, walk="metropolis").length[0].tolist()
        == twins.lengths_of(step, np.full((60, 60), 1 / 60), 0.25).tolist()
    )
    walks = tw.sample_walks(graph, policy="fixed", length=9, walk="metropolis", nodes=[0], per_node=40_000, seed=0)
    law, counts = np.linalg.matrix_power(step, 9)[0], np.bincount(walks.arrays().nodes[9::10], minlength=60)
    assert chisquare(counts[law > 0], 40_000 * law[law > 0]).pvalue > 1e-3
    secret = np.bincount(walks.plan.sampler.ends(np.zeros(40_000, int), None), minlength=60)
    assert np.abs(secret / 40_000 - law).sum() < 0.06


def test_loop_erasure():
    walks = np.random.default_rng(0).integers(8, size=(50, 12))
    expected = []
    for walk in walks.tolist():
        path = []
        for node in walk:
            path = path[: path.index(node) + 1] if node in path else [*path, node]
        expected.append(path)
    flat, offsets = walks.ravel().astype(np.int32), np.arange(51) * 12
    erase_loops(flat, offsets, np.empty(8, np.int64))
    assert [flat[a:b].tolist() for a, b in pairwise(offsets)] == expected


@pytest.mark.parametrize("walk", ["simple", "metropolis"])
def test_circuits(social, walk):
    times, edges = tw.mixing_times(social, walk=walk), twins.edge_set(social)
    first, second = (tw.pick_relays(social, initiator="7", count=300, lengths=times) for _ in "12")
    assert len(first) == 300 and list(first) != list(second) and "seed" not in first.summary()
    assert all(path[0] == "7" and len(set(path)) == len(path) > 3 and set(pairwise(path)) <= edges for path in first)
    hops = first.plan.sampler.hops
    assert (hops >= times.hops()).all() and np.unique(hops[hops >= 0], return_counts=True)[1].min() >= 100


def test_no_weaker_circuit(run, file, social_file):
    def pick(network, *more):
        nx.write_edgelist(network, "g.txt", data=False)
        return run("relay", "pick", "g.txt", "--edges", "friends", "--from", 1, *more)

    pick(nx.complete_graph(50)).refused("50 accounts")
    pick(nx.cycle_graph(200)).refused("periodic")
    pick(nx.cycle_graph(201), "--max-length", 50).refused("capped")
    pick(nx.star_graph(200), "--policy", "fixed", "--length", 9).refused("distinct relays")
    pick(nx.complete_graph(128), "--min-entropy", 7.1).refused("ceiling of 7.00")
    run("relay", "pick", "g.txt", "--from", 1).refused("--edges")
    run("relay", "pick", social_file, "--from", 1, "--seed", 1).refused("--seed")


@pytest.mark.parametrize("walk", ["simple", "metropolis"])
def test_the_audit_matches_brute_force(walk):
    graph = tw.community_graph(90, mean_degree=5)
    audit, step = tw.audit_relays(graph, walk=walk), step_of(graph, walk)
    hops, summary = audit.plan.sampler.hops, audit.summary()
    laws = np.array([np.linalg.matrix_power(step, length)[node] for node, length in enumerate(hops)])
    bits = entropy(laws, base=2, axis=1)
    np.testing.assert_allclose(audit.entropy, bits, atol=1e-4)
    assert summary["fairness"] == pytest.approx((2**bits).sum() ** 2 / (90 * (4**bits).sum()), abs=1e-4)
    fixed = entropy(np.linalg.matrix_power(step, round(hops.mean())), base=2, axis=1)
    assert summary["schemes"][1]["lowest"] == pytest.approx(fixed.min(), abs=1e-4)

    def left(rows):
        return np.nansum(rows.sum(axis=0) / 90 * entropy(rows, base=2))

    assert summary["observer"]["length_unknown"]["mean"] == pytest.approx(left(laws), abs=1e-4)
    assert summary["observer"]["length_known"]["mean"] == pytest.approx(
        sum(left(laws[hops == h]) for h in set(hops)), abs=1e-4
    )


def test_the_audit_of_circuits_matches_those_picked():
    graph, options = tw.community_graph(150, mean_degree=6), {"policy": "fixed", "length": 5}
    exits = [path[-1] for path in tw.pick_relays(graph, initiator=3, count=50_000, **options)]
    found = tw.audit_relays(graph, nodes=[3], **options).summary()["circuits"]
    assert found["exit_entropy"]["mean"] == pytest.approx(
        entropy(np.unique(exits, return_counts=True)[1], base=2), abs=0.12
    )
    assert found["drawn_again"]["mean"] > 0.1


def test_estimates_hold_the_truth(social, social_lengths, monkeypatch):
    truth = tw.audit_relays(social, lengths=social_lengths)
    monkeypatch.setattr(exact, "_CHEAP", 1e6)
    sampled = tw.audit_relays(social, lengths=social_lengths)
    summary = sampled.summary()
    assert truth.summary()["exact"] and not summary["exact"]
    assert np.mean(np.abs(sampled.entropy - truth.entropy) <= sampled.margin + 1e-3) > 0.9
    assert summary["fairness_low"] - 0.005 < truth.summary()["fairness"] < summary["fairness_high"] + 0.005
    assert summary["schemes"][0]["lowest"] > summary["schemes"][1]["lowest"] + 2


def test_min_entropy(run, social, social_lengths, social_file):
    plain = tw.audit_relays(social, lengths=social_lengths)
    bits = round(plain.summary()["ceiling"] - 0.2, 1)
    raised = tw.audit_relays(social, lengths=social_lengths, min_entropy=bits).entropy
    assert plain.entropy.min() < bits <= np.nanmin(raised) and np.isnan(raised).mean() < 0.02
    assert (
        run("relay", "pick", social_file, "--from", 1, "--min-entropy", bits, "--json").json["length"]
        > plain.plan.sampler.hops[1]
    )
    assert run("relay", "audit", social_file).out.startswith("node,length,entropy,")


def test_small_components_do_not_set_the_findings():
    audit = tw.audit_relays(twins.graph_of(nx.disjoint_union(nx.complete_graph(128), nx.complete_graph(4))))
    assert audit.summary()["schemes"][0]["lowest"] == pytest.approx(7, abs=0.01) and 1.5 < audit.entropy[-1] <= 2
