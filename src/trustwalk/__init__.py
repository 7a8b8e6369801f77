"""Trust and privacy on social graphs, by random walks of the right length.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trustwalk.errors import InputError as InputError
    from trustwalk.errors import MissingIdsWarning as MissingIdsWarning
    from trustwalk.errors import PeerError as PeerError
    from trustwalk.formats.graphs import read_graph as read_graph
    from trustwalk.formats.id_list import read_ids as read_ids
    from trustwalk.formats.labelled import read_labels as read_labels
    from trustwalk.formats.pairs import read_pairs as read_pairs
    from trustwalk.formats.writing import write_graph as write_graph
    from trustwalk.friends.estimate import CommonFriends as CommonFriends
    from trustwalk.friends.estimate import estimate_common_friends as estimate_common_friends
    from trustwalk.friends.evaluate import FriendsEvaluation as FriendsEvaluation
    from trustwalk.friends.evaluate import evaluate_common_friends as evaluate_common_friends
    from trustwalk.graph.core import Graph as Graph
    from trustwalk.graph.generate import community_graph as community_graph
    from trustwalk.mixing.compute import mixing_times as mixing_times
    from trustwalk.mixing.learned.model import LengthModel as LengthModel
    from trustwalk.mixing.learned.model import read_model as read_model
    from trustwalk.mixing.saved import read_lengths as read_lengths
    from trustwalk.mixing.times import MixingTimes as MixingTimes
    from trustwalk.ranking.allow_list import AllowListChange as AllowListChange
    from trustwalk.ranking.attacks import plant_fakes as plant_fakes
    from trustwalk.ranking.evaluate import Evaluation as Evaluation
    from trustwalk.ranking.evaluate import evaluate_ranking as evaluate_ranking
    from trustwalk.ranking.rank import rank_accounts as rank_accounts
    from trustwalk.ranking.result import Ranking as Ranking
    from trustwalk.relay.audit import RelayAudit as RelayAudit
    from trustwalk.relay.audit import audit_relays as audit_relays
    from trustwalk.relay.pick import Circuits as Circuits
    from trustwalk.relay.pick import pick_relays as pick_relays
    from trustwalk.release.audit import ReleaseAudit as ReleaseAudit
    from trustwalk.release.audit import audit_release as audit_release
    from trustwalk.release.perturb import Release as Release
    from trustwalk.release.perturb import release_graph as release_graph
    from trustwalk.report.page import write_report as write_report
    from trustwalk.sybil.admit import Admission as Admission
    from trustwalk.sybil.admit import admit_accounts as admit_accounts
    from trustwalk.walks.sample import Walks as Walks
    from trustwalk.walks.sample import sample_walks as sample_walks

_HOMES = {
    "errors": ["InputError", "MissingIdsWarning", "PeerError"],
    "formats.graphs": ["read_graph"],
    "formats.id_list": ["read_ids"],
    "formats.labelled": ["read_labels"],
    "formats.pairs": ["read_pairs"],
    "formats.writing": ["write_graph"],
    "friends.estimate": ["CommonFriends", "estimate_common_friends"],
    "friends.evaluate": ["FriendsEvaluation", "evaluate_common_friends"],
    "graph.core": ["Graph"],
    "graph.generate": ["community_graph"],
    "mixing.compute": ["mixing_times"],
    "mixing.learned.model": ["LengthModel", "read_model"],
    "mixing.saved": ["read_lengths"],
    "mixing.times": ["MixingTimes"],
    "relay.audit": ["RelayAudit", "audit_relays"],
    "relay.pick": ["Circuits", "pick_relays"],
    "release.audit": ["ReleaseAudit", "audit_release"],
    "release.perturb": ["Release", "release_graph"],
    "report.page": ["write_report"],
    "sybil.admit": ["Admission", "admit_accounts"],
    "ranking.allow_list": ["AllowListChange"],
    "ranking.attacks": ["plant_fakes"],
    "ranking.evaluate": ["Evaluation", "evaluate_ranking"],
    "ranking.rank": ["rank_accounts"],
    "ranking.result": ["Ranking"],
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
