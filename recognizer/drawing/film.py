"""What an overlay shows, by time: a picture, an animation or a video."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from recognizer.arrays import Bytes
from recognizer.drawing.texture import premultiplied, reduced
from recognizer.errors import InputError, SourceError
from recognizer.io.artwork import read_artwork
from recognizer.io.files import PathLike, open_input
from recognizer.io.folders import Suffixes
from recognizer.io.frames import checked_frame
from recognizer.io.pictures import MAX_FILE_BYTES, decode_picture, pixels_of
from recognizer.sources.video.reader import Video

_Shots = Generator[tuple[Bytes, float]]  # Each picture, and the time at which it gives way to the next.

_MAX_STILL_SIDE = 4096  # No frame shows more of a photograph, and reducing it for each would be slow.
_HASTY_MS = 10  # Browsers show an animation's frame that asks for this or less
_USUAL_MS = 100  # for this long.
_SLACK_S = 1e-3  # Timestamps are rounded. A film at the frames' own rate must not skip and hold in turn.


class Film:
    """Plays a file from its start, over and over. Only the picture on show is kept, so going back starts it again."""

    def __init__(self, content: PathLike | Bytes) -> None:
        self._content = content
        self._length_s: float | None = None  # Known once it has played through.
        self._shots = self.shots()
        self._from_s = 0.0
        try:
            self._picture, self._until_s = next(self._shots)
        except SourceError as error:
            raise InputError(str(error)) from error

    def picture_at(self, time_s: float) -> Bytes:
        """Return what is on show so long after the start, as BGR or as BGRA."""
        time_s = max(time_s, 0.0) + _SLACK_S
        if self._length_s is not None:
            time_s %= self._length_s
        if time_s < self._from_s:
            self._shots.close()
            self._shots, self._until_s = self.shots(), 0.0
        while time_s >= self._until_s:
            if (shot := next(self._shots, None)) is None:
                self._length_s = self._until_s
                return self.picture_at(time_s % self._length_s - _SLACK_S)
            self._from_s, (self._picture, self._until_s) = self._until_s, shot
        return self._picture

    def close(self) -> None:
        """Let go of the file, until a picture is next asked for."""
        self._shots.close()
        self._from_s = np.inf

    def shots(self) -> _Shots:
        """Yield each picture of one playing, premultiplied, and the time at which it gives way: never, for a still."""
        if isinstance(self._content, np.ndarray):
            return _still(checked_frame(self._content))
        suffix = Path(self._content).suffix.lower()
        if suffix in (*Suffixes.PICTURES, ".apng"):
            return _pictures(self._content)
        if suffix in Suffixes.ARTWORK:
            return _still(read_artwork(self._content, str(self._content)).pixels)
        return _video(self._content)


def _still(picture: Bytes) -> _Shots:
    size = np.array(picture.shape[1::-1])
    yield reduced(premultiplied(picture), size * min(_MAX_STILL_SIDE / size.max(), 1.0)), np.inf


def _pictures(path: PathLike) -> _Shots:
    with open_input(path, MAX_FILE_BYTES) as stream:
        first = decode_picture(stream, str(path), alpha=True)
        with Image.open(stream) as image:
            if image.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False):
                yield from _animation(image, str(path))
                return
    yield from _still(first)


def _animation(image: Image.Image, name: str) -> _Shots:
    until_s = 0.0
    try:
        for frame in ImageSequence.Iterator(image):
            picture, stated_ms = pixels_of(frame, name), frame.info.get("duration", 0)
            until_s += (stated_ms if stated_ms > _HASTY_MS else _USUAL_MS) / 1000
            yield premultiplied(picture), until_s
    except Exception:  # Each of Pillow's decoders fails in its own way. As in a browser, what came before plays.
        if not until_s:
            raise


def _video(path: PathLike) -> _Shots:
    with closing(Video(path, overlay=True)) as video:
        shown = video.read()
        while shown is not None:
            following = video.read()
            yield premultiplied(shown.image), shown.time_s + 1 / video.fps if following is None else following.time_s
            shown = following
