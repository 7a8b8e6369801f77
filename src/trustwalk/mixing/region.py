"""The trusted region: the part of the graph over which walks from near the trusted accounts level out.

Mixing towards it, and not towards the whole graph, gives lengths that a crowd of fakes cannot poison.
"""

from dataclasses import replace

import numpy as np

from trustwalk.graph.csr import Csr
from trustwalk.jobs import Job
from trustwalk.kernels.chains import Array, Chain
from trustwalk.kernels.lanes import LANES
from trustwalk.markov.blocks import Block
from trustwalk.markov.draws import draw
from trustwalk.markov.ladder import rungs
from trustwalk.mixing.layout import Layout
from trustwalk.ranking.circles import circle_chain, trusted_law

_FIRST_HOPS, _MOST_HOPS = 8, 2000
_LEVEL = 0.03  # The walks have levelled out once the usual value moves by less than this share from rung to rung.
_AGREED = 0.9  # The share of trusted accounts that must be inside, or the walks have only filled one community.
_OUTSIDE, _INSIDE = 0.25, 0.6  # Shares of the usual value. Between them, a node counts in part.


def towards_trusted(layout: Layout, csr: Csr, trusted: Array, rng: np.random.Generator, threads: int | None) -> Layout:
    """Return the layout with each component's trusted region as its goal. Others have no goal at all."""
    start, goal = np.zeros(len(csr)), np.zeros_like(layout.goal)
    start[trusted] = csr.degrees[trusted] > 0
    if not start.any():
        return replace(layout, goal=goal)
    start /= start.sum()
    law = trusted_law(csr, circle_chain(csr, start, threads), start)[layout.order]
    job, is_trusted = Job("Trusted region", _MOST_HOPS, threads), start[layout.order] > 0
    for component in np.unique(csr.components.of_node[start > 0]).tolist():
        rows = layout.rows(component)
        (share,) = job.map(
            lambda part: _membership(*part, rng, job), [(layout.part(component), law[rows], is_trusted[rows])]
        )
        goal[rows] = layout.goal[rows] * share
    return replace(layout, goal=goal)


def _membership(chain: Chain, law: Array, is_trusted: Array, rng: np.random.Generator, job: Job) -> Array:
    """Return how far each row is inside. Medians over landmarks and probes outvote any that fell among fakes."""
    block = Block(chain._replace(mass=chain.mass * 1.25, stay=0.2 + 0.8 * chain.stay), 0.25, job.check)  # No parity.
    block.start_at(draw(law, LANES, rng), float(chain.mass.sum(dtype=np.float64)))
    probes, last = draw(law, 8 * LANES, rng), 0.0
    for hops in rungs(_MOST_HOPS):
        if hops == _FIRST_HOPS or hops >= 1.5 * _FIRST_HOPS:
            block.advance(hops)
            job.done[0], level = hops, float(np.median(block.values[probes]))
            inside = np.median(block.values[is_trusted], axis=1) >= _INSIDE * level
            if abs(level - last) < _LEVEL * level and inside.mean() >= _AGREED:
                break
            last = level
    usual = np.sort(block.values, axis=1)[:, LANES // 2] / max(level, 1e-30)
    share = np.clip((usual - _OUTSIDE) / (_INSIDE - _OUTSIDE), 0, 1)
    return np.asarray(share if share.any() else law > 0)
