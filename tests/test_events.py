import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from events import dump, encoded, event, follow, key, message
from twins import edge_set

import trustwalk as tw
from trustwalk.kernels.tags import find_followed

NAMES = {key(name): name for name in "ABCDS"}


@pytest.fixture
def follows(file):
    def read(content, **options):
        graph = tw.read_graph(file(content, "dump"), **options)
        return {"".join(NAMES.get(end, end[-1]) for end in pair) for pair in edge_set(graph)}

    return read


def test_junk_tags_and_lines_are_counted(file):
    tags = [["p", key("B")], ["p", key("B"), "wss://relay"], ["p", "coffee"], [], ["t", "news"]]
    content = b"connecting\n" + dump(["NOTICE", "hi"], event("A", 1, tags), event("B", 1, [], 1), 7) + b"{broken\n"
    graph = tw.read_graph(file(content))
    assert (graph.node_count, graph.edge_count, graph.direction) == (2, 1, "follows")
    assert {name: count for name, count in graph.skipped.items() if count} == {
        "repeats": 1,
        "bad_tags": 2,
        "lines_without_an_event": 4,
        "other_events": 1,
    }


def test_the_newest_list_wins_in_any_order(follows):
    tied = [event("A", 5, "B"), event("A", 5, "C")]
    expected = {"A" + NAMES[min(tied, key=lambda one: one["id"])["tags"][0][1]]}
    for order in itertools.permutations([event("A", 1, "D"), *tied]):
        assert follows(dump(*order)) == expected


def test_every_wrapping_reads_the_same(follows):
    one, two = event("A", 1, "BC", content='zo\u00eb \n\x01"\\'), event("B", 1, "A")
    wrapped = [["EVENT", one], ["EVENT", "sub", two], ["EOSE", "sub"]]
    forms = [dump(one, two), dump(*wrapped), dump([one, two]), json.dumps(wrapped, indent=1).encode()]
    forms += [
        dump(one, two).replace(b"\n", b"\r\n\r\n"),
        "\n".join(json.dumps(e, indent=2) for e in (one, two)).encode(),
    ]
    assert [follows(form) for form in forms] == [{"AB", "AC", "BA"}] * len(forms)


def test_a_forged_list_replaces_nothing(follows):
    real, other = event("A", 1, "B"), event("S", 9, "S")
    for forged in (
        other | {"pubkey": key("A")},
        event("A", 9, "S") | {"sig": other["sig"]},
        real | {"created_at": 9, "tags": other["tags"]},
    ):
        assert follows(dump(real, forged)) == {"AB"}
        assert follows(dump(real, forged), verify=False) == {"AS"}


def test_deletes(follows):
    listed, other, address = event("A", 5, "B"), event("C", 1, "D"), [["a", f"3:{key('A')}:"]]
    for delete, stays in [
        (event("A", 6, [["e", listed["id"]]], 5), False),
        (event("A", 5, address, 5), False),
        (event("A", 4, address, 5), True),
        (event("S", 6, [["e", listed["id"]], *address], 5), True),
        (event("A", 6, address, 5) | {"sig": other["sig"]}, True),
    ]:
        assert follows(dump(delete, listed, other)) == follows(dump(other, listed, delete)) == {"CD", *["AB"] * stays}


def test_cut_off_and_deep_dumps(run, file):
    content = dump(event("A", 1, "B"), event("B", 1, "A"))
    run("info", file(content[:-9], "a.jsonl")).refused("a.jsonl, line 2", "cut off")
    run("info", file(dump([event("A", 1, "B")])[:-9], "a.json")).refused("a.json, line 1", "cut off")
    run("info", file(content + b'{"x":' + b"[" * 200_000 + b"\n", "a.jsonl")).refused("line 3", "limit")


def test_tag_kernel_matches_a_plain_loop():
    rng, good = np.random.default_rng(0), key("A")
    cells = ["p", "p", "p", good, good, good.upper(), good[1:] + '"', "\\", "]", 3, ["p", good], {"p": good}]
    lists = [[[cells[k] for k in rng.integers(len(cells), size=rng.integers(4))] for _ in range(9)] for _ in range(200)]
    text = np.frombuffer(
        "".join(json.dumps(tags, indent=k % 2 or None) for k, tags in enumerate(lists)).encode(), np.uint8
    )
    keys, counts = np.zeros(len(text), np.uint8), np.zeros(len(lists), np.int64)
    junk = find_followed(text, keys, counts)
    assert counts.tolist() == [sum(tag[:2] == ["p", good] for tag in tags) for tags in lists]
    assert keys.tobytes().rstrip(b"\0") == good.encode() * counts.sum()
    assert junk == sum(tag[:1] in ([], ["p"]) for tags in lists for tag in tags) - counts.sum()


@pytest.mark.parametrize("version", [1, 2])
def test_jetstream(follows, version):
    steps = [follow("a", *step, version=version) for step in [("r1", "b"), ("r2", "b"), ("r1",), ("r2",)]]
    other = follow("c", "r1", "a", version)
    assert [follows(dump(other, *steps[:count])) for count in (3, 4)] == [{"ab", "ca"}, {"ca"}]
    for kind, status, stays in [("account", "deleted", False), ("account", "deactivated", True), ("sync", None, False)]:
        news = message("a", kind, version, **{kind: {"active": False, "status": status}})
        assert follows(dump(steps[0], other, news)) == {"ca", *["ab"] * stays}


def test_from_a_dump_to_a_spam_filter(run, file, tmp_path):
    graph = file(
        dump(event("A", 1, "BC"), event("B", 1, "AC"), event("C", 1, "AB"), event("S", 1, "ABC")), "dump.jsonl"
    )
    run("sybil", "rank", graph, "--trusted", file(secret := encoded("A", "nsec"), "bad.txt")).refused("secret key")
    assert secret[5:20] not in run("sybil", "rank", graph, "--trusted", "bad.txt").err
    assert run("sybil", "rank", graph, "--trusted", file(encoded("A"), "t.txt"), "--allow-list", "allow.txt").code == 0
    allow = tmp_path / "allow.txt"
    assert set(allow.read_text().split()) == {key(name) for name in "ABC"}

    command = [sys.executable, "-m", "trustwalk", "strfry-policy", allow]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as plugin:

        def accepts(author, kind=1, tags="", **more):
            sent = event(author, 2, tags, kind)
            plugin.stdin.write(b"not json\n[]\n" + dump({"type": "new", "event": sent, **more}))
            plugin.stdin.flush()
            reply = json.loads(plugin.stdout.readline())
            assert reply["id"] == sent["id"]
            return {"accept": True, "reject": False}[reply["action"]]

        assert [accepts("B"), accepts("S", 3), accepts("S", 1059, "A"), accepts("S", authed=key("C"))] == [True] * 4
        assert [accepts("S"), accepts("S", 1, "A"), accepts("S", 1059, "D"), accepts("S", authed=key("D"))] == [
            False
        ] * 4
        file(encoded("S"), "new.txt").replace(allow)
        assert (accepts("S"), accepts("B")) == (True, False)
        for spoil in (lambda: allow.write_text(key("B")[:40]), lambda: allow.write_text(""), allow.unlink):
            spoil()
            assert (accepts("S"), accepts("B")) == (True, False)
        plugin.stdin.close()
        assert plugin.wait() == 0


def test_dry_run(run, file):
    request = dump({"type": "new", "event": event("S", 1, "", 1)})
    ran = run("strfry-policy", file(key("A"), "allow.txt"), "--dry-run", stdin=request)
    assert ran.json["action"] == "accept" and "would reject" in ran.err
    run("strfry-policy", file(f"node,verdict / {key('A')},suspect", "ranks.csv")).refused("line 2")
