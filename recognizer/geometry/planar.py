"""The two poses that explain a view of a plane, each refined to its least reprojection error.

The points are read only to fit a homography h and its normal matrix M. The error of any other homography g is then
close to error(h) + (g - h)' M (g - h), so that refining a pose costs the same for 9 points as for 900.

Points of the plane are centred and of unit spread, and image points lie on z = 1. A pose is held as the homography
that it gives, [r1 / depth, r2 / depth, (u, v, 1)], with r1 and r2 the rotation's first columns and (u, v) the image
of the centre. The last entry is always 1, which leaves eight.
"""

import math

import numpy as np

from recognizer.arrays import Floats
from recognizer.jit import allocating_kernel

_MAX_STEPS = 25


@allocating_kernel
def planar_poses(
    target_xy: Floats, ideal_xy: Floats, intrinsics: tuple[float, float, float, float]
) -> tuple[Floats, Floats, Floats]:
    """Return (2, 3, 3) rotations, (2, 3) translations and (2,) mean squared errors on z = 1.

    Where the points fix no pose, the errors are not finite.
    """
    points, centre_x, centre_y, spread = _normalised(target_xy, ideal_xy, intrinsics)
    fitted, normal, fit_error = _fit_homography(points)
    rotations, translations, errors = np.empty((2, 3, 3)), np.empty((2, 3)), np.empty(2)
    for side in range(2):
        pose, excess = _refine(_first_order_pose(fitted, 1.0 - 2 * side), fitted, normal)
        errors[side] = fit_error + excess
        depth = 1 / math.sqrt(pose[0, 0] ** 2 + pose[1, 0] ** 2 + pose[2, 0] ** 2)
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            x, y = pose[i, 0] * depth, pose[i, 1] * depth
            z = (pose[j, 0] * pose[k, 1] - pose[k, 0] * pose[j, 1]) * depth * depth
            rotations[side, i, 0], rotations[side, i, 1], rotations[side, i, 2] = x, y, z
            translations[side, i] = pose[i, 2] * depth * spread - x * centre_x - y * centre_y
    return rotations, translations, errors


@allocating_kernel
def _normalised(
    target_xy: Floats, ideal_xy: Floats, intrinsics: tuple[float, float, float, float]
) -> tuple[Floats, float, float, float]:
    """Return (N, 4) rows of x, y, u and v, with the centre and spread that were taken out of x and y."""
    fx, fy, cx, cy = intrinsics
    total, sum_x, sum_y, sum_squares = len(target_xy), 0.0, 0.0, 0.0
    for i in range(total):
        x, y = target_xy[i, 0], target_xy[i, 1]
        sum_x, sum_y, sum_squares = sum_x + x, sum_y + y, sum_squares + x * x + y * y
    centre_x, centre_y = sum_x / total, sum_y / total
    spread = math.sqrt(sum_squares / total - centre_x * centre_x - centre_y * centre_y)
    points = np.empty((total, 4))
    for i in range(total):
        points[i, 0], points[i, 1] = (target_xy[i, 0] - centre_x) / spread, (target_xy[i, 1] - centre_y) / spread
        points[i, 2], points[i, 3] = (ideal_xy[i, 0] - cx) / fx, (ideal_xy[i, 1] - cy) / fy
    return points, centre_x, centre_y, spread


@allocating_kernel
def _fit_homography(points: Floats) -> tuple[Floats, Floats, float]:
    """Return a homography's (8,) entries, its (8, 8) normal matrix and its error, by Gauss-Newton.

    The first step, from zero and linearised at the measured points, is the direct linear transform.
    """
    h, normal, error = np.zeros(8), np.empty((8, 8)), 0.0
    for step in range(2):
        system, error = np.zeros((8, 9)), 0.0
        for n in range(len(points)):
            x, y, u, v, weight = points[n, 0], points[n, 1], points[n, 2], points[n, 3], 1 / len(points)
            w = 1 / (h[6] * x + h[7] * y + 1)
            x, y = x * w, y * w
            miss_u, miss_v = u - (h[0] * x + h[1] * y + h[2] * w), v - (h[3] * x + h[4] * y + h[5] * w)
            if step > 0:
                u, v = u - miss_u, v - miss_v
            along_u = (x, y, w, 0.0, 0.0, 0.0, -u * x, -u * y, miss_u)
            along_v = (0.0, 0.0, 0.0, x, y, w, -v * x, -v * y, miss_v)
            for i in range(8):
                for j in range(9):
                    system[i, j] += weight * (along_u[i] * along_u[j] + along_v[i] * along_v[j])
            error += weight * (miss_u * miss_u + miss_v * miss_v)
        change = _solve(system)
        for i in range(8):
            h[i] += change[i]
            error -= change[i] * system[i, 8]
            for j in range(8):
                normal[i, j] = system[i, j]
    return h, normal, error


@allocating_kernel
def _first_order_pose(h: Floats, side: float) -> Floats:
    """Return one of the two poses that match a homography's Jacobian at the centre. `side` is 1 or -1.

    Collins and Bartoli, Infinitesimal Plane-based Pose Estimation.
    """
    u, v = h[2], h[5]
    # The Jacobian, as a camera would see it that is turned to look straight at the centre.
    off_axis = math.sqrt(u * u + v * v) + 1e-300
    angle = math.atan2(off_axis, 1.0)
    turn_x, turn_y = -v * angle / off_axis, u * angle / off_axis
    pose = np.zeros((3, 3))
    pose[0, 0], pose[0, 1] = h[0] - h[6] * u, h[1] - h[7] * u
    pose[1, 0], pose[1, 1] = h[3] - h[6] * v, h[4] - h[7] * v
    pose = _turned(pose, -turn_x, -turn_y, 0.0, 1.0)
    # Depth is what makes the two columns orthogonal and equally long. Its sign is open.
    first, second = pose[0, 0] ** 2 + pose[1, 0] ** 2, pose[0, 1] ** 2 + pose[1, 1] ** 2
    skew = pose[0, 0] * pose[0, 1] + pose[1, 0] * pose[1, 1]
    gap = math.sqrt((first - second) ** 2 + 4 * skew * skew)
    pose[2, 0] = side * math.sqrt(abs(gap + second - first) / 2)
    pose[2, 1] = side * math.copysign(math.sqrt(abs(gap + first - second) / 2), -skew)
    pose[0, 2], pose[1, 2], pose[2, 2] = u, v, 1.0
    return _turned(pose, turn_x, turn_y, 0.0, 1.0)


@allocating_kernel
def _refine(pose: Floats, fitted: Floats, normal: Floats) -> tuple[Floats, float]:
    """Return the nearest best pose, and its error above the fitted homography's, by Levenberg-Marquardt."""
    system, error = _linearised(pose, fitted, normal)
    damping = 1e-4
    for _ in range(_MAX_STEPS):
        for i in range(6):
            system[i, i] *= 1 + damping
        step = _solve(system)
        trial = _turned(pose, step[0], step[1], step[2], math.exp(step[3]))
        trial[0, 2] += step[4]
        trial[1, 2] += step[5]
        trial_system, trial_error = _linearised(trial, fitted, normal)
        if trial_error < error:
            pose, system, error, damping = trial, trial_system, trial_error, damping / 10
        else:
            damping = damping * 10 + 0.1
        if abs(step[0]) + abs(step[1]) + abs(step[2]) + abs(step[3]) < 1e-5:
            break
    return pose, error


@allocating_kernel
def _linearised(pose: Floats, fitted: Floats, normal: Floats) -> tuple[Floats, float]:
    """Return the (6, 7) normal equations for a step in rotation (3), log scale and centre (2), and the error."""
    rows = np.zeros((7, 8))  # The derivatives of the eight entries by each parameter, then their residuals.
    for column in range(2):
        x, y, z = pose[0, column], pose[1, column], pose[2, column]
        at_x, at_y, at_z = column, 3 + column, 6 + column
        rows[0, at_y], rows[0, at_z] = -z, y
        rows[1, at_x], rows[1, at_z] = z, -x
        rows[2, at_x], rows[2, at_y] = -y, x
        rows[3, at_x], rows[3, at_y], rows[3, at_z] = x, y, z
    rows[4, 2] = rows[5, 5] = 1.0
    for i in range(8):
        rows[6, i] = fitted[i] - pose[i // 3, i % 3]
    products = np.zeros((7, 7))
    for a in range(7):
        for i in range(8):
            weighted = 0.0
            for j in range(8):
                weighted += normal[i, j] * rows[a, j]
            for b in range(7):
                products[a, b] += weighted * rows[b, i]
    return products[:6], products[6, 6]


@allocating_kernel
def _turned(pose: Floats, x: float, y: float, z: float, scale: float) -> Floats:
    """Return a pose with its first two columns turned by a rotation vector (Rodrigues' formula) and scaled."""
    angle = math.sqrt(x * x + y * y + z * z) + 1e-300
    axis = (x / angle, y / angle, z / angle)
    sine, cosine = math.sin(angle), math.cos(angle)
    turned = np.empty((3, 3))
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        turned[i, 2] = pose[i, 2]
        for column in range(2):
            along = axis[0] * pose[0, column] + axis[1] * pose[1, column] + axis[2] * pose[2, column]
            across = axis[j] * pose[k, column] - axis[k] * pose[j, column]
            turned[i, column] = scale * (pose[i, column] * cosine + across * sine + axis[i] * along * (1 - cosine))
    return turned


@allocating_kernel
def _solve(system: Floats) -> Floats:
    """Solve the (n, n + 1) system [A | b] by elimination. The answer is NaN unless A is clearly positive definite."""
    n = len(system)
    rows, answer = system.copy(), np.empty(n)
    for pivot in range(n):
        if not rows[pivot, pivot] > 1e-11 * system[pivot, pivot]:
            rows[pivot, pivot] = math.nan
        for i in range(pivot + 1, n):
            factor = rows[i, pivot] / rows[pivot, pivot]
            for j in range(pivot, n + 1):
                rows[i, j] -= factor * rows[pivot, j]
    for i in range(n - 1, -1, -1):
        rest = rows[i, n]
        for j in range(i + 1, n):
            rest -= rows[i, j] * answer[j]
        answer[i] = rest / rows[i, i]
    return answer
