"""What the detector and the tracker report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Floats, Matrix, Vector, Volume
from recognizer.errors import InputError
from recognizer.geometry.homography import transform
from recognizer.geometry.pose import Pose
from recognizer.jit import kernel, scratch
from recognizer.tracking.align.alignment import Alignment
from recognizer.tracking.reference import Reference
from recognizer.tracking.surfaces.points import Points
from recognizer.tracking.surfaces.warp import FLAT, Warp, flatten, project

MESH_CELLS = 8  # Along each side of a bent print's mesh in a record: about one for each knot of the bend.


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """The evidence for a sighting: points of the picture, and where each was measured in the frame."""

    picture_xy: Floats  # (N, 2), in pixels of the upright, full-size picture.
    frame_xy: Floats  # (N, 2)

    def __len__(self) -> int:
        return len(self.picture_xy)


class Placement(NamedTuple):
    """Where every point of a print lies."""

    warp: Warp
    picture_size: tuple[int, int]
    lens: Callable[[Floats], Floats] = np.asarray  # From the warp's pixels to the frame's.


@dataclass(frozen=True, slots=True, eq=False, repr=False, kw_only=True)
class Sighting:
    """A print, as measured in one frame. Pixel (0, 0) is the centre of the top-left pixel."""

    name: str
    homography: Floats  # (3, 3), from pixels of the upright, full-size picture to the frame; unsmoothed.
    corners: Floats  # (4, 2), the picture's outer corners in the frame, clockwise from top-left; unsmoothed.
    confidence: float  # The share of the target's patches in view that look like the picture, 0 to 1.
    matches: Matches
    size: tuple[float, float]  # The target's width and height, in `units`.
    units: Literal["m", "widths"]  # Of `size` and the poses: metres where the printed width is known.
    tracked: bool = False  # Followed from the frame before, rather than found afresh.
    pose: Pose | None = None  # From a tracker only.
    smoothed_pose: Pose | None = None
    id: int = 0  # From a tracker, the same for one print while it is tracked. A detector counts each frame's from 1.
    placement: Placement | None = None  # For the library's own use.

    def __repr__(self) -> str:
        x, y = self.corners.mean(axis=0)
        return f"<Sighting {self.name!r} id={self.id} at ({x:.0f}, {y:.0f}), confidence {self.confidence:.2f}>"

    def to_frame(self, picture_xy: ArrayLike) -> Floats:
        """Return where (N, 2) pixels of the full-size picture lie in the frame, or NaN where the print faces away."""
        xy = np.asarray(picture_xy, np.float64)
        if xy.shape[-1:] != (2,):
            raise InputError(f"expected points of shape (N, 2), got {xy.shape}")
        if self.placement is None:
            return transform(self.homography, xy.reshape(-1, 2)).reshape(xy.shape)
        warp, size, lens = self.placement
        return lens(warp.project((xy + 0.5) / size))

    def to_dict(self) -> dict[str, Any]:
        """Return it as in the JSON record, in plain values. docs/streams.md describes each field."""
        return {
            "name": self.name,
            "id": self.id,
            "corners": self.corners.round(3).tolist(),
            "homography": self.homography.tolist(),  # Not rounded: its entries span ten orders of magnitude.
            "mesh": _mesh_list(self.placement),
            "confidence": round(float(self.confidence), 3),
            "tracked": bool(self.tracked),
            "size": [round(float(side), 7) for side in self.size],
            "units": self.units,
            "pose": _pose_dict(self.pose),
            "smoothed_pose": _pose_dict(self.smoothed_pose),
        }


def _mesh_list(placement: Placement | None) -> list[list[list[float] | None]] | None:
    if placement is None or placement.warp.is_flat:
        return None
    mesh = placement.lens(placement.warp.mesh(MESH_CELLS, MESH_CELLS)).round(3)
    return [[xy.tolist() if np.isfinite(xy).all() else None for xy in row] for row in mesh]


def _pose_dict(pose: Pose | None) -> dict[str, Any] | None:
    if pose is None or not np.isfinite(pose.matrix).all():
        return None
    return {
        "rotation": pose.rotation.round(9).tolist(),
        "translation": pose.translation.round(7).tolist(),
        "quaternion": pose.quaternion.round(9).tolist(),
        "opengl_matrix": pose.to_opengl().matrix.T.ravel().round(7).tolist(),
    }


def sighting_of(
    reference: Reference,
    alignment: Alignment,
    number: int,
    tracked: bool = False,
    pose: Pose | None = None,
    smoothed_pose: Pose | None = None,
) -> Sighting:
    """Return an alignment in the user's terms."""
    homography, corners, matches = np.empty((3, 3)), np.empty((4, 2)), np.empty((2, len(alignment.patches), 2))
    report(alignment.warp.parameters, alignment.patches, *reference.model.size, homography, corners, matches)
    return Sighting(
        name=reference.model.name,
        id=number,
        homography=homography,
        corners=corners,
        confidence=alignment.share,
        matches=Matches(matches[0], matches[1]),
        size=reference.surface.size,
        units="widths" if reference.model.width_m is None else "m",
        tracked=tracked,
        pose=pose,
        smoothed_pose=smoothed_pose,
        placement=Placement(alignment.warp, reference.model.size),
    )


@kernel
def report(
    warp: Vector[np.float64],
    patches: Points,
    width: int,
    height: int,
    homography: Matrix[np.float64],
    corners: Matrix[np.float64],
    matches: Volume[np.float64],
) -> None:
    """Fill in those fields of a sighting, for a picture of this full size."""
    flat = scratch(FLAT, np.float64)
    flatten(warp, patches, flat)
    deepest = max(flat[8], flat[6] + flat[8], flat[7] + flat[8], flat[6] + flat[7] + flat[8])
    for k in range(4):  # A corner behind the camera lands far away, on its own side.
        u, v = k in (1, 2), k >= 2
        depth, seen = max(flat[6] * u + flat[7] * v + flat[8], 1e-4 * deepest), project(warp, u, v)[:2]
        for axis in range(2):
            behind = (flat[3 * axis] * u + flat[3 * axis + 1] * v + flat[3 * axis + 2]) / depth
            corners[k, axis] = seen[axis] if seen[axis] == seen[axis] else behind
    scale = abs(flat[8] + flat[6] / (2 * width) + flat[7] / (2 * height)) + 1e-300  # The sign tells what is in front.
    for row in range(3):
        a, b = flat[3 * row] / (width * scale), flat[3 * row + 1] / (height * scale)
        homography[row, 0], homography[row, 1], homography[row, 2] = a, b, flat[3 * row + 2] / scale + (a + b) / 2
    for i in range(len(patches)):
        p = patches[i]
        matches[0, i, 0], matches[0, i, 1], matches[1, i, 0], matches[1, i, 1] = (
            p.u * width - 0.5,
            p.v * height - 0.5,
            p.x,
            p.y,
        )
