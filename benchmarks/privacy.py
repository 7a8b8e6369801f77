"""Circuits and releases: what adaptive lengths gain, and how long it all takes."""

import random

import numpy as np

import trustwalk as tw
from benchmarks.common import PAPER_GRAPHS, core_sample, distribution, load, matrix, plot, tabled, timed
from trustwalk.curves import auc

GRAPHS = ("facebook1", "epinions", "twitter", "generated")


@tabled
def entropy():
    """The lowest entropy among the 64 slowest accounts, and fairness over all, at equal mean length."""
    for name in GRAPHS:
        graph = load(name)
        times = tw.mixing_times(graph)
        slowest = tw.audit_relays(
            graph, lengths=times, nodes=graph.labels.take(np.argsort(times.hops())[-64:])
        ).summary()
        whole, some = tw.audit_relays(graph, lengths=times), core_sample(graph, 128, 5)
        gaps = np.abs(
            whole.entropy[some] - tw.audit_relays(graph, lengths=times, nodes=graph.labels.take(some)).entropy
        )
        yield {
            "graph": name,
            "mean length": slowest["mean_length"],
            **{
                f"bits, {kind}": scheme["lowest"]
                for kind, scheme in zip(("adaptive", "fixed"), slowest["schemes"], strict=False)
            },
            **{
                f"fairness, {kind}": scheme["fairness"]
                for kind, scheme in zip(("adaptive", "fixed"), whole.summary()["schemes"], strict=False)
            },
            "error of estimated rows": gaps.mean(),
            "in bounds": np.mean(gaps <= whole.margin[some] + 1e-3),
        }


def attack(graph: tw.Graph, released: tw.Graph, nodes: np.ndarray) -> float:
    """Return the AUC of common neighbours in the release, for telling some nodes' links from random pairs."""
    new, csr = matrix(released), graph.mutual
    sources, real = np.repeat(nodes, csr.degrees[nodes]), csr.indices[csr.entries_of(nodes)]
    strangers = np.random.default_rng(0).integers(len(csr), size=len(sources))
    return auc(*(new[sources].multiply(new[targets]).sum(axis=1) for targets in (real, strangers)))


@tabled
def release():
    """For the slowest 1%: the share of released links that are real, and the attack's AUC. Utility is at 5 hops."""
    for name in GRAPHS:
        graph = load(name)
        times = tw.mixing_times(graph)
        slow, mean = np.argsort(times.hops())[-graph.node_count // 100 :], round(times.summary()["mean_length"])
        for policy, options in (("node", {"lengths": times}), ("fixed", {"length": mean})):
            new = tw.release_graph(graph, policy=policy, **options).to_graph()
            found = tw.audit_release(graph, new, policy=policy, **options).summary()
            yield {
                "graph": name,
                "policy": policy,
                "real": found["links"]["slow"]["real"],
                "AUC": attack(graph, new, slow),
                "edges": found["degrees"]["ratio"],
                "mean utility lost": found["utility"][2]["mean"],
                "worst": found["utility"][2]["worst"],
            }


def paper():
    """SmartWalk's Figures 7 to 10, on Facebook1."""
    graph, epsilons = load("facebook1"), (0.9, 0.7, 0.5, 0.25, 0.1)
    times = tw.mixing_times(graph, epsilon=epsilons)
    audits = [tw.audit_relays(graph, lengths=times, epsilon=epsilon) for epsilon in epsilons]
    adaptive, fixed = ([audit.summary()["schemes"][scheme] for audit in audits] for scheme in (0, 1))

    def curve(schemes, key, x="mean_length"):
        return [scheme[x] for scheme in schemes], [scheme[key] for scheme in schemes]

    plot(
        "smartwalk-7", {"Fixed lengths": {key: curve(fixed, key) for key in ("hard", "random", "easy")}}, "hops", "bits"
    )
    hard = {name: distribution(bits[audits[3].sample.places < 0.05]) for name, bits in audits[3].schemes.items()}
    plot("smartwalk-8", {"Hard accounts": hard}, "bits", "share")
    plot(
        "smartwalk-9",
        {"Fairness": {"adaptive": curve(adaptive, "fairness"), "fixed": curve(fixed, "fairness")}},
        "mean length",
        "",
    )
    settings = {f"t = {length}": {"policy": "fixed", "length": length} for length in (2, 5, 8)} | {
        "adaptive": {"mean_length": 8}
    }
    found = {
        name: tw.audit_release(graph, tw.release_graph(graph, **one).to_graph(), **one)
        for name, one in settings.items()
    }
    plot(
        "smartwalk-10a",
        {"Link privacy": {name: distribution(one.posterior) for name, one in found.items()}},
        "posterior",
        "share",
    )
    panels = {
        key: {name: curve(one.summary()["utility"], key, "hops") for name, one in found.items()}
        for key in ("mean", "worst")
    }
    plot("smartwalk-10bc", panels, "hops", "utility lost")


def plain_release(friends: list[list[int]], hops: list[int]) -> set[tuple[int, int]]:
    released = set()
    for node, own in enumerate(friends):
        first = True
        for friend in own if hops[node] > 0 else ():
            for _ in range(10):
                end = friend
                for _ in range(hops[node] - 1):
                    end = random.choice(friends[end])
                if end != node and (pair := (min(node, end), max(node, end))) not in released:
                    if first or random.random() < (len(own) / 2 - 1) / (len(own) - 1):
                        released.add(pair)
                    first = False
                    break
    return released


@tabled
def speed():
    """Releases and 1,000 circuits are given their lengths. Audits compute them, and are multiples of `mixing`."""
    for name in PAPER_GRAPHS[:3]:
        graph = load(name)
        mixing, times = timed(tw.mixing_times, graph, repeats=2 if name != "twitter" else 1)
        seconds, new = timed(tw.release_graph, graph, lengths=times)
        friends = [graph.mutual.neighbours(node).tolist() for node in range(graph.node_count)]
        start = graph.labels.take(core_sample(graph, 1))[0]
        yield {
            "graph": name,
            "release x Python": timed(plain_release, friends, times.hops().tolist(), repeats=1)[0] / seconds,
            "circuits ms": 1000 * timed(tw.pick_relays, graph, initiator=start, count=1000, lengths=times)[0],
            "relay audit": timed(tw.audit_relays, graph, repeats=1)[0] / mixing,
            "release audit": timed(tw.audit_release, graph, new.to_graph(), repeats=1)[0] / mixing,
        }


PARTS = [entropy, release, paper, speed]
