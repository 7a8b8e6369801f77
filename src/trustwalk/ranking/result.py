"""A ranking's table and its summary."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trustwalk.files import FilePath
from trustwalk.formats.tables import Batch, Nodes
from trustwalk.graph.core import Graph
from trustwalk.graph.labels import Selection
from trustwalk.kernels.chains import Array
from trustwalk.kernels.spreading import best_neighbours
from trustwalk.ranking.advice import Community, Crowd, describe_communities, describe_crowds, unknown_communities
from trustwalk.ranking.allow_list import AllowListChange, replace_allow_list
from trustwalk.ranking.standing import Standing
from trustwalk.ranking.verdicts import GENUINE, REASONS, UNKNOWN, VERDICTS, Reason
from trustwalk.ranking.ways import Partition
from trustwalk.results import Result, optional, tally, words

_SUPPORTERS = 3
_NAMED_GIVERS = 100  # For each crowd in the summary. `Ranking.crowds` has them all.
_NAMED_COMMUNITIES = 10
_TOO_FEW = 0.1  # With this share of the accounts in unknown communities, more should be trusted.


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """The arrays are in node order, and the table runs from the highest score to the lowest."""

    graph: Graph
    method: str
    score: Array
    verdict: Array  #: Positions in `VERDICTS`.
    reason: Array  #: Positions in `REASONS`.
    hops: Array  #: From the nearest trusted account, along follows; -1 if there is no path.
    cut: float | None  #: The lowest score that is genuine, if scores decided the verdicts.
    standing: Standing | None  #: The baselines look for no crowds.
    walk_length: int | None
    seed: int
    listed_trusted: Selection
    listed_fake: Selection
    rank_without_fakes: Callable[[], "Ranking"]  #: Ranks again with the same seed and settings, on this machine.

    def __len__(self) -> int:
        return len(self.score)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in tally(VERDICTS, self.verdict).items())
        return f"Ranking({counts}; {self.method})"

    @property
    def known_fakes(self) -> int:
        return len(self.listed_fake.nodes)

    @cached_property
    def order(self) -> Array:
        return np.argsort(-self.score, kind="stable").astype(np.int32)

    @cached_property
    def supporters(self) -> Array:
        """For each node, the few followers that pass it the most trust; -1 where there are no more."""
        followers = self.graph.followers
        best = np.full((len(self), _SUPPORTERS), -1, np.int32)
        shared = np.maximum(self.graph.follows.degrees, 1) if self.method == "pagerank" else 1
        best_neighbours(followers.indptr, followers.indices, self.score / shared, best)
        return best

    @cached_property
    def crowds(self) -> list[Crowd]:
        """The crowds that were found, largest first. The table numbers them from 1."""
        if self.standing is None:
            return []
        outside = self.standing.genuine | (self.standing.doubted.group >= 0)
        return describe_crowds(self.graph, self.standing.crowds, outside)

    @cached_property
    def communities(self) -> list[Community]:
        """The largest communities of unknown accounts."""
        return describe_communities(self.graph, self._unknown_communities, self.verdict <= GENUINE, _NAMED_COMMUNITIES)

    @cached_property
    def _unknown_communities(self) -> Partition:
        doubted = None if self.standing is None else self.standing.doubted.keeping(self.verdict == UNKNOWN)
        return unknown_communities(self.graph, doubted, self.listed_trusted.nodes)

    @property
    def out_on_evidence(self) -> Array:
        """For each node, whether it is a known fake, in a crowd or behind one. A low score is no evidence."""
        out = np.asarray(self.reason == Reason.LISTED_FAKE)
        if self.standing is not None:
            out |= (self.standing.crowds.group >= 0) | self.standing.behind_crowds
        return out

    def allowed(self) -> list[Any]:
        """Return the trusted and genuine accounts, best first."""
        return self.graph.labels.take(self.allowed_nodes())

    def allowed_nodes(self) -> Array:
        return self.order[self.verdict[self.order] <= GENUINE]

    def write_allow_list(self, path: FilePath, force: bool = False) -> AllowListChange:
        """Write the trusted and genuine ids, one a line, and say how that changed the list.

        Losing over a fifth of an existing list needs `force`. Accounts that go because they are known fakes or
        in a crowd, or stand behind either, do not count towards that.
        """
        return replace_allow_list(self, path, force=force)

    def rows(self, start: int, stop: int) -> Batch:
        nodes = self.order[start:stop]
        best = self.supporters[nodes]
        crowd = np.full(len(nodes), -1, np.int32) if self.standing is None else self.standing.crowds.group[nodes]
        return {
            "node": Nodes(nodes),
            "score": self.score[nodes],
            "rank": np.arange(start, stop) + 1,
            "verdict": words(VERDICTS, self.verdict[nodes]),
            "hops": optional(self.hops[nodes]),
            "supporters": Nodes(best[best >= 0], np.append(0, np.cumsum((best >= 0).sum(axis=1)))),
            "reason": words(REASONS, self.reason[nodes]),
            "crowd": optional(crowd + (crowd >= 0)),
        }

    def summary(self) -> dict[str, Any]:
        ids = self.graph.labels.text
        crowds = [
            {
                "crowd": number,
                "size": len(crowd.members),
                "ways_in": crowd.ways_in,
                "givers": len(crowd.let_in_by),
                "let_in_by": ids.take(crowd.let_in_by[:_NAMED_GIVERS]).to_pylist(),
                "given": crowd.given[:_NAMED_GIVERS].tolist(),
            }
            for number, crowd in enumerate(self.crowds, 1)
        ]
        communities = [
            {
                "account": ids[community.best_placed].as_py(),
                "community_size": len(community.members),
                "ways_in": community.ways_in,
            }
            for community in self.communities
        ]
        return {
            "warning": " ".join(filter(None, (self._too_few_trusted(), self._mostly_unknown()))) or None,
            "nodes": len(self),
            "reached": float(np.mean(self.hops >= 0)),
            "verdicts": tally(VERDICTS, self.verdict),
            "reasons": tally(REASONS, self.reason),
            "crowds": crowds,
            "consider_trusting": communities,
            "missing_trusted": len(self.listed_trusted.missing),
            "missing_fake": len(self.listed_fake.missing),
            **{name: getattr(self, name) for name in ("method", "cut", "known_fakes", "walk_length", "seed")},
        }

    def _too_few_trusted(self) -> str | None:
        left_out = int(self._unknown_communities.sizes.sum())
        allowed = np.count_nonzero(self.verdict <= GENUINE)
        if left_out < _TOO_FEW * (left_out + allowed):
            return None
        in_one_home = self.standing is not None and self.standing.homes <= 1 < len(self.listed_trusted.nodes)
        fault = "too close together" if in_one_home and left_out > allowed else "too few"
        return f"The trusted accounts are {fault}: {left_out:,} accounts lie in communities that have none."

    def _mostly_unknown(self) -> str | None:
        unknown = np.mean(self.verdict == UNKNOWN)
        if unknown <= 0.5:
            return None
        unreached = np.mean(self.reason == Reason.UNREACHED)
        if unreached < unknown / 2:
            return f"Most accounts ({unknown:.0%}) are unknown, so an allow-list would leave them out."
        return (
            f"Most accounts are unknown, since the trusted accounts reach only {np.mean(self.hops >= 0):.2%} of the "
            "graph. Trust more accounts, or add whom they follow."
        )
