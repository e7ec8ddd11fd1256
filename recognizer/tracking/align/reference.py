"""A target as alignment needs it: its picture at every scale, and the places in it that are worth aligning."""

import math
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats, Singles
from recognizer.features.looks import Pyramid
from recognizer.targets.model import Model
from recognizer.tracking.align.patches import mark_known
from recognizer.tracking.align.swatch import Grid, Swatch, swatch_of

_CELL = 8  # Each cell of this many pixels a side has at most one anchor.
_MIN_TEXTURE = 1.5e-4  # Below this smaller eigenvalue of the structure tensor, sensor noise outweighs the picture.
_MIN_LEVEL_SIDE = 8
_TWO_TONES = 0.8  # The share of the variance that two greys explain. Photographs have about 0.7, and print 0.9.
_PAPER_SHARE, _PAPER_SPREAD = 0.48, 20  # One of the two is half of the picture or more, within so many grey levels.
_COLOUR_SIDE = 112  # Colour is only compared cell by cell, so a small copy will do.

HALF_TURN = np.array([[-1.0, 0, 1], [0, -1, 1], [0, 0, 1]])  # Of the unit square.


class Reference:
    """Its pixels are those of the model's stored picture, which are what the tracking package works in."""

    def __init__(self, model: Model) -> None:
        self.model = model
        picture = model.picture
        pyramid = Pyramid(picture)
        self.size = pyramid.size
        self.side = math.sqrt(self.size[0] * self.size[1])
        self.levels = [pyramid[level] for level in range(int(math.log2(min(self.size) / _MIN_LEVEL_SIDE)) + 1)]
        self._mask = model.mask
        for level in self.levels:
            mark_known(level, self._mask)
        self.corners: Floats = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * self.size - 0.5
        self.shrink: Floats = np.array(self.size) / model.size
        self.from_picture = _scaling(self.shrink, (self.shrink - 1) / 2)
        self.to_picture = _scaling(1 / self.shrink, (1 / self.shrink - 1) / 2)
        self.from_square = _scaling(np.array(self.size), np.full(2, -0.5))
        self.to_square = _scaling(1 / np.array(self.size), 0.5 / np.array(self.size))
        # The plane of the poses, with its origin at the target's centre.
        self.plane_size = model.print_size
        pitch = np.array(self.plane_size) / self.size
        self.to_plane = _scaling(pitch, (pitch - self.plane_size) / 2)
        step = max(round(self.side / _COLOUR_SIDE), 1)
        self._colour = cast(Bytes, cv2.resize(picture, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA))
        self._anchors: dict[int, Singles] = {}
        self._swatches: dict[tuple[Grid, bool], Swatch] = {}

    @cached_property
    def two_toned(self) -> bool:
        """Whether it is ink on paper, as codes and texts are. Each small part of those has twins in every other."""
        grey = self.levels[0][::3, ::3]
        if np.mean(np.abs(grey - np.median(grey)) < _PAPER_SPREAD) < _PAPER_SHARE:
            return False
        light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
        return bool(np.cov(grey.ravel(), light.ravel())[0, 1] ** 2 > _TWO_TONES * grey.var() * light.var())

    def anchors(self, level: int) -> Singles:
        """Return the (N, 2) anchors of a level, in pixels of level 0."""
        if level not in self._anchors:
            self._anchors[level] = _anchors(self.levels[level]) * np.float32(1 << level)
        return self._anchors[level]

    def swatch(self, grid: Grid, turned: bool = False) -> Swatch:
        """Return the whole picture on a grid, as it is or upside down."""
        if (grid, turned) not in self._swatches:
            from_square = self.from_square @ HALF_TURN if turned else self.from_square
            self._swatches[grid, turned] = self.swatch_at(from_square, grid)
        return self._swatches[grid, turned]

    def swatch_at(self, from_square: Floats, grid: Grid) -> Swatch:
        return swatch_of(self.levels, self._colour, from_square, grid, self._mask)


def _scaling(factors: Floats, shifts: Floats) -> Floats:
    return np.array([[factors[0], 0, shifts[0]], [0, factors[1], shifts[1]], [0, 0, 1]])


def _anchors(grey: Bytes) -> Singles:
    """Return textured places, in such an order that the first few within any region are spread over it."""
    texture = cv2.cornerMinEigenVal(grey, 7) * cv2.erode(grey & 1, np.ones((3, 3), np.uint8))
    rows, columns = len(grey) // _CELL, grey.shape[1] // _CELL
    top, left = len(grey) % _CELL // 2, grey.shape[1] % _CELL // 2
    blocks = texture[top : top + rows * _CELL, left : left + columns * _CELL].reshape(rows, _CELL, columns, _CELL)
    cells = blocks[:, 1:-1, :, 1:-1].swapaxes(1, 2).reshape(rows * columns, -1)  # The rims keep neighbours apart.
    strength = cells.max(axis=1)
    order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength > _MIN_TEXTURE)]
    row, column = np.divmod(order, columns)
    y, x = np.divmod(cells.argmax(axis=1)[order], _CELL - 2)

    # An anchor ranks by the largest block of cells in which it is the strongest. Equals come in a scattered order.
    rank = np.zeros(len(order))
    for halvings in range(1, max(rows, columns).bit_length() + 1):
        rank[np.unique((row >> halvings) * columns + (column >> halvings), return_index=True)[1]] = halvings
    scatter = (row * 0.7548777 + column * 0.5698403) % 1
    xy = np.column_stack([left + column * _CELL + x + 1, top + row * _CELL + y + 1])
    return cast(Singles, xy[np.argsort(scatter - rank, kind="stable")].astype(np.float32))
