"""The pose of a plane. One that is small in the frame looks much the same tilted the other way, so two compete."""

import math

from numpy import float64

from recognizer.arrays import Matrix, Vector
from recognizer.geometry import rigid
from recognizer.geometry.least_squares import Linear, add_point, solve
from recognizer.geometry.rigid import Intrinsics, copy, rotated, turn, turn_between
from recognizer.jit import clear, kernel, scratch

_MAX_STEPS = 25
_CONVERGED = 0.9999  # Of the last error. A step that gains less has moved the pose by a tenth of its noise.
_LEAST_NOISE_PX = 0.4  # Points that are few, or taken from a fitted homography, hide their noise.
_MAX_INDEPENDENT = 33  # Neighbouring points err together, so that more add no evidence.
_USUAL_TURN = math.radians(3)  # From one frame to the next.
_CONTINUITY = 6.0  # Higher holds on to the last frame's side for longer, also when that was the wrong one.


@kernel
def planar_pose(points: Matrix[float64], camera: Intrinsics, pose: Vector[float64]) -> bool:
    """Fill in the pose for (N, 4) rows of a point of the plane and its ideal pixel. Return whether they fix one.

    `pose` comes as that of the frame before, or as zeros. Where the errors do not clearly tell the two apart, the one
    that is nearer to it is taken.
    """
    count, centre_x, centre_y = len(points), 0.0, 0.0
    for i in range(count):
        centre_x, centre_y = centre_x + points[i, 0] / count, centre_y + points[i, 1] / count
    both, errors = scratch((2, 12), float64), scratch(2, float64)
    u, v, slopes = _view_of_centre(points, centre_x, centre_y, camera)
    for side in range(2):
        first_order_pose(u, v, slopes, 1 - 2 * side, both[side])
        errors[side] = _refine(points, centre_x, centre_y, camera, both[side])
    # The noise is judged by the better fit, so that a wrong focal length or a bent print counts as noise too.
    variance = max(min(errors[0], errors[1]), _LEAST_NOISE_PX**2) / (2 * min(count, _MAX_INDEPENDENT) - 6)
    for side in range(2 if pose[11] else 0):
        x, y, z = turn_between(pose, both[side])  # The cost of turning has a heavy tail: hands jerk.
        errors[side] += variance * _CONTINUITY * math.log(1 + (x * x + y * y + z * z) / _USUAL_TURN**2)
    if not (count >= 4 and errors[0] + errors[1] < math.inf):
        return False
    copy(both[int(errors[1] < errors[0])], pose)
    x, y, z = rotated(pose, (centre_x, centre_y, 0.0))
    pose[3], pose[7], pose[11] = pose[3] - x, pose[7] - y, pose[11] - z
    return True


@kernel
def first_order_pose(u: float, v: float, slopes: Linear, side: float, pose: Vector[float64]) -> None:
    """Fill in one of the two poses that put a plane's origin at (u, v) on z = 1, with these slopes. `side` is 1 or -1.

    Collins and Bartoli, Infinitesimal Plane-based Pose Estimation.
    """
    # The slopes, as a camera would see them that is turned to look straight at the origin.
    off_axis = math.sqrt(u * u + v * v) + 1e-300
    angle = math.atan2(off_axis, 1.0) / off_axis
    clear(pose)
    pose[0], pose[1], pose[4], pose[5] = slopes
    turn(pose, v * angle, -u * angle, 0.0)
    # Depth is what makes the two columns orthogonal and equally long. Its sign is open.
    first, second, skew = (
        pose[0] ** 2 + pose[4] ** 2,
        pose[1] ** 2 + pose[5] ** 2,
        pose[0] * pose[1] + pose[4] * pose[5],
    )
    gap = math.sqrt((first - second) ** 2 + 4 * skew * skew)
    pose[8] = side * math.sqrt(abs(gap + second - first) / 2)
    pose[9] = side * math.copysign(math.sqrt(abs(gap + first - second) / 2), -skew)
    turn(pose, -v * angle, u * angle, 0.0)
    depth = 1 / math.sqrt((first + second + gap) / 2)
    pose[3], pose[7], pose[11] = u, v, 1.0
    for i in range(12):
        pose[i] *= depth
    for i in range(3):
        j, k = 4 * ((i + 1) % 3), 4 * ((i + 2) % 3)
        pose[4 * i + 2] = pose[j] * pose[k + 1] - pose[k] * pose[j + 1]


@kernel
def _view_of_centre(
    points: Matrix[float64], centre_x: float, centre_y: float, camera: Intrinsics
) -> tuple[float, float, Linear]:
    """Return the centre's place on z = 1 and the slopes there, by the direct linear transform; NaN if none is fixed."""
    normal, h, rows, spread = scratch((8, 8), float64), scratch(8, float64), scratch((2, 8), float64), 0.0
    for i in range(len(points)):
        spread = max(spread, abs(points[i, 0] - centre_x), abs(points[i, 1] - centre_y))
    for i in range(len(points)):
        x, y = (points[i, 0] - centre_x) / spread, (points[i, 1] - centre_y) / spread
        seen = (points[i, 2] - camera[2]) / camera[0], (points[i, 3] - camera[3]) / camera[1]
        for axis in range(2):
            row = rows[axis]
            row[3 * axis], row[3 * axis + 1], row[3 * axis + 2], row[6], row[7] = (
                x,
                y,
                1,
                -seen[axis] * x,
                -seen[axis] * y,
            )
        add_point(normal, h, rows, (1.0, 0.0, 1.0), seen)
    solve(normal, h)
    for i in range(8):
        spread = spread if normal[i, i] > 1e-5 else math.nan
    u, v = h[2], h[5]
    return (
        u,
        v,
        (
            (h[0] - h[6] * u) / spread,
            (h[1] - h[7] * u) / spread,
            (h[3] - h[6] * v) / spread,
            (h[4] - h[7] * v) / spread,
        ),
    )


@kernel
def _refine(
    points: Matrix[float64], centre_x: float, centre_y: float, camera: Intrinsics, pose: Vector[float64]
) -> float:
    """Move to the nearest best pose by Levenberg and Marquardt's method, and return its mean squared error."""
    normal, step, jacobian = scratch((6, 6), float64), scratch(6, float64), scratch((2, 6), float64)
    trial, least, damping = scratch(12, float64), math.inf, 1e-4
    copy(pose, trial)
    for _ in range(_MAX_STEPS):
        clear(normal)
        clear(step)
        error = 0.0
        for i in range(len(points)):
            x, y = rigid.differentiate(trial, camera, (points[i, 0] - centre_x, points[i, 1] - centre_y, 0.0), jacobian)
            add_point(normal, step, jacobian, (1.0, 0.0, 1.0), (points[i, 2] - x, points[i, 3] - y))
            error += ((points[i, 2] - x) ** 2 + (points[i, 3] - y) ** 2) / len(points)
        if not error <= least:  # Back to the best, from which the next step is shorter.
            copy(pose, trial)
            damping = 100 * damping + 1
            continue
        copy(trial, pose)
        if error > _CONVERGED * least:
            return error
        least, damping = error, damping / 10
        for i in range(6):
            normal[i, i] *= 1 + damping
        solve(normal, step)
        if abs(step[0]) + abs(step[1]) + abs(step[2]) + abs(step[3]) + abs(step[4]) + abs(step[5]) < 1e-6:
            break
        rigid.advance(trial, step)
    return least
