"""Surfaces: what a picture is printed on."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy import float64

from recognizer.arrays import Floats, Vector
from recognizer.geometry.planar import planar_pose
from recognizer.geometry.rigid import Intrinsics
from recognizer.jit import kernel, scratch
from recognizer.tracking.surfaces.points import Points
from recognizer.tracking.surfaces.warp import Warp, project


class Surface(Protocol):
    @property
    def size(self) -> tuple[float, float]:
        """The print's width and height, in the units of its poses."""

    def warps_from(self, affine: Floats, size: tuple[int, int]) -> list[Warp]:
        """Return how it may lie, if a part of it lies as an affine map from a picture of this size says."""

    def locate(self, warp: Warp, points: Points, camera: Intrinsics, pose: Floats) -> bool:
        """Move the twelve entries of the last pose, or zeros, to where it is now. Return whether that is known."""


@dataclass(frozen=True, slots=True)
class Plane:
    """Its origin is the print's centre."""

    size: tuple[float, float]

    def warps_from(self, affine: Floats, size: tuple[int, int]) -> list[Warp]:
        affine_warp(affine, *size, warp := np.empty(9))
        return [Warp(warp)]

    def locate(self, warp: Warp, points: Points, camera: Intrinsics, pose: Floats) -> bool:
        return locate_plane(warp.parameters, points, self.size, camera, pose)


@kernel
def affine_warp(affine: Vector[float64], width: int, height: int, warp: Vector[float64]) -> None:
    for at in 0, 3:
        a, b = affine[at], affine[at + 1]
        warp[at], warp[at + 1], warp[at + 2] = a * width, b * height, affine[at + 2] - (a + b) / 2
    warp[6], warp[7], warp[8] = 0, 0, 1


@kernel
def locate_plane(
    warp: Vector[float64], points: Points, size: tuple[float, float], camera: Intrinsics, pose: Vector[float64]
) -> bool:
    """The points' own positions slide along edges. The warp has weighed that, so the pose follows the warp."""
    rows = scratch((len(points), 4), float64)
    for i in range(len(points)):
        u, v = points[i].u, points[i].v
        rows[i, 0], rows[i, 1] = (u - 0.5) * size[0], (v - 0.5) * size[1]
        rows[i, 2], rows[i, 3], _ = project(warp, u, v)
    return planar_pose(rows, camera, pose)
