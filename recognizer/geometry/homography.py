"""Refining a homography against matches of which many may be wrong."""

import math

import numpy as np

from recognizer.arrays import Floats
from recognizer.jit import allocating_kernel

# How firmly the start is held, against a match's weight of 1. It settles only what the matches leave open.
_AFFINE_STIFFNESS = 2.0
_PERSPECTIVE_STIFFNESS = 10.0


def refine_homography(
    start: Floats,
    source_xy: Floats,
    image_xy: Floats,
    information: Floats,
    weights: Floats,
    side: float,
    cutoffs: Floats,
) -> tuple[Floats, Floats]:
    """Return the refined (3, 3) image-from-source homography, and each match's error under it.

    An error is the length of the miss e as measured by the match's `information` (xx, xy, yy): sqrt(e' I e). There is
    one Gauss-Newton step for each of the `cutoffs`, with Tukey's weights, so a match counts for nothing beyond the
    cutoff. `side` is the size of the source picture.
    """
    count = len(source_xy)
    shapes = start.shape, source_xy.shape, image_xy.shape, information.shape, weights.shape
    if shapes != ((3, 3), (count, 2), (count, 2), (count, 3), (count,)):
        raise ValueError(f"expected (3, 3), (N, 2), (N, 2), (N, 3) and (N,), got {shapes}")
    homography, errors = start.copy(), np.empty(count)
    _refine(homography, source_xy, image_xy, information, weights, side / 2, cutoffs, errors)
    return homography, errors


def transform(homography: Floats, xy: Floats) -> Floats:
    """Return (N, 2) points mapped by a homography. Points behind the camera land far away on their own side."""
    if homography.shape != (3, 3) or xy.shape[1:] != (2,):
        raise ValueError(f"expected (3, 3) and (N, 2), got {homography.shape} and {xy.shape}")
    mapped = np.empty(xy.shape)
    _transform(homography, xy, mapped)
    return mapped


@allocating_kernel
def _transform(h: Floats, xy: Floats, mapped: Floats) -> None:
    least_depth = 1e-12
    for i in range(len(xy)):
        least_depth = max(least_depth, 1e-4 * (h[2, 0] * xy[i, 0] + h[2, 1] * xy[i, 1] + h[2, 2]))
    for i in range(len(xy)):
        depth = max(h[2, 0] * xy[i, 0] + h[2, 1] * xy[i, 1] + h[2, 2], least_depth)
        for axis in range(2):
            mapped[i, axis] = (h[axis, 0] * xy[i, 0] + h[axis, 1] * xy[i, 1] + h[axis, 2]) / depth


@allocating_kernel
def _solve(a: Floats, b: Floats) -> None:
    """Solve a positive definite system, of which the lower triangle is given, by Cholesky's method, into b."""
    n = len(b)
    for i in range(n):
        for j in range(i + 1):
            rest = a[i, j]
            for k in range(j):
                rest -= a[i, k] * a[j, k]
            a[i, j] = math.sqrt(max(rest, 1e-12)) if i == j else rest / a[j, j]
        for k in range(i):
            b[i] -= a[i, k] * b[k]
        b[i] /= a[i, i]
    for i in range(n - 1, -1, -1):
        for k in range(i + 1, n):
            b[i] -= a[k, i] * b[k]
        b[i] /= a[i, i]


@allocating_kernel
def _refine(
    h: Floats,
    source: Floats,
    image: Floats,
    information: Floats,
    weights: Floats,
    unit: float,
    cutoffs: Floats,
    errors: Floats,
) -> None:
    # A step is H <- H (I + D), with D written about the picture's centre and in units of half its side.
    normal, step, moved = np.empty((8, 8)), np.empty(8), np.zeros(8)
    dx, dy = np.empty(8), np.empty(8)
    for iteration in range(len(cutoffs) + 1):
        for i in range(8):
            stiffness = _AFFINE_STIFFNESS if i < 6 else _PERSPECTIVE_STIFFNESS
            for j in range(8):
                normal[i, j] = stiffness if i == j else 0.0
            step[i] = -stiffness * moved[i]
        for n in range(len(source)):
            u, v = source[n, 0], source[n, 1]
            w = h[2, 0] * u + h[2, 1] * v + h[2, 2]
            x, y = (h[0, 0] * u + h[0, 1] * v + h[0, 2]) / w, (h[1, 0] * u + h[1, 1] * v + h[1, 2]) / w
            miss_x, miss_y = image[n, 0] - x, image[n, 1] - y
            xx, xy, yy = information[n, 0], information[n, 1], information[n, 2]
            squared = xx * miss_x * miss_x + 2 * xy * miss_x * miss_y + yy * miss_y * miss_y
            errors[n] = math.sqrt(max(squared, 0.0)) if w > 0 else np.inf
            if iteration == len(cutoffs) or not errors[n] < cutoffs[iteration] or weights[n] == 0:
                continue
            weight = weights[n] * (1 - squared / cutoffs[iteration] ** 2) ** 2
            s, t = u / unit - 1, v / unit - 1
            _jacobian((h[0, 0] - x * h[2, 0]) * unit / w, (h[0, 1] - x * h[2, 1]) * unit / w, s, t, dx)
            _jacobian((h[1, 0] - y * h[2, 0]) * unit / w, (h[1, 1] - y * h[2, 1]) * unit / w, s, t, dy)
            for i in range(8):
                along_x, along_y = weight * (xx * dx[i] + xy * dy[i]), weight * (xy * dx[i] + yy * dy[i])
                step[i] += along_x * miss_x + along_y * miss_y
                for j in range(8):
                    normal[i, j] += along_x * dx[j] + along_y * dy[j]
        if iteration == len(cutoffs):
            return
        _solve(normal, step)
        for i in range(8):
            moved[i] += step[i]
        for row in range(3):
            a, b, c = h[row, 0] * unit, h[row, 1] * unit, h[row, 2] + (h[row, 0] + h[row, 1]) * unit
            a, b, c = (
                a + a * step[0] + b * step[3] + c * step[6],
                b + a * step[1] + b * step[4] + c * step[7],
                c + a * step[2] + b * step[5],
            )
            h[row, 0], h[row, 1], h[row, 2] = a / unit, b / unit, c - a - b


@allocating_kernel
def _jacobian(by_s: float, by_t: float, s: float, t: float, out: Floats) -> None:
    """Fill in how one image coordinate changes with the eight entries of D, from how it changes with (s, t)."""
    outward = by_s * s + by_t * t
    out[0], out[1], out[2], out[3], out[4], out[5] = by_s * s, by_s * t, by_s, by_t * s, by_t * t, by_t
    out[6], out[7] = -outward * s, -outward * t
