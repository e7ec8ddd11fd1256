"""Compiling on the idle cores. numba compiles one kernel at a time in a process, so this takes more processes.

`first_runs.json` lists the kernels of tracking, and those of training, in the order of their first calls.
The program works from the top of its list, as it would alone. The crew works from the bottom, and fills the cache.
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

from numba.core import sigutils

FIRST_RUNS = Path(__file__).with_name("first_runs.json")  # Written by `python -m tools.list_kernels`.
_MAX_PROCESSES = 3  # Each takes 250 MB. With more, all would wait for the longest kernel.
_SERVE = "from recognizer.jit.crew import serve; serve()"


class Crew:
    """Processes that start when a listed kernel is missing from the cache, and work on the first list it is in."""

    def __init__(self, runs: Iterable[dict[str, list[str]]], processes: int) -> None:
        self._runs, self._processes = list(runs), processes
        self._left: dict[str, list[str]] = {}  # Each kernel's signatures.
        self._taken: dict[str, threading.Event] = {}
        self._lock = threading.Lock()

    def claim(self, name: str) -> bool:
        """Take a kernel off the list. If the crew has taken it already, wait until it is done, and return True."""
        with self._lock:
            if run := next((run for run in self._runs if name in run), None):
                self._left, self._runs = run, []
                for _ in range(self._processes):
                    threading.Thread(target=self._employ, name="recognizer-compiling", daemon=True).start()
            self._left.pop(name, None)
        return name in self._taken and self._taken[name].wait()

    def _employ(self) -> None:
        command, pipe = [sys.executable, "-P", "-c", _SERVE], subprocess.PIPE
        with (
            suppress(OSError),
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as process,
        ):
            atexit.register(process.kill)
            assert process.stdout
            ready = process.stdout.readline()
            while ready and (job := self._take()):
                try:
                    print(json.dumps(job), file=process.stdin, flush=True)
                    ready = process.stdout.readline()
                finally:
                    self._taken[job[0]].set()

    def _take(self) -> tuple[str, list[str]] | None:
        with self._lock:
            if not self._left:
                return None
            name, signatures = self._left.popitem()
            self._taken[name] = threading.Event()
            return name, signatures


crew = Crew([], 0)


def compile_on_all_cores() -> None:
    """Let up to three more processes help, should kernels have to be compiled. Call it before training or tracking."""
    global crew
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    crew = Crew(json.loads(FIRST_RUNS.read_bytes()).values(), min(cores - 1, _MAX_PROCESSES))


def serve() -> None:
    """Compile the kernel that each line of stdin names. An empty line on stdout asks for the next."""
    gc.disable()  # This process is short-lived.
    print(flush=True)
    for line in sys.stdin:
        name, signatures = json.loads(line)
        module, _, function = name.rpartition(".")
        for signature in signatures:
            with suppress(Exception):  # The program meets the same fault, if it is one, and reports it.
                getattr(import_module(module), function).compile(sigutils.normalize_signature(signature)[0])
        print(flush=True)
