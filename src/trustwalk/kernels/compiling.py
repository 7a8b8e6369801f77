"""The one way a kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, serial and free of the GIL, so that any thread pool can run it.

    Fast-math stays off: without fused or reordered arithmetic, every CPU gives the same bits.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Neither the install nor the home folder is writable.
        compiled.enable_caching()
    return cast(Function, compiled)
