"""Finding where a page is cut, by its crop marks. They are sought in its pixels, so any way of drawing them serves."""

from typing import NamedTuple

import cv2
import numpy as np

from recognizer.arrays import Bytes

Box = tuple[float, float, float, float]  # Left, top, right and bottom, from the outer edges of the pixels.

_PAPER = 235  # Grey level. A hairline is a fraction of a pixel wide, so it is drawn pale.
_MAX_THICKNESS_MM = 0.5
_MIN_LENGTH_MM = 2.0  # Shorter strokes are the letters of the page's slug.
_MAX_LENGTH = 0.35  # Of the cut page's longer side. Longer lines are part of a design.
_MAX_BLEED_MM = 6.5  # A second mark this near the outermost is the crop mark, and that one is the bleed's.
_MAX_STRAY_INK = 0.02  # Beyond the marks lie a slug and colour bars at most. More is a design with a coupon in it.


class _Cut(NamedTuple):
    """A line that has a mark at each end."""

    place: float
    outer: tuple[int, int]  # Along it, the marks' far ends
    inner: tuple[int, int]  # and their near ones.


def trim_box(grey: Bytes, px_per_mm: float) -> Box | None:
    """Return the rectangle that has two marks pointing at each of its corners, if there is one."""
    across, down = (_outer_cuts(each, px_per_mm) for each in (grey, np.ascontiguousarray(grey.T)))
    if across is None or down is None:
        return None
    (left, right), (top, bottom) = across, down
    slack, longest = _MAX_THICKNESS_MM * px_per_mm + 2, max(right.place - left.place, bottom.place - top.place)
    for cuts, start, end in (across, top.place, bottom.place), (down, left.place, right.place):
        for cut in cuts:
            is_outside = cut.inner[0] < start - slack and cut.inner[1] > end + slack  # Rules that cross leave no gap.
            if not is_outside or max(start - cut.outer[0], cut.outer[1] - end) > _MAX_LENGTH * longest:
                return None
    ink = grey < _PAPER
    within = np.count_nonzero(ink[slice(*left.outer), slice(*top.outer)])
    if np.count_nonzero(ink) - within > _MAX_STRAY_INK * (right.place - left.place) * (bottom.place - top.place):
        return None
    return left.place, top.place, right.place, bottom.place


def _outer_cuts(grey: Bytes, px_per_mm: float) -> tuple[_Cut, _Cut] | None:
    """Return the leftmost and the rightmost upright cut."""
    ink = grey < _PAPER
    first, last = ink.argmax(axis=0), len(ink) - ink[::-1].argmax(axis=0)
    thick, long = round(_MAX_THICKNESS_MM * px_per_mm) + 3, max(round(_MIN_LENGTH_MM * px_per_mm), 8)
    thin = cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_TOPHAT, np.ones((1, thick | 1), np.uint8))
    lines = cv2.morphologyEx(thin, cv2.MORPH_OPEN, np.ones((long | 1, 1), np.uint8))
    strokes = [box for box in cv2.connectedComponentsWithStats(lines)[2][1:, :4].tolist() if box[2] < thick]
    above = [(x, w, y, y + h) for x, y, w, h in strokes if first[x : x + w].min() >= y - 2]
    below = {x + w // 2: (y, y + h) for x, y, w, h in strokes if last[x : x + w].max() <= y + h + 2}
    cuts = []
    for x, w, start, end in sorted(above):
        other = next(filter(None, map(below.get, range(x - 1, x + w + 1))), None)
        runs_on = lines[end + 1 : end + thick, x : x + w].any()  # It is a rule of a grid, which another has crossed.
        if other and other[0] > end and not runs_on:
            darkness = 255 - grey[(start + end) // 2, x : x + w]
            cuts.append(
                _Cut(x + 0.5 + np.average(range(w), weights=darkness + 1e-9), (start, other[1]), (end, other[0]))
            )
    bleed = _MAX_BLEED_MM * px_per_mm
    if not cuts or cuts[-1].place - cuts[0].place <= 2 * bleed:
        return None
    left = [cut for cut in cuts if cut.place <= cuts[0].place + bleed][-1]
    return left, next(cut for cut in cuts if cut.place >= cuts[-1].place - bleed)
