"""How every numba kernel in the library is compiled.

Kernels are serial and release the GIL: parallel work is kernels on a thread pool, because numba's own parallel mode
aborts the process on some systems when two threads enter it. A kernel calls only kernels of its own file, and reads
only constants of its own file, because numba's cache does not notice a change in another.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event, sigutils

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, made so that its failure costs a compilation and nothing more."""

    def load_overload(self, signature: Any, context: object) -> Any:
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


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk. Kernels check no bounds."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError, ValueError):  # Neither the installation nor the home folder is writable.
        compiled._cache = _Cache(function)  # What cache=True does with numba's own class.
    return cast(Function, compiled)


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
