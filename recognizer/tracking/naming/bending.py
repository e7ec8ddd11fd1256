"""Whether a print is bent. A bend has to earn its freedom: it must explain patches that lie far off the plane."""

import math

import numpy as np
from numpy import float64

from recognizer.arrays import Vector
from recognizer.features.pyramid import Pyramid
from recognizer.jit import kernel, scratch
from recognizer.tracking.align.alignment import MAX_PATCHES, NEAR_RADIUS, Prior
from recognizer.tracking.align.patches import measure
from recognizer.tracking.align.picture import Picture
from recognizer.tracking.naming.instance import Instance, instance_at
from recognizer.tracking.naming.naming import BEYOND_DOUBT
from recognizer.tracking.reference import Reference
from recognizer.tracking.surfaces.points import Point, Points, error_of
from recognizer.tracking.surfaces.warp import FLAT, Warp, flatten, project

# A bend is its RMS distance from the closest plane, over the print's side. It starts above the first, and ends below the
# second.
BENDS = 0.004, 0.003
BEND_GAIN = 1.2  # Times as many patches have to agree with it as with the plane. A lens or a scan's error gives less.
# Trying one costs ten planes. So this share of the patches must first be found this share of the side off the plane.
_STRAYS = 0.03, 0.01
# The share of a bend's patches that must agree, since chance would give it a plane's quorum; and that is worth seeking.
BENT_SHARES = 0.5, 0.97
_SEARCHING = Prior(math.inf, NEAR_RADIUS, share=BENT_SHARES[1])


def bent_at(reference: Reference, frame: Pyramid, start: Warp) -> Instance | None:
    """Return the instance of a print that is clearly bent, from a rough warp."""
    found = instance_at(reference, frame, start, _SEARCHING)
    least = BEYOND_DOUBT if reference.two_toned else BENT_SHARES[0]  # A bend lines up any text with any other.
    return found if found and found.alignment.share >= least and _flattened(found)[1] > BENDS[0] else None


def as_it_lies(found: Instance) -> Instance:
    """Return an instance as it is, or bent if it was flat, or flat if it was bent: whichever its patches call for."""
    reference, frame, alignment = found.reference, found.frame, found.alignment
    if alignment.warp.is_posed:
        return _reposed(found)
    if alignment.warp.is_bent:
        flat, bend = _flattened(found)
        return (bend < BENDS[1] and instance_at(reference, frame, flat)) or found
    if BEND_GAIN * alignment.share > 1 or not strays(
        reference.picture, frame, alignment.scale, alignment.side, alignment.warp.parameters
    ):
        return found
    bent = bent_at(reference, frame, alignment.warp.loosened())
    return bent if bent and bent.alignment.share > BEND_GAIN * alignment.share else found


def _reposed(found: Instance) -> Instance:
    """One face tells little of where the others are, and a solid's front and back are often alike."""
    for quarters in 0, 2:
        if found.alignment.share < BEYOND_DOUBT:
            other = instance_at(found.reference, found.frame, found.alignment.warp.turned(quarters), _SEARCHING)
            found = other if other and other.alignment.share > found.alignment.share else found
    return found


def _flattened(bent: Instance) -> tuple[Warp, float]:
    flat, alignment = np.empty(FLAT), bent.alignment
    return Warp(flat), off_plane(alignment.warp.parameters, alignment.patches, flat) / alignment.side


@kernel
def strays(picture: Picture, frame: Pyramid, scale: float, side: float, warp: Vector[float64]) -> bool:
    """Return whether some patches lie off a flat warp, at the level at which the print is some 100 px across."""
    level, patches, count = max(int(math.log2(side / 100)), 0), scratch(MAX_PATCHES, Point), 0
    measured = measure(picture, frame, warp, scale, level, NEAR_RADIUS, False, patches)
    for p in patches[:measured]:
        x, y, _ = project(warp, p.u, p.v)
        count += (p.weight > BEYOND_DOUBT) & (error_of(p, x, y) * (1 << level) > _STRAYS[1] * side)
    return count > _STRAYS[0] * measured


@kernel
def off_plane(warp: Vector[float64], patches: Points, flat: Vector[float64]) -> float:
    """Fill in the closest flat warp, and return its RMS distance at some patches."""
    flatten(warp, patches, flat)
    squares = 0.0
    for p in patches:
        (x, y, _), (flat_x, flat_y, _) = project(warp, p.u, p.v), project(flat, p.u, p.v)
        squares += (x - flat_x) ** 2 + (y - flat_y) ** 2
    return math.sqrt(squares / len(patches))
