"""Rectified images: a print as the frame shows it, or a picture, laid flat on a grid of cells.

Patches tell where a print is. They skip what is plain, and are too few to notice a changed word. Cells cover it all.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy import float32, float64, int16, int32, uint8, uint16
from numpy.typing import NDArray

from recognizer.arrays import Floats, Matrix, Singles, Volume
from recognizer.features.corners import smooth_into
from recognizer.features.pyramid import Pyramid, level_of, sample
from recognizer.jit import clear, kernel, scratch, view

CELLS = 256  # A cell is then about as large as a letter of a badge's name, or a card's index.
CELL_SIDES = 4, 8, 12  # In pixels of a rectified image. The largest that the frame has the detail for is taken.
_DOTS = 4  # Colour is sampled this many times along a cell's side.
DARK = 25.0  # Grey levels that are added before colours are divided, so that noise in the shadows has no hue.
NOISE = 5.5  # The square of the slope that noise and compression give to a plain cell.
FAINT = 0.06  # Detail with less than this share of a picture's mean energy is not expected to show.

Cell = np.dtype(
    [
        ("energy", float32, 2),  # The mean squared slope along x and along y.
        ("colour", float32, 3),  # The logarithms of its mean channels.
        ("rim", float32, 3),  # Likewise, but at the edge of a narrow line that runs round just inside the print.
        ("hue", np.complex64),  # Its colour without its brightness, as a point of a plane in which grey is zero.
        ("known", np.bool_),  # In the frame, facing the camera, and not masked out.
        ("detailed", np.bool_),
    ],
    align=True,
)


class Grid(NamedTuple):
    rows: int
    columns: int
    cell: int  # A cell's side in pixels.


class Rectified(NamedTuple):
    grey: Matrix[uint8]  # With a rim of one pixel, for the slopes.
    cells: Annotated[NDArray[np.void], 2, Cell]


def grid_for(width: int, height: int, side_px: float, in_view: float = 1.0) -> Grid:
    """Return the grid for a picture of this size, of which the share `in_view` is `side_px` across in the frame."""
    columns = int(math.sqrt(CELLS / in_view * width / height) + 0.5)
    fitting = [cell for cell in CELL_SIDES if cell * math.sqrt(CELLS) <= side_px]
    return Grid(int(CELLS / in_view / columns + 0.5), columns, max(fitting, default=CELL_SIDES[0]))


def rectified(source: Pyramid, mesh: Floats, grid: Grid, *, masked: bool = False) -> Rectified:
    """Return what lies under a mesh of the grid's corners. The pyramid of a stored picture is `masked`."""
    rows, columns, cell = grid
    if mesh.shape != (rows + 1, columns + 1, 2):
        raise ValueError(f"expected a mesh of {rows} x {columns} cells, got the shape {mesh.shape}")
    made = Rectified(np.empty((rows * cell + 2, columns * cell + 2), uint8), np.empty((rows, columns), Cell))
    rectify(source, mesh, masked, made)
    return made


@kernel
def rectify(source: Pyramid, mesh: Volume[float64], masked: bool, out: Rectified) -> None:
    (rows, columns), grey, cells = out.cells.shape, out.grey, out.cells
    side, area, count = (len(grey) - 2) // rows, 0.0, 1e-9
    for j in range(rows):
        for i in range(columns):
            a, b, c = mesh[j, i], mesh[j, i + 1], mesh[j + 1, i]
            x, y = (b[0] + c[0]) / 2, (b[1] + c[1]) / 2 + 0 * (a[0] + mesh[j + 1, i + 1, 0])  # Any NaN counts.
            cells[j, i].known = 0 <= x < source.width and 0 <= y < source.height
            if cells[j, i].known:
                area, count = (
                    area + math.log2(abs((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) + 1e-9),
                    count + 1,
                )
    level = int(max(min(area / count / 2 - math.log2(side), math.log2(min(source.width, source.height) / 16)), 0.0))
    _draw_grey(level_of(source, level), 1 / (1 << level), mesh, side, grey)
    _draw_colours(source, mesh, masked, cells)

    energies, mean = scratch((rows, columns, 2), float32), 0.0
    multiply_slopes(grey, grey, energies)
    for energy in view(energies, 0, energies.size, float32):
        mean += energy / cells.size
    for k in range(cells.size):
        cell, energy = cells[k // columns, k % columns], energies[k // columns, k % columns]
        cell.energy[0], cell.energy[1], cell.detailed = (
            energy[0],
            energy[1],
            energy[0] + energy[1] > 4 * (NOISE + FAINT * mean),
        )


@kernel
def multiply_slopes(a: Matrix[uint8], b: Matrix[uint8], means: Volume[float32]) -> None:
    """Fill in each cell's mean product of the two pictures' slopes, along x and along y."""
    width, side = a.shape[1] - 2, (len(a) - 2) // len(means)
    along_x, along_y = scratch(width, int32), scratch(width, int32)
    for row in range(len(means)):
        clear(along_x)
        clear(along_y)
        for y in range(row * side, (row + 1) * side):
            a0, a1, a2, b0, b1, b2 = a[y], a[y + 1], a[y + 2], b[y], b[y + 1], b[y + 2]
            for x in range(width):
                along_x[x] += int32(int16(a1[x + 2] - a1[x])) * int32(int16(b1[x + 2] - b1[x]))
                along_y[x] += int32(int16(a2[x + 1] - a0[x + 1])) * int32(int16(b2[x + 1] - b0[x + 1]))
        for column in range(means.shape[1]):
            sum_x = sum_y = 0
            for x in range(column * side, (column + 1) * side):
                sum_x, sum_y = sum_x + along_x[x], sum_y + along_y[x]
            means[row, column, 0], means[row, column, 1] = sum_x / side**2, sum_y / side**2


@kernel
def _trace(mesh: Volume[float64], y: int, side: int, zoom: tuple[float, float], xy: Singles) -> None:
    """Fill in where a row of pixels lies, with `side` of them along a cell."""
    j, down = y // side, (y % side + 0.5) / side
    for axis in range(2):
        out, end = xy[axis], zoom[axis] * (mesh[j, 0, axis] + down * (mesh[j + 1, 0, axis] - mesh[j, 0, axis]))
        for i in range(mesh.shape[1] - 1):
            start, end = (
                end,
                zoom[axis] * (mesh[j, i + 1, axis] + down * (mesh[j + 1, i + 1, axis] - mesh[j, i + 1, axis])),
            )
            first, step = float32(start + (end - start) / (2 * side)), float32((end - start) / side)
            for k in range(CELL_SIDES[-1]):  # A constant length vectorises. The next cell overwrites what is too much.
                out[i * side + k] = first + step * float32(int32(k))


@kernel
def _draw_grey(source: Matrix[uint8], zoom: float, mesh: Volume[float64], side: int, grey: Matrix[uint8]) -> None:
    """The outermost pixels are repeated from further in: in the frame they mix with what lies beside the print."""
    height, width = grey.shape
    xy, work, smoothed = (
        scratch((2, width + CELL_SIDES[-1]), float32),
        scratch(width, int32),
        scratch(grey.shape, uint16),
    )
    values = xy[0]
    for y in range(height):
        _trace(mesh, min(max(y - 1, 2), height - 5), side, (zoom, zoom), xy)
        sample(source, values[: width - 2], xy[1], work)
        row = grey[y]
        for x in range(width - 2):
            row[x + 1] = int32(values[x] + float32(0.5))
        for x in range(3):
            row[x], row[width - 1 - x] = row[3], row[width - 4]
    smooth_into(grey, False, smoothed)  # That makes a sharp picture and a camera's view of it about equally soft.
    for y in range(height):
        for x in range(width):
            grey[y, x] = (smoothed[y, x] + 128) >> 8


@kernel
def _draw_colours(source: Pyramid, mesh: Volume[float64], masked: bool, cells: NDArray[np.void]) -> None:
    (rows, columns), colour, grey = cells.shape, source.colour, level_of(source, 0)
    height, width, channels = colour.shape
    xy, sums = scratch((2, columns * _DOTS + CELL_SIDES[-1]), float32), scratch((columns, 2, 4), float32)
    zoom_x, zoom_y, green = width / source.width, height / source.height, min(channels - 1, 1)
    for y in range(rows * _DOTS):
        _trace(mesh, y, _DOTS, (1.0, 1.0), xy)
        for x in range(columns * _DOTS):
            at_x, at_y = xy[0, x] + 0.5 if xy[0, x] > 0 else 0.5, xy[1, x] + 0.5 if xy[1, x] > 0 else 0.5
            across, down = min(max(at_x * zoom_x - 0.5, 0.0), width - 1), min(max(at_y * zoom_y - 0.5, 0.0), height - 1)
            left, right = int(across), min(int(across) + 1, width - 1)
            above, below, total = colour[int(down)], colour[min(int(down) + 1, height - 1)], sums[x // _DOTS]
            on_rim = y == 1 or y == rows * _DOTS - 2 or x == 1 or x == columns * _DOTS - 2
            for k in range(3):
                top = above[left, k * green] * (left + 1 - across) + above[right, k * green] * (across - left)
                bottom = below[left, k * green] * (left + 1 - across) + below[right, k * green] * (across - left)
                value = top + (bottom - top) * (down - int(down))
                total[0, k], total[1, k] = total[0, k] + value, total[1, k] + value * on_rim
            total[0, 3], total[1, 3] = total[0, 3] + 1, total[1, 3] + on_rim
            if masked and not grey[int(min(at_y, len(grey) - 1)), int(min(at_x, grey.shape[1] - 1))] & 1:
                cells[y // _DOTS, x // _DOTS].known = False
        for i in range(columns if y % _DOTS == _DOTS - 1 else 0):
            cell, whole, rim = cells[y // _DOTS, i], sums[i, 0], sums[i, 1]
            for k in range(3):
                cell.colour[k] = math.log(whole[k] / whole[3] + DARK)
                cell.rim[k] = math.log(rim[k] / rim[3] + DARK) if rim[3] else cell.colour[k]
            first, middle, third = cell.colour[0], cell.colour[1], cell.colour[2]
            cell.hue = complex(middle - (first + third) / 2, (third - first) * math.sqrt(0.75))
            clear(sums[i])
