"""Every command and its library call, on generated graphs with text ids that nothing was tuned to."""

import sys

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

import trustwalk as tw
from benchmarks.common import OUT, command, tabled, timed
from trustwalk.graph.labels import Labels

SIZES = {"tiny": 400, "usual": 10_000, "x10": 100_000}


def prepare(nodes: int):
    """Write a graph, with lists and a release of it. Return its commands, each with the same call in the library."""
    ids = [f"account-{node:06x}@example.org" for node in range(nodes)]
    graph = tw.Graph.from_nodes(
        Labels(pa.array(ids)), *tw.community_graph(nodes, seed=11).edge_nodes(), edges="friends"
    )
    tw.write_graph(graph, OUT / "graph.csv")
    trusted, pairs, new = ids[:20], list(zip(ids[:200], ids[200:400], strict=True)), tw.release_graph(graph)
    new.write(OUT / "released.csv")
    (OUT / "trusted.txt").write_text("\n".join(trusted))
    (OUT / "pairs.csv").write_text("\n".join(map(",".join, [("source", "target"), *pairs])))
    listed, released = ["--trusted", OUT / "trusted.txt"], new.to_graph()
    return {
        "mixing": ([], lambda: tw.mixing_times(graph)),
        "walk": (["--per-node", 10], lambda: tw.sample_walks(graph, per_node=10)),
        "sybil rank": (listed, lambda: tw.rank_accounts(graph, trusted=trusted)),
        "sybil admit": (["--verifier", ids[0]], lambda: tw.admit_accounts(graph, verifier=ids[0])),
        "sybil evaluate": (["--attack", "few"], lambda: tw.evaluate_ranking(graph, attacks=["few"])),
        "relay pick": (["--from", ids[0]], lambda: tw.pick_relays(graph, initiator=ids[0])),
        "relay audit": ([], lambda: tw.audit_relays(graph)),
        "release": ([], lambda: tw.release_graph(graph)),
        "release-audit": ([OUT / "released.csv"], lambda: tw.audit_release(graph, released)),
        "friends estimate": (["--pairs", OUT / "pairs.csv"], lambda: tw.estimate_common_friends(graph, pairs)),
        "friends evaluate": (["--rounds", 3], lambda: tw.evaluate_common_friends(graph, rounds=3)),
    }


@tabled
def every():
    """Seconds for the command, writing CSV, and for the library call, with 400, 10,000 and 100,000 accounts."""
    rows = {}
    for size, nodes in SIZES.items():
        calls = prepare(nodes)
        calls |= {"info": (None, lambda: tw.read_graph(OUT / "graph.csv").info())}
        calls |= {"convert": ([], lambda: tw.write_graph(tw.read_graph(OUT / "graph.csv"), OUT / "t.csv"))}
        for name, (options, call) in calls.items():
            library = timed(call, repeats=1 + (size == "tiny"))[0]
            whole = command(
                *name.split(), OUT / "graph.csv", *([] if options is None else [*options, "-o", OUT / "t.csv"])
            )[0]
            rows.setdefault(name, {"command": name})[size] = f"{whole:.1f} / {library:.2f}"
            print(size, name, rows[name][size], file=sys.stderr)
    yield from rows.values()


@tabled
def formats():
    """Seconds to write each format, for the usual graph."""
    calls = prepare(SIZES["usual"])
    for name in ("mixing", "walk", "sybil rank", "release"):
        result = calls[name][1]()
        yield {
            "result": name,
            "rows": len(result),
            **{end: timed(result.write, OUT / f"t{end}")[0] for end in (".csv", ".parquet", ".jsonl")},
        }


def picture():
    """The README's picture, from a generated graph."""
    graph = tw.community_graph()
    lengths, planted = np.sort(tw.mixing_times(graph).length[0]), tw.plant_fakes(graph, "near")
    scores = np.split(tw.rank_accounts(planted.graph, trusted=planted.trusted, seed=0).score, [graph.node_count])
    figure = Figure(figsize=(9, 2.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.loglog(lengths, np.arange(len(lengths), 0, -1))
    left.set(title="Each account needs its own length", xlabel="hops", ylabel="accounts that need more")
    right.hist(scores, 60, stacked=True, label=["genuine", "planted fakes"])
    right.set(title="Fakes stand apart", xlabel="score", ylabel="accounts")
    right.legend(frameon=False, loc=(0.25, 0.7))
    figure.savefig(OUT / "picture.png", dpi=90)


PARTS = [every, formats, picture]
