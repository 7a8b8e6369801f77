import bz2
import gzip
import io
import lzma
import zipfile

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas
import polars
import pytest
from samples import SAMPLES
from twins import both_ways, edge_set

import trustwalk as tw
from trustwalk.formats import source
from trustwalk.formats.writing import GRAPH_ENDINGS

AWKWARD = [
    "7",
    "007",
    "NA",
    "1e3",
    "Lee, Jo",
    "Al B",
    "zo\u00eb",
    "=1+1",
    "'=x",
    "-5",
    "#tag",
    "%a",
    'q"q',
    "<&>",
    "a;b",
]
AWKWARD += ["2024-01-02", "a\tb", "source", "target", "@x", "null", "\U0001f600"]


def zipped(content, name):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
        archive.writestr("README.txt", "about")
    return packed.getvalue()


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_however_it_was_saved(file, name):
    text, expected = SAMPLES[name]
    content = file(text, name).read_bytes()
    forms = [(content, name), (b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"), name.upper())]
    forms += [(module.compress(content), f"{name}.{end}") for module, end in ((gzip, "gz"), (bz2, "bz2"), (lzma, "xz"))]
    for form in [*forms, (zipped(content, name), "any.zip")]:
        graph = tw.read_graph(file(*form))
        assert (edge_set(graph), graph.node_count) == (expected, 4), form


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("out.advogato", 5042, 39227),
        ("socfb-Caltech36.mtx", 762, 16651),
        ("Caltech36.graphml", 762, 16651),
        ("LesMiserables.gexf", 77, 254),
        ("polblogs.graph", 1222, 16714),
        ("polblogs.gml.zip", 1222, 16714),
        ("jazz.net.zip", 198, 2742),
        ("senate-edges.parquet", 411, 26468),
    ],
)
def test_published_files(data, name, nodes, edges):
    graph = tw.read_graph(data / "formats" / name, edges="friends")
    assert graph.info()["largest_component"] == {"nodes": nodes, "edges": edges}


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    sheet = book.create_sheet("Edges")
    for row in (["Club"], [], [None, "Target", "Source"], [None, 1, 2.0], [None, "007", " 1 "]):
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert edge_set(tw.read_graph(path, edges="follows")) == {("2", "1"), ("1", "007")}
    sheet.append([None, 1234567890123450000, 1])
    book.save(path)
    with pytest.raises(tw.InputError, match="line 6: a spreadsheet has rounded"):
        tw.read_graph(path)


def test_mastodon(run, file, tmp_path):
    (tmp_path / "in").mkdir()
    one = file("Account address,Show boosts / @Bo@b.example,true / cy@c.example,true", "in/Ann@a.example.csv")
    file("ann@a.example", "in/bo@b.example.csv")
    graph = tw.read_graph(tmp_path / "in")
    assert edge_set(graph) == both_ways(("ann@a.example", "bo@b.example")) | {("ann@a.example", "cy@c.example")}
    assert tw.read_ids(file("@ANN@a.example", "t.txt"), graph) == ["ann@a.example"]
    run("info", one).refused("folder")
    file("ann@a.example", "in/following_accounts.csv")
    run("info", "in").refused("owner")


@pytest.mark.parametrize("ending", GRAPH_ENDINGS)
@pytest.mark.parametrize("edges", ["friends", "follows"])
def test_round_trips(tmp_path, ending, edges):
    for seed in range(8):
        pairs = np.array(AWKWARD)[np.random.default_rng(seed).integers(len(AWKWARD), size=(12 + 20 * seed, 2))]
        graph = tw.Graph.from_edges(pairs, edges=edges, nodes=AWKWARD)
        tw.write_graph(graph, path := tmp_path / f"a{ending}")
        back = tw.read_graph(path)
        assert (edge_set(back), set(back.labels.objects), back.direction) == (edge_set(graph), set(AWKWARD), edges)


def test_ids_that_a_format_cannot_hold(tmp_path):
    for label, name in ((" a", "a.csv"), ("a\nb", "a.parquet"), ("\x01", "a.graphml"), ("1", "a.csv")):
        with pytest.raises(tw.InputError):
            tw.write_graph(tw.Graph.from_edges([(label, 1)], edges="friends"), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_attributes_for_gephi(run, file):
    graph = file("user,friend / a,b / b,c / c,a / c,<d> / e,e", "a.csv")
    for table in ("t.csv", "t.parquet", "t.jsonl"):
        run("mixing", graph, "-o", table)
        assert run("convert", graph, "-o", "a.graphml", "--attributes", table).code == 0
        nodes = nx.read_graphml("a.graphml").nodes
        assert (nodes["<d>"]["length"], nodes["e"]["status"], "length" in nodes["e"]) == (4, "isolated", False)
    run("convert", file("a b / b c"), "-o", "b.csv").refused("--edges")


@pytest.mark.parametrize(
    ("name", "content", "phrase"),
    [
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general / 3 3 2 / 1 2", "runcated"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general / 3 3 1 / 1 9", "ine 3"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general / 2000000000 2000000000 1 / 1 2", "limit"),
        ("a.graph", "3 2 / 2 / 1 x / 2", "line 3"),
        ("a.graph", "3 2 / 2 / 1 3", "cut off"),
        ("a.net", "*Vertices 2000000000 / *Edges / 1 2", "limit"),
        ("a.net", "*Vertices 2 / *Edges / 1 x", "line 3"),
        ("a.gml", "graph [ / node [ id 1", "line"),
        ("a.graphml", "<graphml> / <graph> / <node", "line 3"),
        ("a.graphml", '<!DOCTYPE x [<!ENTITY e SYSTEM "a.txt">]> / <graphml>&e;</graphml>', "entities"),
        ("a.graphml", "<graphml>" + "<a>" * 500, "limit"),
        ("a.parquet", "a b / b c", "damaged"),
        ("a.txt", f"1 2 / 2 {'x' * 5000}", "line 2: an id is past the limit"),
        ("a.txt.gz", gzip.compress(b"1 2\n" * 999)[:-9], "cut off"),
    ],
)
def test_broken_files(run, file, name, content, phrase):
    run("info", file(content, name)).refused(name, phrase)


def test_size_limits(run, file, monkeypatch):
    monkeypatch.setattr(source, "FREELY_UNPACKED", 1 << 20)
    run("info", file(gzip.compress(b"1 2\n" * (4 << 20)))).refused("unpacks", "limit")
    monkeypatch.setattr(source, "LONGEST_LINE", 1 << 20)
    run("info", file(b"1 2\n" + b"x" * (5 << 20))).refused("byte 5", "limit")


@pytest.mark.parametrize("edges", ["friends", "follows"])
def test_other_libraries_keep_mixed_labels(edges):
    graph = tw.Graph.from_edges([(1, "1"), ("1", (2, 3)), ((2, 3), 1), (1, (2, 3))], edges=edges)
    for back in (
        tw.Graph.from_networkx(graph.to_networkx()),
        tw.Graph.from_igraph(graph.to_igraph()),
        tw.Graph.from_scipy(graph.to_scipy(), graph.labels.objects, edges=edges),
        tw.Graph.from_frame(graph.to_pandas()),
        tw.Graph.from_edges(graph.to_polars()),
    ):
        assert (edge_set(back), back.direction) == (edge_set(graph), edges)
    ranking = tw.rank_accounts(graph, trusted=[1], seed=0)
    assert ranking.to_pandas()["node"].to_list() == ranking.to_polars()["node"].to_list() == ranking.to_dict()["node"]
    assert set(ranking.to_dict()["node"]) == {1, "1", (2, 3)}


def test_frames_and_foreign_files(tmp_path, social_lengths):
    for library in (pandas, polars):
        frame = library.DataFrame({"Weight": [1, -1], "Target": ["b", "c"], "Source": ["a", "a"]})
        assert edge_set(tw.Graph.from_frame(frame, edges="follows")) == {("a", "b")}
        with pytest.raises(tw.InputError, match="row 1 lacks an id"):
            tw.Graph.from_frame(library.DataFrame({"x": ["a", None], "y": ["b", "c"]}))
    assert social_lengths.to_pandas().shape == social_lengths.to_polars().shape == (3000, 7)
    network = nx.Graph([("zo\u00eb", "Al B"), ("Al B", "x&y")])
    for write in (nx.write_gml, nx.write_gexf, nx.write_graphml, nx.write_pajek):
        write(network, tmp_path / "a")
        assert edge_set(tw.read_graph(tmp_path / "a")) == both_ways(*network.edges)
    igraph.Graph.TupleList(network.edges).write_graphml(str(tmp_path / "a"))
    assert edge_set(tw.read_graph(tmp_path / "a")) == both_ways(*network.edges)
