"""The walk sampler, and the exact end law of walks whose length depends on their path."""

import numpy as np

from trustwalk.kernels.chains import Array, Chain, weighted
from trustwalk.kernels.compiling import kernel
from trustwalk.kernels.lanes import load, prefetch, splat, store

SIMPLE, LAZY, METROPOLIS = range(3)

_WALKERS = 64  # Taking turns, each finds its next neighbour in the cache when its turn comes again.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
HALF, LOW = np.uint64(32), np.uint64(0xFFFFFFFF)


@kernel
def scramble(state: np.uint64) -> np.uint64:
    """Return SplitMix64's output for a state. It is quick and well spread, and no cipher."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def _stays(indptr: Array, kind: int, node: np.uint32, other: np.uint32, chance: np.uint64) -> bool:
    if kind == LAZY:
        return bool(chance & np.uint64(1))
    return bool(chance * np.uint64(indptr[other + 1] - indptr[other]) >> HALF >= indptr[node + 1] - indptr[node])


@kernel
def walk(
    indptr: Array,
    indices: Array,
    kind: int,
    caps: Array | None,
    seed: np.uint64,
    words: Array | None,
    starts: Array,
    numbers: Array,
    offsets: Array,
    ends: Array,
    out: Array,
) -> None:
    """Write walk k into `out`, from `offsets[k]` up to `offsets[k + 1]` at most, and its real end to `ends[k]`.

    With `caps`, a walk takes at most `caps[node]` more hops after it reaches a node. A walk's random
    words depend only on the seed, its start and its number, unless there are `words`: one for each place
    from `offsets[0]` on.
    """
    one = np.uint64(1)
    owner, edge, here = np.empty(_WALKERS, np.uint64), np.empty(_WALKERS, np.uint64), np.empty(_WALKERS, np.uint32)
    place, limit, state = np.empty(_WALKERS, np.uint64), np.empty(_WALKERS, np.uint64), np.empty(_WALKERS, np.uint64)
    word = np.empty(_WALKERS, np.uint64)
    busy, queued = 0, 0
    while True:
        while busy < _WALKERS and queued < len(starts):
            out[offsets[queued]], ends[queued] = starts[queued], offsets[queued + 1]
            owner[busy], here[busy] = queued, starts[queued]
            place[busy], limit[busy] = offsets[queued] + 1, offsets[queued + 1]
            state[busy] = scramble(scramble(seed + here[busy] * GOLDEN) + np.uint64(numbers[queued]) * GOLDEN)
            busy += place[busy] < limit[busy]
            queued += 1
        if busy == 0:
            return
        # Each stage has a loop of its own, so that those without random access become vector code.
        for walker in range(busy):
            if words is None:
                state[walker] += GOLDEN
                word[walker] = scramble(state[walker])
            else:
                word[walker] = words[place[walker] - np.uint64(offsets[0])]
        for walker in range(busy):
            node = np.uint64(here[walker])
            first = np.uint64(indptr[node])
            chosen = first + ((word[walker] >> HALF) * (np.uint64(indptr[node + one]) - first) >> HALF)
            edge[walker] = chosen
            prefetch(indices, chosen)
        for walker in range(busy):
            other = np.uint32(indices[edge[walker]])
            if kind != SIMPLE and _stays(indptr, kind, here[walker], other, word[walker] & LOW):
                other = here[walker]
            prefetch(indptr, other)
            out[place[walker]], here[walker] = other, other
        finished = 0
        for walker in range(busy):
            place[walker] += one
            if caps is not None:
                limit[walker] = min(limit[walker], place[walker] + np.uint64(caps[here[walker]]))
            finished += place[walker] == limit[walker]
        if finished:
            for walker in range(busy - 1, -1, -1):
                if place[walker] == limit[walker]:
                    ends[owner[walker]] = place[walker]
                    busy -= 1
                    owner[walker], here[walker], state[walker] = owner[busy], here[busy], state[busy]
                    place[walker], limit[walker] = place[busy], limit[busy]


@kernel
def close_gaps(offsets: Array, ends: Array, out: Array) -> None:
    """Move walks that ended early together, and update `offsets`."""
    size = 0
    for number in range(len(ends)):
        start, offsets[number] = offsets[number], size
        for at in range(start, ends[number]):
            out[size] = out[at]
            size += 1
    offsets[len(ends)] = size


@kernel
def move_mass(chain: Chain, moving: Array, laws: Array, spare: Array) -> None:
    """Take one hop with the probability on the rows `moving`, in every lane of `laws`."""
    indptr, indices, mass, stay, weights = chain
    for item, node in enumerate(moving):
        store(spare, item, load(laws, node) / splat(laws, mass[node]))
        store(laws, node, load(laws, node) * splat(laws, stay[node]))
    for item, node in enumerate(moving):
        for edge in range(indptr[node], indptr[node + 1]):
            store(laws, indices[edge], load(laws, indices[edge]) + weighted(load(spare, item), laws, weights, edge))
