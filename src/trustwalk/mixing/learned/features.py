"""What the `local` predictor sees of a node: a few dozen means over its walks of up to k hops.

None depends on anything further than k hops away, not even on the degree of a node at k hops.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trustwalk.graph.labels import Labels
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain, hop
from trustwalk.kernels.lanes import LANES, new_block
from trustwalk.kernels.learning import add_products, fill_signs, hash_texts
from trustwalk.markov.blocks import followed, hopped

SKETCH_COLUMNS = 9

_SPREADS = (3, 6)  # Further hops, by which labels are blurred twice.
_MOST_ENTRIES = 270_000
_TINY = 1e-5
_LEAST, _STEP = np.log([_TINY, 0.9, 0.9] * 3), np.array([0.1, 0.035, 0.035] * 3)


def id_hashes(labels: Labels) -> Array:
    text, hashes = labels.text, np.empty(len(labels), np.uint64)
    _, offsets, data = text.buffers()
    hash_texts(np.frombuffer(offsets, np.int64)[text.offset :], np.frombuffer(data or b"", np.uint8), hashes)
    return hashes


def keys_of(hashes: Array) -> Array:
    return (hashes >> np.uint64(32)).astype(np.uint32)


class Sketch(NamedTuple):
    """The training labels as they are, and blurred twice by walks, under 32-bit hashes of ids.

    Each of the three has a weight, a mean and a harmonic mean of lengths, as one-byte logarithms.
    """

    keys: Array
    codes: Array

    @classmethod
    def of(cls, hashes: Array, codes: Array) -> "Sketch":
        """Keep the `codes` that `blur` left."""
        kept = np.flatnonzero(codes.any(axis=1))
        keys, first = np.unique(keys_of(hashes[kept]), return_index=True)
        return cls(keys, codes[kept[first]])

    def codes_for(self, hashes: Array) -> Array:
        keys = keys_of(hashes)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.asarray(self.codes[places] * (self.keys[places] == keys)[:, None])


def blur(chain: Chain, nodes: Array, lengths: Array) -> Array:
    """Return a sketch's codes for every node. In a large graph, only those nearest the training nodes have any."""
    fields = np.zeros((len(chain.mass), SKETCH_COLUMNS), np.float32)
    fields[nodes, :3] = np.column_stack([np.ones(len(nodes)), lengths, 1 / lengths])
    spread = fields[:, :3] / chain.mass[:, None] * np.float32(chain.mass.sum(dtype=np.float64) / len(nodes))
    for number, hops in enumerate(_SPREADS, 1):
        spread = fields[:, 3 * number : 3 * number + 3] = hopped(chain, spread, hops)[:, :3]
    fields += 1e-30
    fields[:, 1::3], fields[:, 2::3] = fields[:, 1::3] / fields[:, ::3], fields[:, ::3] / fields[:, 2::3]
    codes = np.clip(np.rint((np.log(fields) - _LEAST.astype(np.float32)) / _STEP.astype(np.float32)), 0, 255).astype(
        np.uint8
    )
    codes *= np.repeat(codes[:, ::3] > 0, 3, axis=1)
    codes[
        np.argsort(np.where(codes[:, 0] > 0, 0, 256 - codes[:, 6].astype(np.int16)), kind="stable")[_MOST_ENTRIES:]
    ] = 0
    return np.asarray(codes)


def label_features(chain: Chain, codes: Array, hops: int, nodes: Array) -> Array:
    """Return the weight and the two means of the labels that walks from `nodes` meet, at each hop."""
    block, values = new_block(len(codes), chain.mass.dtype), np.exp(_LEAST + _STEP * np.arange(256)[:, None])
    spare, fields = new_block(len(codes), chain.mass.dtype), []
    for first in range(0, SKETCH_COLUMNS, 3):
        weight = block[:, first] = np.append(0, values[1:, first])[codes[:, first]]
        block[:, first + 1], block[:, first + 2] = (
            weight * values[codes[:, first + 1], 1],
            weight / values[codes[:, first + 2], 2],
        )
    for done in range(hops + 1):
        fields.append(block[nodes, 0 if done else 3 : SKETCH_COLUMNS])  # A node does not see its own label.
        if done < hops:
            hop(chain, block, spare, block, 1.0, 0.0, 0.0)
            block, spare = spare, block
    logs = np.log(np.hstack(fields) + _TINY / 10).astype(np.float32)
    logs[:, 1::3] -= logs[:, ::3]
    logs[:, 2::3] -= logs[:, ::3]
    return np.asarray(logs)


def shape_features(chain: Chain, hashes: Array, hops: int, nodes: Array, job: Job) -> Array:
    """Return how tightly walks from `nodes` stay together, and the degrees that they meet.

    Give every node a random sign by its id. A walk's mean sign, squared, then estimates the chance that two
    such walks end on one node, and a product between hops how much their laws overlap.
    """
    degrees = np.maximum(np.diff(chain.indptr), 1).astype(np.float64)

    def overlaps(weighted: bool) -> list[Array]:
        last = hops - weighted  # Degrees are known one hop less far.
        pairs = [(hop_, hop_ - back) for hop_ in range(1, last + 1) for back in range(3) if back <= hop_]
        sums = {pair: np.zeros(len(degrees)) for pair in pairs}
        blocks = [new_block(len(degrees), chain.mass.dtype) for _ in range(3)]
        for shift in (0, LANES):
            fill_signs(hashes >> np.uint64(shift), degrees ** (-0.5 * weighted), blocks[0])
            for done in range(1, last + 1):
                job.check()
                hop(chain, blocks[(done - 1) % 3], blocks[done % 3], blocks[0], 1.0, 0.0, 0.0)
                for pair in pairs:
                    if pair[0] == done:
                        add_products(blocks[done % 3], blocks[pair[1] % 3], sums[pair])
        norms = {done: sums[done, done] + 1e-12 for done in range(1, last + 1)}
        cosines = [sums[a, b] / np.sqrt(norms[a] * norms[b]) for a, b in pairs if 0 < b < a]
        logs = [np.log(norm) for norm in norms.values()]
        return [*logs, *(b - a for a, b in pairwise(logs)), *cosines]

    plain, weighted = job.map(overlaps, (False, True))
    columns, start = (
        [np.log(degrees), *plain, *weighted],
        np.column_stack([degrees, 1 / degrees, np.log(degrees), *plain[: hops - 1]]),
    )
    for done, met in followed(chain, start, range(1, hops), job):
        # With k - done hops behind it, a collision chance can be averaged over `done` more.
        columns += [*np.log(met[:, :2] + 1e-12).T, met[:, 2].copy(), met[:, 2 + hops - done].copy()]
    return np.array([column[nodes] for column in columns], np.float32).T
