"""Finding the floor, walls and ceiling in a depth picture."""

import math
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from recognizer.arrays import Bools, Floats, Longs, Singles
from recognizer.depth.cutout import back_project
from recognizer.geometry.camera import Camera
from recognizer.jit import allocating_kernel

_GRID_RADIANS = 0.02  # Planes are looked for among points this far apart: 6 cm at 3 m.
_MAX_GRID_POINTS = 3_000
_FLOOR_TRIES, _WALL_TRIES = 3, 5
_TANGENTS = 32
_FEWEST_POINTS = 12
_MAX_SLANT = 8  # A patch with more than this many times its face-on area is a jump in depth.
_AGREEING = math.cos(math.radians(28))
_FLOOR_TILT = math.cos(math.radians(50))  # The camera may look down, or lean, this much.
_MIN_FLOOR_M2, _MIN_FLOOR_SPAN_M = 0.35, 1.1  # More than a lap, or two feet apart.
_MIN_CAMERA_HEIGHT_M = 0.65  # Nearer than this, what passes for the floor may be the desk that the camera stands on.
_MIN_WALL_M2 = 1.3  # More than the flattest side of a large person.
_MIN_WALL_POINTS = 40  # The jumps along a far outline line up as a wall seen edge on, of few points but a large area.


def find_room(depth: Singles, camera: Camera) -> tuple[Bools, Floats | None]:
    """Return which pixels of a picture in metres show the floor, a wall or the ceiling; and the floor's plane."""
    x, y = back_project(camera, np.arange(camera.width), np.arange(camera.height)[:, None])
    step = max(round(_GRID_RADIANS * camera.fx), math.ceil(math.sqrt(depth.size / _MAX_GRID_POINTS)))
    samples = _surface_samples(depth, x, y.ravel(), step, 1 / (camera.fx * camera.fy))
    points, normals, areas = samples[:, :3], samples[:, 3:6], samples[:, 6]
    room, tolerance = np.zeros(depth.shape, np.bool_), _tolerance(depth)

    def slope_of(plane: Floats) -> Singles:
        return np.asarray(np.add(plane[0] * x + plane[2], plane[1] * y, dtype=np.float32), np.float32)

    # The floor has a search of its own: a level camera sees only a strip of it, which walls would outweigh.
    others, floor = np.ones(len(points), np.bool_), None
    for plane, members in islice(_planes(points, normals, areas, -normals[:, 1] > _FLOOR_TILT), _FLOOR_TRIES):
        if _is_floor(plane, points, members, areas):
            # Seen at a slant, a floor shows little of the noise in depth.
            room |= slope_of(plane) * depth + np.float32(plane[3]) < 0.02 + tolerance / 2
            others[members], floor = False, plane if plane[3] > _MIN_CAMERA_HEIGHT_M else None
            break
    for plane, members in islice(_planes(points, normals, areas, others), _WALL_TRIES):
        if areas[members].sum() > _MIN_WALL_M2 and len(members) >= _MIN_WALL_POINTS:
            slope = slope_of(plane)
            near = (np.abs(slope * depth + np.float32(plane[3])) < tolerance) & (depth > 0)
            room |= _large_regions(near, depth, slope, camera)
    return room, floor


def _planes(points: Floats, normals: Floats, areas: Floats, among: Bools) -> Iterator[tuple[Floats, Longs]]:
    """Yield planes and the indices of their points, roughly the largest first."""
    left, table = np.flatnonzero(among), np.vstack([points.T, normals.T, _tolerance(points[:, 2]), areas])
    while len(left) >= _FEWEST_POINTS:
        plane, weights = _best_plane(np.ascontiguousarray(table[:, left]))
        if weights.sum() <= _MIN_FLOOR_M2:
            return
        yield plane, left[weights > 0]
        left = left[weights == 0]


def _tolerance(distance_m: Singles | Floats) -> Singles:
    return np.asarray(0.02 + 0.004 * distance_m**2, np.float32)


@allocating_kernel
def _surface_samples(depth: Singles, x: Floats, y: Floats, step: int, pixel_area: float) -> Floats:
    """Return rows of a point on a coarse grid, the normal there, which faces the camera, and the area it stands for."""
    rows, count = np.empty((depth.size // step**2 + 1, 7)), 0
    for i in range(step, depth.shape[0] - step, step):
        for j in range(step, depth.shape[1] - step, step):
            z, above, below = depth[i, j], depth[i - step, j], depth[i + step, j]
            left, right = depth[i, j - step], depth[i, j + step]
            ax, ay, az = x[j] * (below - above), y[i + step] * below - y[i - step] * above, below - above
            bx, by, bz = x[j + step] * right - x[j - step] * left, y[i] * (right - left), right - left
            nx, ny, nz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
            length = math.sqrt(nx * nx + ny * ny + nz * nz)
            if min(z, above, below, left, right) > 0 and 0 < length / 4 < _MAX_SLANT * (z * step) ** 2 * pixel_area:
                row = rows[count]
                row[0], row[1], row[2], row[6] = x[j] * z, y[i] * z, z, length / 4
                row[3], row[4], row[5] = nx / length, ny / length, nz / length
                count += 1
    return rows[:count]


@allocating_kernel
def _best_plane(table: Floats) -> tuple[Floats, Floats]:
    """Try the tangent planes of evenly spread points, and refit the best. The camera is on its positive side.

    The table has a column for each point: x, y, z, the normal, the tolerance and the area. Return the plane, and each
    point's area if it lies in the plane, or else 0.
    """
    plane, weights, best, best_area = np.empty(4), np.empty(table.shape[1]), 0, -1.0
    for tried in range(_TANGENTS):
        point = tried * (table.shape[1] - 1) // (_TANGENTS - 1)
        _set_tangent(table, point, plane)
        area = _weigh_members(table, plane, 1.5, weights)
        if area > best_area:
            best, best_area = point, area
    _set_tangent(table, best, plane)
    _weigh_members(table, plane, 1.5, weights)
    for _ in range(3):
        _refit(table, weights, plane)
        _weigh_members(table, plane, 1.0, weights)
    return plane, weights


@allocating_kernel
def _set_tangent(table: Floats, point: int, plane: Floats) -> None:
    plane[3] = 0
    for axis in range(3):
        plane[axis] = table[3 + axis, point]
        plane[3] -= plane[axis] * table[axis, point]


@allocating_kernel
def _weigh_members(table: Floats, plane: Floats, slack: float, weights: Floats) -> float:
    a, b, c, d, total = plane[0], plane[1], plane[2], plane[3], 0.0
    for i in range(len(weights)):
        near = abs(a * table[0, i] + b * table[1, i] + c * table[2, i] + d) < slack * table[6, i]
        agrees = a * table[3, i] + b * table[4, i] + c * table[5, i] > _AGREEING
        weights[i] = table[7, i] * (near & agrees)
        total += weights[i]
    return total


@allocating_kernel
def _refit(table: Floats, weights: Floats, plane: Floats) -> None:
    """Fit the plane to its members by least squares. Too few of them make it NaN, which has no members."""
    n = x = y = z = xx = xy = xz = yy = yz = zz = 0.0
    for i in range(len(weights)):
        if weights[i] > 0:
            u, v, w = table[0, i], table[1, i], table[2, i]
            n, x, y, z = n + 1, x + u, y + v, z + w
            xx, xy, xz, yy, yz, zz = xx + u * u, xy + u * v, xz + u * w, yy + v * v, yz + v * w, zz + w * w
    xx, yy, zz = xx - x * x / n, yy - y * y / n, zz - z * z / n
    xy, xz, yz = xy - x * y / n, xz - x * z / n, yz - y * z / n
    a, b, c = plane[0], plane[1], plane[2]
    for _ in range(3):  # Inverse iteration, by the adjugate, leads to the direction of least spread.
        a, b, c = (
            (yy * zz - yz * yz) * a + (xz * yz - xy * zz) * b + (xy * yz - xz * yy) * c,
            (xz * yz - xy * zz) * a + (xx * zz - xz * xz) * b + (xy * xz - xx * yz) * c,
            (xy * yz - xz * yy) * a + (xy * xz - xx * yz) * b + (xx * yy - xy * xy) * c,
        )
    length = math.copysign(math.sqrt(a * a + b * b + c * c), -(a * x + b * y + c * z)) if n >= 8 else np.nan
    plane[0], plane[1], plane[2], plane[3] = a / length, b / length, c / length, -(a * x + b * y + c * z) / n / length


def _is_floor(plane: Floats, points: Floats, members: Longs, areas: Floats) -> bool:
    """A floor faces up, is wide, and has next to nothing beneath it, unlike a table or a lap."""
    if -plane[1] < _FLOOR_TILT or np.ptp(points[members], axis=0).max() < _MIN_FLOOR_SPAN_M:
        return False
    beneath = points @ plane[:3] + plane[3] < -0.05 - 2 * _tolerance(points[:, 2])
    return bool(areas[beneath].sum() < 0.1 * areas[members].sum())


def _large_regions(near: Bools, depth: Singles, slope: Singles, camera: Camera) -> Bools:
    """Keep the large connected regions: a wall that ends may, if extended, pass through the person."""
    regions = np.asarray(cv2.connectedComponents(near.view(np.uint8), connectivity=4)[1], np.int32)
    coarse = np.s_[::3, ::3]  # Enough to measure an area.
    slanted = depth[coarse] ** 2 / np.maximum(np.abs(slope[coarse]), 0.2) * near[coarse]
    areas = 9 * np.bincount(regions[coarse].ravel(), slanted.ravel(), minlength=regions.max() + 1)
    return np.asarray((areas / (camera.fx * camera.fy) > _MIN_WALL_M2 / 2).take(regions))
