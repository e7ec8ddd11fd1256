"""Telling a print that is partly hidden from an unknown one that shares a part of its picture.

An occluder, such as a hand or another print, comes in from the edge of what is visible. An unknown print disagrees in
pockets, which agreement encloses.
"""

import numpy as np
from numpy import bool_, float32, int32

from recognizer.arrays import Bools, Vector
from recognizer.jit import kernel, scratch
from recognizer.tracking.naming.comparison import (
    Comparison,
    Verdicts,
    cells_of,
    verdicts_of,
)
from recognizer.tracking.naming.paper import TWO_TONES, shows_other_ink
from recognizer.tracking.surfaces.points import add_to_spread, area_of_spread

_MAX_REACH = 24  # An occluder's area over its width at the edge, in cells: a finger across the print, or a hand.
_MAX_POCKETS = 0.25  # Of the cells with detail. Glare, or a coin on the print, takes fewer. Blur may take twice it.

# A motif in the middle, like one pip for an ace.
_OUTSKIRTS = 0.85  # Of the way from the centre to the picture's outermost detail.
_CHANCE = 0.12  # This share of the cells out there may be alike by chance.
_ISLAND_AREA = 0.45  # A print in a frame or a sleeve shows more of its middle than this.


@kernel
def is_unknown(comparison: Comparison, tones: float, blurred: bool) -> bool:
    """Return whether a print is something other than the picture, and not merely hidden in part."""
    verdicts, due = verdicts_of(comparison.verdicts), cells_of(comparison.expected)
    foreign, pockets, detailed = scratch(len(verdicts), bool_), 0, 0
    _find_pockets(comparison.verdicts, foreign)
    for k in range(len(verdicts)):  # Creases and shadows add detail to plain cells.
        pockets, detailed = pockets + (foreign[k] & due[k].detailed), detailed + verdicts[k].detailed
    return pockets > _MAX_POCKETS * (1 + blurred) * detailed or (
        tones > TWO_TONES[0] and shows_other_ink(comparison, tones)
    )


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
