"""Aligning a target against a frame, coarse to fine, and judging whether it is really there."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from recognizer.arrays import Floats
from recognizer.features.looks import Pyramid
from recognizer.geometry.homography import refine_homography
from recognizer.jit import allocating_kernel
from recognizer.tracking.align.extent import Extent, extent_in_frame
from recognizer.tracking.align.patches import measure_patches
from recognizer.tracking.align.reference import Reference

_MAX_ERROR = 1.0  # A patch agrees if it was found within this many pixels of its level from the homography.
_MIN_SIDE = 20  # A target smaller than this has no room for patches.
_COARSE_SIDE = 60  # Alignment starts at the last level where the target is this many pixels across,
_COARSE_THICKNESS = 16  # and this many at its narrowest.
_GOOD_SHARE = 0.75  # With this share of its patches agreeing, a pass needs no repeating.
_MAX_GROWTH_PASSES = 4  # By then a start that fits one part has reached the whole picture,
_MIN_GROWTH = 0.05  # and a pass that adds less than this share has stalled.
_ROUGH_DROP = 0.2  # A share that falls this much at a finer level suggests that the search there was too narrow,
_HOPELESS_SHARE = 0.1  # unless so few agree that the level shows no detail at all.
_ALONE = 6  # A patch is alone if so many lost ones lie nearer to it than the second that was found.
_ALONE_WEIGHT = 0.01  # Then it only settles what the others leave open.
_LEVELS_A_STEP = 2  # A good fit is precise enough for the level that is so much finer.
_CLOSE_SHARE = 0.6  # A print with less of its patches agreeing is blurred or covered, and needs the pyramid.
_USUAL_DROP = 0.15  # So does one whose share falls by more in a frame,
_EXACT_PATCHES = 20  # or that has fewer at the finest level.
_FINEST_BIAS = 0.3  # In octaves. A level at which the stored picture is enlarged by up to 1.6 still adds precision.
_SOFTNESS_BIAS = 0.6  # In octaves. Drawn a little enlarged, the picture is about as soft as a camera's frame.


class Quorum(NamedTuple):
    """How many patches have to agree, and what share of those in view."""

    patches: int
    share: float


_PROMISING = Quorum(5, 0.2)  # One more than fixes a homography. Most wrong starts fail this, in their first pass.
_LOCKED = Quorum(7, 0.25)  # Worth the finer levels' time.
_UNDISTURBED = Quorum(7, 0.4)  # With less where the target was expected, it has probably jerked away.
_SETTLED = Quorum(10, _GOOD_SHARE)  # Half of a quick pass's patches: a wider search would find the same.
_NUDGED = Quorum(7, 0.55)  # Few patches, so most must agree.
_FOUND = Quorum(12, 0.3)  # Chance does not reach this in fine detail, and a half covered target does.
_FOUND_BLURRED = Quorum(20, 0.55)  # Coarse detail is easier to match by chance, so more of it has to agree.
_FOUND_IN_PART = Quorum(15, 0.23)  # At any level, where other evidence has ruled out chance.


@dataclass(frozen=True, slots=True, eq=False)
class Alignment:
    """A homography, and the patches that agree with it."""

    frame_from_reference: Floats  # (3, 3)
    reference_xy: Floats  # (N, 2)
    frame_xy: Floats  # (N, 2)
    share: float  # Of the patches in view that were measured.
    correlation: float  # The mean over all of those, with the ones that disagree as zero.
    whole: bool = True  # False if it holds only in coarse detail, or only in a small part.

    def has(self, quorum: Quorum) -> bool:
        return len(self.frame_xy) >= quorum.patches and self.share >= quorum.share


@dataclass(frozen=True, slots=True, eq=False)
class _Pass:
    """One measurement and refit. Lengths are in pixels of the level. A pass costs patches times radius squared."""

    patches: int
    radius: int  # How far each patch is slid.
    cutoffs: Floats  # For each step of the refit, the miss at which a patch counts for nothing.


_WIDE = _Pass(24, 4, np.array([8.0, 5, 3, 2, 2]))  # From keypoint matches, which are a few pixels off.
_FAR = _Pass(24, 9, np.array([16.0, 10, 6, 4, 3, 2, 2]))  # After a jerk of the hand.
_GROW = _Pass(40, 3, _WIDE.cutoffs)  # From a fit that holds in one part only.
_QUICK = _Pass(20, 2, np.array([4.0, 3, 2, 1.5]))  # From a prediction.
_NUDGE = _Pass(12, 2, _QUICK.cutoffs)  # From one that was good in the last frame,
_SHOVE = _Pass(14, 5, _WIDE.cutoffs)  # or at least not far off.
_NEAR = _Pass(40, 2, _QUICK.cutoffs)  # From the level above.
_AGAIN = _Pass(64, 2, _QUICK.cutoffs)  # Once more, where that was too rough.
_FINE = _Pass(64, 1, np.array([2.5, 1.5, 1.5]))  # The last, which sets the precision,
_SWIFT = _Pass(40, 2, _QUICK.cutoffs)  # or takes its place while motion hides the noise.


class Start(Enum):
    """What is known of the homography that an alignment starts from."""

    GUESSED = auto()  # From keypoint matches, and most often wrong.
    MATCHED = auto()  # From so many of them that a narrow search comes first.
    EXPECTED = auto()  # From the frames before: a narrow search comes first, and a far one is worth its time.


def align(reference: Reference, frame: Pyramid, start: Floats, kind: Start = Start.GUESSED) -> Alignment | None:
    """Return the target's alignment from a rough homography, or None if the frame does not show it there."""
    extent = extent_in_frame(start, reference.size, frame.size)
    if extent.side < _MIN_SIDE:
        return None
    level, finest = _levels_for(extent)
    aligner = _Aligner(reference, frame, extent.scale)
    coarse = aligner.lock_on(start, level, kind)
    return None if coarse is None else aligner.plausible(aligner.descend(coarse, level, finest))


def align_closely(
    reference: Reference, frame: Pyramid, start: Floats, miss_px: float, share: float
) -> Alignment | None:
    """Align without a pyramid, from a start that misses by about so much, to about the `share` of the last frame."""
    extent = extent_in_frame(start, reference.size, frame.size)
    if extent.side < _MIN_SIDE or share < _CLOSE_SHARE:
        return None
    (coarsest, finest), aligner = _levels_for(extent), _Aligner(reference, frame, extent.scale, raw=True)
    last = _FINE if miss_px <= _FINE.radius << finest else _SWIFT
    if miss_px > _SWIFT.radius << finest:
        level = min(coarsest, finest + _LEVELS_A_STEP)
        nudged = aligner.once(start, level, _NUDGE if miss_px < _NUDGE.radius << level else _SHOVE)
        if not nudged.has(_NUDGED):
            return None
        start = nudged.frame_from_reference
    found, usual = aligner.once(start, finest, last), Quorum(_EXACT_PATCHES, share - _USUAL_DROP)
    if not found.has(usual) and found.has(_NUDGED):  # The start was rough, and some patches were out of reach.
        found = aligner.once(found.frame_from_reference, finest, _FINE)
    return found if found.has(usual) else None


def align_part(reference: Reference, frame: Pyramid, start: Floats) -> Alignment | None:
    """Like `align`, for a print that is known to be there, but of which much is hidden, changed or redrawn."""
    extent = extent_in_frame(start, reference.size, frame.size)
    if extent.side < _MIN_SIDE:
        return None
    coarsest, finest = _levels_for(extent)
    aligner, best = _Aligner(reference, frame, extent.scale), None
    for level in range(coarsest, finest - 1, -1):
        found = aligner.once(aligner.once(start, level, _AGAIN).frame_from_reference, level, _FINE)
        if found.has(_FOUND_IN_PART):
            start, best = found.frame_from_reference, replace(found, whole=False)
    return aligner.plausible(best)


def _levels_for(extent: Extent) -> tuple[int, int]:
    """Return the level to start at, and the finest. Finer than the stored picture, there is nothing more to align."""
    level = max(math.floor(math.log2(min(extent.side / _COARSE_SIDE, extent.thickness / _COARSE_THICKNESS))), 0)
    return level, min(max(math.floor(math.log2(extent.scale) + _FINEST_BIAS), 0), level)


@dataclass(frozen=True, slots=True)
class _Aligner:
    reference: Reference
    frame: Pyramid
    scale: float  # Pixels of the frame to one of the reference.
    raw: bool = False  # Whether patches are read from the frame itself, and not from its pyramid.

    def lock_on(self, start: Floats, level: int, kind: Start) -> Alignment | None:
        """Align at the coarsest level. Most wrong starts end here, after one pass."""
        if kind is not Start.GUESSED and (found := self.once(start, level, _QUICK)).has(_SETTLED):
            return found
        found = self.once(start, level, _WIDE)
        if kind is Start.EXPECTED and not found.has(_UNDISTURBED):
            found = max(found, self.once(start, level, _FAR), key=lambda alignment: alignment.share)
        if not found.has(_PROMISING):
            return None
        for _ in range(_MAX_GROWTH_PASSES):  # From a start that fits only one part, each pass reaches a little further.
            if found.share >= _GOOD_SHARE:
                break
            before, found = found, self.once(found.frame_from_reference, level, _GROW)
            if found.share < before.share + _MIN_GROWTH:
                break
        return found if found.has(_LOCKED) else None

    def descend(self, found: Alignment, level: int, finest: int) -> Alignment | None:
        """Align at finer and finer levels, and return the finest alignment that passes the appearance check."""
        while True:
            finer_level = max(level - (_LEVELS_A_STEP if found.share >= _GOOD_SHARE else 1), finest)
            finer = self.once(found.frame_from_reference, finer_level, _FINE if finer_level == finest else _NEAR)
            if _HOPELESS_SHARE < finer.share < found.share - _ROUGH_DROP:
                finer = self.once(finer.frame_from_reference, finer_level, _AGAIN)
            if not finer.has(_FOUND):
                break
            if finer_level == finest:
                return finer
            found, level = finer, finer_level
        # A blurred frame has no fine detail.
        for coarser_level in range(finer_level + 1, level + 1):
            if (coarser := self.once(found.frame_from_reference, coarser_level, _FINE)).has(_FOUND_BLURRED):
                return replace(coarser, whole=False)
        return None

    def plausible(self, found: Alignment | None) -> Alignment | None:
        """Return an alignment, unless its homography has run off to one that no camera gives."""
        if found is None:
            return None
        extent = extent_in_frame(found.frame_from_reference, self.reference.size, self.frame.size)
        return found if extent.side >= _MIN_SIDE else None

    def once(self, start: Floats, level: int, how: _Pass) -> Alignment:
        """Measure patches at one level, and refit the homography to them."""
        reference = self.reference
        picture_level = min(
            max(math.floor(level - math.log2(self.scale) + _SOFTNESS_BIAS), 0), len(reference.levels) - 1
        )
        picture, anchors = reference.levels[picture_level], reference.anchors(picture_level)
        frame = self.frame.raw if self.raw else self.frame[level]
        patches = measure_patches(
            picture,
            picture_level,
            anchors,
            frame,
            level,
            start,
            count=how.patches,
            radius=how.radius,
            reduced=not self.raw,
        )
        weights = _weigh(patches.reference_xy, patches.correlations)
        homography, errors = refine_homography(
            start, patches.reference_xy, patches.frame_xy, patches.information, weights, reference.side, how.cutoffs
        )
        count, total = _gather_agreeing(errors, patches.correlations, patches.reference_xy, patches.frame_xy)
        tried = max(len(errors), 1)
        return Alignment(
            homography, patches.reference_xy[:count], patches.frame_xy[:count], count / tried, total / tried
        )


@allocating_kernel
def _weigh(xy: Floats, correlations: Floats) -> Floats:
    """A patch that is found amid lost ones is likely the cover's, and from out there it would bend the whole fit."""
    weights, lost = np.empty(len(xy)), 0
    for i in range(len(xy)):
        weights[i], lost = correlations[i], lost + (correlations[i] == 0)
    for i in range(len(xy) if lost >= _ALONE else 0):
        if correlations[i] == 0:
            continue
        nearest = second = np.inf
        for j in range(len(xy)):
            distance = (xy[i, 0] - xy[j, 0]) ** 2 + (xy[i, 1] - xy[j, 1]) ** 2
            if correlations[j] and j != i:
                nearest, second = min(nearest, distance), min(second, max(nearest, distance))
        between = 0
        for j in range(len(xy)):
            between += (correlations[j] == 0) & ((xy[i, 0] - xy[j, 0]) ** 2 + (xy[i, 1] - xy[j, 1]) ** 2 < second)
        weights[i] *= _ALONE_WEIGHT if between >= _ALONE else 1.0
    return weights


@allocating_kernel
def _gather_agreeing(errors: Floats, correlations: Floats, reference_xy: Floats, frame_xy: Floats) -> tuple[int, float]:
    """Move the points of the agreeing patches to the front. Return their number, and the sum of their correlations."""
    count, total = 0, 0.0
    for i in range(len(errors)):
        if correlations[i] > 0 and errors[i] < _MAX_ERROR:
            for axis in range(2):
                reference_xy[count, axis], frame_xy[count, axis] = reference_xy[i, axis], frame_xy[i, axis]
            count, total = count + 1, total + correlations[i]
    return count, total
