"""Auditing a large graph from a sample of its accounts."""

from dataclasses import dataclass

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.lanes import LANES

GROUP_SHARE = 0.05  #: Of accounts, in each of the hard and the easy group.

_BOOTSTRAPS = 200


@dataclass(frozen=True)
class Sample:
    """Accounts from the slowest to the quickest. Each stands for `weights` accounts of its stratum."""

    nodes: Array
    weights: Array
    strata: Array
    places: Array  #: Each one's place among all that are audited, from 0 for the slowest to 1.

    @classmethod
    def of(cls, ranked: Array, rng: np.random.Generator | None) -> "Sample":
        """Take all of some ranked accounts or, with `rng`, the very slowest and a few from each stratum of the rest."""
        count = len(ranked)
        if rng is None or count <= 8 * LANES:
            return cls(ranked, np.ones(count), np.arange(count), np.arange(count) / count)
        group = max(int(GROUP_SHARE * count), 2 * LANES)
        strata = [(0, 16, 16), (16, group, 48), (group, count - group, 96), (count - group, count, 32)]
        picks = [
            first + ((np.arange(size) + rng.random(size)) * (last - first) / size).astype(int)
            for first, last, size in strata
        ]
        weights = np.concatenate([np.full(size, (last - first) / size) for first, last, size in strata])
        places, names = np.concatenate(picks), np.repeat(np.arange(len(strata)), [size for *_, size in strata])
        return cls(ranked[places], weights, names, places / count)

    @property
    def is_whole(self) -> bool:
        return bool((self.weights == 1).all())

    def fairness(self, bits: Array) -> dict[str, float]:
        """Return Jain's index over the anonymity sets `2 ** bits`, with a 95% interval by resampling each stratum."""

        def index(sets: Array) -> Array:
            return np.asarray(np.square(sets @ self.weights) / (self.weights.sum() * (np.square(sets) @ self.weights)))

        low = high = value = float(index(2**bits))
        if not self.is_whole:
            first, last = (np.searchsorted(self.strata, self.strata, side) for side in ("left", "right"))
            again = np.random.default_rng(0).integers(first, last, (_BOOTSTRAPS, len(bits)))
            low, high = np.quantile(index(2 ** bits[again]), [0.025, 0.975]).tolist()
        return {"fairness": value, "fairness_low": low, "fairness_high": high}

    def groups(self, bits: Array) -> dict[str, float]:
        """Return the mean entropy of the hard and easy groups, and that which a random group would have."""
        easy = self.places >= min(1 - GROUP_SHARE, self.places.max())
        members = {"hard": self.places < GROUP_SHARE, "easy": easy, "random": self.places >= 0}
        return {name: float(np.average(bits[some], weights=self.weights[some])) for name, some in members.items()}


def extend(cross: Array, chi: Array, pace: Array, known: Array, bits: Array) -> tuple[Array, Array]:
    """Return entropies and 95% margins for all rows of a sketch, given the exact `bits` of the `known` rows.

    The divergence is some share of its bound, and that share is fitted. `pace` is the walk's length over
    the node's mixing time, which tells a little trapped mass from a lot.
    """
    bound = np.log2(1 + chi) + 0.05
    basics = [np.ones(len(chi)), np.log(bound), 1 / (1 + bound), np.log(pace), np.minimum(pace, 2)]
    terms = np.column_stack([*basics, basics[1] * basics[3], basics[1] * basics[4]])
    terms = np.clip(terms, terms[known].min(axis=0), terms[known].max(axis=0))
    shares = np.log(np.clip((cross[known] - bits) / bound[known], 1e-3, 1))
    fitted = terms @ np.linalg.lstsq(terms[known], shares, rcond=1e-4)[0]
    spread = np.quantile(np.abs(fitted[known] - shares), 0.97)
    divergence = np.exp(np.minimum(fitted, 0)) * bound
    return np.maximum(cross - divergence, 0), divergence * np.expm1(spread)
