"""Verdicts, reasons and advice as a user meets them, from the library and from the command."""

import csv
import io
import json
import math
from collections import Counter
from html.parser import HTMLParser
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
import twins

import trustwalk as tw
from trustwalk.markov.draws import draw
from trustwalk.ranking.attacks import ATTACKS
from trustwalk.ranking.rank import BASELINES, METHODS

HONEST = 1200
TRUSTED = list(range(100, 1100, 50))
ALLOWED = ("trusted", "genuine")


@pytest.fixture(scope="module")
def knit():
    """A well-knit honest network. Copy it before adding to it."""
    return nx.freeze(nx.powerlaw_cluster_graph(HONEST, 8, 0.7, seed=0))


@pytest.fixture(scope="module")
def knit_graph(knit):
    return tw.Graph.from_networkx(knit)


def shuffled(graph, seed=0):
    """The same accounts and links in another order, so that fakes do not come last and side by side."""
    order = np.random.default_rng(seed).permutation(graph.node_count)
    place = np.argsort(order)
    labels = tw.Graph.from_edges([], edges="friends", nodes=graph.labels.take(order)).labels
    ends = place[graph.follows.sources()], place[graph.follows.indices]
    return tw.Graph.from_nodes(labels, *ends, edges=graph.direction)


def rank(network, trusted=TRUSTED, **options):
    graph = network if isinstance(network, tw.Graph) else tw.Graph.from_networkx(network)
    return tw.rank_accounts(shuffled(graph), trusted=trusted, **{"seed": 0} | options)


def column(ranking, name):
    table = ranking.to_dict()
    return dict(zip(table["node"], table[name], strict=True))


def tally(ranking, accounts, name="verdict"):
    values = column(ranking, name)
    return Counter(values[account] for account in accounts)


def admitted(ranking, accounts):
    return len(set(ranking.allowed()) & set(accounts))


def add_crowd(network, name, size, givers, links=5):
    """Add fakes on a ring, and a way in from each of `givers` to a different fake. Return the fakes."""
    fakes = [f"{name}{number}" for number in range(size)]
    for number, step in product(range(size), range(1, links + 1)):
        network.add_edge(fakes[number], fakes[(number + step) % size])
        network.add_edge(fakes[(number + step) % size], fakes[number])
    network.add_edges_from(zip(givers, fakes[::7], strict=False))
    return fakes


@pytest.fixture
def command(run, file, tmp_path):
    """Run `sybil rank` on a network."""

    def call(network, *options, trusted=TRUSTED):
        header = ("follower", "followee") if network.is_directed() else ("user", "friend")
        with (tmp_path / "graph.csv").open("w", newline="", encoding="utf-8") as out:
            csv.writer(out).writerows([header, *network.edges])
        listed = file(" / ".join(map(str, trusted)), "trusted.txt")
        ran = run("sybil", "rank", "graph.csv", "--trusted", listed, "--seed", 0, *options)
        assert ran.code == 0, ran.err
        return ran

    return call


def rows_of(ran):
    return {row["node"]: row for row in csv.DictReader(io.StringIO(ran.out))}


# No fakes


@pytest.mark.parametrize("trusted", [TRUSTED, range(10), [700, 800, 900], [1199]], ids=["some", "hubs", "three", "one"])
def test_nobody_is_suspect_in_a_well_knit_graph(knit, trusted):
    summary = rank(knit, trusted).summary()
    assert summary["verdicts"]["suspect"] == 0
    assert summary["verdicts"]["unknown"] <= 0.01 * HONEST
    assert (summary["crowds"], summary["warning"], summary["cut"]) == ([], None, None)


@pytest.mark.parametrize("attack", ["near", "crowd"])
def test_no_verdict_depends_on_the_seed_or_the_threads(social, attack):
    planted = tw.plant_fakes(social, attack)
    first = rank(planted.graph, planted.trusted, seed=0, threads=1)
    for seed, threads in (0, 3), (1, 1), (2, 2):
        other = rank(planted.graph, planted.trusted, seed=seed, threads=threads)
        for name in "verdict", "reason", "crowd":
            assert column(other, name) == column(first, name)
        assert np.array_equal(other.score, first.score) == (seed == 0)


# Attacks


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("attack", [attack for attack in ATTACKS if attack not in ("lone", "knot")])
def test_an_attack_admits_few_fakes_and_costs_few_honest_accounts(knit_graph, attack, seed):
    planted = tw.plant_fakes(knit_graph, attack, seed=seed)
    ranking = rank(planted.graph, planted.trusted)
    assert admitted(ranking, planted.fake) <= min(0.1 * len(planted.fake), planted.attack_edges)
    assert admitted(ranking, range(HONEST)) >= 0.94 * HONEST
    assert tally(ranking, range(HONEST))["suspect"] <= 0.01 * HONEST


@pytest.mark.parametrize("seed", range(3))
def test_knots_are_not_genuine(knit_graph, seed):
    planted = tw.plant_fakes(knit_graph, "knot", seed=seed)
    ranking = rank(planted.graph, planted.trusted)
    assert admitted(ranking, planted.fake) <= 0.05 * len(planted.fake)
    assert admitted(ranking, range(HONEST)) >= 0.94 * HONEST


def test_lone_fakes_cast_no_doubt_on_their_victims(knit_graph):
    planted = tw.plant_fakes(knit_graph, "lone")
    ranking = rank(planted.graph, planted.trusted)
    assert admitted(ranking, range(HONEST)) == HONEST
    assert ranking.summary()["crowds"] == []


@pytest.mark.parametrize("attack", ["flood", "near", "crowd"])
def test_more_fakes_on_the_same_attack_edges_gain_nothing(knit, knit_graph, attack):
    clean = rank(knit)
    scores = []
    for share in 0.2, 1, 6:
        planted = tw.plant_fakes(knit_graph, attack, trusted=TRUSTED, fakes=round(share * HONEST), strikes=24)
        ranking = rank(planted.graph)
        assert admitted(ranking, planted.fake) <= planted.attack_edges
        assert tally(ranking, planted.fake)["suspect"] >= 0.9 * len(planted.fake)
        assert admitted(ranking, clean.allowed()) >= 0.99 * len(clean.allowed())
        assert tally(ranking, knit)["suspect"] == 0
        scores.append(list(map(column(ranking, "score").get, knit)))
    moves = np.ptp(scores, axis=0)
    assert np.median(moves) < 0.02
    assert np.quantile(moves, 0.99) < 0.1


@pytest.mark.parametrize("clustered", [True, False])
def test_fakes_who_follow_each_other_one_way_are_a_crowd(knit_graph, clustered):
    planted = tw.plant_fakes(knit_graph, "crowd", fakes=600, strikes=60, clustered=clustered)
    ranking = rank(planted.graph, planted.trusted)
    assert admitted(ranking, planted.fake) <= 12
    assert tally(ranking, planted.fake, "reason")["crowd"] >= 570
    assert admitted(ranking, range(HONEST)) == HONEST


SHAPES = {
    "star": nx.star_graph(300),
    "chain": nx.path_graph(300),
    "binary tree": nx.balanced_tree(2, 7),
    "bushy tree": nx.balanced_tree(6, 3),
}


@pytest.mark.parametrize("links", ["friends", "follows"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_sparse_shape_behind_one_attack_edge_admits_only_a_few(knit, shape, links):
    network = knit.copy() if links == "friends" else knit.to_directed()
    network.add_edges_from((f"fake{a}", f"fake{b}") for a, b in nx.bfs_edges(SHAPES[shape], 0))
    network.add_edge(555, "fake0")
    ranking = rank(network)
    assert admitted(ranking, set(network) - set(knit)) <= 10
    assert admitted(ranking, knit) == HONEST


@pytest.mark.parametrize("links", ["friends", "follows"])
def test_fakes_that_trust_does_not_reach_change_nothing(knit, links):
    network = knit.copy() if links == "friends" else knit.to_directed()
    add_crowd(network, "near", 60, [5, 6])
    before = tw.rank_accounts(tw.Graph.from_networkx(network), trusted=TRUSTED, seed=0)
    accounts = list(network)
    fakes = add_crowd(network, "far", 3000, [])
    if links == "follows":
        network.add_edges_from(zip(fakes, accounts * 2, strict=False))
    after = tw.rank_accounts(tw.Graph.from_networkx(network), trusted=TRUSTED, seed=0)
    assert tally(after, fakes, "reason") == {"unreached": 3000}
    assert tally(after, fakes, "score") == {0: 3000}
    assert after.reason[: len(accounts)].tolist() == before.reason.tolist()
    assert after.summary()["crowds"] == before.summary()["crowds"]
    np.testing.assert_allclose(after.score[: len(accounts)], before.score, atol=1e-6)


def test_fakes_cannot_frame_an_account_by_following_it(knit):
    network = knit.to_directed()
    fakes = add_crowd(network, "fake", 200, [5, 6, 7])
    network.add_edge(9, "quiet")
    network.add_edges_from(("newcomer", followed) for followed in range(5))
    network.add_edges_from(product(fakes, [1199, "quiet", "newcomer"]))
    ranking = rank(network)
    reasons = column(ranking, "reason")
    assert tally(ranking, fakes)["suspect"] >= 195
    assert [reasons[1199], reasons["quiet"], reasons["newcomer"]] == ["well_linked", "well_linked", "behind_crowd"]
    assert column(ranking, "verdict")["newcomer"] == "unknown"


def test_fakes_cannot_frame_a_community_of_newcomers_by_following_it(knit):
    network = knit.to_directed()
    fakes = add_crowd(network, "fake", 200, [5, 6, 7])
    newcomers = add_crowd(network, "newcomer", 40, fakes[50:53])
    ranking = rank(network)
    assert tally(ranking, fakes)["suspect"] >= 195
    assert tally(ranking, newcomers) == {"unknown": 40}


@pytest.mark.parametrize("others", [TRUSTED[1:], TRUSTED[1:3]], ids=["of twenty", "of three"])
@pytest.mark.parametrize("befriended", [30, 100])
def test_a_trusted_victim_does_not_vouch_for_its_fakes(knit, befriended, others):
    victim = TRUSTED[0]
    network = knit.copy()
    fakes = add_crowd(network, "fake", 1500, [])
    chosen = np.random.default_rng(0).choice(fakes, befriended, replace=False).tolist()
    network.add_edges_from((victim, fake) for fake in chosen)
    ranking = rank(network, [victim, *others])
    assert admitted(ranking, fakes) <= befriended
    assert admitted(ranking, knit) >= 0.99 * HONEST


@pytest.mark.parametrize("shortcuts", [0, 3000])
@pytest.mark.parametrize("befriended", [10, 20])
def test_a_trusted_victim_does_not_vouch_for_fakes_who_know_each_other(knit, befriended, shortcuts):
    network = knit.copy()
    fakes = add_crowd(network, "fake", 1500, [])
    network.add_edges_from(np.random.default_rng(0).choice(fakes, (shortcuts, 2)).tolist())
    network.add_edges_from((TRUSTED[-1], fake) for fake in fakes[:befriended])
    ranking = rank(network)
    assert admitted(ranking, fakes) <= befriended
    assert admitted(ranking, knit) >= 0.99 * HONEST


@pytest.mark.parametrize("others", [TRUSTED, TRUSTED[:2], []], ids=["with twenty", "with two", "alone"])
@pytest.mark.parametrize("size", [60, 500, 3000])
def test_one_attack_edge_to_a_trusted_account_with_one_friend_admits_no_crowd(knit, size, others):
    network = knit.copy()
    network.add_edge("loner", 555)
    fakes = add_crowd(network, "fake", size, ["loner"])
    ranking = rank(network, ["loner", *others])
    assert admitted(ranking, fakes) <= 1
    assert tally(ranking, knit)["suspect"] == 0
    if others:
        assert admitted(ranking, knit) == HONEST


@pytest.mark.parametrize("friends", [3, 5, 10])
def test_a_victim_with_as_many_honest_friends_as_fake_ones_is_not_suspect(knit, friends):
    network = knit.copy()
    fakes = add_crowd(network, "fake", 300, [5, 6])
    # Its fake friends know each other and its honest ones do not, so it is grouped with the crowd.
    network.add_edges_from(("victim", friend) for friend in [*fakes[100 : 100 + friends], *range(601, 601 + friends)])
    ranking = rank(network)
    assert column(ranking, "verdict")["victim"] != "suspect"
    assert tally(ranking, fakes)["suspect"] >= 0.95 * len(fakes)


# Small communities with bare ties between them


@pytest.fixture(scope="module")
def villages():
    return tw.community_graph(3000, mean_degree=12, seed=1)


@pytest.mark.parametrize("seed", range(5))
def test_nobody_is_suspect_where_small_communities_are_the_rule(villages, seed):
    trusted = tw.plant_fakes(villages, "crowd", seed=seed).trusted
    summary = rank(villages, trusted).summary()
    assert summary["verdicts"]["suspect"] == 0
    assert summary["crowds"] == []


@pytest.mark.parametrize("seed", range(5))
def test_a_large_crowd_is_suspect_where_small_communities_are_the_rule(villages, seed):
    planted = tw.plant_fakes(villages, "crowd", fakes=500, seed=seed)
    ranking = rank(planted.graph, planted.trusted)
    assert tally(ranking, planted.fake)["suspect"] >= 0.95 * 500
    assert tally(ranking, set(column(ranking, "verdict")) - set(planted.fake))["suspect"] == 0


# Too few trusted accounts


def strong_communities(seed):
    """Twelve well-knit communities of 150. A few members of each know two friends in another."""
    rng = np.random.default_rng(seed)
    network = nx.disjoint_union_all(nx.powerlaw_cluster_graph(150, 6, 0.7, seed=12 * seed + n) for n in range(12))
    bridges = []
    for own in np.repeat(np.arange(12), 8):
        member = int(150 * own + rng.integers(150))
        other = int(150 * ((own + rng.integers(1, 12)) % 12) + rng.integers(150))
        bridges += [(member, other), (member, int(rng.choice(list(network[other]))))]
    friends = list(network[0])[:10]
    network.add_edges_from(bridges)
    return network, friends


@pytest.mark.parametrize("seed", range(3))
def test_ten_friends_of_one_account_give_a_warning_and_no_mass_of_suspects(seed):
    summary = rank(*strong_communities(seed)).summary()
    assert summary["verdicts"]["suspect"] <= 0.05 * 1800
    assert summary["warning"].startswith("The trusted accounts are too close together")
    assert "\n" not in summary["warning"]


@pytest.mark.parametrize("seed", range(3))
def test_trusting_the_named_accounts_makes_their_communities_genuine(seed):
    network, friends = strong_communities(seed)
    before = rank(network, friends)
    named = [int(row["account"]) for row in before.summary()["consider_trusting"]]
    assert set(tally(before, named)) == {"unknown"}
    after = rank(network, friends + named)
    for account, community in zip(named, before.communities, strict=True):
        members = before.graph.labels.take(community.members)
        assert account in members
        assert admitted(after, members) >= 0.95 * len(members)


def test_the_command_prints_the_warning_and_the_advice(command):
    network, friends = strong_communities(0)
    summary = command(network, "--json", trusted=friends).json
    lines = command(network, trusted=friends).err.splitlines()
    assert lines.count(summary["warning"]) == 1
    assert summary["consider_trusting"]
    for row in summary["consider_trusting"]:
        assert f"  '{row['account']}', among {row['community_size']:,} accounts" in lines


@pytest.mark.parametrize(("strangers", "warned"), [(HONEST, False), (HONEST + 1, True)])
def test_a_warning_comes_when_most_accounts_are_unknown(knit, strangers, warned):
    network = knit.to_directed()
    network.add_edges_from((f"stranger{number}", 0) for number in range(strangers))
    summary = rank(network).summary()
    assert summary["verdicts"]["unknown"] == strangers
    assert (summary["warning"] or "").startswith("Most accounts are unknown") == warned


def test_the_warning_does_not_blame_reach_when_the_unknown_are_reached(knit):
    network = knit.copy()
    nx.add_path(network, [5, *range(HONEST, 3 * HONEST)])
    summary = rank(network).summary()
    assert summary["reached"] == 1
    assert "unknown, so an allow-list would leave them out" in summary["warning"]


def test_nobody_is_advised_to_trust_a_crowd_or_what_hides_behind_a_known_fake(knit):
    network = knit.copy()
    add_crowd(network, "fake", 300, [5, 6])
    network.add_edge(7, "known")
    add_crowd(network, "hidden", 300, ["known"])
    add_crowd(network, "island", 30, [])
    (advice,) = rank(network, fake=["known"]).summary()["consider_trusting"]
    assert advice["account"].startswith("island")
    assert advice["community_size"] == 30


# Reasons and crowds


@pytest.fixture(scope="module")
def mixed(knit):
    """Follows with two crowds, and an account for each other reason."""
    network = knit.to_directed()
    add_crowd(network, "small", 40, [8])
    add_crowd(network, "large", 90, [6, 5, 5, 7, 5, 6, 9])
    network.add_edges_from([(11, "known"), ("known", "hidden"), ("large50", "behind"), ("stranger", 0)])
    network.add_edge(12, "hub")
    network.add_edges_from(twins.both_ways(*(("hub", f"leaf{number}") for number in range(30))))
    return nx.freeze(network)


EXPECTED = {
    100: ("trusted", "listed_trusted", None),
    101: ("genuine", "well_linked", None),
    "known": ("suspect", "listed_fake", None),
    "large50": ("suspect", "crowd", 1),
    "small20": ("suspect", "crowd", 2),
    "leaf0": ("unknown", "few_ways_in", None),
    "behind": ("unknown", "behind_crowd", None),
    "hidden": ("unknown", "unreached", None),
    "stranger": ("unknown", "unreached", None),
}


def test_each_account_has_its_reason_and_its_crowd(mixed):
    ranking = rank(mixed, fake=["known"])
    verdicts, reasons, crowds = (column(ranking, name) for name in ("verdict", "reason", "crowd"))
    assert {node: (verdicts[node], reasons[node], crowds[node]) for node in EXPECTED} == EXPECTED
    assert all((reasons[node] == "crowd") == (crowds[node] is not None) for node in mixed)
    summary = ranking.summary()
    assert Counter(summary["reasons"]) == Counter(reasons.values())
    assert Counter(summary["verdicts"]) == Counter(verdicts.values())


def test_the_command_writes_the_reason_and_the_crowd(command, file, mixed):
    rows = rows_of(command(mixed, "--fake", file("known", "fake.txt")))
    assert list(rows["100"]) == ["node", "score", "rank", "verdict", "hops", "supporters", "reason", "crowd"]
    for node, (verdict, reason, crowd) in EXPECTED.items():
        row = rows[str(node)]
        assert (row["verdict"], row["reason"], row["crowd"]) == (verdict, reason, str(crowd or ""))


def test_the_summary_lists_each_crowd_with_those_who_let_it_in(command, mixed):
    large, small = command(mixed, "--json").json["crowds"]
    givers = large.pop("let_in_by")
    assert large == {"crowd": 1, "size": 90, "ways_in": 7, "givers": 4}
    assert (givers[:2], sorted(givers[2:])) == (["5", "6"], ["7", "9"])
    assert small == {"crowd": 2, "size": 40, "ways_in": 1, "givers": 1, "let_in_by": ["8"]}
    lines = command(mixed).err.splitlines()
    assert f"Crowd 1 has 90 accounts and 7 ways in, from '5', '6', '{givers[2]}' and 1 more." in lines
    assert "Crowd 2 has 40 accounts and one way in, from '8'." in lines


def test_the_terminal_shows_five_crowds_and_counts_the_rest(command, knit):
    network = knit.copy()
    for number in range(7):
        add_crowd(network, f"crowd{number}-", 30 + number, [number])
    assert [crowd["size"] for crowd in command(network, "--json").json["crowds"]] == list(range(36, 29, -1))
    text = command(network).err
    assert text.count("\nCrowd ") == 5
    assert "Smaller crowds hold 61 more accounts. --json and --report list all 7." in text


class Page(HTMLParser):
    """A report's tags, and the cells of the table under each heading."""

    def __init__(self, path):
        super().__init__()
        self.tags = set()
        self.tables = {}
        self._text = ""
        self._rows = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._text = ""
        if tag == "tr":
            self._rows.append([])

    def handle_data(self, text):
        self._text += text

    def handle_endtag(self, tag):
        if tag == "h3":
            self._rows = self.tables[self._text] = []
        if tag in ("th", "td"):
            self._rows[-1].append(self._text)


CROWDS_TABLE = "Crowds, and the accounts that let them in"


def test_the_report_lists_each_crowd_with_those_who_let_it_in(command, mixed, tmp_path):
    command(mixed, "--report", "report.html")
    header, large, small = Page(tmp_path / "report.html").tables[CROWDS_TABLE]
    assert header == ["crowd", "size", "ways in", "givers", "let in by"]
    assert large in (["1", "90", "7", "4", "5, 6, 7, 9"], ["1", "90", "7", "4", "5, 6, 9, 7"])
    assert small == ["2", "40", "1", "1", "8"]


def test_ids_with_markup_or_control_characters_stay_text(command, knit, tmp_path):
    markup = "<script>alert(1)</script>[bold]{0}&amp;"
    control = "\x1b[2J\x07\u202egiver"
    network = nx.relabel_nodes(knit, {5: markup, 6: control})
    add_crowd(network, "fake", 60, [markup, markup, control])
    add_crowd(network, "<iframe>\x1b[31m", 200, [])
    assert command(network, "--json").json["crowds"][0]["let_in_by"] == [markup, control]
    text = command(network, "--report", "report.html").err
    assert f"from {markup!r}, {control!r}." in text
    assert "  '<iframe>\\x1b[31m" in text
    assert text.replace("\n", "").isprintable()
    page = Page(tmp_path / "report.html")
    assert not page.tags & {"script", "iframe"}
    assert page.tables[CROWDS_TABLE][1][-1].startswith(markup)


@pytest.mark.parametrize("method", METHODS)
def test_a_cut_overrides_the_evidence(mixed, method):
    plain = rank(mixed, fake=["known"], method=method)
    scores = column(plain, "score")
    cut = sorted(scores[node] for node in range(HONEST))[HONEST // 2]
    ranking = rank(mixed, fake=["known"], method=method, cut=cut)
    expected = dict.fromkeys(mixed, ("unknown", "unreached"))
    for node in twins.reached_from(mixed, TRUSTED, ["known"]):
        expected[node] = ("genuine", "over_cut") if scores[node] >= cut else ("suspect", "under_cut")
    expected |= dict.fromkeys(TRUSTED, ("trusted", "listed_trusted"))
    expected["known"] = "suspect", "listed_fake"
    verdicts = column(ranking, "verdict")
    assert {node: (verdicts[node], reason) for node, reason in column(ranking, "reason").items()} == expected
    assert column(ranking, "score") == scores


def test_the_command_takes_a_cut(command, mixed):
    ran = command(mixed, "--cut", 0)
    assert rows_of(ran)["large50"]["verdict"] == "genuine"
    assert "Scores from 0 up are genuine." in ran.err
    assert rows_of(command(mixed, "--cut", 2))["101"]["reason"] == "under_cut"


# Baselines


@pytest.mark.parametrize("method", ["sybilrank", "sybilscar", "pagerank"])
def test_a_baseline_sets_no_quota_aside(knit, method):
    assert admitted(rank(knit, method=method), knit) == HONEST


@pytest.mark.parametrize("method", BASELINES)
def test_a_low_score_under_a_baseline_is_unknown_and_not_suspect(mixed, method):
    summary = rank(mixed, method=method).summary()
    assert summary["reasons"]["low_score"] > 0
    assert summary["verdicts"]["unknown"] == summary["reasons"]["low_score"] + 1
    assert (summary["verdicts"]["suspect"], summary["crowds"]) == (0, [])


def test_followers_admits_whoever_has_two_and_so_a_whole_crowd(command, mixed):
    rows = rows_of(command(mixed, "--method", "followers"))
    assert (float(rows["small20"]["score"]), rows["small20"]["verdict"]) == (10, "genuine")
    assert (float(rows["leaf0"]["score"]), rows["leaf0"]["reason"]) == (1, "low_score")


def dense(network):
    """Entry (i, j) is 1 if i follows j."""
    return nx.to_numpy_array(network, weight=None)


def slow_followers(follows, trusted, fake):
    return np.delete(follows, fake, axis=0).sum(axis=0)


def slow_hops(follows, trusted, fake):
    inner = {*trusted, *np.flatnonzero(follows[trusted].any(axis=0))} - set(fake)
    return follows[list(inner)].sum(axis=0)


def slow_sybilrank(follows, trusted, fake):
    step = follows / np.maximum(follows.sum(axis=1), 1)[:, None]
    step[fake] = 0
    linked = np.count_nonzero((follows + follows.T).any(axis=0))
    trust = np.linalg.matrix_power(step, math.ceil(math.log2(linked + 1)))[trusted].mean(axis=0)
    return trust / np.maximum(follows.sum(axis=0), 1)


def slow_sybilscar(follows, trusted, fake, rounds=5, keep=False):
    prior = np.array([0.1 * (node in trusted) - 0.1 * (node in fake) for node in range(len(follows))])
    beliefs = prior
    for _ in range(rounds):
        heard = beliefs @ follows / follows.sum(axis=1).mean()
        beliefs = np.clip(prior + heard + (beliefs if keep else 0), -0.5, 0.5)
    return beliefs


def small_case(seed):
    """Odd seeds give follows, and even ones friendships."""
    network = twins.clustered_network(seed, directed=seed % 2)
    *trusted, fake = [node for node in network if len(network[node]) > 2][:5]
    unreached = sorted(set(network) - twins.reached_from(network, trusted, [fake]))
    return network, trusted, [fake], unreached


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("method", "twin", "settings"),
    [
        ("followers", slow_followers, {}),
        ("hops", slow_hops, {}),
        ("sybilrank", slow_sybilrank, {}),
        ("sybilscar", slow_sybilscar, {}),
        ("sybilscar", slow_sybilscar, {"rounds": 10, "keep": True}),
    ],
)
def test_a_baseline_matches_its_dense_twin(method, twin, settings, seed):
    network, trusted, fake, unreached = small_case(seed)
    expected = twin(dense(network), trusted, fake, **settings)
    expected[unreached] = 0
    expected[fake] = expected.min()
    scores = column(rank(network, trusted, fake=fake, method=method, **settings), "score")
    np.testing.assert_allclose([scores[node] for node in network], expected, atol=1e-12)


# The score


def slow_circle_walk(network, genuine, fake):
    """The walk that crosses a friendship with its weight over the degree, and is lost at a known fake."""
    friends = twins.friendships(network)
    kinds = {tie: kind for tie, kind in twins.tie_kinds(network).items() if friends.has_edge(*tie)}
    usual = np.array([kind for (node, _), kind in kinds.items() if genuine[node]])
    levels = max(0.002, np.mean(usual == 0) ** 3), max(0.04, np.mean(usual <= 1) ** 3), 1
    step = np.zeros((len(network),) * 2)
    for (a, b), kind in kinds.items():
        step[a, b] = min(1, levels[kind] + 0.05 / min(friends.degree[a], friends.degree[b])) / friends.degree[a]
    step += np.diag(1 - step.sum(axis=1))
    step[fake] = 0
    return step


def slow_reach(network, genuine, fake, seed):
    """Each account's chance to be at a landmark, over that of a mixed walk, as a mean over some hop counts."""
    friends = dense(twins.friendships(network))
    degrees = friends.sum(axis=1)
    region = degrees * genuine
    step = slow_circle_walk(network, genuine, fake)
    rng = np.random.default_rng(seed)
    landmarks = draw(region, 64, rng)
    probes = draw(region, 512, rng)
    shares = []
    lengths = []
    for block in landmarks[0::2], landmarks[1::2]:
        readings = []
        enough = 400
        hops = 12
        while True:
            chances = np.linalg.matrix_power(step, hops)[:, block]
            readings.append((chances * region.sum() / degrees[block]).mean(axis=1))
            if np.median(readings[-1][probes]) >= 0.5:
                enough = min(enough, max(5 * hops, 56))
            if hops >= enough:
                break
            hops += hops // 4 * 2
        shares.append(np.minimum(np.mean(readings, axis=0), 1))
        lengths.append(hops)
    reach = np.mean(shares, axis=0)
    for _ in range(4):
        reach = 0.3 * reach + 0.7 * friends @ reach / np.maximum(degrees, 1)
        reach[fake] = 0
    return reach, max(lengths)


def slow_reach_by_follows(network, reach, trusted, fake):
    follows = dense(network)
    one_way = follows * (1 - follows.T)
    friends = (follows * follows.T).sum(axis=1)
    following = np.maximum(follows.sum(axis=1), 1)
    own = reach * friends
    own[trusted] = following[trusted]
    inflow = np.zeros(len(reach))
    for _ in range(6):
        inflow = np.minimum((own + 0.85 * inflow) / following, 1) @ one_way
        inflow[fake] = 0
    support = friends + inflow + 0.2
    reach = reach + (1 - reach) * inflow / support
    gaps = (one_way * np.maximum(reach[:, None] - 2 * reach[None, :], 0)).sum(axis=1)
    return reach * support / (support + gaps)


def slow_pagerank(network, trusted, fake):
    follows = dense(network)
    step = follows / np.maximum(follows.sum(axis=1), 1)[:, None]
    step[fake] = 0
    visits = np.linalg.inv(np.eye(len(step)) - 0.85 * step)[trusted].sum(axis=0)
    return visits / visits.sum()


@pytest.mark.parametrize("seed", range(8))
def test_overlap_matches_dense_matrix_powers(seed):
    network, trusted, fake, unreached = small_case(seed)
    ranking = tw.rank_accounts(tw.Graph.from_networkx(network), trusted=trusted, fake=fake, seed=seed)
    verdicts = column(ranking, "verdict")
    genuine = np.array([verdicts[node] in ALLOWED for node in network])
    reach, hops = slow_reach(network, genuine, fake, seed)
    reach[trusted] = 1
    if network.is_directed():
        reach = slow_reach_by_follows(network, reach, trusted, fake)
    ranks = slow_pagerank(network, trusted, fake)
    usual = np.exp(np.average(np.log(ranks[genuine]), weights=reach[genuine]))
    share = 0.5 if network.is_directed() else 0.2
    expected = reach * (1 - share + share * ranks / (ranks + usual))
    expected[[node for node, crowd in column(ranking, "crowd").items() if crowd]] /= 4
    expected[unreached] = 0
    np.testing.assert_allclose(ranking.score, expected, atol=2e-3)
    assert ranking.walk_length == hops


# Tiny and degenerate graphs

# Each has its follows, its trusted and fake accounts, and the first letters of the verdicts of a, b, c and d.
TINY = {
    "one node": ("", "a", "", "t"),
    "no edges": ("", "a", "", "tuuu"),
    "one friendship": ("ab ba", "a", "", "tg"),
    "one follow": ("ab", "a", "", "tg"),
    "trusted is isolated": ("bc cb cd dc db bd", "a", "", "tuuu"),
    "trusted follows nobody": ("ba ca bc cb", "a", "", "tuu"),
    "one of the trusted is isolated": ("bc cb cd dc db bd", "ab", "", "ttgg"),
    "all trusted": ("ab ba bc cd", "abcd", "", "tttt"),
    "all trusted and no edges": ("", "ab", "", "tt"),
    "no mutual follows": ("ab bc ca da", "a", "", "tggu"),
    "every friend is a known fake": ("ab ba ac ca cd dc", "a", "bc", "tssu"),
    "everyone followed is a known fake": ("ab ac cd", "a", "bc", "tssu"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", TINY)
def test_a_degenerate_graph_gets_sound_verdicts(name, method):
    follows, trusted, fake, expected = TINY[name]
    nodes = "abcd"[: len(expected)]
    graph = tw.Graph.from_edges(follows.split(), edges="follows", nodes=nodes)
    ranking = tw.rank_accounts(graph, trusted=list(trusted), fake=list(fake), method=method, seed=0)
    verdicts = column(ranking, "verdict")
    for node, letter in zip(nodes, expected, strict=True):
        # A baseline may ask for more followers than so small a graph has.
        assert verdicts[node][0] in ("gu" if letter == "g" and method != "overlap" else letter)
    assert np.isfinite(ranking.score).all()
    assert json.loads(json.dumps(ranking.summary(), allow_nan=False))["nodes"] == len(nodes)


@pytest.mark.parametrize("name", ["trusted follows nobody", "no mutual follows", "every friend is a known fake"])
def test_the_command_reports_on_a_degenerate_graph(command, file, tmp_path, name):
    follows, trusted, fake, expected = TINY[name]
    options = "--fake", file(" / ".join(fake), "fake.txt"), "--report", "report.html"
    rows = rows_of(command(nx.DiGraph(map(tuple, follows.split())), *options, trusted=trusted))
    assert "".join(rows[node]["verdict"][0] for node in sorted(rows)) == expected
    reasons = dict(Page(tmp_path / "report.html").tables["Reasons"][1:])
    assert sum(map(int, reasons.values())) == len(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_any_small_graph_gets_scores_and_no_suspect_but_the_known_fake(seed):
    rng = np.random.default_rng(seed)
    network = nx.gnm_random_graph(int(rng.integers(3, 20)), int(rng.integers(40)), seed, directed=seed % 2)
    ranking = rank(network, [0, 1], fake=[2])
    reached = twins.reached_from(network, [0, 1], [2])
    assert {node for node, verdict in column(ranking, "verdict").items() if verdict == "suspect"} == {2}
    assert set(ranking.allowed()) <= reached
    assert {node for node, score in column(ranking, "score").items() if 0 < score <= 1} == reached


# Evaluation and planted attacks


def record_by_hand(ranking, honest, fakes, attack_edges):
    scores = column(ranking, "score")
    high = np.array([scores[node] for node in honest])[:, None]
    low = np.array([scores[node] for node in fakes])
    verdicts = tally(ranking, honest)
    return {
        "method": ranking.method,
        "auc": np.mean(high > low) + np.mean(high == low) / 2,
        "genuine_refused": 1 - admitted(ranking, honest) / len(honest),
        "fakes_passed": admitted(ranking, fakes) / len(fakes),
        "fakes_per_attack_edge": admitted(ranking, fakes) / attack_edges,
        "honest_suspect": verdicts["suspect"] / len(honest),
        "honest_unknown": verdicts["unknown"] / len(honest),
        "fakes": len(fakes),
        "attack_edges": attack_edges,
    }


@pytest.mark.parametrize("method", ["overlap", "pagerank", "followers"])
@pytest.mark.parametrize("attack", ["triangles", "crowd"])
def test_evaluate_reports_what_a_ranking_of_the_planted_graph_gives(mixed, attack, method):
    graph = tw.Graph.from_networkx(mixed)
    (record,) = tw.evaluate_ranking(graph, attacks=[attack], methods=[method], seed=4).records
    planted = tw.plant_fakes(graph, attack, seed=4)
    ranking = tw.rank_accounts(planted.graph, trusted=planted.trusted, method=method, seed=4)
    honest = twins.reached_from(mixed, planted.trusted) - set(planted.trusted)
    attack_edges = nx.edge_boundary(planted.graph.to_networkx(), mixed, planted.fake)
    expected = record_by_hand(ranking, honest, planted.fake, len(list(attack_edges)))
    assert record == pytest.approx({"attack": attack, **expected})


def test_evaluate_counts_attack_edges_and_verdicts_from_labels(mixed):
    graph = tw.Graph.from_networkx(mixed)
    fakes = {node for node in mixed if str(node).startswith("large")} | {"known"}
    labels = {node: node not in fakes for node in mixed}
    (record,) = tw.evaluate_ranking(graph, labels=labels, trusted=TRUSTED, methods=["overlap"], seed=0).records
    ranking = tw.rank_accounts(graph, trusted=TRUSTED, seed=0)
    expected = record_by_hand(ranking, set(mixed) - fakes - set(TRUSTED), fakes, attack_edges=8)
    assert record == pytest.approx({"attack": "labels", **expected})
    assert min(record["honest_suspect"], record["honest_unknown"], record["fakes_passed"]) > 0


def test_the_command_evaluates_verdicts_before_the_auc(run, social_file):
    arguments = "sybil", "evaluate", social_file, "--attack", "crowd", "--attack", "knot", "--seed", 0
    summary = run(*arguments, "--json").json
    wrong = Counter()
    for row in summary["results"]:
        wrong[row["method"]] += row["fakes_passed"] + row["genuine_refused"]
    assert set(wrong) == set(METHODS)
    assert summary["best"] == min(wrong, key=wrong.get)
    (header,) = (line for line in run(*arguments).err.splitlines() if line.startswith("attack "))
    assert " ".join(header.split()).endswith("fakes per attack edge fakes passed honest suspect honest unknown auc")


@pytest.mark.parametrize("attack", ATTACKS)
def test_an_attack_counts_its_edges_and_leaves_the_honest_graph_alone(knit, knit_graph, attack):
    planted = tw.plant_fakes(knit_graph, attack, fakes=100, strikes=150)
    follows = planted.graph.to_networkx().to_directed()
    assert planted.attack_edges == len(list(nx.edge_boundary(follows, knit, planted.fake))) > 0
    assert set(follows.subgraph(knit).edges) == twins.both_ways(*knit.edges)
    assert set(planted.fake) == set(follows) - set(knit)


def test_a_planted_crowd_follows_itself_one_way_and_nobody_else(knit, knit_graph):
    planted = tw.plant_fakes(knit_graph, "crowd", fakes=500)
    follows = planted.graph.to_networkx()
    crowd = follows.subgraph(planted.fake)
    assert not list(nx.edge_boundary(follows, planted.fake, knit))
    assert nx.reciprocity(crowd) < 0.05
    assert 8 * 500 < len(crowd.edges) <= 10 * 500
    assert planted.attack_edges == 50


def test_a_planted_knot_joins_two_linked_fakes_to_two_linked_victims(knit, knit_graph):
    planted = tw.plant_fakes(knit_graph, "knot", fakes=400, strikes=12)
    network = planted.graph.to_networkx()
    in_knots = set()
    for fakes in network.subgraph(planted.fake).edges:
        shared = set(nx.common_neighbors(network, *fakes)) & set(knit)
        for victims in combinations(shared, 2):
            if knit.has_edge(*victims):
                in_knots |= set(product(victims, fakes))
    assert in_knots == set(nx.edge_boundary(network, knit, planted.fake))
    assert planted.attack_edges == 4 * 12


def test_a_planted_lone_fake_has_one_honest_friend_and_no_other(knit, knit_graph):
    planted = tw.plant_fakes(knit_graph, "lone")
    network = planted.graph.to_networkx()
    for fake in planted.fake:
        (friend,) = network[fake]
        assert friend in knit
    assert planted.attack_edges == len(planted.fake) == HONEST // 6


@pytest.mark.parametrize(("fakes", "size"), [(None, 4 * HONEST), (240, 240)])
def test_a_planted_flood_has_the_same_attack_edges_at_any_size(knit_graph, fakes, size):
    planted = tw.plant_fakes(knit_graph, "flood", fakes=fakes)
    network = planted.graph.to_networkx()
    assert len(planted.fake) == size
    assert nx.is_connected(network.subgraph(planted.fake))
    assert nx.cut_size(network, planted.fake) == planted.attack_edges == 0.02 * HONEST


# Real graphs


def test_ego_facebook_has_few_suspects(data):
    graph = tw.read_graph(data / "graphs" / "ego-facebook.txt.gz", edges="friends")
    well_known = graph.labels.take(np.flatnonzero(graph.mutual.degrees >= 10))
    counts = []
    for seed, size in product(range(3), (10, 20)):
        trusted = np.random.default_rng(seed).choice(well_known, size, replace=False).tolist()
        counts.append(rank(graph, trusted).summary()["verdicts"])
    suspect = np.array([count["suspect"] for count in counts]) / graph.node_count
    unknown = np.array([count["unknown"] for count in counts]) / graph.node_count
    assert suspect.mean() <= 0.01
    assert suspect.max() <= 0.05
    # Its ego networks have fewer ways in than a crowd of knots, so those with no trusted member stay unknown.
    assert np.median(unknown) <= 0.1


@pytest.mark.parametrize(
    ("path", "edges", "attack", "options"),
    [
        ("labelled/mgtab.csv.gz", "follows", "many", {}),
        ("graphs/slashdot.txt.gz", "follows", "crowd", {"fakes": 2000, "strikes": 200}),
        ("graphs/digg.txt.gz", "friends", "many", {}),
    ],
    ids=["mgtab", "slashdot", "digg"],
)
def test_fakes_planted_in_a_real_graph_stay_out(data, path, edges, attack, options):
    graph = tw.read_graph(data / path, edges=edges)
    passed = []
    kept = []
    for seed in range(3):
        planted = tw.plant_fakes(graph, attack, seed=seed, **options)
        ranking = rank(planted.graph, planted.trusted)
        honest = graph.labels.take(np.flatnonzero(graph.follows.hops_from(graph.select(planted.trusted)) >= 0))
        passed.append(admitted(ranking, planted.fake) / len(planted.fake))
        kept.append(admitted(ranking, honest) / len(honest))
    assert np.mean(passed) <= 0.02
    assert np.mean(kept) >= 0.94
