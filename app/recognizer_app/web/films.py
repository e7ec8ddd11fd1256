"""Films and animations, in the one form that all phones play: H.264, with any transparency stacked below the colours.

Each is encoded afresh, so that it holds what plays and nothing else: no place, no author, and nothing trimmed off.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np

from recognizer.drawing import Film
from recognizer.sources import Recorder, open_source
from recognizer_app.aliases import Bytes

_MAX_FPS = 30  # The page draws a film once for each of the camera's frames,
_MAX_PIXELS = 1280 * 720  # and at most this large.
_MIN_PIXELS = 320 * 240  # H.264 has one colour for four pixels, which would show if a tiny animation filled a print.
_SIDES = (16, 2048)  # Phones' decoders take these, also when the height is doubled.
_SLACK_FRAMES = 0.1  # Timestamps are rounded. A film at the page's own rate must lose no frame to that.


def write_film(
    film: Film, source: Path, path: Path, report: Callable[[float], object], *, share: float, audible: bool
) -> bool:
    """Write the film of a file to an .mp4, and return whether it is stacked. `report` is told how far it has come.

    Its sides are at most a `share` of those that a whole print needs.
    """
    pixels = max(_MAX_PIXELS * share**2, _MIN_PIXELS)
    if _write(film, source, path, report, pixels, audible, stacked=False):
        return False
    return _write(film, source, path, report, pixels, audible, stacked=True)


def _write(
    film: Film, source: Path, path: Path, report: Callable[[float], object], pixels: float, audible: bool, stacked: bool
) -> bool:
    """Return False at the first transparent picture of a film that is not stacked. Any of its frames may be that."""
    with open_source(source) as original:
        own_fps = original.fps if original.continuous else _MAX_FPS
        fps = own_fps / math.ceil(own_fps / (_MAX_FPS + _SLACK_FRAMES))  # Every second or third frame is an even pace.
        with (
            Recorder(path, fps, source=original, silent=not audible, compact=True) as recorder,
            closing(film.shots()) as shots,
            ExitStack() as unfinished,
        ):
            unfinished.callback(recorder.discard)
            size = None
            for picture, time_s in _thinned(shots, fps, fps if fps < own_fps else _MAX_FPS):
                if not stacked and picture.shape[2] == 4 and picture[..., 3].min() < 255:
                    return False
                report(min(time_s * own_fps / original.length, 1.0) if original.length else 0.0)
                size = size or _size_on_page(picture, pixels)
                recorder.write(_laid_out(picture, size, stacked), time_s)
            unfinished.pop_all()
    return True


def _thinned(shots: Iterator[tuple[Bytes, float]], fps: float, max_fps: float) -> Iterator[tuple[Bytes, float]]:
    """Yield the pictures that are on show at a tick of `max_fps`, and when each starts."""
    from_s, last = 0.0, None
    for picture, until_s in shots:
        first_tick, next_tick = (math.ceil(time_s * max_fps - _SLACK_FRAMES) for time_s in (from_s, until_s))
        if first_tick < next_tick or last is None:
            yield (last := (picture, from_s))
        from_s = until_s
    final_s = from_s - 1 / fps  # A video ends one frame after its last.
    if last is not None and final_s - last[1] > (1 - _SLACK_FRAMES) / max_fps:
        yield last[0], final_s


def _size_on_page(picture: Bytes, pixels: float) -> tuple[int, int]:
    height, width = picture.shape[:2]
    scale = math.sqrt(min(max(width * height, _MIN_PIXELS), pixels) / (width * height))
    scale = min(scale, _SIDES[1] / max(width, height))
    width, height = (max(round(side * scale) // 2 * 2, _SIDES[0]) for side in (width, height))
    return width, height


def _laid_out(picture: Bytes, size: tuple[int, int], stacked: bool) -> Bytes:
    """The colours stay multiplied by their alpha, so that none seeps out from where nothing shows."""
    resized = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if len(picture) > size[1] else cv2.INTER_LINEAR)
    if not stacked:
        return np.ascontiguousarray(resized[..., :3], np.uint8)
    blue, green, red, alpha = cv2.split(resized if resized.shape[2] == 4 else cv2.cvtColor(resized, cv2.COLOR_BGR2BGRA))
    return np.vstack([cv2.merge([blue, green, red]), cv2.merge([alpha] * 3)], dtype=np.uint8)
