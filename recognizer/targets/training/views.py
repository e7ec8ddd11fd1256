"""Synthetic views: the picture under random affine maps, on clutter, with blur and noise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Ints, Matrix, Shorts, Singles, Vector, Volume, Words
from recognizer.jit import kernel
from recognizer.targets.training.options import TrainingOptions

BLUR_STEPS = 4
_MAX_WIDTH = 16_384  # Of windows side by side. The longest view that the options allow has 10,000 px.
_FINE = 2  # Views are read, nearest pixel, from a copy that is enlarged this much: as good as bilinear, and faster.
_SHEET = 256  # Clutter and noise are squares of this side, read like text: a longer row runs on into the next.
# A texel's low byte is the picture times its alpha. Its high byte is how much clutter shows, in so few bits that the
# product with the clutter fits 16.
_CLEAR_BITS = 6


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """All of a layer."""

    grey: Bytes
    view_from_layer: Floats  # (2, 3)
    layer_from_view: Floats

    def to_layer(self, xy: Ints) -> Floats:
        """Return (N, 2) points of the view in pixels of the layer."""
        return xy @ self.layer_from_view[:, :2].T + self.layer_from_view[:, 2]


class Windows:
    """Views of one size side by side, and of one blur. They can be laid around any point of any layer."""

    def __init__(self, maps: Floats, size: tuple[int, int], blur_step: int, rng: np.random.Generator) -> None:
        """The (N, 2, 3) affine `maps` take each view's pixels to offsets from the point, in pixels of the layer."""
        self.count, self.size, self.blur_step = len(maps), size, blur_step
        if self.count * size[0] > _MAX_WIDTH:
            raise ValueError(f"{self.count} views of {size[0]} px are too wide to lie side by side")
        across, down, first = maps.transpose(2, 1, 0)[..., None]
        # The offset of each column's top pixel, and of each pixel from the one above: both (2, columns).
        self.tops = (first + across * np.arange(size[0])).reshape(2, -1)
        self.steps = down.repeat(size[0]).reshape(2, -1)
        self.columns = np.concatenate([self.tops, self.steps], dtype=np.float32) * _FINE
        # The clutter's contrast in sixteenths, and its brightness.
        self.grounds = (rng.random((2, self.count)) * [[10], [255]]).astype(np.int16).repeat(size[0], axis=1)

    @staticmethod
    def tiles(count: int, side: int, blur_step: int, options: TrainingOptions, rng: np.random.Generator) -> "Windows":
        """Return random square views, each with the point within half a pixel of its middle."""
        maps = _inverse(_random_linear(count, options, rng), side // 2 - 0.5 + rng.random((count, 2)))
        return Windows(maps, (side, side), blur_step, rng)

    def distances(self) -> Floats:
        """Return how far each pixel of the views lies from the point, in pixels of the layer."""
        return cast(Floats, np.hypot(*(self.tops[:, None] + self.steps[:, None] * np.arange(self.size[1])[:, None])))


class Layer:
    """The picture at one of the scales at which keypoints are learned, and the maker of its views."""

    def __init__(
        self,
        grey: Bytes,
        shrink: float,
        margin: int,
        options: TrainingOptions,
        mask: Bools | None = None,
        overlap: int = 0,
    ) -> None:
        """Views show clutter wherever `mask` is false."""
        height, width = grey.shape
        self.size = max(round(width * shrink), 1), max(round(height * shrink), 1)
        self.stride = np.array([width, height]) / self.size  # Pixels of the picture to one of the layer.
        self._margin, self._options = margin, options
        self._counts = np.ones(grey.shape, np.bool_) if mask is None else mask.copy()
        self._counts[:, :overlap] = self._counts[:, width - overlap :] = False
        sharp = self._reduced(grey if mask is None else grey * mask)
        alpha = None if mask is None else self._reduced(mask * np.uint8(255))
        self.texture = texture_of(sharp if alpha is None else cast(Bytes, cv2.divide(sharp, alpha, scale=255)), alpha)
        self._texels = [_texels(sharp, alpha, sigma) for sigma in np.linspace(0, options.blur, BLUR_STEPS)]
        self._clutter, self._noise = _sheets(options.seed, options.noise)

    def to_picture(self, xy: Floats) -> Floats:
        """Return (N, 2) points of the layer in pixels of the picture."""
        return cast(Floats, (xy + 0.5) * self.stride - 0.5)

    def within_mask(self, xy: Floats) -> Bools:
        """Return which of (N, 2) points of the layer lie where the picture counts."""
        x, y = np.rint(self.to_picture(xy)).astype(int).clip(0, np.array(self._counts.shape[::-1]) - 1).T
        return self._counts[y, x]

    def views(self, count: int, blur_step: int, rng: np.random.Generator) -> Iterator[View]:
        """Yield random views, each with the whole picture at least the margin inside it."""
        linear, centre = _random_linear(count, self._options, rng), (np.array(self.size) - 1) / 2
        halves = np.abs(linear) @ self.size / 2 + self._margin + 1
        maps = _inverse(linear, halves + rng.random((count, 2)) - 1)
        maps[..., 2] += centre
        for size, back in zip((2 * halves).astype(int).tolist(), maps, strict=True):
            grey = self.render(Windows(back[None], size, blur_step, rng), np.zeros((1, 2)), rng)
            yield View(grey, cast(Floats, cv2.invertAffineTransform(back)), back)

    def render(self, windows: Windows, xy: Floats, rng: np.random.Generator) -> Bytes:
        """Return the windows around each of (N, 2) points in turn, all side by side."""
        texels, width = self._texels[windows.blur_step], windows.count * windows.size[0]
        grey = np.empty((windows.size[1], len(xy), width), np.uint8)
        origins = (xy.reshape(len(xy), 2) * _FINE + (_FINE / 2 + 1)).astype(np.float32, order="C")
        starts = rng.integers(_SHEET * _SHEET, size=len(xy))
        scratch = np.empty(width, np.int32), np.empty(width, np.uint16)
        scene = texels.ravel(), len(texels), texels.shape[1], self._clutter, self._noise
        _render(*scene, origins, starts, windows.columns, windows.grounds, *scratch, grey)
        return grey.reshape(len(grey), -1)

    def _reduced(self, picture: Bytes) -> Bytes:
        return cast(Bytes, cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA))


def texture_of(grey: Bytes, alpha: Bytes | None) -> Singles:
    """Return the smaller eigenvalue of the structure tensor. What `alpha` hides has none, nor has the edge of that."""
    if alpha is None:
        return cast(Singles, cv2.cornerMinEigenVal(grey, 7))
    shown = (alpha >= 128).astype(np.float32)
    around = cv2.GaussianBlur(grey * shown, (0, 0), 3) / (cv2.GaussianBlur(shown, (0, 0), 3) + 1e-9)
    return cast(Singles, cv2.cornerMinEigenVal(np.where(shown, grey, np.rint(around).astype(np.uint8)), 7) * shown)


def _texels(grey: Bytes, alpha: Bytes | None, sigma: float) -> Words:
    """Return the picture blurred and enlarged, inside a clear border of one texel."""

    def enlarged(plane: Bytes) -> Bytes:
        blurred = cv2.GaussianBlur(plane, (0, 0), sigma) if sigma else plane
        return cast(Bytes, cv2.resize(blurred, None, fx=_FINE, fy=_FINE))

    texels = np.full((_FINE * len(grey) + 2, _FINE * grey.shape[1] + 2), 256 << _CLEAR_BITS, np.uint16)
    texels[1:-1, 1:-1] = enlarged(grey)
    if alpha is not None:
        texels[1:-1, 1:-1] += (enlarged(~alpha) + np.uint16(2)) >> (8 - _CLEAR_BITS) << 8
    return texels


@lru_cache(1)
def _sheets(seed: int, noise: float) -> tuple[Shorts, Shorts]:
    """Return clutter and noise, with enough rows after the square for the widest view to start anywhere in it."""
    rng, rows = np.random.default_rng(seed), _SHEET + _MAX_WIDTH // _SHEET
    blotches = rng.integers(-100, 100, (rows // 8, _SHEET // 8), np.int16)
    clutter = cast(Shorts, cv2.resize(blotches, (_SHEET, rows), interpolation=cv2.INTER_CUBIC))
    return clutter.ravel(), np.rint(noise * rng.standard_normal(clutter.size, np.float32)).astype(np.int16)


@kernel
def _render(
    texels: Vector[np.uint16], height: int, width: int, clutter: Vector[np.int16], noise: Vector[np.int16],
    origins: Matrix[np.float32], starts: Vector[np.int64], columns: Matrix[np.float32], grounds: Matrix[np.int16],
    places: Vector[np.int32], line: Vector[np.uint16], out: Volume[np.uint8],
) -> None:  # fmt: skip
    """Only the middle loop along a row cannot be vectorised, so it does nothing but fetch."""
    right, bottom, zero = np.int32(width - 1), np.int32(height - 1), np.int32(0)
    for point in range(len(origins)):
        origin_u, origin_v = origins[point, 0], origins[point, 1]
        for y in range(len(out)):
            for x in range(len(line)):
                u = np.int32(origin_u + columns[0, x] + np.float32(y) * columns[2, x])
                v = np.int32(origin_v + columns[1, x] + np.float32(y) * columns[3, x])
                places[x] = min(max(v, zero), bottom) * width + min(max(u, zero), right)
            for x in range(len(line)):
                line[x] = texels[places[x]]
            sheet = (starts[point] + y * _SHEET) & (_SHEET * _SHEET - 1)
            for x in range(len(line)):
                ground = np.int16((np.int16(clutter[sheet + x] * grounds[0, x]) >> 4) + grounds[1, x])
                shown = np.int16(ground * (line[x] >> 8)) >> _CLEAR_BITS
                level = np.int16(shown + (line[x] & 255) + noise[sheet + x])
                out[y, point, x] = min(max(level, np.int16(0)), np.int16(255))


def _random_linear(count: int, options: TrainingOptions, rng: np.random.Generator) -> Floats:
    return (_any_affine if options.upright else _level_tilt)(options, rng.random((4, count)))


def _level_tilt(options: TrainingOptions, draws: Floats) -> Floats:
    """Tilts that keep the area. Turned tests do not see roll, so the picture lies nearly level, in a small view."""
    tilt, scale, axis, roll = draws
    stretch = math.cos(math.radians(options.max_tilt_degrees)) ** (-(tilt**0.7) / 2)
    scale = options.min_scale * (options.max_scale / options.min_scale) ** scale
    level = -np.arctan2(np.sin(np.pi * axis) / stretch, np.cos(np.pi * axis) * stretch)
    return _linear(level + 0.2 * (roll - 0.5), scale * stretch, scale / stretch, np.pi * axis)


def _any_affine(options: TrainingOptions, draws: Floats) -> Floats:
    along, across = options.min_scale + (options.max_scale - options.min_scale) * draws[:2]
    return _linear(2 * np.pi * draws[3], along, across, np.pi * draws[2])


def _linear(roll: Floats, along: Floats, across: Floats, axis: Floats) -> Floats:
    """Return the (N, 2, 2) matrices R(roll) diag(along, across) R(axis)."""
    cos, sin, turn = np.cos(axis), np.sin(axis), np.exp(1j * roll)
    first, second = turn * (along * cos + 1j * across * sin), turn * (1j * across * cos - along * sin)
    return np.array([[first.real, second.real], [first.imag, second.imag]]).transpose(2, 0, 1)


def _inverse(linear: Floats, view_xy: Floats) -> Floats:
    """Return the (N, 2, 3) inverses of the affine maps that take the origin to (N, 2) places in a view."""
    back = np.linalg.inv(linear)
    return np.concatenate([back, -back @ view_xy[..., None]], axis=2)
