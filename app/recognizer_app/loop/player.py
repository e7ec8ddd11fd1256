"""Playing a source: pacing, pause, step, seek and loop."""

import time
from enum import Enum, auto
from typing import Generic, TypeVar

from recognizer.sources import Frame, Source, State

Image = TypeVar("Image")

_CAMERA_WAIT_S = 0.02  # Calls wait no longer than this for a silent camera.
_SLIDE_S = 1.0  # How long a person is shown one picture.
_MAX_LAG_S = 0.1  # A file that falls further behind plays on from there, and does not rush to catch up.


class Pace(Enum):
    """When a file's frames are due. A camera's are due as they come."""

    FLAT_OUT = auto()
    REAL_TIME = auto()  # At their own times, as listeners expect of a camera.
    WATCHED = auto()  # The same, but a folder is a slide show, long gaps are cut, and a lone picture does not loop.


class Player(Generic[Image]):
    """Hands out a source's frames as they fall due. `frame` is the last of them."""

    def __init__(self, source: Source[Image], pace: Pace, *, loop: bool) -> None:
        self.source, self.loop = source, loop
        self.paused = False  # The end of a file pauses it too.
        self.frame: Frame[Image] | None = None
        self.cut = True  # Whether `frame` does not follow from the one before.
        self.laps_s = 0.0  # How long the finished laps of a loop have lasted.
        self._pace = pace
        self._ahead: Frame[Image] | None = None  # Read, but not yet due.
        self._jump: int | None = None
        self._owed = True  # One frame is wanted at once, even while paused.
        self._rewound = False  # And no frame has come since.
        self._due = 0.0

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

    def advance(self) -> Frame[Image] | None:
        """Return the next frame if it is due."""
        if self.wait_s != 0:
            return None
        jump, owed, self._jump, self._owed = self._jump, self._owed, None, False
        if jump is not None and jump != self._next_index():
            self._ahead = None
            self.source.seek(jump)
        if self._ahead is None:
            self._ahead = self._read()
            if self._ahead is None:
                return None
            self._due += self._interval_s(self._ahead)
        now = time.perf_counter()
        if owed or now - self._due > _MAX_LAG_S:
            self._due = now
        if self._due > now:
            return None
        frame, self._ahead = self._ahead, None
        self.frame, self.cut = frame, not (self._follows(frame) and self.source.continuous)
        return frame

    def _next_index(self) -> int | None:
        return self._ahead.index if self._ahead else self.frame.index + 1 if self.frame else None

    def _read(self) -> Frame[Image] | None:
        frame, last = self.source.read(_CAMERA_WAIT_S), self.frame
        if frame is not None or self.source.live:
            self._rewound = False
        elif (
            self.paused or not self.loop or self._rewound or not last or (self._pace is Pace.WATCHED and not last.index)
        ):
            self.paused = True
        else:
            self._rewound, self.laps_s = True, self.laps_s + last.time_s + 1 / self.source.fps
            self.source.seek(0)
            return self._read()
        return frame

    def _follows(self, frame: Frame[Image]) -> bool:
        return self.frame is not None and (self.source.live or frame.index == self.frame.index + 1)

    def _interval_s(self, frame: Frame[Image]) -> float:
        """Return how long after the last frame this one is due."""
        if self.source.live or self._pace is Pace.FLAT_OUT:
            return 0.0
        interval_s = frame.time_s - self.frame.time_s if self.frame and self._follows(frame) else 1 / self.source.fps
        if self._pace is Pace.WATCHED:
            return min(interval_s, _SLIDE_S) if self.source.continuous else _SLIDE_S
        return interval_s
