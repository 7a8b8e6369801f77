"""The parts that verdicts are made of, each against a slow version on sets and dictionaries."""

from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
import twins

import trustwalk as tw
from trustwalk.kernels.circles import BARE, FOLLOWER, SIDE, STRONG
from trustwalk.kernels.groups import contract, list_members, move_nodes
from trustwalk.kernels.ways import (
    COLUMNS,
    COVERED,
    INNER,
    INNER_STRONG,
    LOOSE_SIDE,
    LOOSE_STRONG,
    accept_by_majority,
    count_ways,
    peel,
    weigh_ties,
)
from trustwalk.ranking.crowds import find_crowds
from trustwalk.ranking.groups import TIE_WEIGHTS, Hierarchy
from trustwalk.ranking.homes import Bonds
from trustwalk.ranking.standing import find_standing
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import Bar, Partition, WaysIn

NODES = 100
SEEDS = range(12)


class Case(NamedTuple):
    follows: nx.DiGraph
    kinds: dict
    reached: set
    ties: Ties


def case_of(network, trusted, fake=()):
    ties = Ties(tw.Graph.from_networkx(network), np.sort(trusted), np.array(fake, int), threads=1)
    return Case(network.to_directed(), twins.tie_kinds(network), twins.reached_from(network, trusted, fake), ties)


@cache
def random_case(seed):
    """Odd seeds give follows, and even ones friendships."""
    network = twins.clustered_network(seed, directed=seed % 2)
    *trusted, fake = [node for node in network if len(network[node]) > 2][:6]
    return case_of(network, trusted, [fake])


@pytest.fixture(params=SEEDS)
def seed(request):
    return request.param


@pytest.fixture
def case(seed):
    return random_case(seed)


@pytest.fixture
def rng(seed):
    return np.random.default_rng([seed, 1])


def nodes_in(mask):
    return set(np.flatnonzero(mask).tolist())


def sets_of(partition):
    return [nodes_in(partition.group == number) for number in range(partition.count)]


def entries(csr):
    return list(zip(csr.sources().tolist(), csr.indices.tolist(), strict=True))


def rough_communities(case, rng):
    """A partition that mostly keeps to the communities. Some accounts are in no group, and the last group is empty."""
    communities = nx.community.louvain_communities(case.follows.to_undirected(), seed=0)
    group = np.empty(NODES, np.int32)
    for number, community in enumerate(communities):
        group[list(community)] = number
    strays = rng.random(NODES) < 0.15
    group[strays] = rng.integers(-1, len(communities), strays.sum())
    return Partition(group, len(communities) + 1)


def test_kinds_match_ego_networks_and_directions(case):
    assert dict(zip(entries(case.ties.graph.pairs), case.ties.kinds.tolist(), strict=True)) == case.kinds
    assert nodes_in(case.ties.reached) == case.reached


# Moving nodes, and contracting groups


def whole_weights(case, rng):
    """Small whole numbers, so that sums are exact and equal gains are common."""
    weights = {}
    for a, b in entries(case.ties.graph.pairs):
        weights[a, b] = weights.get((b, a), int(rng.integers(1, 4)))
    return weights


def volumes_of(weights):
    volumes = np.zeros(NODES)
    for (node, _), weight in weights.items():
        volumes[node] += weight
    return volumes


def moved(case, weights, order, resolution, sweeps):
    csr = case.ties.graph.pairs
    group = np.arange(NODES, dtype=np.int32)
    listed = np.array(list(weights.values()), np.float32)
    move_nodes(csr.indptr, csr.indices, listed, volumes_of(weights), order, resolution, sweeps, group)
    return group


def slowly_moved(case, weights, order, resolution, sweeps):
    """Of equal gains, a node's own group wins, and then that of its lowest neighbour."""
    volumes = volumes_of(weights)
    group = np.arange(NODES)

    def gain(node, target):
        members = nodes_in(group == target) - {node}
        return sum(weights.get((node, other), 0) - resolution * volumes[node] * volumes[other] for other in members)

    waiting = set(order)
    for node in order * sweeps:
        if node not in waiting:
            continue
        waiting.remove(node)
        neighbours = sorted(set(nx.all_neighbors(case.follows, node)) & set(order))
        choices = list(dict.fromkeys(group[[node, *neighbours]]))
        best = choices[np.argmax([gain(node, target) for target in choices])]
        if best != group[node]:
            group[node] = best
            waiting |= {other for other in neighbours if group[other] != best}
    return group


@pytest.mark.parametrize(("resolution", "sweeps"), [(2**-11, 1), (2**-11, 6), (2**-8, 6)])
def test_nodes_move_as_the_slow_rule_says(case, rng, resolution, sweeps):
    weights = whole_weights(case, rng)
    order = rng.permutation(NODES)[:85]
    group = moved(case, weights, order, resolution, sweeps)
    assert group.tolist() == slowly_moved(case, weights, order.tolist(), resolution, sweeps).tolist()
    assert len(set(group)) < 80
    for node in set(range(NODES)) - set(order):
        assert nodes_in(group == group[node]) == {node}


def test_no_sweep_lowers_modularity(case, rng):
    weights = whole_weights(case, rng)
    network = nx.empty_graph(NODES)
    network.add_weighted_edges_from((a, b, weight) for (a, b), weight in weights.items())
    order = rng.permutation(NODES)
    fineness = rng.choice([1, 2, 8])
    found = []
    for sweeps in range(6):
        group = moved(case, weights, order, fineness / sum(weights.values()), sweeps)
        communities = [nodes_in(group == leader) for leader in set(group)]
        found.append(nx.community.modularity(network, communities, resolution=fineness))
    assert np.diff(found).min() >= -1e-12
    assert found[1] > found[0]


def test_members_are_listed_by_group_and_then_by_node(rng):
    group = rng.choice([-1, 0, 2, 3, 6], 50).astype(np.int32)
    expected = [sorted(nodes_in(group == number)) for number in range(8)]
    bounds = np.cumsum([0, *map(len, expected)])
    members = np.full(bounds[-1], -1, np.int32)
    list_members(group, bounds, members)
    assert [members[start:stop].tolist() for start, stop in pairwise(bounds)] == expected
    assert [Partition(group, 8).members(number).tolist() for number in range(8)] == expected


def test_contracting_sums_the_ties_between_groups(case, rng):
    weights = whole_weights(case, rng)
    partition = rough_communities(case, rng)
    expected = Counter()
    for (a, b), weight in weights.items():
        pair = partition.group[a], partition.group[b]
        if pair[0] != pair[1] and min(pair) >= 0:
            expected[pair] += weight
    csr = case.ties.graph.pairs
    listed = np.array(list(weights.values()), np.float32)
    indptr, indices, sums = contract(csr.indptr, csr.indices, listed, partition.group, *partition.listing)
    rows = np.repeat(np.arange(partition.count), np.diff(indptr))
    assert sorted(zip(rows, indices, sums, strict=True)) == sorted((*pair, total) for pair, total in expected.items())


# Ways in


def test_a_one_way_follow_weighs_what_its_follower_can_give(case, rng):
    voice = rng.uniform(0.1, 1, NODES)
    voice[::9] = 1e-30
    levels = np.array([0.1, 0.3, 1, 0.2, 0.2])
    expected = []
    for a, b in entries(case.ties.graph.pairs):
        weight = levels[case.kinds[a, b]]
        if not case.follows.has_edge(b, a):
            weight *= min(1, voice[a] / voice[b])
        if not case.follows.has_edge(a, b):
            weight *= min(1, voice[b] / voice[a])
        expected.append(weight)
    weights = np.zeros(len(expected), np.float32)
    weigh_ties(*case.ties.arrays, voice, levels, weights)
    np.testing.assert_allclose(weights, expected, rtol=1e-6, atol=1e-11)
    assert weights.min() >= 1e-13


def slowly_counted(case, members, sources, voice, bunches):
    """One group's row of counts."""
    row = np.zeros(COLUMNS)
    received = [(member, giver) for giver, member in case.follows.in_edges(members)]
    inner = [tie for tie in received if tie[1] in members]
    ways = [tie for tie in received if tie[1] in sources and tie[1] not in members]
    crossing = Counter(end for tie in ways if case.kinds[tie] in (SIDE, STRONG) for end in tie)
    for member, giver in ways:
        kind = case.kinds[member, giver]
        row[kind] += min(1, voice[giver] / voice[member]) if kind == FOLLOWER else 1
        if kind in (SIDE, STRONG):
            credit = min(1, bunches[member] / crossing[member], bunches[giver] / crossing[giver])
            row[LOOSE_SIDE if kind == SIDE else LOOSE_STRONG] += credit
    row[COVERED] = len({member for member, giver in ways if case.kinds[member, giver] == STRONG})
    row[INNER] = len(inner)
    row[INNER_STRONG] = sum(case.kinds[tie] == STRONG for tie in inner)
    return row


def test_ways_in_match_a_count_of_each_tie(case, rng):
    partition = rough_communities(case, rng)
    sources = rng.random(NODES) < 0.8
    voice = rng.uniform(0.1, 1, NODES)
    bunches = rng.choice([1, 2.5, 4], NODES).astype(np.float32)
    counts = np.zeros((partition.count, COLUMNS))
    count_ways(*case.ties.arrays, voice, partition.group, *partition.listing, sources, bunches, counts)
    expected = [slowly_counted(case, members, nodes_in(sources), voice, bunches) for members in sets_of(partition)]
    np.testing.assert_allclose(counts, expected, rtol=1e-6)
    assert counts[:, LOOSE_STRONG].sum() < counts[:, STRONG].sum()


def test_a_swarm_on_one_victim_counts_as_a_few_ways_in():
    network = nx.complete_graph(11)
    ties = case_of(network, [0]).ties
    swarm = Partition(np.array([-1] + [0] * 10, np.int32), 1)
    counts = WaysIn.of(ties, swarm, ties.reached).counts[0]
    assert counts[[BARE, SIDE, STRONG, COVERED, INNER]].tolist() == [0, 0, 10, 10, 90]
    assert counts[LOOSE_STRONG] == pytest.approx(4)


def slowly_accepted(case, accepted, loads, vote, order):
    accepted = set(accepted)
    while True:
        before = len(accepted)
        for node in order:
            support = vote * len(accepted.intersection(case.follows.predecessors(node)))
            others = case.reached.intersection(case.follows.successors(node)) - accepted
            if node in case.reached and support > sum(loads[other] for other in others):
                accepted.add(node)
        if len(accepted) == before:
            return accepted


@pytest.mark.parametrize("share", [0.2, 0.45])
def test_majority_reaches_one_fixed_point_in_any_order(case, rng, share):
    loads = rng.choice([1, 5], NODES)
    accepted = case.ties.reached & (rng.random(NODES) < share)
    start = nodes_in(accepted)
    accept_by_majority(*case.ties.arrays, case.ties.reached, loads, 5, accepted)
    found = nodes_in(accepted)
    assert found > start
    for _ in range(2):
        assert found == slowly_accepted(case, start, loads, 5, rng.permutation(NODES).tolist())
    accept_by_majority(*case.ties.arrays, case.ties.reached, loads, 5, accepted)
    assert nodes_in(accepted) == found


def slowly_peeled(follows, kept, fewest):
    while weak := {node for node in kept if len(kept.intersection(follows.successors(node))) < fewest}:
        kept = kept - weak
    return kept


@pytest.mark.parametrize("fewest", [1, 3, 5])
def test_peeling_leaves_those_who_follow_enough_of_each_other(case, rng, fewest):
    kept = rng.random(NODES) < 0.75
    start = nodes_in(kept)
    peel(*case.ties.arrays, fewest, kept)
    assert nodes_in(kept) == slowly_peeled(case.follows, start, fewest)
    if case.ties.graph.direction == "friends":
        assert nodes_in(kept) == set(nx.k_core(case.follows.subgraph(start).to_undirected(), fewest))


# The hierarchy


def levels_of(hierarchy):
    """Each level's groups as sets of accounts, with the ways into them."""
    group = np.arange(NODES)
    for level in hierarchy._levels:
        group = np.array([level.joined[below] if below >= 0 else -1 for below in group])
        yield sets_of(Partition(group, len(level.ways.sizes))), level.ways


def test_levels_are_nested_and_end_in_the_components(case):
    levels = [groups for groups, _ in levels_of(Hierarchy(case.ties))]
    for groups in levels:
        assert all(groups)
        assert sorted(node for members in groups for node in members) == sorted(case.reached)
    for finer, coarser in pairwise(levels):
        assert len(coarser) < len(finer)
    components = nx.weakly_connected_components(case.follows.subgraph(case.reached))
    assert sorted(map(sorted, levels[-1])) == sorted(map(sorted, components))
    assert len(levels) > 2


@pytest.mark.parametrize("threads", [1, 3])
def test_each_level_holds_what_a_fresh_count_gives(case, threads):
    ties = Ties(case.ties.graph, case.ties.trusted, case.ties.fake, threads)
    for groups, ways in levels_of(Hierarchy(ties)):
        expected = [slowly_counted(case, members, case.reached, ties.voice, ties.bunches) for members in groups]
        np.testing.assert_allclose(ways.counts, expected, rtol=1e-6)
        assert ways.sizes.tolist() == list(map(len, groups))


def slowly_closed(hierarchy, bar):
    """A closed group takes its members that have no group yet. If they are under half, its parts stay apart."""
    found = []
    placed = set()
    below = []
    for groups, ways in levels_of(hierarchy):
        for members, is_open, total in zip(groups, ways.are_enough(bar), ways.total, strict=True):
            if total > 0 and (is_open or len(members) < 10):
                continue
            left = members - placed
            found += [part & left for part in below] if 2 * len(left) < len(members) else [left]
            placed |= left
        below = groups
    return [members for members in found if members]


@pytest.mark.parametrize("bar", [Bar(0.02), Bar(0.1, relief=2), Bar(0.18, 3), Bar(0.9)])
def test_each_account_is_in_the_smallest_closed_group_that_holds_it(case, bar):
    hierarchy = Hierarchy(case.ties)
    found = sets_of(hierarchy.closed_groups(bar))
    assert sorted(map(sorted, found)) == sorted(map(sorted, slowly_closed(hierarchy, bar)))
    assert set().union(*found) == case.reached


def test_cliques_in_a_ring_are_the_closed_groups():
    ties = case_of(nx.ring_of_cliques(5, 20), [0]).ties
    found = sets_of(Hierarchy(ties).closed_groups(Bar(0.12)))
    assert sorted(map(sorted, found)) == np.arange(100).reshape(5, 20).tolist()


# Crowds


def slow_crowds(case, refused):
    core = slowly_peeled(case.follows, refused, 3)
    followed = {node for _, node in case.follows.out_edges(case.reached - core)}
    components = nx.strongly_connected_components(case.follows.subgraph(core))
    return [members for members in components if len(members) >= 20 and members & followed]


def blocks_case(seed):
    """Blocks around the smallest size of a crowd, which follow each other here and there. Node 0 follows most."""
    rng = np.random.default_rng(seed)
    sizes = [1, 19, 20, 21, 26, 35]
    chances = np.diag([0, 0.6, 0.6, 0.5, 0.3, 0.2]) + 0.0005
    network = nx.DiGraph(nx.stochastic_block_model(sizes, chances, seed=seed, directed=True).edges)
    network.add_edges_from([(0, 1), (0, 20), (0, 40), (0, 61), (62, 100)])
    network = nx.compose(nx.empty_graph(sum(sizes), nx.DiGraph), network)
    network.add_edges_from((int(rng.integers(1, 122)), leaf) for leaf in range(122, 126))
    return case_of(network, [0])


@pytest.mark.parametrize("make", [random_case, blocks_case])
def test_crowds_are_the_large_followed_components_of_the_core(make, seed, rng):
    case = make(seed)
    refused = case.ties.reached & (rng.random(len(case.follows)) < 0.98)
    refused[case.ties.trusted] = False
    found = sets_of(find_crowds(case.ties, refused))
    assert sorted(map(sorted, found)) == sorted(map(sorted, slow_crowds(case, nodes_in(refused))))
    assert list(map(len, found)) == sorted(map(len, found), reverse=True)
    assert found


@pytest.mark.parametrize(("size", "crowds"), [(19, 0), (20, 1)])
def test_a_crowd_needs_twenty_members_and_a_follower_outside_all_crowds(size, crowds):
    network = nx.empty_graph(1 + size, nx.DiGraph)
    network.add_edges_from(nx.complete_graph(range(1, 1 + size), nx.DiGraph).edges)
    network.add_edge(0, 1)
    ties = case_of(network, [0]).ties
    assert sets_of(find_crowds(ties, ties.hops > 0)) == [set(range(1, 21))] * crowds
    network.add_edges_from(nx.complete_graph(range(1 + size, 31 + size), nx.DiGraph).edges)
    network.add_edge(2, 1 + size)
    ties = case_of(network, [0]).ties
    assert sets_of(find_crowds(ties, ties.hops > 0)) == [set(range(1, 21))] * crowds


def test_each_reached_account_has_exactly_one_standing(case):
    standing = find_standing(case.ties)
    masks = standing.genuine, standing.doubted.group >= 0, standing.crowds.group >= 0, standing.behind_crowds
    assert np.sum(masks, axis=0).tolist() == [node in case.reached for node in range(NODES)]
    assert standing.genuine[case.ties.trusted].all()


# The trusted accounts' bonds


class Bond(NamedTuple):
    account: int
    group: int
    follows: int
    strong: int
    friends_elsewhere: int
    share: float
    like_a_member: bool


def slow_bonds(case, partition):
    friends = twins.friendships(case.follows)
    for account in case.ties.trusted.tolist():
        weights = {other: TIE_WEIGHTS[case.kinds[account, other]] for other in case.follows[account]}
        for number, members in enumerate(sets_of(partition)):
            if not (followed := members & set(weights)):
                continue
            inner = [case.kinds[tie] == STRONG for tie in case.follows.subgraph(members).edges]
            usual = sum(inner) / max(len(inner), 1)
            strong = sum(case.kinds[account, other] == STRONG for other in followed)
            yield Bond(
                account=account,
                group=number,
                follows=len(followed),
                strong=strong,
                friends_elsewhere=len(set(friends[account]) - members),
                share=sum(weights[other] for other in followed) / sum(weights.values()),
                like_a_member=strong + 1 >= 0.4 * usual * len(members & set(friends[account])),
            )


def votes_of(bonds):
    """Each group's shares from those who are like its members, and from the others."""
    members = defaultdict(float)
    outsiders = defaultdict(float)
    for bond in bonds:
        (members if bond.like_a_member else outsiders)[bond.group] += bond.share
    return members, outsiders


def test_bonds_match_each_trusted_accounts_own_follows(case, rng):
    # One trusted account also has bare ties into a group whose own ties are strong, as a victim would.
    network = case.follows.copy()
    clique = range(NODES, NODES + 12)
    network.add_edges_from(nx.complete_graph(clique, nx.DiGraph).edges)
    victim = int(case.ties.trusted[0])
    leaves = range(NODES + 12, NODES + 24)
    network.add_edges_from(twins.both_ways(*((victim, leaf) for leaf in leaves)))
    network = nx.compose(nx.empty_graph(NODES + 24, nx.DiGraph), network)
    rough = rough_communities(case, rng)
    partition = Partition(np.append(rough.group, np.full(24, rough.count - 1, np.int32)), rough.count)
    case = case_of(network, case.ties.trusted)
    ways = WaysIn.of(case.ties, partition, case.ties.reached)
    bonds = Bonds.of(case.ties, partition, ways)
    expected = list(slow_bonds(case, partition))
    np.testing.assert_allclose(np.column_stack([getattr(bonds, name) for name in Bond._fields]), expected)
    assert {bond.like_a_member for bond in expected} == {True, False}


def drawn_bonds(rng):
    """Bonds of six accounts with four groups, as rows and as columns, with values on both sides of each limit."""
    rows = []
    for account in range(6):
        follows = int(rng.integers(1, 50))
        row = Bond(
            account=account,
            group=int(rng.integers(4)),
            follows=follows,
            strong=int(rng.integers(follows + 1)),
            friends_elsewhere=int(rng.choice([0, 2, 3, 10, 30])),
            share=rng.random(),
            like_a_member=rng.random() < 0.6,
        )
        rows.append(row)
    return rows, Bonds(4, *map(np.array, zip(*rows, strict=True)))


def test_the_first_home_has_most_votes_from_members(rng):
    for _ in range(50):
        rows, bonds = drawn_bonds(rng)
        members, outsiders = votes_of(rows)
        votes = {}
        for group in {bond.group for bond in rows}:
            agreement = members[group] / (members[group] + outsiders[group])
            votes[group] = members[group] * agreement + 0.02 * outsiders[group]
        assert nodes_in(bonds.first_home()) == {max(votes, key=votes.get)}


def test_further_homes_hold_a_trusted_account_deep_inside_or_look_honest(rng):
    for _ in range(50):
        rows, bonds = drawn_bonds(rng)
        members, outsiders = votes_of(rows)
        accepted_followers = rng.integers(5, size=len(rows))
        looks_honest = rng.random(bonds.groups) < 0.5
        homes = set()
        for bond in rows:
            if not bond.like_a_member or bond.share < 0.5:
                continue
            outside = max(accepted_followers[bond.account], bond.friends_elsewhere)
            if outside <= max(2, bond.follows / 10) and members[bond.group] > outsiders[bond.group]:
                homes.add(bond.group)
            if (outside <= bond.follows / 2 or bond.strong >= 25) and looks_honest[bond.group]:
                homes.add(bond.group)
        assert nodes_in(bonds.further_homes(accepted_followers, looks_honest)) == homes
