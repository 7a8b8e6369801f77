import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import trustwalk as tw

MARKUP = "<img/src=x/onerror=alert(1)><script>alert(2)</script>{{7*7}}"
COMMANDS = {
    "mixing": ["mixing", "g.csv", "--epsilon", 0.25, "--epsilon", 0.1],
    "rank": ["sybil", "rank", "g.csv", "--trusted", "t.txt"],
    "evaluate": ["sybil", "evaluate", "g.csv", "--attack", "few", "--attack", "near"],
    "relay": ["relay", "audit", "g.csv"],
    "release": ["release-audit", "g.csv", "r.csv"],
    "friends": ["friends", "evaluate", "g.csv", "--sample", 200],
    "demo": ["demo"],
}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.mark.parametrize("name", COMMANDS)
def test_a_report_opens_offline_and_ids_stay_text(name, run, file, browser):
    pairs = zip(*tw.community_graph(400, mean_degree=8).edge_nodes(), strict=True)
    graph = tw.Graph.from_edges([(f"{a}{MARKUP}", f"{b}{MARKUP}") for a, b in pairs], edges="friends")
    tw.write_graph(graph, "g.csv")
    tw.release_graph(graph).write("r.csv")
    file(f"1{MARKUP}", "t.txt")
    assert run(*COMMANDS[name], "--report", "page.html", "--json").json
    page, problems, requests = browser.new_page(), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: problems.append(what))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := Path("page.html").resolve().as_uri())
    assert (problems, [url for url in requests if not url.startswith("data:")]) == ([], [address])
    assert set(page.eval_on_selector_all("img", "all => all.map(one => one.naturalWidth > 0)")) == {True}
    assert page.locator("script").count() == 0 and page.locator(".finding").first.inner_text().endswith(".")
    assert (MARKUP in page.inner_text("body")) == (name in ("mixing", "rank", "relay", "release"))
    for width in (1200, 380):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("TRUSTWALK_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{width}.png")
    page.close()


def test_a_report_does_not_grow_with_the_graph(tmp_path):
    sizes = []
    for nodes in (2000, 30_000):
        graph = tw.community_graph(nodes)
        tw.write_report(
            [tw.mixing_times(graph), tw.rank_accounts(graph, trusted=[1, 2], seed=0)], tmp_path / "page.html"
        )
        sizes.append((tmp_path / "page.html").stat().st_size)
    assert sizes[1] < 1.3 * sizes[0]


def test_reports_on_next_to_nothing(run, file):
    assert (
        run("mixing", file("a b"), "--report", "page.html").code == 0
        and "None of the 2" in Path("page.html").read_text()
    )
    for method in ("overlap", "pagerank", "hops"):
        ran = run(
            "sybil",
            "rank",
            file("user,friend / a,a / b,c"),
            "--trusted",
            file("a", "t.txt"),
            "--method",
            method,
            "--report",
            "page.html",
        )
        assert ran.code == 0 and "2 are unknown" in Path("page.html").read_text()
    run("mixing", "graph.txt", "--report", "graph.txt").refused("also an input")
