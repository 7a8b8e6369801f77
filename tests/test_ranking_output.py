"""Warnings, advice, reasons and crowds, in the summary, the terminal and the report."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
import twins
from rankings import HONEST, TRUSTED, Page, add_crowd, admitted, column, rank, rows_of, tally

from trustwalk.ranking.rank import METHODS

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
        assert f"  '{row['account']}', among {row['community_size']:,} accounts with {row['ways_in']} ways in" in lines
    assert any(line.endswith("Trust only those that you know to be real:") for line in lines)


def test_a_community_counts_its_ways_in_from_the_genuine_accounts_only():
    network, friends = strong_communities(0)
    ranking = rank(network, friends)
    rows = ranking.summary()["consider_trusting"]
    for row, community in zip(rows, ranking.communities, strict=True):
        members = ranking.graph.labels.take(community.members)
        assert row["ways_in"] == nx.cut_size(network, members, ranking.allowed()) < nx.cut_size(network, members)
    assert any(row["ways_in"] for row in rows)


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
    assert (advice["community_size"], advice["ways_in"]) == (30, 0)


# Reasons and crowds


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
    assert large == {"crowd": 1, "size": 90, "ways_in": 7, "givers": 4, "given": [3, 2, 1, 1]}
    assert (givers[:2], sorted(givers[2:])) == (["5", "6"], ["7", "9"])
    assert small == {"crowd": 2, "size": 40, "ways_in": 1, "givers": 1, "let_in_by": ["8"], "given": [1]}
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


GIVERS_TABLE = "The accounts that let each crowd in, up to the 100 that gave most"


def test_the_report_lists_each_crowd_with_those_who_let_it_in(command, mixed, tmp_path):
    command(mixed, "--report", "report.html")
    tables = Page(tmp_path / "report.html").tables
    assert tables["Crowds"] == [["crowd", "size", "ways in", "givers"], ["1", "90", "7", "4"], ["2", "40", "1", "1"]]
    header, first, second, *equals, small = tables[GIVERS_TABLE]
    assert header == ["crowd", "account", "ways in"]
    assert [first, second] == [["1", "5", "3"], ["1", "6", "2"]]
    assert sorted(equals) == [["1", "7", "1"], ["1", "9", "1"]]
    assert small == ["2", "8", "1"]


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
    assert page.tables[GIVERS_TABLE][1] == ["1", markup, "2"]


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


def test_the_command_says_that_a_cut_overrides_the_crowds_that_it_lists(command, knit, mixed):
    notice = "--cut decided the verdicts, and so overrides the evidence of these crowds:"
    lines = command(mixed, "--cut", 0).err.splitlines()
    assert lines[lines.index(notice) + 1].startswith("Crowd 1 has 90 accounts")
    assert "overrides" not in command(mixed).err
    assert "overrides" not in command(knit, "--cut", 0).err
