"""One user on a real network: friends, common-friend counts and suggestions, with no server but the peers."""

from trustwalk.peer.identity import Card
from trustwalk.peer.limits import Limits
from trustwalk.peer.node import Peer

__all__ = ["Card", "Limits", "Peer"]
