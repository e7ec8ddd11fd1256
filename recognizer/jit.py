"""How every numba kernel in the library is compiled.

Kernels are serial and release the GIL: parallel work is kernels on a thread pool, because numba's own parallel mode
aborts the process on some systems when two threads enter it. A kernel calls only kernels of its own file, and reads
only constants of its own file, because numba's cache does not notice a change in another.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk. Kernels check no bounds."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the installation nor the home folder is writable.
        return cast(Function, numba.njit(**_OPTIONS)(function))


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
