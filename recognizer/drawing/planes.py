"""Arithmetic on planes: one channel of a small image each, row after row in a vector."""

import math

import numpy as np

from recognizer.arrays import Matrix, Vector
from recognizer.jit import clear, kernel, scratch, view

Plane = Vector[np.float32]
Planes = Matrix[np.float32]

CELL_PX = 4  # The side of a cell of the coarse grid, which blur and small shifts leave alone.
BOX = math.inf  # The sigma of a blur that weighs all in its reach alike.
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)  # A plain number would halve a loop's speed.
_PRECISION = 2.0**-16  # Of a median, as a share of its range: far under a grey level.


@kernel
def log_near_one(x: np.float32) -> np.float32:
    """Return a logarithm that is within 1% from 1/12 to 12, and that rises everywhere. Unlike log, it vectorises."""
    root = np.sqrt(np.sqrt(np.sqrt(x)))
    return np.float32(np.float32(16) * (root - ONE) / (root + ONE))


@kernel
def multiply(first: Plane, second: Plane, out: Plane) -> None:
    for i in range(len(out)):
        out[i] = first[i] * second[i]


@kernel
def dot(first: Plane, second: Plane) -> float:
    total = ZERO
    for i in range(len(first)):
        total += first[i] * second[i]
    return float(total)


@kernel
def median(values: Plane, weights: Plane, most: float) -> float:
    """Return the weighted median by bisection, held between 0 and `most`."""
    guess, step = np.float32(most / 2), np.float32(most / 4)
    while step > most * _PRECISION:
        balance = ZERO
        for i in range(len(values)):
            weight = weights[i]
            balance += weight if values[i] > guess else -weight
        guess += step if balance > 0 else -step
        step *= HALF
    return float(guess)


@kernel
def blur(plane: Plane, width: int, reach: int, sigma: float, out: Plane) -> None:
    """Filter by a Gaussian that is cut off `reach` pixels from its middle. The plane is mirrored at its edges."""
    height = len(plane) // width
    taps, line = scratch(reach + 1, np.float32), scratch(width + 2 * reach, np.float32)
    total = -1.0
    for k in range(reach + 1):
        taps[k] = math.exp(-0.5 * (k / sigma) ** 2)
        total += 2 * taps[k]
    for k in range(reach + 1):
        taps[k] /= total if k else 2 * total  # The middle is added from both sides.
    middle = view(line, reach, width, np.float32)
    for y in range(height):
        row = view(out, y * width, width, np.float32)
        for k in range(reach + 1):
            _add_pair(plane, _mirrored(y - k, height) * width, _mirrored(y + k, height) * width, taps[k], k, middle)
        for k in range(1, reach + 1):
            line[reach - k] = middle[_mirrored(-k, width)]
            line[reach + width - 1 + k] = middle[_mirrored(width - 1 + k, width)]
        for k in range(reach + 1):
            _add_pair(line, reach - k, reach + k, taps[k], k, row)


@kernel
def _mirrored(index: int, count: int) -> int:
    return max(min(abs(index), 2 * count - 2 - abs(index)), 0)


@kernel
def _add_pair(plane: Plane, first: int, second: int, weight: np.float32, added: int, out: Plane) -> None:
    a, b = view(plane, first, len(out), np.float32), view(plane, second, len(out), np.float32)
    for i in range(len(out)):
        out[i] = (out[i] if added else ZERO) + weight * (a[i] + b[i])


@kernel
def above(plane: Plane, level: float, out: Plane) -> None:
    """Write 1 where a plane is above a level, else 0."""
    limit = np.float32(level)
    for i in range(len(out)):
        out[i] = ONE if plane[i] > limit else ZERO


@kernel
def to_cells(plane: Plane, width: int, cells: Plane) -> None:
    """Write each cell's mean."""
    columns = width // CELL_PX
    clear(cells)
    for y in range(len(plane) // width):
        row = view(plane, y * width, (columns, CELL_PX), np.float32)
        sums = view(cells, y // CELL_PX * columns, columns, np.float32)
        for x in range(columns):
            sums[x] += (row[x, 0] + row[x, 1] + row[x, 2] + row[x, 3]) * np.float32(1 / CELL_PX**2)


@kernel
def from_cells(cells: Plane, width: int, plane: Plane) -> None:
    """Interpolate between the cells' middles."""
    columns = width // CELL_PX
    rows, line = len(cells) // columns, scratch(columns + 2, np.float32)
    for y in range(rows * CELL_PX):
        place = max((y + 0.5) / CELL_PX - 0.5, 0.0)
        top, share = int(place), np.float32(place - int(place))
        upper = view(cells, top * columns, columns, np.float32)
        lower = view(cells, min(top + 1, rows - 1) * columns, columns, np.float32)
        for x in range(columns):
            line[x + 1] = upper[x] + share * (lower[x] - upper[x])
        line[0], line[columns + 1] = line[1], line[columns]
        row = view(plane, y * width, (columns, CELL_PX), np.float32)
        for x in range(columns):
            own = line[x + 1]
            left, right = (line[x] - own) * np.float32(1 / 8), (line[x + 2] - own) * np.float32(1 / 8)
            row[x, 0], row[x, 1] = own + left + left + left, own + left
            row[x, 2], row[x, 3] = own + right, own + right + right + right


@kernel
def pixel_of(cell: int, width: int) -> int:
    """Return the index of a pixel in the middle of a cell."""
    columns = width // CELL_PX
    return (cell // columns * width + cell % columns) * CELL_PX + (width + 1) * (CELL_PX // 2)
