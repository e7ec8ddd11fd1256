"""Aligning a target against a frame, coarse to fine, and judging whether it is really there."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from recognizer.arrays import Floats
from recognizer.features.looks import Pyramid
from recognizer.jit import kernel
from recognizer.tracking.extent import extent_in_frame
from recognizer.tracking.homography import refine_homography
from recognizer.tracking.patches import measure_patches
from recognizer.tracking.reference import Reference

_MAX_ERROR = 1.0  # A patch agrees if it was found within this many pixels of its level from the homography.
_MIN_SIDE = 20  # A target smaller than this has no room for patches.
_COARSE_SIDE = 60  # Alignment starts at the last level where the target is this many pixels across,
_COARSE_THICKNESS = 16  # and this many at its narrowest.
_GOOD_SHARE = 0.75  # With this share of its patches agreeing, a pass needs no repeating.


@dataclass(frozen=True, slots=True, eq=False)
class Alignment:
    """A homography, and the patches that agree with it."""

    frame_from_reference: Floats  # (3, 3)
    reference_xy: Floats  # (N, 2)
    frame_xy: Floats  # (N, 2)
    share: float  # Of the patches in view that were measured.
    correlation: float  # The mean over all of those, with the ones that disagree as zero.

    def has(self, count: int, share: float) -> bool:
        return len(self.frame_xy) >= count and self.share >= share


@dataclass(frozen=True, slots=True, eq=False)
class _Pass:
    patches: int
    radius: int
    cutoffs: Floats


_WIDE = _Pass(24, 4, np.array([8.0, 5, 3, 2, 2]))
_FAR = _Pass(24, 9, np.array([16.0, 10, 6, 4, 3, 2, 2]))
_GROW = _Pass(40, 3, _WIDE.cutoffs)
_QUICK = _Pass(20, 2, np.array([4.0, 3, 2, 1.5]))
_NEAR = _Pass(40, 2, _QUICK.cutoffs)
_AGAIN = _Pass(64, 2, _QUICK.cutoffs)
_FINE = _Pass(64, 1, np.array([2.5, 1.5, 1.5]))


class Start(Enum):
    """What is known of the homography that an alignment starts from."""

    GUESSED = auto()  # From keypoint matches, and most often wrong.
    EXPECTED = auto()  # From the frames before: a narrow search comes first, and a far one is worth its time.
    CLOSE = auto()  # Likewise, of a target that moves so evenly that the finest level alone may do.


def align(reference: Reference, frame: Pyramid, start: Floats, kind: Start = Start.GUESSED) -> Alignment | None:
    """Return the target's alignment from a rough homography, or None if the frame does not show it there."""
    extent = extent_in_frame(start, reference.size, frame.size)
    if extent.side < _MIN_SIDE:
        return None
    level = max(math.floor(math.log2(min(extent.side / _COARSE_SIDE, extent.thickness / _COARSE_THICKNESS))), 0)
    # Finer than the stored picture, there is nothing more to align.
    finest = min(max(math.floor(math.log2(extent.scale) + 0.3), 0), level)
    aligner = _Aligner(reference, frame, extent.scale)
    if kind is Start.CLOSE and (fine_only := aligner.once(start, finest, _FINE)).has(20, _GOOD_SHARE):
        return fine_only
    coarse = aligner.lock_on(start, level, expected=kind is not Start.GUESSED)
    fine = None if coarse is None else aligner.descend(coarse, level, finest)
    if fine is None or extent_in_frame(fine.frame_from_reference, reference.size, frame.size).side < _MIN_SIDE:
        return None
    return fine


@dataclass(frozen=True, slots=True)
class _Aligner:
    reference: Reference
    frame: Pyramid
    scale: float  # Pixels of the frame to one of the reference.

    def lock_on(self, start: Floats, level: int, expected: bool) -> Alignment | None:
        """Align at the coarsest level. Most wrong starts end here, after one pass."""
        if expected and (found := self.once(start, level, _QUICK)).has(10, _GOOD_SHARE):
            return found
        found = self.once(start, level, _WIDE)
        if expected and not found.has(7, 0.4):  # The hand has jerked.
            found = max(found, self.once(start, level, _FAR), key=lambda alignment: alignment.share)
        if not found.has(5, 0.2):
            return None
        for _ in range(4):  # From a start that fits only one part, each pass reaches a little further.
            if found.share >= _GOOD_SHARE:
                break
            before, found = found, self.once(found.frame_from_reference, level, _GROW)
            if found.share < before.share + 0.05:
                break
        return found if found.has(7, 0.25) else None

    def descend(self, found: Alignment, level: int, finest: int) -> Alignment | None:
        """Align at finer and finer levels, and return the finest alignment that passes the appearance check."""
        while True:
            finer_level = max(level - (2 if found.share >= _GOOD_SHARE else 1), finest)
            finer = self.once(found.frame_from_reference, finer_level, _FINE if finer_level == finest else _NEAR)
            if 0.1 < finer.share < found.share - 0.2:  # The coarser fit may have been too rough for a narrow search.
                finer = self.once(finer.frame_from_reference, finer_level, _AGAIN)
            if not finer.has(12, 0.3):
                break
            if finer_level == finest:
                return finer
            found, level = finer, finer_level
        # A blurred frame has no fine detail. Coarse detail is easier to match by chance, so more of it has to agree.
        for coarser_level in range(finer_level + 1, level + 1):
            if (coarser := self.once(found.frame_from_reference, coarser_level, _FINE)).has(20, 0.55):
                return coarser
        return None

    def once(self, start: Floats, level: int, how: _Pass) -> Alignment:
        """Measure patches at one level, and refit the homography to them."""
        reference = self.reference
        # The level of the picture that is drawn a little enlarged, and so about as soft as a camera's frame.
        mip = min(max(math.floor(level - math.log2(self.scale) + 0.6), 0), len(reference.levels) - 1)
        picture, anchors = reference.levels[mip], reference.anchors[mip]
        patches = measure_patches(
            picture, mip, anchors, self.frame[level], level, start, count=how.patches, radius=how.radius
        )
        homography, errors = refine_homography(
            start,
            patches.reference_xy,
            patches.frame_xy,
            patches.information,
            patches.correlations,
            reference.side,
            how.cutoffs,
        )
        count, total = _gather_agreeing(errors, patches.correlations, patches.reference_xy, patches.frame_xy)
        tried = max(len(errors), 1)
        return Alignment(
            homography, patches.reference_xy[:count], patches.frame_xy[:count], count / tried, total / tried
        )


@kernel
def _gather_agreeing(errors: Floats, correlations: Floats, reference_xy: Floats, frame_xy: Floats) -> tuple[int, float]:
    """Move the points of the agreeing patches to the front. Return their number, and the sum of their correlations."""
    count, total = 0, 0.0
    for i in range(len(errors)):
        if correlations[i] > 0 and errors[i] < _MAX_ERROR:
            for axis in range(2):
                reference_xy[count, axis], frame_xy[count, axis] = reference_xy[i, axis], frame_xy[i, axis]
            count, total = count + 1, total + correlations[i]
    return count, total
