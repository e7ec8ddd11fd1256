"""A camera of this computer."""

import time
from typing import cast

import cv2

from recognizer.arrays import Bytes
from recognizer.errors import SourceError, cause_of
from recognizer.io.frames import to_bgr
from recognizer.sources import devices
from recognizer.sources.devices import CameraDevice
from recognizer.sources.live import LiveSource
from recognizer.sources.source import State, checked_resolution

_GIVE_UP_S = 3.0  # When reads have failed for this long, the device is closed and opened again.
_LIBCAMERA = (
    "this is a libcamera device, such as a Raspberry Pi's camera module, which OpenCV cannot read: "
    "use a USB camera or a network stream, or try the command under libcamerify"
)


class Webcam(LiveSource):
    """A camera that OpenCV opens. Once found, it is known by its name, at whatever index it comes back."""

    def __init__(
        self, wanted: int | str | CameraDevice, resolution: tuple[int, int] | None = None, *, wait: bool = False
    ) -> None:
        super().__init__(wanted.name if isinstance(wanted, CameraDevice) else f"camera {wanted}", wait=wait)
        self._resolution = resolution and checked_resolution(resolution)
        self._wanted = wanted
        self._twins: set[str] = set()  # The paths of other cameras of the same name, which must not stand in for it.
        if self._find() is None and not wait:
            raise SourceError(self._status.message)
        devices.ask_permission()
        self._thread.start()

    def _while_waiting(self) -> None:
        devices.attend_to_system()

    def _connect(self) -> None:
        try:
            self._open()
        except (cv2.error, OSError, SourceError) as error:  # Drivers fail in many ways as a device goes.
            self._report(State.STALLED, f"the camera failed: {cause_of(error)}")

    def _open(self) -> None:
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
        if not self._count and devices.needs_libcamera(device):
            self._report(State.UNSUPPORTED, _LIBCAMERA)
        elif was_silent or self._count > count_before:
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
        self._expect_frames()
        last_frame_at = time.monotonic()
        while not self._closing.is_set():
            # Not `read`: after a time-out in DirectShow it reports success, with an image that was never filled.
            delivered, image = capture.retrieve() if capture.grab() else (False, None)
            if delivered and image is not None:
                last_frame_at = time.monotonic()
                self._deliver(cast(Bytes, image) if image.ndim == 3 else to_bgr(cast(Bytes, image)))  # Infrared.
            elif time.monotonic() - last_frame_at > _GIVE_UP_S or self._find() is None:
                return
            else:
                self._closing.wait(0.02)
