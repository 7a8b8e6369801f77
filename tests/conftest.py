import csv
import io
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import pytest
import twins
from rankings import HONEST, TRUSTED, add_crowd

import trustwalk as tw
from trustwalk import cli


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def refused(self, *phrases):
        """Check for exit 2 and one line of error that holds each phrase."""
        errors = [line for line in self.err.splitlines() if not line.startswith("note:")]
        assert (self.code, len(errors), self.out) == (2, 1, ""), self
        for phrase in phrases:
            assert phrase in errors[0]


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def run(capsysbinary, monkeypatch, tmp_path):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsysbinary.readouterr()
        code = cli.run([str(argument) for argument in arguments])
        return Ran(code, *(text.decode() for text in capsysbinary.readouterr()))

    return call


@pytest.fixture
def file(tmp_path):
    """Write a file. In text, ` / ` separates lines."""

    def write(content, name="graph.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.replace(" / ", "\n").encode() + b"\n")
        return path

    return write


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("TRUSTWALK_DATA"):
        pytest.skip("TRUSTWALK_DATA does not name a folder of real graphs")
    return Path(os.environ["TRUSTWALK_DATA"])


@pytest.fixture(scope="session")
def social():
    return tw.community_graph(3000, mean_degree=12, seed=1)


@pytest.fixture(scope="session")
def social_lengths(social):
    return tw.mixing_times(social, method="exact")


@pytest.fixture(scope="session")
def social_file(social, tmp_path_factory):
    path = tmp_path_factory.mktemp("social") / "social.csv"
    rows = zip(social.pairs.sources().tolist(), social.pairs.indices.tolist(), strict=True)
    path.write_text("user,friend\n" + "".join(f"{a},{b}\n" for a, b in rows if a < b))
    return path


@pytest.fixture(scope="session")
def knit():
    """A well-knit honest network. Copy it before adding to it."""
    return nx.freeze(nx.powerlaw_cluster_graph(HONEST, 8, 0.7, seed=0))


@pytest.fixture(scope="session")
def knit_graph(knit):
    return tw.Graph.from_networkx(knit)


@pytest.fixture(scope="session")
def mixed(knit):
    """Follows with two crowds, and an account for each other reason."""
    network = knit.to_directed()
    add_crowd(network, "small", 40, [8])
    add_crowd(network, "large", 90, [6, 5, 5, 7, 5, 6, 9])
    network.add_edges_from([(11, "known"), ("known", "hidden"), ("large50", "behind"), ("stranger", 0)])
    network.add_edge(12, "hub")
    network.add_edges_from(twins.both_ways(*(("hub", f"leaf{number}") for number in range(30))))
    return nx.freeze(network)


@pytest.fixture
def command(run, file, tmp_path):
    """Run `sybil rank` on a network."""

    def call(network, *options, trusted=TRUSTED):
        header = ("follower", "followee") if network.is_directed() else ("user", "friend")
        with (tmp_path / "graph.csv").open("w", newline="", encoding="utf-8") as out:
            csv.writer(out).writerows([header, *network.edges])
        listed = file(" / ".join(map(str, trusted)), "trusted.txt")
        ran = run("sybil", "rank", "graph.csv", "--trusted", listed, "--seed", 0, *options)
        assert ran.code == 0, ran.err
        return ran

    return call
