"""FDist's coordinates (Fu and Wang, Algorithm 1), for a batch of users.

User i has vectors u and v and rising thresholds. Its estimate for j is the number of its thresholds under
`u_i . v_j`. Where the paper is in error: a count Y lies above the first Y thresholds, so that 0 differs
from 1; v learns from the neighbours' estimates of i; gradients sum over thresholds; and the first round
goes straight downhill. Nobody knows the largest count of all, so each user has thresholds up to its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trustwalk.protocols.exchange import Array

DIMENSIONS, PENALTY, NEIGHBOURS = 6, 0.3, 32

_TRIALS = (0.1, 0.3, 0.7, 1.5, 4.0)  # Steps that the line search tries, as multiples of the last.


class Point(NamedTuple):
    """Coordinates, or a direction among them. User i's thresholds are `thresholds[bounds[i]:bounds[i + 1]]`."""

    vectors: Array  #: u and then v.
    thresholds: Array
    bounds: Array

    @classmethod
    def start(cls, largest: Array, rng: np.random.Generator) -> "Point":
        bounds = np.append(0, np.cumsum(largest))
        thresholds = np.arange(bounds[-1]) - np.repeat(bounds[:-1], largest) + 0.5
        return cls(
            np.tile(rng.random((len(largest), DIMENSIONS), np.float32) / 2 - 0.05, 2),
            thresholds.astype(np.float32),
            bounds,
        )

    @property
    def owners(self) -> Array:
        return np.repeat(np.arange(len(self.vectors)), np.diff(self.bounds))

    def plus(self, other: "Point", factors: Array) -> "Point":
        factors = factors.astype(np.float32)
        return Point(
            self.vectors + factors[:, None] * other.vectors,
            self.thresholds + factors[self.owners] * other.thresholds,
            self.bounds,
        )

    def dot(self, other: "Point") -> Array:
        shared = np.bincount(self.owners, self.thresholds * other.thresholds, len(self.vectors))
        return np.asarray((self.vectors * other.vectors).sum(axis=1) + shared)

    def ordered(self) -> "Point":
        """Raise any threshold that fell under the one before it."""
        lift = self.owners * (np.ptp(self.thresholds.astype(np.float64)) + 1 if len(self.thresholds) else 0)
        return self._replace(thresholds=(np.maximum.accumulate(self.thresholds + lift) - lift).astype(np.float32))

    def estimate(self, users: Array, others: Array) -> Array:
        products = (self.vectors[users, :DIMENSIONS] * self.vectors[others, DIMENSIONS:]).sum(axis=1)
        pairs = zip(self.bounds[users].tolist(), self.bounds[users + 1].tolist(), products, strict=True)
        return np.array([self.thresholds[first:last].searchsorted(product) for first, last, product in pairs], float)


def hinges(point: Point, users: Array, products: Array, counts: Array) -> Iterator[tuple[int, Array, Array, Array]]:
    """Yield the terms of the loss that are not zero: their sign T, their pairs, their thresholds and their values.

    Thresholds rise, so those terms lie next to the count, and the search moves outwards until it finds none.
    """
    first, last = point.bounds[users], point.bounds[users + 1]
    for sign, places, room in ((1, first + counts, last - first - counts), (-1, first + counts - 1, counts)):
        pairs = np.flatnonzero(room > 0)
        places, room, levels = places[pairs], room[pairs], products[pairs]
        while len(pairs):
            values = 1 - sign * (point.thresholds[places] - levels)
            active = values > 0
            yield sign, pairs[active], places[active], values[active]
            more = np.flatnonzero(active & (room > 1))
            pairs, places, room, levels = pairs[more], places[more] + sign, room[more] - 1, levels[more]


@dataclass
class Learners:
    """Some users, with what each knows: its logical neighbours, and its measured count with each."""

    point: Point
    users: Array  #: For each measured pair, its row of `point`.
    neighbours: Array  #: And its row among the published coordinates.
    counts: Array
    last: tuple[Point, Point, Array] | None = None  #: The last gradient, direction and step.

    def advance(self, published: Point) -> None:
        """Take one conjugate-gradient step, with a line search."""
        size, theirs = len(self.point.vectors), np.roll(published.vectors[self.neighbours], DIMENSIONS, axis=1)
        their_counts = np.minimum(self.counts, np.diff(published.bounds)[self.neighbours])

        def products(point: Point) -> Array:
            return np.asarray(
                np.einsum(
                    "pkd,pkd->kp", *(rows.reshape(-1, 2, DIMENSIONS) for rows in (point.vectors[self.users], theirs))
                )
            )

        def terms(point: Point, levels: Array) -> Iterator[tuple[int, int, Array, Array, Array]]:
            yield from ((0, *term) for term in hinges(point, self.users, levels[0], self.counts))
            yield from ((1, *term) for term in hinges(published, self.neighbours, levels[1], their_counts))

        def total(point: Point, losses: Array) -> Array:
            return np.asarray(
                np.bincount(self.users, losses, size) + PENALTY / 2 * np.square(point.vectors).sum(axis=1)
            )

        levels = products(self.point)
        losses, slopes, pulls = np.zeros_like(levels[0]), np.zeros_like(levels), np.zeros_like(self.point.thresholds)
        for side, sign, pairs, places, values in terms(self.point, levels):
            losses[pairs] += values
            slopes[side, pairs] += sign
            if side == 0:
                np.subtract.at(pulls, places, np.float32(sign))
        data = np.column_stack(
            [np.bincount(self.users, slopes[k // DIMENSIONS] * column, size) for k, column in enumerate(theirs.T)]
        )
        gradient = Point((data + PENALTY * self.point.vectors).astype(np.float32), pulls, self.point.bounds)
        direction, step = Point(-gradient.vectors, -pulls, gradient.bounds), np.full(size, 0.01)
        if self.last is not None:
            before, heading, step = self.last
            beta = np.maximum(gradient.dot(gradient) - gradient.dot(before), 0) / (before.dot(before) + 1e-12)
            direction = direction.plus(heading, beta * (direction.plus(heading, beta).dot(gradient) < 0))
        moves, totals = products(direction), [total(self.point, losses)]
        for factor in _TRIALS:
            trial, losses = self.point.plus(direction, step * factor).ordered(), np.zeros_like(losses)
            for _, _, pairs, _, values in terms(trial, levels + (step * factor).astype(np.float32)[self.users] * moves):
                losses[pairs] += values
            totals.append(total(trial, losses))
        chosen = np.array([0, *_TRIALS])[np.argmin(totals, axis=0)]
        self.point = self.point.plus(direction, step * chosen).ordered()
        self.last = gradient, direction, np.clip(step * np.maximum(chosen, 0.1), 1e-6, 1)
