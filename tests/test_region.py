"""Lengths, walks, circuits, releases and routes in the trusted region."""

import csv
import re
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import twins

import trustwalk as tw
from trustwalk.mixing import landmarks, problem
from trustwalk.mixing.learned.training import LEARNERS
from trustwalk.mixing.trusted import find_region, verdict_needs
from trustwalk.ranking import verdicts
from trustwalk.resources import Resources

STORED = Path(__file__).parent / "stored"

# In `town`, 300 honest accounts come first. A crowd of fakes follows, and then the corner cases.
HONEST = range(300)
FAKES = range(300, 400)
BEHIND_FAKES = [400, 401, 402]
AMONG_FAKES = 403
STRANGERS = [404, 405, 406]
VILLAGE = [407, 408, 409, 410]
LONER = 411
LEFT_OUT = {*FAKES, *BEHIND_FAKES, AMONG_FAKES, *STRANGERS}
TRUSTED = [0, 1]


@pytest.fixture(scope="module")
def knit():
    return twins.graph_of(nx.powerlaw_cluster_graph(3000, 8, 0.7, seed=0))


@pytest.fixture(scope="module")
def network():
    network = nx.disjoint_union(nx.powerlaw_cluster_graph(300, 3, 0.5, seed=0), nx.gnm_random_graph(100, 900, seed=0))
    network.add_edges_from((7 * number, 300 + number) for number in range(40))
    for members in (BEHIND_FAKES, STRANGERS, VILLAGE):
        nx.add_cycle(network, members[:3])
    network.add_edges_from([(400, 300), (AMONG_FAKES, 301), (409, 410), (410, 302)])
    network.add_node(LONER)
    return network


@pytest.fixture(scope="module")
def town(network):
    return tw.Graph.from_edges(network.edges, edges="friends", nodes=sorted(network))


@pytest.fixture
def town_file(network, file):
    file("0 / 1", "t.txt")
    return file(" / ".join(["user,friend", *(f"{a},{b}" for a, b in network.edges)]), "town.csv")


@pytest.fixture
def ranking(monkeypatch):
    """Stand in for the ranking with verdicts that a test can set, and count its calls. Most accounts are unknown."""
    stand_in = SimpleNamespace(suspects=set(FAKES), genuine={2, 3, AMONG_FAKES, VILLAGE[0]}, calls=0)

    def find_standing(ties):
        stand_in.calls += 1
        ids = [int(label) for label in ties.graph.labels.objects]
        suspect = np.isin(ids, list(stand_in.suspects))
        suspect[ties.trusted] = False
        genuine = np.isin(ids, list(stand_in.genuine)) & ~suspect
        genuine[ties.trusted] = True
        return SimpleNamespace(genuine=genuine, crowds=SimpleNamespace(group=np.where(suspect, 0, -1)))

    monkeypatch.setattr("trustwalk.mixing.trusted.find_standing", find_standing)
    return stand_in


def plain_region(network, suspects, genuine):
    """Return the region as a graph of all the nodes, by its definition."""
    rest = network.subgraph(set(network) - set(suspects))
    kept = set().union(*(members for members in nx.connected_components(rest) if members & set(genuine)))
    return tw.Graph.from_edges(rest.subgraph(kept).edges, edges="friends", nodes=sorted(network))


def by_node(result, column):
    table = result.to_dict()
    return dict(zip(table["node"], table[column], strict=True))


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def write_rows(path, rows):
    Path(path).write_text("\n".join(",".join(row) for row in [rows[0], *(row.values() for row in rows)]))


@pytest.mark.parametrize("lazy", [False, True])
def test_lengths_match_matrix_powers_on_the_subgraph(network, town, ranking, lazy):
    plain = plain_region(network, FAKES, [*TRUSTED, *ranking.genuine])
    times = tw.mixing_times(town, trusted=TRUSTED, epsilon=(0.25, 0.01), lazy=lazy, method="exact")
    assert times.length.tolist() == [twins.lengths(plain, epsilon, lazy, 100).tolist() for epsilon in times.epsilons]
    assert by_node(times, "status") == {
        **dict.fromkeys([*HONEST, *VILLAGE], "ok"),
        **dict.fromkeys(FAKES, "suspect"),
        **dict.fromkeys([*BEHIND_FAKES, AMONG_FAKES, *STRANGERS], "cut_off"),
        LONER: "isolated",
    }
    assert times.summary()["left_out"] == {"suspect": 100, "cut_off": 7}


@pytest.mark.parametrize("seed", range(3))
def test_the_region_follows_the_real_ranking_of_any_seed(seed):
    honest = nx.powerlaw_cluster_graph(300, 5, 0.7, seed=seed)
    network = nx.disjoint_union(honest, nx.gnm_random_graph(100, 1500, seed=seed))
    network.add_edges_from([(200, 300), (201, 301), (400, 401)])
    graph = twins.graph_of(network)
    verdict = tw.rank_accounts(graph, trusted=range(10), seed=seed + 1).verdict
    suspects = np.flatnonzero(verdict == verdicts.SUSPECT).tolist()
    plain = plain_region(network, suspects, np.flatnonzero(verdict <= verdicts.GENUINE).tolist())
    times = tw.mixing_times(graph, trusted=range(10), seed=seed)
    assert times.length[0].tolist() == twins.lengths(plain, 0.25, max_length=100).tolist()
    assert suspects and {node for node, status in by_node(times, "status").items() if status == "suspect"} == {
        *suspects
    }


@pytest.mark.parametrize("method", ["landmarks", *LEARNERS])
def test_every_method_sees_only_the_subgraph(social, ranking, method):
    network = nx.relabel_nodes(social.to_networkx(), int)
    ranking.suspects = set(range(5, 3000, 10))
    plain = plain_region(network, ranking.suspects, [*TRUSTED, *ranking.genuine])
    options = {"method": method, "seed": 1, **({"training": 100} if method in LEARNERS else {})}
    times = tw.mixing_times(twins.graph_of(network), trusted=TRUSTED, **options)
    assert times.high.tolist() == tw.mixing_times(plain, **options).high.tolist()
    assert (times.high > 0).mean() > 0.85


def test_on_follows_the_region_holds_only_mutual_pairs(ranking):
    pairs = [*twins.both_ways((0, 1), (1, 2), (2, 0), (2, 300), (8, 9)), (0, 8), (1, 7)]
    times = tw.mixing_times(tw.Graph.from_edges(pairs, edges="follows"), trusted=[0])
    expected = {0: "ok", 1: "ok", 2: "ok", 300: "suspect", 8: "cut_off", 9: "cut_off", 7: "isolated"}
    assert by_node(times, "status") == expected


@pytest.mark.parametrize(
    "options",
    [{}, {"policy": "path"}, {"policy": "fixed", "length": 9}, {"mean_length": 12}, {"walk": "metropolis"}],
    ids=str,
)
def test_no_walk_or_circuit_touches_a_left_out_account(town, ranking, options):
    walks = tw.sample_walks(town, trusted=TRUSTED, per_node=10, **options)
    assert {node for walk in walks for node in walk} == {*HONEST, *VILLAGE}
    assert walks.summary()["not_walked"] == {"isolated": 1, "periodic": 0, "capped": 0, "suspect": 100, "cut_off": 7}
    assert ranking.calls == 1
    if options.get("policy") != "path":
        circuits = tw.pick_relays(town, initiator=7, count=500, trusted=TRUSTED, **options)
        assert {node for circuit in circuits for node in circuit} <= {*HONEST}
        assert ranking.calls == 2


def test_walks_end_within_epsilon_of_the_regions_law(town, ranking):
    assert max(tw.sample_walks(town, trusted=TRUSTED, epsilon=0.1).end_distances().values()) < 0.1


@pytest.mark.parametrize("options", [{}, {"policy": "fixed", "length": 5}], ids=str)
def test_a_release_withholds_and_counts_the_links_left_out(network, town, ranking, options):
    release = tw.release_graph(town, trusted=TRUSTED, **options)
    assert {*HONEST} <= set(release.pairs.ravel().tolist()) <= {*HONEST, *VILLAGE}
    summary = release.summary()
    assert summary["left_out_edges"] == len(network.edges(LEFT_OUT))
    assert summary["withheld"] == len(network.edges(np.flatnonzero(~release.hidden).tolist()))
    assert summary["original_edges"] == len(network.edges)


@pytest.mark.parametrize("options", [{}, {"policy": "fixed", "length": 9}], ids=str)
def test_routes_stay_in_the_region(network, town, ranking, options):
    admission = tw.admit_accounts(town, verifier=5, r0=4, trusted=TRUSTED, seed=0, **options)
    plain = plain_region(network, FAKES, [*TRUSTED, *ranking.genuine])
    expected = by_node(tw.admit_accounts(plain, verifier=5, r0=4, seed=0, **options), "reason")
    expected |= dict.fromkeys(LEFT_OUT, "cut_off") | dict.fromkeys(FAKES, "suspect")
    assert by_node(admission, "reason") == expected and admission.admitted[:300].mean() > 0.9


@pytest.mark.parametrize("options", [{}, {"policy": "fixed", "length": 6}], ids=str)
def test_audits_match_those_of_the_subgraph_and_rank_once(network, town, ranking, options):
    plain = plain_region(network, FAKES, [*TRUSTED, *ranking.genuine])
    audit = tw.audit_relays(town, trusted=TRUSTED, seed=0, **options)
    assert ranking.calls == 1
    expected = tw.audit_relays(plain, **options)
    assert by_node(audit, "entropy") == by_node(expected, "entropy") and audit.findings == expected.findings
    assert by_node(audit, "status")[300] == "suspect" and audit.summary()["warning"] is None
    released = tw.release_graph(plain, **options).to_graph()
    audit = tw.audit_release(town, released, trusted=TRUSTED, seed=0, **options)
    assert ranking.calls == 2
    expected = tw.audit_release(plain, released, nodes=set(network) - LEFT_OUT, **options)
    assert audit.to_dict() == expected.to_dict() and audit.findings == expected.findings


@pytest.mark.parametrize("seed", [None, 7])
def test_every_command_repeats_the_region_and_its_lengths(knit, monkeypatch, seed):
    monkeypatch.setattr(problem, "is_cheap", lambda *_: False)  # Only landmarks depend on a seed.
    planted = tw.plant_fakes(knit, "few", fakes=300, strikes=5)
    graph = planted.graph
    options = {"trusted": planted.trusted, "epsilon": 0.01}
    times = tw.mixing_times(graph, **options)
    assert times.seed == 0 and times.summary()["left_out"]["suspect"] == 300
    assert times.to_dict() != tw.mixing_times(graph, seed=7, **options).to_dict()
    release = tw.release_graph(graph, **options)
    results = [
        release,
        tw.pick_relays(graph, initiator=5, **options),
        tw.audit_release(graph, release.to_graph(), nodes=[2999], seed=seed, **options),
        tw.audit_relays(graph, nodes=[2999], seed=seed, **options),
        tw.sample_walks(graph, nodes=[5], seed=seed, **options),
        tw.admit_accounts(graph, verifier=5, nodes=[6], r0=1, seed=seed, **options),
    ]
    for result in results:
        assert result.plan.lengths.to_dict() == times.to_dict()
        assert result.summary()["warning"] is None


@pytest.mark.parametrize("options", [[], ["--policy", "fixed", "--length", 6]], ids=str)
def test_an_audit_refuses_a_release_made_with_other_options(run, town_file, ranking, options):
    release = "release", town_file, "-o", "r.csv", *options
    audit = "release-audit", town_file, "r.csv", "--trusted", "t.txt", *options
    assert run(*release).code == 0
    run(*audit).refused("the trusted region leaves out", "made with other options")
    assert run(*release, "--trusted", "t.txt").code == run(*audit).code == 0
    ranking.suspects |= {298, 299}
    run(*audit).refused("edges at 2 of the accounts")


def test_an_audit_refuses_a_release_from_outside_its_saved_region(town, ranking):
    times = tw.mixing_times(town, trusted=TRUSTED)
    with pytest.raises(tw.InputError, match="that the trusted region leaves out"):
        tw.audit_release(town, tw.release_graph(town).to_graph(), lengths=times)
    released = tw.release_graph(town, lengths=times).to_graph()
    with pytest.raises(tw.InputError, match="suspect or cut off"):
        tw.audit_release(town, released, lengths=times, nodes=FAKES)


def test_commands_and_reports_say_who_is_left_out(run, town_file, ranking):
    said = "100 suspect accounts, and 7 that are cut off"
    common = town_file, "--trusted", "t.txt"
    released = run("release", *common, "-o", "r.csv").out
    assert said in released and "outside the trusted region" in released
    for command in (["walk"], ["relay", "pick", "--from", 5], ["sybil", "admit", "--verifier", 5]):
        assert said in run(*command, *common).err
    for command in (["mixing", *common], ["relay", "audit", *common], ["release-audit", *common, "r.csv"]):
        assert said in run(*command, "--report", "page.html").err and said in Path("page.html").read_text()
    run("relay", "pick", *common, "--from", 300).refused("'300' is suspect", "left out")
    run("relay", "pick", *common, "--from", 400).refused("'400' is cut off")
    run("relay", "pick", *common, "--from", 407).refused("trusted region of 4 accounts")
    run("sybil", "admit", *common, "--verifier", 300).refused("'300' is suspect")


def test_summaries_without_trusted_accounts_name_no_region(town):
    for result in (tw.mixing_times(town), tw.release_graph(town), tw.admit_accounts(town, verifier=5, r0=1)):
        assert not any(word in str(result.summary()) for word in ("suspect", "cut_off", "left_out", "warning"))


def test_a_region_with_no_friendship_left(run, town_file, ranking):
    ranking.suspects = set(range(2, 412)) | {1}
    Path("t.txt").write_text("0")
    common = town_file, "--trusted", "t.txt", "--json"
    assert run("mixing", *common).json["status"]["cut_off"] == 1
    assert run("walk", *common, "--policy", "path").json["walks"] == 0
    assert run("release", *common).json["edges"] == 0
    run("relay", "audit", *common).refused("nothing to audit")


@pytest.mark.parametrize("name", ["l.csv", "l.parquet", "l.jsonl"])
def test_a_saved_table_carries_its_region(run, town_file, ranking, name):
    common = town_file, "--trusted", "t.txt", "--seed", 1
    direct = run("walk", *common).out
    assert run("mixing", *common, "--epsilon", 0.25, "--epsilon", 0.5, "-o", name, "--json").json["basis"][:3] == "w2-"
    ranking.suspects = set()
    ranking.calls = 0
    assert run("walk", *common, "--lengths", name).out == direct and direct.count("\n") == 305
    assert run("relay", "audit", *common, "--lengths", name, "--json").json["warning"] is None
    assert ranking.calls == 0


def test_a_table_with_changed_statuses_is_refused(run, town_file, ranking):
    common = town_file, "--trusted", "t.txt"
    run("mixing", *common, "--epsilon", 0.25, "--epsilon", 0.5, "-o", "l.csv")
    rows = rows_of("l.csv")

    def walk(rows):
        write_rows("edited.csv", rows)
        return run("walk", *common, "--lengths", "edited.csv")

    def changed(node, status, epsilons=("0.25", "0.5")):
        cells = {"status": status, "low": "9", "length": "9", "high": "9"}
        return [row | cells if row["node"] == node and row["epsilon"] in epsilons else row for row in rows]

    assert walk(rows[::-1]).code == walk(rows[::2]).code == 0
    for node, status in (("300", "ok"), ("300", "capped"), ("300", "cut_off"), ("400", "ok"), ("5", "suspect")):
        walk(changed(node, status)).refused("statuses no longer give")
        walk(changed(node, status, ["0.5"])).refused("statuses no longer give")
    walk([row for row in rows if row["status"] != "suspect"]).refused("walks need them all")
    walk([row | {"basis": "w1-" + row["basis"].split("-")[1]} for row in rows]).refused("do not fit together")


def test_a_table_of_some_nodes_opens(town, ranking, tmp_path):
    times = tw.mixing_times(town, trusted=TRUSTED, nodes=[5, 300, 400])
    times.write(tmp_path / "l.csv")
    assert tw.read_lengths(tmp_path / "l.csv", town, trusted=TRUSTED).to_dict() == times.to_dict()


@pytest.mark.parametrize("name", ["w1", "w1-trusted", "w2"])
def test_stored_tables_give_the_walks_that_they_gave(run, file, ranking, name):
    trusted = [] if name == "w1" else ["--trusted", file("0 / 1 / 2", "t.txt")]
    table = STORED / f"lengths-{name}.csv"
    ran = run("walk", STORED / "lengths-graph.csv", "--lengths", table, *trusted, "--seed", 1)
    assert ran.out == (STORED / f"walks-{name}.csv").read_text() and ranking.calls == 0
    assert ("may pass through suspects" in ran.err) == (name == "w1-trusted")


def test_a_table_without_trusted_accounts_is_still_written_as_version_1(run):
    assert run("mixing", STORED / "lengths-graph.csv").out == (STORED / "lengths-w1.csv").read_text()


def test_a_checkpoint_belongs_to_its_region(social, ranking, tmp_path, monkeypatch):
    monkeypatch.setattr(problem, "LONG_RUN", 0)
    monkeypatch.setattr("trustwalk.checkpoints._LEAST_FREE", 0)
    monkeypatch.setattr("trustwalk.checkpoints.Checkpoint.discard", lambda self: None)

    def lengths(**options):
        return tw.mixing_times(social, method="landmarks", trusted=["0", "1"], **options).high.tolist()

    first = lengths(checkpoints=tmp_path)
    ranking.suspects = set(range(500, 600))
    assert lengths(checkpoints=tmp_path) == lengths() != first
    ranking.suspects = set(FAKES)
    monkeypatch.setattr(landmarks, "_trace", None)  # Every block must now come from the checkpoint.
    assert lengths(checkpoints=tmp_path) == first


def test_a_job_that_cannot_fit_is_refused_before_ranking(run, town_file, ranking):
    for command in ("mixing", "walk"):
        run(command, town_file, "--trusted", "t.txt", "--memory", "100MB").refused("needs 0.24GB")
    fixed = "--policy", "fixed", "--length", 5
    run("walk", town_file, "--trusted", "t.txt", "--memory", "100MB", *fixed).refused("needs 0.24GB")
    assert ranking.calls == 0


def test_a_refusal_names_enough_memory_for_the_verdicts_too(ranking):
    """Lengths use only the one friendship here, but the verdicts weigh every follow."""
    follows = np.random.default_rng(0).integers(2, 3000, (2, 600_000))
    follows.sort(axis=0)
    labels = tw.Graph.from_edges([(0, 1)], edges="friends", nodes=range(3000)).labels
    graph = tw.Graph.from_nodes(labels, *np.hstack([follows, [[0, 1], [1, 0]]]), edges="follows")
    with pytest.raises(tw.InputError, match="this job needs") as refusal:
        tw.mixing_times(graph, trusted=[0], memory="100MB")
    with pytest.raises(tw.InputError, match="this job needs"):
        tw.mixing_times(graph, trusted=[0], memory="250MB")
    assert ranking.calls == 0
    assert len(tw.mixing_times(graph, memory="250MB")) == 3000
    assert len(tw.mixing_times(graph, trusted=[0], memory=re.findall(r"needs (\S+)", str(refusal.value))[0])) == 3000


def test_the_verdicts_fit_in_the_memory_set_aside(knit):
    trusted = np.arange(10, dtype=np.int32)
    find_region(knit, trusted, Resources(1))  # Loads the kernels.
    graph = tw.community_graph(30_000)
    tracemalloc.start()
    try:
        find_region(graph, trusted, Resources(1))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < verdict_needs(graph)[1] < 3 * peak


@pytest.mark.parametrize("method", ["exact", "landmarks"])
def test_fakes_cannot_poison_trusted_lengths(knit, method):
    planted = tw.plant_fakes(knit, "few", fakes=800, links=40, strikes=12, clustered=False)
    some = range(0, 3800, 1 if method == "landmarks" else 20)
    options = {"method": method, "max_length": 300, "nodes": planted.graph.labels.take(np.array(some))}
    clean = np.median(tw.mixing_times(knit).length)
    assert (tw.mixing_times(planted.graph, **options).length < 0).mean() > 0.5
    honest, fake = np.split(
        tw.mixing_times(planted.graph, trusted=planted.trusted, seed=0, **options).length[0], [3000 // some.step]
    )
    assert abs(np.median(honest) - clean) <= 1 and (honest > 0).mean() > 0.99 and (fake < 0).all()


def test_saved_lengths_belong_to_their_trusted_accounts(run, file, social_file):
    run("mixing", social_file, "--trusted", file("1 / 2", "t.txt"), "-o", "l.csv")
    assert run("walk", social_file, "--trusted", file("2 / 1", "t.txt"), "--lengths", "l.csv").code == 0
    run("walk", social_file, "--trusted", file("1", "t.txt"), "--lengths", "l.csv").refused("trusted")
    run("walk", social_file, "--lengths", "l.csv").refused("trusted")


def test_the_trusted_region_spans_every_trusted_community():
    network = nx.disjoint_union(*(nx.powerlaw_cluster_graph(size, 8, 0.7, seed=0) for size in (900, 600)))
    network.add_edges_from((node, 900 + node) for node in range(8))
    times = tw.mixing_times(twins.graph_of(network), trusted=[20, 21, 22, 1000], seed=0)
    assert (times.length > 0).all()
