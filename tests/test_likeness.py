"""Likeness to the trusted accounts' homes, on both sides of each limit."""

import networkx as nx
import numpy as np
import pytest
from rankings import case_of

from trustwalk.kernels.circles import BARE
from trustwalk.kernels.ways import COLUMNS, INNER
from trustwalk.ranking.acceptance import Acceptance
from trustwalk.ranking.likeness import UsualHome, are_scattered, bare_between, have_peers
from trustwalk.ranking.ways import Partition, WaysIn

USUAL = UsualHome(size=100, density=10, openness=3 / 16)


def ways_of(*groups):
    """Each group has a size, its ways in and its inner ties."""
    sizes, total, inner = np.transpose(groups)
    counts = np.zeros((len(groups), COLUMNS))
    counts[:, BARE] = total
    counts[:, INNER] = inner
    return WaysIn(sizes, counts)


def acceptance_of(homes, partition=None, ways=None, all_ways=None):
    return Acceptance(partition=partition, accepted=None, homes=np.array(homes), ways=ways, all_ways=all_ways)


@pytest.mark.parametrize(
    ("homes", "expected"),
    [([1], (20, 30, 0.1)), ([0, 1, 2], (20, 20, 0.2)), ([0, 1, 2, 2, 2], (90, 10, 0.2)), ([0, 1], (15, 25, 0.3))],
)
def test_the_usual_home_is_each_measures_median_over_the_trusted_accounts(homes, expected):
    ways = ways_of((10, 100, 100), (20, 60, 540), (90, 180, 720), (5000, 1, 500_000))
    usual = UsualHome.of(np.array(homes), ways)
    assert (usual.size, usual.density, usual.openness) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("group", "built_like", "resembles"),
    [
        ((100, 300, 1200), True, True),
        ((100, 300, 1201), False, False),
        ((100, 50, 750), True, True),
        ((100, 49, 751), False, False),
        ((400, 800, 3200), True, True),
        ((401, 800, 3200), True, False),
        ((10, 10, 10), True, True),
    ],
    ids=["half again as dense", "denser", "a third as open", "more closed", "four times as large", "larger", "slight"],
)
def test_each_limit_of_likeness_to_the_usual_home(group, built_like, resembles):
    assert USUAL.is_built_like(ways_of(group)).tolist() == [built_like]
    assert USUAL.resembles(ways_of(group)).tolist() == [resembles]


@pytest.mark.parametrize(
    ("bare", "triangles", "homes", "expected"),
    [
        (3, 1, [0, 1], True),
        (2, 1, [0, 1], False),
        (0, 1, [0, 1], False),
        (0, 0, [0, 1], True),
        (0, 1, [0, 0], True),
        (0, 1, [0, 1, 2], True),
    ],
)
def test_three_in_five_ties_between_homes_must_be_bare(bare, triangles, homes, expected):
    # Three cliques of ten. A triangle takes two ties between the first two, and five bare ones lead to the third.
    network = nx.caveman_graph(3, 10)
    network.add_edges_from((member, member + 10) for member in range(bare))
    network.add_edges_from([(9, 18), (9, 19)] * triangles)
    network.add_edges_from((member, member + 20) for member in range(3, 8))
    ties = case_of(network, [0, 10]).ties
    partition = Partition(np.repeat(np.arange(3, dtype=np.int32), 10), 3)
    assert bare_between(ties, acceptance_of(homes, partition)) == expected


@pytest.mark.parametrize(
    ("homes", "trusted", "scattered"),
    [
        ([0, 1, 5], 3, True),
        ([0, 5], 2, False),
        ([0, 0, 1, 2], 4, True),
        ([0, 0, 0, 1, 2], 5, False),
        ([0, 0, 0, 1, 2], 6, True),
    ],
    ids=["three homes", "two homes", "half in one", "most in one", "an account with no home counts"],
)
def test_the_trusted_are_scattered_over_three_homes_with_at_most_half_in_one(homes, trusted, scattered):
    ties = case_of(nx.path_graph(10), range(trusted)).ties
    assert are_scattered(ties, acceptance_of(homes)) == scattered


def peer(size=100, ways_out=10, density=10):
    """A group that is as open as the usual home, and takes so many of the ways out of the genuine accounts."""
    return (size, 0.2 * density * size, 0.8 * density * size), ways_out


def peers_found(homes, others):
    groups, ways_out = zip(*[peer(ways_out=0)] * (max(homes) + 1), *others, strict=True)
    ways = ways_of(*((size, total, inner) for (size, _, inner), total in zip(groups, ways_out, strict=True)))
    return have_peers(USUAL, acceptance_of(homes, ways=ways, all_ways=ways_of(*groups)))


PEERS = {
    "one home needs three peers": ([0, 0, 0], [peer()] * 3, [peer()] * 2),
    "two homes need two": ([0, 1], [peer()] * 2, [peer()]),
    "many homes still need one": ([0, 1, 2, 3], [peer()], []),
    "a peer has a quarter of the size": ([0, 1, 2], [peer(size=25)], [peer(size=24)]),
    "and at most four times": ([0, 1, 2], [peer(size=400)], [peer(size=401)]),
    "a peer is not much denser": ([0, 1, 2], [peer(density=15)], [peer(density=16)]),
    "a way out leads to each peer": ([0, 1], [peer(), peer(ways_out=1)], [peer(), peer(ways_out=0)]),
    "peers take a third of the ways out": ([0, 1, 2], [peer(), peer(5000, 20)], [peer(), peer(5000, 21)]),
}


@pytest.mark.parametrize("name", PEERS)
def test_each_limit_of_having_peers(name):
    homes, enough, too_few = PEERS[name]
    assert peers_found(homes, enough)
    assert not peers_found(homes, too_few)
