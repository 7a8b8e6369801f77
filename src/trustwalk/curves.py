"""Small statistics: how well scores tell two groups apart, and how sure a mean is."""

import numpy as np

from trustwalk.kernels.chains import Array


def auc(high: Array, low: Array) -> float:
    """Return the chance that one of `high` outscores one of `low`. A tie counts half."""
    low = np.sort(low)
    return float((np.searchsorted(low, high, "left") + np.searchsorted(low, high, "right")).mean() / (2 * len(low)))


def roc(high: Array, low: Array, points: int = 200) -> tuple[Array, Array]:
    """Return, for rising cuts, the shares of `high` and of `low` that fall at or under each."""
    cuts = np.unique(np.quantile(np.concatenate([high, low]), np.linspace(0, 1, points)))
    first, second = (np.append(0, np.searchsorted(np.sort(group), cuts, "right") / len(group)) for group in (high, low))
    return first, second


def mean_within(values: Array, *, exact: bool) -> dict[str, float]:
    """Return a sample's mean with a 95% interval, which is empty if the sample is `exact`ly everything."""
    mean, margin = float(values.mean()), 0 if exact else 1.96 * float(values.std()) / max(len(values) - 1, 1) ** 0.5
    return {"mean": mean, "low": mean - margin, "high": mean + margin}
