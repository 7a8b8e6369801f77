import io
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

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
