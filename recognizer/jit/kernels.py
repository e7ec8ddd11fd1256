"""The decorators that make kernels, and their cache on disk."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
from numba import types
from numba.core import caching, cgutils, compiler, compiler_lock, event, registry, sigutils
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_builtin

from recognizer.jit import pool
from recognizer.jit.compiler import AllocatingCompiler, Compiler, in_haste
from recognizer.jit.signatures import annotations_of, fingerprint, kernels_called_by, type_of

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_FASTMATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "fastmath": _FASTMATH, "no_cfunc_wrapper": True}


class Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, made to notice a change in another file, and so that its failure only costs a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.name = f"{function.__module__}.{function.__name__}"

    def load_overload(self, signature: Any, context: object) -> Any:
        code = self._load(signature, context)
        return self._load(signature, context) if code is None and pool.pool.claim(self.name) else code

    def save_overload(self, signature: Any, code: object) -> None:
        try:
            super().save_overload(signature, code)
        except Exception:  # A full disk. The index is written first, and may now name the code of an older release.
            self._forget()

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), fingerprint(self._py_func)

    def _load(self, signature: Any, context: object) -> Any:
        try:
            code = super().load_overload(signature, context)
        except Exception:  # A power cut can leave half a file, which fails to unpickle in many ways.
            self._forget()
            return None
        # Two processes that compile for different types at once can pick the same file name.
        return code if code and code.signature.args == sigutils.normalize_signature(signature)[0] else None

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


class Kernel(registry.CPUDispatcher):  # type: ignore[misc]
    """For Python, it is what `numba.njit(cache=True)` returns. For another kernel, it is a subroutine."""

    def __init__(self, function: Callable[..., Any], pipeline: type[Compiler]) -> None:
        super().__init__(function, targetoptions=dict(_OPTIONS), pipeline_class=pipeline)
        self._pipeline = pipeline
        self._subroutines: dict[tuple[Any, ...], Any] = {}
        lower_builtin(function, types.VarArg(types.Any))(self._call)
        with suppress(RuntimeError, ValueError):  # Neither the installation nor the home folder is writable.
            self._cache = Cache(function)

    @property
    def declared(self) -> tuple[Any, ...]:
        """The types of its parameters, by their annotations."""
        return tuple(map(type_of, annotations_of(self.py_func)))

    def compile(self, signature: Any) -> Any:
        with compiler_lock.global_compiler_lock, in_haste():
            for called in kernels_called_by(self.py_func):
                if isinstance(called, SharedKernel) and called.is_apart:
                    called.publish()
            return super().compile(signature)

    def subroutine(self, arguments: tuple[Any, ...]) -> Any:
        """Return its unoptimised code for arguments of these types."""
        if arguments not in self._subroutines:
            flags, options = compiler.Flags(), _OPTIONS | {"no_cpython_wrapper": True}
            self.targetdescr.options.parse_as_flags(flags, options)
            flags.no_compile = True
            self._subroutines[arguments] = compiler.compile_extra(
                self.typingctx, self.targetctx, self.py_func, arguments, None, flags, {}, pipeline_class=self._pipeline
            )
        return self._subroutines[arguments]

    @cached_property
    def _numba_type_(self) -> Any:
        """A number becomes the `int` or `float` that its annotation says, so that a subroutine is compiled once."""
        numbers = {} if self._pipeline.allocates else {int: types.int64, float: types.float64}
        wanted = [numbers.get(each) if isinstance(each, type) else None for each in annotations_of(self.py_func)]

        def generic(_: object, given: tuple[Any, ...], keywords: object) -> Any:
            arguments = tuple(number or types.unliteral(each) for number, each in zip(wanted, given, strict=True))
            return self._signature_for(arguments)

        return types.Function(type(self.__name__, (AbstractTemplate,), {"key": self.py_func, "generic": generic}))

    def _signature_for(self, arguments: tuple[Any, ...]) -> Any:
        return self.subroutine(arguments).signature

    def _call(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = self.subroutine(tuple(signature.args))
        context.add_linking_libs([code.library])
        return context.call_internal(builder, code.fndesc, signature, arguments)


class SharedKernel(Kernel):
    """A kernel that is compiled once, for its declared types. Other kernels reach it by a symbol of this process."""

    is_apart = True  # The browser's kernels are one module, in which it is a subroutine like any other.

    def publish(self) -> Any:
        """Load or compile its code, and give that its symbol. A caller's code cannot be loaded before."""
        if self.declared not in self.overloads:
            self.compile(self.declared)
        code = self.overloads[self.declared]
        llvm.add_symbol(self._symbol, code.library.get_pointer_to_function(code.fndesc.llvm_func_name))
        return code

    @property
    def _symbol(self) -> str:
        return f"{self.py_func.__module__}.{self.__name__}"  # numba's own name differs from one process to the next.

    def _signature_for(self, arguments: tuple[Any, ...]) -> Any:
        return self.publish().signature if self.is_apart else super()._signature_for(arguments)

    def _call(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not self.is_apart:
            return super()._call(context, builder, signature, arguments)
        result, convention = signature.return_type, context.call_conv
        kind = convention.get_function_type(result, signature.args)
        function = cgutils.get_or_insert_function(builder.module, kind, self._symbol)
        status, value = convention.call_function(builder, function, result, signature.args, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value


class Formula(Kernel):
    """A subroutine for kernels, which Python runs as it is written."""

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk. Kernels check no bounds."""
    return cast(Function, Kernel(function, Compiler))


def shared_kernel(function: Function) -> Function:
    """Like `kernel`, for a long one that several call. Compiling it into each of them would double a first run."""
    return cast(Function, SharedKernel(function, Compiler))


def formula(function: Function) -> Function:
    """Like `kernel`, for a few lines that loading a model needs. So the app's window never waits for the compiler."""
    return cast(Function, Formula(function, Compiler))


def allocating_kernel(function: Function) -> Function:
    """Like `kernel`, for one that makes arrays with NumPy's functions. The browser cannot run it."""
    return cast(Function, Kernel(function, AllocatingCompiler))


def on_first_compile(notify: Callable[[], None]) -> None:
    """Call `notify` once, on the compiling thread, when a kernel is not in the cache and has to be compiled."""
    pending = [notify]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            """Only the start is of interest."""

    event.register("numba:compile", Listener())
