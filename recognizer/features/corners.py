"""Smoothing a grey picture, and finding its corners.

A corner here is a peak of the absolute determinant of the Hessian: a blob or a saddle. Such peaks stay in place under
tilt and blur. Each cell of a grid keeps its own strongest, so strong clutter cannot crowd out a pale target.
All arithmetic is in 16 bits, which fills a vector register with twice the pixels that floats would.
"""

import numpy as np

from recognizer.arrays import Bytes, Ints, Matrix, Shorts, Words
from recognizer.jit import clear, kernel, scratch, shared_kernel, view

CELL = 32
MAX_PER_CELL = 8
MIN_MARGIN = 8  # The reach of the derivatives and of the search for a peak, and rows to read on into.
_MAX_SIDE = 65_535
_MIN_RESPONSE = 9  # In grey levels squared; just above what sensor noise gives.
_BYTE_PLACES = np.uint64(0x0001020304050607)  # Times a word in which one byte is 1, its top byte tells which.


def smooth(grey: Bytes, out: Words, *, box: bool = False) -> Words:
    """Fill `out` with the picture under a 5 x 5 binomial filter, or a 3 x 3 box.

    The weights are not divided out (they add up to 256, or 225), so that dark and pale pictures do not tie in a test.
    """
    if grey.ndim != 2 or out.shape != grey.shape or grey.size == 0:
        raise ValueError(f"expected two pictures of one size, got {grey.shape} and {out.shape}")
    smooth_into(grey, box, out)
    return out


def find_corners(smoothed: Words, margin: int, per_cell: int = MAX_PER_CELL) -> Ints:
    """Return the (N, 2) corners, as (x, y), that are at least `margin` pixels from every edge."""
    if (
        smoothed.ndim != 2
        or max(smoothed.shape) > _MAX_SIDE
        or margin < MIN_MARGIN
        or not 1 <= per_cell <= MAX_PER_CELL
    ):
        raise ValueError(f"cannot keep {per_cell} corners a cell, {margin} px inside a picture of {smoothed.shape}")
    height, width = smoothed.shape
    xy = np.empty(((height // CELL + 1) * (width // CELL + 1) * per_cell, 2), np.int32)
    return xy[: find_peaks(smoothed, margin, per_cell, xy)]


@shared_kernel
def smooth_into(grey: Matrix[np.uint8], box: bool, out: Matrix[np.uint16]) -> None:
    height, width = grey.shape
    line = scratch(width + 4, np.uint16)
    for y in range(height):
        a, b, c = grey[max(y - 2, 0)], grey[max(y - 1, 0)], grey[y]
        d, e, row = grey[min(y + 1, height - 1)], grey[min(y + 2, height - 1)], out[y]
        for x in range(width):
            line[x + 2] = 5 * (b[x] + c[x] + d[x]) if box else a[x] + e[x] + 4 * (b[x] + d[x]) + 6 * c[x]
        line[0] = line[1] = line[2]
        line[width + 2] = line[width + 3] = line[width + 1]
        for x in range(width):
            p, q, r = line[x + 1], line[x + 2], line[x + 3]
            row[x] = 5 * (p + q + r) if box else line[x] + line[x + 4] + 4 * (p + r) + 6 * q


@kernel
def _respond(above: Words, row: Words, below: Words, response: Shorts) -> None:
    """Fill in |Ixx Iyy - (1.2 Ixy)**2|. The weight makes up for the coarse differences, on slanted edges."""
    for x in range(len(response)):
        # Differences two pixels apart, in 64ths of a grey level.
        middle = row[x + 2] >> 1
        xx = np.int16((row[x] >> 2) + (row[x + 4] >> 2) - middle)
        yy = np.int16((above[x + 2] >> 2) + (below[x + 2] >> 2) - middle)
        xy = np.int16((above[x] >> 2) + (below[x + 4] >> 2) - (above[x + 4] >> 2) - (below[x] >> 2))
        # In 256ths, a product's high half is in whole grey levels squared. Only black on white exceeds the range.
        xx = np.int16(min(max(xx, np.int16(-8191)), np.int16(8191)) << 2)
        yy = np.int16(min(max(yy, np.int16(-8191)), np.int16(8191)) << 2)
        xy = min(max(xy, np.int16(-26_000)), np.int16(26_000))
        xy = np.int16(xy + (xy >> 2) - (xy >> 4))
        straight = np.int16(np.int32(np.int32(xx) * np.int32(yy)) >> 16)
        slanted = np.int16(np.int32(np.int32(xy) * np.int32(xy)) >> 16)
        response[x] = abs(np.int16(straight - slanted))


@shared_kernel
def find_peaks(smoothed: Matrix[np.uint16], margin: int, per_cell: int, xy: Matrix[np.int32]) -> int:
    """Rows are worked in whole cells, reading on into the next row, so that no loop ends in single pixels."""
    height, width = smoothed.shape
    columns = max(width - 2 * margin, 0)
    cells = (columns + CELL - 1) // CELL
    padded, reach = cells * CELL, (columns + 6 + CELL - 1) // CELL * CELL
    responses = scratch((8, padded + CELL), np.int16)  # A ring of rows, which stays in the first-level cache.
    tallest, least = scratch(padded + CELL, np.int16), scratch(padded, np.int16)
    eights, occupied = scratch(padded // 8, np.uint64), scratch(padded // 8 + 1, np.int32)
    is_peak = view(eights, 0, padded, np.uint8)
    for x in range(padded):
        least[x] = _MIN_RESPONSE if x < columns else 0x7FFF
    # The strongest peaks of each cell in this band of rows, as response, y and x packed into one number.
    strongest, count = scratch((cells, MAX_PER_CELL), np.int32), 0
    for y in range(margin - 3, height - margin + 3 if columns else 0):
        left, row = margin - 5, y - 3 - margin
        pixels, at = view(smoothed, 0, smoothed.size, np.uint16), y * width + left
        _respond(pixels[at - 2 * width :], pixels[at:], pixels[at + 2 * width :], responses[y & 7, :reach])
        if row < 0:
            continue

        # A peak tops a 5 x 5 square, and one more pixel along each axis. Of equal neighbours the first is the peak.
        a, b, c, d = responses[(y - 6) & 7], responses[(y - 5) & 7], responses[(y - 4) & 7], responses[(y - 3) & 7]
        e, f, g = responses[(y - 2) & 7], responses[(y - 1) & 7], responses[y & 7]
        for x in range(reach):
            tallest[x] = max(np.int16(max(b[x], c[x]) + 1), d[x], e[x], f[x])
        for x in range(padded):
            before = max(d[x + 1], d[x + 2], d[x], a[x + 3])
            around = max(tallest[x + 1], tallest[x + 2], tallest[x + 3], tallest[x + 4], tallest[x + 5])
            is_peak[x] = (d[x + 3] > before) & (d[x + 3] >= max(around, g[x + 3], d[x + 6], least[x]))

        found = 0
        for eight in range(len(eights)):  # Without branches, which would be mispredicted at every peak.
            occupied[found] = eight
            found += eights[eight] != 0
        for i in range(found):
            flags = eights[occupied[i]]
            while flags:
                lowest = flags & (~flags + np.uint64(1))
                flags ^= lowest
                x = 8 * occupied[i] + np.int64((lowest * _BYTE_PLACES) >> np.uint64(56))
                kept, peak = strongest[x // CELL], np.int32(d[x + 3] << 16 | row % CELL << 8 | x % CELL)
                for k in range(MAX_PER_CELL - 1, 0, -1):  # Sorts it in, as one vector.
                    kept[k] = max(kept[k], min(kept[k - 1], peak))
                kept[0] = max(kept[0], peak)

        if (row + 1) % CELL == 0 or y == height - margin + 2:
            for cell in range(cells):
                for peak in strongest[cell, :per_cell]:
                    xy[count, 0], xy[count, 1] = (
                        margin + cell * CELL + (peak & 255),
                        y - 3 - row % CELL + (peak >> 8 & 255),
                    )
                    count += peak > 0
            clear(strongest)
    return count
