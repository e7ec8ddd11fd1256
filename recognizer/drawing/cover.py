"""Telling what lies in front of a print from the print's own noise, blur, shadows and glare.

Each pixel gets the log odds that it is cover: from how unlikely its colour is for the print, how usual that colour is
for what has covered it so far, and whether the picture's texture is there. Regions of good odds count if they come in
from the edge, as a hand does, or are large.
"""

import math
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Ints, Singles
from recognizer.drawing.appearance import Expectation, median
from recognizer.jit import kernel

_LEAST_NOISE = 2.5, 1.5  # Grey levels, of brightness and of colour.
_SHIFT_PX = 0.7  # The print may be off by this much, which at an edge of the picture is a large difference.
_TAILS = 8.0  # The degrees of freedom of Student's t. Fewer forgive more.
_SHADOW, _SHADOW_COST = 0.5, 2.5  # The least share of the light that a shadow leaves, and the log odds against one.
_GLARE, _GLARE_COST = 0.35, 4.0  # The same for a sheen, which mixes in white.
_BIN = 8  # Grey levels to a bin of the cover's colours.
_STRANGE = 0.1  # The share of cover that has a colour not seen so far.
_FORGETTING = 0.7  # What is left of the cover's colours after each frame.
_MAX_ODDS = 3.0  # No pixel outweighs more than a few neighbours.
_TEXTURE_ODDS = 4.0
_POOL_PX = 1.5
_HOLD_ODDS = 0.5  # In favour of what a pixel was a frame ago, against flicker.
_RIM_PX = 2  # So near the print's edge, the background mixes in.
_LEAST_AT_EDGE, _LEAST_INSIDE = 0.002, 0.01  # Of the print's area, in pixels of the best odds.
_MAX_HOLE = 0.004


class Cover:
    """What lies in front of one print."""

    def __init__(self) -> None:
        self._covered = np.zeros((1, 1), np.uint8)
        self._colours = np.zeros((256 // _BIN,) * 3, np.float32)  # How many pixels of cover had each.

    def covered_at(self, size: tuple[int, ...]) -> Bools:
        """Return what was covered in the last frame, at a (width, height)."""
        return cv2.resize(self._covered, size, interpolation=cv2.INTER_NEAREST) > 0

    def update(self, face: Expectation) -> Singles:
        """Return how much of the print is seen at each pixel, from 0 to 1."""
        before = self.covered_at(face.known.shape[::-1])
        inner = cv2.erode(face.known.astype(np.uint8), np.ones((2 * _RIM_PX + 1,) * 2), borderValue=0)
        edge = cv2.erode(inner, np.ones((5, 5)), borderValue=0) == 0
        as_print = _print_likelihood(face)
        bins = _bins(face.seen)
        others = _TEXTURE_ODDS * np.minimum(face.texture, 0.5) + _HOLD_ODDS * (2 * before - np.float32(1))

        def regions(colours: Singles) -> Bytes:
            odds = np.clip(_cover_likelihood(colours)[bins] - as_print, -_MAX_ODDS, _MAX_ODDS) + others
            pooled = cv2.GaussianBlur(odds * inner, (0, 0), _POOL_PX)
            return _plausible(cast(Singles, pooled), edge, before)

        # Only what stands out with no help from its colour teaches the colours, or a mistake would feed itself.
        core = cv2.erode(regions(np.zeros_like(self._colours)), np.ones((3, 3)))
        counts = np.bincount(bins[(core > 0) & (inner > 0)], minlength=self._colours.size).reshape(self._colours.shape)
        self._colours = (_FORGETTING * self._colours + counts).astype(np.float32)
        self._covered = regions(self._colours)
        return np.asarray(1 - cv2.GaussianBlur(self._covered.astype(np.float32), (5, 5), 0.9), np.float32)


def _bins(picture: Singles) -> Ints:
    steps = 256 // _BIN
    return np.asarray(cv2.transform(np.floor(picture / _BIN), np.array([[steps**2, steps, 1.0]])), np.int32)


def _cover_likelihood(counts: Singles) -> Singles:
    """Return the log density of each bin's colour among the cover's."""
    for axis in range(3):
        counts = np.asarray((2 * counts + np.roll(counts, 1, axis) + np.roll(counts, -1, axis)) / 4, np.float32)
    density = (1 - _STRANGE) * counts / (counts.sum() + 100) / _BIN**3 + _STRANGE / 128**3
    return np.asarray(np.log(density), np.float32).ravel()


def _print_likelihood(face: Expectation) -> Singles:
    """Return the log density of each pixel's colour, were it the print's. Trusted pixels tell the noise."""
    sparse = np.s_[2::6, 2::6]
    error = face.seen[sparse] - face.expected[sparse]
    brightness = error.mean(axis=2)
    colour = np.linalg.norm(error - brightness[..., None], axis=2) / math.sqrt(2)
    noise = [1.2 * median(np.abs(each), face.trusted[sparse]) for each in (math.sqrt(3) * brightness, colour)]
    steps = cv2.morphologyEx(face.expected, cv2.MORPH_GRADIENT, np.ones((3, 3)))
    likelihood = np.empty(face.known.shape, np.float32)
    _log_densities(face.seen, face.expected, cast(Singles, steps), np.hypot(noise, _LEAST_NOISE), likelihood)
    return likelihood


@kernel
def _log_density(b: float, g: float, r: float, along: float, across: float) -> float:
    """Return it for an error of (b, g, r), up to a constant, given the variances along the grey axis and across it."""
    grey = (b + g + r) ** 2 / 3
    return -(_TAILS + 3) / 2 * math.log(1 + (grey / along + (b * b + g * g + r * r - grey) / across) / _TAILS)


@kernel
def _log_densities(seen: Singles, expected: Singles, steps: Singles, noise: Floats, out: Singles) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            b, g, r = expected[y, x, 0], expected[y, x, 1], expected[y, x, 2]
            db, dg, dr = seen[y, x, 0] - b, seen[y, x, 1] - g, seen[y, x, 2] - r
            step = (steps[y, x, 0] ** 2 + steps[y, x, 1] ** 2 + steps[y, x, 2] ** 2) * (_SHIFT_PX / 2) ** 2
            along, across = noise[0] ** 2 + step, noise[1] ** 2 + 0.05 * step
            best = _log_density(db, dg, dr, along, across)
            if best < -_SHADOW_COST:
                if db + dg + dr < 0:  # Towards black, or towards white.
                    tb, tg, tr, most, cost = -b, -g, -r, 1 - _SHADOW, _SHADOW_COST
                else:
                    tb, tg, tr, most, cost = 255 - b, 255 - g, 255 - r, _GLARE, _GLARE_COST
                share = min(max((db * tb + dg * tg + dr * tr) / (tb * tb + tg * tg + tr * tr + 1), 0.0), most)
                best = max(best, _log_density(db - share * tb, dg - share * tg, dr - share * tr, along, across) - cost)
            out[y, x] = best - 0.5 * math.log((2 * math.pi) ** 3 * along * across**2)


def _plausible(odds: Singles, edge: Bools, before: Bools) -> Bytes:
    """Return 1 on the regions of good odds that are large enough for where they lie, with their small holes filled."""
    covered = cv2.morphologyEx((odds > 0).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    if not covered.any():
        return cast(Bytes, covered)
    count, labels = cv2.connectedComponents(covered)
    inside = covered > 0
    of_pixel = labels[inside]
    weight, at_edge, old = (np.bincount(of_pixel, each[inside], count) for each in (odds / _MAX_ODDS, edge, before))
    kept = weight > odds.size * np.where(at_edge > 0, _LEAST_AT_EDGE, _LEAST_INSIDE) * np.where(old > 0, 0.5, 1)
    _, gaps, stats, _ = cv2.connectedComponentsWithStats((~kept).astype(np.uint8)[labels], connectivity=4)
    filled = stats[:, cv2.CC_STAT_AREA] < _MAX_HOLE * odds.size
    filled[0] = True
    return cast(Bytes, filled.astype(np.uint8)[gaps])
