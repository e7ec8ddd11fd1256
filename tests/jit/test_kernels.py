import errno
import gc
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from recognizer.jit import kernel

PROGRAM = """
from recognizer.jit import kernel
from recognizer.jit import on_first_compile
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


@pytest.mark.parametrize("fault", ["cut index", "cut code", "swapped code"])
def test_a_damaged_cache_is_compiled_again(tmp_path, fault):
    def run():
        twice = kernel(runpy.run_path(str(tmp_path / "twice.py"), run_name=__name__)["twice"])
        return twice(2), twice(1.25), twice.stats.cache_hits.total()

    (tmp_path / "twice.py").write_text("def twice(x): return 2 * x")
    assert [run(), run()] == [(4, 2.5, 0), (4, 2.5, 2)]
    folder = Path(kernel(runpy.run_path(str(tmp_path / "twice.py"))["twice"]).stats.cache_path)
    first, second, index = sorted(folder.glob("twice.*.nb?"))
    (index if fault == "cut index" else second).write_bytes(first.read_bytes() if fault == "swapped code" else b"\x80")
    assert run()[:2] == (4, 2.5)


def test_a_kernel_runs_when_the_disk_is_full(monkeypatch, tmp_path):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "twice.py").write_text("def twice(x): return 2 * x")
    monkeypatch.setattr(numba.core.caching.IndexDataCacheFile, "_open_for_write", full)
    assert kernel(runpy.run_path(str(tmp_path / "twice.py"), run_name=__name__)["twice"])(2) == 4


@pytest.mark.parametrize("change", [("STEP = 1", "STEP = 2"), ("x + STEP", "x + 2 * STEP")])
def test_a_change_in_another_file_is_noticed(tmp_path, change):
    inner = "from recognizer.jit import kernel\nSTEP = 1\n@kernel\ndef step(x): return x + STEP"
    (tmp_path / "outer.py").write_text(
        "from inner import *\n@kernel\ndef twice(x): return step(step(x))\nprint(twice(0))"
    )
    outputs = []
    for text in inner, inner.replace(*change):
        (tmp_path / "inner.py").write_text(text)
        outputs.append(subprocess.check_output([sys.executable, "-B", tmp_path / "outer.py"], text=True))
    assert outputs == ["2\n", "4\n"]


def test_numba_keeps_its_cache_where_a_kernel_replaces_it():
    """The inner parts that the cache leans on. Check these before raising the bound on numba's version."""
    assert type(numba.njit(cache=True)(halve.py_func)._cache) is numba.core.caching.FunctionCache
    assert isinstance(kernel(halve.py_func)._cache, numba.core.caching.FunctionCache)
    assert {"load_overload", "save_overload", "flush"} <= set(dir(numba.core.caching.FunctionCache))


@kernel
def halve(x):
    return x / 2


def test_a_kernel_that_another_has_called_can_still_be_called_from_python():
    assert (kernel(lambda x: halve(x) + 1)(3.0), halve(3.0)) == (2.5, 1.5)


def test_garbage_is_collected_again_after_a_compilation_that_fails():
    with pytest.raises(numba.TypingError):
        kernel(lambda x: x.absent)(1)
    assert gc.isenabled()


def test_a_shared_kernel_is_compiled_once_and_a_cached_caller_finds_it(tmp_path):
    program = """
from recognizer.jit import kernel, shared_kernel
@shared_kernel
def half(x: float) -> float: return x / 2
@kernel
def quarter(x): return half(half(x))
@kernel
def eighth(x): return half(quarter(x))
print(eighth(8), quarter(2.0), len(half.overloads), eighth.stats.cache_hits.total())
"""
    (tmp_path / "program.py").write_text(program)
    outputs = [subprocess.check_output([sys.executable, tmp_path / "program.py"], text=True) for _ in range(2)]
    assert outputs == ["1.0 0.5 1 0\n", "1.0 0.5 1 1\n"]


def test_loading_the_bundled_models_compiles_nothing(tmp_path):
    """The app's window loads them, and the compiler would hold its GIL."""
    program = """
import recognizer
from recognizer.jit import on_first_compile
on_first_compile(lambda: print("compiling"))
models = {name: recognizer.load(name) for name in recognizer.bundled_models()}
print(models["box"].layout.region("front")[:2] == (0, 0))
"""
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", program], env=settings, text=True).split() == ["True"]
