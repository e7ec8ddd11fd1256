"""Whether a print is bent. A bend has to earn its freedom: it must explain patches that lie far off the plane."""

import math

import numpy as np
from numpy import float64

from recognizer.arrays import Vector
from recognizer.features.pyramid import Pyramid
from recognizer.geometry.rigid import copy
from recognizer.jit import kernel, scratch
from recognizer.tracking.align.alignment import MAX_PATCHES, NEAR_RADIUS, Prior
from recognizer.tracking.align.patches import measure
from recognizer.tracking.align.picture import Picture
from recognizer.tracking.naming.instance import Instance, instance_at
from recognizer.tracking.naming.naming import BEYOND_DOUBT
from recognizer.tracking.reference import Reference
from recognizer.tracking.surfaces.points import Point
from recognizer.tracking.surfaces.warp import FLAT, Warp, flatten, refit, shift_between

# In RMS distance over the print's side, a bend starts so far from the plane that was found, and ends so near to any.
BENDS = 0.0065, 0.003
MIN_BEND_PX = 1.5  # Nor does it start below this, which a small print's own flaws reach, and which nobody sees.
BEND_GAIN = 1.18  # Times as many patches have to agree with it as with the plane. A lens or a scan's error gives less.
# The share of a bend's patches that must agree, since chance would give it a plane's quorum; and that is worth seeking.
BENT_SHARES = 0.5, 0.97
SHARP = 0.905  # Their mean correlation. Patches that are streaked by motion slide about, which a bend would follow.
PROBE = 48, 4  # The patches of a first step towards a bend, and how far they slide, in a print of 100 to 200 px.
_SEARCHING = Prior(math.inf, NEAR_RADIUS, share=BENT_SHARES[1])


def bent_at(reference: Reference, frame: Pyramid, start: Warp) -> Instance | None:
    """Return the instance of a print that is clearly bent, from a rough warp."""
    found = instance_at(reference, frame, start, Prior(0.0, NEAR_RADIUS, share=BENT_SHARES[0]))
    while found and found.alignment.share < BENT_SHARES[1] and _flattened(found)[1] > 1.5 * BENDS[1]:
        further = instance_at(reference, frame, found.alignment.warp, _SEARCHING)  # It is found bit by bit.
        if not (further and further.alignment.share > found.alignment.share + 1 / MAX_PATCHES):
            break
        found = further
    if not (found and found.alignment.whole):
        return None
    share, sharp = found.alignment.share, found.alignment.correlation > SHARP * found.alignment.share
    least = BENT_SHARES[0] if sharp and not reference.two_toned else BEYOND_DOUBT  # A bend lines up any two texts.
    return found if share >= least and _flattened(found)[1] > BENDS[1] else None


def as_it_lies(found: Instance) -> Instance:
    """Return an instance as it is, or bent if it was flat, or flat if it was bent: whichever its patches call for."""
    reference, frame, alignment = found.reference, found.frame, found.alignment
    if alignment.warp.is_posed:
        return _reposed(found)
    if alignment.warp.is_bent:
        flat, bend = _flattened(found)
        return (bend < BENDS[1] and instance_at(reference, frame, flat)) or found
    if BEND_GAIN * alignment.share > 1:
        return found
    start, least = alignment.warp.bendable(), max(BENDS[0], MIN_BEND_PX / alignment.side)
    if probe_bend(reference.picture, frame, alignment.scale, alignment.side, start.parameters) < least:
        return found
    bent = bent_at(reference, frame, start)
    better = bent and bent.alignment.share > BEND_GAIN * alignment.share and _apart(bent, alignment.warp) > least
    return bent if bent and better else found


def _reposed(found: Instance) -> Instance:
    """One face tells little of where the others are, and a solid's front and back are often alike."""
    for quarters in 0, 2:
        if found.alignment.share < BEYOND_DOUBT:
            other = instance_at(
                found.reference, found.frame, found.alignment.warp.turned(quarters).loosened(), _SEARCHING
            )
            found = other if other and other.alignment.beats(found.alignment) else found
    return found


def _flattened(bent: Instance) -> tuple[Warp, float]:
    flatten(bent.alignment.warp.parameters, bent.alignment.patches, flat := np.empty(FLAT))
    return Warp(flat), _apart(bent, Warp(flat))


def _apart(bent: Instance, flat: Warp) -> float:
    return (
        math.hypot(*shift_between(bent.alignment.warp.parameters, flat.parameters, bent.alignment.patches))
        / bent.alignment.side
    )


@kernel
def probe_bend(picture: Picture, frame: Pyramid, scale: float, side: float, warp: Vector[float64]) -> float:
    """Take one coarse step from a plane towards a bend, at a fraction of the cost of all. Return how far it may go.

    The first step is stiff, and makes five sixths of the way.
    """
    level, patches = max(int(math.log2(side / 100)), 0), scratch(PROBE[0], Point)
    flat = scratch(FLAT, float64)
    copy(warp[:FLAT], flat)
    patches = patches[: measure(picture, frame, flat, scale, level, PROBE[1], frame.made[0] <= level, patches)]
    refit(warp, patches, NEAR_RADIUS, NEAR_RADIUS)
    shift, strain = shift_between(flat, warp, patches)
    return 1.2 * math.sqrt(shift**2 + strain**2) / side if len(patches) else 0.0
