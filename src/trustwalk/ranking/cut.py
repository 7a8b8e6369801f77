"""Where genuine accounts end and suspect ones begin."""

import numpy as np

from trustwalk.kernels.chains import Array

_BINS = 100
_WIDTH = 2.5  # Of the smoothing, in bins.
_LOWEST, _HIGHEST = 0.12, 0.6  # A cut lies between these shares of the usual score.
_DEPTH = 1.5  # A valley's lower peak is this many times as high as its floor.
_TAIL = 0.03  # The most that is suspect where low scores form no group of their own.


def find_cut(scores: Array, usual: float, vouched: float) -> float:
    """Return the deepest valley under the `usual` score of a genuine account, given the scores that trust reached.

    Fakes share one narrow way in, so they get much the same low score and stand apart as a peak. So does a
    tight genuine community, so no valley counts that is near the score `vouched`, which trusted accounts live among.
    """
    if not len(scores) or usual <= 0:
        return 0.0
    places = np.sqrt(np.clip(scores / usual, 0, 1))  # The root spreads out the low scores.
    counts = np.histogram(places, _BINS, (0, 1))[0]
    centres = (np.arange(_BINS) + 0.5) / _BINS
    blur = np.exp(-0.5 * np.square((centres[:, None] - centres) * _BINS / _WIDTH))
    density = blur @ counts / blur.sum(axis=1) + 1
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    lowest = (density <= np.roll(density, 1)) & (density <= np.roll(density, -1))
    valleys = np.flatnonzero(
        lowest
        & (peaks >= _DEPTH * density)
        & (usual * np.square(centres) <= _HIGHEST * np.clip(vouched, usual / 2, usual))
    )
    tail = min(_LOWEST * usual, float(np.quantile(scores, _TAIL)))
    if not len(valleys):
        return tail
    best = max(valleys.tolist(), key=lambda valley: _peak_before(density, valley) / density[valley])
    return max(float(usual * centres[best] ** 2), tail)


def _peak_before(density: Array, valley: int) -> float:
    """Return the mass that stands above a valley's floor, just under it."""
    above = density[:valley][::-1] - density[valley]
    return float(above[np.minimum.accumulate(above) >= 0].sum())
