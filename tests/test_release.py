import itertools
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest
import twins

import trustwalk as tw
from trustwalk.jobs import Job
from trustwalk.markov.chains import chain_of
from trustwalk.release.measures import posteriors


def release_law(network, hops, *, retry):
    """Every outcome of the algorithm on a tiny graph. Walks that fail are drawn again, or dropped."""
    step = np.linalg.matrix_power(twins.transitions(twins.graph_of(network)), hops - 1)
    states = {frozenset(): 1.0}
    for node in network:
        friends, mixed = list(network[node]), defaultdict(float)
        for sure in friends:
            current = {edges: chance / len(friends) for edges, chance in states.items()}
            for friend in friends:
                taken, after = 1 if friend == sure else (len(friends) / 2 - 1) / (len(friends) - 1), defaultdict(float)
                for edges, chance in current.items():
                    fresh = {
                        z: p
                        for z, p in enumerate(step[friend])
                        if p and z != node and frozenset((node, z)) not in edges
                    }
                    good = sum(fresh.values())
                    success = 1 - (1 - good) ** retry
                    after[edges] += chance * (1 - taken * success)
                    for end, p in fresh.items():
                        after[edges | {frozenset((node, end))}] += chance * taken * success * p / good
                current = after
            for edges, chance in current.items():
                mixed[edges] += chance
        states = mixed or states
    return states


def test_releases_follow_the_algorithm():
    network = nx.cycle_graph(7)
    network.add_edge(0, 3)
    expected, graph = Counter(), twins.graph_of(network)
    for edges, chance in release_law(network, 2, retry=10).items():
        expected.update(dict.fromkeys(edges, chance))
    draws = [tw.release_graph(graph, policy="fixed", length=2, threads=1).pairs.tolist() for _ in range(1500)]
    seen = Counter(frozenset(pair) for pairs in draws for pair in pairs)
    assert set(seen) == set(+expected) and max(abs(seen[pair] / 1500 - expected[pair]) for pair in seen) < 0.09
    firsts = Counter(tuple(pairs[0]) for pairs in draws)
    assert len(firsts) == 2 * len(seen) and max(firsts.values()) < 170


def test_a_release(social, social_lengths):
    first, second = (tw.release_graph(social, lengths=social_lengths) for _ in "12")
    new = first.to_graph()
    assert new.edge_count == len(first) == pytest.approx(social.edge_count, rel=0.06)
    assert len(twins.edge_set(new) & twins.edge_set(second.to_graph())) < 0.1 * len(first)
    assert np.corrcoef(new.mutual.degrees, social.mutual.degrees)[0, 1] > 0.85
    fixed = {"policy": "fixed", "length": round(first.summary()["mean_length"])}
    ours = tw.audit_release(social, new, lengths=social_lengths).summary()
    plain = tw.audit_release(social, tw.release_graph(social, **fixed).to_graph(), **fixed).summary()
    assert ours["links"]["slow"]["real"] < plain["links"]["slow"]["real"] / 2


def test_what_no_length_can_hide_is_withheld(run, tmp_path):
    parts = [nx.powerlaw_cluster_graph(300, 2, 0.5, seed=0), nx.complete_graph(6), nx.star_graph(9), nx.cycle_graph(20)]
    nx.write_edgelist(nx.disjoint_union_all(parts), "g.txt", data=False)
    summary = run("release", "g.txt", "-o", "r.csv", "--json").json
    assert summary["withheld"] == 15 + 9 + 20 and "seed" not in summary
    assert (tmp_path / "r.csv").read_text().startswith("source,target\n")
    assert max(map(int, tw.read_graph("r.csv").labels.objects)) < 300
    assert "keeps" in run("release-audit", "g.txt", "r.csv").err
    run("release", "r.csv", "-o", "./r.csv").refused("also an input")
    run("release", "g.txt", "--policy", "fixed", "--length", 1).refused("2 or more")
    run("release-audit", "r.csv", "g.txt").refused("not a release")


def test_both_definitions_match_dense_matrices():
    graph = tw.community_graph(80, mean_degree=5)
    release = tw.release_graph(graph)
    new, hops = release.to_graph(), np.where(release.hidden, release.plan.sampler.hops, -1)
    audit, published = tw.audit_release(graph, new), twins.adjacency(new)
    after = twins.transitions(new) + np.diag(new.mutual.degrees == 0)
    for row in audit.summary()["utility"]:
        gaps = np.abs(
            np.linalg.matrix_power(twins.transitions(graph), row["hops"]) - np.linalg.matrix_power(after, row["hops"])
        )
        assert (row["mean"], row["worst"]) == pytest.approx((gaps.sum(axis=1).mean(), gaps.sum(axis=1).max()), abs=1e-4)

    def likelihood(matrix, link):
        degrees = matrix.sum(axis=1)
        powers = {
            length: np.linalg.matrix_power(matrix / np.maximum(degrees, 1)[:, None], length)
            for length in set(hops) - {-1}
        }
        rates = np.array([max(degrees[i] / 2, 1) * powers[h][i] if h > 0 else np.zeros(80) for i, h in enumerate(hops)])
        pairs = {frozenset((end, other)) for end in link for other in range(80) if other != end}
        return sum(published[a, b] * np.log(max(rate := rates[a, b] + rates[b, a], 1e-30)) - rate for a, b in pairs)

    for link, chance in list(zip(audit.links, audit.posterior, strict=True))[::5]:
        without = twins.adjacency(graph)
        without[link, link[::-1]] = 0
        assert chance == pytest.approx(
            1 / (1 + np.exp(likelihood(without, link) - likelihood(twins.adjacency(graph), link))), abs=0.02
        )


def test_the_approximation_follows_full_enumeration():
    network = nx.Graph([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0), (0, 2), (3, 5)])
    real, chain, gaps = release_law(network, 3, retry=10), chain_of(twins.graph_of(network).mutual), []
    outcomes = [
        list(real)[k] for k in np.random.default_rng(0).choice(len(real), 60, p=np.maximum(list(real.values()), 0))
    ]
    for link in itertools.islice(network.edges, 0, None, 3):
        missing = release_law(nx.restricted_view(network, [], [link]), 3, retry=10)
        for edges in outcomes:
            released = tw.Graph.from_edges(edges, edges="friends", nodes=range(6)).pairs
            (ours,) = posteriors(chain, released, np.full(6, 3), np.array([link]), 3, Job("", 0, 1))
            gaps.append([ours, real[edges] / (real[edges] + missing.get(edges, 0))])
    ours, truth = np.array(gaps).T
    assert np.abs(ours - truth).mean() < 0.1 and np.corrcoef(ours, truth)[0, 1] > 0.85
