"""The hop counts at which landmarks are read, and the polynomials that leap between them.

`s` hops multiply by `P ** s`. Once `t` hops have damped all but the slow modes, a polynomial of degree
about `2 * sqrt(s)` does the same, so a thousand hops cost about two hundred and fifty products.
"""

from functools import lru_cache

import numpy as np

from trustwalk.kernels.chains import Array

_SINGLE_HOPS = 12
_DAMPING = 0.05  # The most that a leap may leave of a mode that should vanish.


def rungs(max_length: int) -> list[int]:
    """Return hop counts from 0 to at least `max_length`: every one at first, then ever wider apart."""
    hops = [0]
    while (last := hops[-1]) < max_length:
        hops.append(last + (1 if last < _SINGLE_HOPS else last // 4 * 2))
    return hops


@lru_cache(maxsize=1024)
def leap_series(start: int, stop: int, tolerance: float) -> Array | None:
    """Return Chebyshev coefficients that take hop `start` to hop `stop`, or None if hopping is as cheap.

    The series is within `tolerance` of `x ** (stop - start)` where `x ** start` leaves anything, and
    damps the rest. It is exact at 1 and -1, which keeps all mass and the parity of the walk.
    """
    span = stop - start
    for degree in range(2 * int(np.sqrt(span) / 2) + 2, span - 1, 2):
        angles = np.linspace(0, np.pi / 2, 16 * degree)
        weight = np.maximum(np.cos(angles) ** start, tolerance / _DAMPING)
        basis = (np.cos(np.outer(angles, np.arange(2, degree + 1, 2))) - 1) * weight[:, None]
        goal = (np.cos(angles) ** span - 1) * weight
        fit = np.linalg.lstsq(basis, goal, rcond=None)[0]
        if np.abs(basis @ fit - goal).max() < tolerance:
            series = np.zeros(degree + 1)
            # Rounding hides the last bits, in which LAPACK builds differ.
            series[2::2] = np.round(fit / tolerance * 256) * tolerance / 256
            series[0] = 1 - sum(series.tolist())
            return series
    return None
