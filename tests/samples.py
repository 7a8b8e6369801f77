"""One small file of each format, with the follows that it holds."""

from twins import both_ways

PATH, MIXED = both_ways("12", "23"), both_ways("ab") | {("b", "c")}
SAMPLES = {
    "a.csv": ('user,friend,weight / 1,"2",1 / 2,3,0.5 / 3,4,0', PATH),
    "out.a": ("% asym signed / % 3 4 4 / 1 2 1 / 2 3 2 / 3 4 -1", {("1", "2"), ("2", "3")}),
    "out.b": ("% bip unweighted / 1 1 / 1 2 / 2 1", both_ways(("L:1", "R:1"), ("L:1", "R:2"), ("L:2", "R:1"))),
    "out.c": ("% sym dynamic / 4 1 -1 12 / 1 4 +1 10 / 2 3 +1 11 / 1 2 -1 5 / 1 2 +1 6", PATH),
    "a.mtx": ("%%MatrixMarket matrix coordinate real symmetric / % note / 4 4 3 / 2 1 1 / 3 2 2.5 / 4 3 0", PATH),
    "a.graph": ("% note / 4 2 11 / 5 2 1 / 5 1 1 3 7 / 5 2 7 / 5", PATH),
    "b.graph": ("4 2 / 2 / 1 3 / 2 / ", PATH),
    "a.net": ('*Vertices 4 / 1 "a" / 2 "b" / 3 "c" / 4 "d" /  / *Arcs / 2 3 1 /  / 3 4 -1 / *Edges / 1 2', MIXED),
    "a.gml": (
        'graph [ / directed 1 / node [ id 1 label "a" ] / node [ id 2 label "b" ] / node [ id 3 label "c" ] / '
        'node [ id 4 label "d" ] / edge [ source 1 target 2 ] / edge [ source 1 target 2 ] / '
        "edge [ source 2 target 1 ] / edge [ source 2 target 3 ] / ]",
        MIXED,
    ),
    "a.graphml": (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"> / <key id="w" for="edge" attr.name="weight"/> / '
        '<graph edgedefault="undirected"> / <node id="d"/> / <edge source="a" target="b"/> / '
        '<edge source="b" target="c" directed="true"/> / <edge source="a" target="c"><data key="w">-1</data></edge> / '
        "</graph></graphml>",
        MIXED,
    ),
    "a.gexf": (
        '<gexf><graph defaultedgetype="directed"><nodes> / <node id="d" label="x"/></nodes> / <edges> / '
        '<edge source="a" target="b" type="mutual"/> / <edge source="b" target="c" weight="2"/> / '
        "</edges></graph></gexf>",
        MIXED,
    ),
    "a.jsonl": ('{"user":1,"friend":2} / {"user":2,"friend":3} / {"user":4,"friend":4}', PATH),
}
