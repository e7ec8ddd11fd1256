"""A homography from the unit square to a frame: its nine entries, row by row, with w positive before the camera."""

import math

import numpy as np
from numpy import float64

from recognizer.arrays import Floats, Matrix, Vector
from recognizer.geometry.least_squares import Linear, inverse
from recognizer.jit import kernel


def transform(homography: Floats, xy: Floats) -> Floats:
    """Return (N, 2) points mapped by a (3, 3) homography. Points behind the camera land far away on their own side."""
    mapped = xy @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[:, :2] / np.maximum(mapped[:, 2:], max(1e-4 * mapped[:, 2].max(initial=0), 1e-12)))


@kernel
def project(h: Vector[float64], u: float, v: float) -> tuple[float, float, Linear]:
    """Return a point's (x, y) and d(x, y) / d(u, v). All are NaN behind the camera."""
    w = h[6] * u + h[7] * v + h[8]
    k = 1 / w if w > 0 else math.nan
    x, y = (h[0] * u + h[1] * v + h[2]) * k, (h[3] * u + h[4] * v + h[5]) * k
    return x, y, ((h[0] - x * h[6]) * k, (h[1] - x * h[7]) * k, (h[3] - y * h[6]) * k, (h[4] - y * h[7]) * k)


@kernel
def unproject(h: Vector[float64], x: float, y: float) -> tuple[float, float]:
    """Return the (u, v) that is seen at a point, or NaN beyond the horizon."""
    a, b, c, d = inverse((h[0] - x * h[6], h[1] - x * h[7], h[3] - y * h[6], h[4] - y * h[7]))
    p, q = x * h[8] - h[2], y * h[8] - h[5]
    u, v = a * p + b * q, c * p + d * q
    return (u, v) if h[6] * u + h[7] * v + h[8] > 0 else (math.nan, math.nan)


@kernel
def differentiate(u: float, v: float, slopes: Linear, jacobian: Matrix[float64]) -> None:
    """Fill in how a point's x and y change with the eight parameters of `advance`."""
    s, t = 2 * u - 1, 2 * v - 1
    for axis in range(2):
        by_s, by_t, row = slopes[2 * axis] / 2, slopes[2 * axis + 1] / 2, jacobian[axis]
        outward = by_s * s + by_t * t
        row[0], row[1], row[2], row[3], row[4], row[5] = by_s * s, by_s * t, by_s, by_t * s, by_t * t, by_t
        row[6], row[7] = -outward * s, -outward * t


@kernel
def advance(h: Vector[float64], step: Vector[float64]) -> None:
    """Replace H by H (I + D), where the step is D, written about the square's centre and in halves of its side."""
    for at in range(0, 9, 3):
        a, b, c = h[at] / 2, h[at + 1] / 2, h[at + 2] + (h[at] + h[at + 1]) / 2
        a, b, c = (
            a + a * step[0] + b * step[3] + c * step[6],
            b + a * step[1] + b * step[4] + c * step[7],
            c + a * step[2] + b * step[5],
        )
        h[at], h[at + 1], h[at + 2] = 2 * a, 2 * b, c - a - b
