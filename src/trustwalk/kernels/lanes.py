"""A vector type for Numba: one row of a block, with a lane for each of `LANES` walks.

A block is a C-ordered `(nodes, LANES)` array. LLVM maps the type to whatever vector registers
the CPU has. Vectors support `+`, `-`, `*` and `/` with each other, and the functions below.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike, NDArray

LANES = 32
_CACHE_LINE = 64
_I32 = ir.IntType(32)


def new_block(rows: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return a zeroed block whose rows start on cache lines."""
    size = rows * LANES * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(rows, LANES)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    block = signature.args[0]
    data = context.make_array(block)(context, builder, args[0]).data
    rows = builder.bitcast(data, context.get_value_type(Vector(block.dtype)).as_pointer())
    return builder.gep(rows, [context.cast(builder, args[1], signature.args[1], types.intp)])


def _shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_I32, len(picks)), picks))


@intrinsic
def load(_typing: Any, block: Any, row: Any) -> Any:
    """Return `block[row]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, args), align=4)

    return Vector(block.dtype)(block, row), build


@intrinsic
def store(_typing: Any, block: Any, row: Any, vector: Any) -> Any:
    """Set `block[row]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row_pointer(context, builder, signature, args), align=4)

    return types.void(block, row, Vector(block.dtype)), build


@intrinsic
def splat(_typing: Any, block: Any, value: Any) -> Any:
    """Return `value` in every lane, at the precision of `block`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        blank = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        return _shuffle(builder, builder.insert_element(blank, args[1], _I32(0)), [0] * LANES)

    return Vector(block.dtype)(block, block.dtype), build


@intrinsic
def larger(_typing: Any, left: Any, right: Any) -> Any:
    """Return the larger of two vectors in each lane."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return left(left, right), build


@intrinsic
def partners(_typing: Any, vector: Any) -> Any:
    """Return the vector with lanes 0 and 1 swapped, and 2 and 3, and so on."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], [lane ^ 1 for lane in range(LANES)])

    return vector(vector), build


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    """Return the sum of the lanes, added by halves so that the order is the same on every CPU."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        value, width = args[0], LANES
        while width := width // 2:
            low = _shuffle(builder, value, list(range(width)))
            value = builder.fadd(low, _shuffle(builder, value, list(range(width, 2 * width))))
        return builder.extract_element(value, _I32(0))

    return vector.dtype(vector), build


@intrinsic
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start fetching the cache line of item `index` of a flattened array. It never faults."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        item = builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(item, cgutils.voidptr_t), _I32(0), _I32(3), _I32(1)])

    return types.void(array, index), build


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return left(left, right), build

    @overload(symbol)
    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba compares the signatures.
        if isinstance(left, Vector) and left == right:
            return lambda left, right: apply(left, right)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
