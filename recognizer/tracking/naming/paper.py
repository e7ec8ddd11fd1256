"""Prints in ink on paper, such as cards, codes and texts, whose parts agree with any other's by chance.

Blank paper where ink should be, or other ink on the same paper, is no occluder: it is another print.
"""

import math

import numpy as np
from numpy import bool_, float32, int32, uint8

from recognizer.arrays import Matrix
from recognizer.features.pyramid import Pyramid, level_of
from recognizer.jit import kernel, scratch
from recognizer.tracking.naming.comparison import SAME_COLOUR, Comparison, median
from recognizer.tracking.naming.rectified import DARK, Rectified

# The share of the variance that two greys explain. Photographs have about 0.7; texts and plain covers more than the
# first; and cards and codes more than the second.
TWO_TONES = 0.8, 0.92
_PAPER = 0.48, 20  # One of the two is half of the picture or more, within so many grey levels.
# Of the cells that agree: so many show something else among them, where one more pip gives 0.08. And their mean
# mismatch, which is 0.1 for a blurred print, and 0.25 for another text, whose lines agree while its letters do not.
_OTHER_PRINT = 0.045, 0.2


@kernel
def shows_other_ink(comparison: Comparison, tones: float) -> bool:
    """Return whether cells disagree, on the print's own paper, with agreeing cells on either side of them."""
    verdicts, due = comparison.verdicts, comparison.expected.cells
    (rows, columns), covered = verdicts.shape, scratch(verdicts.shape, bool_)
    _find_cover(comparison, covered)
    spans, agreeing, mismatch, foreign = scratch((rows + columns, 2), int32), 0, 0.0, 0
    for k in range(rows * columns):
        j, i = k // columns, k % columns
        if verdicts[j, i].alike & due[j, i].detailed:
            agreeing, mismatch = agreeing + 1, mismatch + verdicts[j, i].mismatch
            spans[j, 0], spans[j, 1] = spans[j, 0] or i + 1, i
            spans[rows + i, 0], spans[rows + i, 1] = spans[rows + i, 0] or j + 1, j
    for k in range(rows * columns):
        j, i = k // columns, k % columns
        between = 0 < spans[j, 0] <= i < spans[j, 1] or 0 < spans[rows + i, 0] <= j < spans[rows + i, 1]
        foreign += between and verdicts[j, i].detailed > verdicts[j, i].alike and not _touches(covered, j, i, False)
    allowed = _OTHER_PRINT[0] if tones > TWO_TONES[1] else 6 * _OTHER_PRINT[0]  # A cover may have a sticker, or glare.
    return foreign > allowed * agreeing or mismatch > _OTHER_PRINT[1] * agreeing


@kernel
def _find_cover(comparison: Comparison, covered: Matrix[bool_]) -> None:
    """Mark the cells that have no paper in them, and are joined to the edge of what is visible by more such."""
    verdicts, (rows, columns) = comparison.verdicts, covered.shape
    own, seen, papers = scratch(covered.shape, float32), scratch(covered.shape, float32), scratch(covered.size, float32)
    white, count = _brightest(comparison.expected, own), 0
    _brightest(comparison.seen, seen)
    for k in range(rows * columns):
        j, i = k // columns, k % columns
        papers[count] = seen[j, i]
        count += verdicts[j, i].alike & (own[j, i] > white - SAME_COLOUR / 2)
    paper, spreading = median(papers[:count]), True
    while spreading:
        spreading = False
        for k in range(rows * columns):
            j, i = k // columns, k % columns
            as_bright = abs(seen[j, i] - paper) < 0.75 * SAME_COLOUR
            as_inked = (
                abs(seen[j, i] - paper - own[j, i] + white) < SAME_COLOUR / 2 and comparison.seen.cells[j, i].detailed
            )
            hidden = not (verdicts[j, i].known and (verdicts[j, i].agrees or as_bright or as_inked))
            if hidden > covered[j, i] and _touches(covered, j, i, True):
                covered[j, i] = spreading = True


@kernel
def _touches(flags: Matrix[bool_], row: int, column: int, outside: bool) -> bool:
    """Return whether a cell or any of its eight neighbours is flagged. Those past the edge count as `outside`."""
    found = False
    for j in range(row - 1, row + 2):
        for i in range(column - 1, column + 2):
            found |= flags[j, i] if 0 <= j < len(flags) and 0 <= i < flags.shape[1] else outside
    return found


@kernel
def _brightest(image: Rectified, out: Matrix[float32]) -> float:
    """Fill in the logarithm of each cell's brightest grey, over that of a middle grey. Return the greatest."""
    side, most = (len(image.grey) - 2) // len(out), -math.inf
    for k in range(out.size):
        j, i, top = k // out.shape[1], k % out.shape[1], uint8(0)
        for y in range(j * side + 1, (j + 1) * side + 1):
            for x in range(i * side + 1, (i + 1) * side + 1):
                top = max(top, image.grey[y, x])
        out[j, i] = math.log((top + DARK) / 128)
        most = max(most, out[j, i])
    return most


@kernel
def two_tones(picture: Pyramid) -> float:
    """Return the share of its variance that Otsu's two greys explain, or zero if neither is its paper."""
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
    return between / max(squares * total - moment**2, 1.0) if paper >= _PAPER[0] * total else 0.0
