import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from recognizer.jit.pool import FIRST_RUNS

SUMS = """
from recognizer.jit import kernel
@kernel
def first(x: int): return x + 1
@kernel
def last(x: int): return x + 2
"""
PROGRAM = """
import sys, threading, sums
from recognizer.jit import pool
sys.executable = sys.argv[1]
run = ["sums.first", "sums.last", "sums.gone"]
pool.pool = pool.CompilePool([["sums.last"], run], 1)
sums.first(0)
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join()
print(sums.last(1), sums.last.stats.cache_hits.total())
"""


@pytest.mark.parametrize(("python", "hits"), [(sys.executable, 1), ("absent", 0)], ids=["helped", "alone"])
def test_what_the_pool_compiles_comes_from_the_cache_and_its_failure_only_costs_time(
    tmp_path, monkeypatch, python, hits
):
    (tmp_path / "sums.py").write_text(SUMS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    done = subprocess.run([sys.executable, "-c", PROGRAM, python], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (f"3 {hits}\n", "")


def test_the_list_of_kernels_is_up_to_date(tmp_path):
    command = [sys.executable, "-m", "tools.list_kernels", tmp_path / "now.json"]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    listed, now = (  # The order depends on what is in the cache.
        {run: set(names) for run, names in json.loads(path.read_bytes()).items()}
        for path in (FIRST_RUNS, tmp_path / "now.json")
    )
    assert listed == now, "run: python -m tools.list_kernels"
