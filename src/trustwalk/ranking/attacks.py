"""Fake accounts planted in a real graph, to see which method would catch them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trustwalk.errors import InputError, check_choice, check_count
from trustwalk.files import FilePath
from trustwalk.formats.id_list import write_ids
from trustwalk.formats.writing import write_graph
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import Labels
from trustwalk.kernels.chains import Array

#: How often each attack strikes, per fake account. A flood's strikes do not grow with its fakes.
STRIKES = {
    "few": 0.2,
    "many": 2.0,
    "near": 0.5,
    "triangles": 0.25,
    "groups": 0.5,
    "swarm": 0.1,
    "clone": 0.1,
    "followback": 10.0,
    "crowd": 0.1,
    "knot": 0.125,
    "lone": 1.0,
}
ATTACKS = (*STRIKES, "flood")
FOLLOW_ATTACKS = ("followback", "crowd")  #: These make one-way follows.

_MOST_FAKES = 10_000
_FLOOD_SIZE = 4  # Fakes for each honest account, so that they hold most of the graph's edges.
_MOST_FLOOD = 400_000  # Keeps `evaluate` quick on large graphs.
_FLOOD_STRIKES = 0.02  # For each honest account.
_TRUSTED = 20
_WELL_KNOWN = 10  # Friends that a drawn trusted account has.
_RING_REACH = 25
_GROUP = 200
_SWARM = 10
_FOLLOWED_BACK = 0.02


@dataclass(frozen=True)
class Planted:
    """A graph whose last `len(fake)` nodes are fake."""

    graph: Graph
    trusted: list[Hashable]
    fake: list[Hashable]
    attack_edges: int  #: The friendships with fakes, and the follows of fakes, that honest accounts gave.

    def write(self, path: FilePath) -> None:
        """Write the graph, and beside it `NAME.trusted.txt` and `NAME.fake.txt`."""
        write_graph(self.graph, path)
        for kind, ids in (("trusted", self.trusted), ("fake", self.fake)):
            write_ids(self.beside(path, kind), self.graph.labels.text.take(self.graph.select(ids)))

    @staticmethod
    def beside(path: FilePath, kind: str) -> Path:
        return Path(path).with_suffix(f".{kind}.txt")


def plant_fakes(
    graph: Graph,
    attack: str,
    *,
    trusted: Iterable[Hashable] | None = None,
    fakes: int | None = None,
    links: int = 10,
    strikes: int | None = None,
    clustered: bool = True,
    seed: int = 0,
) -> Planted:
    """Add `fakes` accounts that each link to `links` others, and attack the largest component `strikes` times.

    By default there are 10,000 fakes, or a sixth of a smaller graph, and 20 trusted accounts are drawn.
    A `flood` has four fakes for each honest account, and as many strikes however many fakes it has.
    Unless they are `clustered`, fakes link to each other at random and close few triangles.
    """
    check_choice("attack", attack, ATTACKS)
    core = graph.walkable(for_trust=True).components.largest()
    if len(core) < 10 * _TRUSTED:
        raise InputError(
            f"planting fakes needs a component of {10 * _TRUSTED} accounts, and the largest has {len(core)}"
        )
    if fakes is None:
        fakes = min(_MOST_FLOOD, _FLOOD_SIZE * len(core)) if attack == "flood" else min(_MOST_FAKES, len(core) // 6)
    size = graph.node_count
    check_count("fakes", fakes, 2 * _SWARM, 10 * size)
    if strikes is None:
        strikes = round(_FLOOD_STRIKES * len(core) if attack == "flood" else STRIKES[attack] * fakes)
    rng = np.random.default_rng(seed)
    seeds = draw_trusted(graph, _TRUSTED, rng) if trusted is None else graph.find_trusted(trusted).nodes
    attackers, victims = _strike(graph, attack, seeds, fakes, strikes, rng)
    inner, others = _fake_region(attack, fakes, 0 if attack == "lone" else links, clustered, rng)
    if attack == "knot":  # The two fakes of a knot are friends.
        inner = np.append(inner, attackers[:strikes])
        others = np.append(others, attackers[3 * strikes :])
    returned = round(len(victims) * (_FOLLOWED_BACK if attack == "followback" else 1))
    back = rng.permutation(len(victims))[:returned]
    follows = [
        (graph.follows.sources(), graph.follows.indices),
        (size + inner, size + others),
        (victims[back], size + attackers[back]),
    ]
    if attack != "crowd":
        follows += [(size + others, size + inner), (size + attackers, victims)]
    sources, targets = map(np.concatenate, zip(*follows, strict=True))
    labels = _with_fakes(graph.labels, fakes)
    one_way = graph.direction == "follows" or attack in FOLLOW_ATTACKS
    planted = Graph.from_nodes(labels, sources, targets, edges="follows" if one_way else "friends")
    attack_edges = len(np.unique(victims[back].astype(np.int64) * fakes + attackers[back]))
    return Planted(planted, labels.take(seeds), labels.take(size + np.arange(fakes)), attack_edges)


def draw_trusted(graph: Graph, count: int, rng: np.random.Generator) -> Array:
    """Draw well-known accounts of the largest component of friendships."""
    csr = graph.mutual
    core = csr.components.largest()
    least = min(_WELL_KNOWN, np.sort(csr.degrees[core])[-count])
    return rng.choice(core[csr.degrees[core] >= least], count, replace=False)


def _fake_region(attack: str, fakes: int, links: int, clustered: bool, rng: np.random.Generator) -> tuple[Array, Array]:
    """Link fakes on a ring: mostly to those nearby, and otherwise at random."""
    inner = np.repeat(np.arange(fakes), links)
    ring = min(_GROUP, fakes) if attack == "groups" else fakes
    if attack in ("swarm", "clone"):
        near, steps = 0.9, np.tile(np.arange(1, links + 1), fakes)
    else:
        near, steps = 0.7, rng.integers(1, _RING_REACH + 1, len(inner))
    first = inner // ring * ring
    steps = np.where(rng.random(len(inner)) < near * clustered, steps, rng.integers(ring, size=len(inner)))
    return inner, first + (inner - first + steps) % np.minimum(ring, fakes - first)


def _strike(
    graph: Graph, attack: str, trusted: Array, fakes: int, strikes: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return the fake and the genuine end of each attack edge."""
    csr = graph.mutual
    attackers, victims = rng.integers(fakes, size=strikes), rng.choice(csr.components.largest(), strikes)
    if attack == "near" and csr.degrees[trusted].any():
        victims = rng.choice(trusted[csr.degrees[trusted] > 0], strikes)
        for _ in range(2):
            victims = csr.indices[rng.integers(csr.indptr[victims], csr.indptr[victims + 1])]
    if attack == "lone":
        return np.arange(strikes) % fakes, victims
    if attack == "knot":
        partners = (attackers + 1) % fakes
        friends = csr.indices[rng.integers(csr.indptr[victims], csr.indptr[victims + 1])]
        return np.concatenate([attackers, attackers, partners, partners]), np.tile(np.append(victims, friends), 2)
    if attack == "swarm":
        return (attackers[:, None] + np.arange(_SWARM)).ravel() % fakes, np.repeat(victims, _SWARM)
    if draws := {"triangles": 3, "clone": 19}.get(attack):
        friends = csr.indices[rng.integers(csr.indptr[victims], csr.indptr[victims + 1], (draws, strikes))]
        return np.tile(attackers, draws + 1), np.concatenate([victims, friends.ravel()])
    return attackers, victims


def _with_fakes(labels: Labels, fakes: int) -> Labels:
    prefixes = (f"fake{'-' * dashes}" for dashes in count(1))
    prefix = next(prefix for prefix in prefixes if not pc.any(pc.starts_with(labels.text, prefix)).as_py())
    names = [f"{prefix}{number}" for number in range(fakes)]
    if labels.are_text:
        return Labels(pa.concat_arrays([labels.text, pa.array(names, pa.large_string())]))
    return Labels([*labels.objects, *names])
