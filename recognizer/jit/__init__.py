"""How every numba kernel in the library is compiled.

Kernels are serial and release the GIL: parallel work is kernels on a thread pool, because numba's own parallel mode
aborts the process on some systems when two threads enter it. A kernel calls only kernels of its own file, and reads
only constants of its own file, because numba's cache does not notice a change in another. So after a change
in this package, which is part of the compiler, delete the caches.
"""

from recognizer.jit.crew import compile_on_all_cores
from recognizer.jit.instructions import ones, prefetch
from recognizer.jit.kernels import kernel, on_first_compile

__all__ = ["compile_on_all_cores", "kernel", "on_first_compile", "ones", "prefetch"]
