"""Real peers on loopback: a network of 200, the cost of an exchange, and kills at random moments."""

import asyncio
import logging
import multiprocessing
import random
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import networkx as nx
import numpy as np
import psutil

import trustwalk as tw
from benchmarks.common import load, tabled
from trustwalk.peer import Limits, Peer, channel, discovery
from trustwalk.protocols import coordinates

PEERS, PROCESSES, ROUNDS = 200, 4, 30
OPEN = Limits(queries_per_peer=10**7, queries=10**7, idle_seconds=60)


def host(folder: Path, network: nx.Graph, mine: list[str], spared: set, barrier, results) -> None:
    """Serve some of the peers, in step with the other processes."""
    sent, wrong, measure = [0], [], discovery.Discovery.measure
    write = asyncio.StreamWriter.write
    asyncio.StreamWriter.write = lambda self, data: (sent.__setitem__(0, sent[0] + len(data)), write(self, data))

    async def checked(self, card, **options):
        if (name := self._store["name"], card.name) in spared:
            raise tw.PeerError("this pair is kept for the test")
        shared, answer = await measure(self, card, **options)
        wrong.append(shared != set(nx.common_neighbors(network, name, card.name)))
        return shared, answer

    async def main() -> None:
        discovery.Discovery.measure, peers = checked, {name: Peer(folder / name, OPEN) for name in network}
        async with AsyncExitStack() as stack:
            for name in mine:
                await stack.enter_async_context(peers[name].serving(round_seconds=None))
            await asyncio.to_thread(barrier.wait)
            for name in mine:
                for other in (other for other in network[name] if other > name):
                    await peers[name].accept(peers[other].invite())
            for done in range(ROUNDS + 1):
                await asyncio.to_thread(barrier.wait)
                sent[0] *= done > 1  # Introductions from all friends come in the first round.
                for name in mine if done < ROUNDS else ():
                    await peers[name].discover()
        results.put((sent[0], sum(wrong), len(wrong)))

    asyncio.run(main())


@tabled
def live():
    """200 peers of ego-Facebook in four processes, for 30 rounds. NMAE is on pairs that never met."""
    whole = load("ego-facebook").to_networkx()
    start = next(node for node in sorted(whole, key=int)[1:] if whole.degree(node) < 20)
    network = nx.Graph(whole.subgraph([start, *(node for _, node in nx.bfs_edges(whole, start))][:PEERS]))
    names, graph = sorted(network), tw.Graph.from_networkx(network)
    square = np.linalg.matrix_power(nx.to_numpy_array(network, names), 2)
    places = np.random.default_rng(0).permutation(np.argwhere(np.triu(square, 1)))[:1000]
    pairs, truth = [(names[a], names[b]) for a, b in places], square[tuple(places.T)]
    with tempfile.TemporaryDirectory() as folder:
        for port, name in enumerate(names, 21000):
            peer = Peer.create(Path(folder, name), name, address=f"127.0.0.1:{port}")
            asyncio.run(peer.set_discovery(True, private_addresses=True))
            peer.close()
        spawn = multiprocessing.get_context("fork")
        shared = {*pairs, *(pair[::-1] for pair in pairs)}, spawn.Barrier(PROCESSES), (results := spawn.Queue())
        hosts = [
            spawn.Process(target=host, args=(Path(folder), network, names[k::PROCESSES], *shared))
            for k in range(PROCESSES)
        ]
        for process in hosts:
            process.start()
        sent, wrong, counted = np.sum([results.get(timeout=1800) for _ in hosts], axis=0)
        vectors = np.array([np.frombuffer(Peer(Path(folder, name))._store["coordinates"], "<f4") for name in names])
    simulated = tw.estimate_common_friends(graph, pairs, method="coordinates").estimate
    errors = (
        np.abs(found - truth).sum() / truth.sum() for found in (coordinates.estimate(*vectors[places.T]), simulated)
    )
    yield {
        "edges": graph.edge_count,
        "counts": counted,
        "wrong": wrong,
        **dict(zip(("live NMAE", "simulated"), errors, strict=True)),
        "bytes a peer and round": sent / PEERS / (ROUNDS - 1),
    }


@contextmanager
def running(*arguments):
    with subprocess.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.PIPE) as process:
        try:
            process.stderr.readline()
            yield psutil.Process(process.pid)
        finally:
            process.kill()


ECHO = """
import asyncio, pathlib, sys
from trustwalk.peer import channel
async def echo(reader, writer):
    writer.write(await reader.readline())
    await reader.read()
    writer.close()
async def main():
    tls = channel.server_tls(channel.Ed25519PrivateKey.generate(), pathlib.Path(sys.argv[1]))
    server = await asyncio.start_server(echo, "127.0.0.1", 21999, ssl=tls)
    print("ready", file=sys.stderr)
    await server.serve_forever()
asyncio.run(main())
"""


@tabled
def exchange():
    """Exchanges with `peer serve` at 1,000 friends each, against a bare TLS connection and echo."""

    async def echo() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", 21999, ssl=channel.client_tls())
        writer.write(b"hello\n")
        await reader.readline()
        writer.close()

    async def median(action, count: int) -> float:
        times = []
        for _ in range(count):
            start = time.perf_counter()
            await action()
            times.append(time.perf_counter() - start)
        return float(np.median(times))

    with tempfile.TemporaryDirectory() as folder:
        one, other, absent = (Peer.create(Path(folder, name), name, answer="anyone") for name in "abc")
        tokens, card = [secrets.token_bytes(16) for _ in range(1500)], other.card
        for peer, held in ((one, tokens[:1000]), (other, tokens[500:])):
            with peer._store.changing():
                for token in held:  # Friends that are up to date, so that none is dialled for long.
                    values = token, token.hex(), absent._store["card"]
                    peer._store.run(
                        "INSERT INTO friends VALUES (?, ?, ?, 'friend', 0, NULL, 9, 1, NULL, NULL)", *values
                    )
                    peer._store.run("INSERT INTO tokens VALUES (?1, ?1, 1, 9999999999)", token)
        limits = "--queries", 10**7, "--queries-per-peer", 10**7
        with (
            running("-m", "trustwalk", "peer", "serve", "--home", Path(folder, "b"), *limits) as server,
            running("-c", ECHO, folder),
        ):
            time.sleep(5)
            assert len(asyncio.run(one.common(card))) == 500
            bare, ours = asyncio.run(median(echo, 1000)), asyncio.run(median(lambda: one.common(card), 1000))
            before = server.memory_info().rss / 1e6
            asyncio.run(median(lambda: one.common(card), 10_000))
            yield {
                "ms": 1000 * ours,
                "x bare TLS": ours / bare,
                "MB": before,
                "MB after 10,000 more": server.memory_info().rss / 1e6,
            }


def churn(folder: Path, name: str, other: str) -> None:
    """Befriend, update and unfriend without pause. The log says what was begun, and what was confirmed."""

    async def main() -> None:
        peer, friend = Peer(folder / name, OPEN), Peer(folder / other)
        async with peer.serving():
            with (folder / "log").open("a", buffering=1) as log:
                while name == "a":
                    try:
                        if peer.friends():
                            await peer.set_discovery(random.random() < 0.5)
                            log.write("unfriending\n")
                            await peer.unfriend(other)
                        await peer.accept(friend.invite())
                        log.write("friends\n")
                    except (tw.PeerError, tw.InputError):
                        await asyncio.sleep(0.01)
            await asyncio.Event().wait()

    logging.disable()
    asyncio.run(main())


@tabled
def kills():
    """SIGKILL for one peer and then the other, while they befriend, update and unfriend. Then both are served again."""

    async def settled(folder: Path) -> list[int]:
        peers = [Peer(folder / name) for name in "ab"]
        async with peers[0].serving(), peers[1].serving():
            for _ in range(100):
                await asyncio.sleep(0.05)
                if not any(peer._friendships.due() for peer in peers):
                    break
        counts = [
            count for peer in peers for count in (len(peer.friends()), len({*peer._friendships.wallet().friends}))
        ]
        for peer in peers:
            peer.close()
        return counts

    lost, uneven, confirmed = 0, 0, 0
    with tempfile.TemporaryDirectory() as name:
        for port, peer in enumerate("ab", 21997):
            Peer.create((folder := Path(name)) / peer, peer, address=f"127.0.0.1:{port}").close()
        (folder / "log").write_text("begun\n")
        for _ in range(100):
            processes = [
                multiprocessing.get_context("fork").Process(target=churn, args=(folder, *pair)) for pair in ("ba", "ab")
            ]
            for process in processes:
                process.start()
            for process, wait in zip(
                random.sample(processes, 2), (random.uniform(0.1, 0.3), random.uniform(0, 0.02)), strict=True
            ):
                time.sleep(wait)
                process.kill()
                process.join()
            counts, promised = asyncio.run(settled(folder)), (folder / "log").read_text().endswith("friends\n")
            lost, uneven, confirmed = (
                lost + (promised and not all(counts)),
                uneven + (len(set(counts)) > 1),
                confirmed + promised,
            )
    yield {"kills": 100, "with a confirmed friendship": confirmed, "lost": lost, "one-sided": uneven}


PARTS = [live, exchange, kills]
