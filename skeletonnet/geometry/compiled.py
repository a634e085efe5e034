"""How the loops that NumPy cannot express are compiled."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and let other threads run meanwhile."""
    jit = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # no folder can be written, as in a read-only container: each process compiles anew
        return cast(Function, jit())


def inlined(function: Function) -> Function:
    """For a helper in a hot loop: passing arrays to a real call costs more than the helper's own work."""
    return cast(Function, numba.njit(inline="always")(function))
