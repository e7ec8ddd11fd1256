import ast
import errno
import gc
import runpy
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import recognizer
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


def test_no_kernel_reads_a_constant_or_calls_a_kernel_of_another_file():
    """numba would keep the stale code when only that other file changed."""
    borrowed, kernels = [], 0
    for path in Path(recognizer.__file__).parent.rglob("*.py"):
        body = ast.parse(path.read_bytes()).body
        imports = [node for node in body if isinstance(node, ast.ImportFrom) and node.module.startswith("recognizer")]
        imports = [node for node in imports if node.module != "recognizer.jit"]  # That is the compiler itself.
        foreign = {alias.asname or alias.name for node in imports for alias in node.names}
        for node in body:
            if isinstance(node, ast.Assign | ast.AnnAssign) and names_in([node.value]) & foreign:
                foreign |= names_in([node]) - names_in([node.value])
            elif isinstance(node, ast.FunctionDef) and "kernel" in names_in(node.decorator_list):
                borrowed += [f"{path.name}: {node.name} reads {name}" for name in names_in(node.body) & foreign]
                kernels += 1
    assert kernels > 20
    assert borrowed == []


def names_in(nodes):
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def test_numba_keeps_its_cache_where_a_kernel_replaces_it():
    """The inner parts that the cache leans on. Check these before raising the bound on numba's version."""
    assert type(numba.njit(cache=True)(names_in)._cache) is numba.core.caching.FunctionCache
    assert isinstance(kernel(names_in)._cache, numba.core.caching.FunctionCache)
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
