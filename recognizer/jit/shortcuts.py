"""Shortcuts through numba's compiler, which give the same results.

numba writes `np.empty`, `np.zeros`, `min`, `max` and `x ** 2` in Python, and compiles each anew for every type and
shape. Here they are translated directly. It also works out the type of each sum from scratch, every time it meets one.
"""

import operator
from typing import Any, ClassVar

import numpy as np
from numba import types
from numba.core import cgutils, compiler, compiler_machinery, ir, ir_utils, untyped_passes
from numba.core.typing.npydecl import parse_dtype, parse_shape
from numba.cpython.builtins import do_minmax
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

_ALIGNMENT = 32  # Bytes, as numba's own.


@intrinsic  # type: ignore[untyped-decorator]
def _square(typing: Any, value: Any) -> Any:
    result = typing.resolve_function_type(operator.pow, (value, types.int64), {}).return_type

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        x = context.cast(builder, arguments[0], value, result)
        return context.get_function(operator.mul, result(result, result))(builder, (x, x))

    return result(value), build


def _chooser(better: Any) -> Any:
    @intrinsic  # type: ignore[untyped-decorator]
    def choose(typing: Any, *values: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return do_minmax(context, builder, list(values), cgutils.unpack_tuple(builder, arguments[0]), better)

        return typing.unify_types(*values)(types.StarArgTuple.from_types(values)), build

    return choose


def _allocator(zeroed: bool) -> Any:
    @intrinsic  # type: ignore[untyped-decorator]
    def allocate(_: Any, shape: Any, dtype: Any) -> Any:
        kind = types.Array(parse_dtype(dtype), parse_shape(shape), "C")

        def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            given = (
                zip(cgutils.unpack_tuple(builder, arguments[0]), shape, strict=True)
                if isinstance(shape, types.BaseTuple)
                else [(arguments[0], shape)]
            )
            sides = [context.cast(builder, side, its_type, types.intp) for side, its_type in given]
            strides = [cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
            for side in reversed(sides):
                with cgutils.if_unlikely(builder, cgutils.is_neg_int(builder, side)):
                    context.call_conv.return_user_exc(builder, ValueError, ("negative dimensions not allowed",))
                strides.insert(0, builder.mul(strides[0], side))
            memory = context.nrt.meminfo_alloc_aligned(builder, strides[0], _ALIGNMENT)
            data, array = context.nrt.meminfo_data(builder, memory), context.make_array(kind)(context, builder)
            if zeroed:
                cgutils.memset(builder, data, strides[0], 0)
            populate_array(array, builder.bitcast(data, array.data.type), sides, strides[1:], strides[-1], memory)
            return array._getvalue()

        return kind(shape, dtype), build

    return allocate


_ALLOCATORS = {("empty", "numpy"): _allocator(zeroed=False), ("zeros", "numpy"): _allocator(zeroed=True)}
_CHOOSERS = {("min", "builtins"): _chooser(operator.lt), ("max", "builtins"): _chooser(operator.gt)}


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Shortcuts(compiler_machinery.FunctionPass):  # type: ignore[misc]
    _name = "recognizer_shortcuts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in list(block.find_insts(ir.Assign)):
                if replacement := ir_utils.guard(_shortcut, state.func_ir, statement.value):
                    at = statement.loc
                    names = [block.scope.redefine("$shortcut", at) for _ in replacement]
                    for name, value in zip(names, replacement, strict=True):
                        source = value if isinstance(value, ir.Var) else ir.Global("shortcut", value, at)
                        block.body.insert(block.body.index(statement), ir.Assign(source, name, at))
                    statement.value = ir.Expr.call(names[0], names[1:], (), at)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


def _shortcut(function: Any, expression: Any) -> list[Any] | None:
    """Return the function and the arguments that do an expression's work, if it is one of ours."""
    kind = expression.op if isinstance(expression, ir.Expr) else None
    if kind == "binop" and expression.fn is operator.pow:
        power = ir_utils.find_const(function, expression.rhs)
        return [_square, expression.lhs] if type(power) is int and power == 2 else None
    if kind == "call" and not (expression.kws or expression.vararg):
        name = ir_utils.find_callname(function, expression)
        if name in _ALLOCATORS:
            return [_ALLOCATORS[name], *expression.args, np.float64][:3]
        if name in _CHOOSERS and len(expression.args) > 1:
            return [_CHOOSERS[name], *expression.args]
    return None


class _Remembering:
    """numba's typing context, which remembers what a function gives for plain numbers."""

    _known: ClassVar[dict[object, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        plain = all(isinstance(each, types.Number | types.Boolean) for each in arguments)
        if keywords or not (plain and isinstance(function, types.Function)):
            return self._context.resolve_function_type(function, arguments, keywords)
        if (key := (function, *arguments)) not in self._known:
            self._known[key] = self._context.resolve_function_type(function, arguments, keywords)
        return self._known[key]


class Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """numba's own passes, after the shortcuts."""

    def define_pipelines(self) -> list[Any]:
        self.state.typingctx = _Remembering(self.state.typingctx)
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_Shortcuts, untyped_passes.IRProcessing)
        passes.finalize()
        return [passes]
