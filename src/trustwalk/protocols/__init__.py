"""Counting common friends: bytes in and bytes out, so that any channel can carry them."""

from trustwalk.errors import PeerError
from trustwalk.protocols.bloom import BloomExchange
from trustwalk.protocols.exchange import Context
from trustwalk.protocols.psi import PsiAnswerer, PsiAsker, PsiList
from trustwalk.protocols.sketch import estimate_from_sketch, make_sketch
from trustwalk.protocols.tokens import Token, TokenExchange

__all__ = [
    "BloomExchange",
    "Context",
    "PeerError",
    "PsiAnswerer",
    "PsiAsker",
    "PsiList",
    "Token",
    "TokenExchange",
    "estimate_from_sketch",
    "make_sketch",
]
