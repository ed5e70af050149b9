"""How Numba compiles the renderer's loops.

It checks no index. It renews what it has kept only when the `compiled` function's own file changes.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# A signed index may count from the end, which keeps a loop from using vector instructions.
index = np.uint64


def compiled(*arguments: Any, fastmath: bool = False) -> Callable[[Function], Function]:
    """Compile a function at import, for those types of argument alone, so that no frame waits.

    `fastmath` is for one that is given only finite numbers.
    """

    def decorate(function: Function) -> Function:
        def build(cache: bool) -> Function:
            jit = numba.njit(
                arguments, cache=cache, fastmath=fastmath, nogil=True, error_model="numpy"
            )
            return cast(Function, jit(function))

        try:
            return build(cache=True)
        except (RuntimeError, OSError):  # no folder can be written, or the disk is full
            return build(cache=False)

    return decorate


def inlined(function: Function) -> Function:
    """Mark a part of a `compiled` function."""
    return cast(Function, numba.njit(forceinline=True)(function))
