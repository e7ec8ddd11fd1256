"""OpenCV's lens distortion and its inverse, made safe for points outside the frame.

The polynomial is fitted inside the frame only. Further out it explodes, or folds back and puts a point that is far off
screen into the middle of the picture. So beyond a trusted radius, every ray keeps the magnification that it had there.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from recognizer.arrays import Floats
from recognizer.jit import allocating_kernel

_MARGIN = 1.5  # The polynomial is used out to this many times the radius of the frame's furthest corner,
_MIN_SLOPE = 0.05  # unless it comes this close to folding back before.

Intrinsics = tuple[float, float, float, float]  # fx, fy, cx, cy


@dataclass(frozen=True, slots=True, eq=False)
class Lens:
    """A lens ready for use. Its methods take C-contiguous (..., 2) float64 pixels."""

    intrinsics: Intrinsics
    coefficients: Floats  # (12,)
    trusted_radius: float  # On the plane z = 1.

    def distort(self, ideal_xy: Floats) -> Floats:
        flat = _distort(ideal_xy.reshape(-1, 2), self.intrinsics, self.coefficients, self.trusted_radius)
        return flat.reshape(ideal_xy.shape)

    def undistort(self, frame_xy: Floats) -> Floats:
        flat = _undistort(frame_xy.reshape(-1, 2), self.intrinsics, self.coefficients, self.trusted_radius)
        return flat.reshape(frame_xy.shape)


@lru_cache(maxsize=16)
def prepare(intrinsics: Intrinsics, distortion: tuple[float, ...], width: int, height: int) -> Lens:
    """Return the lens of a camera, having found out how far its polynomial can be trusted."""
    fx, fy, cx, cy = intrinsics
    k = np.zeros(12)
    k[: len(distortion)] = distortion
    corner_radius = math.hypot(max(cx, width - cx) / fx, max(cy, height - cy) / fy)
    radii = np.linspace(0, 5 * corner_radius, 2000)
    with np.errstate(all="ignore"):  # The rational model can have a pole.
        seen = radii * np.polyval([k[4], k[1], k[0], 1], radii**2) / np.polyval([k[7], k[6], k[5], 1], radii**2)
        trusted = (np.diff(seen) > _MIN_SLOPE * radii[1]) & (seen[1:] < _MARGIN * corner_radius)
    return Lens(intrinsics, k, float(radii[max(np.logical_and.accumulate(trusted).sum(), 1)]))


@allocating_kernel
def _bend(x: float, y: float, k: Floats, trusted_radius: float) -> tuple[float, float]:
    """Distort one point of the plane z = 1."""
    excess = max(math.hypot(x, y) / trusted_radius, 1.0)
    x, y = x / excess, y / excess
    r2 = x * x + y * y
    radial = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])))
    u = x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x) + r2 * (k[8] + r2 * k[9])
    v = y * radial + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y) + r2 * (k[10] + r2 * k[11])
    return u * excess, v * excess


@allocating_kernel
def _distort(ideal_xy: Floats, intrinsics: Intrinsics, k: Floats, trusted_radius: float) -> Floats:
    fx, fy, cx, cy = intrinsics
    frame_xy = np.empty_like(ideal_xy)
    for i in range(len(ideal_xy)):
        u, v = _bend((ideal_xy[i, 0] - cx) / fx, (ideal_xy[i, 1] - cy) / fy, k, trusted_radius)
        frame_xy[i, 0], frame_xy[i, 1] = u * fx + cx, v * fy + cy
    return frame_xy


@allocating_kernel
def _undistort(frame_xy: Floats, intrinsics: Intrinsics, k: Floats, trusted_radius: float) -> Floats:
    """Invert `_distort` by Newton's method, halving any step that does not help."""
    fx, fy, cx, cy = intrinsics
    ideal_xy = np.empty_like(frame_xy)
    h = 1e-7
    for i in range(len(frame_xy)):
        goal_u, goal_v = (frame_xy[i, 0] - cx) / fx, (frame_xy[i, 1] - cy) / fy
        x, y, step_x, step_y, least_miss = goal_u, goal_v, 0.0, 0.0, math.inf
        for _ in range(60):
            u, v = _bend(x + step_x, y + step_y, k, trusted_radius)
            miss = abs(goal_u - u) + abs(goal_v - v)
            if not miss < least_miss:
                step_x, step_y = step_x / 2, step_y / 2
                continue
            x, y, least_miss = x + step_x, y + step_y, miss
            if miss < 1e-11:
                break
            right, below = _bend(x + h, y, k, trusted_radius), _bend(x, y + h, k, trusted_radius)
            a, b, c, d = (right[0] - u) / h, (below[0] - u) / h, (right[1] - v) / h, (below[1] - v) / h
            step_x = (d * (goal_u - u) - b * (goal_v - v)) / (a * d - b * c)
            step_y = (a * (goal_v - v) - c * (goal_u - u)) / (a * d - b * c)
        ideal_xy[i, 0], ideal_xy[i, 1] = x * fx + cx, y * fy + cy
    return ideal_xy
