"""Video files."""

import re
from typing import cast

import cv2

from recognizer.arrays import Bytes
from recognizer.errors import SourceError, cause_of
from recognizer.io.files import PathLike, open_input
from recognizer.sources.opencv_io import ffmpeg_name, silence_opencv
from recognizer.sources.source import DEFAULT_FPS, Frame, Source, State, Status

_MAX_BYTES = 10**13
# MP4 and QuickTime, AVI, Matroska and WebM. In a file with no index, such as a transport stream, OpenCV's seek lands
# on the wrong frame and reports success, so those are decoded from the start.
_INDEXED = re.compile(rb"....ftyp|RIFF|\x1a\x45\xdf\xa3", re.DOTALL)
_TEXT_CODEC = cv2.VideoWriter.fourcc(*"ansi")  # FFmpeg would play a .txt file as a scrolling terminal.


class Video(Source[Bytes]):
    """Every frame of a video, upright, with the file's own timestamps."""

    def __init__(self, path: PathLike) -> None:
        self.name = str(path)
        with open_input(path, _MAX_BYTES) as file:  # OpenCV does not say why it cannot open a file.
            self._indexed = bool(_INDEXED.match(file.read(8)))
        try:
            self._path = ffmpeg_name(path)
        except OSError as error:
            raise SourceError(f"{path}: {cause_of(error)}") from error
        self._capture = _opened(self._path)
        fps, count = self._capture.get(cv2.CAP_PROP_FPS), self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.fps = fps if 0.01 <= fps <= 1000 else DEFAULT_FPS
        self.length = int(count) if 0 < count < 2**31 else None
        self._next = 0
        self._last_time_s: float | None = None
        self._ahead = self._decode()  # So that a file with no frames fails here.
        if self._ahead is None or self._capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
            self.close()
            raise SourceError(f"{path}: is not a video that can be decoded, or is damaged")

    def read(self, timeout_s: float | None = None) -> Frame[Bytes] | None:
        frame, self._ahead = self._ahead or self._decode(), None
        if frame is None and self._status.state is State.RUNNING:
            self._reach_end()
        return frame

    def seek(self, index: int) -> None:
        self._status = Status(State.RUNNING)
        self._next, self._ahead, self._last_time_s = max(index, 0), None, None
        if self._indexed and self._next > 0:
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, self._next)
            return
        self._capture.release()
        self._capture = _opened(self._path)
        for _ in range(self._next):
            if not self._capture.grab():
                break

    def close(self) -> None:
        self._ahead = None
        self._capture.release()
        super().close()

    def _decode(self) -> Frame[Bytes] | None:
        decoded, image = self._capture.read()
        if not decoded:
            return None
        time_s = max(self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 0.0) or self._next / self.fps  # Raw streams: 0.
        if self._last_time_s is not None and time_s <= self._last_time_s:  # As where two streams were joined.
            time_s = self._last_time_s + 1 / self.fps
        self._last_time_s = time_s
        self._next += 1
        return Frame(cast(Bytes, image), self._next - 1, time_s)

    def _reach_end(self) -> None:
        """Note the true length. Falling well short is only a warning, as a sound track can outlast the pictures."""
        message = ""
        if self._last_time_s is not None:  # Otherwise a seek went past the end, which proves nothing.
            stated_s = (self.length or 0) / self.fps
            if self._last_time_s + 1 / self.fps < 0.9 * stated_s - 0.2:
                message = f"{self.name}: ends at {self._last_time_s:.1f} s of {stated_s:.1f} s; it may be damaged"
            self.length = self._next
        self._status = Status(State.ENDED, message)


def _opened(name: str) -> cv2.VideoCapture:
    silence_opencv()
    capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # The default differs between OpenCV's releases.
    return capture
