import gzip
import json
from pathlib import Path

import pytest
from twins import both_ways, edge_set

import trustwalk as tw

TRIANGLE = both_ways(("ann", "bo"), ("bo", "cy"), ("cy", "ann"))


@pytest.mark.parametrize(
    "text",
    [
        "ann bo / bo cy / cy ann",
        "ann\tbo / bo\tcy / cy\tann",
        "  ann   bo / bo \t cy  / cy ann",
        "\ufeffsource,target / ann,bo / bo,cy / cy,ann",
        "Source;Target\r / ann;bo\r / ;\r / bo;cy\r / cy;ann\r",
        "ann,bo\rbo,cy\rcy,ann",
        "My friends,, / ,, / Note,TO,From / x, bo ,ann / ,cy,bo / y,ann,cy",
        '"source", "target" / "ann", "bo" / "bo", "cy" / "cy", "ann"',
        "% a comment / ann bo / # another /  / bo cy / cy ann",
        "source,target / ann,bo / source,target / bo,cy / cy,ann",
        "ann bo {'weight': 1, 'x': 2} / bo cy {} / cy ann {}",
        "who,whom,when / ann,bo,1 / bo,cy,2 / cy,ann,3",
    ],
)
def test_files_as_people_save_them(file, text):
    assert edge_set(tw.read_graph(file(text, "graph.csv"))) == TRIANGLE


def test_gzip_on_standard_input(run):
    assert run("info", "-", "--json", stdin=gzip.compress(b"1 2\n2 3\n")).json["edges"] == 2


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("# note / ann#1 bo / ann#2 bo", {"ann#1", "ann#2", "bo"}),
        ("9007199254740992 1 / 9007199254740993 1", {"9007199254740992", "9007199254740993", "1"}),
        ("7 007 / NA 7 / 1e3 7", {"7", "007", "NA", "1e3"}),
        ("1 2 / 2 +2 / 0x2 -0 / 0 99999999999999999999999", {"1", "2", "+2", "0x2", "-0", "0", "9" * 23}),
        ('source,target / "Lee, Jo",Al B / Al B,zoë', {"Lee, Jo", "Al B", "zoë"}),
    ],
)
def test_ids_are_text(file, text, ids):
    assert set(tw.read_graph(file(text)).labels.objects) == ids


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("a b / b a / b c / c b", "friends"),
        ("a b / b c", "assumed"),
        ("a b / b a / b c", "ambiguous"),
        ("follower,followee / a,b", "follows"),
        ("# Directed graph: x / 1 2", "follows"),
        ("Source,Target,Type / a,b,Undirected / b,a,Undirected / b,c,Undirected", "friends"),
        ("Source,Target,Type / a,b,Directed / b,c,Undirected", "follows"),
    ],
)
def test_direction(run, file, text, direction):
    assert run("info", file(text), "--json").json["direction"] == direction
    assert tw.read_graph(file(text), edges="friends").direction == "friends"


def test_direction_is_never_guessed(run, file):
    run("mixing", file("a b / b a / b c")).refused("1 pairs", "--edges friends", "--edges follows")
    run("mixing", file("a b / b c"), "--edges", "follows").refused("--edges friends")


def test_ratings_loops_and_repeats(run, file):
    info = run("info", file("1,2,5 / 1,2,1 / 2,3,0 / 3,4,-2 / 5,5,1"), "--json").json
    assert (info["nodes"], info["edges"]) == (5, 1)
    assert info["skipped"] == {"loops": 1, "repeats": 1, "non_positive_ratings": 2}
    assert "weights" in info["notes"][0]


def test_an_unclear_first_row(run, file):
    path = file("left right / a b / b c")
    run("info", path).refused("'left' 'right'", "--header", "--no-header")
    assert [run("info", path, "--json", flag).json["edges"] for flag in ("--header", "--no-header")] == [2, 3]


@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        (b"", ["empty"]),
        ("1 2 / # c / 3 / 4 5", ["line 3", "two ids"]),
        ("1,2 / 3, / 4,5", ["line 2", "two ids"]),
        ('source,target / a,b / "c,d / e,f', ["line 3", "quote"]),
        ("source,target,weight / a,b,1 / b,c,lots", ["line 3", "lots"]),
        (b"a b\nb \xe9\n", ["line 2", "UTF-8"]),
        (gzip.compress(b"1 2\n" * 999)[:-9], []),
    ],
)
def test_bad_files_leave_the_output_alone(run, file, content, phrases):
    kept = file("precious", "out.csv")
    run("mixing", file(content), "-o", kept).refused("graph.txt", *phrases)
    assert kept.read_text() == "precious\n"


@pytest.mark.parametrize(
    "text",
    ["ann / bo", "\ufeff ann \r /  / bo\r / ann", "Our list / Node / ann / bo", "note;ID / x;ann / ;bo", "ann, / bo,"],
)
def test_lists_of_ids(file, text):
    assert tw.read_ids(file(text, "ids.csv"), tw.Graph.from_edges(TRIANGLE)) == ["ann", "bo"]


def test_formulas_are_guarded_in_csv_files_only(run, file):
    graph = file("source target / =1+1 @x / @x '-y / '-y =1+1")
    run("mixing", graph, "-o", "t.csv")
    run("mixing", graph, "-o", "t.jsonl")
    ids = ["'-y", "=1+1", "@x"]
    assert [row.split(",")[0] for row in Path("t.csv").read_text().splitlines()[1:]] == ["'" + id for id in ids]
    assert [json.loads(row)["node"] for row in Path("t.jsonl").read_text().splitlines()] == ids
    assert [row.split(",")[0] for row in run("mixing", graph).out.splitlines()[1:]] == ids
    assert run("walk", graph, "--lengths", "t.csv", "--json").json["walks"] == 3


def test_text_walks_refuse_ids_with_spaces(run, file):
    run("walk", file("source,target / Al B,x"), "--lazy", "-o", "w.txt").refused("'Al B'")
    assert not Path("w.txt").exists()
