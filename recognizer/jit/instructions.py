"""What a kernel needs that numba has no word for, or only one that allocates."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.npydecl import parse_dtype, parse_shape
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

_ALIGNMENT = 32  # Bytes: one vector.


@intrinsic  # type: ignore[untyped-decorator]
def scratch(_: object, shape: Any, dtype: Any) -> Any:
    """`scratch(shape, dtype)` is an array of zeros on the stack. Take it outside loops, and do not return it."""
    kind = types.Array(parse_dtype(dtype), parse_shape(shape), "C")

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sides, strides = _layout(context, builder, kind, shape, arguments[0])
        data = builder.alloca(cgutils.int8_t, strides[0])
        data.align = _ALIGNMENT
        cgutils.memset(builder, data, strides[0], 0)
        return _array(context, builder, kind, data, sides, strides)

    return kind(shape, dtype), build


@intrinsic  # type: ignore[untyped-decorator]
def view(_: object, array: Any, start: Any, shape: Any, dtype: Any) -> Any:
    """`view(array, start, shape, dtype)` is a contiguous array's memory from its element `start` on, read anew."""
    kind = types.Array(parse_dtype(dtype), parse_shape(shape), "C")

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        return _array(context, builder, kind, data, *_layout(context, builder, kind, shape, arguments[2]))

    return (kind(array, types.int64, shape, dtype), build) if array.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def clear(_: object, array: Any) -> Any:
    """`clear(array)` fills a contiguous array with zeros."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        given = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, given.data, builder.mul(given.nitems, _itemsize(context, array)), 0)

    return (types.void(array), build) if array.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: object, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` starts loading an element into the cache. Any index is safe."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        read, keep_close, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, read, keep_close, as_data])

    return types.void(array, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def ones(_: object, word: Any) -> Any:
    """`ones(word)` counts the bits that are set."""
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def array_at(context: Any, builder: Any, kind: Any, data: Any, sides: list[Any]) -> Any:
    """Return the code for a contiguous array of a numba type, at an address."""
    return _array(context, builder, kind, data, sides, _strides(context, builder, kind, sides))


def _layout(context: Any, builder: Any, kind: Any, shape_type: Any, shape: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(shape_type, types.BaseTuple):
        given = list(zip(cgutils.unpack_tuple(builder, shape), shape_type, strict=True))
    else:
        given = [(shape, shape_type)]
    sides = [context.cast(builder, side, its_type, types.intp) for side, its_type in given]
    return sides, _strides(context, builder, kind, sides)


def _strides(context: Any, builder: Any, kind: Any, sides: list[Any]) -> list[Any]:
    """Return the bytes of the whole array, and then of a step along each axis."""
    strides = [_itemsize(context, kind)]
    for side in reversed(sides):
        strides.insert(0, builder.mul(strides[0], side))
    return strides


def _itemsize(context: Any, kind: Any) -> Any:
    return cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))


def _array(context: Any, builder: Any, kind: Any, data: Any, sides: list[Any], strides: list[Any]) -> Any:
    array = context.make_array(kind)(context, builder)
    populate_array(array, builder.bitcast(data, array.data.type), sides, strides[1:], strides[-1], None)
    return array._getvalue()
