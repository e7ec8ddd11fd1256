"""What the detector and the tracker report."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Floats
from recognizer.errors import InputError
from recognizer.geometry.homography import transform
from recognizer.geometry.pose import Pose
from recognizer.geometry.shapes import Box, Shape
from recognizer.geometry.solids import FACES
from recognizer.tracking.align.alignment import Alignment
from recognizer.tracking.placement import Placement, fullest_face, list_matches, report_sheet, report_solid
from recognizer.tracking.reference import Reference

MESH_CELLS = 8  # Along each side of a bent print's mesh in a record: about one for each knot of the bend.


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """The evidence for a sighting: points of the picture, and where each was measured in the frame."""

    picture_xy: Floats  # (N, 2), in pixels of the upright, full-size picture.
    frame_xy: Floats  # (N, 2)

    def __len__(self) -> int:
        return len(self.picture_xy)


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
    pose: Pose | None = None  # From a detector only with a camera or a shape.
    smoothed_pose: Pose | None = None
    id: int = 0  # From a tracker, the same for one print while it is tracked. A detector counts each frame's from 1.
    face: str | None = None  # Of a box, the one that shows most. The homography and the corners are its picture's.
    placement: Placement | None = None  # For the library's own use.

    def __repr__(self) -> str:
        x, y = self.corners.mean(axis=0)
        return f"<Sighting {self.name!r} id={self.id} at ({x:.0f}, {y:.0f}), confidence {self.confidence:.2f}>"

    @property
    def shape(self) -> Shape | None:
        """The model's."""
        return self.placement.layout.shape if self.placement and self.placement.layout else None

    @property
    def outline(self) -> Floats:
        """An (N, 2) polygon round what faces the camera, clockwise. It may reach past the frame."""
        return self.placement.outline() if self.placement else self.corners

    def to_frame(self, picture_xy: ArrayLike, face: str | None = None) -> Floats:
        """Return where (N, 2) pixels of the full-size picture lie in the frame, or NaN where the print faces away.

        For a box, they are pixels of the picture of a `face`, by default the front.
        """
        try:
            xy = np.asarray(picture_xy, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"expected points of shape (N, 2): {error}") from error
        if xy.shape[-1:] != (2,):
            raise InputError(f"expected points of shape (N, 2), got {xy.shape}")
        if face is not None and not isinstance(self.shape, Box):
            raise InputError(f"{self.name!r} is no box, so it has no face {face!r}")
        if self.placement is None:
            return transform(self.homography, xy.reshape(-1, 2)).reshape(xy.shape)
        return self.placement.to_frame(xy, face)

    def to_dict(self) -> dict[str, Any]:
        """Return it as in the JSON record, in plain values. docs/reference/streams.md describes each field."""
        return {
            "name": self.name,
            "id": self.id,
            "corners": self.corners.round(3).tolist(),
            "homography": self.homography.tolist(),  # Not rounded: its entries span ten orders of magnitude.
            "outline": self.outline.round(3).tolist(),
            "shape": self.shape and self.shape.to_dict(),
            "face": self.face,
            "mesh": _mesh_list(self.placement),
            "confidence": round(float(self.confidence), 3),
            "tracked": bool(self.tracked),
            "size": [round(float(side), 7) for side in self.size],
            "units": self.units,
            "pose": _pose_dict(self.pose),
            "smoothed_pose": _pose_dict(self.smoothed_pose),
        }


def _mesh_list(placement: Placement | None) -> list[list[list[float] | None]] | None:
    if placement is None or not placement.warp.is_bent:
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
    model, warp, face = reference.model, alignment.warp.parameters, None
    if (layout := model.layout) is None:
        report_sheet(warp, alignment.patches, *model.size, homography, corners, matches)
    else:
        face = FACES[fullest_face(warp, alignment.patches)] if layout.faces else None
        size, fan = layout.faces.get(face or "", model.size), np.array(layout.fan or (), np.float64)
        report_solid(warp, alignment.patches, FACES.index(face or "front"), fan, *size, homography, corners)
        list_matches(alignment.patches, *model.size, matches)
    return Sighting(
        name=model.name,
        id=number,
        homography=homography,
        corners=corners,
        confidence=alignment.share,
        matches=Matches(matches[0], matches[1]),
        size=model.print_size,
        units="widths" if model.width_m is None else "m",
        tracked=tracked,
        pose=pose,
        smoothed_pose=smoothed_pose,
        face=face,
        placement=Placement(alignment.warp, model.size, layout),
    )
