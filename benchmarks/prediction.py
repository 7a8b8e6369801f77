"""Lengths predicted from a node's neighbourhood."""

import numpy as np

import trustwalk as tw
from benchmarks.common import OUT, command, core_sample, load, matrix, path_of, plot, rmse, tabled, timed
from benchmarks.mixing import truth_of
from trustwalk.mixing.learned.paper import Laws, fit_forest
from trustwalk.mixing.problem import Problem
from trustwalk.mixing.trusted import Region
from trustwalk.resources import Resources

GRAPHS = ("facebook1", "epinions", "twitter", "dblp", "slashdot", "generated")


def scores(name: str, method: str, **options) -> dict[str, float]:
    graph, (nodes, truth) = load(name), truth_of(name)
    times = tw.mixing_times(graph, method=method, nodes=graph.labels.take(nodes), **options)
    low, error, high = times.low[0], rmse(times.length[0], truth), times.high[0]
    held = np.mean((low <= truth) & (truth <= high))
    return {"RMSE": error, "r2": 1 - error**2 / truth.var(), "in bounds": held, "width": np.mean(high - low)}


@tabled
def errors():
    """On nodes never trained on. The two `local` columns are its RMSE over the forest's."""
    for name in GRAPHS:
        forest, local = scores(name, "forest"), scores(name, "local")
        yield {
            "graph": name,
            "forest RMSE": forest["RMSE"],
            "local, 500 labels": scores(name, "local", training=500)["RMSE"] / forest["RMSE"],
            "local": local["RMSE"] / forest["RMSE"],
            "in bounds": local["in bounds"],
            "width": local["width"],
            "forest in bounds": forest["in bounds"],
            "forest width": forest["width"],
        }


@tabled
def many_labels():
    """The forest's RMSE from 20,000 labels. Exact features would not fit in memory, so it has 20 walks a node."""
    for name in GRAPHS[:3]:
        yield {"graph": name, "RMSE": scores(name, "forest", training=20_000, feature_walks=20)["RMSE"]}


@tabled
def paper():
    """SmartWalk's Figure 3: RMSE and r2 by k at M = 500, and by M at k = 3."""
    sweeps = {"hops": (1, 2, 3, 4), "training": (10, 50, 125, 250, 1000, 2000)}
    for option, values in sweeps.items():
        panels = {}
        for name in ("facebook1", "twitter"):
            found = {
                method: [scores(name, method, **{option: value}) for value in values] for method in ("forest", "knn")
            }
            for key in ("RMSE", "r2"):
                panels[f"{name}: {key}"] = {
                    method: (values, [one[key] for one in row]) for method, row in found.items()
                }
            for method, row in found.items():
                cells = ", ".join(
                    f"{value}: {one['RMSE']:.1f} / {one['r2']:.2f}" for value, one in zip(values, row, strict=True)
                )
                yield {"graph": name, "method": method, "varying": option, "RMSE / r2": cells}
        plot(f"smartwalk-3-{option}", panels, option, "")


@tabled
def speed():
    """Microseconds a node once trained, against SciPy's 3-hop laws fed to a scikit-learn forest in batches of 250."""
    for name in GRAPHS[:4]:
        graph = load(name)
        times, step = tw.mixing_times(graph, method="local"), matrix(graph, np.float32)
        step.data /= np.repeat(graph.mutual.degrees, graph.mutual.degrees)
        train, batch = core_sample(graph, 100), core_sample(graph, 250, 1)
        forest = fit_forest(
            Laws(Problem(Region(graph), "simple", (0.25,), 2000, 0, Resources(2)), 3, None),
            train,
            times.length[0, train],
        )
        plain = timed(lambda forest=forest, step=step, batch=batch: forest.predict(step[batch] @ step @ step))[0] / len(
            batch
        )
        ours = timed(tw.mixing_times, graph, model=times.model, repeats=2)[0] / graph.node_count
        times.model.write(OUT / "model.twm")
        size = (OUT / "model.twm").stat().st_size / 1e6
        yield {"graph": name, "local": ours * 1e6, "x SciPy and forest": plain / ours, "model MB": size}


@tabled
def memory():
    """Whole commands on all of DBLP."""
    for method in ("local", "forest", "knn"):
        seconds, peak = command("mixing", path_of("dblp"), "--method", method, "-o", OUT / "t.csv")
        yield {"method": method, "seconds": seconds, "GB": peak}


PARTS = [errors, many_labels, paper, speed, memory]
