import subprocess
import sys

import numba

from recognizer.jit import kernel

PROGRAM = """
from recognizer.jit import kernel, on_first_compile
on_first_compile(lambda: print("compiling"))
@kernel
def double(x):
    return 2 * x
print(double(2), double(1.5))
"""


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    outputs = [subprocess.check_output([sys.executable, tmp_path / "program.py"], text=True).split() for _ in range(2)]
    assert outputs == [["compiling", "4", "3.0"], ["4", "3.0"]]


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert kernel(lambda x: x + 1)(1) == 2
