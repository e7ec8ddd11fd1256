"""What is seen of a print: its outline, and for a box its faces."""

import math

from numpy import float64

from recognizer.arrays import Matrix, Vector
from recognizer.geometry.solids import facing_arc, is_box, on_face
from recognizer.jit import kernel, scratch
from recognizer.tracking.surfaces import posed
from recognizer.tracking.surfaces.posed import POSED, SOLID
from recognizer.tracking.surfaces.warp import project

MAX_OUTLINE = 64  # Points. A bent edge or a can's rim is then within half a pixel of its polygon.


@kernel
def face_warp(warp: Vector[float64], face: int, flat: Vector[float64]) -> bool:
    """Fill in the flat warp of a box's face, from that face's own unit square. Return whether it faces the camera."""
    origin = posed.homogeneous(warp, on_face(warp[SOLID:], face, 0.0, 0.0))
    right = posed.homogeneous(warp, on_face(warp[SOLID:], face, 1.0, 0.0))
    down = posed.homogeneous(warp, on_face(warp[SOLID:], face, 0.0, 1.0))
    determinant = 0.0
    for row in range(3):
        flat[3 * row], flat[3 * row + 1], flat[3 * row + 2] = (
            right[row] - origin[row],
            down[row] - origin[row],
            origin[row],
        )
        j, k = (row + 1) % 3, (row + 2) % 3
        determinant += origin[row] * (right[j] * down[k] - right[k] * down[j])
    return determinant > 0


@kernel
def trace_outline(warp: Vector[float64], xy: Matrix[float64]) -> int:
    """Fill in a clockwise polygon round what faces the camera, and return its number of points."""
    if len(warp) == POSED and is_box(warp[SOLID:]):
        return _round_box(warp, xy)
    left, right, count, steps = 0.0, 1.0, 0, len(xy) // 4
    if len(warp) == POSED:
        middle, reach = facing_arc(warp[SOLID:], posed.eye_of(warp))
        left, right, turn = middle - 0.999 * reach, middle + 0.999 * reach, math.tau / warp[SOLID + 3]
        left = left if turn == 1 or left + turn < 1 else max(left, 0.0) if left < 1 else turn
        right = right if turn == 1 or right - turn > 0 else min(right, 1.0) if right > 0 else 1 - turn
    for k in range(4 * steps):
        edge, along = k // steps, k % steps / steps
        s, t = ((along, 0.0), (1.0, along), (1 - along, 1.0), (0.0, 1 - along))[edge]
        xy[count, 0], xy[count, 1], _ = project(warp, left + s * (right - left), t)
        count += xy[count, 0] == xy[count, 0] and (len(warp) != POSED or edge % 2 == 0 or along == 0)
    return count


@kernel
def _round_box(warp: Vector[float64], xy: Matrix[float64]) -> int:
    """Jarvis's march round the corners. One behind the camera lands far away, on its own side."""
    corners, first, count = scratch((8, 2), float64), 0, 0
    for k in range(8):
        x, y, depth = posed.homogeneous(warp, on_face(warp[SOLID:], 2 * (k >> 2), float(k & 1), float(k >> 1 & 1)))
        corners[k, 0], corners[k, 1] = x / max(depth, 1e-4 * abs(warp[11])), y / max(depth, 1e-4 * abs(warp[11]))
        first = k if corners[k, 0] < corners[first, 0] else first
    at = first
    while count < 8 and (count == 0 or at != first):
        x, y, ahead = corners[at, 0], corners[at, 1], (at + 1) % 8
        xy[count, 0], xy[count, 1], count = x, y, count + 1
        for k in range(8):
            if (corners[ahead, 0] - x) * (corners[k, 1] - y) < (corners[ahead, 1] - y) * (corners[k, 0] - x):
                ahead = k
        at = ahead
    return count
