"""Trying a target in views that training never saw."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.geometry.camera import Camera
from recognizer.geometry.homography import transform
from recognizer.geometry.layout import Layout
from recognizer.geometry.pose import Pose
from recognizer.io.frames import to_grey
from recognizer.targets.model import Model
from recognizer.targets.rendering import draw_solid, points_on, texture_at
from recognizer.tracking.detector import Detector
from recognizer.tracking.sighting import Sighting

_VIEW = (360, 280)
_FOCAL_PX = 600
_CAMERA = Camera(_FOCAL_PX, _FOCAL_PX, _VIEW[0] / 2, _VIEW[1] / 2, *_VIEW)
_VIEWS_PER_TRIAL = 6
_HIT_PX = 5
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_SIDE = 210  # Sizes are the side, in pixels, of a square of the target's face-on area.
_MEASURED = 200  # Points of a solid, of which those count that face the camera
_WELL_SEEN = 0.6  # by this share of the best one's cosine.


class _Trials(ABC):
    """Searches for a target in true perspective views, which training with its affine views has not seen."""

    width_per_side: float

    def __init__(self, model: Model, camera: Camera | None = None) -> None:
        self._detector, self._grey = Detector([model], camera=camera), to_grey(model.picture)
        self._mask = np.full_like(self._grey, 255) if (mask := model.mask) is None else mask
        self._rng = np.random.default_rng(0)
        blotches = self._rng.integers(30, 220, (24, 32), np.uint8)
        self._clutter = cast(Bytes, cv2.resize(blotches, _VIEW, interpolation=cv2.INTER_CUBIC))
        self._noise = self._rng.normal(128, 3, _VIEW[::-1]).round().astype(np.uint8)

    def hit_rate(self, tilt_degrees: float = 20, side: float = _SIDE, covered: float = 0, gain: float = 0.75) -> float:
        hits = 0
        for frame, square_xy, true_xy in self._views(tilt_degrees, side, covered):
            blurred = cv2.GaussianBlur(frame, (0, 0), self._rng.uniform(0.5, 1.2))
            for sighting in self._detector.detect(cast(Bytes, cv2.addWeighted(blurred, gain, self._noise, 1, -128))):
                misses = self._placed(sighting, square_xy) - true_xy
                hits += math.sqrt((misses**2).sum() / max(len(misses), 1)) <= _HIT_PX
        return hits / _VIEWS_PER_TRIAL

    @abstractmethod
    def _views(self, tilt_degrees: float, side: float, covered: float) -> Iterator[tuple[Bytes, Floats, Floats]]:
        """Yield frames, each with some points of the unit square and their true places in it."""

    @abstractmethod
    def _placed(self, sighting: Sighting, square_xy: Floats) -> Floats: ...


class FlatTrials(_Trials):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._size, self.width_per_side = model.size, math.sqrt(model.print_size[0] / model.print_size[1])

    def _views(self, tilt_degrees: float, side: float, covered: float) -> Iterator[tuple[Bytes, Floats, Floats]]:
        # Reduced beforehand, to between the sizes of its long and its short way in the view.
        reduced_side = side * math.sqrt(math.cos(math.radians(tilt_degrees))) * 1.2
        source, counts = at_side(self._grey, reduced_side), at_side(self._mask, reduced_side) > 0
        height, width = source.shape
        # What counts is covered and measured. Where the mask leaves the picture out, something else shows.
        source = np.where(counts, source, cv2.resize(self._clutter[::-1], (width, height)))
        left, top, across, down = cv2.boundingRect(counts.view(np.uint8))
        box = _UNIT_SQUARE * (across, down) + (left, top)
        for view in range(_VIEWS_PER_TRIAL):
            shown = source.copy()
            hidden = np.rot90(shown[top : top + down, left : left + across], view)
            hidden[: round(covered * len(hidden))] = 128
            truth = self._homography(width, height, tilt_degrees, side)
            frame = cv2.warpPerspective(shown, truth, _VIEW, self._clutter.copy(), borderMode=cv2.BORDER_TRANSPARENT)
            yield cast(Bytes, frame), box / (width, height), transform(truth, box - 0.5)

    def _placed(self, sighting: Sighting, square_xy: Floats) -> Floats:
        return transform(sighting.homography, square_xy * self._size - 0.5)

    def _homography(self, width: int, height: int, tilt_degrees: float, side: float) -> Floats:
        axis, roll = self._rng.uniform(0, 2 * math.pi, 2)
        rotation = _tilted(tilt_degrees, axis) @ _rolled(roll)
        place = np.array([0, 0, _FOCAL_PX * math.sqrt(width * height) / side]) - rotation @ [width / 2, height / 2, 0]
        return _CAMERA.matrix @ np.column_stack([rotation[:, :2], place])


class SolidTrials(_Trials):
    """Each view starts from another side: a box's next face, or further round a label. A can tilts by nodding.

    The face-on area is that of a box's largest picture, or what shows of a label.
    """

    def __init__(self, model: Model, layout: Layout) -> None:
        super().__init__(model, _CAMERA)
        self._layout, across = layout, layout.extent[0]
        if layout.faces:
            areas = {face: math.prod(layout.face_size_m(face)) for face in layout.faces}
            regions = np.array([layout.region(face) for face in sorted(areas, key=lambda face: -areas[face])])
            middles, self._side_m = regions[:, :2] + regions[:, 2:] / 2, math.sqrt(max(areas.values()))
        else:
            width, height = layout.size_m
            reach = 0.5 if layout.is_closed else max(0.5 - across / width, 0)  # Clear of the label's ends.
            middles = np.array([(0.5 + reach * u, 0.5) for u in np.linspace(-1, 1, 2 * _VIEWS_PER_TRIAL + 1)[1::2]])
            self._side_m = math.sqrt(min(across, width) * height)
        self.width_per_side, self._middles = across / self._side_m, points_on(layout, middles)
        printed = self._rng.choice(np.argwhere(self._mask), _MEASURED)[:, ::-1]
        self._square_xy = (printed + 0.5) / self._mask.shape[::-1]
        self._xyz, axes = points_on(layout, self._square_xy)
        self._inward = axes[..., 2]
        self._grey = np.where(self._mask, self._grey, cv2.resize(self._clutter[::-1], self._mask.shape[::-1]))

    def _views(self, tilt_degrees: float, side: float, covered: float) -> Iterator[tuple[Bytes, Floats, Floats]]:
        texture, (middles, axes) = texture_at(self._grey, self._layout, side / self._side_m), self._middles
        # A long box that is seen from its end must not reach the camera.
        distance = max(_FOCAL_PX * self._side_m / side, 1.5 * max(self._layout.extent))
        for view in range(_VIEWS_PER_TRIAL):
            axis, roll = self._rng.uniform(0, 2 * math.pi, 2)
            tilt = _tilted(tilt_degrees, axis if self._layout.faces else math.pi * view)
            rotation = _rolled(roll) @ tilt @ axes[view % len(axes)].T
            pose = Pose(rotation, (0, 0, distance) - rotation @ middles[view % len(axes)])
            draw_solid(frame := self._clutter.copy(), texture, self._layout, pose, _CAMERA)
            xyz = pose.apply(self._xyz)
            facing = np.nan_to_num((self._inward @ rotation.T * xyz).sum(axis=1) / np.linalg.norm(xyz, axis=1))
            seen = facing >= min(_WELL_SEEN * facing.max(), facing.max())  # Even if all face away.
            true_xy = _CAMERA.project(xyz[seen])
            (left, top), (right, bottom) = np.clip([true_xy.min(0), true_xy.max(0)], 0, _VIEW).astype(int)
            hidden = np.rot90(frame[top:bottom, left:right], view)
            hidden[: round(covered * len(hidden))] = 128
            yield frame, self._square_xy[seen], true_xy

    def _placed(self, sighting: Sighting, square_xy: Floats) -> Floats:
        assert sighting.placement
        return sighting.placement.warp.project(square_xy)


def _tilted(degrees: float, axis: float) -> Floats:
    return cast(Floats, cv2.Rodrigues(math.radians(degrees) * np.array([math.cos(axis), math.sin(axis), 0]))[0])


def _rolled(radians: float) -> Floats:
    return cast(Floats, cv2.Rodrigues(np.array([0, 0, radians]))[0])


def at_side(picture: Bytes, side: float) -> Bytes:
    factor = side / math.sqrt(picture.shape[0] * picture.shape[1])
    return cast(Bytes, cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))
