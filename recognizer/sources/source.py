"""The interface that every source of frames has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Generic, Self, TypeVar

from recognizer.errors import InputError, SourceError
from recognizer.geometry.camera import Camera

Image = TypeVar("Image", covariant=True)  # BGR bytes, or a depth array.

DEFAULT_FPS = 30.0
_POLL_S = 0.1  # On Windows, Ctrl-C does not interrupt a wait.


@dataclass(frozen=True, slots=True, eq=False)
class Frame(Generic[Image]):
    """One image, which is the caller's to keep or draw on."""

    image: Image
    index: int  # From 0. A camera's indices skip the frames that nobody read in time.
    time_s: float  # From the first frame.
    path: Path | None = None  # The file, where each frame has its own.


class State(StrEnum):
    """What a source is doing. Only a camera is ever in the states after ENDED."""

    RUNNING = "running"
    ENDED = "ended"
    OPENING = "opening"
    ABSENT = "absent"
    BUSY = "busy"
    DENIED = "denied"
    UNSUPPORTED = "unsupported"
    STALLED = "stalled"
    UNPLUGGED = "unplugged"


@dataclass(frozen=True, slots=True)
class Status:
    """A state, and a line for the user. The line is empty when there is nothing to tell."""

    state: State
    message: str = ""


class Source(ABC, Generic[Image]):
    """Frames from a camera or from files: iterate over it, inside a `with` block.

    One thread reads a source. Any thread may look at `status`, or close a live source.
    """

    name: str  # For people to read.
    live: bool = False  # A camera: it drops frames that are not read in time, never ends and cannot seek.
    continuous: bool = True  # False where a frame need not follow from the one before, as in a folder of photos.
    length: int | None = None  # In frames. A video's is an estimate until its end has been read.
    fps: float = DEFAULT_FPS  # Nominal: `Frame.time_s` is the clock.
    camera: Camera | None = None  # The true intrinsics, where the source knows them.
    _status: Status = Status(State.RUNNING)

    @abstractmethod
    def read(self, timeout_s: float | None = None) -> Frame[Image] | None:
        """Return the next frame. None means the end or, from a live source, that `timeout_s` has passed."""

    def seek(self, index: int) -> None:
        """Make frame `index` the next to be read."""
        raise SourceError(f"{self.name}: this source cannot seek")

    def close(self) -> None:
        """Let go of the device or file. Closing twice is harmless."""
        self._status = Status(State.ENDED)

    @property
    def status(self) -> Status:
        """The state now, with a message if something is amiss."""
        return self._status

    def __iter__(self) -> Iterator[Frame[Image]]:
        while True:
            if (frame := self.read(_POLL_S)) is not None:
                yield frame
            elif not self.live or self.status.state is State.ENDED:
                return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class IndexedSource(Source[Image]):
    """A source that can make any of its frames at any time. Subclasses set `length` and write `_image`."""

    length: int
    _next = 0

    @abstractmethod
    def _image(self, index: int) -> Image:
        """Return frame `index`, for 0 <= index < length."""

    def read(self, timeout_s: float | None = None) -> Frame[Image] | None:
        if self._next >= self.length:
            self._status = Status(State.ENDED)
        if self._status.state is State.ENDED:
            return None
        index = self._next
        self._next += 1  # First, so that the caller can carry on past a frame that raises.
        return Frame(self._image(index), index, index / self.fps)

    def seek(self, index: int) -> None:
        self._next = max(index, 0)
        self._status = Status(State.RUNNING)


def checked_resolution(resolution: tuple[int, int]) -> tuple[int, int]:
    """Return a (width, height) that a source can be asked for, or raise InputError."""
    width, height = resolution
    if not (16 <= width <= 8192 and 16 <= height <= 8192):
        raise InputError(f"resolution {width}x{height}: each side must be from 16 to 8192 pixels")
    return int(width), int(height)
