"""Rigid poses as kernels hold them: the twelve entries of [R | t], row by row; and their view through a pinhole."""

import math

from numpy import float64

from recognizer.arrays import Matrix, Vector
from recognizer.jit import kernel

Triple = tuple[float, float, float]
Intrinsics = tuple[float, float, float, float]  # fx, fy, cx, cy


@kernel
def rotated(pose: Vector[float64], point: Triple) -> Triple:
    x, y, z = point
    return (
        pose[0] * x + pose[1] * y + pose[2] * z,
        pose[4] * x + pose[5] * y + pose[6] * z,
        pose[8] * x + pose[9] * y + pose[10] * z,
    )


@kernel
def unrotated(pose: Vector[float64], point: Triple) -> Triple:
    x, y, z = point
    return (
        pose[0] * x + pose[4] * y + pose[8] * z,
        pose[1] * x + pose[5] * y + pose[9] * z,
        pose[2] * x + pose[6] * y + pose[10] * z,
    )


@kernel
def turn(pose: Vector[float64], x: float, y: float, z: float) -> None:
    """Follow a pose's rotation by a rotation vector, in the camera's axes (Rodrigues' formula)."""
    angle = math.sqrt(x * x + y * y + z * z) + 1e-300
    x, y, z, sine, cosine = x / angle, y / angle, z / angle, math.sin(angle), math.cos(angle)
    for column in range(3):
        a, b, c = pose[column], pose[4 + column], pose[8 + column]
        along = (x * a + y * b + z * c) * (1 - cosine)
        pose[column] = a * cosine + (y * c - z * b) * sine + x * along
        pose[4 + column] = b * cosine + (z * a - x * c) * sine + y * along
        pose[8 + column] = c * cosine + (x * b - y * a) * sine + z * along


@kernel
def turn_between(start: Vector[float64], end: Vector[float64]) -> Triple:
    """Return the rotation vector from one pose to another. It is zero for exactly half a turn."""
    x = y = z = trace = 0.0
    for k in range(3):
        x += end[8 + k] * start[4 + k] - end[4 + k] * start[8 + k]
        y += end[k] * start[8 + k] - end[8 + k] * start[k]
        z += end[4 + k] * start[k] - end[k] * start[4 + k]
        trace += end[k] * start[k] + end[4 + k] * start[4 + k] + end[8 + k] * start[8 + k]
    twice_sine = math.sqrt(x * x + y * y + z * z)
    scale = math.atan2(twice_sine, trace - 1) / (twice_sine + 1e-300)
    return scale * x, scale * y, scale * z


@kernel
def differentiate(
    pose: Vector[float64], camera: Intrinsics, point: Triple, jacobian: Matrix[float64]
) -> tuple[float, float]:
    """Return a point's pixel, and fill in how that changes with the six parameters of `advance`."""
    (a, b, c), (fx, fy, cx, cy), distance = rotated(pose, point), camera, pose[11]
    k = 1 / (c + distance)
    x, y, by_x, by_y = (a + pose[3]) * k, (b + pose[7]) * k, jacobian[0], jacobian[1]
    kx, ky = fx * k, fy * k
    by_x[0], by_x[1], by_x[2] = -kx * x * b, kx * (c + x * a), -kx * b
    by_y[0], by_y[1], by_y[2] = -ky * (c + y * b), ky * y * a, ky * a
    by_x[3], by_x[4], by_x[5] = kx * distance, 0.0, -kx * x * distance
    by_y[3], by_y[4], by_y[5] = 0.0, ky * distance, -ky * y * distance
    return fx * x + cx, fy * y + cy


@kernel
def advance(pose: Vector[float64], step: Vector[float64]) -> None:
    """Turn a pose by the step's first three, and shift it by the next three, which are shares of its distance."""
    turn(pose, step[0], step[1], step[2])
    distance = pose[11]
    for axis in range(3):
        pose[4 * axis + 3] += step[3 + axis] * distance


@kernel
def copy(source: Vector[float64], destination: Vector[float64]) -> None:
    for i in range(len(source)):
        destination[i] = source[i]
