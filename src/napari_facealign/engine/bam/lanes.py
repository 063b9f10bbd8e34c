"""A pixel's channels as one SIMD value inside kernels.

LLVM does not vectorise a loop this short by itself, and the warp is several times slower without.
Indices count pixels of a C-contiguous (..., LANES) array, and are not checked.
"""

# numba's extension API has no types.
# mypy: allow-subclassing-any, allow-untyped-decorators

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_lanes = _Lanes("lanes")


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    first = builder.gep(data, [builder.mul(index, index.type(LANES))])
    return builder.bitcast(first, (_BYTES if kind.dtype == types.uint8 else _FLOATS).as_pointer())


def _shuffled(builder: Any, value: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.VectorType(_INDEX, LANES)(order))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """From uint8 or float32."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        value = builder.load(_address(context, builder, array, *args), align=1)
        return builder.uitofp(value, _FLOATS) if array.dtype == types.uint8 else value

    return _lanes(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """To float32, or clipped and rounded down to uint8."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        value = args[2]
        if array.dtype == types.uint8:
            for beyond, limit in (("<", _FLOATS([0.0] * LANES)), (">", _FLOATS([255.0] * LANES))):
                value = builder.select(builder.fcmp_unordered(beyond, value, limit), limit, value)
            value = builder.fptoui(value, _BYTES)
        builder.store(value, _address(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.int64, _lanes), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), args[0], _INDEX(0))
        return _shuffled(builder, first, [0] * LANES)

    return _lanes(types.float32), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        value = args[0]
        for gap in (8, 4, 2, 1):
            value = builder.fadd(value, _shuffled(builder, value, [i ^ gap for i in range(LANES)]))
        return builder.extract_element(value, _INDEX(0))

    return types.float32(_lanes), emit


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=["contract"])

        return _lanes(_lanes, _lanes), emit

    @overload(operation)
    def _(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if left == right == _lanes else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
