"""Surfaces: what a picture is printed on."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy import float64

from recognizer.arrays import Floats, Vector
from recognizer.geometry.planar import planar_pose
from recognizer.geometry.rigid import Intrinsics
from recognizer.jit import kernel, scratch
from recognizer.tracking.surfaces.warp import Points, Warp, project


class Surface(Protocol):
    @property
    def size(self) -> tuple[float, float]:
        """The print's width and height, in the units of its poses."""

    def warps_from(self, affine: Floats, size: tuple[int, int]) -> list[Warp]:
        """Return the ways in which it may lie, if a part of it lies as an affine map from a picture of this size says."""

    def locate(self, warp: Warp, points: Points, camera: Intrinsics, pose: Floats) -> bool:
        """Move the twelve entries of the last pose, or zeros, to where it is now. Return whether that is known."""


@dataclass(frozen=True, slots=True)
class Plane:
    """Its origin is the print's centre."""

    size: tuple[float, float]

    def warps_from(self, affine: Floats, size: tuple[int, int]) -> list[Warp]:
        (a, b, c, d, e, f), (width, height) = affine.tolist(), size
        return [
            Warp(np.array([a * width, b * height, c - (a + b) / 2, d * width, e * height, f - (d + e) / 2, 0, 0, 1]))
        ]

    def locate(self, warp: Warp, points: Points, camera: Intrinsics, pose: Floats) -> bool:
        return locate_plane(warp.parameters, points, self.size, camera, pose)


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
