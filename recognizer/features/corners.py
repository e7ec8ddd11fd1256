"""Smoothing a grey picture, and finding its corners.

A corner here is a peak of the absolute determinant of the Hessian: a blob or a saddle. Such peaks stay in place under
tilt and blur. Each is judged against its own neighbourhood alone, so strong clutter cannot crowd out a pale target.
"""

import numpy as np

from recognizer.arrays import Bytes, Ints, Singles, Words
from recognizer.jit import kernel

WHITE = 255 * 256  # Smoothing keeps its fractions, so that dark and pale pictures do not tie in a test.
MIN_MARGIN = 5  # The reach of the derivatives and of the search for a peak.
_MIN_RESPONSE = 9.0 * 256**2  # In grey levels squared; just above what sensor noise gives.


def smooth(grey: Bytes, out: Words, *, box: bool = False) -> Words:
    """Fill `out` with the picture under a 5 x 5 binomial filter, or a 3 x 3 box, from 0 to about WHITE."""
    if grey.ndim != 2 or out.shape != grey.shape or min(grey.shape) < 1:
        raise ValueError(f"expected two pictures of one size, got {grey.shape} and {out.shape}")
    _smooth(grey, out, *np.array((0, 5, 5) if box else (1, 4, 6), np.uint16))
    return out


def find_corners(smoothed: Words, margin: int) -> Ints:
    """Return the (N, 2) corners, as (x, y) in reading order, that are at least `margin` pixels from every edge."""
    if smoothed.ndim != 2 or margin < MIN_MARGIN:
        raise ValueError(f"expected a picture and a margin of {MIN_MARGIN} or more, got {smoothed.shape} and {margin}")
    if min(smoothed.shape) <= 2 * margin:
        return np.empty((0, 2), np.int32)
    xy = np.empty((smoothed.size // 24, 2), np.int32)  # Noise gives about half as many.
    return xy[: _find_corners(smoothed, margin, xy)]


@kernel
def _smooth(grey: Bytes, out: Words, far: np.uint16, near: np.uint16, centre: np.uint16) -> None:
    height, width = grey.shape
    line = np.empty(width + 4, np.uint16)
    for y in range(height):
        a, b, c = grey[max(y - 2, 0)], grey[max(y - 1, 0)], grey[y]
        d, e = grey[min(y + 1, height - 1)], grey[min(y + 2, height - 1)]
        for x in range(width):
            line[x + 2] = far * (a[x] + e[x]) + near * (b[x] + d[x]) + centre * c[x]
        line[0] = line[1] = line[2]
        line[width + 2] = line[width + 3] = line[width + 1]
        row = out[y]
        for x in range(width):
            row[x] = far * (line[x] + line[x + 4]) + near * (line[x + 1] + line[x + 3]) + centre * line[x + 2]


@kernel
def _respond(above: Words, row: Words, below: Words, response: Singles) -> None:
    for x in range(len(response)):
        twice = 2 * np.int32(row[x + 2])
        xx = np.float32(np.int32(np.int32(row[x]) + np.int32(row[x + 4]) - twice))
        yy = np.float32(np.int32(np.int32(above[x + 2]) + np.int32(below[x + 2]) - twice))
        rising, falling = np.int32(above[x]) + np.int32(below[x + 4]), np.int32(above[x + 4]) + np.int32(below[x])
        xy = np.float32(np.int32(rising - falling)) * np.float32(0.3)
        response[x] = abs(xx * yy - xy * xy)


@kernel
def _find_corners(smoothed: Words, margin: int, xy: Ints) -> int:
    height, width = smoothed.shape
    columns = width - 2 * margin
    responses = np.zeros((8, columns + 6), np.float32)  # A ring of rows, which stays in the first-level cache.
    ranks = responses.view(np.int32)  # Floats from zero up order as their bits do, and integer maxima vectorise.
    floor = np.full(1, _MIN_RESPONSE, np.float32).view(np.int32)[0]
    tallest = np.empty(columns + 6, np.int32)
    is_peak = np.zeros((columns + 7) // 8 * 8, np.uint8)
    eights = is_peak.view(np.uint64)
    count, left = 0, margin - 5
    for y in range(margin - 3, height - margin + 3):
        _respond(smoothed[y - 2, left:], smoothed[y, left:], smoothed[y + 2, left:], responses[y & 7])
        if y < margin + 3:
            continue
        a, b, c, d = ranks[(y - 6) & 7], ranks[(y - 5) & 7], ranks[(y - 4) & 7], ranks[(y - 3) & 7]
        e, f, g = ranks[(y - 2) & 7], ranks[(y - 1) & 7], ranks[y & 7]
        for x in range(columns + 6):
            tallest[x] = max(b[x], c[x] + np.int32(1), d[x], e[x], f[x], floor)
        for x in range(columns):
            before = max(tallest[x + 1], tallest[x + 2])  # Of equal neighbours, the first is the peak.
            after = max(tallest[x + 3], tallest[x + 4], tallest[x + 5], a[x + 3], g[x + 3], d[x], d[x + 6])
            is_peak[x] = (d[x + 3] > before) & (d[x + 3] >= after)
        for eight in range(len(eights)):
            if eights[eight] and count + 8 <= len(xy):
                for x in range(8 * eight, 8 * eight + 8):
                    xy[count, 0], xy[count, 1] = x + margin, y - 3
                    count += is_peak[x]
    return count
