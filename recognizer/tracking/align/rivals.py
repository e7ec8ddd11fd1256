"""Deciding between look-alike targets that were found in the same place."""

from collections.abc import Mapping

import cv2
import numpy as np

from recognizer.arrays import Singles
from recognizer.geometry.homography import transform
from recognizer.tracking.align.alignment import Alignment
from recognizer.tracking.align.reference import Reference

_SAME_PLACE = 0.5  # Intersection over union. A small target lying on a large one stays well below it.


def winners(found: Mapping[Reference, Alignment]) -> set[Reference]:
    """Return the targets that no better match has taken the place of."""
    if len(found) < 2:
        return set(found)
    kept: dict[Reference, Singles] = {}
    for target in sorted(found, key=lambda target: -found[target].correlation):
        outline = transform(found[target].frame_from_reference, target.corners).astype(np.float32)
        if all(_overlap(outline, other) < _SAME_PLACE for other in kept.values()):
            kept[target] = outline
    return set(kept)


def _overlap(a: Singles, b: Singles) -> float:
    shared = cv2.intersectConvexConvex(a, b)[0]
    return shared / max(cv2.contourArea(a) + cv2.contourArea(b) - shared, 1e-9)
