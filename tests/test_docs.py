"""Every `sh` and `python` example in the README and the manual runs, each page in a folder of its own."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, run, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {}
    for language, code in EXAMPLE.findall(page.read_text()):
        lines = code.replace("\\\n", "").splitlines()
        if language == "python":
            exec(code, names)
        elif all(line.startswith("trustwalk ") and not set(line) & set("|<>$&") for line in lines):
            for line in lines:
                ran = run(*shlex.split(line, comments=True)[1:])
                assert ran.code == 0, (line, ran.err)
        else:
            path = f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH\n"
            subprocess.run(["bash", "-e", "-o", "pipefail", "-c", path + code], check=True, timeout=200)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
