"""Trust and privacy on social graphs, by random walks of the right length.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trustwalk.errors import InputError as InputError
    from trustwalk.formats.graphs import read_graph as read_graph
    from trustwalk.formats.id_list import read_ids as read_ids
    from trustwalk.graph.core import Graph as Graph
    from trustwalk.graph.generate import community_graph as community_graph
    from trustwalk.mixing.compute import mixing_times as mixing_times
    from trustwalk.mixing.saved import read_lengths as read_lengths
    from trustwalk.mixing.times import MixingTimes as MixingTimes
    from trustwalk.walks.sample import Walks as Walks
    from trustwalk.walks.sample import sample_walks as sample_walks

_HOMES = {
    "errors": ["InputError"],
    "formats.graphs": ["read_graph"],
    "formats.id_list": ["read_ids"],
    "graph.core": ["Graph"],
    "graph.generate": ["community_graph"],
    "mixing.compute": ["mixing_times"],
    "mixing.saved": ["read_lengths"],
    "mixing.times": ["MixingTimes"],
    "walks.sample": ["Walks", "sample_walks"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
