"""Synthetic views: the picture under random affine maps, on clutter, with blur and noise."""

import cmath
import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Shorts, Singles
from recognizer.jit import kernel
from recognizer.targets.training.options import TrainingOptions

_BLUR_STEPS = 4
_FINE = 2  # Views are read, nearest pixel, from a copy that is enlarged this much: as good as bilinear, and faster.
_SHEET = 256  # Clutter and noise repeat after this many rows. A view starts at a random row and column of them.
_ONE = 1 << 16  # Positions along a row are fixed-point numbers.
_NO_HOLES = np.empty((0, 0), np.uint8)

Linear = tuple[float, float, float, float]  # A 2 x 2 matrix, row by row.


@dataclass(frozen=True, slots=True, eq=False)
class View:
    grey: Bytes
    view_from_layer: Floats  # (2, 3)
    layer_from_view: Floats


class Layer:
    """The picture at one of the scales at which keypoints are learned, and the maker of its views."""

    def __init__(
        self, grey: Bytes, shrink: float, margin: int, options: TrainingOptions, mask: Bools | None = None
    ) -> None:
        """Views show clutter wherever `mask` is false."""
        height, width = grey.shape
        self.size = max(round(width * shrink), 1), max(round(height * shrink), 1)
        self.stride = np.array([width, height]) / self.size  # Pixels of the picture to one of the layer.
        self._margin, self._options, self._mask = margin, options, mask
        sharp = self._reduced(grey if mask is None else grey * mask)
        alpha = None if mask is None else self._reduced(mask * np.uint8(255))
        self.texture = texture_of(sharp if alpha is None else cast(Bytes, cv2.divide(sharp, alpha, scale=255)), alpha)
        sigmas = np.linspace(0, options.blur, _BLUR_STEPS if options.blur else 1)
        self._enlarged = [_enlarged(sharp, sigma) for sigma in sigmas]
        self._holes = [_NO_HOLES if alpha is None else _enlarged(~alpha, sigma) for sigma in sigmas]

        longest = options.max_scale / math.sqrt(math.cos(math.radians(options.max_tilt_degrees)))
        columns = math.ceil(math.hypot(*self.size) * longest) + 2 * margin + 2 + _SHEET
        rng = np.random.default_rng(options.seed)
        blotches = rng.integers(-100, 100, (_SHEET // 8, columns // 8), np.int16)
        self._clutter = cast(Shorts, cv2.resize(blotches, (columns, _SHEET), interpolation=cv2.INTER_CUBIC))
        self._noise = np.rint(options.noise * rng.standard_normal((_SHEET, columns), np.float32)).astype(np.int16)

    def to_picture(self, xy: Floats) -> Floats:
        """Return (N, 2) points of the layer in pixels of the picture."""
        return cast(Floats, (xy + 0.5) * self.stride - 0.5)

    def within_mask(self, xy: Floats) -> Bools:
        """Return which of (N, 2) points of the layer lie where the picture counts."""
        if self._mask is None:
            return np.ones(len(xy), np.bool_)
        x, y = np.rint(self.to_picture(xy)).astype(int).clip(0, np.array(self._mask.shape[::-1]) - 1).T
        return self._mask[y, x]

    def view(self, rng: np.random.Generator) -> View:
        """Return a random view, with the whole picture at least the margin inside it."""
        shift_x, shift_y, blur, top, left, contrast, brightness, *draws = rng.random(11).tolist()
        a, b, c, d = (_any_affine if self._options.upright else _level_tilt)(self._options, *draws)
        width, height = self.size
        half_x = (abs(a) * width + abs(b) * height) / 2 + self._margin + 1
        half_y = (abs(c) * width + abs(d) * height) / 2 + self._margin + 1
        x = half_x + shift_x - 1 - (a * (width - 1) + b * (height - 1)) / 2
        y = half_y + shift_y - 1 - (c * (width - 1) + d * (height - 1)) / 2
        view_from_layer = np.array([[a, b, x], [c, d, y]])
        layer_from_view = cast(Floats, cv2.invertAffineTransform(view_from_layer))

        grey = np.empty((int(2 * half_y), int(2 * half_x)), np.uint8)
        step = int(blur * len(self._enlarged))
        corner = int(top * _SHEET), int(left * _SHEET)
        _render(
            self._enlarged[step],
            self._holes[step],
            layer_from_view,
            self._clutter,
            int(10 * contrast),
            int(255 * brightness),
            self._noise,
            corner,
            grey,
        )
        return View(grey, view_from_layer, layer_from_view)

    def _reduced(self, picture: Bytes) -> Bytes:
        return cast(Bytes, cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA))


def texture_of(grey: Bytes, alpha: Bytes | None) -> Singles:
    """Return the smaller eigenvalue of the structure tensor. What `alpha` hides has none, nor has the edge of that."""
    if alpha is None:
        return cast(Singles, cv2.cornerMinEigenVal(grey, 7))
    shown = (alpha >= 128).astype(np.float32)
    around = cv2.GaussianBlur(grey * shown, (0, 0), 3) / (cv2.GaussianBlur(shown, (0, 0), 3) + 1e-9)
    return cast(Singles, cv2.cornerMinEigenVal(np.where(shown, grey, np.rint(around).astype(np.uint8)), 7) * shown)


def _enlarged(picture: Bytes, sigma: float) -> Bytes:
    blurred = cv2.GaussianBlur(picture, (0, 0), sigma) if sigma else picture
    return cast(Bytes, cv2.resize(blurred, None, fx=_FINE, fy=_FINE))


@kernel
def _render(
    picture: Bytes,
    holes: Bytes,
    layer_from_view: Floats,
    clutter: Shorts,
    sixteenths: int,
    brightness: int,
    noise: Shorts,
    corner: tuple[int, int],
    out: Bytes,
) -> None:
    height, width = picture.shape
    pixels, clear, line = picture.reshape(-1), holes.reshape(-1), np.empty(out.shape[1], np.int16)
    step_u, step_v = int(layer_from_view[0, 0] * _FINE * _ONE), int(layer_from_view[1, 0] * _FINE * _ONE)
    for y in range(len(out)):
        sheet_row = (corner[0] + y) % _SHEET
        ground, grain, row = clutter[sheet_row, corner[1] :], noise[sheet_row, corner[1] :], out[y]
        for x in range(len(line)):
            line[x] = (np.int16(ground[x] * sixteenths) >> 4) + brightness
        u = int((layer_from_view[0, 1] * y + layer_from_view[0, 2] + 0.5) * _FINE * _ONE)
        v = int((layer_from_view[1, 1] * y + layer_from_view[1, 2] + 0.5) * _FINE * _ONE)
        first, last = _within(u, step_u, width * _ONE, 0, len(line))
        first, last = _within(v, step_v, height * _ONE, first, last)
        u, v, shown = u + first * step_u, v + first * step_v, line[first:last]
        for x in range(len(shown)):
            at = np.uint64((v >> 16) * width + (u >> 16))
            shown[x] = pixels[at] + (shown[x] * clear[at] >> 8 if len(clear) else 0)
            u, v = u + step_u, v + step_v
        for x in range(len(line)):
            row[x] = min(max(np.int16(line[x] + grain[x]), np.int16(0)), np.int16(255))


@kernel
def _within(start: int, step: int, limit: int, first: int, last: int) -> tuple[int, int]:
    """Narrow range(first, last) to the x for which 0 <= start + x * step < limit."""
    if step < 0:
        start, step = limit - 1 - start, -step
    if step == 0:
        return (first, last) if 0 <= start < limit else (0, 0)
    first = max(first, -(start // step))
    return first, max(min(last, (limit - 1 - start) // step + 1), 0)


def _level_tilt(options: TrainingOptions, tilt: float, scale: float, axis: float, roll: float) -> Linear:
    """A tilt that keeps the area. Turned tests do not see roll, so the picture lies nearly level, in a small view."""
    stretch = math.cos(math.radians(options.max_tilt_degrees)) ** (-(tilt**0.7) / 2)
    scale = options.min_scale * (options.max_scale / options.min_scale) ** scale
    level = -math.atan2(math.sin(math.pi * axis) / stretch, math.cos(math.pi * axis) * stretch)
    return _linear(level + 0.2 * (roll - 0.5), scale * stretch, scale / stretch, math.pi * axis)


def _any_affine(options: TrainingOptions, along: float, across: float, axis: float, roll: float) -> Linear:
    low, span = options.min_scale, options.max_scale - options.min_scale
    return _linear(2 * math.pi * roll, low + span * along, low + span * across, math.pi * axis)


def _linear(roll: float, along: float, across: float, axis: float) -> Linear:
    """Return R(roll) diag(along, across) R(axis)."""
    cos, sin, turn = math.cos(axis), math.sin(axis), cmath.exp(1j * roll)
    first, second = turn * complex(along * cos, across * sin), turn * complex(-along * sin, across * cos)
    return first.real, second.real, first.imag, second.imag
