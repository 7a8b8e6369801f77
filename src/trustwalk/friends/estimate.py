"""Common friends of chosen pairs, as their users would find them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from trustwalk.errors import InputError, check_choice, check_count
from trustwalk.formats.tables import Batch
from trustwalk.friends.methods import METHODS, ROUNDS
from trustwalk.friends.network import Network
from trustwalk.graph.core import Graph
from trustwalk.jobs import fresh_seed
from trustwalk.kernels.chains import Array
from trustwalk.results import Result, pair_columns


@dataclass(frozen=True, eq=False, repr=False)
class CommonFriends(Result):
    graph: Graph
    method: str
    pairs: Array
    estimate: Array
    sent: Array  #: Bytes, for each pair.
    seed: int

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"CommonFriends({len(self):,} pairs, {self.method})"

    def rows(self, start: int, stop: int) -> Batch:
        return {**pair_columns(self.pairs[start:stop]), "estimate": self.estimate[start:stop].round(3)}

    def summary(self) -> dict[str, Any]:
        means = {"mean_estimate": float(self.estimate.mean()), "mean_bytes": float(self.sent.mean())}
        return {"pairs": len(self), "method": self.method, **means, "seed": self.seed}


def estimate_common_friends(
    graph: Graph,
    pairs: Iterable[tuple[Hashable, Hashable]],
    *,
    method: str = "tokens",
    rounds: int = ROUNDS,
    seed: int | None = None,
    threads: int | None = None,
) -> CommonFriends:
    """Simulate every user, and return what the first of each pair would find. The default `seed` is 0.

    `fdist` and `coordinates` train for `rounds`, and never on these pairs.

    >>> estimate_common_friends(Graph.from_edges(["ax", "ay", "bx", "by", "bz"]), ["ab"]).to_dict()["estimate"]
    [2.0]
    """
    check_choice("method", method, METHODS)
    check_count("rounds", rounds, 0, 10_000)
    graph.walkable()
    listed, seed = [tuple(pair) for pair in pairs], fresh_seed(seed or 0)
    if {len(pair) for pair in listed} != {2}:
        raise InputError("expected one or more pairs of accounts")
    nodes = graph.labels.find(end for pair in listed for end in pair).reshape(-1, 2)
    return CommonFriends(
        graph, method, nodes, *METHODS[method](Network(graph, nodes, seed, threads), rounds).estimate(nodes), seed
    )
