"""Bounds on predicted lengths, from the errors on nodes that were held out from training."""

import numpy as np

from trustwalk.kernels.chains import Array

_MISSED = 0.025  # On each side.
_PER_BIN, _MOST_BINS = 400, 6


def calibrate(predicted: Array, truth: Array) -> Array:
    """Return rows of a prediction, and the factors that give `low` and `high` from that prediction on."""
    order, rows = np.argsort(predicted, kind="stable"), []
    for some in np.array_split(order, np.clip(len(order) // _PER_BIN, 1, _MOST_BINS)):
        # Lengths are whole, so a bound half a hop short still holds one.
        under, over = (np.sort((truth[some] + half) / predicted[some]) for half in (0.499, -0.499))
        spare = max(int(_MISSED * (len(some) + 1)) - 1, 0)
        rows.append([predicted[some[0]], under[spare], over[-1 - spare]])
    return np.array(rows)


def bounded(predicted: Array, factors: Array) -> Array:
    """Return whole lengths in three rows: low, the prediction and high."""
    under, over = factors[np.searchsorted(factors[1:, 0], predicted, "right"), 1:].T
    lengths = np.array([np.minimum(under, 1), np.ones(len(under)), np.maximum(over, 1)]) * predicted
    return np.asarray(np.clip(np.rint(lengths), 1, 2**30).astype(np.int32))
