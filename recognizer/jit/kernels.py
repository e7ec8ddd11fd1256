"""numba's dispatcher and cache, made quicker to compile and safe to fail."""

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba.core import caching, compiler_lock, event, registry, sigutils

from recognizer.jit import crew
from recognizer.jit.shortcuts import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_FASTMATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "fastmath": _FASTMATH, "no_cfunc_wrapper": True}


class Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, made so that its failure costs a compilation and nothing more."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.name = f"{function.__module__}.{function.__name__}"

    def load_overload(self, signature: Any, context: object) -> Any:
        code = self._load(signature, context)
        return self._load(signature, context) if code is None and crew.crew.claim(self.name) else code

    def _load(self, signature: Any, context: object) -> Any:
        try:
            code = super().load_overload(signature, context)
        except Exception:  # A power cut can leave half a file, which fails to unpickle in many ways.
            self._forget()
            return None
        # Two processes that compile for different types at once can pick the same file name.
        return code if code and code.signature.args == sigutils.normalize_signature(signature)[0] else None

    def save_overload(self, signature: Any, code: object) -> None:
        try:
            super().save_overload(signature, code)
        except Exception:  # A full disk. The index is written first, and may now name the code of an older release.
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


class _Kernel(registry.CPUDispatcher):  # type: ignore[misc]
    """What `numba.njit(cache=True)` returns, without the work that no kernel here needs."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # Other kernels call this twin. It needs no cache, nor the code that unpacks Python's arguments, which often
        # takes longer to compile than the kernel itself.
        options = _OPTIONS | {"no_cpython_wrapper": True}
        self._inner = registry.CPUDispatcher(function, targetoptions=options, pipeline_class=Compiler)
        super().__init__(function, targetoptions=dict(_OPTIONS), pipeline_class=Compiler)
        with suppress(RuntimeError, ValueError):  # Neither the installation nor the home folder is writable.
            self._cache = Cache(function)

    @property
    def _numba_type_(self) -> Any:
        return self._inner._numba_type_

    def compile(self, signature: Any) -> Any:
        """The compiler makes so many objects that looking for garbage among them would take a tenth of its time."""
        with compiler_lock.global_compiler_lock:
            collecting = gc.isenabled()
            gc.disable()
            try:
                return super().compile(signature)
            finally:
                if collecting:
                    gc.enable()


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk. Kernels check no bounds."""
    return cast(Function, _Kernel(function))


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
