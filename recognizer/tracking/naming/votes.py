"""Which of two pictures a print shows. Each cell in which they differ, in detail or in hue, has a vote."""

import math
from typing import NamedTuple

import numpy as np

from recognizer.jit import kernel, scratch
from recognizer.tracking.naming.comparison import (
    SAME_COLOUR,
    Comparison,
    Verdict,
    cells_of,
    compare,
    length,
    verdicts_of,
)

_DIFFERENT = 0.4  # A mismatch between the two pictures, above JPEG's; and the share of it by which one has to lead.
_SATURATIONS = 0.5, 1.4  # The least and the most that printing and a camera leave of a hue's strength.
_MAX_CAST = 0.6  # What a lamp may add to every hue. The cells that are grey in both pictures tell how much it does.
_GREY = 0.25  # A print whose hues spread less than this share of the pictures' is grey, or is seen in grey.
_MIN_EVIDENCE = 0.3  # Of the cells that differ. With fewer for it, they are hidden or show a third thing.
_MIN_LEAD = 2.5  # Times the rival's votes. An unknown print's chance votes fall evenly.


class Votes(NamedTuple):
    """Of the cells in view in which two pictures differ: how many there are, and how many show each."""

    differing: int
    own: int
    rival: int
    winner: int  # 1 if they decide for the own picture, -1 if for the rival, and else 0.


def vote(own: Comparison, rival: Comparison) -> Votes:
    """Both compare their picture with the same print."""
    if own.seen is not rival.seen:
        raise ValueError("expected two comparisons of one print")
    return Votes(*count_votes(own, rival))


@kernel
def count_votes(own: Comparison, rival: Comparison) -> tuple[int, int, int, int]:
    grid = scratch(own.verdicts.shape, Verdict)
    compare(own.expected, rival.expected, grid)
    between, ours, theirs = verdicts_of(grid), verdicts_of(own.verdicts), verdicts_of(rival.verdicts)
    mine, other, seen = cells_of(own.expected), cells_of(rival.expected), cells_of(own.seen)
    cast, in_colour = _colour_cast(own, rival)
    total = for_own = for_rival = 0
    for k in range(len(seen)):
        known, hue, rival_hue = ours[k].known & theirs[k].known, mine[k].hue, other[k].hue
        in_detail = known & (between[k].mismatch > _DIFFERENT)
        in_hue = known & in_colour & (min(_hue_miss(hue, rival_hue), _hue_miss(rival_hue, hue)) > SAME_COLOUR)
        lead = (theirs[k].mismatch - ours[k].mismatch) / max(between[k].mismatch, _DIFFERENT)
        miss, rival_miss = _hue_miss(seen[k].hue - cast, hue), _hue_miss(seen[k].hue - cast, rival_hue)
        shows_own = ours[k].alike & (in_detail & (lead > _DIFFERENT) | in_hue & (_MIN_LEAD * miss < rival_miss))
        shows_rival = theirs[k].alike & (in_detail & (lead < -_DIFFERENT) | in_hue & (_MIN_LEAD * rival_miss < miss))
        total, for_own = total + (in_detail | in_hue), for_own + (shows_own > shows_rival)
        for_rival += shows_rival > shows_own
    decided = max(for_own, for_rival) >= max(_MIN_EVIDENCE * total, _MIN_LEAD * min(for_own, for_rival), 1)
    return total, for_own, for_rival, decided * (1 if for_own > for_rival else -1)


@kernel
def _colour_cast(own: Comparison, rival: Comparison) -> tuple[complex, bool]:
    """Return what the lamp adds to every hue, and whether the print is seen in colour at all."""
    ours, theirs = verdicts_of(own.verdicts), verdicts_of(rival.verdicts)
    mine, other, seen = cells_of(own.expected), cells_of(rival.expected), cells_of(own.seen)
    sums, squares, cast, neutral, count = scratch(3, np.complex128), scratch(3, np.float64), 0j, 1.0, 1e-9
    for k in range(len(seen)):
        hues = seen[k].hue, mine[k].hue, other[k].hue
        for i in range(3 if ours[k].known & theirs[k].known else 0):
            sums[i], squares[i], count = sums[i] + hues[i], squares[i] + length(hues[i]) ** 2, count + 1 / 3
        if ours[k].alike & theirs[k].alike & (length(hues[1]) + length(hues[2]) < SAME_COLOUR):
            cast, neutral = cast + hues[0] - (hues[1] + hues[2]) * 0.5, neutral + 1
    for i in range(3):
        squares[i] = math.sqrt(abs(squares[i] - length(sums[i]) ** 2 / count))
    return cast * (_MAX_CAST / max(length(cast), _MAX_CAST * neutral)), squares[0] > _GREY * min(squares[1], squares[2])


@kernel
def _hue_miss(seen: complex, expected: complex) -> float:
    """Return how far a hue is from the one expected, which a print or a camera may show paler or stronger."""
    strength = (seen.real * expected.real + seen.imag * expected.imag) / (length(expected) ** 2 + 1e-9)
    return length(seen - min(max(strength, _SATURATIONS[0]), _SATURATIONS[1]) * expected)
