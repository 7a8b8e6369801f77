"""`trustwalk demo`"""

from typing import Annotated

import trustwalk as tw
from trustwalk.cli.options import Json, Seed, Threads, file_option
from trustwalk.cli.output import check_file, show
from trustwalk.cli.progress import watch_jobs
from trustwalk.report import findings


def demo(
    report: Annotated[str, file_option("Where to write the page of plots.")] = "trustwalk-demo.html",
    seed: Seed = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Tell the whole story on a generated network, and write a report."""
    check_file(report)
    watch_jobs()
    graph = tw.community_graph(6000, seed=(seed := seed or 0))
    times = tw.mixing_times(graph, method="exact", threads=threads)
    planted = tw.plant_fakes(graph, "near", seed=seed)
    ranking = tw.rank_accounts(planted.graph, trusted=planted.trusted, seed=seed, threads=threads)
    allowed = set(ranking.allowed())
    caught, kept = len(set(planted.fake) - allowed), len(allowed - set(planted.fake))
    (circuit,) = circuits = tw.pick_relays(graph, initiator=planted.trusted[0], lengths=times, threads=threads)
    relays = tw.audit_relays(graph, lengths=times, threads=threads)
    released = tw.release_graph(graph, lengths=times, threads=threads)
    exposure = tw.audit_release(graph, released.to_graph(), lengths=times, threads=threads)
    counted = tw.estimate_common_friends(graph, [(circuit[0], circuit[2])])
    results = {
        "mixing": times,
        "rank": ranking,
        "circuit": circuits,
        "relays": relays,
        "release": exposure,
        "friends": counted,
    }
    summary = {name: result.summary() for name, result in results.items()}
    story = [
        f"Network   {graph.node_count:,} generated accounts with {graph.edge_count:,} friendships, in communities.",
        f"Lengths   {findings.mixing(summary['mixing'])}",
        f"Fakes     {len(planted.fake):,} fakes befriend people near 20 trusted accounts. Ranking catches {caught:,}, "
        f"and allows {kept / graph.node_count:.1%} of genuine accounts.",
        f"Circuit   {' > '.join(circuit)}",
        f"Anonymity {findings.relays(summary['relays'])}",
        f"Release   {findings.release(summary['release'])}",
        f"Friends   With lists unseen, {circuit[0]} and {circuit[2]} find {counted.estimate[0]:.0f} in common.",
    ]
    tw.write_report(
        [times, ranking, relays, exposure], report, story=[": ".join(line.split(maxsplit=1)) for line in story]
    )
    ending = f"\nThe plots are in {report}. Now try your own edge list: trustwalk mixing FILE -o lengths.csv"
    show({"graph": graph.info(), **summary, "report": report}, lambda _: [*story, ending], as_json=json)
