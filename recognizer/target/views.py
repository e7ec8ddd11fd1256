"""Synthetic views: the picture under random affine maps, on clutter, with blur and noise."""

import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.target.options import TrainingOptions

_BLUR_STEPS = 4
_SLACK = 64  # A view's clutter and noise are cut from a larger sheet, at one of _SLACK**2 places.


@dataclass(frozen=True, slots=True, eq=False)
class View:
    grey: Bytes
    view_from_layer: Floats  # (2, 3)


class Layer:
    """The picture at one of the scales at which keypoints are learned, and the maker of its views."""

    def __init__(self, grey: Bytes, shrink: float, margin: int, options: TrainingOptions) -> None:
        height, width = grey.shape
        self.size = max(round(width * shrink), 1), max(round(height * shrink), 1)
        self.stride = np.array([width, height]) / self.size  # Pixels of the picture to one of the layer.
        self._margin, self._options = margin, options
        sharp = cv2.resize(grey, self.size, interpolation=cv2.INTER_AREA)
        sigmas = np.linspace(0, options.blur, _BLUR_STEPS)
        self._blurred = [cv2.GaussianBlur(sharp, (0, 0), sigma) if sigma else sharp for sigma in sigmas]

        longest = options.max_scale / math.sqrt(math.cos(math.radians(options.max_tilt_degrees)))
        side = math.ceil(math.hypot(*self.size) * longest) + 2 * margin + _SLACK + 2
        rng = np.random.default_rng(options.seed)
        self._clutter = _clutter(side, rng)
        self._noise = _tiled(np.rint(rng.normal(128, options.noise, (251, 251))).clip(0, 255).astype(np.uint8), side)

    def to_picture(self, xy: Floats) -> Floats:
        """Return (N, 2) points of the layer in pixels of the picture."""
        return cast(Floats, (xy + 0.5) * self.stride - 0.5)

    def view(self, rng: np.random.Generator) -> View:
        """Return a random view, with the whole picture at least the margin inside it."""
        linear = _any_affine(rng, self._options) if self._options.upright else _unrolled_tilt(rng, self._options)
        extent = np.abs(linear) @ self.size
        shift = self._margin + extent / 2 + rng.random(2) - linear @ (np.array(self.size) - 1) / 2
        view_from_layer = np.column_stack([linear, shift])
        width, height = (extent + 2 * self._margin + 2).astype(int)

        def cut(sheet: Bytes) -> Bytes:
            x, y = rng.integers(_SLACK, size=2)
            return sheet[y : y + height, x : x + width]

        grey = cv2.convertScaleAbs(cut(self._clutter), alpha=rng.uniform(0, 0.6), beta=rng.uniform(0, 140))
        picture = self._blurred[rng.integers(_BLUR_STEPS)]
        cv2.warpAffine(picture, view_from_layer, (width, height), grey, borderMode=cv2.BORDER_TRANSPARENT)
        cv2.addWeighted(grey, 1, cut(self._noise), 1, -128, grey)
        return View(cast(Bytes, grey), view_from_layer)


def _unrolled_tilt(rng: np.random.Generator, options: TrainingOptions) -> Floats:
    """A tilt that keeps the area. Turned tests do not see roll, so the picture lies nearly level, in a small view."""
    steepest = -math.log(math.cos(math.radians(options.max_tilt_degrees)))
    import os

    stretch = math.exp(steepest * rng.random() ** float(os.environ.get("TP", 0.7)) / 2)
    scale = math.exp(rng.uniform(math.log(options.min_scale), math.log(options.max_scale)))
    tilted = np.diag([scale * stretch, scale / stretch]) @ _rotation(rng.uniform(0, math.pi))
    roll = rng.integers(4) * math.pi / 2 + rng.uniform(-0.1, 0.1) - math.atan2(tilted[1, 0], tilted[0, 0])
    return cast(Floats, _rotation(roll) @ tilted)


def _any_affine(rng: np.random.Generator, options: TrainingOptions) -> Floats:
    roll, axis = rng.uniform(0, 2 * math.pi, 2)
    scales = np.diag(rng.uniform(options.min_scale, options.max_scale, 2))
    return cast(Floats, _rotation(roll) @ scales @ _rotation(axis))


def _rotation(angle: float) -> Floats:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _clutter(side: int, rng: np.random.Generator) -> Bytes:
    blotches = cv2.resize(rng.integers(256, size=(32, 32), dtype=np.uint8), (256, 256), interpolation=cv2.INTER_CUBIC)
    return _tiled(cast(Bytes, blotches), side)


def _tiled(tile: Bytes, side: int) -> Bytes:
    return np.pad(tile, (0, max(side - len(tile), 0)), mode="symmetric")
