"""Telling a print that is partly hidden from an unknown one that shares a part of its picture.

An occluder, such as a hand or another print, comes in from the edge of what is visible. An unknown print disagrees in
pockets, which agreement encloses.
"""

import math

import numpy as np
from numpy import bool_, float32, int32, uint8

from recognizer.arrays import Bools, Vector
from recognizer.features.pyramid import Pyramid, level_of
from recognizer.jit import kernel, scratch
from recognizer.tracking.naming.comparison import (
    MAX_CONTRAST_RATIO,
    Comparison,
    Verdicts,
    cells_of,
    energy_of,
    length,
    median,
    verdicts_of,
)
from recognizer.tracking.surfaces.points import add_to_spread, area_of_spread

_MAX_REACH = 24  # An occluder's area over its width at the edge, in cells: a finger across the print, or a hand.
_MAX_POCKETS = 0.25  # Of the cells with detail. Glare, or a coin on the print, takes fewer.

# Codes and texts, whose parts agree with any other's by chance.
_TWO_TONES = 0.8  # The share of the variance that two greys explain. Photographs have about 0.7, and print 0.9.
_PAPER = 0.48, 20  # One of the two is half of the picture or more, within so many grey levels.
_OTHER_INK = 0.6, 0.5  # A mismatch that blur and glare do not reach, in a hue within this of the picture's.
_MAX_OTHER_INK = 0.04  # Of the cells with detail, in pockets. At the edge, where another card may lie, _MAX_POCKETS.

# A motif in the middle, like one pip for an ace.
_OUTSKIRTS = 0.85  # Of the way from the centre to the picture's outermost detail.
_CHANCE = 0.12  # This share of the cells out there may be alike by chance.
_ISLAND_AREA = 0.45  # A print in a frame or a sleeve shows more of its middle than this.


@kernel
def is_unknown(comparison: Comparison, two_toned: bool) -> bool:
    """Return whether a print is something other than the picture, and not merely hidden in part."""
    verdicts = verdicts_of(comparison.verdicts)
    foreign, pockets, detailed = scratch(len(verdicts), bool_), 0, 0
    _find_pockets(comparison.verdicts, foreign)
    for k in range(len(verdicts)):
        pockets, detailed = pockets + foreign[k], detailed + verdicts[k].detailed
    if pockets > _MAX_POCKETS * detailed:
        return True
    if not two_toned:
        return False
    enclosed, anywhere = _other_ink(comparison, foreign)
    return enclosed > _MAX_OTHER_INK * detailed or anywhere > _MAX_POCKETS * (anywhere + comparison.fit * detailed)


@kernel
def _other_ink(comparison: Comparison, foreign: Bools) -> tuple[int, int]:
    """Return how many cells show other detail in the same ink: in pockets, and anywhere."""
    due, shown, verdicts = cells_of(comparison.expected), cells_of(comparison.seen), verdicts_of(comparison.verdicts)
    contrasts, shared, count = scratch(len(due), float32), scratch(len(due), float32), 0
    for k in range(len(due)):
        contrasts[k] = shared[count] = math.log((energy_of(shown[k]) + 1) / (energy_of(due[k]) + 1))
        count += verdicts[k].alike & due[k].detailed
    usual, enclosed, anywhere = median(shared[:count]), 0, 0
    for k in range(len(due)):
        same_ink = (
            abs(contrasts[k] - usual) < math.log(MAX_CONTRAST_RATIO)
            and length(shown[k].hue - due[k].hue) < _OTHER_INK[1]
        )
        other = same_ink & verdicts[k].known & due[k].detailed & (verdicts[k].mismatch > _OTHER_INK[0])
        enclosed, anywhere = enclosed + (other & foreign[k]), anywhere + other
    return enclosed, anywhere


@kernel
def _find_pockets(grid: Verdicts, foreign: Bools) -> None:
    """Mark the cells that show other detail than the picture's, where no occluder from the edge explains that."""
    (rows, columns), verdicts = grid.shape, verdicts_of(grid)
    region, reached = scratch(len(verdicts), int32), scratch(len(verdicts), bool_)
    for seed in range(len(verdicts)):
        if reached[seed] or verdicts[seed].agrees:
            continue
        region[0], reached[seed], size, done = seed, True, 1, 0
        breach = -1  # One cell of the rim fails by misalignment.
        while done < size:
            row, column, verdict = region[done] // columns, region[done] % columns, verdicts[region[done]]
            at_edge = min(row, column, rows - 1 - row, columns - 1 - column) == 0
            breach, done = breach + (not verdict.known or (at_edge and not verdict.same_rim)), done + 1
            for j in range(max(row - 1, 0), min(row + 2, rows)):
                for k in range(j * columns + max(column - 1, 0), j * columns + min(column + 2, columns)):
                    if not (reached[k] or verdicts[k].agrees):
                        region[size], reached[k], size = k, True, size + 1
        for k in region[:size]:
            foreign[k] = (size > _MAX_REACH * breach) & (verdicts[k].detailed > verdicts[k].alike)


@kernel
def is_island(comparison: Comparison) -> bool:
    """Return whether all that agrees is a motif in the middle. No occluder leaves that."""
    (rows, columns), due, verdicts = (
        comparison.verdicts.shape,
        cells_of(comparison.expected),
        verdicts_of(comparison.verdicts),
    )
    reaches, sums, furthest, known, outskirts, alike = scratch(len(due), float32), scratch(6, np.float64), 0.0, 0, 0, 0
    for k in range(len(due)):
        row, column = k // columns, k % columns
        reaches[k] = max(abs((row + 0.5) / rows - 0.5), abs((column + 0.5) / columns - 0.5)) * due[k].detailed
        furthest, known = max(furthest, reaches[k]), known + verdicts[k].known
        if due[k].detailed & verdicts[k].alike:
            add_to_spread(sums, column, row)
    for k in range(len(due)):
        if verdicts[k].known & (reaches[k] > _OUTSKIRTS * furthest):
            outskirts, alike = outskirts + 1, alike + verdicts[k].alike
    return outskirts >= 2 and alike <= _CHANCE * outskirts and area_of_spread(sums) < _ISLAND_AREA * known


@kernel
def has_news(grid: Verdicts, excused: Vector[bool_]) -> bool:
    """Return whether a cell is amiss that was not `excused`. If so, excuse all that are amiss or out of view now."""
    verdicts, news = verdicts_of(grid), False
    for k in range(len(verdicts)):
        news |= verdicts[k].known > (verdicts[k].alike & verdicts[k].same_colour | excused[k])
    for k in range(len(verdicts) if news else 0):
        excused[k] = not (verdicts[k].alike & verdicts[k].same_colour)
    return news


@kernel
def is_two_toned(picture: Pyramid) -> bool:
    """Return whether a picture is ink on paper, as codes and texts are. The split is Otsu's."""
    grey, counts = level_of(picture, 0), scratch(256, np.float64)
    for y in range(0, len(grey), 3):
        for x in range(0, grey.shape[1], 3):
            counts[uint8(grey[y, x])] += 1
    total = moment = squares = below = below_moment = between = paper = 0.0
    for tone in range(256):
        total, moment, squares = total + counts[tone], moment + counts[tone] * tone, squares + counts[tone] * tone**2
    for tone in range(256):
        for near in range(max(tone - _PAPER[1] + 1, 0), min(tone + _PAPER[1], 256)):
            paper += counts[near] * (below <= total / 2 < below + counts[tone])
        below, below_moment = below + counts[tone], below_moment + counts[tone] * tone
        between = max(between, (moment * below - below_moment * total) ** 2 / max(below * (total - below), 1.0))
    return paper >= _PAPER[0] * total and between > _TWO_TONES * (squares * total - moment**2)
