"""A place: one print in a frame, under the name of the target that was aligned to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Floats, Singles
from recognizer.features.looks import Pyramid
from recognizer.geometry.homography import transform
from recognizer.tracking.align.alignment import Alignment
from recognizer.tracking.align.extent import Extent, extent_in_frame
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.align.swatch import Likeness, grid_for, swatch_of


@dataclass(eq=False)
class Place:
    """It reads the frame when it is first asked, so it is valid for as long as the frame's pyramid is."""

    reference: Reference
    alignment: Alignment
    frame: Pyramid
    # The cells that disagreed when its name was last checked. Nothing but a new one calls the name into question.
    excused: Bools | None = None

    @cached_property
    def from_square(self) -> Floats:
        """The homography from the unit square to the frame."""
        return self.alignment.frame_from_reference @ self.reference.from_square

    @cached_property
    def outline(self) -> Singles:
        return transform(self.alignment.frame_from_reference, self.reference.corners).astype(np.float32)

    @cached_property
    def extent(self) -> Extent:
        return extent_in_frame(self.alignment.frame_from_reference, self.reference.size, self.frame.size)

    @cached_property
    def likeness(self) -> Likeness:
        """The print, held against the target's picture."""
        width, height = self.reference.size
        grid = grid_for((width, height), min(self.extent.scale, 1.5) * self.reference.side)
        seen = swatch_of(self.frame, self.frame.frame, self.from_square, grid)
        return Likeness(self.reference.swatch(grid), seen)

    def claims(self, frame_xy: Floats) -> Bools:
        """Return which of (N, 2) points lie where the frame shows this picture, and not something on top of it."""
        agrees = self.likeness.agrees
        column, row = (transform(self._to_square, frame_xy) * agrees.shape[::-1]).T
        claimed = (column >= 0) & (column < agrees.shape[1]) & (row >= 0) & (row < len(agrees))
        claimed[claimed] = agrees[row[claimed].astype(int), column[claimed].astype(int)]
        return cast(Bools, claimed)

    def overlaps(self, other: "Place") -> bool:
        return bool(cv2.intersectConvexConvex(self.outline, other.outline)[0] > 0)

    @cached_property
    def _to_square(self) -> Floats:
        return cast(Floats, np.linalg.inv(self.from_square))
