"""Measuring where small patches of the picture really lie in a frame, given roughly where to look.

Each patch is drawn as the homography says it should appear, slid over the frame to its best normalised correlation,
and refined to a fraction of a pixel by Lucas and Kanade's method with gain and offset projected out. A patch and its
window are flat arrays of one row length, with zero weights beside the patch, so that every sum is one vector loop.
"""

import math
from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bytes, Floats, Singles
from recognizer.jit import kernel

PATCH = 12  # Pixels a side. Larger patches are surer, but fewer fit beside a covering hand.
_HALF = PATCH // 2
_MAX_TAPS = 4
_MIN_CORRELATION_TO_REFINE = 0.4


@dataclass(frozen=True, slots=True, eq=False)
class Patches:
    reference_xy: Floats  # (N, 2)
    frame_xy: Floats  # (N, 2)
    information: Floats  # (N, 3), xx, xy and yy of a matrix that is 1 across an edge, and small along it.
    correlations: Floats  # (N,)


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
) -> Patches:
    """Measure the first `count` anchors in view, within `radius` pixels of one pyramid level of the frame.

    `picture` is a pyramid level of the reference. All points are in pixels of level 0, and `information` is per pixel
    of level 0 squared.
    """
    if picture.ndim != 2 or frame.ndim != 2 or min(picture.shape) < 2 or anchors.shape[1:] != (2,) or radius < 0:
        raise ValueError("expected two grey pictures, (N, 2) anchors and a radius from zero up")
    if frame_from_reference.shape != (3, 3):
        raise ValueError(f"expected a (3, 3) homography, got {frame_from_reference.shape}")
    reference_xy, frame_xy = np.empty((2, count, 2))
    information, correlations = np.empty((count, 3)), np.empty(count)
    n = _measure(
        picture, float(1 << picture_level), anchors, frame, float(1 << frame_level), frame_from_reference, radius,
        reference_xy, frame_xy, information, correlations,
    )  # fmt: skip
    return Patches(reference_xy[:n], frame_xy[:n], information[:n], correlations[:n])


@kernel
def _draw(
    picture: Bytes, u: float, v: float, ux: float, uy: float, vx: float, vy: float, drawn: Singles, inside: Singles
) -> None:
    """Draw the patch with a rim of one pixel. (u, v) is its centre in the picture, and the rest is d(u, v)/d(x, y)."""
    # Under a steep tilt one pixel of the frame covers a streak of the picture, which several taps average.
    a, b, c = ux * ux + uy * uy, ux * vx + uy * vy, vx * vx + vy * vy
    longest = (a + c) / 2 + math.sqrt(((a - c) / 2) ** 2 + b * b)
    taps = min(max(int(math.sqrt(longest) * 0.9), 1), _MAX_TAPS)
    streak_u, streak_v = (longest - c, b) if a > c else (b, longest - a)
    norm = 1.3 * math.sqrt(longest / (streak_u * streak_u + streak_v * streak_v + 1e-12)) / taps
    height, width = picture.shape
    pixels = picture.reshape(-1)
    last_u, last_v = np.float32(width - 1.001), np.float32(height - 1.001)
    cells, right, down = (
        np.empty(len(drawn), np.uint32),
        np.empty(len(drawn), np.float32),
        np.empty(len(drawn), np.float32),
    )
    drawn[:], inside[:] = 0, 1
    for tap in range(taps):
        along = (tap - (taps - 1) / 2) * norm
        u0, v0 = np.float32(u + along * streak_u), np.float32(v + along * streak_v)
        for i in range(len(drawn)):
            x, y = np.float32((i & 15) - _HALF - 1), np.float32((i >> 4) - _HALF - 1)
            at_u, at_v = u0 + np.float32(ux) * x + np.float32(uy) * y, v0 + np.float32(vx) * x + np.float32(vy) * y
            held_u = at_u if at_u > 0 else np.float32(0)
            held_v = at_v if at_v > 0 else np.float32(0)
            held_u = held_u if held_u < last_u else last_u
            held_v = held_v if held_v < last_v else last_v
            inside[i] *= np.float32((held_u == at_u) & (held_v == at_v))
            column, row = np.int32(held_u), np.int32(held_v)
            cells[i], right[i], down[i] = row * width + column, held_u - np.float32(column), held_v - np.float32(row)
        for i in range(len(drawn)):
            cell, below = cells[i], cells[i] + np.uint32(width)
            top = np.float32(pixels[cell]) + right[i] * (
                np.float32(pixels[cell + np.uint32(1)]) - np.float32(pixels[cell])
            )
            bottom = np.float32(pixels[below]) + right[i] * (
                np.float32(pixels[below + np.uint32(1)]) - np.float32(pixels[below])
            )
            drawn[i] += top + down[i] * (bottom - top)


@kernel
def _dot(a: Singles, b: Singles) -> float:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _remove(a: Singles, basis: Singles, basis_energy: float) -> None:
    share = np.float32(_dot(a, basis) / basis_energy)
    for i in range(len(a)):
        a[i] -= share * basis[i]


@kernel
def _correlation(window: Singles, mask: Singles, template: Singles, area: float, energy: float) -> tuple[float, float]:
    """Return the normalised correlation, and the window's gain over the template."""
    total = squares = product = np.float32(0)
    for i in range(len(mask)):
        seen = window[i] * mask[i]
        total += seen
        squares += seen * seen
        product += seen * template[i]
    return product / math.sqrt(energy * max(squares - total * total / area, 0.1 * area)), product / energy


@kernel
def _measure(
    picture: Bytes, picture_stride: float, anchors: Singles, frame: Bytes, frame_stride: float, frame_from_reference: Floats,
    radius: int, reference_xy: Floats, frame_xy: Floats, information: Floats, correlations: Floats,
) -> int:  # fmt: skip
    h = frame_from_reference
    height, width = frame.shape
    reach = radius + 1
    stride = PATCH + 2 * reach
    window = np.zeros(stride * (stride + 2), np.float32)
    planes = np.zeros((5, PATCH * stride), np.float32)
    mask, template, slope_x, slope_y, shifted = planes[0], planes[1], planes[2], planes[3], planes[4]
    drawn, inside = np.empty(16 * (PATCH + 2), np.float32), np.empty(16 * (PATCH + 2), np.float32)
    count = 0
    for anchor in range(len(anchors)):
        if count == len(correlations):
            break
        u, v = float(anchors[anchor, 0]), float(anchors[anchor, 1])
        w = h[2, 0] * u + h[2, 1] * v + h[2, 2]
        x, y = (h[0, 0] * u + h[0, 1] * v + h[0, 2]) / w, (h[1, 0] * u + h[1, 1] * v + h[1, 2]) / w
        if not (w > 0 and _HALF <= x / frame_stride <= width - _HALF and _HALF <= y / frame_stride <= height - _HALF):
            continue
        xu, xv = (h[0, 0] - x * h[2, 0]) / w, (h[0, 1] - x * h[2, 1]) / w
        yu, yv = (h[1, 0] - y * h[2, 0]) / w, (h[1, 1] - y * h[2, 1]) / w
        determinant = xu * yv - xv * yu
        if not determinant > 1e-9:
            continue
        ux, uy, vx, vy = yv / determinant, -xv / determinant, -yu / determinant, xu / determinant
        # Move the patch onto whole pixels of the frame.
        column, row = int(x / frame_stride + 0.5), int(y / frame_stride + 0.5)
        dx, dy = column * frame_stride - x, row * frame_stride - y
        u, v = u + ux * dx + uy * dy, v + vx * dx + vy * dy
        k = frame_stride / picture_stride
        _draw(picture, u / picture_stride, v / picture_stride, ux * k, uy * k, vx * k, vy * k, drawn, inside)

        for j in range(PATCH):
            for i in range(PATCH):
                at, to = np.uint64(16 * j + i + 17), np.uint64(j * stride + i)
                mask[to] = inside[at]
                template[to] = inside[at] * drawn[at]
                slope_x[to] = inside[at] * (drawn[at + np.uint64(1)] - drawn[at - np.uint64(1)]) * np.float32(0.5)
                slope_y[to] = inside[at] * (drawn[at + np.uint64(16)] - drawn[at - np.uint64(16)]) * np.float32(0.5)
        area = _dot(mask, mask)
        if area < 0.45 * PATCH * PATCH:
            continue
        _remove(template, mask, area)
        energy = _dot(template, template)
        if energy < 4 * area:
            continue
        for slope in (slope_x, slope_y):
            _remove(slope, mask, area)
            _remove(slope, template, energy)
        xx, xy, yy = _dot(slope_x, slope_x), _dot(slope_x, slope_y), _dot(slope_y, slope_y)
        floor = 0.02 * (xx + yy) + 1e-6
        xx, yy = xx + floor, yy + floor

        left, top = column - _HALF - reach, row - _HALF - reach
        for j in range(stride):
            line = frame[min(max(top + j, 0), height - 1)]
            for i in range(stride):
                window[np.uint64(j * stride + i)] = np.float32(
                    line[np.uint64(min(max(left + i, 0), width - 1))]
                ) - np.float32(128)

        best, at_x, at_y = -1.0, float(reach), float(reach)
        for j in range(1, 2 * reach):
            for i in range(1, 2 * reach):
                found = _correlation(window[j * stride + i :], mask, template, area, energy)[0]
                found -= 0.002 * ((i - reach) ** 2 + (j - reach) ** 2)  # Along an edge, stay near the prediction.
                if found > best:
                    best, at_x, at_y = found, float(i), float(j)

        for _ in range(5 if best > _MIN_CORRELATION_TO_REFINE else 0):
            i, j = int(at_x), int(at_y)
            right, down = np.float32(at_x - i), np.float32(at_y - j)
            upper, lower = window[j * stride + i :], window[(j + 1) * stride + i :]
            for n in range(len(shifted)):
                above = upper[n] + right * (upper[n + 1] - upper[n])
                shifted[n] = above + down * (lower[n] + right * (lower[n + 1] - lower[n]) - above)
            best, gain = _correlation(shifted, mask, template, area, energy)
            pull_x, pull_y = _dot(slope_x, shifted), _dot(slope_y, shifted)
            scale = gain * (xx * yy - xy * xy)
            step_x, step_y = (xy * pull_y - yy * pull_x) / scale, (xy * pull_x - xx * pull_y) / scale
            if not (gain > 0 and 0 <= at_x + step_x < 2 * reach and 0 <= at_y + step_y < 2 * reach):
                best = 0.0
                break
            at_x, at_y = at_x + step_x, at_y + step_y
            if step_x * step_x + step_y * step_y < 0.03**2:
                break

        strongest = ((xx + yy) / 2 + math.sqrt(((xx - yy) / 2) ** 2 + xy * xy)) * frame_stride**2
        reference_xy[count, 0], reference_xy[count, 1] = u, v
        frame_xy[count, 0] = (column + at_x - reach) * frame_stride
        frame_xy[count, 1] = (row + at_y - reach) * frame_stride
        information[count, 0], information[count, 1], information[count, 2] = (
            xx / strongest,
            xy / strongest,
            yy / strongest,
        )
        correlations[count] = best
        count += 1
    return count
