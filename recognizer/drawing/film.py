"""What a layer shows, by time: a picture, an animation or a video."""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageSequence

from recognizer.arrays import Bytes
from recognizer.drawing.keying import Keyer
from recognizer.drawing.texture import premultiplied, reduced
from recognizer.drawing.unstacking import Unstacker
from recognizer.errors import InputError, SourceError
from recognizer.io.artwork import read_artwork
from recognizer.io.files import PathLike, open_input
from recognizer.io.folders import Suffixes
from recognizer.io.frames import checked_frame
from recognizer.io.pictures import MAX_FILE_BYTES, decode_picture, pixels_of
from recognizer.sources.video.reader import Video
from recognizer.sources.video.sound import Cue, sound_end_s, sound_of

_MAX_STILL_SIDE = 4096  # No frame shows more of a photograph, and reducing it for each would be slow.
_HASTY_MS = 10  # Browsers show an animation's frame that asks for this or less
_USUAL_MS = 100  # for this long.
_SLACK_S = 1e-3  # Timestamps are rounded. A film at the frames' own rate must not skip and hold in turn.
_MOMENT_S = 0.25  # Encoders pad sound. If that outlasts the pictures by no more, it is cut, or a loop would stutter.
_LEAP_S = 3.0  # A video gets further ahead sooner by way of a keyframe.


class _Shot(NamedTuple):
    pixels: Callable[[], Bytes]  # A shot that is skipped is never converted.
    from_s: float
    until_s: float


_Shots = Generator[_Shot]


class Film:
    """Plays a file from its start, over and over. Only the picture on show is kept. The last waits for the sound.

    `key` is the colour of a screen to take out, such as "#00b140". `alpha` says that each frame holds its own alpha as
    a grey picture, "stacked" below the colours or "side-by-side" to their right.
    """

    def __init__(self, content: PathLike | Bytes, *, key: str | None = None, alpha: str | None = None) -> None:
        if key and alpha:
            raise InputError("a film has a key or an alpha, not both")
        self._content = content
        self._cut_out = Keyer(key) if key else Unstacker(alpha) if alpha else None
        self._length_s: float | None = None  # Known once it has played through.
        self._stated_s: float | None = None  # A video's length, by its header.
        self._sound_s = 0.0  # Where its sound ends.
        self._shots = self._read(0.0)
        try:
            self._shot = next(self._shots)
            self._picture: Bytes | None = self._finished(self._shot)
        except SourceError as error:
            raise InputError(str(error)) from error
        self._is_open = True

    @property
    def is_still(self) -> bool:
        """Whether it is one picture that never changes."""
        return math.isinf(self._shot.until_s)

    @cached_property
    def has_sound(self) -> bool:
        """Whether it is a video with sound that can be decoded."""
        content = self._content
        return self._stated_s is not None and not isinstance(content, np.ndarray) and sound_of(content) is not None

    def picture_at(self, time_s: float) -> Bytes:
        """Return what is on show so long after the start, as BGR or as premultiplied BGRA."""
        time_s = (max(time_s, 0.0) + _SLACK_S) % (self._length_s or math.inf)
        is_far = self._stated_s is not None and time_s > self._shot.until_s + _LEAP_S
        is_at_hand = self._is_open or (self._picture is not None and time_s < self._shot.until_s)
        if time_s < self._shot.from_s or is_far or not is_at_hand:
            self._shots.close()
            self._shots, self._is_open = self._read(time_s), True
            self._shot, self._picture = next(self._shots), None
        while time_s >= self._shot.until_s:
            if (shot := next(self._shots, None)) is None:
                self._length_s, self._is_open = self._shot.until_s, False
                return self.picture_at(time_s % self._length_s - _SLACK_S)
            self._shot, self._picture = shot, None
        if self._picture is None:
            self._picture = self._finished(self._shot)
        return self._picture

    def cue_at(self, time_s: float) -> Cue | None:
        """Return where its sound is so long after the start, or None if it has none."""
        if isinstance(self._content, np.ndarray) or not self.has_sound:
            return None
        period_s = self._length_s or max(_held(self._stated_s or math.inf, self._sound_s), self._shot.until_s)
        return Cue(Path(self._content), time_s % period_s, period_s)

    def close(self) -> None:
        """Let go of the file, until another picture is asked for."""
        self._shots.close()
        self._is_open = False

    def shots(self) -> Generator[tuple[Bytes, float]]:
        """Yield each picture of one playing, premultiplied, and the time at which it gives way: never, for a still."""
        with closing(self._read(0.0)) as shots:
            for shot in shots:
                yield self._finished(shot), shot.until_s

    def _finished(self, shot: _Shot) -> Bytes:
        picture = premultiplied(shot.pixels())
        if math.isinf(shot.until_s):
            size = np.array(picture.shape[1::-1])
            picture = reduced(picture, size * min(_MAX_STILL_SIDE / size.max(), 1.0))
        return picture if self._cut_out is None else self._cut_out(picture)

    def _read(self, from_s: float) -> _Shots:
        """Yield the shots from one that starts no later than a time."""
        if isinstance(self._content, np.ndarray):
            yield _Shot(partial(checked_frame, self._content), 0.0, math.inf)
        elif (suffix := Path(self._content).suffix.lower()) in (*Suffixes.PICTURES, ".apng"):
            yield from _pictures(self._content)
        elif suffix in Suffixes.ARTWORK:
            yield _Shot(partial(np.asarray, read_artwork(self._content, str(self._content)).pixels), 0.0, math.inf)
        else:
            with closing(Video(self._content, overlay=True)) as video:
                if self._stated_s is None:
                    self._stated_s, self._sound_s = video.stated_s, sound_end_s(video)
                yield from _video(video, from_s, self._sound_s)


def _pictures(path: PathLike) -> _Shots:
    with open_input(path, MAX_FILE_BYTES) as stream:
        first = decode_picture(stream, str(path), alpha=True)
        with Image.open(stream) as image:
            if image.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False):
                yield from _animation(image, str(path))
                return
    yield _Shot(lambda: first, 0.0, math.inf)


def _animation(image: Image.Image, name: str) -> _Shots:
    until_s = 0.0
    try:
        for frame in ImageSequence.Iterator(image):
            picture, stated_ms = pixels_of(frame, name), frame.info.get("duration", 0)
            from_s, until_s = until_s, until_s + (stated_ms if stated_ms > _HASTY_MS else _USUAL_MS) / 1000
            yield _Shot(partial(np.asarray, picture), from_s, until_s)
    except Exception:  # Each of Pillow's decoders fails in its own way. As in a browser, what came before plays.
        if not until_s:
            raise


def _held(until_s: float, sound_s: float) -> float:
    """Return when a film ends, given when its pictures and its sound do."""
    return sound_s if sound_s > until_s + _MOMENT_S else until_s


def _video(video: Video, from_s: float, sound_s: float) -> _Shots:
    index = int(min(from_s * video.fps, (video.length or 1) - 1)) if from_s > _LEAP_S else 0
    if index:
        video.seek(index)
    while ((shown := video.read_lazily()) is None or shown.time_s > from_s) and index:  # Its rate varies.
        index //= 2
        video.seek(index)
    if shown is None:
        raise SourceError(f"{video.name}: cannot be read again")
    while shown is not None:
        following = video.read_lazily()
        until_s = _held(shown.time_s + 1 / video.fps, sound_s) if following is None else following.time_s
        yield _Shot(shown.image, shown.time_s, until_s)
        shown = following
