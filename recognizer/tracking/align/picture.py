"""A stored picture as alignment reads it: at every scale, with its mask, and with the points worth a patch."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, int16, int32, uint8

from recognizer.arrays import Bytes, Matrix, Vector, Volume
from recognizer.features.pyramid import MAX_LEVELS, Pyramid, level_of, pyramid_of
from recognizer.jit import kernel, scratch, view

ANCHOR_CELL = 8  # Each cell of this many pixels a side has at most one anchor. No level is smaller than a cell.
COLOUR_SIDE = 112  # Colour is only compared cell by cell, so a small copy will do.
_MIN_TEXTURE = (
    7600  # Below this smaller eigenvalue of the structure tensor, a slope of 1.5, noise outweighs the picture.
)


class Picture(NamedTuple):
    """In its pyramid, each pixel's lowest bit says whether it counts, so that a mask costs no second fetch."""

    pyramid: Pyramid
    anchors: Matrix[int16]  # (N, 2) of all levels, each in its own pixels. They are found when first asked for.
    spans: Matrix[int32]  # (levels, 2) the first of a level's anchors, and the end; zeros until then


def picture_of(colour: Bytes, mask: Bytes | None) -> Picture:
    full, (height, width) = pyramid_of(colour), colour.shape[:2]
    step = max(int(math.sqrt(width * height) / COLOUR_SIDE + 0.5), 1)
    small = np.empty((max(height // step, 1), max(width // step, 1), 3), uint8)
    levels = prepare(full, np.empty((0, 0), uint8) if mask is None else mask, small)
    anchors = np.empty((len(full.pixels) // ANCHOR_CELL**2 + 2, 2), int16)
    return Picture(full._replace(colour=small), anchors, np.zeros((levels, 2), int32))


@kernel
def prepare(pyramid: Pyramid, mask: Matrix[uint8], small: Volume[uint8]) -> int:
    """Make every level, mark what counts, and fill in the small copy. Return how many levels are of use."""
    level_of(pyramid, MAX_LEVELS - 1)
    for level in range(MAX_LEVELS):
        grey, reach = level_of(pyramid, level), 1 << level >> 1
        for y in range(len(grey)):
            for x in range(grey.shape[1]):
                grey[y, x] |= 1
        for y in range(len(grey) if mask.size else 0):
            top, bottom = mask[max((y << level) - reach, 0)], mask[min((y << level) + reach, len(mask) - 1)]
            for x in range(grey.shape[1]):
                left, right = max((x << level) - reach, 0), min((x << level) + reach, len(top) - 1)
                grey[y, x] ^= min(top[left], top[right], bottom[left], bottom[right]) == 0
    (rows, columns, _), colour = small.shape, pyramid.colour
    for k in range(rows * columns):
        j, i, first, green, third, count = k // columns, k % columns, 0, 0, 0, 0
        for y in range(j * pyramid.height // rows, (j + 1) * pyramid.height // rows):
            for x in range(i * pyramid.width // columns, (i + 1) * pyramid.width // columns):
                first, green, third = first + colour[y, x, 0], green + colour[y, x, 1], third + colour[y, x, 2]
                count += 1
        small[j, i, 0], small[j, i, 1], small[j, i, 2] = first / count + 0.5, green / count + 0.5, third / count + 0.5
    return max(int(math.log2(min(pyramid.width, pyramid.height) / ANCHOR_CELL)), 0) + 1


@kernel
def anchors_of(picture: Picture, level: int) -> Matrix[int16]:
    """Return textured points, in such an order that the first few within any region are spread over it."""
    spans = picture.spans
    if spans[level, 0] == 0:
        spans[level, 0] = 1
        for other in range(len(spans)):
            spans[level, 0] = max(spans[level, 0], spans[other, 1])
        spans[level, 1] = spans[level, 0] + _find_anchors(
            level_of(picture.pyramid, level), picture.anchors[spans[level, 0] :]
        )
    return picture.anchors[spans[level, 0] : spans[level, 1]]


@kernel
def _find_anchors(grey: Matrix[uint8], anchors: Matrix[int16]) -> int:
    """An anchor ranks by the largest block of cells in which it is the strongest. Equals come in a scattered order."""
    rows, columns = len(grey) // ANCHOR_CELL, grey.shape[1] // ANCHOR_CELL
    strengths, spots, taken = (
        scratch(rows * columns, float32),
        scratch((rows * columns, 2), int16),
        scratch(rows * columns, uint8),
    )
    _strongest_in_cells(grey, strengths, spots)
    count = 0
    for halvings in range(int(math.log2(max(rows, columns, 1))) + 1, -1, -1):
        side = 1 << halvings
        across = (columns + side - 1) >> halvings
        blocks = across * ((rows + side - 1) >> halvings)
        period = 2 << int(math.log2(max(blocks, 1)))
        for turn in range(period):
            block, best = turn * (int(0.618 * period) | 1) & (period - 1), 0  # An odd step reaches every block.
            top, left, most = block // max(across, 1) * side, block % max(across, 1) * side, float32(_MIN_TEXTURE)
            for row in range(top, min(top + side, rows) if block < blocks else 0):
                for cell in range(row * columns + left, row * columns + min(left + side, columns)):
                    if strengths[cell] > most:
                        best, most = cell, strengths[cell]
            if most > _MIN_TEXTURE and not taken[best]:
                anchors[count, 0], anchors[count, 1], taken[best] = spots[best, 0], spots[best, 1], 1
                count += 1
    return count


@kernel
def _strongest_in_cells(grey: Matrix[uint8], strengths: Vector[float32], spots: Matrix[int16]) -> None:
    """Find each cell's peak of Shi and Tomasi's measure, over 7 x 7 pixels. Their rims keep neighbours apart."""
    height, width = grey.shape
    rows, columns, top, left = (
        height // ANCHOR_CELL,
        width // ANCHOR_CELL,
        height % ANCHOR_CELL // 2,
        width % ANCHOR_CELL // 2,
    )
    sums, tensor = scratch((3, width + 8), int32), scratch((3, width), float32)
    for y in range(-3, top + rows * ANCHOR_CELL):
        _add_slopes(grey, y + 3, 1, sums)
        _add_slopes(grey, y - 4, -1, sums)
        if y < top or not 0 < (y - top) % ANCHOR_CELL < ANCHOR_CELL - 1:
            continue
        for k in range(3):
            s, out = sums[k], tensor[k]
            for x in range(width):
                out[x] = int32(s[x] + s[x + 1] + s[x + 2] + s[x + 3] + s[x + 4] + s[x + 5] + s[x + 6])
        xx, xy, yy, half = tensor[0], tensor[1], tensor[2], float32(0.5)
        for x in range(width):
            gap = (xx[x] - yy[x]) * half
            xx[x] = ((xx[x] + yy[x]) * half - math.sqrt(gap * gap + xy[x] * xy[x])) * float32(int32(grey[y, x] & 1))
        for column in range(columns):
            cell = (y - top) // ANCHOR_CELL * columns + column
            for x in range(left + column * ANCHOR_CELL + 1, left + (column + 1) * ANCHOR_CELL - 1):
                if xx[x] > strengths[cell]:
                    strengths[cell], spots[cell, 0], spots[cell, 1] = xx[x], x, y


@kernel
def _add_slopes(grey: Matrix[uint8], y: int, sign: int, sums: Matrix[int32]) -> None:
    """Add the products of a row's Sobel slopes to the sums of its columns, which start three before the picture."""
    if not 0 < y < len(grey) - 1:
        return
    a, b, c, width = grey[y - 1], grey[y], grey[y + 1], grey.shape[1]
    along, down = scratch(width, int32), scratch(width, int32)
    for x in range(width - 2):
        along[x] = a[x + 2] + 2 * b[x + 2] + c[x + 2] - a[x] - 2 * b[x] - c[x]
        down[x] = c[x] + 2 * c[x + 1] + c[x + 2] - a[x] - 2 * a[x + 1] - a[x + 2]
    for k in range(3):
        first, second, out = (
            along if k < 2 else down,
            along if k < 1 else down,
            view(sums, k * (width + 8) + 4, width, int32),
        )
        for x in range(width):
            out[x] += int32(sign) * first[x] * second[x]
