"""What all commands share: results on stdout, progress and one-line errors on stderr, and exit codes."""

import atexit
import errno
import gc
import math
import os
import re
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

import rich.progress
import typer
from rich.console import Console

from recognizer import InputError, Progress, RecognizerError, compile_on_all_cores, on_first_compile, parse_length
from recognizer.io import hide_passwords
from recognizer_app.aliases import ProgressCallback
from recognizer_app.errors import cause_of, hide_decoder_warnings

_stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_LOG_AFTER_S, _LOG_EVERY_S = 3, 20

Force = Annotated[
    bool, typer.Option("--force", help="Also replace files that recognizer did not write, or that you have edited.")
]


def new_app() -> typer.Typer:
    """Return an empty command, to be filled with `@app.command()` and started with `run`."""
    return typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def printable(text: object) -> str:
    """Return a user's text with line breaks and terminal control codes spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def say(message: object) -> None:
    """Write one line to stderr."""
    _stderr.print(printable(hide_passwords(str(message))))


def parse_length_of(option: str, text: str | None) -> float | None:
    """Return the metres of an option such as --width 21cm, if it was given."""
    try:
        return None if text is None else parse_length(text)
    except InputError as error:
        raise InputError(f"{option}: {error}") from error


def parse_pair(text: str | None, option: str, example: str) -> tuple[int, int] | None:
    """Return the two numbers of an option such as --resolution 1280x720, if it was given."""
    if text is None:
        return None
    if match := re.fullmatch(r"\s*(\d{1,6})\s*[x\u00d7]\s*(\d{1,6})\s*", text, re.IGNORECASE):
        return int(match[1]), int(match[2])
    raise InputError(f"{option}: expected two numbers, such as {example}, got {text!r}")


@contextmanager
def progress_bar(title: str) -> Iterator[ProgressCallback]:
    """Yield a library progress callback that draws a bar on a terminal's stderr."""
    title = hide_passwords(title)
    columns = rich.progress.TextColumn("{task.description}", markup=False), rich.progress.BarColumn()
    with rich.progress.Progress(
        *columns, rich.progress.TaskProgressColumn(), console=_stderr, transient=True, disable=not _stderr.is_terminal
    ) as bar:
        task = bar.add_task(printable(title), total=1.0)
        yield lambda report: bar.update(
            task, completed=report.fraction, description=f"{printable(title)}: {report.stage}"
        )


@contextmanager
def long_progress(title: str) -> Iterator[ProgressCallback]:
    """Like `progress_bar`, with the time left. Where stderr is no terminal, it writes a line now and then instead."""
    title = hide_passwords(title)
    text = rich.progress.TextColumn("{task.description}", markup=False)
    left = rich.progress.TextColumn("{task.fields[left]}")
    with rich.progress.Progress(
        text, rich.progress.BarColumn(), left, console=_stderr, transient=True, disable=not _stderr.is_terminal
    ) as bar:
        task, logged = bar.add_task(printable(title), total=1.0, left=""), -math.inf
        begun, before = time.monotonic(), 0.0  # The pace counts from the end of the first step, which may compile.

        def show(report: Progress) -> None:
            nonlocal begun, before, logged
            now, done = time.monotonic(), report.fraction
            if not 0 < before <= done:
                begun, before = now, done
            under_way = before < done < 1
            left = f"about {_duration((now - begun) * (1 - done) / (done - before))} left" if under_way else ""
            bar.update(task, completed=report.fraction, description=f"{printable(title)}: {report.stage}", left=left)
            if under_way and not _stderr.is_terminal and now - begun > _LOG_AFTER_S and now - logged > _LOG_EVERY_S:
                say(f"{title}: {report.stage}, {left}")
                logged = now

        yield show


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"{seconds:.0f} s" if seconds < 90 else f"{minutes} min" if minutes < 90 else f"{seconds / 3600:.1f} h"


def run(app: typer.Typer) -> NoReturn:
    """Run a command. It exits with 1 on bad input, 2 on bad usage and 130 on Ctrl-C."""
    hide_decoder_warnings()
    warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
    compile_on_all_cores()
    on_first_compile(lambda: say("Compiling for this machine. Each part needs that once, for up to half a minute."))
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115 - pythonw has none, nor has `>&-`.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        code = app(standalone_mode=False)
        sys.stdout.flush()
    except RecognizerError as error:
        say(f"error: {error}")
        code = 1
    except MemoryError:
        say("error: there is not enough memory for this input and these options")
        code = 1
    except typer.TyperException as error:
        say(f"error: {' '.join(error.format_message().split())} (see --help)")
        code = 2
    except (KeyboardInterrupt, typer.Abort):
        code = 130
    except OSError as error:  # The library wraps its own, so this is stdout: a closed pipe or a full disk.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit fails again.
        closed_pipe = isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)
        code = 0 if closed_pipe else 1
        if code:
            say(f"error: cannot write the results: {cause_of(error)}")
    atexit.register(gc.freeze)  # Or Python spends a third of a second collecting numba's objects on the way out.
    sys.exit(code)
