"""A bend: a smooth displacement of the picture, before its homography. Paper and cloth need no more to be followed.

As in Pilet, Lepetit and Fua, "Fast non-rigid surface detection, registration and realistic augmentation", it is stiff
while the cutoff is wide, and gives way as that narrows.
"""

from numpy import float64

from recognizer.arrays import Vector
from recognizer.geometry import homography
from recognizer.geometry.least_squares import Linear, inverse, product
from recognizer.geometry.spline import (
    BAND_SHAPE,
    DIAGONAL,
    KNOTS,
    UNKNOWNS,
    add_displacement,
    add_roughness,
    displace,
    solve_banded,
)
from recognizer.jit import kernel, scratch, shared_kernel
from recognizer.tracking.surfaces.points import Points, weight_of

# Against a patch's weight of 1, at a cutoff of 1. Less follows creases, and flaps in plain regions.
_STIFFNESS = 0.00006
# How firmly a knot stays where it was, which holds the parts that are plain or hidden: while a bend is being found, and
# once it is tracked. A bent warp's last parameter says which.
_MEMORIES = 0.00002, 0.002


@shared_kernel
def project(warp: Vector[float64], u: float, v: float) -> tuple[float, float, Linear]:
    u, v, inner = displace(warp[9:], u, v)
    x, y, outer = homography.project(warp, u, v)
    return x, y, product(outer, inner)


@shared_kernel
def unproject(warp: Vector[float64], x: float, y: float) -> tuple[float, float]:
    """Newton's method. The slopes are eased, so that it does not leap at a fold."""
    u, v = wanted_u, wanted_v = homography.unproject(warp, x, y)
    for _ in range(6 if -0.5 < u < 1.5 and -0.5 < v < 1.5 else 0):
        moved_u, moved_v, (a, b, c, d) = displace(warp[9:], u, v)
        a, b, c, d = inverse((a + 0.1, b, c, d + 0.1))
        u, v = (
            u + a * (wanted_u - moved_u) + b * (wanted_v - moved_v),
            v + c * (wanted_u - moved_u) + d * (wanted_v - moved_v),
        )
    return u, v


@shared_kernel
def refit_knots(warp: Vector[float64], points: Points, cutoff: float) -> None:
    """Solve for the knots, with the homography as it is. The points' errors must be up to date."""
    band, knots, scale, count = scratch(BAND_SHAPE, float64), scratch(UNKNOWNS, float64), 1e-9, 1e-9
    for p in points:
        a, b, c, d = homography.project(warp, p.u, p.v)[2]
        if weight_of(p, cutoff):
            scale, count = scale + (p.xx + p.yy) * abs(a * d - b * c), count + 1
    per_stiffness = count / (scale * _STIFFNESS * cutoff**2)  # That makes the data's units those of the knots.
    memory = _MEMORIES[int(warp[-1])] / (_STIFFNESS * cutoff**2)
    add_roughness(band, warp[9:])
    for k in range(UNKNOWNS):
        band[k, DIAGONAL] += memory
        knots[k] = warp[9 + k] * memory
    for p in points:
        weight = weight_of(p, cutoff) * per_stiffness
        if weight:
            u, v = homography.unproject(warp, p.x, p.y)
            a, b, c, d = slopes = homography.project(warp, u, v)[2]
            information = product(
                (a, c, b, d), product((weight * p.xx, weight * p.xy, weight * p.xy, weight * p.yy), slopes)
            )
            if u == u:
                add_displacement(band, knots, p.u, p.v, information, (u - p.u, v - p.v))
    solve_banded(band, knots)
    for k in range(UNKNOWNS):
        warp[9 + k] = knots[k]


@kernel
def turn_knots(knots: Vector[float64]) -> None:
    """Follow a quarter turn of the picture, which reads (u, v) where it read (1 - v, u)."""
    turned = scratch(UNKNOWNS, float64)
    for k in range(KNOTS**2):
        source = 2 * (k % KNOTS * KNOTS + KNOTS - 1 - k // KNOTS)
        turned[2 * k], turned[2 * k + 1] = knots[source + 1], -knots[source]
    for k in range(UNKNOWNS):
        knots[k] = turned[k]
