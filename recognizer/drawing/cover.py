"""Telling what lies in front of a print from the print's own noise, blur, shadows and glare.

Each pixel gets the log odds that it is cover: from how unlikely its colour is for the print, how usual that colour is
for what has covered it so far, and whether the picture's texture is there. Regions of good odds count if they have an
outline, and either come in from the edge, as a hand does, or are large.
"""

import math
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Ints, Singles
from recognizer.drawing.appearance import Expectation, median
from recognizer.jit import allocating_kernel

_LEAST_NOISE = 2.5, 1.5  # Grey levels, of brightness and of colour.
_SHIFT_PX = 0.7  # The print may be off by this much, which at an edge of the picture is a large difference.
_TAILS = 8  # The degrees of freedom of Student's t. Fewer forgive more.
_SHADOW, _SHADOW_PENALTY = 0.5, 1.6  # The least share of the light that a shadow leaves, and how surprising one is.
_GLARE, _GLARE_PENALTY = 0.35, 2.1  # The same for a sheen, which mixes in white.
_BIN = 8  # Grey levels to a bin of the cover's colours.
_STRANGE_DENSITY = 0.1 / 128**3  # A tenth of cover has a colour not seen so far, out of the usual ones.
_OWN = 0.5  # How much the print's own pixels of a colour count against it. Or a flaw would spread along that colour.
_FORGETTING = 0.7  # What is left of the cover's colours after each frame.
_MAX_ODDS = 2.5  # No pixel outweighs more than a few neighbours.
_TEXTURE_ODDS = 4.0  # For the print, where its texture is seen.
_MAX_MISSING = 0.5  # Missing texture says less against it, since a bent print loses its texture too.
_POOL_PX = 1.5  # Neighbours' odds are averaged over this.
_HOLD_ODDS = 0.5  # In favour of what a pixel was a frame ago, against flicker.
_RIM_PX = 2  # So near the print's edge, the background mixes in.
_LEAST_AT_EDGE, _LEAST_INSIDE = 0.002, 0.01  # Of the print's area, in pixels of the best odds.
# Along most of an outline, the error rises by this share of the region's, or by these grey levels of all channels.
# A hand that is smeared by its speed passes; uneven light and ink fade in more slowly.
_LEAST_STEP, _CLEAR_STEP = 0.25, 12.0
_MAX_HOLE = 0.004  # Of the print's area. A smaller gap in cover is where it happens to match the picture.


class Cover:
    """What lies in front of one print."""

    def __init__(self) -> None:
        self._covered = np.zeros((1, 1), np.uint8)
        self._colours = np.zeros((256 // _BIN,) * 3, np.float32)  # How many pixels of cover had each,
        self._area = 0.0  # out of these.

    def covered_at(self, size: tuple[int, ...]) -> Bools:
        """Return what was covered in the last frame, at a (width, height)."""
        return cv2.resize(self._covered, size, interpolation=cv2.INTER_NEAREST) > 0

    def update(self, face: Expectation) -> Singles:
        """Return how much of the print is seen at each pixel, from 0 to 1."""
        before = self.covered_at(face.known.shape[::-1])
        inner = cv2.erode(face.known.astype(np.uint8), np.ones((2 * _RIM_PX + 1,) * 2), borderValue=0)
        edge = cv2.erode(inner, np.ones((5, 5)), borderValue=0) == 0
        as_print = _print_likelihood(face)
        errors = np.asarray(cv2.transform(cv2.absdiff(face.seen, face.expected), np.ones((1, 3))), np.float32)
        others = _TEXTURE_ODDS * np.minimum(face.texture, _MAX_MISSING) + _HOLD_ODDS * (2 * before - np.float32(1))

        def regions(as_cover: Singles | float) -> Bytes:
            odds = np.clip(as_cover - as_print, -_MAX_ODDS, _MAX_ODDS) + others
            return _plausible(cast(Singles, cv2.GaussianBlur(odds * inner, (7, 7), _POOL_PX)), errors, edge, before)

        # Only what stands out with no help from its colour teaches the colours, or a mistake would feed itself.
        self._covered = regions(math.log(_STRANGE_DENSITY))
        self._colours *= _FORGETTING
        if self._covered.any() or before.any():
            core = (cv2.erode(self._covered, np.ones((3, 3))) > 0) & (inner > 0)
            bins = _bins(face.seen)
            theirs, own = (np.bincount(bins[part], minlength=self._colours.size) for part in (core, self._covered == 0))
            self._colours += (theirs * (theirs / (theirs + _OWN * own + 1))).reshape(self._colours.shape)
            self._area = _FORGETTING * self._area + core.sum()
            self._covered = _without_holes(regions(_cover_likelihood(self._colours, self._area)[bins]))
        return np.asarray(1 - cv2.GaussianBlur(self._covered.astype(np.float32), (5, 5), 0.9), np.float32)


def _bins(picture: Singles) -> Ints:
    steps = 256 // _BIN
    return np.asarray(cv2.transform(np.floor(picture / _BIN), np.array([[steps**2, steps, 1.0]])), np.int32)


def _cover_likelihood(counts: Singles, area: float) -> Singles:
    """Return the log density of each bin's colour among the cover's."""
    for axis in range(3):
        counts = np.asarray((2 * counts + np.roll(counts, 1, axis) + np.roll(counts, -1, axis)) / 4, np.float32)
    density = counts / (area + 100) / _BIN**3 + _STRANGE_DENSITY
    return np.asarray(np.log(density), np.float32).ravel()


def _print_likelihood(face: Expectation) -> Singles:
    """Return the log density of each pixel's colour, were it the print's. Trusted pixels tell the noise."""
    sparse = np.s_[2::6, 2::6]
    error = face.seen[sparse] - face.expected[sparse]
    brightness = error.mean(axis=2)
    colour = np.linalg.norm(error - brightness[..., None], axis=2) / math.sqrt(2)
    noise = [1.2 * median(np.abs(each), face.trusted[sparse]) for each in (math.sqrt(3) * brightness, colour)]
    likelihood = np.empty(face.known.shape, np.float32)
    _log_densities(face.seen, face.expected, face.steps, np.hypot(noise, _LEAST_NOISE), likelihood)
    return likelihood


@allocating_kernel
def _surprise(b: float, g: float, r: float, along: float, across: float) -> float:
    """Return the base of Student's density for an error, given the variances along the grey axis and across it."""
    grey = (b + g + r) ** 2 / 3
    return 1 + (grey / along + (b * b + g * g + r * r - grey) / across) / _TAILS


@allocating_kernel
def _log_densities(seen: Singles, expected: Singles, steps: Singles, noise: Floats, out: Singles) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            b, g, r = expected[y, x, 0], expected[y, x, 1], expected[y, x, 2]
            db, dg, dr = seen[y, x, 0] - b, seen[y, x, 1] - g, seen[y, x, 2] - r
            step = (steps[y, x, 0] ** 2 + steps[y, x, 1] ** 2 + steps[y, x, 2] ** 2) * (_SHIFT_PX / 2) ** 2
            along, across = noise[0] ** 2 + step, noise[1] ** 2 + 0.05 * step
            if db + dg + dr < 0:  # Towards black, or towards white.
                tb, tg, tr, most, penalty = -b, -g, -r, 1 - _SHADOW, _SHADOW_PENALTY
            else:
                tb, tg, tr, most, penalty = 255 - b, 255 - g, 255 - r, _GLARE, _GLARE_PENALTY
            least = _surprise(db, dg, dr, along, across)
            if least > penalty:
                share = min(max((db * tb + dg * tg + dr * tr) / (tb * tb + tg * tg + tr * tr + 1), 0.0), most)
                least = min(
                    least, penalty * _surprise(db - share * tb, dg - share * tg, dr - share * tr, along, across)
                )
            out[y, x] = -0.5 * math.log(least ** (_TAILS + 3) * (2 * math.pi) ** 3 * along * across**2)


def _plausible(odds: Singles, errors: Singles, edge: Bools, before: Bools) -> Bytes:
    """Return 1 on the regions of good odds that are large enough for where they lie, and have an outline."""
    covered = cv2.morphologyEx((odds > 0).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    if not covered.any():
        return cast(Bytes, covered)
    count, labels = cv2.connectedComponents(covered)
    inside = covered > 0
    of_pixel = labels[inside]
    weight, at_edge, old = (np.bincount(of_pixel, each[inside], count) for each in (odds / _MAX_ODDS, edge, before))
    kept = weight > odds.size * np.where(at_edge > 0, _LEAST_AT_EDGE, _LEAST_INSIDE) * np.where(old > 0, 0.5, 1)
    border = inside & ~edge & (cv2.erode(covered, np.ones((3, 3))) == 0)
    usual = np.bincount(of_pixel, errors[inside], count) / np.maximum(np.bincount(of_pixel, minlength=count), 1)
    steps = cv2.morphologyEx(errors, cv2.MORPH_GRADIENT, np.ones((5, 5)))[border]
    sharp = steps > np.minimum(_LEAST_STEP * usual, _CLEAR_STEP)[labels[border]]
    kept &= np.bincount(labels[border], np.where(sharp, 1, -1), count) >= 0
    return cast(Bytes, kept.astype(np.uint8).take(labels))


def _without_holes(covered: Bytes) -> Bytes:
    _, gaps, stats, _ = cv2.connectedComponentsWithStats(1 - covered, connectivity=4)
    filled = stats[:, cv2.CC_STAT_AREA] < _MAX_HOLE * covered.size
    filled[0] = True
    return filled.astype(np.uint8).take(np.asarray(gaps, np.int32))
