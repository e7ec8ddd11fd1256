"""Compiling on the idle cores. numba compiles one kernel at a time in a process, so this takes more processes.

`first_runs.json` lists the kernels of tracking, and those of training, in the order of their first calls.
The program works from the top of its list, as it would alone. The pool works from the bottom, and fills the cache.
A list that is out of date, or a process that fails, only costs time.
"""

import atexit
import gc
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

FIRST_RUNS = Path(__file__).with_name("first_runs.json")
_MAX_PROCESSES = 3  # Each takes 250 MB. With more, all would wait for the longest kernel.
_SERVE = "from recognizer.jit.pool import serve; serve()"


class CompilePool:
    """Processes that start when a listed kernel is missing from the cache, and work on the first list it is in."""

    def __init__(self, runs: Iterable[list[str]], processes: int) -> None:
        self._runs, self._processes = list(runs), processes
        self._left: list[str] = []
        self._taken: dict[str, threading.Event] = {}
        self._lock = threading.Lock()

    def claim(self, name: str) -> bool:
        """Take a kernel off the list. If the pool has taken it already, wait until it is done, and return True."""
        with self._lock:
            if run := next((run for run in self._runs if name in run), None):
                self._left, self._runs = run, []
                for _ in range(self._processes):
                    threading.Thread(target=self._work, name="recognizer-compiling", daemon=True).start()
            self._left = [other for other in self._left if other != name]
        return name in self._taken and self._taken[name].wait()

    def _work(self) -> None:
        command, pipe = [sys.executable, "-P", "-c", _SERVE], subprocess.PIPE
        with (
            suppress(OSError),
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as process,
        ):
            atexit.register(process.kill)
            assert process.stdout
            ready = process.stdout.readline()
            while ready and (name := self._take()):
                try:
                    print(name, file=process.stdin, flush=True)
                    ready = process.stdout.readline()
                finally:
                    self._taken[name].set()

    def _take(self) -> str | None:
        with self._lock:
            if not self._left:
                return None
            name = self._left.pop()
            self._taken[name] = threading.Event()
            return name


pool = CompilePool([], 0)


def compile_on_all_cores() -> None:
    """Let up to three more processes help, should kernels have to be compiled. Call it before training or tracking."""
    global pool
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = CompilePool(json.loads(FIRST_RUNS.read_bytes()).values(), min(cores - 1, _MAX_PROCESSES))


def serve() -> None:
    """Compile the kernel that each line of stdin names. An empty line on stdout asks for the next."""
    gc.disable()  # This process is short-lived.
    print(flush=True)
    for line in sys.stdin:
        module, _, name = line.strip().rpartition(".")
        with suppress(Exception):  # The program meets the same fault, if it is one, and reports it.
            kernel = getattr(import_module(module), name)
            kernel.compile(kernel.declared)
        print(flush=True)
