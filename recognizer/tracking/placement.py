"""Where a print lies, in the terms of the pictures that the user gave."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import float64

from recognizer.arrays import Floats, Matrix, Vector, Volume
from recognizer.errors import InputError
from recognizer.geometry.layout import Layout, on_fan
from recognizer.geometry.solids import FACES, face_at, facing_arc, is_box, point_at
from recognizer.jit import kernel, scratch
from recognizer.tracking.surfaces import posed
from recognizer.tracking.surfaces.outline import MAX_OUTLINE, face_warp, trace_outline
from recognizer.tracking.surfaces.points import Point, Points
from recognizer.tracking.surfaces.posed import SOLID
from recognizer.tracking.surfaces.warp import FLAT, Warp, flatten, project, projected, refit


class Placement(NamedTuple):
    warp: Warp
    picture_size: tuple[int, int]
    layout: Layout | None = None
    lens: Callable[[Floats], Floats] = np.asarray  # From the warp's pixels to the frame's.

    def to_frame(self, picture_xy: Floats, face: str | None) -> Floats:
        if self.layout and self.layout.faces:
            face, known = "front" if face is None else face, self.layout.faces
            if not isinstance(face, str) or face not in known:
                raise InputError(f"the box has no picture of a face {face!r}; it has {', '.join(known)}")
            return flat.to_frame(picture_xy, None) if (flat := self.of_face(face)) else picture_xy * np.nan
        if self.layout and self.layout.fan:
            square_xy = self.layout.from_fan(picture_xy)
        else:
            square_xy = (picture_xy + 0.5) / self.picture_size
        return self.lens(self.warp.project(square_xy))

    def outline(self) -> Floats:
        straight = self.warp.is_flat and self.lens is np.asarray and np.isfinite(self.warp.mesh(1, 1)).all()
        xy = np.empty((4 if straight else MAX_OUTLINE, 2))
        xy = self.lens(xy[: trace_outline(self.warp.parameters, xy)])
        x, y = xy.T
        return xy if x @ np.roll(y, -1) >= y @ np.roll(x, -1) else xy[::-1]  # A mirror reverses it.

    def of_face(self, face: str) -> "Placement | None":
        """Return a box's face as a flat print, or None if it faces away."""
        assert self.layout
        seen = face_warp(self.warp.parameters, FACES.index(face), flat := np.empty(FLAT))
        return Placement(Warp(flat), self.layout.faces[face], None, self.lens) if seen else None


@kernel
def report_sheet(
    warp: Vector[float64],
    patches: Points,
    width: int,
    height: int,
    homography: Matrix[float64],
    corners: Matrix[float64],
    matches: Volume[float64],
) -> None:
    """Fill in those fields of a sighting, for a picture of this full size."""
    flat = scratch(FLAT, float64)
    flatten(warp, patches, flat)
    _report_plane(flat, width, height, homography, corners)
    for k in range(4):
        x, y, _ = project(warp, k in (1, 2), k >= 2)
        if x == x:
            corners[k, 0], corners[k, 1] = x, y
    list_matches(patches, width, height, matches)


@kernel
def report_solid(
    warp: Vector[float64],
    patches: Points,
    face: int,
    fan: Vector[float64],
    width: int,
    height: int,
    homography: Matrix[float64],
    corners: Matrix[float64],
) -> None:
    """Do so for a box's face, or for a label, which has a `fan` or an empty array. Its corners may be hidden."""
    flat, points, solid = scratch(FLAT, float64), scratch(len(patches), Point), warp[SOLID:]
    if is_box(solid):
        face_warp(warp, face, flat)
        _report_plane(flat, width, height, homography, corners)
        return
    projected(warp, patches, points)
    middle, turn, nearest = facing_arc(solid, posed.eye_of(warp))[0], math.tau / solid[3], 0
    for i in range(len(points)):
        points[i].u -= turn * math.floor((points[i].u - middle) / turn + 0.5)  # Across the seam, it goes on.
        nearest = i if abs(points[i].u - middle) < abs(points[nearest].u - middle) else nearest
    u, v = points[nearest].u, points[nearest].v
    for k in range(3):  # The fit starts from the tangent plane.
        flat[k], flat[3 + k], flat[6 + k] = posed.homogeneous(
            warp, point_at(solid, u + 0.01 * (k == 0), v + 0.01 * (k == 1))[0]
        )
    for at in range(0, FLAT, 3):
        flat[at], flat[at + 1] = (flat[at] - flat[at + 2]) / 0.01, (flat[at + 1] - flat[at + 2]) / 0.01
    for p in points[: len(points) if len(fan) else 0]:
        x, y = on_fan(solid, fan, p.u, p.v)
        p.u, p.v = (x + 0.5) / width, (y + 0.5) / height
    centre = points[nearest].u, points[nearest].v
    for at in range(0, FLAT, 3):
        flat[at + 2] -= flat[at] * centre[0] + flat[at + 1] * centre[1]
    refit(flat, points, 1e5, 1e4)
    _report_plane(flat, width, height, homography, corners)
    for k in range(4):
        x, y, depth = posed.homogeneous(warp, point_at(solid, k in (1, 2), k >= 2)[0])
        corners[k, 0], corners[k, 1] = x / max(depth, 1e-4 * warp[11]), y / max(depth, 1e-4 * warp[11])


@kernel
def fullest_face(warp: Vector[float64], patches: Points) -> int:
    """Return the face of a box that has the most patches."""
    counts, best = scratch(6, np.int64), 0
    for p in patches:
        face = max(face_at(warp[SOLID:], p.u, p.v), 0)
        counts[face] += 1
        best = face if counts[face] > counts[best] else best
    return best


@kernel
def list_matches(patches: Points, width: int, height: int, matches: Volume[float64]) -> None:
    for i in range(len(patches)):
        matches[0, i, 0], matches[0, i, 1] = patches[i].u * width - 0.5, patches[i].v * height - 0.5
        matches[1, i, 0], matches[1, i, 1] = patches[i].x, patches[i].y


@kernel
def _report_plane(
    flat: Vector[float64], width: int, height: int, homography: Matrix[float64], corners: Matrix[float64]
) -> None:
    deepest = max(flat[8], flat[6] + flat[8], flat[7] + flat[8], flat[6] + flat[7] + flat[8])
    for k in range(4):  # A corner behind the camera lands far away, on its own side.
        u, v = k in (1, 2), k >= 2
        depth = max(flat[6] * u + flat[7] * v + flat[8], 1e-4 * deepest)
        for axis in range(2):
            corners[k, axis] = (flat[3 * axis] * u + flat[3 * axis + 1] * v + flat[3 * axis + 2]) / depth
    scale = abs(flat[8] + flat[6] / (2 * width) + flat[7] / (2 * height)) + 1e-300  # The sign tells what is in front.
    for row in range(3):
        a, b = flat[3 * row] / (width * scale), flat[3 * row + 1] / (height * scale)
        homography[row, 0], homography[row, 1], homography[row, 2] = a, b, flat[3 * row + 2] / scale + (a + b) / 2
