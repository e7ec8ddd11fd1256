"""Intel RealSense cameras and their recordings, through the optional pyrealsense2."""

import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.arrays import Singles
from recognizer.errors import SourceError, cause_of
from recognizer.geometry.camera import Camera
from recognizer.sources.source import Frame, Source, State, Status

_POLL_MS = 100
_LIVE_POLL_S = 0.002
_STALL_S = 3.0
_RETRY_S = 0.5  # Between looks at whether a silent camera is connected.


class RealSense(Source[Singles]):
    """Depth in metres from a recording, from the camera with a serial number, or else from the first camera.

    A camera that is unplugged is waited for, and known again by its serial number.
    """

    _origin_ms: float | None  # The device's clock at time 0. None until a frame has come over this connection.

    def __init__(self, *, serial: str = "", recording: Path | None = None) -> None:
        self.name = str(recording or f"RealSense {serial}".strip())
        self.live = recording is None
        self._serial, self._recording = serial, recording
        self._switching = threading.Lock()  # Another thread may close a camera just as it comes back.
        self._start()

    def read(self, timeout_s: float | None = None) -> Frame[Singles] | None:
        deadline = time.monotonic() + (timeout_s if self.live and timeout_s is not None else float("inf"))
        while self._status.state is not State.ENDED:
            try:
                if depth := self._from_camera() if self.live else self._from_recording():
                    return self._frame(depth)
            except RuntimeError as error:
                if self.status.state is not State.ENDED:  # Or another thread has just closed it.
                    raise SourceError(f"{self.name}: {cause_of(error)}") from error
            if time.monotonic() >= deadline:
                break
        return None

    def seek(self, index: int) -> None:
        """Make frame `index` of a recording the next, by playing it again up to there."""
        if self.live:
            super().seek(index)
        self.close()
        self._start()
        while self._count < index and self.read() is not None:
            pass

    def close(self) -> None:
        with self._switching:
            super().close()
            self._stop()

    def _stop(self) -> None:
        with suppress(RuntimeError):  # It has stopped already, or is unplugged.
            self._pipeline.stop()

    def _start(self) -> None:
        self._count = 0
        self._connect()

    def _connect(self) -> None:
        try:
            import pyrealsense2 as rs
        except ImportError as error:
            hint = 'needs the realsense extra: pip install ".[realsense]"'
            if sys.platform == "darwin":
                hint = "needs pyrealsense2, which has no wheel for macOS: build it from librealsense's source"
            raise SourceError(f"{self.name}: {hint} ({cause_of(error)})") from error
        try:
            self._pipeline, config = rs.pipeline(), rs.config()
            if self._recording is not None:
                config.enable_device_from_file(str(self._recording), repeat_playback=False)
            elif self._serial:
                config.enable_device(self._serial)
            config.enable_stream(rs.stream.depth)
            if self.live and not config.can_resolve(rs.pipeline_wrapper(self._pipeline)):
                raise SourceError(f"{self.name}: no such camera is connected")
            profile = config.resolve(rs.pipeline_wrapper(self._pipeline))
            self._device = profile.get_device() if self.live else profile.get_device().as_playback()
            if self.live:
                self._serial = self._device.get_info(rs.camera_info.serial_number)
            else:
                self._device.set_real_time(False)  # Before the start, or it drops frames that are not read in time.
            self._pipeline.start(config)
            stream = profile.get_stream(rs.stream.depth).as_video_stream_profile()
            lens = stream.get_intrinsics()
        except RuntimeError as error:
            raise SourceError(f"{self.name}: cannot open: {cause_of(error)}") from error
        self._stopped = rs.playback_status.stopped
        self.camera, self.fps = Camera(lens.fx, lens.fy, lens.ppx, lens.ppy, lens.width, lens.height), stream.fps()
        self._status, self._origin_ms = Status(State.RUNNING), None
        self._heard_at = self._checked_at = time.monotonic()

    def _from_recording(self) -> Any:
        """Return the SDK's next depth frame, or None after noting whether the recording has ended."""
        arrived, frames = self._pipeline.try_wait_for_frames(_POLL_MS)
        if not arrived and self._device.current_status() == self._stopped:
            self._status = Status(State.ENDED)
        return frames.get_depth_frame() if arrived else None

    def _from_camera(self) -> Any:
        """Return the SDK's newest depth frame, or None after noting why there is none.

        It polls, because the SDK's ways of waiting all block for 15 s when they find the camera gone.
        """
        with self._switching:
            now, state = time.monotonic(), self._status.state
            if state in (State.RUNNING, State.STALLED) and (frames := self._pipeline.poll_for_frames()):
                self._status, self._heard_at, self._checked_at = Status(State.RUNNING), now, now
                return frames.get_depth_frame()
            if state is not State.ENDED and now - self._checked_at > _RETRY_S:
                self._checked_at = now
                self._check_connection()
        time.sleep(_LIVE_POLL_S)
        return None

    def _check_connection(self) -> None:
        if self._status.state is State.UNPLUGGED:
            with suppress(SourceError):
                self._connect()
        elif not self._device.is_connected():
            self._stop()
            self._status = Status(
                State.UNPLUGGED, f"{self.name}: the camera was unplugged; waiting for it to come back"
            )
        elif time.monotonic() - self._heard_at > _STALL_S:
            self._status = Status(State.STALLED, f"{self.name}: the camera is sending no frames")

    def _frame(self, depth: Any) -> Frame[Singles]:
        if self._count == 0:
            self._first_at = time.monotonic()
        if self._origin_ms is None:  # A camera's clock may start again when it comes back.
            self._origin_ms = depth.get_timestamp() - (1000 * (time.monotonic() - self._first_at) if self._count else 0)
        self._count += 1
        metres = np.asarray(depth.get_data()) * np.float32(depth.get_units())
        return Frame(metres, self._count - 1, (depth.get_timestamp() - self._origin_ms) / 1000)
