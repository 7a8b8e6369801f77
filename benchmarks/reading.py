"""Reading graphs."""

import hashlib
import json
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.csv
from coincurve import PrivateKey
from msgspec.json import encode
from scipy import sparse

import trustwalk as tw
from benchmarks.common import OUT, command, tabled, timed


def edge_file(edges: int, *, long_ids: bool = False) -> Path:
    """Write a generated graph's edges in random order."""
    path = OUT / f"edges-{edges}-{'long' if long_ids else 'int'}.txt"
    if not path.exists():
        csr, rng = tw.community_graph(edges // 7).mutual, np.random.default_rng(0)
        names = [rng.bytes(32).hex() if long_ids else str(node) for node in range(len(csr))]
        picks = rng.permutation(np.flatnonzero(csr.sources() < csr.indices))[:edges]
        pairs = zip(csr.sources()[picks].tolist(), csr.indices[picks].tolist(), strict=True)
        path.write_text("".join(f"{names[a]} {names[b]}\n" for a, b in pairs))
    return path


def bare_read(path: Path) -> sparse.csr_array:
    options = pyarrow.csv.ReadOptions(column_names=["a", "b"]), pyarrow.csv.ParseOptions(delimiter=" ")
    a, b = (column.to_numpy() for column in pyarrow.csv.read_csv(path, *options).columns)
    return sparse.csr_array((np.ones(2 * len(a), np.int8), (np.concatenate([a, b]), np.concatenate([b, a]))))


@tabled
def bare():
    """A million edges, against Arrow's table read and a symmetric SciPy CSR."""
    path = edge_file(1_000_000)
    (ours, graph), (plain, _) = timed(tw.read_graph, path, repeats=5), timed(bare_read, path, repeats=5)
    yield {"edges": graph.edge_count, "trustwalk s": ours, "bare s": plain, "time ratio": ours / plain}


@tabled
def peers():
    """A million edges, against networkx and igraph."""
    import igraph
    import networkx

    for long_ids in (False, True):
        path = edge_file(1_000_000, long_ids=long_ids)
        read = partial(igraph.Graph.Read_Ncol, weights=False) if long_ids else igraph.Graph.Read_Edgelist
        ours = timed(tw.read_graph, path)[0]
        yield {
            "ids": "64 characters" if long_ids else "integers",
            "seconds": ours,
            "x networkx": timed(networkx.read_edgelist, path, repeats=1)[0] / ours,
            "x igraph": timed(read, str(path), directed=False, repeats=2)[0] / ours,
        }


def event_file(follows: int) -> Path:
    """Write signed follow lists of 100 keys on average."""
    path = OUT / f"events-{follows}.jsonl"
    if not path.exists():
        rng = np.random.default_rng(0)
        secrets = [PrivateKey(rng.bytes(32)) for _ in range(follows // 100)]
        keys = [secret.public_key_xonly.format().hex() for secret in secrets] + [
            rng.bytes(32).hex() for _ in secrets * 3
        ]
        with path.open("wb") as file:
            for secret, key in zip(secrets, keys, strict=False):
                tags = [
                    ["p", keys[pick]] for pick in (len(keys) * rng.random(rng.integers(201)) ** 3).astype(int).tolist()
                ]
                digest = hashlib.sha256(encode([0, key, 1, 3, tags, ""])).digest()
                signed = {"id": digest.hex(), "sig": secret.sign_schnorr(digest).hex()}
                file.write(
                    encode({"pubkey": key, "created_at": 1, "kind": 3, "tags": tags, "content": "", **signed}) + b"\n"
                )
    return path


def plain_events(path: Path) -> tuple[list[int], list[int]]:
    newest, numbers, sources, targets = {}, {}, [], []
    with path.open() as file:
        for event in map(json.loads, file):
            if event["kind"] == 3 and event["created_at"] > newest.get(event["pubkey"], (0,))[0]:
                keys = [tag[1] for tag in event["tags"] if len(tag) > 1 and tag[0] == "p" and len(tag[1]) == 64]
                newest[event["pubkey"]] = event["created_at"], [numbers.setdefault(key, len(numbers)) for key in keys]
    for author, (_, followed) in newest.items():
        sources += [numbers.setdefault(author, len(numbers))] * len(followed)
        targets += followed
    return sources, targets


@tabled
def nostr():
    """Five million follows, against a `json.loads` loop. Neither checks signatures, except in the last column."""
    path = event_file(5_000_000)
    ours = timed(tw.read_graph, path, verify=False)[0]
    yield {
        "seconds": ours,
        "x json.loads": timed(plain_events, path, repeats=2)[0] / ours,
        "GB": command("info", path)[1],
        "seconds for signatures": timed(tw.read_graph, path, repeats=1)[0] - ours,
    }


@tabled
def growth():
    """`info` on inputs of one size and of ten times that."""

    def star(leaves: int) -> Path:
        (path := OUT / f"star-{leaves}.txt").write_text("".join(f"hub u{leaf}\n" for leaf in range(leaves)))
        return path

    long_file = partial(edge_file, long_ids=True)
    for name, make, size in (
        ("integers", edge_file, 10**6),
        ("long ids", long_file, 10**6),
        ("events", event_file, 5 * 10**6),
        ("star", star, 10**5),
    ):
        (seconds, memory), (more_seconds, more_memory) = (
            command("info", make(n), "--no-verify") for n in (size, 10 * size)
        )
        make(10 * size).unlink()
        yield {
            "input": name,
            "edges": size,
            "seconds": seconds,
            "GB": memory,
            "x10 seconds": more_seconds,
            "x10 GB": more_memory,
        }


PARTS = [bare, peers, nostr, growth]
