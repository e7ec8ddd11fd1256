"""Measuring where small patches of the picture really lie in a frame, given roughly where to look.

Each patch is drawn as the homography says it should appear, slid over the frame to its best normalised correlation,
and refined to a fraction of a pixel by Lucas and Kanade's method, with gain and offset projected out. A patch and its
window are flat arrays of one row length, with zero weights beside the patch, so that every sum is one vector loop.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy import float32, uint64

from recognizer.arrays import Bytes, Floats, Ints, Singles
from recognizer.jit import allocating_kernel, prefetch

PATCH = 12  # Pixels a side. Larger patches are surer, but fewer fit beside a covering hand.
_HALF = PATCH // 2
_ROW = 16  # A patch is drawn with a rim for its gradients, in rows of a whole number of vectors.
_DRAWN = _ROW * (PATCH + 2)
_CENTRE = _ROW * (_HALF + 1) + _HALF
_COLUMNS = (np.arange(_ROW * PATCH) % _ROW < PATCH).astype(float32)  # Which of those are the patch itself.
_MAX_TAPS = 4
_CACHE_LINE = 64  # Bytes.
_MIN_KNOWN = 200  # Of 255: a reduced pixel counts if so much of it is inside the mask.
_MIN_CORRELATION_TO_REFINE = 0.4
_MIN_CORRELATION = 0.7  # Below this, a patch counts as not found.
_MASK, _TEMPLATE, _SLOPE_X, _SLOPE_Y = range(4)  # The planes of a patch.
_VALUE, _INSIDE, _RIGHT, _DOWN = range(4)  # The planes of a drawing.

Linear = tuple[float, float, float, float]  # A 2 x 2 matrix, row by row.


@dataclass(frozen=True, slots=True, eq=False)
class Patches:
    """Points are in pixels of level 0."""

    reference_xy: Floats  # (N, 2)
    frame_xy: Floats  # (N, 2)
    # (N, 3): xx, xy and yy of a matrix that makes a miss of one pixel of the frame's level count 1 across an edge,
    # and little along it.
    information: Floats
    correlations: Floats  # (N,), zero for a patch that was not found


def mark_known(picture: Bytes, mask: Bytes | None) -> None:
    """Set each pixel's lowest bit to whether it counts, so that a mask of any size costs no second fetch."""
    picture |= 1
    if mask is not None:
        picture ^= cv2.resize(mask, picture.shape[::-1], interpolation=cv2.INTER_AREA) < _MIN_KNOWN


def measure_patches(
    picture: Bytes,
    picture_level: int,
    anchors: Singles,
    frame: Bytes,
    frame_level: int,
    frame_from_reference: Floats,
    *,
    count: int,
    radius: int,
    reduced: bool = True,
) -> Patches:
    """Measure the first `count` anchors in view, within `radius` pixels of where the homography puts them.

    `picture` and `frame` are pyramid levels, the first through `mark_known`, and the second grey or BGR. The anchors
    and the homography are in pixels of level 0. A frame that is not `reduced` is level 0, and is read sparsely.
    """
    if picture.ndim != 2 or frame.shape[2:] not in ((), (3,)) or min(picture.shape) < 2 or not frame.size or radius < 1:
        raise ValueError(f"expected two pictures and a radius, got {picture.shape}, {frame.shape} and {radius}")
    if anchors.shape[1:] != (2,) or frame_from_reference.shape != (3, 3):
        raise ValueError(f"expected (N, 2) and (3, 3), got {anchors.shape} and {frame_from_reference.shape}")
    found = np.empty((count, 2)), np.empty((count, 2)), np.empty((count, 3)), np.empty(count)
    seen = frame.reshape(len(frame), frame.shape[1], -1), 2.0**frame_level, 1 if reduced else 1 << frame_level
    n = _measure(picture, 2.0**picture_level, anchors, *seen, frame_from_reference, radius, *found)
    return Patches(found[0][:n], found[1][:n], found[2][:n], found[3][:n])


@allocating_kernel
def _measure(
    picture: Bytes, picture_step: float, anchors: Singles, frame: Bytes, frame_step: float, skip: int, h: Floats,
    radius: int, reference_xy: Floats, frame_xy: Floats, information: Floats, correlations: Floats,
) -> int:  # fmt: skip
    height, width = -(-frame.shape[0] // skip), -(-frame.shape[1] // skip)
    reach = radius + 1  # The refinement may move one pixel past the search.
    stride = PATCH + 2 * reach
    window, patch = np.zeros(stride * (stride + 2), float32), np.zeros((4, PATCH * stride), float32)
    narrow = patch if stride == _ROW else np.zeros((4, PATCH * _ROW), float32)
    drawing, cells = np.empty((4, _DRAWN), float32), np.empty(_DRAWN, np.int32)
    count = 0
    for anchor in range(len(anchors)):
        if count == len(correlations):
            break
        u, v = float(anchors[anchor, 0]), float(anchors[anchor, 1])
        w = h[2, 0] * u + h[2, 1] * v + h[2, 2]
        x, y = (h[0, 0] * u + h[0, 1] * v + h[0, 2]) / w, (h[1, 0] * u + h[1, 1] * v + h[1, 2]) / w
        xu, xv, yu, yv = h[0, 0] - x * h[2, 0], h[0, 1] - x * h[2, 1], h[1, 0] - y * h[2, 0], h[1, 1] - y * h[2, 1]
        x, y, k = x / frame_step, y / frame_step, frame_step * w / (xu * yv - xv * yu)
        if not (w > 0 and 0 < k < 1e30 and _HALF <= x <= width - _HALF and _HALF <= y <= height - _HALF):
            continue

        # Move the patch onto whole pixels of the frame, and draw it there.
        column, row = int(x + 0.5), int(y + 0.5)
        _ask_for(frame, skip, column - _HALF - reach, row - _HALF - reach, stride)
        u, v = u + k * (yv * (column - x) - xv * (row - y)), v + k * (xu * (row - y) - yu * (column - x))
        k /= picture_step
        _draw(picture, u / picture_step, v / picture_step, (k * yv, -k * xv, -k * yu, k * xu), drawing, cells)
        area, energy, tensor = _prepare(drawing, narrow)
        if area < 0.45 * PATCH * PATCH or not energy > 4 * area:  # Mostly off the picture, or flat at this scale.
            continue
        for row_of_planes in range(4 * PATCH if stride > _ROW else 0):
            plane, j = row_of_planes // PATCH, row_of_planes % PATCH
            for i in range(PATCH):
                patch[plane, uint64(j * stride + i)] = narrow[plane, uint64(j * _ROW + i)]

        _cut(frame, skip, column - _HALF - reach, row - _HALF - reach, stride, window)
        best, x, y = _slide(window, stride, patch, area, energy)
        if best > _MIN_CORRELATION_TO_REFINE:
            best, x, y = _refine(window, stride, patch, area, energy, tensor, x, y)

        xx, xy, _, yy = tensor
        strongest = ((xx + yy) / 2 + math.sqrt(((xx - yy) / 2) ** 2 + xy * xy)) * frame_step**2
        reference_xy[count, 0], reference_xy[count, 1] = u, v
        frame_xy[count, 0], frame_xy[count, 1] = (column + x - reach) * frame_step, (row + y - reach) * frame_step
        information[count, 0], information[count, 1] = xx / strongest, xy / strongest
        information[count, 2], correlations[count] = yy / strongest, best if best > _MIN_CORRELATION else 0.0
        count += 1
    return count


@allocating_kernel
def _draw(picture: Bytes, u: float, v: float, slopes: Linear, drawing: Singles, cells: Ints) -> None:
    """Draw the patch whose centre is (u, v) in the picture, where `slopes` is d(u, v) / d(x, y)."""
    # Under a steep tilt one pixel of the frame covers a streak of the picture, which several taps average.
    ux, uy, vx, vy = slopes
    a, b, c = ux * ux + uy * uy, ux * vx + uy * vy, vx * vx + vy * vy
    longest = (a + c) / 2 + math.sqrt(((a - c) / 2) ** 2 + b * b)
    taps = min(max(int(math.sqrt(longest) * 0.9), 1), _MAX_TAPS)
    streak_u, streak_v = (longest - c, b) if a > c else (b, longest - a)
    spacing = 1.3 * math.sqrt(longest / (streak_u * streak_u + streak_v * streak_v + 1e-12)) / taps

    height, width = picture.shape
    pixels = picture.reshape(-1)
    zero, last_u, last_v = float32(0), float32(width - 1.01), float32(height - 1.01)
    for i in range(_DRAWN):
        drawing[_VALUE, i], drawing[_INSIDE, i] = 0, 1
    for tap in range(taps):
        along = (tap - (taps - 1) / 2) * spacing
        u0, v0 = float32(u + along * streak_u), float32(v + along * streak_v)
        for i in range(_DRAWN):
            x, y = float32(np.int32((i + 1 & (_ROW - 1)) - _HALF - 1)), float32(np.int32((i + 1) // _ROW - _HALF - 1))
            at_u, at_v = u0 + float32(ux) * x + float32(uy) * y, v0 + float32(vx) * x + float32(vy) * y
            held_u, held_v = at_u if at_u > zero else zero, at_v if at_v > zero else zero  # NaN becomes zero, too.
            held_u, held_v = held_u if held_u < last_u else last_u, held_v if held_v < last_v else last_v
            drawing[_INSIDE, i] *= float32(1) if (held_u == at_u) & (held_v == at_v) else zero
            column, row = np.int32(held_u), np.int32(held_v)
            cells[i] = row * np.int32(width) + column
            drawing[_RIGHT, i], drawing[_DOWN, i] = held_u - float32(column), held_v - float32(row)
        # Fetching cannot be vectorised, so it only packs each cell's four pixels. Blending them can.
        for i in range(_DRAWN):
            above, below, one = uint64(cells[i]), uint64(cells[i] + width), uint64(1)
            cells[i] = pixels[above] | pixels[above + one] << 8 | pixels[below] << 16 | pixels[below + one] << 24
        for i in range(_DRAWN):
            p, q = float32(np.int32(cells[i] & 255)), float32(np.int32(cells[i] >> 8 & 255))
            r, s = float32(np.int32(cells[i] >> 16 & 255)), float32(np.int32(cells[i] >> 24 & 255))
            drawing[_INSIDE, i] *= float32(np.int32(cells[i] & 1))
            top, bottom = p + drawing[_RIGHT, i] * (q - p), r + drawing[_RIGHT, i] * (s - r)
            drawing[_VALUE, i] += (top + drawing[_DOWN, i] * (bottom - top)) * float32(1 / taps)


@allocating_kernel
def _prepare(drawing: Singles, patch: Singles) -> tuple[float, float, Linear]:
    """Fill in the mask, the template without its mean, and its slopes without their parts along those two.

    Return the area, the template's energy, and the slopes' tensor.
    """
    drawn, known, size, half = drawing[_VALUE], drawing[_INSIDE], uint64(_ROW * PATCH), float32(0.5)
    left, centre, right, below = uint64(_ROW - 1), uint64(_ROW), uint64(_ROW + 1), uint64(2 * _ROW)
    area = total = squares = sum_x = sum_y = along_x = along_y = float32(0)
    grey = drawn[_CENTRE]  # Sums about a grey of the patch keep their precision.
    for n in range(size):
        inside = known[n + centre] * _COLUMNS[n]
        value = inside * (drawn[n + centre] - grey)
        x, y = inside * (drawn[n + right] - drawn[n + left]), inside * (drawn[n + below] - drawn[n])
        area, total, squares = area + inside, total + value, squares + value * value
        sum_x, sum_y, along_x, along_y = sum_x + x, sum_y + y, along_x + x * value, along_y + y * value
    area += float32(1e-6)
    mean, energy = total / area, squares - total * total / area + float32(1e-6)
    along_x, along_y = (along_x - mean * sum_x) / energy, (along_y - mean * sum_y) / energy
    mask, template, slope_x, slope_y = patch[_MASK], patch[_TEMPLATE], patch[_SLOPE_X], patch[_SLOPE_Y]
    for n in range(size):
        mask[n] = known[n + centre] * _COLUMNS[n]
        template[n] = mask[n] * (drawn[n + centre] - (grey + mean))
    for n in range(size):  # Loops that write few arrays vectorise.
        slope_x[n] = half * (mask[n] * (drawn[n + right] - drawn[n + left] - sum_x / area) - along_x * template[n])
    for n in range(size):
        slope_y[n] = half * (mask[n] * (drawn[n + below] - drawn[n] - sum_y / area) - along_y * template[n])
    xx = xy = yy = float32(0)
    for n in range(size):
        xx, xy, yy = xx + slope_x[n] * slope_x[n], xy + slope_x[n] * slope_y[n], yy + slope_y[n] * slope_y[n]
    floor = 0.02 * float(xx + yy) + 1e-6  # Keeps a step along an edge finite.
    return float(area), float(energy), (float(xx) + floor, float(xy), float(xy), float(yy) + floor)


@allocating_kernel
def _ask_for(frame: Bytes, step: int, left: int, top: int, side: int) -> None:
    """Start fetching what `_cut` will read. A new frame is not in the cache, and drawing the patch hides the wait."""
    _, width, channels = frame.shape
    for j in range(side):
        first = (((top + j) * step + step // 2) * width + left * step) * channels
        for line in range(side * step * channels // _CACHE_LINE + 2):
            prefetch(frame, first + line * _CACHE_LINE)


@allocating_kernel
def _cut(frame: Bytes, step: int, left: int, top: int, side: int, window: Singles) -> None:
    """Fill in a square of the frame in grey. A frame that is `step` times too large is sampled, roughly, in green."""
    height, width, channels = frame.shape
    pixels, green, red = frame.reshape(-1), uint64(channels // 2), uint64(channels - 1)
    within, spread = 0 <= left <= width - side, step // 2
    for j in range(side):
        row = min(max(top + j, 0), height - 1) * width
        if step > 1:
            upper, lower = (top + j) * step - spread, (top + j) * step + spread
            upper, lower = min(max(upper, 0), height - 1) * width, min(max(lower, 0), height - 1) * width
            before = 0
            for i in range(-1, side):
                x = min(max((left + i) * step + spread, 0), width - 1)
                after = pixels[uint64((upper + x) * channels) + green] + pixels[uint64((lower + x) * channels) + green]
                window[uint64(j * side + max(i, 0))] = float32(np.int32(before + after - 512)) * float32(0.25)
                before = int(after)
        elif within and channels == 1:
            for i in range(side):
                window[uint64(j * side + i)] = float32(pixels[uint64(row + left + i)]) - float32(128)
        elif within and channels == 3:
            for i in range(side):
                at = uint64(3 * (row + left + i))
                window[uint64(j * side + i)] = _grey(pixels[at], pixels[at + uint64(1)], pixels[at + uint64(2)])
        else:
            for i in range(side):
                at = uint64((row + min(max(left + i, 0), width - 1)) * channels)
                window[uint64(j * side + i)] = _grey(pixels[at], pixels[at + green], pixels[at + red])


@allocating_kernel
def _grey(blue: int, green: int, red: int) -> np.float32:
    """Return OpenCV's grey, less 128."""
    return float32(np.int32(np.int32(3735 * blue + 19235 * green + 9798 * red + 16384) >> 15) - np.int32(128))


@allocating_kernel
def _slide(window: Singles, stride: int, patch: Singles, area: float, energy: float) -> tuple[float, float, float]:
    """Return the best correlation at whole pixels, and the patch's top-left corner in the window there.

    It tries the black squares of a chessboard, and then the white ones beside the best.
    """
    reach = (stride - PATCH) // 2
    best, x, y = -1.0, reach, reach
    for white in range(2 if reach > 2 else 1):
        black_x, black_y = x, y
        for j in range(1, 2 * reach):
            for i in range(1 + (j + 1 + white) % 2, 2 * reach, 2):
                if white and abs(i - black_x) + abs(j - black_y) > 1:
                    continue
                total = squares = product = float32(0)
                for n in range(patch.shape[1]):
                    seen = window[uint64(j * stride + i + n)] * patch[_MASK, n]
                    total, squares, product = total + seen, squares + seen * seen, product + seen * patch[_TEMPLATE, n]
                found = _correlation(float(product), float(squares - total * total / area), area, energy)
                found -= 0.002 * ((i - reach) ** 2 + (j - reach) ** 2)  # Along an edge, stay near the prediction.
                if found > best:
                    best, x, y = found, i, j
    return best, float(x), float(y)


@allocating_kernel
def _refine(
    window: Singles, stride: int, patch: Singles, area: float, energy: float, tensor: Linear, x: float, y: float
) -> tuple[float, float, float]:
    """Return what `_slide` does, to a fraction of a pixel. The correlation is zero if the patch runs away."""
    xx, xy, _, yy = tensor
    correlation = 0.0
    for _ in range(5):
        upper, right, down = int(y) * stride + int(x), float32(x - int(x)), float32(y - int(y))
        total = squares = product = pull_x = pull_y = float32(0)
        for n in range(patch.shape[1]):
            p, q = window[uint64(upper + n)], window[uint64(upper + n + 1)]
            r, s = window[uint64(upper + stride + n)], window[uint64(upper + stride + n + 1)]
            top, bottom = p + right * (q - p), r + right * (s - r)
            seen = (top + down * (bottom - top)) * patch[_MASK, n]
            total, squares, product = total + seen, squares + seen * seen, product + seen * patch[_TEMPLATE, n]
            pull_x, pull_y = pull_x + seen * patch[_SLOPE_X, n], pull_y + seen * patch[_SLOPE_Y, n]
        correlation = _correlation(float(product), float(squares - total * total / area), area, energy)
        scale = product / energy * (xx * yy - xy * xy)  # The first factor is the frame's gain over the template.
        step_x, step_y = (xy * pull_y - yy * pull_x) / scale, (xy * pull_x - xx * pull_y) / scale
        if not (product > 0 and 0 <= x + step_x < stride - PATCH and 0 <= y + step_y < stride - PATCH):
            return 0.0, x, y
        x, y = x + float(step_x), y + float(step_y)
        if step_x * step_x + step_y * step_y < 0.04**2:
            break
    return correlation, x, y


@allocating_kernel
def _correlation(product: float, seen_energy: float, area: float, energy: float) -> float:
    return product / math.sqrt(energy * max(seen_energy, 0.1 * area))  # A flat window correlates with nothing.
