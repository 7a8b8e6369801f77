"""Verdicts on every social graph: with no fakes, under each attack, and under a growing flood."""

import csv
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product

import numpy as np

import trustwalk as tw
from benchmarks.common import OUT, data, table
from trustwalk.ranking.attacks import draw_trusted
from trustwalk.ranking.standing import find_standing
from trustwalk.ranking.ties import Ties

# The constants were chosen on the first half.
CHOSEN_ON = {
    "ego-facebook": ("graphs/ego-facebook.txt.gz", "friends"),
    "digg": ("graphs/digg.txt.gz", "friends"),
    "dblp": ("graphs/dblp.txt.gz", "friends"),
    "wiki-vote": ("graphs/wiki-vote.txt.gz", "follows"),
    "bitcoin-otc": ("graphs/bitcoin-otc.csv", "follows"),
    "mgtab": ("labelled/mgtab.csv.gz", "follows"),
    "advogato": ("formats/out.advogato", "follows"),
}
HELD_OUT = {
    "facebook1": ("graphs/facebook1.txt.gz", "friends"),
    "epinions": ("graphs/epinions.txt.gz", "friends"),
    "twitter": ("graphs/twitter.txt.gz", "friends"),
    "slashdot": ("graphs/slashdot.txt.gz", "follows"),
    "nostr": ("nostr/follows.csv.gz", "follows"),
    "caltech": ("formats/socfb-Caltech36.mtx", "friends"),
    "polblogs": ("formats/polblogs.gml.zip", "follows"),
}
GRAPHS = CHOSEN_ON | HELD_OUT

TRUSTED = [("random", 10), ("random", 20), ("hubs", 10), ("hubs", 20), ("random", 3)]
SEEDS = range(3)
ATTACKS = ("few", "many", "near", "triangles", "groups", "swarm", "clone", "followback", "crowd")
SHARES = (0.02, 0.15)  # Fakes for each honest account.
FLOODS = (0.2, 2, 6)
FLOOD_EDGES = 0.02
FEWEST_FAKES = 20  # `plant_fakes` plants no fewer, so the smallest graphs have no cells at 2%.
CASES = [
    ("none", "none", 0),
    *(("attacks", attack, share) for attack in ATTACKS for share in SHARES),
    *(("flood", attack, share) for attack in ("flood", "near") for share in FLOODS),
    *(("knot", "knot", share) for share in SHARES),
]


@cache
def graph_named(name: str) -> tw.Graph:
    path, edges = GRAPHS[name]
    return tw.read_graph(data(path), edges=edges)


def pick_trusted(graph: tw.Graph, how: str, count: int, seed: int) -> np.ndarray:
    if how == "random":
        return draw_trusted(graph, count, np.random.default_rng([seed, count]))
    core = graph.mutual.components.largest()
    return core[np.argsort(-graph.followers.degrees[core], kind="stable")[:count]]


def judge(graph: tw.Graph, trusted: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the masks of genuine and suspect accounts, as `rank_accounts` gives them, without its scores.

    The nodes are shuffled first. Planted fakes come last and in order, which real ones would not.
    """
    place = np.random.default_rng(seed).permutation(graph.node_count).astype(np.int32)
    ends = place[graph.follows.sources()], place[graph.follows.indices]
    shuffled = tw.Graph.from_nodes(graph.labels, *ends, edges=graph.direction)
    standing = find_standing(Ties(shuffled, np.sort(place[trusted]), trusted[:0], threads=1))
    return standing.genuine[place], standing.crowds.group[place] >= 0


def flips(graph: tw.Graph, trusted: np.ndarray, honest: np.ndarray, seed: int) -> dict[str, float]:
    """Return the share of verdicts that differ between two seeds, and between two numberings of the accounts."""
    ids = graph.labels.take(trusted)
    first, second = (tw.rank_accounts(graph, trusted=ids, seed=seed + more, threads=1).verdict for more in (0, 100))
    renumbered = np.not_equal(judge(graph, trusted, seed), judge(graph, trusted, seed + 100)).any(axis=0)
    return {"by seed": np.mean(first[honest] != second[honest]), "by numbering": renumbered[honest].mean()}


def cells(name: str, how: str, count: int, seed: int) -> list[dict]:
    graph = graph_named(name)
    trusted = pick_trusted(graph, how, count, seed)
    honest = np.flatnonzero(graph.follows.hops_from(trusted) >= 0)
    found = []
    for case, attack, share in CASES:
        cell = {"graph": name, "trusted": how, "count": count, "seed": seed, "case": case}
        cell |= {"attack": attack, "share": share}
        fakes = round(share * len(honest))
        if case == "none":
            genuine, suspect = judge(graph, trusted, seed)
            cell |= flips(graph, trusted, honest, seed)
        elif fakes >= FEWEST_FAKES:
            strikes = round(FLOOD_EDGES * len(honest)) if case == "flood" else None
            ids = graph.labels.take(trusted)
            planted = tw.plant_fakes(graph, attack, trusted=ids, fakes=fakes, strikes=strikes, seed=seed)
            genuine, suspect = judge(planted.graph, trusted, seed)
            cell["fakes genuine"] = genuine[graph.node_count :].mean()
            cell["fakes suspect"] = suspect[graph.node_count :].mean()
            cell["per edge"] = genuine[graph.node_count :].sum() / planted.attack_edges
        else:
            continue
        found.append(cell | {"genuine": genuine[honest].mean(), "suspect": suspect[honest].mean()})
    return found


def findings(title: str, some: list[dict]) -> dict:
    """Return means and worst cells, in percent apart from the fakes for each attack edge."""

    def spread(case: str, measure: str, worst=max, scale=100) -> str:
        values = [scale * cell[measure] for cell in some if cell["case"] == case]
        return (
            f"{np.mean(values):.2f} / {worst(values):.2f}"
            if scale == 1
            else f"{np.mean(values):.1f} / {worst(values):.1f}"
        )

    attacked = [cell for cell in some if cell["case"] == "attacks"]
    return {
        "graphs": title,
        "no fakes: suspect": spread("none", "suspect"),
        "no fakes: genuine": spread("none", "genuine", min),
        "flips by seed": spread("none", "by seed"),
        "flips by numbering": spread("none", "by numbering"),
        "attacks: fakes genuine": spread("attacks", "fakes genuine"),
        "cells over 10%": f"{sum(cell['fakes genuine'] > 0.1 for cell in attacked)} of {len(attacked):,}",
        "attacks: fakes suspect": spread("attacks", "fakes suspect", min),
        "attacks: honest genuine": spread("attacks", "genuine", min),
        "attacks: honest suspect": spread("attacks", "suspect"),
        "flood: fakes per edge": spread("flood", "per edge", scale=1),
        "flood: honest genuine": spread("flood", "genuine", min),
        "knot: fakes genuine": spread("knot", "fakes genuine"),
        "knot: honest genuine": spread("knot", "genuine", min),
    }


def rows(every: list[dict]) -> Iterator[dict]:
    usual = [cell for cell in every if cell["count"] >= 10]
    for title, names in (("chosen on", CHOSEN_ON), ("held out", HELD_OUT)):
        yield findings(title, [cell for cell in usual if cell["graph"] in names])
    yield findings("all", usual)
    yield findings("all, three trusted", [cell for cell in every if cell["count"] < 10])
    for name in GRAPHS:
        yield findings(name, [cell for cell in usual if cell["graph"] == name])


def grid():
    """Mean / worst cell, in percent of reachable accounts. It takes an hour on two cores, and saves every cell."""
    tasks = [(name, *trusted, seed) for name, trusted, seed in product(GRAPHS, TRUSTED, SEEDS)]
    with ProcessPoolExecutor() as pool:
        every = [cell for found in pool.map(cells, *zip(*tasks, strict=True)) for cell in found]
    with (OUT / "verdicts.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for cell in every for name in cell}))
        writer.writeheader()
        writer.writerows(every)
    table(rows(every))


PARTS = [grid]
