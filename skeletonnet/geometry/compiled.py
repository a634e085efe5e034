"""How the loops that NumPy cannot express are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and let other threads run meanwhile."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """For a helper in a hot loop: passing arrays to a real call costs more than the helper's own work."""
    return cast(Function, numba.njit(inline="always")(function))
