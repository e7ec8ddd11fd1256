"""From a hypothesis to an instance: a coarse correlation, a refit to all the matches, and the alignment."""

import math

from numpy import float32, float64

from recognizer.arrays import Vector
from recognizer.features.pyramid import Pyramid
from recognizer.geometry.camera import Camera
from recognizer.geometry.least_squares import inverse
from recognizer.geometry.rigid import copy
from recognizer.jit import kernel, scratch
from recognizer.tracking.align.alignment import NEAR_RADIUS, Prior
from recognizer.tracking.align.patches import PATCH
from recognizer.tracking.naming.bending import as_it_lies, bent_at
from recognizer.tracking.naming.instance import Instance, instance_at
from recognizer.tracking.naming.lookalikes import Families
from recognizer.tracking.naming.naming import BEYOND_DOUBT
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.growing import correlate_slopes, read_window
from recognizer.tracking.search.hypotheses import CORNER_ERROR, STRONG_SUPPORT, Hypothesis
from recognizer.tracking.surfaces.points import Point, Points, add_to_spread, area_of_spread
from recognizer.tracking.surfaces.warp import project, refit

# A hypothesis is aligned if its coarse correlation reaches the first, less the second for each match in its support.
_PLAUSIBLE = 0.65, 0.1
_MATCH_WEIGHT = 0.3  # Against the stiffness of a refit: a corner is less exact than a patch.
# An alignment may rest on one edge, which agrees with any other. So the patches that agree have to be so many abreast,
# times their share: after a few matches, where chance has given 0.5, and after a lone one.
MIN_BREADTH = 0.7, 1.2
LONE_QUORUM = 8, 0.5  # After a lone match: so many patches times their share; and this share of a print in ink.
BENT_MATCHES = 8  # With so many agreeing, a hypothesis that fails as a plane is tried as a bend.
MANY_MATCHES = 12  # So many agree on a warp only where a part of the picture is really there,
MIN_PART = 0.19  # and a shared logo or banner spreads them over less than this share of it.


def verified(
    hypothesis: Hypothesis, reference: Reference, frame: Pyramid, camera: Camera, families: Families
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
            found = other if other and (not found or other.alignment.beats(found.alignment)) else found
    if found:
        found = found if start.is_flat and families.has_others(reference) else as_it_lies(found)
    elif start.is_flat and agreeing >= BENT_MATCHES and not families.has_others(reference):
        refine(hypothesis, *reference.size, (loose := start.bendable()).parameters)
        found = bent_at(reference, frame, loose)
    if found and not _rules_out_chance(found, hypothesis.support == 1, many):
        found = None
    if found is None and many and spread > MIN_PART * reference.in_view:
        found = instance_at(reference, frame, start, Prior(max_radius=NEAR_RADIUS, certain=True))
    return found, many


def _rules_out_chance(found: Instance, lone: bool, many: bool) -> bool:
    """The fewer the matches, the more the alignment has to show: the more so for a bend, or for one motif in ink."""
    alignment, share = found.alignment, found.alignment.share
    if (lone or not many) and share * breadth_of(alignment.patches) < MIN_BREADTH[lone] * PATCH:
        return False
    least = BEYOND_DOUBT if alignment.warp.is_bent else LONE_QUORUM[1] if lone and found.reference.two_toned else 0
    return not lone or (alignment.whole and share >= least and share * len(alignment.patches) > LONE_QUORUM[0])


@kernel
def breadth_of(patches: Points) -> float:
    """Return the narrower side of a rectangle with the patches' spread, in pixels of their level."""
    sums = scratch(6, float64)
    for p in patches:
        add_to_spread(sums, p.x, p.y)
    x, y = sums[1] / sums[0], sums[2] / sums[0]
    xx, xy, yy = sums[3] / sums[0] - x * x, sums[4] / sums[0] - x * y, sums[5] / sums[0] - y * y
    p = patches[0]  # Its information counts pixels of the level, and is 1 across its strongest edge.
    per_pixel = (p.xx + p.yy) / 2 + math.sqrt(((p.xx - p.yy) / 2) ** 2 + p.xy**2)
    return math.sqrt(12 * per_pixel * abs((xx + yy) / 2 - math.sqrt(((xx - yy) / 2) ** 2 + xy * xy)))


@kernel
def is_plausible(hypothesis: Hypothesis, picture: Pyramid, frame: Pyramid) -> bool:
    """Correlate one window over its box. That takes a microsecond, where an alignment that fails takes a hundred."""
    h, box, needed = hypothesis.affine, hypothesis.box, _PLAUSIBLE[0] - _PLAUSIBLE[1] * hypothesis.support
    u, v, wide, high = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, (box[2] - box[0]) / 15, (box[3] - box[1]) / 15
    if needed <= 0:
        return True
    own, seen, planes = scratch((3, 256), float32), scratch((3, 256), float32), scratch((8, 256), float32)
    read_window(picture, (wide, 0.0, 0.0, high), u, v, own)
    x, y = centre_of(hypothesis)
    read_window(frame, (h[0] * wide, h[1] * high, h[3] * wide, h[4] * high), x, y, seen)
    return correlate_slopes(own, seen, planes)[0] > needed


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
    before = scratch(len(warp), float64)
    copy(warp, before)
    refit(warp, points, 2 * CORNER_ERROR, 2 * CORNER_ERROR)
    # Wide, for the matches that perspective has moved.
    refit(warp, points, 4 * CORNER_ERROR, 1.5 * CORNER_ERROR)
    for p in points:
        if p.error < CORNER_ERROR:
            add_to_spread(sums, p.u, p.v)
    if hypothesis.support == 1 and sums[0] < STRONG_SUPPORT:  # It was fitted to pixels, which tell more than so few.
        copy(before, warp)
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
