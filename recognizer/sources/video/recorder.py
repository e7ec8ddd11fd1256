"""Writing a video."""

import math
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import av
import cv2
import numpy as np

from recognizer.arrays import Bytes
from recognizer.errors import InputError, OutputError, cause_of
from recognizer.io.files import PathLike, atomic_output, keep_unfinished
from recognizer.io.folders import Suffixes
from recognizer.io.frames import checked_frame, to_bgr
from recognizer.sources.source import DEFAULT_FPS, Source
from recognizer.sources.video.colours import Colours
from recognizer.sources.video.encoding import Encoder
from recognizer.sources.video.mixing import track_for
from recognizer.sources.video.reader import Video
from recognizer.sources.video.sound import Cue

_MAX_SIDE = 4096
_MAX_GAP_S = 1.0  # A longer pause, such as an unplugged camera, is cut down to this.
_FRAMES_OF_ROOM = 4  # The frames that the encoder still holds need less room than so many raw ones.


class Recorder:
    """Writes frames to an H.264 video, which appears under its name, complete, when the recorder is closed.

    Given the frames' `source`, the video has its sound and colours, and each frame keeps its own time. Without one,
    it is silent and runs at a steady `fps`. With `mixing`, it has sound in any case, into which each frame's `cue` is
    mixed. A `silent` one leaves out the source's. A `compact` one gives up a little quality, for a download.

    The first frame sets the size; frames of another size are fitted into it. With no frames, no file is written.

    A video that is cut short, by a full disk or by an exception that leaves its `with` block, replaces nothing. It is
    kept under a name such as `take.unfinished.mp4`, which `unfinished` and the error's message or note give.

    A camera's video is `durable`, as any other can be asked to be. It plays up to its last second even if the process
    is killed, and Ctrl-C finishes it. It is written under its own name, or under that other one if a file is there.

    Any thread may use a recorder, one at a time.
    """

    def __init__(
        self,
        path: PathLike,
        fps: float = DEFAULT_FPS,
        *,
        source: Source[Any] | None = None,
        durable: bool = False,
        mixing: bool = False,
        silent: bool = False,
        compact: bool = False,
    ) -> None:
        if Path(path).suffix.lower() not in Suffixes.RECORDINGS:
            raise OutputError(f"{path}: cannot write: a video's name must end in {', '.join(Suffixes.RECORDINGS)}")
        if not 0.01 <= fps <= 1000:
            raise InputError(f"{path}: the frame rate must be from 0.01 to 1000, got {fps}")
        self.path = Path(path)
        self.source = source  # May be changed between frames.
        self.frames = 0  # Written so far.
        self.unfinished: Path | None = None  # Where the frames are, if the video was cut short.
        self._fps, self._durable = fps, durable or (source is not None and source.live)
        self._encoder: Encoder | None = None
        self._last: Bytes | None = None
        self._mixing, self._silent, self._compact = mixing, silent, compact
        self._last_source = source
        self._cue: Cue | None = None  # What plays from the last frame on.
        self._last_s = -1 / fps  # When the last frame was taken,
        self._shown_s = -1 / fps  # and when the video shows it.
        self._start_s: float | None = None  # At a steady rate, the caller's time of the video's start.
        self._closed = False
        self._output = ExitStack()
        self._scratch = self._output.enter_context(atomic_output(path))
        self._file = self._scratch  # Where the frames go.

    @property
    def duration_s(self) -> float:
        """How long the frames so far play."""
        return self._shown_s + 1 / self._fps

    def write(self, image: Bytes, time_s: float | None = None, *, cut: bool = False, cue: Cue | None = None) -> None:
        """Add a frame. With its `time_s`, the video plays at true speed: at a steady rate, frames are held or skipped.

        `cut` says that the source was sent to another place, so that the time in between did not pass. `cue` is what
        plays from this frame on.

        When the disk is nearly full, this closes the recorder, unfinished, and raises OutputError.
        """
        if self._closed:
            raise OutputError(f"{self.path}: cannot write: the recording has ended")
        if time_s is not None and not math.isfinite(time_s):
            raise InputError(f"a frame's time must be finite, got {time_s}")
        image = checked_frame(image)
        if self.source is None or image.shape[2:] != (3,):  # At a steady rate, it may be shown again.
            image = to_bgr(image)
        image = _fitted(image, _video_size(image) if self._last is None else self._last.shape[1::-1])
        if self.source is not None:
            time_s = self._last_s + 1 / self._fps if time_s is None else time_s
            self._encode(image, 1 / self._fps if cut else self._interval_s(self.source, time_s))
            self._last_s, self._cue = time_s, cue
        elif (held := 0 if time_s is None else self._frames_behind(time_s, cut)) >= 0:
            for picture in [image if self._last is None else self._last] * held + [image]:
                self._encode(picture, 1 / self._fps)
                self._cue = _later(self._cue, 1 / self._fps)
            late_s = 0.0 if time_s is None or self._start_s is None else self._start_s + self._shown_s - time_s
            self._cue = _later(cue, late_s)
        self._last, self._last_source = image, self.source

    def close(self, *, finished: bool = True) -> None:
        """End the video and, if it is `finished`, give it its name; or raise OutputError. Closing twice is harmless."""
        if self._closed:
            return
        if self._encoder is None or not self.frames:
            self.discard()
            return
        try:
            with self._failing_cleanly():
                self._end_file(self._encoder)
                if not finished:
                    self.unfinished = self._file if self._durable else keep_unfinished(self._file, self.path)
                if not finished or self._file == self.path.resolve():
                    self._let_go()
                    return
                self._file.replace(self._scratch)
        except (KeyboardInterrupt, SystemExit, MemoryError) as error:
            self._break_off()
            self._note(error)
            raise
        self._closed = True
        self._output.close()

    def discard(self) -> None:
        """End the video, and keep nothing of it. After `close`, this does nothing."""
        if not self._closed:
            self._let_go()
            self.frames = 0
            with suppress(OSError):
                self._file.unlink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self._closed:
            return
        stopped = self._durable and isinstance(error, KeyboardInterrupt | SystemExit)
        self.close(finished=error is None or stopped)
        if error is not None:
            self._note(error)

    def _interval_s(self, source: Source[Any], time_s: float) -> float:
        """Return how long after the last frame one at `time_s` is shown."""
        if self._last is None or source is not self._last_source or time_s <= self._last_s:  # The last is a loop.
            return 1 / self._fps
        return min(time_s - self._last_s, _MAX_GAP_S) if source.live else time_s - self._last_s

    def _frames_behind(self, time_s: float, cut: bool) -> int:
        """Return how many frames must go before one at `time_s`, or -1 if it comes too early to be needed."""
        if self._start_s is None or cut:
            self._start_s = time_s - self.frames / self._fps
        behind = (time_s - self._start_s) * self._fps - self.frames
        if not -2 <= behind <= _MAX_GAP_S * self._fps:  # A pause, or the clock went back because a clip looped.
            behind = _MAX_GAP_S * self._fps if behind > 0 else 0.0
            self._start_s = time_s - (self.frames + behind) / self._fps
        return -1 if behind < -0.75 else int(behind + 0.25)  # The slack keeps jitter from holding and skipping in turn.

    def _encode(self, image: Bytes, interval_s: float) -> None:
        """Add the sound that goes with the last frame, and then this one."""
        with self._failing_cleanly():
            free = shutil.disk_usage(self._scratch.parent).free
        if free < 2**20 + _FRAMES_OF_ROOM * image.nbytes + 64 * self.frames:  # Without its index, no frame would play.
            self.close(finished=False)
            raise self._failure("the disk is full")
        with self._failing_cleanly():
            if self._encoder is None:
                self._encoder = self._start(image.shape[1], image.shape[0])
            elif self._encoder.sound is not None:
                self._encoder.sound.extend(self._shown_s + interval_s, self._heard(), self._last_s, self._cue)
            self._shown_s += interval_s
            self._encoder.add(image, self._shown_s)
        self.frames += 1

    def _start(self, width: int, height: int) -> Encoder:
        video = _video(self.source)
        colours = Colours.usual(height) if video is None else video.colours
        sound = track_for(None if self._silent else video, mixing=self._mixing)
        if self._durable:  # If the process is killed, a hidden scratch file would never be found.
            final = self.path.resolve()
            self._file = keep_unfinished(self._file, final) if final.exists() else self._file.rename(final)
        return Encoder(
            self._file, (width, height), self._fps, colours, sound, durable=self._durable, compact=self._compact
        )

    def _heard(self) -> Video | None:
        return None if self._silent else _video(self._last_source)

    def _end_file(self, encoder: Encoder) -> None:
        if encoder.sound is not None:
            video = self._heard()
            encoder.sound.extend(self.duration_s, video, self._last_s, self._cue)
            encoder.sound.finish(play_out=video is not None and video.final_time_s == self._last_s)
        encoder.finish()
        with self._file.open("rb+") as written:  # Now, as `atomic_output` deletes what it cannot flush.
            os.fsync(written.fileno())

    @contextmanager
    def _failing_cleanly(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            self._break_off()
            raise self._failure(cause_of(error)) from error

    def _break_off(self) -> None:
        """Give up a file that cannot be ended properly. Only a durable one plays."""
        if self._durable and self.frames:
            self.unfinished = self._file
            self._let_go()
        else:
            self.discard()

    def _note(self, error: BaseException) -> None:
        if self.unfinished is not None:
            error.add_note(f"The unfinished video was kept as {self.unfinished}")

    def _failure(self, cause: str) -> OutputError:
        kept = f"; the unfinished video was kept as {self.unfinished}" if self.unfinished else ""
        return OutputError(f"{self.path}: cannot write: {cause}{kept}")

    def _let_go(self) -> None:
        self._closed = True
        if self._encoder is not None:
            self._encoder.abandon()
        with suppress(_Discarded), self._output:
            raise _Discarded


class _Discarded(Exception):
    """Makes `atomic_output` leave the final path alone."""


def _later(cue: Cue | None, by_s: float) -> Cue | None:
    return cue and cue._replace(time_s=cue.time_s + by_s)


def _video(source: Source[Any] | None) -> Video | None:
    return source if isinstance(source, Video) else None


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
