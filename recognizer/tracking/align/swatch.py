"""Swatches: a print as the frame shows it, or a picture, laid flat on a grid of cells, and compared cell by cell.

Patches tell where a print is. They skip what is plain, and are too few to notice a changed word. Cells cover it all.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Complexes, Floats, Singles
from recognizer.features.looks import Pyramid
from recognizer.geometry.homography import transform
from recognizer.jit import allocating_kernel

_CELLS = 256  # A cell is then about as large as a letter of a badge's name, or a card's index.
_CELL_SIDES = (4, 8, 12)  # In pixels of a swatch. The largest that the frame has the detail for is taken.
_SOFTNESS = 0.9  # The sigma that makes a sharp picture and a camera's view of it about equally soft.
_DOTS = 4  # Colour is sampled this many times along a cell's side.
_DARK = 25.0  # Grey levels that are added before colours are divided, so that noise in the shadows has no hue.
_NOISE = 6.0  # The square of the slope that noise and compression give to a plain cell.
_FAINT = 0.06  # Detail with less than this share of a picture's mean energy is not expected to show.
_CROSSTALK = 0.15  # A small misalignment leaks about this much of an edge's energy into its other direction.
_CLEAR_CORRELATION = 0.7  # Only cells that correlate this well tell the gain.
_MAX_GAIN_DOUBT = 2.5  # It lies within this factor of the ratio of the two contrasts, even under a busy cover.
_ALIKE = 0.45  # Of a mismatch, which is 0 for the same detail and 1 for unrelated detail.
_SAME_COLOUR = 0.3  # The logarithm of a ratio, in the worst channel. Uneven light stays below it.
_HUE_AXES = np.exp(2j * np.pi * np.arange(3) / 3)


class Grid(NamedTuple):
    columns: int
    rows: int
    cell: int  # A cell's side in pixels.


def grid_for(size: tuple[int, int], side_px: float) -> Grid:
    """Return the grid for a picture of this (width, height), whose print is `side_px` across in the frame."""
    columns = round(math.sqrt(_CELLS * size[0] / size[1]))
    fitting = [cell for cell in _CELL_SIDES if cell * math.sqrt(_CELLS) <= side_px]
    return Grid(columns, round(_CELLS / columns), max(fitting, default=_CELL_SIDES[0]))


@dataclass(frozen=True, eq=False)
class Swatch:
    grid: Grid
    grey: Bytes  # With a rim of one pixel, for the slopes.
    energy: Singles  # (2, rows, columns): the mean squared slope along x and along y.
    dots: Bytes  # (rows * _DOTS, columns * _DOTS, 3)
    known: Bools  # (rows, columns): in the frame, and not masked out.

    @cached_property
    def colours(self) -> Singles:
        """The (rows, columns, 3) logarithms of the cells' mean colours."""
        return _logarithm(cast(Bytes, cv2.resize(self.dots, self.grid[:2], interpolation=cv2.INTER_AREA)))

    @cached_property
    def hues(self) -> Complexes:
        """The cells' colours without their brightness, as points of a plane in which grey is zero."""
        return cast(Complexes, self.colours @ _HUE_AXES)

    @cached_property
    def rim(self) -> Singles:
        """Likewise, but a cell at the edge has the colour of a narrow line that runs round just inside the print."""
        rim, (columns, rows, _) = self.colours.copy(), self.grid
        rim[[0, -1]] = _logarithm(self.dots[[1, -2]].reshape(2, columns, _DOTS, 3).mean(axis=2))
        rim[:, [0, -1]] = _logarithm(self.dots[:, [1, -2]].reshape(rows, _DOTS, 2, 3).mean(axis=1))
        return rim

    @cached_property
    def detailed(self) -> Bools:
        energy = self.energy[0] + self.energy[1]
        return cast(Bools, energy > 4 * (_NOISE + _FAINT * energy.mean()))


def swatch_of(
    levels: Pyramid | Sequence[Bytes], colour: Bytes, from_square: Floats, grid: Grid, mask: Bytes | None = None
) -> Swatch:
    """Return what lies where the homography `from_square` puts the unit square, in pixels of a pyramid's level 0.

    `colour` and `mask` show the same as the pyramid, at any size.
    """
    columns, rows, cell = grid
    height, width = levels[0].shape
    centres = transform(from_square, _centres(columns, rows)).reshape(rows, columns, 2)
    known = cast(Bools, ((centres >= 0) & (centres < (width, height))).all(axis=2))
    step = np.abs(np.linalg.det(from_square) / from_square[2].dot((0.5, 0.5, 1)) ** 3 / (rows * columns)) ** 0.5 / cell
    halvings = int(math.log2(max(min(step, width / 16, height / 16), 1)))

    def warped(picture: Bytes, x: float, y: float, per_cell: int, rim: int = 0) -> Bytes:
        size = columns * per_cell, rows * per_cell
        square_from_pixels = np.array([[1, 0, 0.5 - rim], [0, 1, 0.5 - rim], [0, 0, 1]]) / [[size[0]], [size[1]], [1]]
        homography = (from_square * [[x], [y], [1]]) @ square_from_pixels
        flags, rimmed = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (size[0] + 2 * rim, size[1] + 2 * rim)
        return cast(Bytes, cv2.warpPerspective(picture, homography, rimmed, None, flags, cv2.BORDER_REPLICATE))

    grey = warped(levels[halvings], 0.5**halvings, 0.5**halvings, cell, -1)
    # The outermost pixels are repeated from further in: in the frame they are mixed with what lies beside the print.
    rimmed = cv2.copyMakeBorder(grey[1:-1, 1:-1], 3, 3, 3, 3, cv2.BORDER_REPLICATE)
    grey = cast(Bytes, cv2.GaussianBlur(rimmed, (5, 5), _SOFTNESS))
    dots = warped(colour, colour.shape[1] / width, len(colour) / height, _DOTS)
    dots = dots[..., :3] if dots.ndim == 3 else np.dstack([dots] * 3)
    if mask is not None:
        counts = warped(mask, mask.shape[1] / width, len(mask) / height, _DOTS) > 127
        known &= counts.reshape(rows, _DOTS, columns, _DOTS).all(axis=(1, 3))
    energy = np.empty((2, rows, columns), np.float32)
    _multiply_slopes(grey, grey, cell, energy)
    return Swatch(grid, grey, energy, dots, known)


class Likeness:
    """How a swatch that is `seen` compares with one that is `expected`, after a gain for contrast and for colour."""

    def __init__(self, expected: Swatch, seen: Swatch) -> None:
        if expected.grid != seen.grid:
            raise ValueError(f"expected one grid, got {expected.grid} and {seen.grid}")
        self.expected, self.seen = expected, seen
        self.known = expected.known & seen.known
        products = np.empty_like(seen.energy)
        self.mismatch = np.empty(self.known.shape, np.float32)  # Of each cell's detail, from 0 to 1.
        _multiply_slopes(expected.grey, seen.grey, seen.grid.cell, products)
        self.total = _mismatch(expected.energy, seen.energy, products, self.known, self.mismatch)

    @cached_property
    def alike(self) -> Bools:
        """The cells that have the same detail, or are both plain."""
        return self.known & (self.mismatch < _ALIKE)

    @cached_property
    def detailed(self) -> Bools:
        return self.known & (self.expected.detailed | self.seen.detailed)

    @cached_property
    def fit(self) -> float:
        """The share of the cells with detail that are alike."""
        return int(np.count_nonzero(self.alike & self.detailed)) / max(int(np.count_nonzero(self.detailed)), 1)

    @cached_property
    def agrees(self) -> Bools:
        """The cells that show the picture. A plain one has to show that by its colour."""
        return self.faithful | (self.alike & self.expected.detailed)

    @cached_property
    def same_colour(self) -> Bools:
        return self._close(self.expected.colours, self.seen.colours)

    @cached_property
    def faithful(self) -> Bools:
        """The cells that have both the picture's detail and its colour."""
        return self.alike & self.same_colour

    @cached_property
    def rim_agrees(self) -> Bools:
        return self.known & self._close(self.expected.rim, self.seen.rim)

    @cached_property
    def _gains(self) -> Singles:
        ratios = (self.seen.colours - self.expected.colours)[self.alike]
        return cast(Singles, np.sort(ratios, axis=0)[len(ratios) // 2] if len(ratios) else np.zeros(3, np.float32))

    def _close(self, expected: Singles, seen: Singles) -> Bools:
        return cast(Bools, np.abs(seen - expected - self._gains).max(axis=2) < _SAME_COLOUR)


def _logarithm(colours: Bytes | Floats) -> Singles:
    return cast(Singles, np.log(colours.astype(np.float32) + np.float32(_DARK)))


@lru_cache(maxsize=32)
def _centres(columns: int, rows: int) -> Floats:
    return (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).reshape(-1, 2) + 0.5) / (columns, rows)


@allocating_kernel
def _multiply_slopes(a: Bytes, b: Bytes, cell: int, means: Singles) -> None:
    """Fill in each cell's mean product of the two pictures' slopes, along x and along y."""
    width = a.shape[1] - 2
    along_x, along_y = np.empty(width, np.int32), np.empty(width, np.int32)
    for row in range(means.shape[1]):
        for x in range(width):
            along_x[x] = along_y[x] = 0
        for y in range(row * cell, (row + 1) * cell):
            a0, a1, a2, b0, b1, b2 = a[y], a[y + 1], a[y + 2], b[y], b[y + 1], b[y + 2]
            for x in range(width):
                along_x[x] += np.int32(np.int16(a1[x + 2] - a1[x])) * np.int32(np.int16(b1[x + 2] - b1[x]))
                along_y[x] += np.int32(np.int16(a2[x + 1] - a0[x + 1])) * np.int32(np.int16(b2[x + 1] - b0[x + 1]))
        for column in range(means.shape[2]):
            sum_x = sum_y = 0
            for x in range(column * cell, (column + 1) * cell):
                sum_x, sum_y = sum_x + along_x[np.uint64(x)], sum_y + along_y[np.uint64(x)]
            means[0, row, column], means[1, row, column] = sum_x / cell**2, sum_y / cell**2


@allocating_kernel
def _mismatch(expected: Singles, seen: Singles, products: Singles, known: Bools, mismatch: Singles) -> float:
    """Fill in the squared difference of slopes over their energy, in the worse direction, and return its mean.

    Taking the directions apart is what tells two pages of text apart: their lines agree, and their letters do not.
    """
    rows, columns = mismatch.shape
    clear_product, clear_energy, all_energy, all_seen, count = 1e-3, 1e-3, 1e-3, 1e-3, 1e-9
    for j in range(rows):
        for i in range(columns):
            own, product = expected[0, j, i] + expected[1, j, i], products[0, j, i] + products[1, j, i]
            if known[j, i]:
                shown = seen[0, j, i] + seen[1, j, i]
                all_energy, all_seen, count = all_energy + own, all_seen + shown, count + 1
                if product > _CLEAR_CORRELATION * math.sqrt(own * shown):
                    clear_product, clear_energy = clear_product + product, clear_energy + own
    overall = math.sqrt(all_seen / all_energy)  # Between unrelated pictures, the few clear cells may say anything.
    gain, total = min(max(clear_product / clear_energy, overall / _MAX_GAIN_DOUBT), overall * _MAX_GAIN_DOUBT), 0.0
    floor = 2 * _NOISE + _FAINT * gain * gain * all_energy / count
    for j in range(rows):
        for i in range(columns):
            x, y = gain * gain * expected[0, j, i] + seen[0, j, i], gain * gain * expected[1, j, i] + seen[1, j, i]
            along_x = (x - 2 * gain * products[0, j, i]) / (x + _CROSSTALK * y + floor)
            along_y = (y - 2 * gain * products[1, j, i]) / (y + _CROSSTALK * x + floor)
            mismatch[j, i] = min(max(along_x, along_y), 1.0)
            total += mismatch[j, i] * known[j, i]
    return total / count
