"""How the loops that NumPy cannot express are compiled."""

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, is_jitted

Function = TypeVar("Function", bound=Callable)

_stamps: dict[str, int] = {}  # by module


def compiled(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and let other threads run meanwhile."""
    # Numba names its cache after the function and watches only that one file, though helpers are compiled in.
    function.__qualname__ += f"_{_stamp(function):08x}"
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # no folder can be written, as in a read-only container: each process compiles anew
        return cast(Function, jit())


def inlined(function: Function) -> Function:
    """For a helper in a hot loop: passing arrays to a real call costs more than the helper's own work."""
    _stamp(function)
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """In a kernel: start to bring ``array[index]`` into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch", [pointer], ir.FunctionType(ir.VoidType(), [pointer, *[number] * 3])
        )
        builder.call(hint, [builder.bitcast(address, pointer), number(0), number(3), number(1)])  # to read data, soon

    return numba.void(array, index), generate


@intrinsic
def _three_equal(_: Any, array: Any, index: Any, mask: Any, value: Any) -> Any:
    """In a kernel: a bit for each of three items from `index` on, set if ``item & mask == value``.

    They are read and compared in one step, together with a fourth, which must exist.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        four = ir.VectorType(context.get_data_type(array.dtype), 4)

        def repeated(position: int) -> Any:
            item = context.cast(builder, arguments[position], signature.args[position], array.dtype)
            first = builder.insert_element(four(None), item, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 4)(None))

        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        items = builder.load(builder.bitcast(address, four.as_pointer()), align=1)
        equal = builder.icmp_unsigned("==", builder.and_(items, repeated(2)), repeated(3))
        bits = builder.zext(builder.bitcast(equal, ir.IntType(4)), ir.IntType(64))
        return builder.and_(bits, ir.IntType(64)(0b111))

    return numba.int64(array, index, mask, value), generate


prefetch: Any = _prefetch
three_equal: Any = _three_equal


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to. Numba compiles once for those and once for others, so kernels get one kind."""
    view = array.view()
    view.setflags(write=False)
    return view


def _stamp(function: Callable) -> int:
    """A checksum of a kernel's file, and of the kernels and constants that the file imports."""
    if function.__module__ not in _stamps:
        source = Path(function.__code__.co_filename)
        stamp = zlib.crc32(source.read_bytes()) if source.is_file() else 0
        for value in function.__globals__.values():
            part = _stamps[value.__module__] if is_jitted(value) else value
            if isinstance(part, int | float | np.ndarray):
                stamp = zlib.crc32(np.array(part).tobytes(), stamp)
        _stamps[function.__module__] = stamp
    return _stamps[function.__module__]
