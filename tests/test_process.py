"""The command and the library as processes: errors, threads, forks, signals and installs."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import trustwalk as tw

COMMAND = [sys.executable, "-m", "trustwalk"]


def output(*command, **options):
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE, timeout=200, **options).stdout


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["mixing", "--epsilon", "1"], "epsilon"),
        (["mixing", "--epsilon", "nan"], "epsilon"),
        (["walk", "--epsilon", "0"], "epsilon"),
        (["mixing", "--nodes", "ids"], "ids, line 2: the id 'zed'"),
        (["mixing", "-o", "out.doc"], ".csv"),
        (["mixing", "-o", "no/out.csv"], "folder"),
        (["mixing", "-o", "graph.csv"], "also an input"),
        (["mixing", "--bogus"], "--bogus"),
        (["walk", "--policy", "fixed"], "--length"),
        (["walk", "--length", "3"], "--policy fixed"),
    ],
)
def test_bad_usage(run, file, arguments, phrase):
    file("a / zed", "ids")
    run(*arguments, file("a,b / b,c / c,a", "graph.csv")).refused(phrase)


def test_help_loads_no_heavy_library():
    code = "import sys; from trustwalk import cli; cli.run(['--help']); print({'numpy', 'numba'} & set(sys.modules))"
    assert output(sys.executable, "-c", code).endswith(b"set()\n")


def test_one_seed_gives_the_same_bytes(run, social_file):
    arguments = ["walk", social_file, "--seed", 9, "--per-node", 40]
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    outputs = {run(*arguments, "--threads", threads).out.encode() for threads in (1, 2, 4)}
    assert outputs == {output(*COMMAND, *arguments)}
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_concurrent_callers(social):
    def work(_):
        return list(tw.sample_walks(social, lengths=tw.mixing_times(social, method="landmarks"), seed=0))

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, range(2))) == [work(0)] * 2


def test_fork(social_file):
    code = f"""if True:
        import os, trustwalk as tw
        work = lambda: list(tw.sample_walks(tw.read_graph({str(social_file)!r}), seed=0))
        first = work()
        if (child := os.fork()) == 0:
            os._exit(work() != first)
        print(os.waitpid(child, 0)[1], work() == first)"""
    assert output(sys.executable, "-W", "ignore", "-c", code) == b"0 True\n"


def test_nowhere_to_cache(run, file, tmp_path):
    """Files stand where the cache folders would go, which stops even the superuser."""
    package = shutil.copytree(Path(tw.__file__).parent, tmp_path / "trustwalk", ignore=lambda *_: ["__pycache__"])
    (package / "kernels" / "__pycache__").touch()
    arguments = ["walk", file("a b / b c / c a"), "--policy", "fixed", "--length", 9, "--seed", 1]
    environment = {"PYTHONPATH": str(tmp_path), "HOME": str(file("", "home"))}
    assert output(*COMMAND, *arguments, env=environment).decode() == run(*arguments).out


def test_ctrl_c_leaves_no_file(social_file, tmp_path):
    arguments = ["walk", social_file, "--policy", "fixed", "--length", "80", "--per-node", "100000", "-o", "w.txt"]
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while not os.listdir(tmp_path) and process.poll() is None:  # noqa: PTH208
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_is_silent(social_file):
    arguments = ["walk", social_file, "--policy", "fixed", "--length", "80", "--per-node", "100"]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"start,walk\n"
        process.stdout.close()
        assert process.stderr.read() == b""
