"""Learning the focal length from the prints in view, for a camera that has no calibration.

A print's two axes are equally long and at right angles. As in Zhang, "A flexible new technique for camera
calibration", that gives two equations a + q b = 0 in its homography, where q is the focal length squared. A picture's
proportions are often a little off, which shifts both by the same amount in every frame. So the shift is an unknown of
each print, and what tells q is how the equations change as the print sways. A box's own pinhole tells q directly.
A can's does not: a label that is 2% taller than was said looks just like a lens that is 20% wider.
"""

import math

from numpy import float64

from recognizer.arrays import Vector
from recognizer.geometry.rigid import Intrinsics, copy
from recognizer.geometry.solids import is_box
from recognizer.jit import kernel, scratch
from recognizer.tracking.surfaces import posed
from recognizer.tracking.surfaces.points import Point, Points
from recognizer.tracking.surfaces.warp import FLAT

SUMS = 8  # What is kept of a print: the weighted sums of 1, a (2), b (2), a a, a b and b b.
_MEMORY_S = 0.6  # Of those sums. A zoom is followed about as late. A third of it passes for independent evidence.
_ERRORS = 0.004, 0.02, 0.3  # Of the equations in one frame; of a picture's proportions; and of its outline, in pixels.
_DOUBT = 0.3  # Of q, so 15% of the focal length. Vaguer evidence changes nothing.
_LIMITS = 0.25, 8.0  # Of the focal length, in longer sides of the frame: fields of view of 127 and of 7 degrees.


@kernel
def weigh_focal(
    warp: Vector[float64],
    patches: Points,
    size: tuple[float, float],
    side_px: float,
    camera: Intrinsics,
    elapsed_s: float,
    sums: Vector[float64],
) -> tuple[float, float]:
    """Add a frame to a print's sums. Return the information on q over the camera's, and that times its estimate."""
    if len(warp) != FLAT:
        is_a_box = len(warp) == posed.POSED and is_box(warp[posed.SOLID :])
        return _of_box(warp, patches, camera[0]) if is_a_box else (0.0, 0.0)
    focal, _, cx, cy = camera
    (x1, y1, z1), (x2, y2, z2) = _axis(warp, 0, size[0], focal, cx, cy), _axis(warp, 1, size[1], focal, cx, cy)
    norm = x1 * x1 + y1 * y1 + z1 * z1 + x2 * x2 + y2 * y2 + z2 * z2
    a1, a2 = (x1 * x1 + y1 * y1 - x2 * x2 - y2 * y2) / norm, 2 * (x1 * x2 + y1 * y2) / norm
    b1, b2 = (z1 * z1 - z2 * z2) / norm, 2 * z1 * z2 / norm
    slant_error = 8 * _ERRORS[2] * focal / side_px**2  # Of the sine of the tilt, as perspective alone tells it.
    variance = _ERRORS[0] ** 2 + slant_error**2 * (2 * math.sqrt(b1 * b1 + b2 * b2) + slant_error**2)
    fresh = 1 - math.exp(-min(abs(elapsed_s), _MEMORY_S / 6) / _MEMORY_S)
    b1, b2 = b1 / focal**2, b2 / focal**2  # The sums outlast the camera's focal length.
    terms = 1.0, a1, a2, b1, b2, a1 * a1 + a2 * a2, a1 * b1 + a2 * b2, b1 * b1 + b2 * b2
    for i in range(SUMS):
        sums[i] += fresh * (3 * terms[i] / variance - sums[i])

    shift = 1 / (sums[0] + 1 / _ERRORS[1] ** 2)  # This takes the print's own shift out.
    aa = sums[5] - shift * (sums[1] ** 2 + sums[2] ** 2)
    ab = (sums[6] - shift * (sums[1] * sums[3] + sums[2] * sums[4])) * focal**2
    bb = (sums[7] - shift * (sums[3] ** 2 + sums[4] ** 2)) * focal**4 + 1e-12
    misfit = max((aa - ab * ab / bb) / 5, 1.0)  # Where no focal length fits, the evidence is worse than it seems.
    for i in range(SUMS):  # Far worse, and the lens has zoomed: the past has to go.
        sums[i] *= min(5 / misfit, 1.0) ** 0.5
    return bb / misfit, -ab / misfit


@kernel
def next_focal(focal: float, information: float, weighted: float, elapsed_s: float, longer_side: int) -> float:
    """Return a focal length that has glided towards what the prints say, the faster the surer they are."""
    if not (weighted > 0 and information > 0):
        return focal
    trust = 1 - information / (weighted * _DOUBT) ** 2
    trust *= abs(weighted / information - 1) > _ERRORS[0]  # A settled camera stays the same object.
    share = max(trust, 0.0) * min(3 * abs(elapsed_s) / _MEMORY_S, 0.5)
    return min(max(focal * (weighted / information) ** (share / 2), _LIMITS[0] * longer_side), _LIMITS[1] * longer_side)


@kernel
def _axis(
    h: Vector[float64], column: int, length: float, focal: float, cx: float, cy: float
) -> tuple[float, float, float]:
    x, y, z = h[column] / length, h[3 + column] / length, h[6 + column] / length
    return (x - cx * z) / focal, (y - cy * z) / focal, z


@kernel
def _of_box(warp: Vector[float64], patches: Points, focal: float) -> tuple[float, float]:
    """Its sizes are a little off too, so it is tried what that does."""
    trial, points, qs = scratch(len(warp), float64), scratch(len(patches), Point), scratch(3, float64)
    for i in range(len(points)):
        points[i] = patches[i]
    for size in range(2, -1, -1):
        copy(warp, trial)
        trial[posed.FIRMNESS] = posed.FIRMNESSES[2]
        trial[posed.SOLID + size] *= 1 + _ERRORS[1] * (size > 0)
        posed.step(trial, points, 1e4)
        variance = _ERRORS[2] ** 2 / posed.step(trial, points, 1e4)
        qs[size] = (trial[posed.PINHOLE] / focal) ** 2
    information = 1 / (4 * qs[0] ** 2 * variance + (qs[1] - qs[0]) ** 2 + (qs[2] - qs[0]) ** 2)
    return information, information * qs[0]
