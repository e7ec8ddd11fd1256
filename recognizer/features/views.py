"""Views of a frame: a pyramid level, squeezed so as to undo a steep tilt; and the corners that are found in them.

A tilted target is short one way. Squeezing the frame the other way makes it small but square again, as in Morel and
Yu, "ASIFT: a new framework for fully affine invariant image comparison". Turned ferns do not see roll, so the squeeze
is applied as a scale and a shear, and what the shear pushes out of a row comes back in at its start. A view thus has
no empty corners.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import bool_, float32, int32, uint8, uint16

from recognizer.arrays import Matrix, Vector
from recognizer.features.corners import CELL, find_peaks, smooth_into
from recognizer.features.describe import describe_into
from recognizer.features.pattern import Tests
from recognizer.features.pyramid import Pyramid, level_of
from recognizer.jit import clear, kernel, scratch, view

_MAX_STREAK = (
    0.8  # Of the energy of a corner's slopes, along the squeeze. What was not steep has nearly all of it there.
)


class FrameView(NamedTuple):
    level: int  # -1 is the frame doubled.
    corners_per_cell: int
    squeeze: float = 1.0  # 1, or about 4.
    direction: float = 0.0  # In radians.


class Corners(NamedTuple):
    """Room for the corners of a few views, which are added one view after another."""

    frames: Matrix[float32]  # (N, 6) x and y in the frame, and the 2 x 2 map of directions from the view to the frame
    angles: Vector[uint8]  # (N,) as in `describe`
    leaves: Matrix[uint16]  # (ferns, N)
    live: Vector[bool_]  # (N,) false once a print has explained the corner
    # Room to work in.
    xy: Matrix[int32]
    resampled: Vector[uint8]
    smoothed: Vector[uint16]
    work: Vector[int32]


def room_for(views: list[FrameView], width: int, height: int, tests: Tests) -> Corners:
    """Return room for the corners of all these views of a frame."""
    sizes = [(math.ceil(width / 2**each.level), math.ceil(height / 2**each.level)) for each in views]
    counts = [
        (w // CELL + 1) * (h // CELL + 1) * each.corners_per_cell for (w, h), each in zip(sizes, views, strict=True)
    ]
    count, pixels = sum(counts), max(w * h for w, h in sizes)
    resampled = max(w * h * (each.level < 0 or each.squeeze > 1) for (w, h), each in zip(sizes, views, strict=True))
    return Corners(
        np.empty((count, 6), float32),
        np.empty(count, uint8),
        np.empty((len(tests.pairs), count), uint16),
        np.empty(count, bool_),
        np.empty((max(counts), 2), int32),
        np.empty(resampled, uint8),
        np.empty(pixels, uint16),
        np.empty(tests.work_size, int32),
    )


@kernel
def scan(frame: Pyramid, seen: FrameView, tests: Tests, corners: Corners, first: int) -> int:
    """Add the corners of a view after the `first` so many, and return the new count. The room must be the view's."""
    source = level_of(frame, max(seen.level, 0))
    cos, sin, shrink = math.cos(seen.direction), math.sin(seen.direction), 1 / seen.squeeze**2 - 1
    # The Cholesky factor of the squeezed metric, inverted: (x, y) in the view is (a x + b y, d y) in the level.
    a = 1 / math.sqrt(1 + shrink * cos * cos)
    d = seen.squeeze / a
    b = -shrink * cos * sin * a * a * d
    if seen.level < 0:
        a = d = 0.5
    shape = max(int(len(source) / d), 1), max(int(source.shape[1] / a), 1)
    smoothed, grey, shift_x, shift_y = view(corners.smoothed, 0, shape, uint16), source, 0.0, 0.0
    if seen.level < 0 or seen.squeeze > 1:
        grey = view(corners.resampled, 0, shape, uint8)
    if seen.level < 0:
        _double(source, grey)
    elif seen.squeeze > 1:
        shift_x, shift_y = _squeeze(source, (a, b, d), (cos, sin), seen.squeeze, grey)
    smooth_into(grey, tests.upright, smoothed)
    count = find_peaks(smoothed, tests.margin, seen.corners_per_cell, corners.xy)
    if seen.squeeze > 1:
        count = _keep_unsqueezed(smoothed, (a * cos, b * cos + d * sin), corners.xy[:count])
    describe_into(smoothed, corners.xy[:count], tests, corners.work, corners.angles, corners.leaves, first)

    step, width = 1 << max(seen.level, 0), source.shape[1]
    for i in range(count):
        x, y, row = a * corners.xy[i, 0] + b * corners.xy[i, 1], d * corners.xy[i, 1], corners.frames[first + i]
        row[0], row[1] = (x - math.floor((x + 0.5) / width) * width + shift_x) * step, (y + shift_y) * step
        row[2], row[3], row[4], row[5], corners.live[first + i] = a * step, b * step, 0, d * step, True
    return first + count


@kernel
def _keep_unsqueezed(smoothed: Matrix[uint16], along: tuple[float, float], xy: Matrix[int32]) -> int:
    """Keep the corners round which a view looks natural, as only a steep print does. Return their number."""
    p, q, kept = float32(along[0] / math.hypot(*along)), float32(along[1] / math.hypot(*along)), 0
    excess, pixels, width = scratch(16, float32), view(smoothed, 0, smoothed.size, uint16), smoothed.shape[1]
    for i in range(len(xy)):
        x, y, total = xy[i, 0], xy[i, 1], float32(0)
        clear(excess)
        for j in range(4):
            at = (y - 6 + 4 * j) * width + x - 8
            for k in range(16):
                right = float32(int32(pixels[at + k + 1] - int32(pixels[at + k - 1])))
                down = float32(int32(pixels[at + k + width] - int32(pixels[at + k - width])))
                excess[k] += (p * right + q * down) ** 2 - float32(_MAX_STREAK) * (right * right + down * down)
        for k in range(16):
            total += excess[k]
        xy[kept, 0], xy[kept, 1] = x, y
        kept += int(total < 0)
    return kept


@kernel
def _double(source: Matrix[uint8], out: Matrix[uint8]) -> None:
    for y in range(len(out)):
        above, below = source[y >> 1], source[min((y + 1) >> 1, len(source) - 1)]
        for x in range(out.shape[1]):
            left, right = x >> 1, min((x + 1) >> 1, len(above) - 1)
            out[y, x] = (above[left] + above[right] + below[left] + below[right] + 2) >> 2


@kernel
def _squeeze(
    source: Matrix[uint8],
    linear: tuple[float, float, float],
    along: tuple[float, float],
    squeeze: float,
    out: Matrix[uint8],
) -> tuple[float, float]:
    """Fill in a view, each of whose pixels averages four `along` the squeeze. Return where their centre lies."""
    (step_x, shear, step_y), (height, width) = linear, source.shape
    pixels, taps = view(source, 0, source.size, uint8), scratch(4, np.int64)
    twice, columns = scratch(2 * width + 1, uint8), scratch(out.shape[1], uint16)
    centre_x = centre_y = 0.0
    for tap in range(4):
        offset = (tap - 1.5) * squeeze / 4
        right, down = math.floor(offset * along[0] + 0.501), math.floor(offset * along[1] + 0.501)
        taps[tap], centre_x, centre_y = down * width + right, centre_x + right / 4, centre_y + down / 4
    for x in range(len(columns)):
        columns[x] = np.int32(x * step_x + 0.5)
    last = (height - 1) * width
    for y in range(len(out)):
        at = int(y * step_y + 0.5) * width
        a, b = pixels[min(max(at + taps[0], 0), last) :], pixels[min(max(at + taps[1], 0), last) :]
        c, d = pixels[min(max(at + taps[2], 0), last) :], pixels[min(max(at + taps[3], 0), last) :]
        for x in range(width):
            twice[x] = (a[x] + b[x] + c[x] + d[x]) >> 2
        first = math.floor(y * shear + 0.5) % width
        for x in range(first + 1):
            twice[width + x] = twice[x]
        sheared, row = twice[first:], out[y]
        for x in range(len(row)):
            row[x] = sheared[columns[x]]
    return centre_x, centre_y
