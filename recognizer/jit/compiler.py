"""numba's compiler, spared the work that kernels do not need. docs/benchmarks.md has what each part saves.

On its own, numba optimises and assembles a function once for itself, and again inside each of its callers, and theirs.
Here a function that is called by a kernel stays as LLVM's intermediate code, and is optimised once, with the kernel
that Python calls.
"""

import operator
from collections.abc import Iterator
from typing import Any, ClassVar

import llvmlite.binding as llvm
from numba import types
from numba.core import cgutils, codegen, compiler, compiler_machinery, ir, ir_utils, typed_passes, untyped_passes
from numba.cpython.builtins import do_minmax
from numba.extending import intrinsic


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
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)
        self._finalize_final_module()


def link(module: Any, others: list[Any], exported: set[str]) -> None:
    """Link modules into one. What is not `exported` becomes internal, which lets LLVM drop and reshape it."""
    for other in others:
        module.link_in(other, preserve=True)
    for function in module.functions:
        if not (function.is_declaration or function.name in exported):
            function.linkage = llvm.Linkage.internal


class Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """numba's own passes, with ours between them."""

    allocates = False

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.typingctx = _Remembering(state.typingctx)
        state.library = (Subroutine if state.flags.no_compile else _Entry)(
            state.targetctx.codegen(), state.func_id.func_qualname
        )
        state.library.enable_object_caching()
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        passes.add_pass_after(_Shortcuts, untyped_passes.IRProcessing)
        if not self.allocates:
            passes.add_pass_after(_NoAllocation, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]


class AllocatingCompiler(Compiler):
    allocates = True


class _Pass(compiler_machinery.FunctionPass):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class _NoAllocation(_Pass):
    """Switches numba's runtime off. Done before type inference, that would also forbid returning a view."""

    _name = "recognizer_no_allocation"

    def run_pass(self, state: Any) -> bool:
        state.targetctx = state.targetctx.subtarget(enable_nrt=False)
        return False


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Shortcuts(_Pass):
    """numba writes `min`, `max` and `x ** 2` in Python, and compiles each anew for every type. These are direct."""

    _name = "recognizer_shortcuts"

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


class _Remembering:
    """numba's typing context, which remembers what a function gives for some types. numba works it out every time."""

    _known: ClassVar[dict[object, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        plain = all(isinstance(each, types.Number | types.Boolean | types.Array | types.UniTuple) for each in arguments)
        if keywords or not (plain and isinstance(function, types.Function)):
            return self._context.resolve_function_type(function, arguments, keywords)
        if (key := (function, *arguments)) not in self._known:
            self._known[key] = self._context.resolve_function_type(function, arguments, keywords)
        return self._known[key]
