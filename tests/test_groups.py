"""The parts that verdicts are made of, each against a slow version on sets and dictionaries."""

from collections import Counter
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
from trustwalk.ranking.groups import TIE_WEIGHTS, Hierarchy, _Level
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


def moved(case, weights, order, resolution, least_share, sweeps):
    csr = case.ties.graph.pairs
    group = np.arange(NODES, dtype=np.int32)
    listed = np.array(list(weights.values()), np.float32)
    move_nodes(csr.indptr, csr.indices, listed, volumes_of(weights), order, resolution, least_share, sweeps, group)
    return group


def slowly_moved(case, weights, order, resolution, least_share, sweeps):
    """Of equal gains, a node's own group wins, and then that of its lowest neighbour."""
    volumes = volumes_of(weights)
    group = np.arange(NODES)

    def pull(node, target):
        return sum(weights.get((node, other), 0) for other in nodes_in(group == target))

    def gain(node, target):
        members = nodes_in(group == target) - {node}
        return sum(weights.get((node, other), 0) - resolution * volumes[node] * volumes[other] for other in members)

    waiting = set(order)
    for node in order * sweeps:
        if node not in waiting:
            continue
        waiting.remove(node)
        neighbours = sorted(set(nx.all_neighbors(case.follows, node)) & set(order))
        pulls = {target: pull(node, target) for target in group[neighbours]}
        choices = [group[node], *(target for target in pulls if pulls[target] > least_share * max(pulls.values()))]
        best = choices[np.argmax([gain(node, target) for target in choices])]
        if best != group[node]:
            group[node] = best
            waiting |= {other for other in neighbours if group[other] != best}
    return group


@pytest.mark.parametrize("least_share", [0, 0.15, 0.5])
@pytest.mark.parametrize(("resolution", "sweeps"), [(2**-11, 1), (2**-11, 6), (2**-8, 6)])
def test_nodes_move_as_the_slow_rule_says(case, rng, resolution, least_share, sweeps):
    weights = whole_weights(case, rng)
    order = rng.permutation(NODES)[:85]
    group = moved(case, weights, order, resolution, least_share, sweeps)
    assert group.tolist() == slowly_moved(case, weights, order.tolist(), resolution, least_share, sweeps).tolist()
    assert len(set(group)) < 80
    for node in set(range(NODES)) - set(order):
        assert nodes_in(group == group[node]) == {node}


@pytest.mark.parametrize(
    ("strong_pull", "order", "joins"), [(7, [0, 1, 2], True), (8, [0, 1, 2], False), (8, [0, 1], True)]
)
def test_a_node_does_not_settle_for_a_weak_pull(strong_pull, order, joins):
    # Node 0 is tied to 1, and more strongly to 2, which is too large to join. Only node 0 can move.
    indptr = np.array([0, 2, 2, 2])
    indices = np.array([1, 2], np.int32)
    weights = np.array([2, strong_pull], np.float32)
    volumes = np.array([1.0, 1, 100])
    group = np.arange(3, dtype=np.int32)
    move_nodes(indptr, indices, weights, volumes, np.array(order), 1.0, 0.25, 1, group)
    assert group.tolist() == [1 if joins else 0, 1, 2]


@pytest.mark.parametrize("least_share", [0, 0.15])
def test_no_sweep_lowers_modularity(case, rng, least_share):
    weights = whole_weights(case, rng)
    network = nx.empty_graph(NODES)
    network.add_weighted_edges_from((a, b, weight) for (a, b), weight in weights.items())
    order = rng.permutation(NODES)
    fineness = rng.choice([1, 2, 8])
    found = []
    for sweeps in range(6):
        group = moved(case, weights, order, fineness / sum(weights.values()), least_share, sweeps)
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


def ways_into_one(size, received, *, bare=0, side=0, strong=0, one_way=0, covered=0, loose=1):
    """A group whose members receive so many ties in all. A share `loose` of its ways in circles are not bunched."""
    counts = np.zeros((1, COLUMNS))
    counts[0, [BARE, SIDE, STRONG, FOLLOWER, COVERED]] = bare, side, strong, one_way, covered
    counts[0, [LOOSE_SIDE, LOOSE_STRONG]] = loose * side, loose * strong
    counts[0, INNER] = received - bare - side - strong - one_way
    return WaysIn(np.array([size]), counts)


# Each has a bar, a size, the ties received, a kind of way in, the fewest of that kind that do, and any other ways.
FEWEST_WAYS = {
    "an eighth of the ties": (Bar(1 / 8), 100, 2000, "bare", 250, {}),
    "one-way follows count as bare": (Bar(1 / 8), 100, 2000, "one_way", 250, {}),
    "side ties need 8%": (Bar(1 / 8), 100, 2010, "side", 161, {}),
    "strong ties need 4%": (Bar(1 / 8), 100, 2010, "strong", 81, {}),
    "bunched side ties count as bare": (Bar(1 / 8), 100, 2000, "side", 250, {"loose": 0}),
    "bunched strong ties count as bare": (Bar(1 / 8), 100, 2000, "strong", 250, {"loose": 0}),
    "kinds add up": (Bar(1 / 8), 100, 2004, "bare", 126, {"side": 40, "strong": 20}),
    "side ties need no more than a low bar": (Bar(1 / 32), 100, 2000, "side", 63, {}),
    "strong ties need no more than a low bar": (Bar(1 / 32), 100, 2000, "strong", 63, {}),
    "only 22 ties a member count": (Bar(1 / 8), 100, 9000, "bare", 275, {}),
    "16 ties a member get no relief": (Bar(1 / 8), 100, 1600, "bare", 200, {}),
    "8 ties a member halve the bar": (Bar(1 / 8), 100, 800, "bare", 50, {}),
    "or quarter it": (Bar(1 / 8, relief=2), 100, 800, "bare", 25, {}),
    "relief ends at 0.3": (Bar(1 / 8), 1000, 2010, "bare", 76, {}),
    "a margin of 5 adds half for 100": (Bar(1 / 8, 5), 100, 2000, "bare", 375, {}),
    "the margin stops growing under 20": (Bar(1 / 8, 3), 10, 200, "bare", 42, {}),
    "85% have a strong way in": (Bar(1 / 8), 100, 2000, "covered", 85, {"strong": 85, "loose": 0}),
    "a lone account needs one": (Bar(1 / 8), 1, 1, "bare", 1, {}),
}


@pytest.mark.parametrize("name", FEWEST_WAYS)
def test_the_fewest_ways_in_that_are_enough(name):
    bar, size, received, kind, fewest, others = FEWEST_WAYS[name]
    assert ways_into_one(size, received, **{kind: fewest}, **others).are_enough(bar).tolist() == [True]
    assert ways_into_one(size, received, **{kind: fewest - 1}, **others).are_enough(bar).tolist() == [False]


def test_a_group_with_no_ties_at_all_is_closed():
    ways = ways_into_one(1, 0)
    assert not ways.are_enough(Bar(0.1)).any()
    assert not ways.look_honest(Bar(0.1)).any()


@pytest.mark.parametrize(
    ("honest", "not_honest"),
    [
        ({"strong": 15, "bare": 85}, {"strong": 14, "bare": 86}),
        ({"strong": 15, "one_way": 85}, {"strong": 15, "one_way": 86}),
        ({"side": 6, "bare": 6}, {"side": 6, "bare": 7}),
        ({"side": 66}, {"side": 67}),
        ({"side": 95, "strong": 5}, {"side": 96, "strong": 4}),
        ({"strong": 1}, {}),
    ],
    ids=str,
)
def test_too_few_ways_in_look_honest_if_enough_of_them_are_in_circles(honest, not_honest):
    bar = Bar(1 / 8)
    assert not ways_into_one(1000, 20_000, **honest).are_enough(bar).any()
    assert ways_into_one(1000, 20_000, **honest).look_honest(bar).tolist() == [True]
    assert ways_into_one(1000, 20_000, **not_honest).look_honest(bar).tolist() == [False]


@pytest.mark.parametrize(("bare", "honest"), [(249, False), (250, True)])
def test_bare_ways_in_look_honest_only_if_they_are_enough(bare, honest):
    assert ways_into_one(100, 2000, bare=bare).look_honest(Bar(1 / 8)).tolist() == [honest]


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


@pytest.mark.parametrize("most", [12, 24, 60])
def test_bare_communities_are_found_at_any_level(case, most):
    hierarchy = Hierarchy(case.ties)
    expected = set()
    for groups, _ in levels_of(hierarchy):
        for members in groups:
            row = slowly_counted(case, members, case.reached, case.ties.voice, case.ties.bunches)
            total = row[BARE] + row[SIDE] + row[STRONG] + row[FOLLOWER]
            if 10 <= len(members) <= most and row[INNER] >= total and row[BARE] >= 0.6 * total:
                expected |= members
    assert nodes_in(hierarchy.in_bare_communities(most)) == expected


@pytest.mark.parametrize(("size", "most", "found"), [(9, 15, 0), (10, 15, 50), (20, 20, 100), (20, 19, 0)])
def test_cliques_in_a_ring_are_bare_communities_within_the_sizes(size, most, found):
    ties = case_of(nx.ring_of_cliques(5, size), [0]).ties
    assert nodes_in(Hierarchy(ties).in_bare_communities(most)) == set(range(found))


@pytest.mark.parametrize(("received", "bare", "found"), [(200, 60, 20), (199, 60, 0), (200, 59, 0)])
def test_a_bare_community_holds_half_its_ties_and_most_ways_in_are_bare(received, bare, found):
    # One group of 20 with 100 ways in, and an account that trust does not reach.
    ways = ways_into_one(20, received, bare=bare, side=100 - bare)
    hierarchy = Hierarchy.__new__(Hierarchy)
    hierarchy._levels = [_Level(np.array([0] * 20 + [-1], np.int32), ways)]
    assert nodes_in(hierarchy.in_bare_communities(20)) == set(range(found))


# Crowds


def slow_crowds(case, refused):
    honest = case.reached - refused
    drawn_in = set()
    for node in refused:
        follows = refused.intersection(case.follows.successors(node))
        honest_followers = honest.intersection(case.follows.predecessors(node))
        if len(follows) > 1.5 * len(honest_followers):
            drawn_in.add(node)
    core = slowly_peeled(case.follows, drawn_in, 3)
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


@pytest.mark.parametrize(
    ("follows", "followers", "member"), [(2, 0, False), (3, 1, True), (3, 2, False), (15, 10, False), (16, 10, True)]
)
def test_a_member_follows_half_again_as_many_of_its_crowd_as_it_has_honest_followers(follows, followers, member):
    # Node 0 is trusted, 1 to 25 are a crowd that all follow node 26, and 27 to 36 are honest. Nobody follows 37.
    network = nx.empty_graph(38, nx.DiGraph)
    network.add_edges_from(nx.complete_graph(range(1, 26), nx.DiGraph).edges)
    network.add_edges_from((0, other) for other in [1, *range(27, 37)])
    network.add_edges_from((other, 26) for other in [*range(1, 26), *range(27, 27 + followers), 37])
    network.add_edges_from((26, other) for other in range(1, 1 + follows))
    refused = np.isin(np.arange(38), range(1, 27))
    assert sets_of(find_crowds(case_of(network, [0]).ties, refused)) == [set(range(1, 27 if member else 26))]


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
    say: int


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
                like_a_member=strong + 1 >= 0.4 * (usual - 0.1) * len(members & set(friends[account])),
                say=min(len(case.follows[account]), 50),
            )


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


@pytest.mark.parametrize(
    ("usual", "friends", "like_a_member", "say"),
    [
        (100, 2, True, 2),
        (100, 3, False, 3),
        (20, 24, True, 24),
        (20, 26, False, 26),
        (15, 49, True, 49),
        (15, 51, False, 50),
        (10, 300, True, 50),
    ],
)
def test_bare_friends_make_a_member_only_where_strong_ties_are_rare(usual, friends, like_a_member, say):
    ties = case_of(nx.star_graph(friends), [0]).ties
    partition = Partition(np.array([-1] + [0] * friends, np.int32), 1)
    counts = np.zeros((1, COLUMNS))
    counts[0, [INNER, INNER_STRONG]] = 100, usual
    bonds = Bonds.of(ties, partition, WaysIn(partition.sizes, counts))
    assert bonds.like_a_member.tolist() == [like_a_member]
    assert bonds.say.tolist() == [say]


def bonds_of(rows, sizes, totals=0):
    """The rows as columns, with groups of these sizes that have so many ways in."""
    counts = np.zeros((len(sizes), COLUMNS))
    counts[:, BARE] = totals
    columns = dict(zip(Bond._fields, map(np.array, zip(*rows, strict=True)), strict=True))
    return Bonds(ways=WaysIn(np.array(sizes), counts), **columns)


def bond(**changes):
    """By default, an account with all its twenty follows in group 0, and no circle."""
    plain = Bond(account=0, group=0, follows=20, strong=0, friends_elsewhere=0, share=1.0, like_a_member=True, say=20)
    return plain._replace(**changes)


def drawn_bonds(rng):
    """Bonds of six accounts with four groups, as rows and as columns, with values on both sides of each limit."""
    rows = []
    for account in range(6):
        follows = int(rng.choice([1, 4, 7, 8, 19, 20, 29, 30, 49]))
        row = Bond(
            account=account,
            group=int(rng.integers(4)),
            follows=follows,
            strong=min(follows, int(rng.choice([0, 4, 5, 24, 25]))),
            friends_elsewhere=int(rng.choice([0, 2, 3, 10, 30])),
            share=rng.random(),
            like_a_member=rng.random() < 0.6,
            say=int(rng.integers(follows, 51)),
        )
        rows.append(row)
    return rows, bonds_of(rows, rng.choice([12, 60, 61, 90, 500], 4), rng.choice([5, 29, 30, 45, 200], 4))


def slow_votes(rows):
    """Members vote as far as the others agree with them, and the others count for a fiftieth."""
    votes = {}
    for group in {row.group for row in rows}:
        members = sum(row.share * row.say for row in rows if row.group == group and row.like_a_member)
        outsiders = sum(row.share * row.say for row in rows if row.group == group and not row.like_a_member)
        agreement = members / (members + outsiders)
        votes[group] = members * agreement + 0.02 * outsiders
    return votes


def test_the_first_home_has_most_votes_from_members(rng):
    for _ in range(50):
        rows, bonds = drawn_bonds(rng)
        votes = slow_votes(rows)
        assert nodes_in(bonds.first_home()) == {max(votes, key=votes.get)}


@pytest.mark.parametrize(("share", "home"), [(0.99, 1), (1.01, 0)])
def test_an_outsider_has_a_fiftieth_of_a_vote(share, home):
    rows = [bond(share=share / 2, say=2), bond(account=1, group=1, like_a_member=False, say=50)]
    assert nodes_in(bonds_of(rows, [10, 10]).first_home()) == {home}


def test_trusted_accounts_that_follow_nobody_have_no_home_and_no_rival():
    network = nx.DiGraph([(0, 1), (2, 1)])
    ties = case_of(network, [1]).ties
    partition = Partition(np.array([0, 1, 1], np.int32), 2)
    bonds = Bonds.of(ties, partition, WaysIn.of(ties, partition, ties.reached))
    assert not bonds.first_home().any()
    assert not bonds.rivals().any()


def test_rivals_are_larger_than_the_first_home_and_close_in_votes(rng):
    found = set()
    for _ in range(50):
        rows, bonds = drawn_bonds(rng)
        votes = slow_votes(rows)
        home = max(votes, key=votes.get)
        sizes = bonds.ways.sizes
        rivals = {group for group in votes if votes[group] > 0.4 * votes[home] and sizes[group] > sizes[home]}
        assert nodes_in(bonds.rivals()) == rivals
        found |= rivals
    assert found


@pytest.mark.parametrize(("say", "size", "rivals"), [(21, 101, {1}), (20, 101, set()), (21, 100, set())])
def test_a_rival_needs_over_two_fifths_of_the_votes_and_more_members(say, size, rivals):
    rows = [bond(say=50), bond(account=1, group=1, say=say)]
    assert nodes_in(bonds_of(rows, [100, size]).rivals()) == rivals


def is_at_home(row):
    return row.like_a_member and row.share >= 0.5


def slowly_held_from_inside(rows, outside, needed):
    """Of one group's rows. `outside` has each account's ties to other places."""
    at_home = [row for row in rows if is_at_home(row)]
    visitors = [row for row in rows if not is_at_home(row)]
    if sum(row.share for row in visitors) > 0.3 * sum(row.share for row in at_home):
        return False
    inside = [row for row in at_home if outside[row.account] <= max(2, row.follows / 10)]
    return any(row.strong >= 5 for row in inside) or sum(min(row.follows / 8, 1) ** 2 for row in inside) > needed


def slowly_held_from_the_edge(rows, outside, needed, size, total):
    holders = [row for row in rows if is_at_home(row) and (outside[row.account] <= row.follows / 2 or row.strong >= 25)]
    if not holders:
        return False
    own_ways = sum(row.follows for row in holders)
    return size <= 3 * own_ways or (total >= 1.5 * own_ways and len(holders) > needed)


def test_further_homes_hold_a_trusted_account_deep_inside_or_look_honest(rng):
    seen = set()
    for _ in range(200):
        rows, bonds = drawn_bonds(rng)
        accepted_followers = rng.integers(5, size=len(rows))
        looks_honest = rng.random(4) < 0.5
        needed = rng.choice([0, 0.25, 0.8, 1, 1.5], 4)
        outside = {row.account: max(accepted_followers[row.account], row.friends_elsewhere) for row in rows}
        homes = set()
        for group, (size, total) in enumerate(zip(bonds.ways.sizes, bonds.ways.total, strict=True)):
            own = [row for row in rows if row.group == group]
            inside = slowly_held_from_inside(own, outside, needed[group])
            edge = looks_honest[group] and slowly_held_from_the_edge(own, outside, needed[group], size, total)
            seen.add((inside, edge))
            if inside or edge:
                homes.add(group)
        assert nodes_in(bonds.further_homes(accepted_followers, looks_honest, needed)) == homes
    assert len(seen) == 4


def is_home(*others, size=1000, total=0, honest=False, needed=0.5, followers=0, **changes):
    """Say whether a group is a further home, given one account's bond with it and perhaps others."""
    rows = [bond(**changes), *others]
    bonds = bonds_of(rows, [size], total)
    (home,) = bonds.further_homes(np.full(len(rows), followers), np.array([honest]), np.array([needed]))
    return home


@pytest.mark.parametrize(
    ("given", "name", "held", "not_held"),
    [
        ({}, "like_a_member", True, False),
        ({}, "share", 0.5, 0.49),
        ({"follows": 10}, "friends_elsewhere", 2, 3),
        ({"follows": 10}, "followers", 2, 3),
        ({"friends_elsewhere": 4}, "follows", 40, 39),
        ({}, "needed", 0.99, 1),
        ({"follows": 4}, "needed", 0.24, 0.25),
        ({"needed": 0.99}, "follows", 8, 7),
        ({"needed": 9}, "strong", 5, 4),
    ],
    ids=str,
)
def test_each_limit_of_a_home_held_from_inside(given, name, held, not_held):
    assert is_home(**given, **{name: held})
    assert not is_home(**given, **{name: not_held})


@pytest.mark.parametrize("strong", [0, 5])
def test_a_home_is_contested_by_trusted_accounts_that_only_touch_it(strong):
    assert is_home(bond(account=1, share=0.3), strong=strong)
    assert not is_home(bond(account=1, share=0.31), strong=strong)


@pytest.mark.parametrize(
    ("given", "name", "held", "not_held"),
    [
        ({"size": 60}, "honest", True, False),
        ({"size": 60}, "like_a_member", True, False),
        ({"size": 60}, "share", 0.5, 0.49),
        ({"size": 60}, "friends_elsewhere", 10, 11),
        ({"size": 60, "follows": 30, "friends_elsewhere": 99}, "strong", 25, 24),
        ({"needed": 9}, "size", 60, 61),
        ({}, "total", 30, 29),
        ({"total": 30}, "needed", 0.99, 1),
    ],
    ids=str,
)
def test_each_limit_of_a_home_held_from_the_edge(given, name, held, not_held):
    given = {"honest": True, "friends_elsewhere": 10} | given
    assert is_home(**given | {name: held})
    assert not is_home(**given | {name: not_held})
