"""Trying a target in views that training never saw."""

import math
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.geometry.homography import transform
from recognizer.io.frames import to_grey
from recognizer.targets.model import Model
from recognizer.tracking.detector import Detector

_VIEW = (360, 280)
_FOCAL_PX = 600
_VIEWS_PER_TRIAL = 6
_HIT_PX = 5
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_SIDE = 210  # Sizes are the side, in pixels, of a square of the target's face-on area.


class Trials:
    """Searches for a target in true perspective views, which training with its affine views has not seen."""

    def __init__(self, model: Model) -> None:
        self._detector = Detector([model])
        self._size, self._grey = model.size, to_grey(model.picture)
        self._mask = np.full_like(self._grey, 255) if (mask := model.mask) is None else mask
        self._rng = np.random.default_rng(0)
        blotches = self._rng.integers(30, 220, (24, 32), np.uint8)
        self._clutter = cv2.resize(blotches, _VIEW, interpolation=cv2.INTER_CUBIC)
        self._noise = self._rng.normal(128, 3, _VIEW[::-1]).round().astype(np.uint8)

    def hit_rate(self, tilt_degrees: float = 20, side: float = _SIDE, covered: float = 0, gain: float = 0.75) -> float:
        # Reduced beforehand, to between the sizes of its long and its short way in the view.
        reduced_side = side * math.sqrt(math.cos(math.radians(tilt_degrees))) * 1.2
        source, counts = at_side(self._grey, reduced_side), at_side(self._mask, reduced_side) > 0
        height, width = source.shape
        # What counts is covered and measured. Where the mask leaves the picture out, something else shows.
        source = np.where(counts, source, cv2.resize(self._clutter[::-1], (width, height)))
        left, top, across, down = cv2.boundingRect(counts.view(np.uint8))
        box = _UNIT_SQUARE * (across, down) + (left, top)
        picture_xy = box / (width, height) * self._size - 0.5
        hits = 0
        for view in range(_VIEWS_PER_TRIAL):
            shown = source.copy()
            hidden = np.rot90(shown[top : top + down, left : left + across], view)
            hidden[: round(covered * len(hidden))] = 128
            truth = self._homography(width, height, tilt_degrees, side)
            frame = cv2.warpPerspective(shown, truth, _VIEW, self._clutter.copy(), borderMode=cv2.BORDER_TRANSPARENT)
            frame = cv2.GaussianBlur(frame, (0, 0), self._rng.uniform(0.5, 1.2))
            for sighting in self._detector.detect(cast(Bytes, cv2.addWeighted(frame, gain, self._noise, 1, -128))):
                misses = transform(sighting.homography, picture_xy) - transform(truth, box - 0.5)
                hits += math.sqrt((misses**2).sum() / 4) <= _HIT_PX
        return hits / _VIEWS_PER_TRIAL

    def _homography(self, width: int, height: int, tilt_degrees: float, side: float) -> Floats:
        axis, roll = self._rng.uniform(0, 2 * math.pi, 2)
        tilt = cv2.Rodrigues(math.radians(tilt_degrees) * np.array([math.cos(axis), math.sin(axis), 0]))[0]
        rotation = tilt @ cv2.Rodrigues(np.array([0, 0, roll]))[0]
        place = np.array([0, 0, _FOCAL_PX * math.sqrt(width * height) / side]) - rotation @ [width / 2, height / 2, 0]
        camera = np.array([[_FOCAL_PX, 0, _VIEW[0] / 2], [0, _FOCAL_PX, _VIEW[1] / 2], [0, 0, 1]])
        return cast(Floats, camera @ np.column_stack([rotation[:, :2], place]))


def at_side(picture: Bytes, side: float) -> Bytes:
    factor = side / math.sqrt(picture.shape[0] * picture.shape[1])
    return cast(Bytes, cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))
