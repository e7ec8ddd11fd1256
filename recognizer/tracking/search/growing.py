"""A hypothesis from a single match, for a print that is too small, near or steep to give several.

The match's own roll and scale start an affine map. Lucas and Kanade's method fits that to a window round the match, and
again to windows of twice the side, for as long as the picture and the frame agree. A wrong match fails in microseconds.
"""

import math

import numpy as np
from numpy import float32, float64, int32

from recognizer.arrays import Matrix, Singles, Vector
from recognizer.features.pyramid import MAX_LEVELS, Pyramid, level_of, sample
from recognizer.geometry.least_squares import Linear, product, solve
from recognizer.geometry.rigid import copy
from recognizer.jit import kernel, scratch, shared_kernel, view
from recognizer.tracking.search.hypotheses import Hypothesis
from recognizer.tracking.search.matches import slopes_of

_SIDE = 16  # Samples along a window: one vector.
_AREA = _SIDE**2
_FIRST_STEP = 1.6  # Between samples, in pixels of the keypoint's patch.
# The correlation of a window's slopes that is needed before each step of its fit, and after the last.
_NEEDED = 0.3, 0.45, 0.55, 0.6
_SURE = 0.62  # Of a wider window. Less lets through many that then fail to align.


def grown(lone: Hypothesis, seeds: int, picture: Pyramid, frame: Pyramid) -> Hypothesis | None:
    """Return the hypothesis that grows furthest from one of a table's strongest matches, if any does."""
    row = np.empty(10)
    if not grow_best(lone.table, min(seeds, lone.matches), picture, frame, row):
        return None
    return lone._replace(affine=row[:6], box=row[6:])


@kernel
def grow_best(table: Matrix[float32], seeds: int, picture: Pyramid, frame: Pyramid, best: Vector[float64]) -> bool:
    """Fill in an affine map and its box."""
    row, at, most = scratch(len(best), float64), scratch(6, float64), 0.0
    for seed in range(seeds):
        u, v, step = float(table[0, seed]), float(table[1, seed]), _FIRST_STEP * float(table[2, seed])
        a, b, c, d = slopes_of(table, seed)
        at[0], at[1], at[2], at[3], at[4], at[5] = (
            a * step,
            b * step,
            table[3, seed],
            c * step,
            d * step,
            table[4, seed],
        )
        for doubling in range(4):
            agreement, reach = _fit(picture, frame, (u, v, step), at), step * (_SIDE - 1) / 2
            if not agreement > (_SURE if doubling else _NEEDED[-1]):
                break
            for i in 0, 3:
                row[i], row[i + 1], row[i + 2] = (
                    at[i] / step,
                    at[i + 1] / step,
                    at[i + 2] - (at[i] * u + at[i + 1] * v) / step,
                )
                at[i], at[i + 1] = 2 * at[i], 2 * at[i + 1]
            row[6], row[7], row[8], row[9], step = u - reach, v - reach, u + reach, v + reach, 2 * step
            if doubling and doubling + agreement > most:  # The first window is what the ferns have seen already.
                most = doubling + agreement
                copy(row, best)
    return most > 0


@kernel
def _fit(picture: Pyramid, frame: Pyramid, window: tuple[float, float, float], at: Vector[float64]) -> float:
    """Refit the map from a window's samples, about its centre, to the frame. Return the correlation of their slopes."""
    own, seen, planes = scratch((3, _AREA), float32), scratch((3, _AREA), float32), scratch((8, _AREA), float32)
    normal, change, agreement = scratch((6, 6), float64), scratch(6, float64), 0.0
    read_window(picture, (window[2], 0.0, 0.0, window[2]), window[0], window[1], own)
    for turn in range(len(_NEEDED)):
        a, b, c, d = slopes = at[0], at[1], at[3], at[4]
        read_window(frame, slopes, at[2], at[5], seen)
        agreement, gain = correlate_slopes(own, seen, planes)
        if turn == len(_NEEDED) - 1 or not agreement > _NEEDED[turn]:
            break
        _linearise(own[0], seen[0], float32(gain), planes)
        for i in range(6):
            change[i] = _dot(planes[i], planes[6])
            for j in range(i + 1):
                normal[i, j] = _dot(planes[i], planes[j]) * (1.02 if i == j else 1.0)  # An edge leaves some of it open.
        solve(normal, change)
        at[2], at[5] = at[2] + a * change[2] + b * change[5], at[5] + c * change[2] + d * change[5]
        at[0], at[1], at[3], at[4] = product(slopes, (1 + change[0], change[1], change[3], 1 + change[4]))
    return agreement


@shared_kernel
def read_window(source: Pyramid, slopes: Linear, x: float, y: float, out: Matrix[float32]) -> None:
    """Fill in a window's samples, and whether each counts, from the level that is as coarse as they are."""
    a, b, c, d = slopes
    level = (
        int(min(math.log2(max(1.5 * abs(a * d - b * c), 1.0)) / 2, MAX_LEVELS - 1)) if a + b + c + d < math.inf else 0
    )
    xs, ys, zoom = out[0], out[1], 1 / (1 << level)
    for k in range(_AREA):
        s, t = _offsets(k)
        xs[k] = float32(x * zoom) + float32(a * zoom) * s + float32(b * zoom) * t
        ys[k] = float32(y * zoom) + float32(c * zoom) * s + float32(d * zoom) * t
    sample(level_of(source, level), xs, ys, view(out, 2 * _AREA, _AREA, int32))


@shared_kernel
def correlate_slopes(own: Matrix[float32], seen: Matrix[float32], planes: Matrix[float32]) -> tuple[float, float]:
    """Return the correlation of two windows' slopes, which shade disturbs little, and the gain from seen to own.

    Slopes are taken between four samples. Planes 0 and 1 get the own ones, 2 and 5 the seen, and 7 where they count.
    """
    known, shown, both, counts, one, zero = own[1], seen[1], planes[6], planes[7], float32(1), float32(0)
    for k in range(_AREA):
        both[k] = one if (known[k] > one) & (shown[k] > zero) else zero
    for k in range(_AREA - _SIDE - 1):
        counts[k] = (
            both[k] * both[k + 1] * both[k + _SIDE] * both[k + _SIDE + 1] * (one if (k + 1) & (_SIDE - 1) else zero)
        )
    for values, along_x, along_y in (own[0], planes[0], planes[1]), (seen[0], planes[2], planes[5]):
        for k in range(_AREA - _SIDE - 1):
            p, q, r, s = values[k], values[k + 1], values[k + _SIDE], values[k + _SIDE + 1]
            along_x[k], along_y[k] = counts[k] * (q - p + s - r), counts[k] * (r - p + s - q)
    energy = _dot(planes[0], planes[0]) + _dot(planes[1], planes[1]) + 1
    seen_energy = _dot(planes[2], planes[2]) + _dot(planes[5], planes[5]) + 1
    agreement = (_dot(planes[0], planes[2]) + _dot(planes[1], planes[5])) / math.sqrt(energy * seen_energy)
    return agreement if _dot(counts, counts) > _AREA / 5 else 0.0, math.sqrt(energy / seen_energy)


@kernel
def _linearise(own: Vector[float32], seen: Vector[float32], gain: float32, planes: Singles) -> None:
    """Turn the slopes into how the samples change with the map's six parameters, and fill in what the samples lack."""
    lack, counts = planes[6], planes[7]
    for k in range(_AREA - _SIDE - 1):
        lack[k] = own[k] + own[k + 1] + own[k + _SIDE] + own[k + _SIDE + 1]
        lack[k] -= gain * (seen[k] + seen[k + 1] + seen[k + _SIDE] + seen[k + _SIDE + 1])
    mean = float32(_dot(lack, counts) / _dot(counts, counts))
    for k in range(_AREA):
        lack[k] = counts[k] * (lack[k] - mean)
    for axis in 1, 0:
        slope, own_slope, by_s, by_t = planes[3 * axis + 2], planes[axis], planes[3 * axis], planes[3 * axis + 1]
        for k in range(_AREA):
            slope[k] = own_slope[k] + gain * slope[k]
        for k in range(_AREA):
            s, t = _offsets(k)
            by_s[k], by_t[k] = slope[k] * (s + float32(0.5)), slope[k] * (t + float32(0.5))


@kernel
def _offsets(k: int) -> tuple[float32, float32]:
    middle = float32((_SIDE - 1) / 2)
    return float32(int32(k) & (_SIDE - 1)) - middle, float32(int32(k) >> 4) - middle


@kernel
def _dot(a: Vector[float32], b: Vector[float32]) -> float:
    total = float32(0)
    for k in range(_AREA):
        total += a[k] * b[k]
    return float(total)
