"""Where a baseline's genuine accounts end. It has only scores to go by."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.ranking.baselines import indicator
from trustwalk.ranking.ties import Ties

_BINS = 100
_WIDTH = 2.5  # Of the smoothing, in bins.
_HIGHEST = 0.6  # Of the usual score. Valleys above it lie between honest communities.
_DEPTH = 1.5  # A valley's lower peak is this many times as high as its floor.
_USUAL_HOPS = 3  # Far enough to leave the trusted accounts' own friends, and too near for fakes to hold most trust.


def find_cut(ties: Ties, score: Array) -> float:
    """Return the valley above the largest peak of low scores. With no such peak, return the lowest score.

    Fakes share one narrow way in, so they get much the same low score and stand apart as a peak.
    """
    scores = score[ties.hops > 0]
    usual = _usual_score(ties, score)
    lowest = float(scores.min(initial=0))
    if not len(scores) or usual <= 0:
        return lowest
    places = np.sqrt(np.clip(scores / usual, 0, 1))  # The root spreads out the low scores.
    centres = (np.arange(_BINS) + 0.5) / _BINS
    blur = np.exp(-0.5 * np.square((centres[:, None] - centres) * _BINS / _WIDTH))
    density = blur @ np.histogram(places, _BINS, (0, 1))[0] / blur.sum(axis=1) + 1
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    is_floor = (density <= np.roll(density, 1)) & (density <= np.roll(density, -1))
    valleys = np.flatnonzero(is_floor & (peaks >= _DEPTH * density) & (np.square(centres) <= _HIGHEST))
    if not len(valleys):
        return lowest
    best = max(valleys.tolist(), key=lambda valley: _peak_before(density, valley) / density[valley])
    return float(usual * centres[best] ** 2)


def _usual_score(ties: Ties, score: Array) -> float:
    """Return the median score where short walks from the trusted accounts end."""
    graph = ties.graph
    ends = indicator(graph, ties.trusted)
    for _ in range(_USUAL_HOPS):
        # A trace stays behind, in case every walk comes to a dead end.
        ends = graph.followers.sums(ends / np.maximum(graph.follows.degrees, 1)) + 1e-9 * ends
    return float(np.quantile(score, 0.5, weights=ends, method="inverted_cdf"))


def _peak_before(density: Array, valley: int) -> float:
    """Return the mass that stands above a valley's floor, just under it."""
    above = density[:valley][::-1] - density[valley]
    return float(above[np.minimum.accumulate(above) >= 0].sum())
