"""Writing a video."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from recognizer.arrays import Bytes
from recognizer.errors import InputError, OutputError, cause_of
from recognizer.io.files import PathLike, atomic_output
from recognizer.io.folders import Suffixes
from recognizer.io.frames import checked_frame, to_bgr
from recognizer.sources.opencv_io import ffmpeg_name, silence_opencv
from recognizer.sources.source import DEFAULT_FPS

_CODEC = cv2.VideoWriter.fourcc(*"mp4v")  # MPEG-4 part 2: OpenCV's wheels do not all have an H.264 encoder.
_MAX_SIDE = 4096
_MAX_GAP_S = 1.0  # A longer pause, such as an unplugged camera, is cut down to this.


class Recorder:
    """Writes frames to a video, which appears under its name, complete, when the recorder is closed.

    The first frame sets the size; frames of another size are fitted into it. Leaving a `with` block by an exception
    keeps what was recorded. With no frames, no file is written.
    """

    def __init__(self, path: PathLike, fps: float = DEFAULT_FPS) -> None:
        if Path(path).suffix.lower() not in Suffixes.RECORDINGS:
            raise OutputError(f"{path}: cannot write: a video's name must end in {', '.join(Suffixes.RECORDINGS)}")
        if not 0.01 <= fps <= 1000:
            raise InputError(f"{path}: the frame rate must be from 0.01 to 1000, got {fps}")
        self.path = Path(path)
        self.frames = 0  # Written so far.
        self._fps = round(fps, 2 if fps < 600 else 0)  # The codec's clock has 16 bits.
        self._writer: cv2.VideoWriter | None = None
        self._last: Bytes | None = None
        self._start_s: float | None = None
        self._closed = False
        self._output = ExitStack()
        self._scratch = self._output.enter_context(atomic_output(path))

    def write(self, image: Bytes, time_s: float | None = None) -> None:
        """Add a frame. With `time_s`, frames are held or skipped so that a live source plays at its true speed.

        When the disk is nearly full, this saves the video as it is, closes the recorder and raises OutputError.
        """
        if self._closed:
            raise OutputError(f"{self.path}: cannot write: the recording has ended")
        image = to_bgr(checked_frame(image))
        image = _fitted(image, _video_size(image) if self._last is None else self._last.shape[1::-1])
        held = 0 if time_s is None else self._frames_behind(time_s)
        if held >= 0:
            for _ in range(held):
                self._encode(image if self._last is None else self._last)
            self._encode(image)
        self._last = image

    def close(self) -> None:
        """Finish the video and give it its name, or raise OutputError. Closing twice is harmless."""
        if self._closed:
            return
        self._closed = True
        try:
            with self._output:  # An exception in here discards the scratch file.
                if self._writer is not None:
                    self._writer.release()
                if self.frames == 0:
                    raise _NothingRecorded
                if not self._is_complete():
                    raise self._cause_of_failure()
        except _NothingRecorded:
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _frames_behind(self, time_s: float) -> int:
        """Return how many frames must go before one at `time_s`, or -1 if it comes too early to be needed."""
        if self._start_s is None:
            self._start_s = time_s - self.frames / self._fps
        behind = (time_s - self._start_s) * self._fps - self.frames
        if not -2 <= behind <= _MAX_GAP_S * self._fps:  # A pause, or the clock went back because a clip looped.
            behind = _MAX_GAP_S * self._fps if behind > 0 else 0.0
            self._start_s = time_s - (self.frames + behind) / self._fps
        return -1 if behind < -0.75 else int(behind + 0.25)  # The slack keeps jitter from holding and skipping in turn.

    def _encode(self, image: Bytes) -> None:
        try:
            self._stop_if_disk_is_full(image)
            if self._writer is None:
                silence_opencv()
                name, size = ffmpeg_name(self._scratch), image.shape[1::-1]
                self._writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, _CODEC, self._fps, size)
            if not self._writer.isOpened() or not self._writer.write(image):
                raise self._cause_of_failure()
        except OSError as error:
            self.frames = 0
            self.close()
            raise OutputError(f"{self.path}: cannot write: {cause_of(error)}") from error
        self.frames += 1

    def _stop_if_disk_is_full(self, image: Bytes) -> None:
        """Stop while there is room for FFmpeg's buffer and for the index, without which no frame would play."""
        if shutil.disk_usage(self._scratch.parent).free < 2**20 + image.nbytes + 64 * self.frames:
            self.close()
            saved = f"; the first {self.frames} frames were saved" if self.frames else ""
            raise OutputError(f"{self.path}: cannot write: the disk is full{saved}")

    def _is_complete(self) -> bool:
        """Return whether the last frame reads back. OpenCV reports no errors when it closes a file."""
        capture = cv2.VideoCapture(ffmpeg_name(self._scratch), cv2.CAP_FFMPEG)
        capture.set(cv2.CAP_PROP_POS_FRAMES, self.frames - 1)
        complete = capture.grab() and capture.get(cv2.CAP_PROP_POS_FRAMES) >= self.frames
        capture.release()
        return complete

    def _cause_of_failure(self) -> OSError:
        """Return why the encoder failed. OpenCV does not say, so see what the system says to one more write."""
        try:
            with self._scratch.open("ab") as scratch:
                scratch.write(bytes(2**20))
        except OSError as error:
            return error
        return OSError("the video encoder failed")


class _NothingRecorded(Exception):
    """Makes `atomic_output` leave the final path alone."""


def _video_size(image: Bytes) -> tuple[int, int]:
    """Return the (width, height) nearest to an image's that the codec takes: even, and not too large."""
    scale = min(_MAX_SIDE / max(image.shape[:2]), 1.0)
    width, height = (max(round(side * scale) // 2 * 2, 16) for side in image.shape[1::-1])
    return width, height


def _fitted(image: Bytes, size: tuple[int, ...]) -> Bytes:
    """Return an image at a (width, height), in its own proportions, between black bars."""
    width, height = size
    if 0 <= image.shape[1] - width <= 1 and 0 <= image.shape[0] - height <= 1:  # Cutting an odd row beats resampling.
        return image[:height, :width]
    scale = min(width / image.shape[1], height / image.shape[0])
    w, h = (max(round(side * scale), 1) for side in image.shape[1::-1])
    left, top = (width - w) // 2, (height - h) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[top : top + h, left : left + w] = cv2.resize(image, (w, h), interpolation=cv2.INTER_AREA)
    return canvas
