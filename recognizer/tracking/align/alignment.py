"""Aligning a picture with a frame, and judging whether its print is really there.

It is one loop: project the patches through the warp, measure them, refit. How far the warp may still be off sets the
pyramid level of each pass, and how far its patches are slid.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import float64

from recognizer.arrays import Vector
from recognizer.features.pyramid import Pyramid
from recognizer.geometry.rigid import copy
from recognizer.jit import kernel, scratch
from recognizer.tracking.align.patches import measure
from recognizer.tracking.align.picture import Picture
from recognizer.tracking.surfaces.points import Point, Points
from recognizer.tracking.surfaces.warp import BENT, Warp, extent, project, refit

# Levels.
_MIN_SIDE = 20  # A print smaller than this has no room for patches.
_COARSEST = 60, 16  # At the coarsest level it is still this many pixels across, and this many at its narrowest.
_STREAKED = 0.6  # Times the first, for a tracked print that is not where it should be. Its frame may be streaked.
_FINEST_BIAS = 0.3  # In octaves. A level at which the stored picture is enlarged by up to 1.6 still adds precision.

# Passes. Lengths are in pixels of the level. A pass costs its patches times its radius squared.
MAX_PATCHES = 64  # In the last pass, which sets the precision. Motion hides the noise, and then two thirds will do.
BENT_PATCHES = 3  # Times as many, for a warp that may bend.
_FEW_PATCHES = 20  # In a pass that only has to lead to the next.
_RADIUS = 2  # A level is chosen so that this reaches, if one is coarse enough.
NEAR_RADIUS, FAR_RADIUS = 4, 9  # The widest search from keypoint matches, and after a jerk of the hand.
_MAX_PASSES = 12
MAX_ERROR = 1.0  # A patch agrees if it was found within this distance of the warp.
SETTLED = 0.75  # With this share of its patches agreeing, a fit is precise to a quarter of a pixel.
_ALONE = 6  # A patch is alone if so many lost ones lie nearer to it than the second that was found.

# Quorums: how many patches have to agree, and what share of those in view.
_PROMISING = 5, 0.2  # One more than fixes a homography. Most wrong starts fail this, in their first pass.
_FOUND = 12, 0.3  # Chance does not reach this in fine detail, and a half covered print does.
_FOUND_BLURRED = 20, 0.55  # Coarse detail is easier to match by chance, so more of it has to agree.
_FOUND_IN_PART = 15, 0.23  # At any level, where other evidence has ruled out chance.


class Prior(NamedTuple):
    """What is known of the warp that an alignment starts from."""

    miss_px: float = 0.0  # How far it is likely to be off. Zero for as far as the usual radius reaches.
    max_radius: int = FAR_RADIUS  # The search widens up to this, if too few patches agree.
    share: float = SETTLED  # A pass in which this share agrees needs no repeating.
    certain: bool = False  # Whether the print is known to be there, although much of it is hidden or redrawn.


@dataclass(slots=True, eq=False)  # A frozen one takes three times as long to make.
class Alignment:
    """A warp, and the patches that agree with it."""

    warp: Warp
    patches: Points
    share: float  # Of the patches in view that were measured.
    correlation: float  # The mean over all of those, with the ones that disagree as zero.
    blurred: bool  # Whether it holds only in coarse detail.
    whole: bool  # False if so, or if it holds only in a small part.
    scale: float  # Pixels of the frame to one of the picture.
    side: float  # Of a square as large as its part in view, in pixels of the frame.
    miss_px: float  # How far off the start was.

    def beats(self, other: "Alignment") -> bool:
        return (self.whole, self.share) > (other.whole, other.share)


def align(picture: Picture, frame: Pyramid, start: Warp, prior: Prior) -> Alignment | None:
    """Return a picture's alignment from a rough warp, or None if the frame does not show it there."""
    warp, patches = start.parameters.copy(), np.empty(MAX_PATCHES * (BENT_PATCHES if start.is_bent else 1), Point)
    result = align_into(picture, frame, prior, warp, patches)
    return Alignment(Warp(warp), patches[: result[0]], *result[1:]) if result[0] else None


@kernel
def align_into(
    picture: Picture, frame: Pyramid, prior: Prior, warp: Vector[float64], patches: Points
) -> tuple[int, float, float, bool, bool, float, float, float]:
    """Refit the warp. Return the number of agreeing patches, or zero, and the other fields of an Alignment."""
    width, height = picture.pyramid.width, picture.pyramid.height
    scale, side, thickness = extent(warp, width, height, frame.width, frame.height)
    start, trial, measured = scratch(len(warp), float64), scratch(len(warp), float64), scratch(len(patches), Point)
    result = scratch(len(warp), float64)
    copy(warp, start)
    # Finer than the stored picture, there is nothing more to align.
    least = _COARSEST[0] * (_STREAKED if prior.max_radius > NEAR_RADIUS and not prior.miss_px else 1.0)
    coarsest = max(math.floor(math.log2(max(min(side / least, thickness / _COARSEST[1]), 1.0))), 0)
    finest = sharpest = min(math.floor(max(math.log2(max(scale, 1e-9)) + _FINEST_BIAS, 0.0)), coarsest)
    widest = float(prior.max_radius << coarsest)
    miss = min(prior.miss_px, widest) if prior.miss_px > 0 else float(_RADIUS << coarsest)
    level, locked, smooth = coarsest, prior.certain, not prior.certain
    before, found, found_share, found_correlation = 0.0, 0, 0.0, 0.0  # The first is the best share at this level.

    for _ in range(_MAX_PASSES if side >= _MIN_SIDE else 0):
        level = min(max(math.ceil(math.log2(miss / _RADIUS)), finest), level if locked else coarsest)
        radius = min(max(math.ceil(miss / (1 << level)), 1), prior.max_radius)
        last = level == finest and radius <= _RADIUS
        wanted = 2 * MAX_PATCHES // 3 if last or (locked and not smooth) else _FEW_PATCHES
        wanted = MAX_PATCHES if prior.certain or (last and (radius == 1 or not smooth)) else wanted
        wanted = max(wanted, 3 * _FEW_PATCHES // 2) * BENT_PATCHES if len(warp) == BENT else wanted
        sparse = frame.made[0] <= level and (smooth or level == 0)
        copy(warp if locked else start, trial)
        tried = measure(picture, frame, trial, scale, level, radius, sparse, measured[: min(wanted, len(measured))])
        count, correlation, moved = _fit(trial, measured[:tried], radius)
        share = count / max(tried, 1)
        settled = share >= prior.share and count >= 2 * _PROMISING[0]
        promising = count >= _PROMISING[0] and (share >= _PROMISING[1] or prior.certain)
        growing = not settled and share > before and moved > MAX_ERROR / 2 * (1 << level)
        smooth &= settled

        if not locked:  # Until the print is found at all, a poor pass is repeated with a wider search.
            if promising and share > before:
                before = share
                copy(trial, warp)
            if share < prior.share / 2 and miss < widest:
                miss = min(2.5 * max(miss, float(radius << level)), widest)
                continue
            if before == 0:
                break
            locked = True
            if share < before:
                level, miss = coarsest, float(_RADIUS << coarsest)
                continue

        quorum = _FOUND_IN_PART if prior.certain else _FOUND if level == sharpest else _FOUND_BLURRED
        enough = count >= quorum[0] and share >= quorum[1]
        if enough and (last or prior.certain):
            found, found_share, found_correlation = count, share, correlation / tried
            _keep_agreeing(measured[:tried], patches)
            copy(trial, result)
        if (promising and (growing or not last)) or (prior.certain and not last):
            copy(trial, warp)
            before = share if growing else 0.0
            miss = (0.25 if settled else _RADIUS + (not last) if growing else 1.0) * (1 << level)
        elif found or level == coarsest:
            break
        else:  # A blurred frame has no fine detail.
            finest = level = level + 1
            before, miss = 1.0, float(1 << level)

    copy(result, warp)
    scale, side, _ = extent(warp, width, height, frame.width, frame.height)
    blurred, whole = finest > sharpest and not prior.certain, finest == sharpest and not prior.certain
    moved = _distance(start, warp, patches[:found])
    return found * (side >= _MIN_SIDE), found_share, found_correlation, blurred, whole, scale, side, moved


@kernel
def _fit(warp: Vector[float64], patches: Points, radius: int) -> tuple[int, float, float]:
    """Refit the warp. Return how many patches agree, the sum of their correlations, and how far it moved."""
    before, correlations = scratch(len(warp), float64), scratch(len(patches), float64)
    copy(warp, before)
    for i in range(len(patches)):
        correlations[i] = patches[i].weight
        patches[i].weight /= 1 + patches[i].error
    _discount_the_lonely(patches)
    refit(warp, patches, 2 * radius + 0.5, 1.5 * MAX_ERROR)
    count, total = 0, 0.0
    for i in range(len(patches)):
        patches[i].weight = correlations[i] * (patches[i].error < MAX_ERROR)
        count, total = count + (patches[i].weight > 0), total + patches[i].weight
    return count, total, _distance(before, warp, patches)


@kernel
def _discount_the_lonely(patches: Points) -> None:
    """A patch that is found amid lost ones is likely an occluder's, and from out there it would bend the whole fit."""
    lost = 0
    for p in patches:
        lost += p.weight == 0
    for p in patches[: len(patches) if lost >= _ALONE else 0]:
        nearest = second = math.inf
        for q in patches[: len(patches) if p.weight else 0]:
            distance = (p.x - q.x) ** 2 + (p.y - q.y) ** 2
            if q.weight and distance:
                nearest, second = min(nearest, distance), min(second, max(nearest, distance))
        between = 0
        for q in patches[: len(patches) if p.weight else 0]:
            between += (q.weight == 0) & ((p.x - q.x) ** 2 + (p.y - q.y) ** 2 < second)
        p.weight *= 0.01 if between >= _ALONE else 1.0  # It then only settles what the others leave open.


@kernel
def _keep_agreeing(measured: Points, kept: Points) -> None:
    count = 0
    for i in range(len(measured)):
        if measured[i].weight > 0:
            kept[count] = measured[i]
            count += 1


@kernel
def _distance(one: Vector[float64], other: Vector[float64], patches: Points) -> float:
    """Return how far two warps lie apart at most, along either axis, at the patches that agree."""
    most = 1e-3  # To a prior, zero would mean that nothing is known.
    for p in patches:
        (x, y, _), (other_x, other_y, _) = project(one, p.u, p.v), project(other, p.u, p.v)
        most = max(most, abs(x - other_x), abs(y - other_y)) if p.weight else most
    return most
