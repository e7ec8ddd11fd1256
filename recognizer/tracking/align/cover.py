"""Cover or stranger? Telling a print that is partly hidden from another thing that shares a part of its picture.

A hand or another print comes in from the edge. A stranger disagrees in pockets, which agreement encloses.
"""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Ints
from recognizer.tracking.align.place import Place
from recognizer.tracking.align.swatch import Likeness

_OUTSKIRTS = 0.85  # Of the way from the centre to the picture's outermost detail.
_CHANCE = 0.12  # This share of the cells out there may be alike by chance.
_ISLAND_AREA = 0.38  # A print in a frame or a sleeve shows more of its middle than this.
_MAX_REACH = 24  # A cover's area over its width at the edge, in cells: a finger across the print, a hand on its wrist.
_STRAY_CELLS = 1  # So much of the rim fails by a small misalignment.
_MAX_POCKETS = 0.25  # Of the cells with detail. Glare, or a coin on the print, takes fewer.
_BENT = 0.8  # Pockets of which this share have the right colour are where the print bends, and are not foreign.
_SAME_LETTERS = 0.2  # A mismatch. Lines of other words, too small to read, come to about 0.35.
_MAX_FORGED = 0.04  # In a code or a text, whose parts agree with any other's by chance: the pockets that show
_OTHER_DETAIL = 0.6  # clearly other detail, as blur and glare do not.
_MAX_FORGED_ANYWHERE = 0.25  # Or such cells also at the edge, where another card that lies on it gives fewer.
_SAME_CONTRAST = 2.5  # A ratio of energies. A photograph that covers ink and paper has far less.
_SAME_HUE = 0.5  # Ink and paper keep their hue within this under most lamps.
_MAX_FOREIGN = 0.35  # Of the cells in which the nearest kin differs: so many more in pockets make a third of the set.


def is_stranger(place: Place, telling: Sequence[Bools]) -> bool:
    """Return whether a print is something else. `telling` holds the cells in which each of its nearest kin differs."""
    likeness = place.likeness
    foreign, detail = pockets(likeness), likeness.detailed.sum()
    if foreign.sum() > _MAX_POCKETS * detail and not _is_bent(place, foreign):
        return True
    if any(foreign[cells].mean() > _MAX_FOREIGN for cells in telling):
        return True
    if likeness.fit > 1 - _MAX_FORGED or not place.reference.two_toned:
        return False
    forged = _forged(likeness)
    anywhere = forged.sum() / max(forged.sum() + likeness.fit * detail, 1)
    return bool((forged & foreign).sum() > _MAX_FORGED * detail or anywhere > _MAX_FORGED_ANYWHERE)


def _is_bent(place: Place, foreign: Bools) -> bool:
    """Pockets of the right colour are where a print bends. Every text has that colour, so its rest must fit well."""
    likeness = place.likeness
    if likeness.same_colour[foreign].mean() < _BENT:
        return False
    rest = likeness.mismatch[likeness.alike & likeness.detailed]
    return not place.reference.two_toned or bool(2 * np.count_nonzero(rest < _SAME_LETTERS) > len(rest))


def _forged(likeness: Likeness) -> Bools:
    """Return the cells that show other detail in the same ink."""
    expected, seen = likeness.expected, likeness.seen
    contrast = np.log((seen.energy.sum(axis=0) + 1) / (expected.energy.sum(axis=0) + 1))
    shared = contrast[likeness.alike & expected.detailed]
    usual = np.median(shared) if len(shared) else 0
    same_ink = (np.abs(contrast - usual) < np.log(_SAME_CONTRAST)) & (np.abs(seen.hues - expected.hues) < _SAME_HUE)
    return cast(Bools, same_ink & likeness.known & expected.detailed & (likeness.mismatch > _OTHER_DETAIL))


def pockets(likeness: Likeness) -> Bools:
    """Return the cells that show other detail than the picture's, where no cover from the edge explains that."""
    wrong = ~likeness.agrees
    breach = wrong & ~likeness.rim_agrees
    breach[1:-1, 1:-1] = False
    breach |= ~likeness.known
    count, regions = cast(tuple[int, Ints], cv2.connectedComponents(wrong.view(np.uint8), connectivity=8))
    widths, areas = np.bincount(regions[breach], minlength=count), np.bincount(regions.ravel())
    covered = areas <= _MAX_REACH * (widths - _STRAY_CELLS)
    return likeness.detailed & ~likeness.alike & ~covered[regions]


def is_island(likeness: Likeness) -> bool:
    """Return whether all that agrees is a motif in the middle, like one pip for an ace. No cover leaves that."""
    rows, columns = likeness.known.shape
    detail = likeness.expected.detailed
    reach = np.maximum.outer(*(np.abs((np.arange(side) + 0.5) / side - 0.5) for side in (rows, columns)))
    outskirts = detail & likeness.known & (reach >= _OUTSKIRTS * reach.max(where=detail, initial=0))
    if np.count_nonzero(outskirts) < 2 or likeness.alike[outskirts].mean() > _CHANCE:
        return False
    agreeing = np.argwhere(detail & likeness.alike).astype(np.int32)
    return len(agreeing) < 3 or cv2.contourArea(cv2.convexHull(agreeing)) < _ISLAND_AREA * likeness.known.sum()
