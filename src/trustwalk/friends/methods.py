"""Each method, run for every user of a network."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from trustwalk.friends.network import BY_PATH, EVEN, Network
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array
from trustwalk.markov.blocks import in_lanes
from trustwalk.protocols import coordinates, fdist, psi, sketch
from trustwalk.protocols.bloom import BloomExchange
from trustwalk.protocols.exchange import Context, id_bytes
from trustwalk.protocols.tokens import Token, TokenExchange, Wallet

ROUNDS = 30

_BY_PATH = 12


class Method(ABC):
    """A method is trained when it is made."""

    def __init__(self, network: Network, rounds: int) -> None:
        self.network, self.rounds = network, rounds

    @abstractmethod
    def estimate(self, pairs: Array) -> tuple[Array, Array]:
        """Return what the first user of each pair would estimate, and the bytes sent to that end."""

    def exposure(self, pairs: Array) -> Array:
        """Score each pair as a link, as one would who sees what is sent and knows every public id."""
        return self.estimate(pairs)[0]

    def _each(self, pairs: Array, function: Callable[[int, int], Any], threads: int | None = 1) -> Array:
        job = Job("Estimating", len(pairs), threads)

        def some(part: Array) -> list[Any]:
            job.done += len(part)
            return [function(*pair) for pair in part.tolist()]

        return np.array([row for rows in job.map(some, in_lanes(pairs)) for row in rows], float)

    def _ids(self, nodes: Iterable[int]) -> list[bytes]:
        return [id_bytes(label) for label in self.network.graph.labels.objects[list(nodes)]]


class Tokens(Method):
    exchange: Any = TokenExchange

    def __init__(self, network: Network, rounds: int) -> None:
        super().__init__(network, rounds)
        secrets = network.rng(0).bytes(16 * len(network.csr))
        self.token = cache(lambda node: Token(secrets[16 * node : 16 * node + 16], 0, math.inf))
        self.wallet = cache(
            lambda node: Wallet({friend: self.token(friend) for friend in network.csr.neighbours(node).tolist()})
        )

    def contexts(self, one: int, other: int) -> tuple[Context, Context]:
        """Return contexts that follow from the seed, so that a run can be repeated."""
        sides = [
            (b"%d" % node, b"%016d %d %d" % (self.network.seed, node, side)) for side, node in enumerate((one, other))
        ]
        return Context(*sides[0], *sides[1]), Context(*sides[1], *sides[0])

    def estimate(self, pairs: Array) -> tuple[Array, Array]:
        def run(*pair: int) -> tuple[int, int]:
            here, there = (
                self.exchange(self.wallet(node), side) for node, side in zip(pair, self.contexts(*pair), strict=True)
            )
            return len(here.finish(there.message)), len(here.message) + len(there.message)

        counts, sizes = self._each(pairs, run).reshape(-1, 2).T
        return counts, sizes

    def exposure(self, pairs: Array) -> Array:
        def test(user: int, other: int) -> int:
            here, there = self.contexts(user, other)
            guess = Token(hashlib.sha256(*self._ids([other])).digest()[:16], 0, math.inf)
            return len(self.exchange({other: guess}, there).finish(self.exchange(self.wallet(user), here).message))

        return self._each(pairs, test)


class Bloom(Tokens):
    exchange = BloomExchange


class Psi(Method):
    def __init__(self, network: Network, rounds: int) -> None:
        super().__init__(network, rounds)
        self.friends = cache(lambda node: psi.PsiList(self._ids(network.csr.neighbours(node))))

    def estimate(self, pairs: Array) -> tuple[Array, Array]:
        def run(one: int, other: int) -> tuple[int, int]:
            here, there = Context.pair(b"asker", b"answerer")
            asker = psi.PsiAsker(self.friends(one), here)
            answer = psi.PsiAnswerer(self.friends(other), there).answer(asker.message)
            return asker.finish(answer), len(asker.message) + len(answer)

        counts, sizes = self._each(pairs, run, self.network.threads).reshape(-1, 2).T
        return counts, sizes

    def exposure(self, pairs: Array) -> Array:
        question = cache(lambda node: psi.PsiAsker(self.friends(node), Context.pair(b"asker", b"answerer")[0]).message)
        return self._each(
            pairs, lambda user, other: psi.point_of(*self._ids([other])) in question(user), self.network.threads
        )


class Sketch(Method):
    def __init__(self, network: Network, rounds: int) -> None:
        super().__init__(network, rounds)
        self.hashes = cache(lambda node: sketch.hashes_of(self._ids(network.csr.neighbours(node))))
        self.sketch = cache(lambda node: sketch.sketch_of(self.hashes(node)))

    def estimate(self, pairs: Array) -> tuple[Array, Array]:
        counts = self._each(pairs, lambda one, other: sketch.estimate_of(self.hashes(one), self.sketch(other)))
        return counts, np.full(len(pairs), sketch.SKETCH_BYTES)

    def exposure(self, pairs: Array) -> Array:
        return self._each(
            pairs, lambda user, other: sketch.look_up(self.sketch(user), sketch.hashes_of(self._ids([other])))[0][0]
        )


class Coordinates(Method):
    def __init__(self, network: Network, rounds: int) -> None:
        super().__init__(network, rounds)
        csr, job = network.csr, Job("Coordinates", rounds, network.threads)
        hints = self._sent(coordinates.hints(csr.degrees, network.rng(1)))
        own = coordinates.begin(np.column_stack([csr.sums(column) for column in hints.T]), csr.degrees)
        self.published = self._sent(own)

        def meet(done: int, users: Array) -> Array:
            rng = network.rng(2, done, int(users[0]))
            near = network.two_hops(users, coordinates.NEIGHBOURS, BY_PATH, rng)
            others = np.hstack([near, rng.integers(len(csr), size=(len(users), coordinates.STRANGERS), dtype=np.int32)])
            counts = network.measured(users, others)
            counts[:, near.shape[1] :] *= np.where(counts[:, near.shape[1] :] > 0, -1, 1)  # Not a stranger after all.
            order = rng.permutation(others.shape[1])
            own[users] = coordinates.update(own[users], self.published[others.T[order]], counts.T[order], done)
            return self._sent(own[users])

        for done in range(rounds):
            self.published, job.done[0] = np.vstack(list(job.map(partial(meet, done), network.batches))), done

    @staticmethod
    def _sent(vectors: Array) -> Array:
        return coordinates.decode(coordinates.encode(vectors), len(vectors))

    def estimate(self, pairs: Array) -> tuple[Array, Array]:
        counts = coordinates.estimate(self.published[pairs[:, 0]], self.published[pairs[:, 1]])
        return counts, np.full(len(pairs), coordinates.WIRE.itemsize)


class Fdist(Method):
    def __init__(self, network: Network, rounds: int) -> None:
        super().__init__(network, rounds)
        job = Job("FDist", rounds, network.threads)

        def join(users: Array) -> fdist.Learners:
            rng = network.rng(3, int(users[0]))
            # Some neighbours are drawn by path, to meet the rare large counts that weigh most in the error.
            drawn = [
                network.two_hops(users, count, how, rng)
                for count, how in ((_BY_PATH, BY_PATH), (fdist.NEIGHBOURS - _BY_PATH, EVEN))
            ]
            others = np.sort(np.hstack(drawn), axis=1)
            counts = np.where(np.diff(others, prepend=-1) > 0, network.measured(users, others), -1)
            rows, columns = np.nonzero(counts >= 0)
            return fdist.Learners(
                fdist.Point.start(counts.max(axis=1, initial=0), rng),
                rows,
                others[rows, columns],
                counts[rows, columns],
            )

        groups = list(job.map(join, network.batches))
        for done in range(rounds):
            job.run(partial(fdist.Learners.advance, published=self._published(groups)), groups)
            job.done[0] = done
        self.published = self._published(groups)

    @staticmethod
    def _published(groups: list[fdist.Learners]) -> fdist.Point:
        vectors, thresholds, bounds = zip(*(group.point for group in groups), strict=True)
        return fdist.Point(
            np.vstack(vectors), np.concatenate(thresholds), np.cumsum(np.concatenate([[0], *map(np.diff, bounds)]))
        )

    def estimate(self, pairs: Array) -> tuple[Array, Array]:
        sizes = 4 * (2 * fdist.DIMENSIONS + np.diff(self.published.bounds)[pairs[:, 1]])
        return self.published.estimate(pairs[:, 0], pairs[:, 1]), sizes


METHODS: dict[str, type[Method]] = {
    kind.__name__.lower(): kind for kind in (Tokens, Psi, Bloom, Sketch, Fdist, Coordinates)
}
