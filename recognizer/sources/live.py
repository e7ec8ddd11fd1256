"""What all cameras share: one thread owns the connection, keeps only the newest frame, and reconnects."""

import threading
import time
from abc import abstractmethod

from recognizer.arrays import Bytes
from recognizer.errors import SourceError
from recognizer.sources.source import Frame, Source, State, Status

_STALL_S = 2.0  # Without a frame for this long, a camera has stalled. In the dark, some slow down to 2 frames a second.
_WARM_UP_S = 5.0  # The same, for the first frame after opening.
_RETRY_S = 0.5  # Between attempts to open.
_CLOSE_S = 1.0  # A stalled driver can block a read for 10 s. The thread is then left to release the device by itself.


class LiveSource(Source[Bytes]):
    """The newest frame of a camera, which opens in the background. Subclasses write `_connect`, and start `_thread`.

    A camera that has once delivered a frame is waited for whatever happens, and `status` tells why no frames come.
    Before that, an absent, busy, denied or silent camera raises SourceError, unless `wait` is true.
    """

    live = True

    def __init__(self, name: str, *, wait: bool) -> None:
        self.name = name
        self._wait = wait
        self._changed = threading.Condition()  # Guards `_newest` and `_status`.
        self._closing = threading.Event()
        self._newest: Frame[Bytes] | None = None
        self._count = 0
        self._first_frame_at = 0.0
        self._stalls_at: float | None = None  # While the camera is open.
        self._status = Status(State.OPENING)
        self._thread = threading.Thread(target=self._run, name="recognizer-webcam", daemon=True)

    @abstractmethod
    def _connect(self) -> None:
        """Open the camera and deliver its frames for as long as that works, then report why it ended."""

    def _while_waiting(self) -> None:
        """Called now and then on the reader's thread, while the camera is not running."""

    @property
    def status(self) -> Status:
        with self._changed:  # The camera's thread cannot report a stall: it is stuck in the driver.
            overdue = self._stalls_at is not None and time.monotonic() > self._stalls_at
            return self._stalled() if overdue and self._status.state in (State.OPENING, State.RUNNING) else self._status

    def read(self, timeout_s: float | None = None) -> Frame[Bytes] | None:
        deadline = time.monotonic() + (float("inf") if timeout_s is None else timeout_s)
        while True:
            with self._changed:
                patience_s = min(deadline - time.monotonic(), _RETRY_S)
                self._changed.wait_for(lambda: self._newest or self._closing.is_set(), patience_s)
                frame, self._newest = self._newest, None
                status = self.status
            if frame is not None or status.state is State.ENDED:
                return frame
            if not (self._wait or self._count or status.state is State.OPENING):
                raise SourceError(status.message)
            if status.state is not State.RUNNING:
                self._while_waiting()
            if time.monotonic() >= deadline:
                return None

    def close(self) -> None:
        with self._changed:
            self._closing.set()
            self._newest = None
            super().close()
            self._changed.notify_all()
        self._thread.join(_CLOSE_S)

    def _run(self) -> None:
        while not self._closing.is_set():
            self._connect()
            self._closing.wait(_RETRY_S)

    def _expect_frames(self) -> None:
        self._stalls_at = time.monotonic() + _WARM_UP_S

    def _deliver(self, image: Bytes) -> None:
        now = time.perf_counter()  # Before Python 3.13, Windows' monotonic clock ticks only every 16 ms.
        with self._changed:
            if self._closing.is_set():
                return
            if self._count == 0:
                self._first_frame_at = now
            self._newest = Frame(image, self._count, now - self._first_frame_at)
            self._count += 1
            self._stalls_at = time.monotonic() + _STALL_S
            self._status = Status(State.RUNNING)
            self._changed.notify_all()

    def _stalled(self) -> Status:
        return Status(State.STALLED, f"{self.name}: the camera is sending no frames")

    def _report(self, state: State, cause: str) -> None:
        with self._changed:
            if not self._closing.is_set():
                self._status = Status(state, f"{self.name}: {cause}")
