"""Running this checkout's measurements on the library of any checkout, in a process of its own."""

import ast
import os
import pickle
import subprocess
import sys
import tarfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

HERE = Path(__file__).parents[2]
RELEASE = "fbece61"
_SERVE = (
    "import sys; sys.path.insert(0, sys.argv[1]); import tools; del sys.path[0]; "
    "from tools.benchmark.checkouts import serve; serve(sys.argv[2:])"
)


def unpacked(commit: str, cache: Path) -> Path:
    """Return the folder of a commit's files."""
    if not (folder := cache / commit).is_dir():
        command = ["git", "archive", commit]
        with (
            subprocess.Popen(command, cwd=HERE, stdout=subprocess.PIPE) as git,
            tarfile.open(None, "r|", git.stdout) as tar,
        ):
            tar.extractall(folder, filter="data")
    return folder


def environment(checkout: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout), str(checkout / "app")])}


class Checkout:
    """`changes` are such as "patches._MAX_TAPS=1", and replace the library's constants."""

    def __init__(self, folder: Path, changes: Sequence[str] = ()) -> None:
        command, pipe = [sys.executable, "-P", "-c", _SERVE, str(HERE), *changes], subprocess.PIPE
        self._process = subprocess.Popen(command, env=environment(folder), stdin=pipe, stdout=pipe)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        pickle.dump((function, arguments), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def serve(changes: Sequence[str]) -> None:
    import cv2

    import recognizer

    assert Path(recognizer.__path__[0]).parent.samefile(os.environ["PYTHONPATH"].split(os.pathsep)[0])
    cv2.setNumThreads(1)
    for change in changes:
        _change(change)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek(1):
        function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(function(*arguments), answers)
        answers.flush()


def _change(change: str) -> None:
    """Replace a constant in its module, and in those that have imported it."""
    path, _, value = change.partition("=")
    file, _, name = path.rpartition(".")
    modules = [
        module for each, module in sys.modules.items() if each.startswith("recognizer.") and hasattr(module, name)
    ]
    (old,) = [getattr(module, name) for module in modules if module.__name__.endswith(f".{file}")]
    for module in modules:
        if getattr(module, name) is old and (module.__name__.endswith(f".{file}") or not name.startswith("_")):
            setattr(module, name, ast.literal_eval(value))
