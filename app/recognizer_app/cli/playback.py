"""Reading a source from a command: a camera's troubles on stderr, looping, real time, and stopping between frames."""

import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from types import TracebackType
from typing import Any, Literal, Self

from recognizer import InputError
from recognizer.sources import Frame, Source, State, Status
from recognizer_app.cli.common import say
from recognizer_app.loop.player import Image, Pace, Player

_POLL_S = 0.1


class Interruption:
    """Turns Ctrl-C, SIGTERM and a closed terminal into a request to stop, so that no output is cut off mid-write.

    A signal acts at once before `defer` is called, while nothing can be lost, and again if it is repeated.
    It also notes the files of a folder that were skipped: they stop nothing, but make the exit code 1.
    """

    def __init__(self) -> None:
        self.stop_code = 0  # After a signal, 128 plus its number, as shells expect.
        self._causes: set[str] = set()
        self._deferred = False
        self._previous: dict[int, Any] = {}

    @property
    def skipped(self) -> bool:
        return bool(self._causes)

    @property
    def exit_code(self) -> int:
        return self.stop_code or int(self.skipped)

    def skip(self, cause: str) -> None:
        """Say why a file is left out: once, however often a loop comes to it."""
        if cause not in self._causes:
            self._causes.add(cause)
            say(f"error: {cause}")

    def defer(self) -> None:
        self._deferred = True

    def __enter__(self) -> Self:
        numbers = [signal.SIGINT, signal.SIGTERM]
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it.
            numbers.append(signal.SIGHUP)
        self._previous = {number: signal.signal(number, self._handle) for number in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def _handle(self, number: int, _: object) -> None:
        at_once = self.stop_code or not self._deferred
        self.stop_code = 128 + number
        if at_once:
            raise SystemExit(self.stop_code)


class Outputs(ExitStack):
    """Holds what a run writes, and at its end tells each output whether the run was finished.

    It was if its source ended. A camera or a loop has no end, so stopping it, or closing its pipe, finishes it too.
    Otherwise the outputs are left by an exception, on which they note where their unfinished files are.
    """

    def __init__(self, source: Source[Any], interruption: Interruption, *, loop: bool = False) -> None:
        super().__init__()
        self.finished = False
        self._endless, self._interruption = source.live or loop, interruption

    def __exit__(self, _: object, error: BaseException | None, traceback: TracebackType | None) -> Literal[False]:
        if error is None and self._interruption.stop_code:
            error = SystemExit(self._interruption.stop_code)
        if self._endless and isinstance(error, SystemExit | BrokenPipeError):
            error = None
        self.finished = error is None
        try:
            super().__exit__(None if error is None else type(error), error, traceback)
        except BaseException as failure:
            _say_notes(error, failure)
            raise
        _say_notes(error)
        return False


def _say_notes(*errors: BaseException | None) -> None:
    with suppress(OSError):  # After a hang-up, there is no terminal.
        for error in errors:
            for note in getattr(error, "__notes__", ()):
                say(note)


def frames_of(
    source: Source[Image], interruption: Interruption, *, loop: bool = False, real_time: bool = False
) -> Iterator[Frame[Image]]:
    """Yield a source's frames until it ends or a signal comes. Through a loop, time runs on and indices start again.

    With `real_time`, a file's frames are held back until they are due, as listeners expect of a camera.
    """
    player, status = Player(source, Pace.REAL_TIME if real_time else Pace.FLAT_OUT, loop=loop), Status(State.RUNNING)
    while not interruption.stop_code and (wait_s := player.wait_s) is not None:
        if wait_s:
            time.sleep(min(wait_s, _POLL_S))
            continue
        try:
            frame = player.advance()
        except InputError as error:
            if source.continuous or source.length == 1:
                raise
            interruption.skip(str(error))  # One bad picture does not end its folder.
            continue
        status = _tell_change(source, status)
        if frame is not None:
            yield replace(frame, time_s=player.laps_s + frame.time_s)


def _tell_change(source: Source[Image], before: Status) -> Status:
    now = source.status
    if now != before and now.message:
        say(now.message)
    elif source.live and before.message and now.state is State.RUNNING:
        say(f"{source.name}: the camera is running")
    return now
