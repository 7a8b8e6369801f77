import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import twins
import xxhash

import trustwalk as tw
from trustwalk import cluster, resources
from trustwalk.checkpoints import Checkpoint
from trustwalk.kernels.structure import is_symmetric
from trustwalk.mixing import exact, landmarks, pool, problem

STORED = Path(__file__).parent / "stored"


def test_a_stored_version_1_graph_opens():
    graph = tw.read_graph(STORED / "graph-1.twg")
    assert twins.edge_set(graph) == twins.both_ways(("ann", "zo\u00eb")) | {("bo", "ann")}
    assert (graph.node_count, graph.direction, tw.read_graph(STORED / "graph-1.twg", edges="friends").edge_count) == (
        4,
        "follows",
        2,
    )


def test_every_damage_to_a_twg_is_refused(file):
    content = (STORED / "graph-1.twg").read_bytes()
    for at in range(len(content)):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :]):
            with pytest.raises(tw.InputError):
                tw.read_graph(file(damaged, "a.twg"))
    body = content[24:].replace(np.int32([1, 3]).tobytes(), np.int32([1, 9]).tobytes())
    with pytest.raises(tw.InputError, match="damaged"):
        tw.read_graph(file(content[:16] + xxhash.xxh3_64_digest(body)[::-1] + body, "a.twg"))


def test_symmetry_check():
    csr = twins.random_graph(0).mutual
    assert is_symmetric(csr.indptr, csr.indices)
    for entry in range(len(csr.indices)):
        assert not is_symmetric(csr.indptr, csr.indices + (np.arange(len(csr.indices)) == entry).astype(np.int32))


def test_the_same_bytes_from_a_twg_and_in_little_memory(run, social_file, monkeypatch):
    landmarks_of = ["mixing", "--method", "landmarks"]
    expected = run(*landmarks_of, social_file).out
    run("convert", social_file, "-o", "a.twg")
    monkeypatch.setattr(pool, "_CHUNK", 700)
    assert run(*landmarks_of, "a.twg").out == run(*landmarks_of, "-", stdin=Path("a.twg").read_bytes()).out == expected
    run(*landmarks_of, "a.twg", "--memory", "100MB").refused("needs 0.24GB", "0.10GB")
    assert run(*landmarks_of, "a.twg", "--memory", resources.INTERPRETER + 1_700_000).out == expected
    run("walk", "a.twg", "--memory", "much").refused("3GB")


def test_a_containers_limit_counts(tmp_path):
    for name, text in {"max": "1000", "current": "700", "stat": "anon 9\nactive_file 20\ninactive_file 30\n"}.items():
        (tmp_path / f"memory.{name}").write_text(text)
    assert resources.free_memory(tmp_path) == 350


@pytest.mark.parametrize(
    ("method", "module", "name"), [("landmarks", landmarks, "_trace"), ("exact", exact, "_follow")]
)
def test_an_interrupted_run_goes_on(social, tmp_path, monkeypatch, method, module, name):
    monkeypatch.setattr(problem, "LONG_RUN", 0)
    monkeypatch.setattr(exact, "_TASK_STARTS", 128)
    monkeypatch.setattr("trustwalk.checkpoints._LEAST_FREE", 0)
    real = getattr(module, name)

    def pieces(most=999, **options):
        """Return the lengths, and how many pieces were computed for them."""
        calls = []

        def counted(*arguments):
            if len(calls) == most:
                raise KeyboardInterrupt
            calls.append(1)
            return real(*arguments)

        monkeypatch.setattr(module, name, counted)
        return tw.mixing_times(social, method=method, checkpoints=tmp_path, threads=1, **options).high.tolist(), len(
            calls
        )

    (expected, whole), other = pieces(), pieces(epsilon=0.3)
    assert not list(tmp_path.iterdir())
    with pytest.raises(KeyboardInterrupt):
        pieces(5)
    assert pieces(epsilon=0.3) == other
    damaged = min(path for path in tmp_path.glob("*/*") if path.name != "strata")
    damaged.write_bytes(damaged.read_bytes()[:150] + b"xx" + damaged.read_bytes()[152:])
    assert pieces() == (expected, whole - 4)


def test_a_checkpoint_that_cannot_be_written_is_no_error(file):
    assert Checkpoint(file("", "not a folder"), 1).keep("piece", [7]) == [7]


def test_the_generator_has_a_slow_tail():
    graph = tw.community_graph(seed=3)
    lengths = tw.mixing_times(graph).summary()["lengths"]
    assert (
        10 <= lengths["mean"] <= lengths["max"] / 10 and graph.mutual.degrees.max() > 10 * graph.mutual.degrees.mean()
    )
    assert graph.fingerprint == tw.community_graph(seed=3).fingerprint


def test_a_cluster_gives_the_same_bytes_even_if_a_worker_dies(run, file, social, social_file):
    commands = [
        ["mixing", "--method", "landmarks"],
        ["mixing"],
        ["walk", "--per-node", 40],
        ["sybil", "rank", "--trusted", file("1 / 2", "t.txt")],
    ]
    with cluster.connect("local", 2) as client:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        assert {
            link.laddr.ip for process in processes for link in process.net_connections() if link.status == "LISTEN"
        } == {"127.0.0.1"}
        for command in commands:
            there = run(*command, social_file, "--seed", 1, "--cluster", client.scheduler.address)
            assert there.code == 0 and there.out == run(*command, social_file, "--seed", 1).out
        assert list(tw.sample_walks(social, seed=1, cluster=client)) == list(tw.sample_walks(social, seed=1))
        graph, pids = tw.community_graph(30_000), list(client.run(os.getpid).values())

        def kill_when_busy():
            for _ in range(2000):
                if sum(map(len, client.processing().values())) > 2:
                    return os.kill(pids[0], signal.SIGKILL)
                time.sleep(0.005)

        (killer := threading.Thread(target=kill_when_busy)).start()
        assert tw.mixing_times(graph, cluster=client).to_arrow() == tw.mixing_times(graph).to_arrow()
        killer.join()
        assert pids[0] not in client.run(os.getpid).values()


def test_a_local_cluster_from_the_command(run, social_file):
    command = [sys.executable, "-m", "trustwalk", "mixing", social_file, "--cluster", "local", "--threads", "1"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (ran.stdout, ran.stderr) == run("mixing", social_file)[1:]


def test_an_unreachable_scheduler(run, social_file, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        run("mixing", social_file, "--cluster", f"127.0.0.1:{silent.getsockname()[1]}").refused(
            "cannot reach a Dask scheduler"
        )
