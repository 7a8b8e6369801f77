"""Feed a parser damaged copies of good input: `python tests/fuzz.py CPU_SECONDS [TARGET ...]`.

Any exception but the parser's own refusal is a fault, and so is an input that takes ten seconds of CPU.
"""

import faulthandler
import io
import random
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from events import dump, encoded, event, follow, key, message
from samples import SAMPLES

import trustwalk as tw
from trustwalk import protocols
from trustwalk.protocols import coordinates
from trustwalk.protocols.exchange import PSI_QUESTION, Exchange
from trustwalk.strfry import WritePolicy

PIECES = [
    *(bytes([letter]) for letter in b" \t\r\n,;\"'#%[]{}<>&:\\*-.0\0\xff"),
    b"\xc3\xa9",
    b"\\ud800",
    b"null",
    b"[]",
]
PIECES += [b"9" * 30, b"4294967296", b"-1", b"1e999", b"nan", b"true", b"\n\n", b"\xe2\x80\xa8"]


def mutate(seeds, rng):
    data = bytearray(rng.choice(seeds))
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at, other = rng.randrange(len(data) + 1), rng.choice(seeds)
        start = rng.randrange(len(other))
        new = rng.choice(
            [b"", rng.choice(PIECES), rng.choice(PIECES), rng.randbytes(1), other[start : start + rng.randrange(60)]]
        )
        data[at : at + rng.choice([0, 0, 1, 1, len(new), rng.randrange(20), 9999])] = new
    return bytes(data)


def targets(folder):
    """Return each target's good inputs, and the function that parses one."""

    def samples(*names):
        return [SAMPLES[name][0].replace(" / ", "\n").encode() + b"\n" for name in names]

    def reading(name, read=lambda path: tw.read_graph(path, allow_ambiguous=True).info()):
        def parse(data):
            (folder / name).write_bytes(data)
            with suppress(tw.InputError):
                read(folder / name)

        return parse

    (folder / "mastodon").mkdir(exist_ok=True)
    (folder / "allow.txt").write_text(key("A"))
    graph, policy = (
        tw.Graph.from_edges(["ab", "bc", "ca", ("a", key("A"))], edges="friends"),
        WritePolicy(folder / "allow.txt", log=len),
    )
    tw.mixing_times(graph).write(folder / "lengths.csv")
    listed, gone = event("A", 1, "BC"), message("a", "account", 2, account={"status": "deleted"})
    deleted = event("A", 2, [["e", listed["id"]], ["a", f"3:{key('A')}:"]], 5)
    lists = [
        f'Title\nid,label\na,fake\n"b",+1\n{encoded("A")},-1\n'.encode(),
        b"# note\na\nb\n",
        (folder / "lengths.csv").read_bytes(),
    ]

    def read_lists(path):
        for read in (tw.read_ids, tw.read_labels, tw.read_lengths, tw.read_pairs):
            with suppress(tw.InputError):
                read(path, graph)

    def read_events(path):
        tw.read_graph(path, verify=path.stat().st_size % 4 == 0)

    here, there = protocols.Context.pair(b"ann", b"bo")
    tokens, friends = {name: protocols.Token.new() for name in "xyz"}, protocols.PsiList("xyz")

    def receiving(good, receive):
        """Bodies are sealed again after damage, as a cheating peer would, so that they reach the decoder."""

        def parse(data):
            for sent in (data, Exchange(there)._seal(good[1], data[2:-16])):
                with suppress(tw.PeerError):
                    receive(sent)

        return [good], parse

    def receive_psi(message):
        if message[1:2] == bytes([PSI_QUESTION]):
            return protocols.PsiAnswerer(friends, here).answer(message)
        return protocols.PsiAsker(friends, here).finish(message)

    def receive_summary(message):
        with suppress(tw.PeerError):
            assert np.isfinite(coordinates.decode(message)).all()
        with suppress(tw.PeerError):
            assert 0 <= protocols.estimate_from_sketch(range(50), message) < np.inf

    question = protocols.PsiAsker(friends, there).message
    answer = protocols.PsiAnswerer(friends, there).answer(protocols.PsiAsker(friends, here).message)
    summaries = [*(protocols.make_sketch(range(size)) for size in (3, 200, 4000)), coordinates.encode(np.ones((1, 59)))]
    return {
        **{
            name: receiving(kind(tokens, there).message, lambda message, kind=kind: kind(tokens, here).finish(message))
            for name, kind in (("tokens", protocols.TokenExchange), ("bloom", protocols.BloomExchange))
        },
        "psi": (
            [question, answer],
            lambda data: receiving(answer if data[1:2] == answer[1:2] else question, receive_psi)[1](data),
        ),
        "summaries": (summaries, receive_summary),
        "edges": (
            [
                *samples("a.csv", "out.a", "out.b", "out.c", "a.jsonl"),
                b"# Directed graph\na b 1\nb\tc\n",
                b"Source;Target;Type\na;b;Directed\n",
            ],
            reading("a.csv"),
        ),
        "numbered": (samples("a.graph", "b.graph", "a.mtx", "a.net", "a.gml"), reading("a.graph")),
        "xml": (samples("a.graphml", "a.gexf"), reading("a.xml")),
        "nostr": (
            [dump(listed, ["EVENT", "s", deleted]), dump([listed, event("B", 1, "A")])],
            reading("a.json", read_events),
        ),
        "jetstream": (
            [dump(follow("a", "r", "b", version), follow("a", "r", None, version), gone) for version in (1, 2)],
            reading("a.jsonl"),
        ),
        "mastodon": (
            [b"Account address,Show boosts\nbo@b.example,true\n"],
            reading("mastodon/a@a.example.csv", lambda path: tw.read_graph(path.parent)),
        ),
        "lists": (lists, reading("list.csv", read_lists)),
        "strfry": (
            [dump({"type": "new", "event": event("S", 1, "A", 1059), "authed": key("B")})],
            lambda data: list(policy.replies(io.BytesIO(data))),
        ),
    }


def fuzz(seeds, parse, seed, more):
    """Parse mutations while `more(count)` holds, and return the count."""
    rng, count = random.Random(seed), 0
    while more(count):
        data = mutate(seeds, rng)
        try:
            parse(data)
        except Exception as error:
            raise AssertionError(f"input {data!r}") from error
        count += 1
    return count


if __name__ == "__main__":
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)  # Show where it hangs, and end.
    with tempfile.TemporaryDirectory() as folder:
        known = targets(Path(folder))
        for name in sys.argv[2:] or known:
            end = time.process_time() + float(sys.argv[1])

            def more(_count, end=end):
                signal.setitimer(signal.ITIMER_PROF, 10)
                return time.process_time() < end

            print(name, f"{fuzz(*known[name], time.time_ns(), more):,} inputs in {sys.argv[1]} s, no fault", flush=True)
