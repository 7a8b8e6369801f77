"""The groups that trusted accounts vouch for, against slow versions and on both sides of each limit."""

from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
import twins
from rankings import NODES, SEEDS, case_of, nodes_in, random_case, rough_communities, sets_of

from trustwalk.kernels.circles import BARE, STRONG
from trustwalk.kernels.ways import COLUMNS, INNER, INNER_STRONG
from trustwalk.ranking.groups import TIE_WEIGHTS
from trustwalk.ranking.homes import Bonds, FairShare
from trustwalk.ranking.ways import Partition, WaysIn


@pytest.fixture(params=SEEDS)
def seed(request):
    return request.param


@pytest.fixture
def rng(seed):
    return np.random.default_rng([seed, 1])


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


def test_bonds_match_each_trusted_accounts_own_follows(seed, rng):
    case = random_case(seed)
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


def bonds_of(rows, sizes, totals=0, inner=0):
    """The rows as columns, with groups of these sizes that have so many ways in and inner ties."""
    counts = np.zeros((len(sizes), COLUMNS))
    counts[:, BARE] = totals
    counts[:, INNER] = inner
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
            friends_elsewhere=int(rng.choice([0, 1, 2, 3, 10, 30])),
            share=rng.random(),
            like_a_member=rng.random() < 0.6,
            say=int(rng.integers(follows, 51)),
        )
        rows.append(row)
    sizes = rng.choice([12, 60, 61, 90, 500], 4)
    totals = rng.choice([5, 29, 30, 39, 45, 200], 4)
    inner = rng.choice([0, 250, 800, 1000, 1500], 4)
    return rows, bonds_of(rows, sizes, totals, inner)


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


@pytest.mark.parametrize(("says", "homes"), [((1, 1), 0), ((2, 2), 0), ((3, 3), 1), ((2, 1), 1)])
def test_a_toss_up_between_two_votes_or_fewer_gives_no_first_home(says, homes):
    rows = [bond(account=number, group=number, say=say) for number, say in enumerate(says)]
    assert bonds_of(rows, [10, 10]).first_home().sum() == homes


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


def is_contested(rows):
    at_home = sum(row.share for row in rows if is_at_home(row))
    return sum(row.share for row in rows if not is_at_home(row)) > 0.3 * at_home


def slowly_held_from_inside(rows, outside, fair, size, inner):
    """Of one group's rows. `outside` has each account's ties to other places."""
    if is_contested(rows):
        return False
    inside = [row for row in rows if is_at_home(row) and outside[row.account] <= max(1, row.follows / 10)]
    accounts = sum(fair.accounts for row in inside if row.strong >= 5)
    ties = sum(fair.ties * min(row.follows / 8, 1) ** 2 for row in inside)
    return accounts > size or ties > inner


def slowly_held_from_the_edge(rows, outside, fair, size, inner, total):
    holders = [row for row in rows if is_at_home(row) and (outside[row.account] <= row.follows / 2 or row.strong >= 25)]
    if not holders:
        return False
    own_ways = sum(row.follows for row in holders)
    if size <= 3 * own_ways:
        return True
    other_ways = total - own_ways
    seconded = other_ways >= 10 or other_ways >= own_ways / 2
    return seconded and (len(holders) > size / fair.accounts or len(holders) > inner / fair.ties)


def test_further_homes_hold_a_trusted_account_deep_inside_or_look_honest(rng):
    seen = set()
    for _ in range(200):
        rows, bonds = drawn_bonds(rng)
        accepted_followers = rng.integers(4, size=len(rows))
        looks_honest = rng.random(4) < 0.5
        fair = FairShare(ties=rng.choice([100, 1000]), accounts=rng.choice([30, 61, 1000]))
        outside = {row.account: max(accepted_followers[row.account], row.friends_elsewhere) for row in rows}
        homes = set()
        ways = bonds.ways
        for group, (size, inner, total) in enumerate(zip(ways.sizes, ways.inner, ways.total, strict=True)):
            own = [row for row in rows if row.group == group]
            inside = slowly_held_from_inside(own, outside, fair, size, inner)
            edge = looks_honest[group] and slowly_held_from_the_edge(own, outside, fair, size, inner, total)
            seen.add((inside, edge))
            if inside or edge:
                homes.add(group)
        assert nodes_in(bonds.further_homes(accepted_followers, looks_honest, fair)) == homes
    assert len(seen) == 4


def is_home(*others, size=1000, inner=500, total=0, honest=False, followers=0, **changes):
    """Say whether a group is a further home, if each trusted account vouches for 1,000 ties or accounts."""
    rows = [bond(**changes), *others]
    bonds = bonds_of(rows, [size], total, inner)
    (home,) = bonds.further_homes(np.full(len(rows), followers), np.array([honest]), FairShare(1000, 1000))
    return home


@pytest.mark.parametrize(
    ("given", "name", "held", "not_held"),
    [
        ({}, "like_a_member", True, False),
        ({}, "share", 0.5, 0.49),
        ({"follows": 8}, "friends_elsewhere", 1, 2),
        ({"follows": 8}, "followers", 1, 2),
        ({"friends_elsewhere": 2}, "follows", 20, 19),
        ({"friends_elsewhere": 4}, "follows", 40, 39),
        ({}, "inner", 999, 1000),
        ({"follows": 4}, "inner", 249, 250),
        ({"inner": 999}, "follows", 8, 7),
        ({"inner": 9000, "size": 999}, "strong", 5, 4),
        ({"inner": 9000, "strong": 5}, "size", 999, 1000),
    ],
    ids=str,
)
def test_each_limit_of_a_home_held_from_inside(given, name, held, not_held):
    assert is_home(**given, **{name: held})
    assert not is_home(**given, **{name: not_held})


@pytest.mark.parametrize("given", [{}, {"strong": 5, "size": 999, "inner": 9000}], ids=["by ties", "by a circle"])
def test_a_home_is_contested_by_trusted_accounts_that_only_touch_it(given):
    assert is_home(bond(account=1, share=0.3), **given)
    assert not is_home(bond(account=1, share=0.31), **given)


def test_the_fair_shares_of_two_trusted_accounts_add_up():
    other = bond(account=1, strong=5)
    assert is_home(other, size=9000, inner=1999)
    assert not is_home(other, size=9000, inner=2000)
    assert is_home(other, strong=5, size=1999, inner=9000)
    assert not is_home(other, strong=5, size=2000, inner=9000)


@pytest.mark.parametrize(
    ("given", "name", "held", "not_held"),
    [
        ({"size": 60}, "honest", True, False),
        ({"size": 60}, "like_a_member", True, False),
        ({"size": 60}, "share", 0.5, 0.49),
        ({"size": 60}, "friends_elsewhere", 10, 11),
        ({"size": 60, "follows": 30, "friends_elsewhere": 99}, "strong", 25, 24),
        ({"inner": 9000}, "size", 60, 61),
        ({"follows": 10, "friends_elsewhere": 5}, "total", 15, 14),
        ({}, "total", 30, 29),
        ({"follows": 40}, "total", 50, 49),
        ({"total": 30}, "inner", 999, 1000),
        ({"total": 30, "inner": 9000}, "size", 999, 1000),
    ],
    ids=str,
)
def test_each_limit_of_a_home_held_from_the_edge(given, name, held, not_held):
    given = {"honest": True, "friends_elsewhere": 10} | given
    assert is_home(**given | {name: held})
    assert not is_home(**given | {name: not_held})


def test_a_group_is_lived_in_by_a_settled_member_unless_it_is_contested(rng):
    found = set()
    for _ in range(50):
        rows, bonds = drawn_bonds(rng)
        settled = {row.group for row in rows if row.like_a_member and row.follows >= 8 and row.share >= 0.75}
        expected = {group for group in settled if not is_contested([row for row in rows if row.group == group])}
        assert nodes_in(bonds.lived_in()) == expected
        found |= expected
    assert found


@pytest.mark.parametrize(
    ("lived_in", "not_lived_in"),
    [
        ([bond()], [bond(like_a_member=False)]),
        ([bond(follows=8)], [bond(follows=7)]),
        ([bond(share=0.75)], [bond(share=0.74)]),
        ([bond(), bond(account=1, share=0.3)], [bond(), bond(account=1, share=0.31)]),
    ],
    ids=["member", "follows", "share", "contested"],
)
def test_each_limit_of_a_group_that_is_lived_in(lived_in, not_lived_in):
    assert bonds_of(lived_in, [10**6]).lived_in().tolist() == [True]
    assert bonds_of(not_lived_in, [10**6]).lived_in().tolist() == [False]


# Fair shares


@pytest.mark.parametrize(
    ("trusted", "accepted", "ties", "accounts"),
    [
        ([10], 2000, 12_000, 6000),
        ([10, 20, 30], 2000, 4000, 2000),
        ([10, 20, 30], 1001, 2002, 1001),
        ([10, 20, 30], 999, 1998, 1000),
        ([10, 20, 2500], 2000, 6000, 3000),
        ([0, 10], 2000, 8000, 4000),
        ([0], 2000, 12_000, 6000),
        ([2500], 0, 0, 1000),
    ],
    ids=[
        "three times all there is",
        "split between the trusted",
        "just over the least",
        "at least a thousand accounts",
        "an account elsewhere takes no part",
        "one with half its ties there takes half a part",
        "never under one part in all",
        "nothing accepted",
    ],
)
def test_a_fair_share_is_three_times_what_each_trusted_account_stands_for(trusted, accepted, ties, accounts):
    ring = case_of(nx.cycle_graph(3000), trusted).ties
    fair = FairShare.among(ring, np.arange(3000) < accepted)
    assert (fair.ties, fair.accounts) == pytest.approx((ties, accounts))


def test_a_fair_share_of_ties_counts_the_follows_that_the_accepted_receive():
    network = nx.DiGraph([(0, 1), (2, 1), (3, 1), (1, 2)])
    fair = FairShare.among(case_of(network, [0]).ties, np.arange(4) < 2)
    assert fair == FairShare(ties=3 * 3, accounts=1000)
