"""Sixteen float32 values that a `@kernel` computes with at once.

LLVM will not vectorize the sampler's draws by itself, as they need a transposition, so the
vectors are spelled out. Each CPU maps them to its own registers. Nothing is fused or reordered, so
all CPUs round alike. No bounds are checked: a row's width must be a multiple of `WIDTH`.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

WIDTH = 16

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_HALVINGS = (8, 4, 2, 1)  # of WIDTH
_CACHE_LINE = 64
_BYTES = ir.IntType(8).as_pointer()
_TO_READ_SOON_AS_DATA = (0, 3, 1)  # the arguments of llvm.prefetch

Values = Sequence[ir.Value]
# A signature, and the function that emits its code. numba has no public types for these.
Intrinsic = tuple[Any, Callable[..., ir.Value | None]]


class _Lanes(types.Type):
    pass


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def zero_rows(rows: int, least_width: int) -> NDArray[np.float32]:
    """A matrix padded to whole vectors, none of which straddles two cache lines."""
    width = -(-least_width // WIDTH) * WIDTH
    spare = np.zeros(rows * width + WIDTH, np.float32)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + rows * width].reshape(rows, width)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values) -> ir.Value:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    width = builder.extract_value(matrix.shape, 1)
    offset = builder.add(builder.mul(arguments[1], width), arguments[2])
    return builder.bitcast(builder.gep(matrix.data, [offset]), _VECTOR.as_pointer())


def _shuffled(
    builder: ir.IRBuilder, sources: list[int], first: ir.Value, second: ir.Value
) -> ir.Value:
    """Lane i of the result is lane `sources[i]` of the two vectors laid end to end."""
    mask = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), sources)
    return builder.shuffle_vector(first, second, mask)


@intrinsic
def load(_: object, matrix: types.Type, row: types.Type, column: types.Type) -> Intrinsic:
    """`matrix[row, column : column + WIDTH]` of a contiguous float32 matrix."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values) -> ir.Value:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(matrix, types.intp, types.intp), emit


@intrinsic
def store(
    _: object, matrix: types.Type, row: types.Type, column: types.Type, lanes: types.Type
) -> Intrinsic:
    """The reverse of `load`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.void(matrix, types.intp, types.intp, _LANES), emit


@intrinsic
def prefetch(_: object, matrix: types.Type, row: types.Type, column: types.Type) -> Intrinsic:
    """Start to bring what `load` would read into the cache, and do not wait for it."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values) -> None:
        place = builder.bitcast(_address(context, builder, signature, arguments), _BYTES)
        hints = [ir.IntType(32)(hint) for hint in _TO_READ_SOON_AS_DATA]
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, *(hint.type for hint in hints)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), [place, *hints]
        )

    return types.void(matrix, types.intp, types.intp), emit


@intrinsic
def spread(_: object, value: types.Type) -> Intrinsic:
    """One value in every lane."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values) -> ir.Value:
        first = builder.insert_element(ir.Constant(_VECTOR, None), arguments[0], ir.IntType(32)(0))
        return _shuffled(builder, [0] * WIDTH, first, first)

    return _LANES(types.float32), emit


@intrinsic
def spread_sum(_: object, lanes: types.Type) -> Intrinsic:
    """The sum of the lanes, in every lane."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values) -> ir.Value:
        sums = arguments[0]
        for size in _HALVINGS:
            partners = _shuffled(builder, [lane ^ size for lane in range(WIDTH)], sums, sums)
            sums = builder.fadd(sums, partners)
        return sums

    return _LANES(_LANES), emit


@intrinsic
def at_most(_: object, lanes: types.Type, limits: types.Type) -> Intrinsic:
    """1 where `lanes <= limits`, and 0 elsewhere."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values) -> ir.Value:
        return builder.uitofp(builder.fcmp_ordered("<=", *arguments), _VECTOR)

    return _LANES(_LANES, _LANES), emit


@intrinsic
def transpose(_: object, matrix: types.Type, row: types.Type, column: types.Type) -> Intrinsic:
    """Transpose the square that starts at `matrix[row, column]`, by swapping ever smaller ones."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values) -> None:
        stored, top, left = arguments
        places = [
            _address(context, builder, signature, (stored, builder.add(top, top.type(down)), left))
            for down in range(WIDTH)
        ]
        rows = [builder.load(place, align=4) for place in places]
        for size in _HALVINGS:
            uppers = [WIDTH + lane - size if lane & size else lane for lane in range(WIDTH)]
            lowers = [source + size for source in uppers]
            for upper in (down for down in range(WIDTH) if not down & size):
                pair = rows[upper], rows[upper + size]
                rows[upper] = _shuffled(builder, uppers, *pair)
                rows[upper + size] = _shuffled(builder, lowers, *pair)
        for lanes, place in zip(rows, places, strict=True):
            builder.store(lanes, place, align=4)

    return types.void(matrix, types.intp, types.intp), emit


def _define(symbol: Callable[..., object], instruction: str) -> None:
    @intrinsic
    def apply(_: object, left: types.Type, right: types.Type) -> Intrinsic:
        def emit(
            context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values
        ) -> ir.Value:
            return getattr(builder, instruction)(*arguments)

        return _LANES(_LANES, _LANES), emit

    @overload(symbol)
    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the annotations
        return (lambda left, right: apply(left, right)) if left == right == _LANES else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
