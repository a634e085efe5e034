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
def _triples_equal(_: Any, array: Any, starts: Any, mask: Any, value: Any) -> Any:
    """In a kernel: a bit for each of the three items from each of the `starts` on, set if ``item & mask == value``.

    All are compared in one step. Each three are read together with a fourth, which must exist.
    """
    lanes = 3 * len(starts)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(array.dtype)
        data = context.make_array(array)(context, builder, arguments[0]).data
        quadruple = ir.IntType(4 * item.width)
        packed = ir.VectorType(quadruple, len(starts))(None)
        for place in range(len(starts)):
            address = builder.gep(data, [builder.extract_value(arguments[1], place)])
            loaded = builder.load(builder.bitcast(address, quadruple.as_pointer()), align=1)
            packed = builder.insert_element(packed, loaded, ir.IntType(32)(place))

        def picked(vector: Any, places: list[int]) -> Any:
            return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), lanes)(places))

        def repeated(position: int) -> Any:
            scalar = context.cast(builder, arguments[position], signature.args[position], array.dtype)
            return picked(builder.insert_element(ir.VectorType(item, 1)(None), scalar, ir.IntType(32)(0)), [0] * lanes)

        items = builder.bitcast(packed, ir.VectorType(item, 4 * len(starts)))
        items = picked(items, [4 * (lane // 3) + lane % 3 for lane in range(lanes)])
        equal = builder.icmp_unsigned("==", builder.and_(items, repeated(2)), repeated(3))
        return builder.zext(builder.bitcast(equal, ir.IntType(lanes)), ir.IntType(64))

    return numba.int64(array, starts, mask, value), generate


prefetch: Any = _prefetch
triples_equal: Any = _triples_equal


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
