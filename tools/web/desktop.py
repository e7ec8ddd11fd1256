"""A screen and a home folder of its own for a browser, and an end to all that it starts."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from tools.web.chromium import wait_until

_SCREEN = "1920x1440x24"


class Desktop:
    """`closed_port` refuses every connection. As a browser's proxy, it keeps all requests on this computer."""

    def __init__(self, stack: ExitStack, home: Path, closed_port: int) -> None:
        self._stack, self.home, self.closed_port = stack, home, closed_port
        # Only PATH is inherited, so that the user's proxy, screen, speakers and settings play no part.
        self._environment = {
            "PATH": os.environ["PATH"],
            **dict.fromkeys(["HOME", "TMPDIR", "XDG_RUNTIME_DIR"], str(home)),
            **dict.fromkeys(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"], "disabled:"),
            "LIBGL_ALWAYS_SOFTWARE": "1",
        }
        notice = home / "Xvfb.log"
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", _SCREEN]
        self.start(command, lambda: notice.read_text().endswith("\n"))
        self._environment["DISPLAY"] = f":{int(notice.read_text())}"

    def start(self, command: list[str], ready: Callable[[], object], **environment: str) -> None:
        """Start a program and wait until it is ready. It writes to NAME.log and NAME.errors in the home folder."""
        name = command[0]
        out, errors = self.home / f"{name}.log", self.home / f"{name}.errors"
        with out.open("w") as stdout, errors.open("w") as stderr:
            process = subprocess.Popen(command, env=self._environment | environment, stdout=stdout, stderr=stderr)
        self._stack.enter_context(process)
        self._stack.callback(_end, process.pid)
        wait_until(lambda: process.poll() is not None or ready(), name)
        if process.returncode is not None:
            raise RuntimeError(f"{name} ended with {process.returncode}: {errors.read_text()}")


def _end(pid: int) -> None:
    """End a process and its descendants, and wait until they have gone."""
    family = []
    with suppress(psutil.NoSuchProcess):
        family = [head := psutil.Process(pid), *head.children(recursive=True)]
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    try:
        wait_until(lambda: not any(map(_runs, family)), f"the end of {family}")
    finally:
        for process in filter(_runs, family):
            process.kill()


def _runs(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def open_desktop() -> Iterator[Desktop]:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        socket.socket() as closed,
        ExitStack() as stack,
    ):
        closed.bind(("127.0.0.1", 0))
        yield Desktop(stack, Path(home), closed.getsockname()[1])
