"""What a print would look like in this frame if nothing covered it.

The frame is taken to be the picture, through a quadratic map of colours for the printer and the camera, under a smooth
field of light. Both are fitted on coarse cells, which blur and small shifts leave alone, starting from where the
texture agrees.
"""

import math
from dataclasses import dataclass
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bools, Bytes, Floats, Singles

_CELL_PX = 4
_SOFTEN_PX = 0.8  # Both sides are blurred this much, so that the camera's own blur matters less.
_DETAIL_PX = 5  # Texture is what is finer than this,
_WINDOW_PX = 7  # and is compared over squares of this side.
_DARK = 24.0  # Grey levels. Added before a ratio is taken, because noise rules the dark.
_FAINT = 0.012**2  # The variance of a log brightness that is mere noise.
_SHARP = 0.6  # With less of the detail's contrast left, the frame is blurred, and the prediction is blurred to match:
_BLUR_PX, _MAX_BLUR_PX = 1.3, 3.0  # by this much where half is left, and by this at most.
_FITS = 3  # Of colours and light in turn. More change nothing.
_OUTLIER = 8.0  # In medians of the error. A cell that is further off has no say in the fit.
_LEAST_ERROR = 3.0  # Grey levels.
_LIGHT_REACH = 0.035  # Of the print's side. Less follows shadows better, and lets a hand pass for one.
_GAINS = 0.05, 1.1  # The least and the most light that falls on an overlay.
_MAX_CAST = 1.3  # A channel's gain may differ from the mean by this much. More is the ink's doing.


class Face:
    """A model's picture at about `size`, ready for comparing."""

    def __init__(self, picture: Bytes, mask: Bytes | None, size: Floats) -> None:
        width, height = (round(side / _CELL_PX) * _CELL_PX for side in size)
        self.size = width, height
        self.picture = _softened(cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA))
        self.counts = np.ones((height, width), bool) if mask is None else cv2.resize(mask, self.size) > 127
        b, g, r = cv2.split(self.picture / 128 - 1)
        self.terms = np.stack([np.ones_like(b), b, g, r, b * b, g * g, r * r, b * g, g * r, r * b], axis=2)
        self.cell_terms = _cells(self.terms)


@dataclass(frozen=True, slots=True, eq=False)
class Expectation:
    """A print face on. Pictures are (H, W, 3) in grey levels."""

    seen: Singles
    expected: Singles
    steps: Singles  # How much the picture changes within a pixel or so.
    known: Bools  # Where it is in view, and inside the model's mask.
    trusted: Singles  # (H, W), from 0 to 1: what the fit relied on.
    texture: Singles  # (H, W), from -1 where the picture's texture is seen to 1 where it is missing.
    light: Singles  # On the cells.


def expectation(face: Face, seen: Bytes, in_view: Bools, covered: Bools) -> Expectation:
    """Compare a rectified print with its picture. `covered` is where something lay a frame ago."""
    soft, known = _softened(seen), in_view & face.counts
    cells, whole = _cells(soft), _cells(known.astype(np.float32)) > 0.99
    agreeing = np.clip(-2 * _cells(_missing_texture(soft, face.picture, known)[0]), 0, 1)
    prior = whole * np.maximum(agreeing, 0.3 * (1 - _cells(covered.astype(np.float32))))
    weights, shade = whole * (agreeing + 0.01), np.ones_like(cells)
    for _ in range(_FITS):
        colours = _fit_colours(face.cell_terms, np.asarray((cells + _DARK) / shade - _DARK, np.float32), weights)
        flat = np.maximum(face.cell_terms @ colours, 0) + _DARK
        shade = _smooth_ratio(cells + _DARK, flat, weights)
        errors = np.sqrt(cv2.transform((cells + _DARK - shade * flat) ** 2, np.ones((1, 3))))
        limit = _OUTLIER * max(median(errors, weights), _LEAST_ERROR)
        weights = (prior * np.maximum(1 - (errors / limit) ** 2, 0) ** 2).astype(np.float32)
    flat = face.terms @ colours  # Row by row: one large product wakes BLAS's threads, which then spin on every core.
    expected = ((flat + _DARK) * cv2.resize(shade, face.size) - _DARK).clip(0, 255)
    steps = cast(Singles, cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, np.ones((3, 3))))
    texture, contrast = _missing_texture(soft, expected, known)
    if contrast < _SHARP:
        expected = cv2.GaussianBlur(expected, (0, 0), min(_BLUR_PX * math.sqrt(1 / contrast - 1), _MAX_BLUR_PX))
        texture, _ = _missing_texture(soft, expected, known)
    light = _light(cells, _cells(face.picture), weights)
    trusted = cast(Singles, cv2.resize(weights, face.size))
    return Expectation(soft, expected, steps, known, trusted, texture, light)


def median(values: NDArray[Any], weights: NDArray[Any]) -> float:
    """Return the weighted median, or 0 of nothing."""
    order = values.ravel().argsort()
    total = weights.ravel()[order].cumsum()
    return float(values.ravel()[order[np.searchsorted(total, total[-1] / 2)]]) if total[-1] > 0 else 0.0


def _missing_texture(seen: Singles, picture: Singles, known: Bools) -> tuple[Singles, float]:
    """Return where the picture's detail is missing, and the share of its contrast that blur has left elsewhere.

    Detail is taken of the log brightness, which a shadow only shifts.
    """
    actual, wanted = _detail(seen), _detail(picture)
    both, due, there = (cv2.blur(a * b, (_WINDOW_PX,) * 2) for a, b in [(actual, wanted), (wanted,) * 2, (actual,) * 2])
    sparse = np.s_[:: 2 * _CELL_PX, :: 2 * _CELL_PX]
    fit = np.maximum(both[sparse], 0) ** 2 / ((due[sparse] + _FAINT) * (there[sparse] + _FAINT))
    contrast = max(median(both[sparse] / (due[sparse] + _FAINT), fit * known[sparse]), 0.1)
    due = due * contrast**2
    return np.asarray((due - 2 * contrast * both) / (np.maximum(due, there) + _FAINT), np.float32), contrast


def _detail(picture: Singles) -> Singles:
    brightness = cv2.log(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) + _DARK)
    return np.asarray(brightness - cv2.blur(brightness, (_DETAIL_PX,) * 2), np.float32)


def _fit_colours(terms: Singles, cells: Singles, weights: Singles) -> Singles:
    """Return the (10, 3) map by least squares. A ridge keeps it straight where the picture has no colours to tell."""
    weighted = (terms * weights[..., None]).transpose(0, 2, 1)
    ridge = (weights.sum() + 1) * np.diag([1e-6] + [1e-4] * 3 + [1e-3] * 6)
    return np.linalg.solve((weighted @ terms).sum(axis=0) + ridge, (weighted @ cells).sum(axis=0)).astype(np.float32)


def _smooth_ratio(seen: Singles, flat: Singles, weights: Singles) -> Singles:
    """Return the ratio of two pictures near each cell. Far from all weight, it tends to that of a wider region."""
    sigma = _LIGHT_REACH * np.sqrt(weights.size)
    above, below = (each * flat * weights[..., None] for each in (seen, flat))
    ratio = (_total(above) + 1) / (_total(below) + 1)
    slack = 0.02 * below.mean() + 1e-3
    for reach in 3 * sigma, sigma:
        side = (2 * round(1.2 * reach) + 1,) * 2
        near_above, near_below = (cv2.blur(cv2.blur(each, side), side).reshape(each.shape) for each in (above, below))
        ratio = (near_above + slack * ratio) / (near_below + slack)
    return np.asarray(np.maximum(ratio, 0.01), np.float32)


def _light(seen: Singles, picture: Singles, weights: Singles) -> Singles:
    """Return the brightness near each cell, in the colour cast of the whole: a local cast is more often the ink's."""
    there, due = (
        np.asarray(cv2.cvtColor(each, cv2.COLOR_BGR2GRAY), np.float32)[..., None] + 1 for each in (seen, picture)
    )
    pale = (
        weights[..., None] * (np.minimum.reduce(cv2.split(picture))[..., None] + 1) ** 2
    )  # Paper shows the light's colour.
    tint = (_total(seen * pale) + 1) / (_total(picture * pale) + 1)
    brightness = _smooth_ratio(there, due, weights).reshape(*weights.shape, 1)
    tint = np.clip(tint / tint.mean(), 1 / _MAX_CAST, _MAX_CAST)
    return np.asarray(brightness.clip(*_GAINS) * tint, np.float32)


def _total(picture: NDArray[Any]) -> Singles:
    return np.array(cv2.sumElems(picture), np.float32)[: picture.shape[2]]


def _softened(picture: NDArray[Any]) -> Singles:
    return cast(Singles, cv2.GaussianBlur(picture.astype(np.float32), (5, 5), _SOFTEN_PX))


def _cells(values: Singles) -> Singles:
    height, width = values.shape[:2]
    return cast(Singles, cv2.resize(values, (width // _CELL_PX, height // _CELL_PX), interpolation=cv2.INTER_AREA))
