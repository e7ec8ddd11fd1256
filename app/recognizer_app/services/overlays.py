"""What is drawn over a frame."""

from collections.abc import Collection, Sequence
from typing import cast

import cv2
import numpy as np

from recognizer import Model, Sighting
from recognizer.drawing import Canvas
from recognizer_app.aliases import Bools, Bytes, Floats

_COVERED, _CORNER = (110, 230, 60), (40, 190, 255)


class Overlays:
    """Draws the chosen overlays for sightings of `models`."""

    def __init__(self) -> None:
        self.picture: Bytes | None = None  # The user's own, to lay on each target.
        self._models: dict[str, Model] = {}
        self._thumbnails: dict[str, Bytes] = {}

    def set_models(self, models: Sequence[Model]) -> None:
        self._models, self._thumbnails = {model.name: model for model in models}, {}

    def draw(self, canvas: Canvas, sightings: Sequence[Sighting], chosen: Collection[str]) -> None:
        for sighting in sightings:
            if "picture" in chosen and self.picture is not None:
                canvas.picture(sighting, self.picture)
            if "matches" in chosen:
                canvas.matches(sighting, self._thumbnail(sighting.name), self._models[sighting.name].size)
            if "outline" in chosen:
                canvas.outline(sighting)
            if "cube" in chosen:
                canvas.cube(sighting)
            if "axes" in chosen:
                canvas.axes(sighting)

    def _thumbnail(self, name: str) -> Bytes:
        if name not in self._thumbnails:  # Decoding and reducing it for each frame would cost more than tracking.
            self._thumbnails[name] = reduced(self._models[name].picture, 270)
        return self._thumbnails[name]


def with_coverage(frame: Bytes, coverage: Bools, corners: Floats) -> Bytes:
    """Return a frame with the board's corners marked, and tinted where a calibration has seen the board."""
    height, width = frame.shape[:2]
    covered = cv2.resize(coverage.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)
    tinted = cv2.transform(frame, np.column_stack([0.75 * np.eye(3), 0.25 * np.array(_COVERED)]))
    marked = cv2.copyTo(tinted, covered, frame.copy())
    for corner in corners.round().astype(int).tolist():
        cv2.circle(marked, corner, max(2, height // 160), _CORNER, cv2.FILLED, cv2.LINE_AA)
    return cast(Bytes, marked)


def reduced(picture: Bytes, max_side: int) -> Bytes:
    """Return a picture with no side over `max_side`: itself, if it is small enough."""
    scale = max_side / max(picture.shape[:2])
    if scale >= 1:
        return picture
    size = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
    return cast(Bytes, cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
