"""A webcam: one thread owns the device, keeps only the newest frame, and reconnects."""

import threading
import time
from typing import cast

import cv2

from recognizer.arrays import Bytes
from recognizer.errors import SourceError, cause_of
from recognizer.io.frames import to_bgr
from recognizer.sources import devices
from recognizer.sources.devices import CameraDevice
from recognizer.sources.source import Frame, Source, State, Status, checked_resolution

_STALL_S = 2.0  # Without a frame for this long, a camera has stalled. In the dark, some slow down to 2 frames a second.
_WARM_UP_S = 5.0  # The same, for the first frame after opening.
_GIVE_UP_S = 3.0  # When reads have failed for this long, the device is closed and opened again.
_RETRY_S = 0.5  # Between attempts to open.
_CLOSE_S = 1.0  # A stalled driver can block a read for 10 s. The thread is then left to release the device by itself.


class Webcam(Source[Bytes]):
    """The newest frame of a camera, which opens in the background.

    A camera that has once delivered a frame is waited for whatever happens, and `status` tells why no frames come.
    Before that, an absent, busy, denied or silent camera raises SourceError, unless `wait` is true.
    """

    live = True

    def __init__(
        self, wanted: int | str | CameraDevice, resolution: tuple[int, int] | None = None, *, wait: bool = False
    ) -> None:
        self._resolution = resolution and checked_resolution(resolution)
        self._wanted = wanted
        self._twins: set[str] = set()  # The paths of other cameras of the same name, which must not stand in for it.
        self._wait = wait
        self._changed = threading.Condition()  # Guards `_newest` and `_status`.
        self._closing = threading.Event()
        self._newest: Frame[Bytes] | None = None
        self._count = 0
        self._first_frame_at = 0.0
        self._stalls_at: float | None = None  # While the device is open.
        self.name = wanted.name if isinstance(wanted, CameraDevice) else f"camera {wanted}"
        self._status = Status(State.OPENING)
        if self._find() is None and not wait:
            raise SourceError(self._status.message)
        devices.ask_permission()
        self._thread = threading.Thread(target=self._run, name="recognizer-webcam", daemon=True)
        self._thread.start()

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
            if status.state in (State.ABSENT, State.UNPLUGGED):
                devices.notice_new_cameras()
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
            try:
                self._connect()
            except (cv2.error, OSError, SourceError) as error:  # Drivers fail in many ways as a device goes.
                self._report(State.STALLED, f"the camera failed: {cause_of(error)}")
            self._closing.wait(_RETRY_S)

    def _connect(self) -> None:
        """Open the camera and stream from it for as long as that works, then report why it ended."""
        if (device := self._find()) is None:
            return
        if devices.awaits_permission():
            self._report(State.OPENING, "waiting for permission to use the camera")
            return
        if (remedy := devices.denial(device)) is not None:
            self._report(State.DENIED, f"access to the camera is denied: {remedy}")
            return
        count_before = self._count
        capture = devices.open_capture(device, self._resolution)
        try:
            if capture.isOpened():
                self._stream(capture)
        finally:
            was_silent = self.status.state is State.STALLED
            self._stalls_at = None
            capture.release()
        if self._find() is None:
            return
        if was_silent or self._count > count_before:
            self._report(State.STALLED, "the camera is sending no frames")
        else:  # V4L2 refuses to open a camera that is in use. DirectShow opens it, and then every read fails.
            self._report(State.BUSY, "the camera is busy: close the other program that is using it")

    def _find(self) -> CameraDevice | None:
        """Return the wanted camera as it is connected now, or report that it is not."""
        cameras = devices.list_cameras()
        self._twins &= {camera.path for camera in cameras}
        device = devices.choose_camera(self._wanted, [camera for camera in cameras if camera.path not in self._twins])
        if device is not None:
            self._twins = {camera.path for camera in cameras if camera.name == device.name} - {device.path}
            self._wanted, self.name = device, device.name  # From now on this very camera, whatever its index.
        elif self._count:
            self._report(State.UNPLUGGED, "the camera was unplugged; waiting for it to come back")
        else:
            self._report(State.ABSENT, f"no such camera ({devices.describe_cameras(cameras)})")
        return device

    def _stream(self, capture: cv2.VideoCapture) -> None:
        """Deliver frames until reads have failed for a while. Single failures are normal, such as a torn JPEG."""
        if 1 <= (fps := capture.get(cv2.CAP_PROP_FPS)) <= 1000:  # DirectShow answers 0 or -1.
            self.fps = fps
        self._stalls_at = time.monotonic() + _WARM_UP_S
        last_frame_at = time.monotonic()
        while not self._closing.is_set():
            delivered, image = capture.read()
            if delivered:
                last_frame_at = time.monotonic()
                self._deliver(cast(Bytes, image) if image.ndim == 3 else to_bgr(cast(Bytes, image)))  # Infrared.
            elif time.monotonic() - last_frame_at > _GIVE_UP_S or self._find() is None:
                return
            else:
                self._closing.wait(0.02)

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
