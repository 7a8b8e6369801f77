"""The kinds of walk on a symmetric graph."""

import numpy as np
from numpy.typing import DTypeLike

from trustwalk.errors import InputError, check_choice
from trustwalk.graph.csr import Csr
from trustwalk.kernels.chains import Chain


def kind_of(walk: str, lazy: bool) -> str:
    """Return the kind of walk for a pair of options."""
    check_choice("walk", walk, ("simple", "metropolis"))
    if lazy and walk != "simple":
        raise InputError("only the simple walk can be lazy")
    return "lazy" if lazy else walk


def chain_of(csr: Csr, kind: str = "simple", dtype: DTypeLike = np.float32) -> Chain:
    """Return a walk on a symmetric graph, in its own node order. An isolated node's row is all zero."""
    degrees = np.maximum(csr.degrees, 1)
    if kind == "metropolis":
        weights = (1 / np.maximum(np.repeat(degrees, csr.degrees), degrees[csr.indices])).astype(dtype)
        stay = (1 - csr.sums(np.ones(len(csr)), weights)) * (csr.degrees > 0)
        return Chain(csr.indptr, csr.indices, np.ones(len(csr), dtype), stay.astype(dtype), weights)
    lazy = kind == "lazy"
    return Chain(csr.indptr, csr.indices, (degrees * (1 + lazy)).astype(dtype), np.full(len(csr), lazy / 2, dtype))
