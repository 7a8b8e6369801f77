"""The parts that verdicts are made of, each against a slow version on sets and dictionaries."""

from collections import Counter
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from rankings import NODES, SEEDS, case_of, nodes_in, random_case, rough_communities, sets_of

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
from trustwalk.ranking.acceptance import _lead_no_further
from trustwalk.ranking.crowds import find_crowds
from trustwalk.ranking.groups import Hierarchy, _Level
from trustwalk.ranking.standing import find_standing
from trustwalk.ranking.ties import Ties
from trustwalk.ranking.ways import Bar, Partition, WaysIn


@pytest.fixture(params=SEEDS)
def seed(request):
    return request.param


@pytest.fixture
def case(seed):
    return random_case(seed)


@pytest.fixture
def rng(seed):
    return np.random.default_rng([seed, 1])


def entries(csr):
    return list(zip(csr.sources().tolist(), csr.indices.tolist(), strict=True))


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


@pytest.mark.parametrize(
    ("inward", "onward", "passes"), [(1, 1, True), (1, 2, False), (99, 99, True), (99, 100, False), (100, 120, True)]
)
def test_a_group_with_under_a_hundred_ways_in_must_not_lead_on_by_more(inward, onward, passes):
    # Node 0 is accepted. The group is a ring of nodes 1 to 120, which all follow it back.
    ring = range(1, 121)
    network = nx.empty_graph(241, nx.DiGraph)
    nx.add_cycle(network, ring)
    network.add_edges_from((member, 0) for member in ring)
    network.add_edges_from((0, member) for member in ring[:inward])
    network.add_edges_from((member, member + 120) for member in ring[:onward])
    ties = case_of(network, [0]).ties
    partition = Partition(np.repeat(np.arange(3, dtype=np.int32), [1, 120, 120]), 3)
    accepted = partition.group == 0
    ways = WaysIn.of(ties, partition.keeping(~accepted), accepted)
    assert _lead_no_further(ties, partition, accepted, ways)[1] == passes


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
        if len(follows) > 2 * len(honest_followers):
            drawn_in.add(node)
    core = slowly_peeled(case.follows, drawn_in, 2)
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
    ("follows", "followers", "member"),
    [(1, 0, False), (2, 0, True), (2, 1, False), (3, 1, True), (20, 10, False), (21, 10, True)],
)
def test_a_member_follows_two_of_its_crowd_and_over_two_for_each_honest_follower(follows, followers, member):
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
