"""Catching fakes: ranking under attack and on real labels, and SybilLimit."""

from functools import cache

import numpy as np

import trustwalk as tw
from benchmarks.common import core_sample, data, distribution, load, matrix, path_of, plot, table, tabled, timed
from trustwalk.ranking import baselines
from trustwalk.ranking.rank import METHODS
from trustwalk.sybil.routes import Routes
from trustwalk.walks.policies import plan_walks

GRID = ("facebook1", "epinions", "twitter")
ATTACKS = ("few", "many", "near", "triangles", "groups", "swarm", "clone")


@cache
def as_friends(name: str) -> tw.Graph:
    return tw.read_graph(path_of(name), edges="friends") if name in ("slashdot", "wiki-vote") else load(name)


def errors(names, seeds, **options) -> None:
    rows = []
    for name in names:
        runs = [tw.evaluate_ranking(as_friends(name), attacks=ATTACKS, seed=seed, **options).records for seed in seeds]
        cells = {}
        for same in zip(*runs, strict=True):
            cells.setdefault(same[0]["attack"], {})[same[0]["method"]] = 1000 * (1 - np.mean([r["auc"] for r in same]))
        rows += [{"graph": name, "attack": attack, **cell} for attack, cell in cells.items()]
    means = {method: np.mean([row[method] for row in rows]) for method in METHODS if method in rows[0]}
    table([*rows, {"graph": "mean", "attack": "", **means}])


def grid():
    """1,000 x (1 - AUC) over three seeds."""
    errors(GRID, range(3))


def others():
    """The same on other graphs, with one seed."""
    errors(("dblp", "slashdot", "wiki-vote", "ego-facebook", "generated"), [0])


def known():
    """The grid's first seed, without and with 100 of the fakes known."""
    for count in (0, 100):
        errors(GRID, [0], known=count, methods=("overlap", "sybilscar"))


@tabled
def follows():
    """Slashdot as follows: fakes follow 100,000 accounts and get 2,000 follows back."""
    yield from tw.evaluate_ranking(load("slashdot"), attacks=["followback"], seed=0).records


@tabled
def labels():
    """Mean AUC on bitcoin-otc over ten draws of a fifth of the benign accounts."""
    graph = tw.read_graph(data("graphs", "bitcoin-otc.csv"), edges="follows")
    given = tw.read_labels(data("graphs", "bitcoin-otc-labels.csv"), graph)
    rated = {name: good for name, good in given.items() if good or graph.followers.degrees[graph.select([name])[0]]}
    for title, some in (("all", given), ("with a positive rating", rated)):
        means = [tw.evaluate_ranking(graph, labels=some, seed=seed).summary()["mean_auc"] for seed in range(10)]
        yield {
            "frauds": title,
            "labels": len(some),
            **{name: np.mean([row[name] for row in means]) for name in METHODS},
        }


def refused(graph: tw.Graph, verifiers: int, suspects: int | None = None, **options) -> tuple[np.ndarray, float]:
    """Return the shares of honest accounts refused by intersection and by balance, and the mean length."""
    nodes, shares = graph.labels.take(core_sample(graph, suspects or graph.node_count, 1)), []
    for seed, verifier in enumerate(graph.labels.take(core_sample(graph, verifiers))):
        admission = tw.admit_accounts(graph, verifier=verifier, nodes=nodes, seed=seed, **options)
        shares.append(np.bincount(admission.reason, minlength=4)[2:] / len(nodes))
    return np.mean(shares, axis=0), admission.summary()["mean_length"]


@tabled
def admit():
    """Honest accounts refused per million, path-adaptive against fixed routes of the same mean length."""
    for name, r0, verifiers in (*((name, 4, 10) for name in (*GRID, "generated")), ("twitter", 6, 3)):
        graph = load(name)
        path, mean = refused(graph, verifiers, r0=r0, lengths=tw.mixing_times(graph))
        fixed, _ = refused(graph, verifiers, r0=r0, policy="fixed", length=round(mean))
        row = {"graph": name, "r0": r0, "mean length": mean}
        for policy, shares in (("path", path), ("fixed", fixed)):
            row |= {f"{policy}: intersection": 1e6 * shares[0], f"{policy}: balance": 1e6 * shares[1]}
        yield row | {"ratio": fixed.sum() / max(path.sum(), 1e-12)}


def paper():
    """SmartWalk's Figures 5 and 6, on Facebook1 and Twitter."""
    epsilons, laws, costs, trade = (0.9, 0.7, 0.5, 0.25), {}, {}, {}
    for name in ("facebook1", "twitter"):
        graph = load(name)
        times, core = tw.mixing_times(graph, epsilon=epsilons), graph.mutual.components.largest()
        laws[name] = {f"epsilon {e}": distribution(row[core]) for e, row in zip(epsilons, times.length, strict=True)}
        costs[name], trade[name] = {"fixed": (epsilons, times.length.max(axis=1))}, {}
        for policy in ("node", "path", "fixed"):
            if policy == "fixed":
                settings = [{"length": round(mean)} for mean in trade[name]["path"][0]]
            else:
                settings = [{"lengths": times, "epsilon": epsilon} for epsilon in epsilons]
            shares, means = zip(*(refused(graph, 1, r0=4, policy=policy, **one) for one in settings), strict=True)
            trade[name][policy] = means, np.sum(shares, axis=1)
            costs[name].setdefault(policy, (epsilons, means))
    plot("smartwalk-5", laws, "hops", "share of nodes", xscale="log")
    plot("smartwalk-6ab", costs, "epsilon", "mean length", yscale="log")
    plot("smartwalk-6cd", trade, "mean length", "honest accounts refused", yscale="log")


@tabled
def attacker():
    """Fakes that pass the intersection per attack edge at r0 = 4, when a fake may claim any length that is left."""
    for name in ("facebook1", "twitter"):
        graph, rng = load(name), np.random.default_rng(0)
        times = tw.mixing_times(graph)
        aims = {"random": core_sample(graph, 8), "slowest": np.argsort(times.hops())[-8:]}
        mean = plan_walks(graph, "path", None, lengths=times).sampler.mean_hops()
        for policy in ("fixed", "node", "path"):
            options = {"length": round(mean)} if policy == "fixed" else {"lengths": times}
            sampler = plan_walks(graph, policy, None, **options).sampler
            routes, claims = Routes.of(sampler), np.arange(1, sampler.hops.max() + 1)
            ours, theirs = rng.integers(2**63, size=(2, int(4 * graph.edge_count**0.5)), dtype=np.uint64)
            targets, row = routes.tails(ours, core_sample(graph, 1, 2)), {"graph": name, "policy": policy}
            for aim, victims in aims.items():
                passed = 0
                for victim in victims:
                    allowed = claims[: sampler.hops[victim]] if policy == "path" else claims
                    tails = np.sort(routes.tails(theirs[::8].copy(), np.full(len(allowed), victim), allowed), axis=1)
                    passed += 8 * np.isin(tails[np.diff(tails, prepend=-1) != 0], targets).sum()
                row[f"{aim} victims"] = passed / len(victims)
            yield row


@tabled
def speed():
    """Times as multiples of `mixing`, and PageRank against the faster peer, all within 1e-6 in L1."""
    import igraph
    from scipy.sparse import csr_matrix
    from sknetwork.ranking import PageRank

    for name in (*GRID, "dblp"):
        graph = load(name)
        trusted = core_sample(graph, 20)
        ids, restart, mixing = (
            graph.labels.take(trusted),
            baselines.indicator(graph, trusted),
            timed(tw.mixing_times, graph, repeats=1)[0],
        )
        network, adjacency = igraph.Graph(len(restart)), csr_matrix(matrix(graph))
        network.add_edges(
            np.column_stack([graph.mutual.sources(), graph.mutual.indices])[
                graph.mutual.sources() < graph.mutual.indices
            ]
        )
        peer, truth = timed(network.personalized_pagerank, reset=restart.tolist())
        for rounds in (20, 30, 40, 50, 60, 80, 100):
            seconds, ranks = timed(PageRank(n_iter=rounds, tol=0).fit_predict, adjacency, restart, repeats=1)
            if np.abs(ranks - truth).sum() < 1e-6:
                peer = min(peer, seconds)
                break
        ours, ranks = timed(baselines.pagerank, graph, trusted, trusted[:0], tolerance=2e-7)
        assert np.abs(ranks - truth).sum() < 1e-6
        yield {
            "graph": name,
            "rank": timed(tw.rank_accounts, graph, trusted=ids, repeats=2)[0] / mixing,
            "admit": timed(tw.admit_accounts, graph, verifier=ids[0], r0=4, repeats=1)[0] / mixing,
            "pagerank x peer": peer / ours,
        }


PARTS = [grid, others, known, follows, labels, admit, paper, attacker, speed]
