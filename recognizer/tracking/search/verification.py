"""From a hypothesis to an instance: a coarse correlation, a refit to all the matches, and the alignment."""

import math

from numpy import float32, float64, int32

from recognizer.arrays import Vector
from recognizer.features.pyramid import MAX_LEVELS, Pyramid, level_of, sample
from recognizer.geometry.least_squares import inverse
from recognizer.geometry.rigid import Intrinsics
from recognizer.jit import kernel, scratch
from recognizer.tracking.align.alignment import NEAR_RADIUS, Prior
from recognizer.tracking.naming.bending import as_it_lies, bent_at
from recognizer.tracking.naming.instance import Instance, instance_at
from recognizer.tracking.naming.lookalikes import Families
from recognizer.tracking.naming.naming import BEYOND_DOUBT
from recognizer.tracking.naming.occlusion import add_to_spread, area_of_spread
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.hypotheses import CORNER_ERROR, Hypothesis
from recognizer.tracking.surfaces.points import Point
from recognizer.tracking.surfaces.warp import project, refit

_SAMPLES = 16  # Along each side. Further apart than an affine map is wrong, and enough that chance stays below 0.4.
# A hypothesis is aligned if its coarse correlation reaches the first, less the second for each match in its support.
_PLAUSIBLE = 0.55, 0.1
_MATCH_WEIGHT = 0.3  # Against the stiffness of a refit: a corner is less exact than a patch.
BENT_MATCHES = 8  # With so many agreeing, a hypothesis that fails as a plane is tried as a bend.
MANY_MATCHES = 12  # So many agree on a warp only where a part of the picture is really there,
MIN_PART = 0.19  # and a shared logo or banner spreads them over less than this share of it.


def verified(
    hypothesis: Hypothesis, reference: Reference, frame: Pyramid, camera: Intrinsics, families: Families
) -> tuple[Instance | None, bool]:
    """Return the instance that a hypothesis leads to, if any, and whether many matches came to agree with it.

    A bend can make one motif pass for another, so a target with look-alikes is found flat, and bends once tracked.
    """
    if not is_plausible(hypothesis, reference.picture.pyramid, frame):
        return None, False
    starts = reference.surface.warps_from(hypothesis.affine, hypothesis.box, reference.size, camera)
    fits = [(*refine(hypothesis, *reference.size, start.parameters), start) for start in starts]
    (agreeing, spread, start), found = max(fits, key=lambda fit: fit[0]), None
    many = agreeing >= MANY_MATCHES
    for each in sorted(starts, key=lambda each: each is not start):
        if not (found and found.alignment.share >= BEYOND_DOUBT):
            other = instance_at(reference, frame, each, Prior(0.0 if many else math.inf, NEAR_RADIUS))
            found = other if other and not (found and found.alignment.share >= other.alignment.share) else found
    if found:
        found = found if start.is_flat and families.has_others(reference) else as_it_lies(found)
    elif start.is_flat and agreeing >= BENT_MATCHES and not families.has_others(reference):
        refine(hypothesis, *reference.size, (loose := start.loosened()).parameters)
        found = bent_at(reference, frame, loose)
    if found is None and many and spread > MIN_PART * reference.in_view:
        found = instance_at(reference, frame, start, Prior(max_radius=NEAR_RADIUS, certain=True))
    return found, many


@kernel
def is_plausible(hypothesis: Hypothesis, picture: Pyramid, frame: Pyramid) -> bool:
    """It takes microseconds, where an alignment that fails takes a hundred."""
    needed = _PLAUSIBLE[0] - _PLAUSIBLE[1] * hypothesis.support
    return needed <= 0 or coarse_correlation(hypothesis, picture, frame) > needed


@kernel
def coarse_correlation(hypothesis: Hypothesis, picture: Pyramid, frame: Pyramid) -> float:
    """Correlate the steps between samples of the box, which light and shade disturb less than the samples."""
    h, (left, top, right, bottom) = (
        hypothesis.affine,
        (hypothesis.box[0], hypothesis.box[1], hypothesis.box[2], hypothesis.box[3]),
    )
    samples, work = scratch((2, 2, _SAMPLES**2), float32), scratch(_SAMPLES**2, int32)
    step = math.sqrt(max((right - left) * (bottom - top), 1.0)) / _SAMPLES
    for side in range(2):
        a, b, c, d, e, f = (h[0], h[1], h[2], h[3], h[4], h[5]) if side else (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
        level = int(min(math.log2(max(step * math.sqrt(abs(a * e - b * d)), 1.0)), MAX_LEVELS - 1))
        x, y = samples[side, 0], samples[side, 1]
        for k in range(_SAMPLES**2):
            u, v = (
                left + (right - left) * (k % _SAMPLES) / (_SAMPLES - 1),
                top + (bottom - top) * (k // _SAMPLES) / (_SAMPLES - 1),
            )
            x[k], y[k] = (a * u + b * v + c) / (1 << level), (d * u + e * v + f) / (1 << level)
        sample(level_of(frame if side else picture, level), x, y, work)
    own, own_known, seen, seen_known = samples[0, 0], samples[0, 1], samples[1, 0], samples[1, 1]
    product = own_energy = seen_energy = 1.0
    for apart in 1, _SAMPLES:
        for k in range(apart, _SAMPLES**2):
            if (
                min(own_known[k], own_known[k - apart]) > 1
                and min(seen_known[k], seen_known[k - apart]) > 0
                and (apart > 1 or k % _SAMPLES)
            ):
                own_step, seen_step = own[k] - own[k - apart], seen[k] - seen[k - apart]
                product, own_energy = product + own_step * seen_step, own_energy + own_step**2
                seen_energy += seen_step**2
    return (product - 1) / math.sqrt(own_energy * seen_energy)


@kernel
def refine(hypothesis: Hypothesis, width: int, height: int, warp: Vector[float64]) -> tuple[int, float]:
    """Refit a warp to all the matches. Return how many agree, and over what share of the picture they spread.

    Errors count in the picture, in pixels of a keypoint's patch.
    """
    table, h = hypothesis.table, hypothesis.affine
    points, sums = scratch(hypothesis.matches, Point), scratch(6, float64)
    a, b, c, d = inverse((h[0], h[1], h[3], h[4]))
    for match in range(len(points)):
        p, k = points[match], 1 / table[2, match] ** 2
        p.u, p.v = (table[0, match] + 0.5) / width, (table[1, match] + 0.5) / height
        p.x, p.y = table[3, match], table[4, match]
        p.xx, p.xy, p.yy, p.weight = k * (a * a + c * c), k * (a * b + c * d), k * (b * b + d * d), _MATCH_WEIGHT
    refit(warp, points, 2 * CORNER_ERROR, 2 * CORNER_ERROR)
    # Wide, for the matches that perspective has moved.
    refit(warp, points, 4 * CORNER_ERROR, 1.5 * CORNER_ERROR)
    for p in points:
        if p.error < CORNER_ERROR:
            add_to_spread(sums, p.u, p.v)
    return int(sums[0]), area_of_spread(sums)


@kernel
def distance_from(hypothesis: Hypothesis, width: int, height: int, warp: Vector[float64], quarters: int) -> float:
    """Return how far a hypothesis puts its box from where a warp does, with the picture as it is or upside down."""
    h, most = hypothesis.affine, 0.0
    for corner in 0, 2:
        u, v = hypothesis.box[corner], hypothesis.box[corner + 1]
        s, t = (u + 0.5) / width, (v + 0.5) / height
        x, y, _ = project(warp, 1 - s if quarters else s, 1 - t if quarters else t)
        miss = max(abs(h[0] * u + h[1] * v + h[2] - x), abs(h[3] * u + h[4] * v + h[5] - y))
        most = max(most, miss) if x == x else math.inf
    return most


@kernel
def centre_of(hypothesis: Hypothesis) -> tuple[float, float]:
    """Return the middle of its box, in the frame."""
    h, box = hypothesis.affine, hypothesis.box
    u, v = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return h[0] * u + h[1] * v + h[2], h[3] * u + h[4] * v + h[5]
