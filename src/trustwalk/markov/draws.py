"""Drawing nodes from a distribution."""

import numpy as np

from trustwalk.kernels.chains import Array


def draw(law: Array, count: int, rng: np.random.Generator) -> Array:
    """Draw nodes in proportion to `law`, at even steps through its running sum."""
    running = np.cumsum(law, dtype=np.float64)
    return np.asarray(np.searchsorted(running, (np.arange(count) + rng.random()) / count * running[-1], "right"))
