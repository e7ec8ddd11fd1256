"""How every numba kernel in the library is compiled.

Kernels are serial and release the GIL: parallel work is kernels on a thread pool, because numba's own parallel mode
aborts the process on some systems when two threads enter it. A kernel may call the kernels, and read the constants, of
any file. It allocates nothing: it works in the arrays that it is given, and in `scratch` on the stack. That keeps it
free of reference counting, and lets `tools/wasm` compile it for the browser.
"""

from recognizer.jit.instructions import clear, ones, prefetch, scratch, view
from recognizer.jit.kernels import allocating_kernel, formula, kernel, on_first_compile, shared_kernel
from recognizer.jit.pool import compile_on_all_cores

__all__ = [
    "allocating_kernel",
    "clear",
    "compile_on_all_cores",
    "formula",
    "kernel",
    "on_first_compile",
    "ones",
    "prefetch",
    "scratch",
    "shared_kernel",
    "view",
]
