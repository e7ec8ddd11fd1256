"""The warp of a cone or a box: its pose, and the pinhole through which it is seen.

Its parameters are the pose's twelve entries, that pinhole's intrinsics, the camera's, how firmly the one holds to
the other, and the solid. A camera is often a guess, and then the pinhole gives way to what the patches say.
"""

import math

from numpy import float64

from recognizer.arrays import Vector
from recognizer.geometry import rigid
from recognizer.geometry.least_squares import Linear, add_point, solve
from recognizer.geometry.planar import first_order_pose
from recognizer.geometry.rigid import Intrinsics, Triple, copy, rotated, turn, turn_between, unrotated
from recognizer.geometry.solids import Solid, first_hit, point_at
from recognizer.jit import kernel, scratch, shared_kernel
from recognizer.tracking.surfaces.points import Points, error_of, weight_of

PINHOLE, CAMERA, FIRMNESS, SOLID, POSED = 12, 16, 20, 21, 25  # Where the parts start, and where they end.
# Against a patch's weight of 1: how firmly a step holds on to the pose, and the pinhole to the camera's focal length
# and to its centre. The first settles only what the patches leave open.
_STIFFNESS = 20.0, 0.2, 1.0
FIRMNESSES = (
    1e9,
    10.0,
    1.0,
)  # Times the last two: for a calibration, a guess, and a bad guess, as for a crop.


@shared_kernel
def project(warp: Vector[float64], u: float, v: float) -> tuple[float, float, Linear]:
    point, along_u, along_v = point_at(warp[SOLID:], u, v)
    x, y, z = in_camera(warp, point)
    k = 1 / z if z > 0 else math.nan
    (xu, yu, zu), (xv, yv, zv), x, y = rotated(warp, along_u), rotated(warp, along_v), x * k, y * k
    fx, fy, cx, cy = _pinhole(warp)
    slopes = fx * k * (xu - x * zu), fx * k * (xv - x * zv), fy * k * (yu - y * zu), fy * k * (yv - y * zv)
    return fx * x + cx, fy * y + cy, slopes


@shared_kernel
def unproject(warp: Vector[float64], x: float, y: float) -> tuple[float, float]:
    fx, fy, cx, cy = _pinhole(warp)
    return first_hit(warp[SOLID:], eye_of(warp), unrotated(warp, ((x - cx) / fx, (y - cy) / fy, 1.0)))


@kernel
def in_camera(warp: Vector[float64], point: Triple) -> Triple:
    x, y, z = rotated(warp, point)
    return x + warp[3], y + warp[7], z + warp[11]


@kernel
def homogeneous(warp: Vector[float64], point: Triple) -> Triple:
    """Return a point's pixel times its depth, and its depth."""
    (x, y, z), (fx, fy, cx, cy) = in_camera(warp, point), _pinhole(warp)
    return fx * x + cx * z, fy * y + cy * z, z


@kernel
def eye_of(warp: Vector[float64]) -> Triple:
    """Return where the camera is, in the solid's axes."""
    return unrotated(warp, (-warp[3], -warp[7], -warp[11]))


@kernel
def start(
    solid: Solid,
    camera: Intrinsics,
    flat: tuple[float, float, float, float, Linear],
    side: float,
    warp: Vector[float64],
) -> None:
    """Fill in one of the two warps that put a point (u, v) at (x, y), with these slopes. `side` is 1 or -1."""
    (u, v, x, y, (xu, xv, yu, yv)), (fx, fy, cx, cy) = flat, camera
    point, right, down = point_at(solid, u, v)
    wide, high = (
        math.sqrt(right[0] ** 2 + right[1] ** 2 + right[2] ** 2),
        math.sqrt(down[0] ** 2 + down[1] ** 2 + down[2] ** 2),
    )
    tangent = scratch(12, float64)
    slopes = xu / (fx * wide), xv / (fx * high), yu / (fy * wide), yv / (fy * high)
    first_order_pose((x - cx) / fx, (y - cy) / fy, slopes, side, tangent)
    for axis in range(3):
        j, k = (axis + 1) % 3, (axis + 2) % 3
        inward = (right[j] * down[k] - right[k] * down[j]) / (wide * high)
        warp[axis], warp[4 + axis], warp[8 + axis] = rotated(tangent, (right[axis] / wide, down[axis] / high, inward))
    x, y, z = rotated(warp, point)
    warp[3], warp[7], warp[11] = tangent[3] - x, tangent[7] - y, tangent[11] - z
    for i in range(4):
        warp[PINHOLE + i], warp[CAMERA + i], warp[SOLID + i] = camera[i], camera[i], solid[i]


@shared_kernel
def step(warp: Vector[float64], points: Points, cutoff: float) -> float:
    """Fill in the points' errors, and take one Gauss-Newton step, unless the cutoff is zero.

    The pinhole's three unknowns move the pose along, so that the solid's centre keeps its place and its size. Return
    the information on the last of them, the logarithm of the focal length.
    """
    normal, change, jacobian = scratch((9, 9), float64), scratch(9, float64), scratch((2, 9), float64)
    fx, fy, cx, cy = pinhole = _pinhole(warp)
    for i in range(9):
        normal[i, i] = _STIFFNESS[0] if i < 6 else warp[FIRMNESS] * _STIFFNESS[1 + (i < 8)]
    change[8] = normal[8, 8] * math.log(warp[CAMERA] / fx)
    change[6], change[7] = normal[6, 6] * (warp[CAMERA + 2] - cx) / fx, normal[7, 7] * (warp[CAMERA + 3] - cy) / fy
    for p in points:
        point, right, down = point_at(warp[SOLID:], p.u, p.v)
        x, y = rigid.differentiate(warp, pinhole, point, jacobian)
        p.error = error_of(p, x, y) if _faces(eye_of(warp), point, right, down) else math.nan
        weight = weight_of(p, cutoff)
        if weight:
            behind = 1 - warp[11] / in_camera(warp, point)[2]
            jacobian[0, 8], jacobian[1, 8] = (x - cx) * behind, (y - cy) * behind
            jacobian[0, 6], jacobian[1, 7] = fx * behind, fy * behind
            add_point(normal, change, jacobian, (weight * p.xx, weight * p.xy, weight * p.yy), (p.x - x, p.y - y))
    if cutoff:
        solve(normal, change)
        rigid.advance(warp, change)
        zoom = math.exp(min(max(change[8], -1.0), 1.0))
        for axis in range(2):
            warp[4 * axis + 3] -= change[6 + axis] * warp[11] * zoom
            warp[PINHOLE + axis] *= zoom
            warp[PINHOLE + 2 + axis] += change[6 + axis] * warp[PINHOLE + axis]
        warp[11] *= zoom
    return float(normal[8, 8] ** 2)  # What `solve` leaves there.


@kernel
def carry_on(now: Vector[float64], before: Vector[float64], steps: float, out: Vector[float64]) -> None:
    x, y, z = turn_between(before, now)
    copy(now, out)
    turn(out, steps * x, steps * y, steps * z)
    for i in 3, 7, 11, PINHOLE, PINHOLE + 1, PINHOLE + 2, PINHOLE + 3:
        out[i] += steps * (now[i] - before[i])


@kernel
def spin(warp: Vector[float64], quarters: int) -> None:
    """Turn the solid about its upright axis."""
    angle = quarters * math.pi / 2
    turn(warp, angle * warp[1], angle * warp[5], angle * warp[9])


@kernel
def _pinhole(warp: Vector[float64]) -> Intrinsics:
    return warp[PINHOLE], warp[PINHOLE + 1], warp[PINHOLE + 2], warp[PINHOLE + 3]


@kernel
def _faces(eye: Triple, point: Triple, right: Triple, down: Triple) -> bool:
    inward = 0.0
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        inward += (right[j] * down[k] - right[k] * down[j]) * (point[i] - eye[i])
    return inward > 0
