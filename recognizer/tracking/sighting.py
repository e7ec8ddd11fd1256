"""What the detector and the tracker report."""

from dataclasses import dataclass
from typing import Literal

from recognizer.arrays import Floats
from recognizer.geometry.homography import transform
from recognizer.geometry.pose import Pose
from recognizer.tracking.align.alignment import Alignment
from recognizer.tracking.align.reference import Reference


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """The evidence for a sighting: points of the picture, and where each was measured in the frame."""

    picture_xy: Floats  # (N, 2), in pixels of the upright, full-size picture.
    frame_xy: Floats  # (N, 2)

    def __len__(self) -> int:
        return len(self.picture_xy)


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Sighting:
    """A target, as measured in one frame. Pixel (0, 0) is the centre of the top-left pixel."""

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


def sighting_of(
    reference: Reference,
    alignment: Alignment,
    tracked: bool = False,
    pose: Pose | None = None,
    smoothed_pose: Pose | None = None,
) -> Sighting:
    """Return an alignment in the user's terms."""
    homography = alignment.frame_from_reference.dot(reference.from_picture)
    return Sighting(
        name=reference.model.name,
        homography=homography / (abs(homography[2, 2]) or 1.0),  # The sign tells what is in front of the camera.
        corners=transform(alignment.frame_from_reference, reference.corners),
        confidence=alignment.share,
        matches=Matches(transform(reference.to_picture, alignment.reference_xy), alignment.frame_xy),
        size=reference.plane_size,
        units="widths" if reference.model.width_m is None else "m",
        tracked=tracked,
        pose=pose,
        smoothed_pose=smoothed_pose,
    )
