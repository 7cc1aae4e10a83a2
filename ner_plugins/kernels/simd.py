"""A cache line of floats as one value in Numba, which LLVM keeps in the CPU's vector registers.

Numba vectorises only innermost loops, and these go through memory. With lines as values the kernel
can sum over many rows in registers. Rows are padded to whole lines, so no loop needs a remainder,
and threads that write different rows never share a line.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_LINE_BYTES = 64
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INT32 = ir.IntType(32)
# Callers leave out the first argument, which Numba's own annotations do not allow for.
_operation: Callable[[Any], Callable[..., Any]] = intrinsic


class _LineType(types.Type):
    pass


@register_model(_LineType)
class _LineModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_LINE = _LineType("line")
_PLACE = types.Array(types.float32, 2, "C"), types.intp, types.intp


def aligned_table(rows: int, dimension: int) -> np.ndarray:
    """Zeros, with each row starting on a cache line and padded to the end of one."""
    width = -(-dimension // LANES) * LANES
    store = np.zeros(rows * width + LANES, dtype=np.float32)
    skip = -store.ctypes.data % _LINE_BYTES // store.itemsize
    return store[skip : skip + rows * width].reshape(rows, width)


def _pointer(context: Any, builder: Any, table: Any, row: Any, line: Any) -> Any:
    array = context.make_array(_PLACE[0])(context, builder, table)
    start = builder.gep(array.data, [builder.mul(row, builder.extract_value(array.shape, 1))])
    return builder.gep(builder.bitcast(start, _FLOATS.as_pointer()), [line])


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INT32, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


@_operation
def filled(typing: Any, number: Any) -> Any:
    """A line with the number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first_lane = builder.insert_element(_FLOATS(None), arguments[0], _INT32(0))
        return _shuffle(builder, first_lane, [0] * LANES)

    return _LINE(types.float32), emit


@_operation
def load(typing: Any, table: Any, row: Any, line: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, *arguments), align=4)

    return _LINE(*_PLACE), emit


@_operation
def store(typing: Any, table: Any, row: Any, line: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _pointer(context, builder, *arguments[:3]), align=4)

    return types.void(*_PLACE, _LINE), emit


@_operation
def prefetch(typing: Any, table: Any, row: Any, line: Any) -> Any:
    """Start fetching a line from memory, to be written soon."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(_pointer(context, builder, *arguments), cgutils.voidptr_t)
        for_writing, keep_close, data_cache = _INT32(1), _INT32(3), _INT32(1)
        builder.call(function, [address, for_writing, keep_close, data_cache])

    return types.void(*_PLACE), emit


@_operation
def add_product(typing: Any, total: Any, left: Any, right: Any) -> Any:
    """`total + left * right`, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[1:], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _LINE(_LINE, _LINE, _LINE), emit


@_operation
def sum_lanes(typing: Any, line: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (sums,) = arguments
        while (half := sums.type.count // 2) > 0:
            low, high = list(range(half)), list(range(half, 2 * half))
            sums = builder.fadd(_shuffle(builder, sums, low), _shuffle(builder, sums, high))
        return builder.extract_element(sums, _INT32(0))

    return types.float32(_LINE), emit
