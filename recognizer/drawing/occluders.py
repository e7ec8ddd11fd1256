"""Telling what lies in front of a print from the print's own noise, blur, shadows and glare.

Each pixel gets the log odds that it is occluded: from how unlikely its colour is for the print, how usual that colour
is for the occluders so far, and whether the picture's texture is there. Regions of good odds count if they have an
outline, and either come in from the edge of what is in view, as a hand does, or are large.
"""

import math
from typing import NamedTuple

import numpy as np

from recognizer.arrays import Vector
from recognizer.drawing.planes import BOX, HALF, ONE, ZERO, Plane, Planes, above, blur, log_near_one, median, pixel_of
from recognizer.jit import clear, kernel, view

_LEAST_GREY_NOISE, _LEAST_COLOUR_NOISE = 2.5, 1.5  # Grey levels.
_SHIFT_PX = 0.7  # The print may be off by this much, which at an edge of the picture is a large difference.
_TAILS = np.float32(8)  # The degrees of freedom of Student's t. Fewer forgive more.
_SHADOW, _SHADOW_PENALTY = np.float32(0.5), np.float32(1.6)  # The most light that a shadow takes, and its surprise.
_GLARE, _GLARE_PENALTY = np.float32(0.35), np.float32(2.1)  # The same for a sheen, which mixes in white.
_BIN = 8  # Grey levels to a bin of the occluders' colours.
_SIDE = 256 // _BIN
_BINS, _PAD = _SIDE**3, _SIDE**2  # Empty bins at both ends let every bin have neighbours.
HISTOGRAM = _BINS + 2 * _PAD
_STRANGE_DENSITY = np.float32(0.1 / 128**3)  # A tenth of an occluder has a colour not seen so far.
_OWN = np.float32(0.4)  # How much the print's own pixels of a colour count against it. Or a flaw would spread.
_FORGETTING = np.float32(0.7)  # What is left of the occluders' colours after each frame.
_MAX_ODDS = np.float32(2.5)  # No pixel outweighs more than a few neighbours.
_TEXTURE_ODDS = np.float32(4)  # For the print, where its texture is seen.
_MAX_MISSING = np.float32(0.5)  # Missing texture says less against it, since a bent print loses its texture too.
_POOL_PX = 1.5  # Neighbours' odds are averaged over this.
_HOLD_ODDS = np.float32(0.5)  # In favour of what a pixel was a frame ago, against flicker.
_RIM_PX = 2  # So near the print's edge, the background mixes in.
# Where an edge is misplaced, as that of a bend or of a box may be, the background makes a sliver. That lies within this
# share of the print from its edges, and is at least so many times as long as it is deep. A fingertip is rounder.
_SLIVER_DEPTH, _SLIVER_LENGTH = 0.06, 4
_LEAST_AT_EDGE, _LEAST_INSIDE = 0.002, 0.01  # Of the print's area, in pixels of the best odds.
# Along most of an outline, the error rises by this share of the region's, or by these grey levels of all channels.
# A hand that is smeared by its speed passes; uneven light and ink fade in more slowly.
_LEAST_STEP, _CLEAR_STEP = 0.25, 12.0
_MAX_HOLE = 0.004  # Of the print's area. A smaller gap in an occluder is where it happens to match the picture.
_FEATHER_PX = 0.9  # The sigma of the matte's edges.
_ALL, _ANY = 0.999, 0.001  # A box blur of 0 and 1 is above these where an erosion, and a dilation, would be 1.


class _Evidence(NamedTuple):
    rarity: Plane  # One over the density of each pixel's colour, were it the print's.
    others: Plane  # The log odds from the texture and from the last frame.
    errors: Plane  # The distance from the expected colour, summed over the channels.
    inner: Plane  # 1 where a pixel is clear of the rim,
    deep: Plane  # and where it is twice as far in.
    matte: Plane  # The last frame's.


@kernel
def segment(
    seen: Planes,
    expected: Planes,
    steps: Plane,
    texture: Plane,
    known: Plane,
    trusted: Plane,
    width: int,
    histograms: Planes,
    matte: Plane,
    spare: Planes,
    cells: Planes,
) -> None:
    """Bring the `matte` up to date. The first of three `histograms` is the occluders' colours, and is kept."""
    evidence = _Evidence(steps, texture, spare[0], spare[1], spare[2], matte)
    density, occluded, rest = spare[3], spare[4], spare[5:]
    _weigh_colours(seen, expected, trusted, width, steps, evidence.errors, cells)
    _erode(known, width, _RIM_PX, evidence.inner)
    _erode(known, width, 2 * _RIM_PX, evidence.deep)
    before = 0
    for i in range(len(matte)):
        texture[i] = _TEXTURE_ODDS * min(texture[i], _MAX_MISSING) + (_HOLD_ODDS if matte[i] < HALF else -_HOLD_ODDS)
        density[i] = _STRANGE_DENSITY
        before += matte[i] < HALF
    # Only what stands out with no help from its colour teaches the colours, or a mistake would feed itself.
    if _find_regions(evidence, density, width, occluded, rest) + before:
        _learn_colours(seen, occluded, evidence.inner, width, histograms, density, rest[0])
        _find_regions(evidence, density, width, occluded, rest)
        _fill_holes(occluded, width, rest)
    else:
        clear(histograms[0])
    blur(occluded, width, 2, _FEATHER_PX, matte)
    for i in range(len(matte)):
        matte[i] = max(ONE - matte[i], ZERO)


@kernel
def add_steps(expected: Plane, width: int, steps: Plane) -> None:
    """Add the variance that a small shift gives a channel, from its range over 3 x 3 pixels. The rim's is not used."""
    count = len(steps) - 2 * width - 2
    a, b = view(expected, 0, count + 2, np.float32), view(expected, width, count + 2, np.float32)
    c, out = view(expected, 2 * width, count + 2, np.float32), view(steps, width + 1, count, np.float32)
    for i in range(count):
        around = a[i], a[i + 1], a[i + 2], b[i], b[i + 1], b[i + 2], c[i], c[i + 1], c[i + 2]
        low = high = around[0]
        for level in around:
            low, high = level if level < low else low, level if level > high else high
        out[i] += ((high - low) * np.float32(_SHIFT_PX / 2)) ** 2


@kernel
def _erode(flags: Plane, width: int, reach: int, out: Plane) -> None:
    """Write 1 where all within reach is 1, and none of it is past the plane's edge."""
    blur(flags, width, reach, BOX, out)
    above(out, _ALL, out)
    for k in range(reach):
        clear(view(out, k * width, width, np.float32))
        clear(view(out, len(out) - (k + 1) * width, width, np.float32))
        for start in range(0, len(out), width):
            out[start + k] = out[start + width - 1 - k] = ZERO


@kernel
def _weigh_colours(
    seen: Planes, expected: Planes, trusted: Plane, width: int, steps: Plane, errors: Plane, cells: Planes
) -> None:
    """Replace `steps` by the rarity of each pixel's colour, and write the errors. Trusted cells tell the noise."""
    for cell in range(len(trusted)):
        i = pixel_of(cell, width)
        db, dg, dr = seen[0, i] - expected[0, i], seen[1, i] - expected[1, i], seen[2, i] - expected[2, i]
        grey = (db + dg + dr) ** 2 / np.float32(3)
        cells[0, cell], cells[1, cell] = np.sqrt(grey), np.sqrt(abs(db * db + dg * dg + dr * dr - grey) * HALF)
    grey_noise = np.float32((1.2 * median(cells[0], trusted, 255.0)) ** 2 + _LEAST_GREY_NOISE**2)
    colour_noise = np.float32((1.2 * median(cells[1], trusted, 255.0)) ** 2 + _LEAST_COLOUR_NOISE**2)
    for i in range(len(steps)):
        errors[i] = (
            abs(seen[0, i] - expected[0, i]) + abs(seen[1, i] - expected[1, i]) + abs(seen[2, i] - expected[2, i])
        )
    for i in range(len(steps)):
        b, g, r = expected[0, i], expected[1, i], expected[2, i]
        db, dg, dr = seen[0, i] - b, seen[1, i] - g, seen[2, i] - r
        along, across = grey_noise + steps[i], colour_noise + np.float32(0.05) * steps[i]
        darker = db + dg + dr < ZERO
        end = ZERO if darker else np.float32(255)  # A shadow leads towards black, and a sheen towards white.
        b, g, r = end - b, end - g, end - r
        share = (db * b + dg * g + dr * r) / (b * b + g * g + r * r + ONE)
        share = min(max(share, ZERO), _SHADOW if darker else _GLARE)
        excused = _surprise(db - share * b, dg - share * g, dr - share * r, along, across)
        base = min(_surprise(db, dg, dr, along, across), excused * (_SHADOW_PENALTY if darker else _GLARE_PENALTY))
        # The power is (_TAILS + 3) / 2.
        steps[i] = (base**2) ** 2 * base * np.sqrt(base * along * np.float32((2 * math.pi) ** 3)) * across


@kernel
def _surprise(b: np.float32, g: np.float32, r: np.float32, along: np.float32, across: np.float32) -> np.float32:
    """Return the base of Student's density for an error, given the variances along the grey axis and across it."""
    grey = (b + g + r) ** 2 / np.float32(3)
    return ONE + (grey / along + (b * b + g * g + r * r - grey) / across) / _TAILS


@kernel
def _learn_colours(
    seen: Planes, occluded: Plane, inner: Plane, width: int, histograms: Planes, density: Plane, spare: Plane
) -> None:
    """Add the occluders' colours to their histogram, and write the density that it gives each pixel's."""
    counts, theirs, own = histograms[0], histograms[1], histograms[2]
    bins, core = view(spare, 0, len(spare), np.int32), density
    for i in range(len(bins)):
        b, g, r = np.int32(seen[0, i]) // _BIN, np.int32(seen[1, i]) // _BIN, np.int32(seen[2, i]) // _BIN
        bins[i] = _PAD + (b * _SIDE + g) * _SIDE + r
    _erode(occluded, width, 1, core)
    clear(theirs)
    clear(own)
    area = counts[0] * _FORGETTING  # Kept in the padding, where no colour falls.
    for i in range(len(bins)):
        if occluded[i] == 0:
            own[bins[i]] += ONE
        elif core[i] * inner[i] > 0:
            theirs[bins[i]] += ONE
            area += ONE
    counts[0] = ZERO
    for i in range(HISTOGRAM):
        count = _FORGETTING * counts[i] + theirs[i] ** 2 / (theirs[i] + _OWN * own[i] + ONE)
        counts[i] = count if count > np.float32(1e-6) else ZERO  # Denormal numbers are slow.
    _spread(counts, 1, theirs)
    _spread(theirs, _SIDE, own)
    _spread(own, _SIDE**2, theirs)
    counts[0], scale = area, np.float32(1 / (area + 100) / _BIN**3)
    for i in range(len(bins)):
        density[i] = theirs[bins[i]] * scale + _STRANGE_DENSITY


@kernel
def _spread(counts: Plane, step: int, out: Plane) -> None:
    lower, own = view(counts, _PAD - step, _BINS, np.float32), view(counts, _PAD, _BINS, np.float32)
    higher, spread = view(counts, _PAD + step, _BINS, np.float32), view(out, _PAD, _BINS, np.float32)
    for i in range(_BINS):
        spread[i] = (own[i] + (lower[i] + higher[i]) * HALF) * HALF


@kernel
def _find_regions(evidence: _Evidence, density: Plane, width: int, occluded: Plane, spare: Planes) -> int:
    """Write 1 on the plausible regions of good odds, given the occluders' `density`. Return how many there are."""
    odds, left, around = spare[0], spare[1], spare[2]
    region = view(spare[3], 0, len(odds), np.int32)
    for i in range(len(odds)):
        of_colour = min(max(log_near_one(density[i] * evidence.rarity[i]), -_MAX_ODDS), _MAX_ODDS)
        left[i] = (of_colour + evidence.others[i]) * evidence.inner[i]
    blur(left, width, 3, _POOL_PX, odds)
    above(odds, 0.0, left)
    for level in (_ALL, _ANY):  # An opening, which removes specks and threads.
        blur(left, width, 1, BOX, around)
        above(around, level, left)
    blur(left, width, 1, BOX, around)
    clear(occluded)
    count = 0
    for start in range(len(left)):
        if left[start] > 0:
            size = _flood(left, width, start, region)
            if _is_plausible(evidence, odds, around, width, view(region, 0, size, np.int32)):
                count += 1
                for k in range(size):
                    occluded[region[k]] = ONE
    return count


@kernel
def _is_plausible(evidence: _Evidence, odds: Plane, around: Plane, width: int, region: Vector[np.int32]) -> bool:
    """Tell whether a region is large enough for where it lies, and has an outline."""
    weight, error, at_edge, old = 0.0, 0.0, False, False
    for i in region:
        weight += odds[i]
        error += evidence.errors[i]
        at_edge |= evidence.deep[i] == 0
        old |= evidence.matte[i] < HALF
    if weight / _MAX_ODDS <= len(odds) * (_LEAST_AT_EDGE if at_edge else _LEAST_INSIDE) * (0.5 if old else 1.0):
        return False
    if _is_sliver(region, width, len(odds) // width):
        return False
    least_step, votes = min(_LEAST_STEP * error / len(region), _CLEAR_STEP), 0
    for i in region:
        if around[i] < _ALL and evidence.deep[i] > 0:
            low = high = evidence.errors[i]
            for y in range(-2, 3):
                for x in range(-2, 3):
                    near = evidence.errors[i + y * width + x]
                    low, high = min(low, near), max(high, near)
            votes += 1 if high - low > least_step else -1
    return votes >= 0


@kernel
def _is_sliver(region: Vector[np.int32], width: int, height: int) -> bool:
    left, top, right, bottom, depth = width, height, 0, 0, 0
    for i in region:
        x, y = i % width, i // width
        across, down = min(x + 1, width - x), min(y + 1, height - y)
        if across > _SLIVER_DEPTH * width and down > _SLIVER_DEPTH * height:
            return False
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        depth = max(depth, min(across, down))
    return max(right - left, bottom - top) + 1 >= _SLIVER_LENGTH * depth


@kernel
def _fill_holes(occluded: Plane, width: int, spare: Planes) -> None:
    left, gap = spare[0], view(spare[1], 0, len(occluded), np.int32)
    for i in range(len(left)):
        left[i] = ONE - occluded[i]
    for start in range(len(left)):
        if left[start] > 0:
            size = _flood(left, width, start, gap)
            for k in range(size if size < _MAX_HOLE * len(left) else 0):
                occluded[gap[k]] = ONE


@kernel
def _flood(left: Plane, width: int, start: int, region: Vector[np.int32]) -> int:
    """Move the pixels that are connected to `start` from `left` into the list `region`, and return their number."""
    size, done = _take_run(left, width, start, region, 0), 0
    while done < size:
        for i in (region[done] - width, region[done] + width):
            if 0 <= i < len(left) and left[i] > 0:
                size = _take_run(left, width, i, region, size)
        done += 1
    return size


@kernel
def _take_run(left: Plane, width: int, i: int, region: Vector[np.int32], size: int) -> int:
    row = i - i % width
    while i > row and left[i - 1] > 0:
        i -= 1
    while i < row + width and left[i] > 0:
        left[i], region[size] = ZERO, i
        i, size = i + 1, size + 1
    return size
