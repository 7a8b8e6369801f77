"""The guard on allow-lists, and lists that name accounts which are not in the graph."""

import warnings
from itertools import combinations, cycle

import pyarrow as pa
import pytest
from events import encoded, key

import trustwalk as tw
from trustwalk.formats.allow_list import read_allow_list, usual_spellings
from trustwalk.keys import usual_spelling
from trustwalk.ranking import rank
from trustwalk.strfry import read_keys

pytestmark = pytest.mark.filterwarnings("ignore::trustwalk.errors.MissingIdsWarning")

TEN = list("abcdefghij")
CROWD = [f"x{number}" for number in range(30)]
GATEWAY = [("b", "gate"), *(("gate", fake) for fake in CROWD), *combinations(CROWD, 2)]


def clique(ids, more=()):
    return tw.Graph.from_edges([*combinations(ids, 2), *more], edges="friends")


def ranked(ids, more=(), **options):
    """Rank a clique from its first account. By default, all that trust reaches is allowed."""
    return tw.rank_accounts(clique(ids, more), trusted=ids[:1], seed=0, **{"cut": 0, **options})


@pytest.fixture
def friends(file):
    return lambda ids: file("user,friend / " + " / ".join(map(",".join, combinations(ids, 2))), "friends.csv")


def test_a_fifth_may_go_and_no_more(file):
    path = file(" / ".join(TEN), "allow.txt")
    with pytest.raises(tw.InputError, match=r"lose 3 of its 10 accounts and gain 30.*partial dump.*--force"):
        ranked(TEN[:7] + CROWD).write_allow_list(path)
    assert path.read_text().split() == TEN
    assert ranked([*TEN[:8], "new"]).write_allow_list(path) == tw.AllowListChange(9, 10, added=1, removed=2)
    assert ranked(TEN[:2]).write_allow_list(path, force=True) == tw.AllowListChange(2, 9, added=0, removed=7)
    assert path.read_text() == "a\nb\n"


def test_a_refusal_replaces_no_output(run, file, friends):
    outputs = [file("precious", name) for name in ("ranks.csv", "ranks.html")]
    path = file(" / ".join(TEN), "allow.txt")
    command = ["sybil", "rank", "friends.csv", "--trusted", file("a", "t.txt"), "--allow-list", path, "--cut", 0]
    for half in ("abcde", "afghij"):
        friends(half)
        run(*command, "-o", outputs[0], "--report", outputs[1]).refused("of its 10 accounts", "--force")
    assert [output.read_text() for output in outputs] == ["precious\n"] * 2
    assert run(*command, "--force", "--json").json["allow_list"] == {
        "accounts": 6,
        "previous": 10,
        "added": 0,
        "removed": 4,
    }
    friends(TEN)
    assert "10 accounts: 4 added, 0 removed" in run(*command, "-o", outputs[0]).out


def test_a_crowd_may_go_on_evidence_but_not_by_a_cut(social, tmp_path):
    planted = tw.plant_fakes(social, "few", fakes=1000, strikes=5)
    path = tmp_path / "allow.txt"

    def write(**options):
        return tw.rank_accounts(planted.graph, trusted=planted.trusted, seed=0, **options).write_allow_list(path)

    previous = write(cut=0).accounts
    with pytest.raises(tw.InputError, match="over a fifth"):
        write(cut=99)
    assert write().removed > previous / 5
    assert len(set(planted.fake) - set(path.read_text().split())) > previous / 5


def test_a_crowd_may_go_with_the_leaves_behind_it(social, tmp_path):
    planted = tw.plant_fakes(social, "few", fakes=200, strikes=5)
    leaves = [f"leaf{number}" for number in range(2000)]
    edges = [*planted.graph.to_networkx().edges, *zip(cycle(planted.fake), leaves)]
    graph = tw.Graph.from_edges(edges, edges="friends")
    path = tmp_path / "allow.txt"
    old = tw.rank_accounts(graph, trusted=planted.trusted, cut=0).write_allow_list(path)
    assert {*planted.fake, *leaves} <= set(path.read_text().split())
    assert len(planted.fake) < old.accounts / 5 < len(leaves)  # So the guard must excuse the leaves too.

    ranking = tw.rank_accounts(graph, trusted=planted.trusted)
    table = ranking.to_dict()
    reasons = dict(zip(table["node"], table["reason"], strict=True))
    assert {reasons[fake] for fake in planted.fake} == {"crowd"}
    assert {reasons[leaf] for leaf in leaves} == {"behind_crowd"}
    assert ranking.write_allow_list(path).removed >= len(planted.fake) + len(leaves)
    without_fakes = tw.rank_accounts(social, trusted=planted.trusted).allowed()
    assert set(path.read_text().split()) == set(without_fakes)


@pytest.mark.parametrize("more", [[], [("b", fake) for fake in CROWD]], ids=["deleted", "present"])
def test_listed_fakes_may_go(file, more):
    path = file(" / ".join(TEN + CROWD), "allow.txt")
    assert ranked(TEN, more, fake=CROWD).write_allow_list(path).removed == 30


def test_a_deleted_fake_may_be_spelled_as_an_npub(file):
    path = file(" / ".join(map(key, "ABC")), "allow.txt")
    assert ranked([key("A"), key("B")], fake=[encoded("C")]).write_allow_list(path).removed == 1


@pytest.mark.parametrize("options", [{}, {"cut": None}, {"method": "pagerank", "damping": 0.5}])
def test_a_crowd_may_go_with_its_gateway(file, options):
    path = file(" / ".join([*TEN, "gate", *CROWD]), "allow.txt")
    assert ranked(TEN, GATEWAY, fake=["gate"], **options).write_allow_list(path).removed == 31


def test_a_known_fake_does_not_excuse_other_losses(file):
    others = [f"other{number}" for number in range(11)]
    path = file(" / ".join([*TEN, "gate", *CROWD, *others]), "allow.txt")
    cut_off = list(combinations(others[:6], 2))
    with pytest.raises(tw.InputError, match=r"lose 42 of its 52 .* against 11 .* 5 of these are not in the graph"):
        ranked(TEN, GATEWAY + cut_off, fake=["gate"]).write_allow_list(path)


def test_the_second_ranking_is_the_first_without_fakes(social):
    for options in ({}, {"method": "pagerank", "damping": 0.5, "cut": 1e-4}):
        ranking = tw.rank_accounts(social, trusted=iter([1, 2]), fake=[3], **options)
        expected = tw.rank_accounts(social, trusted=[1, 2], seed=ranking.seed, **options)
        assert ranking.rank_without_fakes().to_dict() == expected.to_dict() != ranking.to_dict()


def test_a_usual_night_ranks_once(file, monkeypatch):
    ranking = ranked(TEN, fake=list("hij"))
    monkeypatch.setattr(rank, "overlap", None)
    assert ranking.write_allow_list(file(" / ".join(TEN), "allow.txt")).removed == 3


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("spell", [key, encoded])
def test_the_old_list_is_read_as_the_plugin_reads_it(file, line_end, spell):
    lines = ["\ufeffOur relay", "Keys", "# by hand", key("A").upper(), "", f' "{encoded("B")}",', "% too", key("B")]
    lines += [f"nostr:{encoded('C')}\t", encoded("D").upper(), ";;", key("E")]
    path = file(line_end.join(lines).encode(), "allow.txt")
    assert sorted(read_allow_list(path, pa.array([], pa.large_string())).to_pylist()) == sorted(read_keys(path))
    assert ranked([*map(spell, "ABCDF")]).write_allow_list(path) == tw.AllowListChange(5, 5, added=1, removed=1)


def test_spellings_match_one_at_a_time():
    ids = ["Ann", "@Ann", "@Ann@Example.org", "É@b.c", "npub1short", "nostr:x", key("A").upper(), key("A")[:9].upper()]
    ids += [encoded(str(number)) for number in range(50)]
    assert usual_spellings(pa.array(ids, pa.large_string())).to_pylist() == [*map(usual_spelling, ids)]


def test_a_long_list_of_npubs(file):
    path = file(f"{encoded('A')}\n{encoded('B')}\n".encode() * 150_000, "allow.txt")
    assert ranked([key("A"), key("B")]).write_allow_list(path) == tw.AllowListChange(2, 2, added=0, removed=0)


@pytest.mark.parametrize("ids", [["id", "#tag", "a,", "a", '"b"', " c", "Ann", "ann"], [1, 2, (3, 4)]])
def test_any_ids_come_back_unchanged(tmp_path, ids):
    ranking = ranked(ids)
    assert ranking.write_allow_list(tmp_path / "allow.txt") == tw.AllowListChange(len(ids), 0, len(ids), 0)
    assert ranking.write_allow_list(tmp_path / "allow.txt") == tw.AllowListChange(len(ids), len(ids), 0, 0)


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf\r\n \n", b"# none yet\n", b"Our list\nid\n"])
def test_an_empty_list_is_simply_written(file, content):
    assert ranked(TEN).write_allow_list(file(content, "allow.txt")) == tw.AllowListChange(10, 0, 10, 0)


@pytest.mark.parametrize(
    "content", [b"a\n\xe9\n", "a\n".encode("utf-16"), "a\n".encode("utf-16-le"), encoded("A", "nsec").encode()]
)
def test_an_unreadable_list_needs_force(file, content):
    path = file(content, "allow.txt")
    with pytest.raises(tw.InputError, match=r"(UTF-8|secret key).*--force") as refusal:
        ranked(TEN).write_allow_list(path)
    assert "nsec1" not in str(refusal.value)
    assert path.read_bytes() == content
    assert ranked(TEN).write_allow_list(path, force=True).added == 10


@pytest.mark.parametrize(
    "command",
    [
        "sybil rank",
        "sybil admit --verifier 1 --r0 1",
        "sybil evaluate --attack few --save-graph p.csv",
        "sybil evaluate --labels labels.csv",
        "mixing",
        "walk",
        "release",
        "relay audit",
    ],
)
def test_every_command_notes_a_missing_trusted_account_once(run, file, tmp_path, command):
    tw.write_graph(tw.community_graph(300, mean_degree=12), tmp_path / "g.twg")
    file("3,fake / 4,genuine", "labels.csv")
    ran = run(*command.split(), "g.twg", "--trusted", file("gone / 1 / 2", "t.txt"), "-o", "out.csv")
    assert ran.code == 0, ran.err
    assert ran.err.splitlines().count("note: 1 of 3 trusted accounts is not in the graph ('gone')") == 1
    run(*command.split(), "g.twg", "--trusted", file("gone / 1", "t.txt"), "-o", "out.csv").refused("over half")


def test_missing_accounts_are_counted_and_change_nothing():
    graph = clique(TEN)
    with pytest.warns(tw.MissingIdsWarning) as caught:
        ranking = tw.rank_accounts(graph, trusted=["a", "b", key("Z"), encoded("Z")], fake=["c", *CROWD], seed=0)
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert str(caught[1].message) == "30 of 31 fake accounts are not in the graph ('x0', 'x1', 'x2' and 27 more)"
    assert [ranking.summary()[name] for name in ("missing_trusted", "missing_fake", "known_fakes")] == [1, 30, 1]
    with warnings.catch_warnings(action="error", category=tw.MissingIdsWarning):
        assert tw.rank_accounts(graph, trusted=["a", "b"], fake=["c"], seed=0).to_dict() == ranking.to_dict()


@pytest.mark.parametrize(
    ("trusted", "fake", "phrase"),
    [
        (["a", "a", "a", "gone"], [], "1 of 2 trusted"),
        (["a", "b", key("Z")], [encoded("Z")], "both as trusted and as fake"),
        (["a", "b", encoded("A", "nsec")], [], "secret key"),
        (["a"], ["gone", encoded("A", "nsec")], "secret key"),
        (["a"], encoded("A", "nsec"), "secret key"),
    ],
)
def test_lists_that_are_still_refused(trusted, fake, phrase):
    with pytest.raises(tw.InputError, match=phrase) as refusal:
        tw.rank_accounts(clique(TEN), trusted=trusted, fake=fake)
    assert "nsec1" not in str(refusal.value)


def test_other_lists_refuse_unknown_ids(run, file, friends):
    path = file("a / b / gone", "ids.txt")
    run("mixing", friends(TEN), "--nodes", path).refused("line 3", "'gone'")
    with pytest.raises(tw.InputError, match="line 3"):
        tw.read_ids(path, clique(TEN))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gone / ,, / ann", ["gone", "ann"]),
        ("gone, / left,", ["gone", "left"]),
        ("Known fakes, May / Account / gone / left", ["gone", "left"]),
        ("Known fakes;; / note;ID;reports / x;gone;7", ["gone"]),
        ("account,reported by / gone,ann", ["gone"]),
        ("gone / user / ann", ["gone", "user", "ann"]),
        ("user,note / gone,x / ann,y", ["gone", "ann"]),
        ("gone / ANN / ann", ["gone", "ANN", "ann"]),
    ],
)
def test_headers_above_missing_ids(file, text, expected):
    assert tw.read_ids(file(text, "ids.csv"), clique(["ann", "bo", "user", "7"]), allow_missing=True) == expected


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("ann,bo", "holds ','"),
        ("ann bo", "holds ' '"),
        ('["ann"]', "holds '['"),
        ("bo / ann # spam", "line 2"),
        ("handle;why / ann;spam", "holds ';'"),
        ("ann,fake", "holds ','"),
        ("gone,fake / ann,fake / bo,fake", "column 1 does"),
        ("id,username / 1,ann / 2,bo", "column 2 does"),
        ("id,note / ann,x / ,y", "line 3: this row has no id"),
        ("@ann / @bo", "looks like 'ann'"),
        ("7.0", "looks like '7'"),
        ("https://example.org/ann", "looks like 'ann'"),
        ("1.23457E+17", "rounded"),
        (encoded("A")[:-1], "not a valid npub"),
        (f"ann / mine: {encoded('A', 'nsec')}", "line 2: this is a secret key"),
    ],
)
def test_a_misread_list_of_fakes_is_refused(run, file, friends, text, phrase):
    graph = friends(["me", "ann", "bo", "7"])
    ran = run("sybil", "rank", graph, "--trusted", file("me", "t.txt"), "--fake", file(text, "fake.txt"))
    ran.refused("fake.txt", phrase)
    assert "nsec1" not in ran.err
