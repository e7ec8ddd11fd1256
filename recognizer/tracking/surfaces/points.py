"""The points that a warp is fitted to: patches, or keypoint matches."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Vector
from recognizer.jit import kernel

# A point (u, v) of the picture that was measured at (x, y). A miss e has the `error` sqrt(e' I e), where the
# information I is [[xx, xy], [xy, yy]]. A `weight` of zero marks one that was not found.
Point = np.dtype([(name, np.float64) for name in ("u", "v", "x", "y", "xx", "xy", "yy", "weight", "error")], align=True)
Points = Annotated[NDArray[np.void], 1, Point]


@kernel
def error_of(point: np.record, x: float, y: float) -> float:
    """Return its error, were it expected at (x, y)."""
    x, y = point.x - x, point.y - y
    return math.sqrt(abs(point.xx * x * x + 2 * point.xy * x * y + point.yy * y * y))


@kernel
def weight_of(point: np.record, cutoff: float) -> float:
    """Return its weight times Tukey's, by which it counts for nothing beyond the cutoff."""
    return float(point.weight * (1 - (point.error / cutoff) ** 2) ** 2) if point.error < cutoff else 0.0


@kernel
def add_to_spread(sums: Vector[np.float64], x: float, y: float) -> None:
    terms = 1.0, x, y, x * x, x * y, y * y
    for i in range(6):
        sums[i] += terms[i]


@kernel
def area_of_spread(sums: Vector[np.float64]) -> float:
    """Return the area of a rectangle over which points would spread as those do that were added to six zeros."""
    count = max(sums[0], 1.0)
    x, y = sums[1] / count, sums[2] / count
    return 12 * math.sqrt(abs((sums[3] / count - x * x) * (sums[5] / count - y * y) - (sums[4] / count - x * y) ** 2))
