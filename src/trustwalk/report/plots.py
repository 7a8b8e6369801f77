"""Plots as SVG. They hold no ids, and a bounded number of points."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

_COLOURS = ("#1565c0", "#d84315", "#2e7d32", "#6a1b9a", "#757575", "#00838f")
_POINTS, _BINS = 200, 50

Curve = tuple[Any, Any]


@dataclass(frozen=True)
class Plot:
    title: str
    x: str
    y: str
    curves: Mapping[str, Curve]
    style: Literal["line", "bars", "dots"] = "line"  #: Bars take the edges of their bins as x.
    axes: Mapping[str, Any] = field(default_factory=dict)
    mark: tuple[str, float] | None = None  #: A named place on the x axis.
    colours: Sequence[str] = _COLOURS

    def svg(self) -> bytes:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context({"svg.hashsalt": "trustwalk", "axes.spines.top": False, "axes.spines.right": False}):
            figure = Figure(figsize=(5, 3.4), layout="constrained")
            axis = figure.subplots()
            for number, (name, (x, y)) in enumerate(self.curves.items()):
                colour = self.colours[number % len(self.colours)]
                if self.style == "bars":
                    axis.stairs(y, x, fill=True, label=name, color=colour, alpha=0.85)
                else:
                    axis.plot(x, y, "osD^vP"[number % 6] if self.style == "dots" else "-", label=name, color=colour)
            if self.mark:
                axis.axvline(self.mark[1], color="#212121", linestyle="--", linewidth=1, label=self.mark[0])
            axis.set(xlabel=self.x, ylabel=self.y, **self.axes)
            if self.curves:
                figure.legend(loc="outside upper left", ncols=3, frameon=False, fontsize="small")
            figure.savefig(
                picture := io.BytesIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
            )
        return picture.getvalue()


def shares_under(values: Any, weights: Any = None) -> Curve:
    """Return the curve of the share of values at or under each."""
    shares = np.linspace(0, 1, _POINTS)
    return np.quantile(values, shares, weights=weights, method="inverted_cdf"), shares


def bins_for(values: Any, *, log: bool) -> Any:
    """Return the edges of bins that span positive values by ratio, or any values evenly."""
    return (
        np.geomspace(values.min() * 0.999, values.max() * 1.001, _BINS)
        if log
        else np.histogram_bin_edges(values, _BINS)
    )
