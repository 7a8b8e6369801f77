"""Lengths under `--trusted`, on clean graphs and on graphs that a crowd of fakes tries to poison."""

from functools import cache
from itertools import product

import numpy as np

import trustwalk as tw
from benchmarks.common import load, table, timed

SEEDS = range(12)
ATTACKS = ("none", "few", "near")
RANDOM = "20 at random"
FRIENDS = "10 friends of one"

# On Facebook1 these give about 21,000 fakes with 1.2 million edges, joined to it by 1,000.
ACCOUNTS_PER_FAKE = 3
FAKES_PER_ATTACK_EDGE = 20
CROWD_EDGES = 1.5  # Times the honest edges. A crowd poisons lengths once it holds over epsilon of all edges.

WALKS = 10_000  # Enough to measure a share of 1% to within a tenth of itself.


@cache
def honest_graph(name: str) -> tw.Graph:
    # Smaller than the other benchmarks' generated graph, since each graph is ranked 72 times.
    return tw.community_graph(10_000, seed=7) if name == "communities" else load(name)


def draw_trusted(graph: tw.Graph, how: str, rng: np.random.Generator) -> list:
    csr = graph.mutual
    core = csr.components.largest()
    if how == RANDOM:
        return graph.labels.take(rng.choice(core, 20, replace=False))
    account = rng.choice(core[csr.degrees[core] >= 10])
    return graph.labels.take(rng.choice(csr.neighbours(account), 10, replace=False))


def poisoned(graph: tw.Graph, attack: str, trusted: list, seed: int) -> tw.Graph:
    if attack == "none":
        return graph
    fakes = len(graph.mutual.components.largest()) // ACCOUNTS_PER_FAKE
    crowd = {
        "fakes": fakes,
        "links": round(CROWD_EDGES * graph.edge_count / fakes),
        "strikes": fakes // FAKES_PER_ATTACK_EDGE,
    }
    return tw.plant_fakes(graph, attack, trusted=trusted, clustered=False, seed=seed, **crowd).graph


def median_length(lengths: np.ndarray) -> float:
    """Return the median among the accounts that have a length; infinity if none has."""
    return float(np.median(lengths[lengths >= 0])) if (lengths >= 0).any() else np.inf


def trial(graph: tw.Graph, attack: str, how: str, seed: int) -> tuple[float, float, float, float]:
    """Return the honest median, the honest share with no length, the share of walks that end on a fake, and seconds."""
    rng = np.random.default_rng(seed)
    core = graph.mutual.components.largest()
    trusted = draw_trusted(graph, how, rng)
    attacked = poisoned(graph, attack, trusted, seed)
    seconds, times = timed(tw.mixing_times, attacked, trusted=trusted, seed=seed, repeats=1)
    lengths = times.length[0, core]
    on_fakes = 0.0
    if len(starts := core[lengths >= 0]):
        sampler = tw.sample_walks(attacked, lengths=times, stream=True).plan.sampler
        on_fakes = np.mean(sampler.ends(rng.choice(starts, WALKS), seed) >= graph.node_count)
    return median_length(lengths), np.mean(lengths < 0), on_fakes, seconds


def worst_cases(name: str):
    graph = honest_graph(name)
    clean_seconds, clean = timed(tw.mixing_times, graph, repeats=2)
    clean_median = median_length(clean.length[0, graph.mutual.components.largest()])
    for attack, how in product(ATTACKS, (RANDOM, FRIENDS)):
        medians, without_length, on_fakes, seconds = np.array([trial(graph, attack, how, seed) for seed in SEEDS]).T
        worst_median = medians[np.abs(medians - clean_median).argmax()]
        yield {
            "graph": name,
            "attack": attack,
            "trusted": how,
            "clean median": clean_median,
            "median": worst_median,
            "median off by, %": 100 * (worst_median / clean_median - 1),
            "honest without a length, %": 100 * without_length.max(),
            "walks ending on a fake, %": 100 * on_fakes.max(),
            "x clean time": np.median(seconds) / clean_seconds,
        }


def small():
    """The worst of 12 seeds, for honest accounts of the largest component. Time is the median, with the ranking."""
    table(row for name in ("ego-facebook", "communities", "digg") for row in worst_cases(name))


def large():
    """The same on Epinions and Facebook1."""
    table(row for name in ("epinions", "facebook1") for row in worst_cases(name))


PARTS = [small, large]
