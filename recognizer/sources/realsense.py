"""Intel RealSense cameras and their recordings, through the optional pyrealsense2."""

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
_STALL_S = 3.0


class RealSense(Source[Singles]):
    """Depth in metres from a recording, from the camera with a serial number, or else from the first camera."""

    def __init__(self, *, serial: str = "", recording: Path | None = None) -> None:
        self.name = str(recording or f"RealSense {serial}".strip())
        self.live = recording is None
        self._serial, self._recording = serial, recording
        self._start()

    def read(self, timeout_s: float | None = None) -> Frame[Singles] | None:
        deadline = time.monotonic() + (timeout_s if self.live and timeout_s is not None else float("inf"))
        while self._status.state is not State.ENDED:
            try:
                if depth := self._wait():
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
        super().close()
        with suppress(RuntimeError):  # It has stopped already, or is unplugged.
            self._pipeline.stop()

    def _start(self) -> None:
        try:
            import pyrealsense2 as rs
        except ImportError as error:
            hint = 'needs the realsense extra: pip install ".[realsense]"'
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
            self._playback = None if self.live else profile.get_device().as_playback()
            if self._playback is not None:
                self._playback.set_real_time(False)  # Before the start, or it drops frames that are not read in time.
            self._pipeline.start(config)
            stream = profile.get_stream(rs.stream.depth).as_video_stream_profile()
            lens = stream.get_intrinsics()
        except RuntimeError as error:
            raise SourceError(f"{self.name}: cannot open: {cause_of(error)}") from error
        self._stopped = rs.playback_status.stopped
        self.camera, self.fps = Camera(lens.fx, lens.fy, lens.ppx, lens.ppy, lens.width, lens.height), stream.fps()
        self._status, self._count, self._first_ms, self._heard_at = Status(State.RUNNING), 0, 0.0, time.monotonic()

    def _wait(self) -> Any:
        """Return the SDK's next depth frame, or None after noting why there is none."""
        arrived, frames = self._pipeline.try_wait_for_frames(_POLL_MS)
        if self._status.state is State.ENDED:
            return None
        if arrived:
            self._status, self._heard_at = Status(State.RUNNING), time.monotonic()
            return frames.get_depth_frame()
        if self._playback is not None and self._playback.current_status() == self._stopped:
            self._status = Status(State.ENDED)
        elif self.live and time.monotonic() - self._heard_at > _STALL_S:
            self._status = Status(State.STALLED, f"{self.name}: the camera is sending no frames")
        return None

    def _frame(self, depth: Any) -> Frame[Singles]:
        if self._count == 0:
            self._first_ms = depth.get_timestamp()
        self._count += 1
        metres = np.asarray(depth.get_data()) * np.float32(depth.get_units())
        return Frame(metres, self._count - 1, (depth.get_timestamp() - self._first_ms) / 1000)
