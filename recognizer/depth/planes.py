"""Finding the floor, walls and ceiling in a depth picture."""

import math
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from recognizer.arrays import Bools, Floats, Longs, Singles
from recognizer.depth.cutout import back_project
from recognizer.geometry.camera import Camera

_GRID_RADIANS = 0.02  # Planes are looked for among points this far apart: 6 cm at 3 m.
_MAX_GRID_POINTS = 3_000
_FLOOR_TRIES, _WALL_TRIES = 3, 5
_TANGENTS = 32
_AGREEING = math.cos(math.radians(28))
_FLOOR_TILT = math.cos(math.radians(50))  # The camera may look down, or lean, this much.
_MIN_FLOOR_M2, _MIN_FLOOR_SPAN_M = 0.35, 1.1  # More than a lap, or two feet apart.
_MIN_WALL_M2 = 1.3  # More than the flattest side of a large person.


def room_mask(depth: Singles, camera: Camera) -> Bools:
    """Return which pixels of a picture in metres show the floor, a wall or the ceiling."""
    x, y = back_project(camera, np.arange(camera.width), np.arange(camera.height)[:, None])
    points, normals, areas = _surface_samples(depth, x, y, camera)
    room, tolerance = np.zeros(depth.shape, np.bool_), _tolerance(depth)

    def slope_of(plane: Floats) -> Singles:
        return np.asarray(np.add(plane[0] * x + plane[2], plane[1] * y, dtype=np.float32), np.float32)

    # The floor has a search of its own: a level camera sees only a strip of it, which walls would outweigh.
    others = np.ones(len(points), np.bool_)
    for plane, members in islice(_planes(points, normals, areas, -normals[:, 1] > _FLOOR_TILT), _FLOOR_TRIES):
        if _is_floor(plane, points, members, areas):
            # Seen at a slant, a floor shows little of the noise in depth.
            room |= slope_of(plane) * depth + np.float32(plane[3]) < 0.02 + tolerance / 2
            others[members] = False
            break
    for plane, members in islice(_planes(points, normals, areas, others), _WALL_TRIES):
        if areas[members].sum() > _MIN_WALL_M2:
            slope = slope_of(plane)
            near = (np.abs(slope * depth + np.float32(plane[3])) < tolerance) & (depth > 0)
            room |= _large_regions(near, depth, slope, camera)
    return room


def _planes(points: Floats, normals: Floats, areas: Floats, among: Bools) -> Iterator[tuple[Floats, Longs]]:
    """Yield planes and the indices of their points, roughly the largest first."""
    left = np.flatnonzero(among)
    while (found := _best_plane(points[left], normals[left], areas[left])) is not None:
        yield found[0], left[found[1]]
        left = left[~found[1]]


def _tolerance(distance_m: Singles | Floats) -> Singles:
    return np.asarray(0.02 + 0.004 * distance_m**2, np.float32)


def _surface_samples(depth: Singles, x: Floats, y: Floats, camera: Camera) -> tuple[Floats, Floats, Floats]:
    """Return points on a coarse grid, the normals there, which face the camera, and the area that each stands for."""
    step = max(round(_GRID_RADIANS * camera.fx), math.ceil(math.sqrt(depth.size / _MAX_GRID_POINTS)))
    z = np.where(depth[::step, ::step] > 0, depth[::step, ::step], np.nan)
    grid = np.stack([x[::step] * z, y[::step] * z, z], axis=2)
    normals = np.cross(grid[2:, 1:-1] - grid[:-2, 1:-1], grid[1:-1, 2:] - grid[1:-1, :-2]).reshape(-1, 3)
    points, lengths = grid[1:-1, 1:-1].reshape(-1, 3), np.linalg.norm(normals, axis=1)
    face_on = (points[:, 2] * step) ** 2 / (camera.fx * camera.fy)
    kept = (lengths > 0) & (lengths / 4 < 8 * face_on)  # What is steeper is a jump in depth.
    return points[kept], normals[kept] / lengths[kept, None], lengths[kept] / 4


def _best_plane(points: Floats, normals: Floats, areas: Floats) -> tuple[Floats, Bools] | None:
    """Try the tangent planes of evenly spread points, and refit the best. The camera is on its positive side."""
    if len(points) < 12:
        return None
    tolerance = _tolerance(points[:, 2])

    def members_of(planes: Floats, slack: float) -> Bools:
        near = np.abs(planes[:, :3] @ points.T + planes[:, 3:]) < slack * tolerance
        return np.asarray(near & (planes[:, :3] @ normals.T > _AGREEING))

    tried = np.linspace(0, len(points) - 1, _TANGENTS).astype(int)
    supports = members_of(np.column_stack([normals[tried], -(normals[tried] * points[tried]).sum(axis=1)]), 1.5)
    members = supports[np.argmax(supports @ areas)]
    for _ in range(3):
        if np.count_nonzero(members) < 8:
            return None
        centre = points[members].mean(axis=0)
        spread = points[members] - centre
        normal = np.linalg.eigh(spread.T @ spread)[1][:, 0]
        plane = np.append(normal, -normal @ centre) * -np.sign(normal @ centre)
        members = members_of(plane[None], 1.0)[0]
    return (plane, members) if areas[members].sum() > _MIN_FLOOR_M2 else None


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
