"""Surfaces: what a picture is printed on."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy import float64

from recognizer.arrays import Floats, Vector
from recognizer.geometry import homography
from recognizer.geometry.camera import Camera
from recognizer.geometry.planar import planar_pose
from recognizer.geometry.rigid import Intrinsics, copy
from recognizer.geometry.solids import Solid, is_box
from recognizer.jit import kernel, scratch
from recognizer.tracking.surfaces import posed
from recognizer.tracking.surfaces.points import Point, Points
from recognizer.tracking.surfaces.posed import FIRMNESS, FIRMNESSES, POSED, SOLID
from recognizer.tracking.surfaces.warp import FLAT, Warp, project, projected


class Surface(Protocol):
    def warps_from(self, affine: Floats, box: Floats, size: tuple[int, int], camera: Camera) -> list[Warp]:
        """Return how it may lie, if a box of a picture of this size lies as an affine map says."""

    def in_place_of(self, warp: Warp) -> Warp | None:
        """Return how it would lie where another target's print does, or None if that has another kind of shape."""

    def locate(self, warp: Warp, points: Points, camera: Intrinsics, pose: Floats) -> bool:
        """Move the twelve entries of the last pose, or zeros, to where it is now. Return whether that is known."""


@dataclass(frozen=True, slots=True)
class Sheet:
    """It lies flat, or bends. Its origin is the print's centre."""

    size: tuple[float, float]

    def warps_from(self, affine: Floats, box: Floats, size: tuple[int, int], camera: Camera) -> list[Warp]:
        affine_warp(affine, *size, warp := np.empty(FLAT))
        return [Warp(warp)]

    def in_place_of(self, warp: Warp) -> Warp | None:
        return None if warp.is_posed else warp

    def locate(self, warp: Warp, points: Points, camera: Intrinsics, pose: Floats) -> bool:
        return locate_plane(warp.parameters, points, self.size, camera, pose)


@dataclass(frozen=True, slots=True, eq=False)
class Body:
    """A cone or a box."""

    solid: Floats

    def warps_from(self, affine: Floats, box: Floats, size: tuple[int, int], camera: Camera) -> list[Warp]:
        warps = [Warp(np.empty(POSED)), Warp(np.empty(POSED))]
        for side, warp in zip((1.0, -1.0), warps, strict=True):
            posed_warp(affine, box, *size, self.solid, camera.intrinsics, camera.guessed, side, warp.parameters)
        return warps

    def in_place_of(self, warp: Warp) -> Warp | None:
        parameters = warp.parameters.copy()
        return Warp(parameters) if exchange_solid(self.solid, parameters) else None

    def locate(self, warp: Warp, points: Points, camera: Intrinsics, pose: Floats) -> bool:
        return locate_solid(warp.parameters, points, camera, pose)


@kernel
def affine_warp(affine: Vector[float64], width: int, height: int, warp: Vector[float64]) -> None:
    for at in 0, 3:
        a, b = affine[at], affine[at + 1]
        warp[at], warp[at + 1], warp[at + 2] = a * width, b * height, affine[at + 2] - (a + b) / 2
    warp[6], warp[7], warp[8] = 0, 0, 1


@kernel
def posed_warp(
    affine: Vector[float64],
    box: Vector[float64],
    width: int,
    height: int,
    solid: Solid,
    camera: Intrinsics,
    guessed: bool,
    side: float,
    warp: Vector[float64],
) -> None:
    flat, u, v = scratch(FLAT, float64), (box[0] + box[2] + 1) / (2 * width), (box[1] + box[3] + 1) / (2 * height)
    affine_warp(affine, width, height, flat)
    x, y, slopes = homography.project(flat, u, v)
    posed.start(solid, camera, (u, v, x, y, slopes), side, warp)
    warp[FIRMNESS] = FIRMNESSES[int(guessed)]


@kernel
def exchange_solid(solid: Solid, warp: Vector[float64]) -> bool:
    """Put another solid of its kind into a warp, at the distance at which it looks as high. Return whether it is."""
    if len(warp) != POSED or is_box(solid) != is_box(warp[SOLID:]):
        return False
    for i in 3, 7, 11:
        warp[i] *= solid[2 - is_box(solid)] / warp[SOLID + 2 - is_box(solid)]
    copy(solid, warp[SOLID:])
    return True


@kernel
def locate_plane(
    warp: Vector[float64], points: Points, size: tuple[float, float], camera: Intrinsics, pose: Vector[float64]
) -> bool:
    """The points' own positions slide along edges. The warp has weighed that, so the pose follows the warp."""
    rows = scratch((len(points), 4), float64)
    for i in range(len(rows)):
        u, v = points[i].u, points[i].v
        rows[i, 0], rows[i, 1] = (u - 0.5) * size[0], (v - 0.5) * size[1]
        rows[i, 2], rows[i, 3], _ = project(warp, u, v)
    return planar_pose(rows, camera, pose)


@kernel
def locate_solid(warp: Vector[float64], patches: Points, camera: Intrinsics, pose: Vector[float64]) -> bool:
    """Refit the pose to the warp, with the pinhole held to the camera."""
    held, points = scratch(POSED, float64), scratch(len(patches), Point)
    copy(warp, held)
    projected(warp, patches, points)
    for i in range(4):
        held[posed.CAMERA + i] = camera[i]
    held[FIRMNESS] = FIRMNESSES[0]
    for _ in range(5):
        posed.step(held, points, 1e4)
    if held[11] > 0:
        copy(held[:12], pose)
    return bool(held[11] > 0)
