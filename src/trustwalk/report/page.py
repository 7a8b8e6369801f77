"""Putting sections on a page."""

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from trustwalk.files import FilePath, replacing
from trustwalk.report.findings import cell
from trustwalk.report.sections import section_of
from trustwalk.results import Result

_LONGEST_CELL = 300


def write_report(results: Result | Sequence[Result], path: FilePath, *, story: Sequence[str] = ()) -> None:
    """Write one HTML file on one or more results, whole or not at all. Any sentences of `story` come first."""
    parts = []
    for result in [results] if isinstance(results, Result) else results:
        section, summary = section_of(result), result.summary()
        plain = {name: value for name, value in summary.items() if isinstance(value, str | int | float)}
        settings = {"graph": f"{result.graph.node_count:,} accounts, {result.graph.edge_count:,} edges", **plain}
        pictures = [(plot, base64.b64encode(plot.svg()).decode()) for plot in section.plots]
        parts.append(
            {"section": section, "finding": section.finding(summary), "pictures": pictures, "settings": settings}
        )
    pages = Environment(loader=PackageLoader("trustwalk.report", "."), autoescape=True, undefined=StrictUndefined)
    pages.filters["cell"] = lambda value: cell(value)[:_LONGEST_CELL]
    with replacing(path) as file:
        file.write(pages.get_template("page.html").render(parts=parts, story=story).encode(errors="replace"))
