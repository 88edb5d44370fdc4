"""A *vector* of WIDTH numbers that a kernel can use like one number, with +, -, * and /.

Numba finds SIMD instructions by itself only in long loops. These few operations ask for them by
name, through LLVM, which uses whatever registers the processor has. They work only inside kernels,
on C-ordered arrays of floats. An index leaves out a last axis that is WIDTH long, or else it names
the number at which the vector starts.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import inlined

WIDTH = 16
Vector: TypeAlias = Any
_IN_LLVM = ir.VectorType(ir.DoubleType(), WIDTH)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(f"Vector{WIDTH}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, _IN_LLVM)


_VECTOR = _VectorType()
_operation: Callable[..., Callable[..., Any]] = intrinsic
"""Takes a function of a context and of types, which returns a signature and a writer of code."""


def vectors(*shape: int) -> Floats:
    """An empty (*shape, WIDTH) array, whose vectors start on lines of the cache."""
    room = np.empty((math.prod(shape) + 1) * WIDTH)
    first = -room.ctypes.data // room.itemsize % WIDTH
    return room[first : first - WIDTH].reshape(*shape, WIDTH)


def with_room(array: Floats) -> Floats:
    """A copy that is followed by zeros, so that a vector may start at any of its numbers."""
    return np.append(array, np.zeros(WIDTH))[:-WIDTH].reshape(array.shape)


@_operation
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, for an integer or a tuple of them, none negative."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _VECTOR(array, index), emit


@_operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`array[index] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.none(array, index, _VECTOR), emit


@_operation
def add_to(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`array[index] += vector`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        builder.store(builder.fadd(builder.load(address, align=8), values[2]), address, align=8)

    return types.none(array, index, _VECTOR), emit


@_operation
def spread(_: Any, number: Any) -> Any:
    """The vector that has `number` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _IN_LLVM(None)
        for lane in range(WIDTH):
            vector = builder.insert_element(vector, values[0], ir.IntType(32)(lane))
        return vector

    return _VECTOR(types.float64), emit


@_operation
def any_above(_: Any, one: Any, other: Any) -> Any:
    """Whether `one > other` in some lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_VECTOR, _VECTOR), emit


@_operation
def where_above(_: Any, one: Any, other: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(one > other, then, otherwise)`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return _VECTOR(*[_VECTOR] * 4), emit


@inlined
def larger(one: Vector, other: Vector) -> Vector:
    """`np.maximum(one, other)`."""
    return where_above(one, other, one, other)


@inlined
def log(share: Vector) -> Vector:
    """To six decimals, for numbers above 0 and up to 1."""
    one, least, found = spread(1.0), spread(0.5), spread(0.0)
    while any_above(least, share):
        found = where_above(least, share, found - spread(math.log(2)), found)
        share = where_above(least, share, share + share, share)
    ratio, series = (share - one) / (share + one), spread(0.0)
    for power in range(11, 0, -2):  # The series of 2 artanh(ratio).
        series = series * (ratio * ratio) + spread(2 / power)
    return found + ratio * series


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of the vector at an index, where the array and the index are the first two arguments."""
    array, index = signature.args[:2]
    if (array.dtype, array.layout) != (types.float64, "C"):
        raise TypeError(f"Vectors need a C-ordered array of floats, not {array}.")
    given = [(values[1], index)]
    if isinstance(index, types.Tuple | types.UniTuple):
        given = list(zip(cgutils.unpack_tuple(builder, values[1]), index.types, strict=True))
    indices = [context.cast(builder, value, kind, types.intp) for value, kind in given]
    held = context.make_array(array)(context, builder, values[0])
    shape = cgutils.unpack_tuple(builder, held.shape)
    if len(indices) < array.ndim:  # A length that is known in advance saves a multiplication.
        indices.append(context.get_constant(types.intp, 0))
        shape[-1] = context.get_constant(types.intp, WIDTH)
    first = cgutils.get_item_pointer2(context, builder, held.data, shape, None, "C", indices)
    return builder.bitcast(first, _IN_LLVM.as_pointer())


def _define(instruction: str, *symbols: Callable[..., Any]) -> None:
    """Make Python's operators on two vectors stand for one of LLVM's instructions."""

    def answer(one: Any, other: Any) -> Any:
        return _VECTOR if one == other == _VECTOR else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values)

    for symbol in symbols:
        type_callable(symbol)(lambda context: answer)
        lower_builtin(symbol, _VectorType, _VectorType)(emit)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
