"""What recognizer-track tells a person."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Self

import numpy as np

from recognizer import Camera, Progress, Sighting, format_length
from recognizer.sources import Source
from recognizer_app.aliases import Bytes, ProgressCallback
from recognizer_app.cli.common import printable, progress_bar, say
from recognizer_app.loop.following import Result

_MAX_LISTED = 20  # Of more targets than this, the summary names only those that were found.


class Report:
    """A line for each picture, or for each change before a camera, or a progress bar for a video; then a summary."""

    def __init__(self, source: Source[Bytes], names: Sequence[str]) -> None:
        self._source = source
        self._seen = Counter(dict.fromkeys(names if len(names) <= _MAX_LISTED else (), 0))
        self._frames = 0
        self._camera: Camera | None = None
        self._learned = False  # Whether the tracker has changed that camera's focal length.
        self._bar = ExitStack()
        self._progress: ProgressCallback | None = None

    def __enter__(self) -> Self:
        if self._source.continuous and not self._source.live:
            self._progress = self._bar.enter_context(progress_bar(self._source.name))
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def add(self, result: Result) -> None:
        frame, sightings, camera = result.frame, result.sightings, result.camera
        if frame.path is not None:
            _show(f"{frame.path.name}: {'; '.join(map(_described, sightings)) or 'nothing found'}")
        elif self._progress is not None:
            length = self._source.length
            self._progress(Progress(f"frame {frame.index + 1}", (frame.index + 1) / length if length else 0.0))
        else:
            if self._frames == 0:
                say(f"Watching {self._source.name} at {camera.width} x {camera.height}. Ctrl-C stops.")
            by_id = {sighting.id: sighting for sighting in sightings}
            for event in result.events:
                what = _described(by_id[event.id]) if event.kind == "found" else event.name
                _show(f"{frame.time_s:7.1f} s  {event.kind} {what}")
        self._seen.update({sighting.name for sighting in sightings})
        if (last := self._camera) and self._source.continuous:
            self._learned |= (last.width, last.height) == (camera.width, camera.height) and last.fx != camera.fx
        self._camera = camera
        self._frames += 1

    def summarise(self, written: Iterable[object]) -> None:
        if self._camera is None:
            return
        if self._source.continuous or self._source.length != 1:  # A lone picture has had its line.
            if not self._seen:
                _show(f"Nothing was found in {self._frames} frames.")
            for name, count in self._seen.items():
                _show(f"{name}: found in {count} of {self._frames} frames ({100 * count // self._frames}%)")
        if self._camera.guessed:
            origin = "was estimated from the prints" if self._learned else "is a guess"
            _show(
                f"The field of view, {max(self._camera.fov_degrees):.0f} degrees, {origin}, so poses are "
                "approximate. See recognizer-calibrate."
            )
        for path in written:
            _show(f"Wrote {path}")


def _described(sighting: Sighting) -> str:
    x, y = (sighting.outline if sighting.shape else sighting.corners).mean(axis=0)
    text = f"{sighting.name} at ({x:.0f}, {y:.0f}), confidence {sighting.confidence:.2f}"
    if sighting.pose is None:
        return text
    distance = float(np.linalg.norm(sighting.pose.translation))
    return f"{text}, {format_length(distance) if sighting.units == 'm' else f'{distance:.1f} widths'} away"


def _show(line: str) -> None:
    print(printable(line), flush=True)
