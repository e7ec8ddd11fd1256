"""Playing a source in real time: pause, step, seek and loop."""

import time
from typing import Generic, TypeVar

from recognizer.sources import Frame, Source, State
from recognizer_app.services.messages import Playback

Image = TypeVar("Image")

_CAMERA_WAIT_S = 0.02  # Calls wait no longer than this for a silent camera.
_SLIDE_S = 1.0  # For each of a folder's unrelated pictures.
_MAX_LAG_S = 0.1  # A file that falls further behind plays on from there, and does not rush to catch up.


class Player(Generic[Image]):
    """Hands out a source's frames as they fall due. `frame` is the last of them."""

    def __init__(self, source: Source[Image]) -> None:
        self.source = source
        self.loop = True
        self.paused = False
        self.frame: Frame[Image] | None = None
        self.cut = True  # Whether `frame` does not follow from the one before.
        self._jump: int | None = None
        self._owed = True  # One frame is wanted, even while paused.
        self._due = 0.0

    @property
    def state(self) -> Playback:
        source, status = self.source, self.source.status
        opening = f"Opening {source.name}…" if status.state is State.OPENING else ""
        trouble = (status.message or opening) if source.live else ""
        return Playback(source.name, source.live, source.length, source.fps, self.paused, trouble)

    @property
    def wait_s(self) -> float | None:
        """How long until `advance` has something to do."""
        if self._owed:
            return 0.0
        return None if self.paused else max(self._due - time.perf_counter(), 0.0)

    def pause(self, paused: bool) -> None:
        self.paused = paused
        if not paused and not self.source.live and self.source.status.state is State.ENDED:
            self.seek(0)

    def seek(self, index: int) -> None:
        """Go to a frame. Of many seeks in a row, as from a dragged slider, only the last costs anything."""
        if not self.source.live:
            self._jump, self._owed = max(min(index, (self.source.length or index + 1) - 1), 0), True

    def step(self, frames: int) -> None:
        self.paused = True
        self.seek(frames + (self._jump if self._jump is not None else self.frame.index if self.frame else 0))

    def advance(self) -> bool:
        """Read the next frame if it is due, and return whether there was one."""
        if self.wait_s != 0:
            return False
        before, jump = self.frame, self._jump
        self._jump, self._owed = None, False
        if jump is not None and (before is None or jump != before.index + 1):
            self.source.seek(jump)
        frame = self.source.read(_CAMERA_WAIT_S)
        if frame is None:
            if not self.source.live:
                self._reach_end()
            return False
        follows = before is not None and (self.source.live or frame.index == before.index + 1)
        self.frame, self.cut = frame, not (follows and self.source.continuous)
        if not self.source.live:
            interval_s = frame.time_s - before.time_s if before and follows else 1 / self.source.fps
            interval_s = min(max(interval_s, 0.0), _SLIDE_S) if self.source.continuous else _SLIDE_S
            now = time.perf_counter()
            self._due = (self._due if now - self._due < _MAX_LAG_S and jump is None else now) + interval_s
        return True

    def _reach_end(self) -> None:
        if self.loop and not self.paused and self.frame is not None and self.frame.index > 0:
            self.seek(0)
        else:
            self.paused = True
