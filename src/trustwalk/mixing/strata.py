"""Where landmarks go: spread evenly over the graph's regions, with extra ones where walks are slow."""

from typing import NamedTuple

import numpy as np

from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.landmarks import project_groups
from trustwalk.kernels.lanes import LANES
from trustwalk.markov.blocks import Block
from trustwalk.markov.draws import draw

STRATA = 256
_POOL = 32 * STRATA
_SMOOTHING_HOPS = 10


class Strata(NamedTuple):
    """Row k of `nodes` holds candidates from one region, and neighbouring rows are alike."""

    nodes: Array
    weights: Array  #: The stationary probability of each candidate, over its chance of being drawn.
    offsets: Array

    def wave(self, number: int) -> list[tuple[Array, Array]]:
        """Return one landmark from each stratum, dealt into blocks as (nodes, weights).

        Later waves fill the gaps that earlier ones left. Each block spans the whole graph, and its
        partner lanes come from neighbouring strata.
        """
        size = self.nodes.shape[1]
        spread = int(f"{number:0{size.bit_length() - 1}b}"[::-1], 2)
        picks = np.arange(STRATA), (self.offsets + spread) % size
        nodes, weights = self.nodes[picks], self.weights[picks] / self.weights[picks].mean()
        dealt = np.arange(STRATA).reshape(LANES // 2, -1, 2).transpose(1, 0, 2).reshape(-1, LANES)
        return [(nodes[block], weights[block]) for block in dealt]


def embed(chain: Chain, rng: np.random.Generator, job: Job) -> Array:
    """Return smoothed noise: nodes whose walks overlap get similar rows, and slow nodes long ones."""
    block = Block(chain, 1, job.check)
    rng.random(out=block.values, dtype=block.values.dtype)
    block.values -= 0.5
    block.values /= np.sqrt(chain.mass)[:, None]
    for hops in range(_SMOOTHING_HOPS):
        block.advance(hops + 1)
    return block.values


def stratify(law: Array, positions: Array, slowness: Array, epsilon: float, rng: np.random.Generator) -> Strata:
    """Draw candidates for landmarks that stand for `law`, and halve them again and again by position.

    By reversibility, a landmark's mean term is its own distance from mixed. At a small epsilon
    nearly all of that sum comes from a few slow nodes, which draws from `law` alone would miss.
    """
    usual, aimed = np.average(slowness, weights=law), 0.5 / (1 + 6 * epsilon)
    chance = 1 - aimed + aimed * (slowness / usual if usual > 0 else np.ones(len(law)))
    nodes = draw(law * chance, _POOL, rng)
    points = positions[nodes].astype(np.float32)
    points -= points.mean(axis=0)
    radius = np.sqrt(np.square(points).sum(axis=1)) + 1e-30
    points /= radius[:, None]
    points[:, 0] = np.log(radius.astype(np.float64)) / 2
    points[:, 1] = np.log(chance[nodes].astype(np.float64)) / 2
    scores, groups = np.empty(_POOL, np.float32), 1
    while groups <= STRATA:
        project_groups(points, groups, scores)
        order = np.argsort(scores.reshape(groups, -1), kind="stable") + np.arange(0, _POOL, _POOL // groups)[:, None]
        nodes, points, groups = nodes[order.ravel()], points[order.ravel()], 2 * groups
    nodes = nodes.reshape(STRATA, -1)
    return Strata(nodes, 1 / chance[nodes], rng.integers(nodes.shape[1], size=STRATA))
