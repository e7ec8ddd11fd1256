"""numba's compiler, spared the work that kernels do not need.

On its own, numba optimises and assembles a function once for itself, and again inside each of its callers, and theirs.
Here a function that is called by a kernel stays as LLVM's intermediate code, and is optimised once, with the kernel
that Python calls.
"""

import gc
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import cgutils, codegen, compiler, compiler_machinery, ir, ir_utils, typed_passes, untyped_passes
from numba.core.types.functions import BaseFunction
from numba.cpython.builtins import do_minmax
from numba.extending import intrinsic

from recognizer.jit.lowering import Lowering


class Subroutine(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The unoptimised code of a function that other kernels call."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def modules(self, seen: set[Any]) -> Iterator[Any]:
        """Yield its code and that of all that it calls, but for the libraries that have been `seen`."""
        yield self._final_module
        for library in self._linking_libraries:
            if library not in seen:
                seen.add(library)
                yield from library.modules(seen) if type(library) is Subroutine else [library._get_module_for_linking()]


class _Entry(Subroutine):
    """The code of a kernel that Python calls."""

    def finalize(self) -> None:
        module, *called = self.modules(set())
        exported = {function.name for function in module.functions if not function.is_declaration}
        link(module, called, exported)
        optimise(module, self._codegen._tm)
        self._finalize_final_module()


def link(module: Any, others: list[Any], exported: set[str]) -> None:
    """Link modules into one. What is not `exported` becomes internal, which lets LLVM drop and reshape it."""
    for other in others:
        module.link_in(other, preserve=True)
    for function in module.functions:
        if not (function.is_declaration or function.name in exported):
            function.linkage = llvm.Linkage.internal


def optimise(module: Any, machine: Any) -> None:
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization = options.slp_vectorization = True
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)


class Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """For kernels that allocate nothing. They are plain loops, so most of numba's passes would find nothing to do."""

    allocates = False

    def define_pipelines(self) -> list[Any]:
        state = self.state
        kind = Subroutine if state.flags.no_compile else _Entry
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        if self.allocates:
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        else:
            passes = compiler_machinery.PassManager("kernel")
            for each in _PASSES:
                passes.add_pass(each)
        passes.add_pass_after(_Shortcuts, untyped_passes.IRProcessing)
        passes.finalize()
        return [passes]


class AllocatingCompiler(Compiler):
    allocates = True


@contextmanager
def in_haste() -> Iterator[None]:
    """While it lasts, garbage is left alone, and what a function gives for some types is worked out only once.

    numba asks that anew at every operator. Hold the compiler's lock.
    """
    collecting, resolve = gc.isenabled(), BaseFunction.get_call_type

    def remembered(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
        if keywords:
            return resolve(function, context, arguments, keywords)
        if (key := (function, context, *arguments)) not in _CALL_TYPES:
            _CALL_TYPES[key] = resolve(function, context, arguments, keywords)
        return _CALL_TYPES[key]

    gc.disable()
    BaseFunction.get_call_type = remembered  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        BaseFunction.get_call_type = resolve  # type: ignore[method-assign]
        if collecting:
            gc.enable()


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lower(typed_passes.BaseNativeLowering):  # type: ignore[misc]
    _name = "recognizer_lowering"
    lowering_class = Lowering


_CALL_TYPES: dict[object, Any] = {}
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    _Lower,
    typed_passes.NoPythonBackend,
)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Shortcuts(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """numba writes `min`, `max` and `x ** 2` in Python, and compiles each anew for every type. These are direct."""

    _name = "recognizer_shortcuts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in list(block.find_insts(ir.Assign)):
                if shortcut := ir_utils.guard(_shortcut, state.func_ir, statement.value):
                    function, arguments = shortcut
                    at = statement.loc
                    name = block.scope.redefine("$shortcut", at)
                    block.body.insert(block.body.index(statement), ir.Assign(ir.Global("f", function, at), name, at))
                    statement.value = ir.Expr.call(name, arguments, (), at)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


def _shortcut(function: Any, expression: Any) -> tuple[Any, list[Any]] | None:
    """Return the function and the arguments that do an expression's work, if it is one of ours."""
    kind = expression.op if isinstance(expression, ir.Expr) else None
    if kind == "binop" and expression.fn is operator.pow:
        power = ir_utils.find_const(function, expression.rhs)
        return (_square, [expression.lhs]) if type(power) is int and power == 2 else None
    if kind == "call" and len(expression.args) > 1 and not (expression.kws or expression.vararg):
        chooser = _CHOOSERS.get(ir_utils.find_callname(function, expression))
        return (chooser, list(expression.args)) if chooser else None
    return None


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


_CHOOSERS = {("min", "builtins"): _chooser(operator.lt), ("max", "builtins"): _chooser(operator.gt)}
