"""From keypoint matches, nearly all of them wrong, to a few affine maps that may be worth aligning.

Each strong match gathers the neighbours that fit its prediction, and a small exhaustive RANSAC runs among them alone.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import bool_, float32, float64, int32

from recognizer.arrays import Floats, Ints, Matrix, Singles, Vector
from recognizer.features.views import Corners
from recognizer.geometry.least_squares import Linear, inverse, product
from recognizer.geometry.rigid import copy
from recognizer.jit import kernel, scratch
from recognizer.tracking.search.matches import MAX_CHANGE, MAX_STRETCH, TABLE_SHAPE, gather, mark_neighbours, slopes_of

_MAX_MATCHES = 224  # The strongest. Below them, a match only helps to refine a hypothesis.
_SEEDS = 40  # Any target that can be found has a right match among this many of the strongest.
_PARTNERS = 7  # The strongest of a seed's neighbours, whose pairs complete an affine map.
_MIN_SUPPORT = 4  # Any three matches fit an affine map. The matches of a hypothesis with more would only seed it again.
STRONG_SUPPORT = 7  # Chance seldom gives so many.
CORNER_ERROR = 2.5  # In pixels of the patch: how far a corner strays from its keypoint.
_PERSPECTIVE_ERROR = 0.04  # Of the distance from the seed: what an affine map misses of a near target.


class Hypothesis(NamedTuple):
    support: int  # The matches that fit it. With one, it has no map or box until it is grown.
    affine: Vector[float64]  # (6,) row by row, from the stored picture to the frame
    box: Vector[float64]  # (4,) round those matches in the picture: left, top, right and bottom
    table: Matrix[float32]  # All the target's matches,
    matches: int  # and their number.


def hypotheses(
    corners: Corners, votes: Ints, keypoints: Singles, *, depth: int, oriented: bool, count: int, effort: int = 1
) -> list[Hypothesis]:
    """Return at most `count` hypotheses, the best supported first; and unless one is strong, one that is to be grown.

    The other arguments are those of `gather`.
    """
    table, rows = np.empty(TABLE_SHAPE, float32), np.empty((count, 11))
    matches, found = propose(corners, votes, keypoints, depth, oriented, effort, table, rows)
    made = [Hypothesis(int(rows[i, 0]), rows[i, 1:7], rows[i, 7:], table, matches) for i in range(found)]
    if oriented and not (made and made[0].support >= STRONG_SUPPORT):
        made.append(Hypothesis(1, rows[0, :0], rows[0, :0], table, matches))
    return made


@kernel
def propose(
    corners: Corners,
    votes: Matrix[int32],
    keypoints: Matrix[float32],
    depth: int,
    oriented: bool,
    effort: int,
    table: Matrix[float32],
    rows: Matrix[float64],
) -> tuple[int, int]:
    """Fill in the table, and rows of support, affine map and box. Return the numbers of matches and of rows."""
    matches = gather(corners, votes, keypoints, depth, table)
    size, found = min(matches, effort * _MAX_MATCHES), 0
    is_near, used, columns, row = (
        scratch(size, bool_),
        scratch(size, bool_),
        scratch(size + 1, int32),
        scratch(11, float64),
    )
    near = scratch(
        (size, 5), float64
    )  # A neighbour's offset from the seed as (u, v) and (x, y), and its tolerance squared.
    u, v, scale, x, y = table[0], table[1], table[2], table[3], table[4]
    for seed in range(min(effort * _SEEDS, size)):
        if used[seed]:
            continue
        mark_neighbours(table, seed, oriented, 1.0, is_near)
        count = 0
        for j in range(size):
            columns[count] = j
            count += is_near[j]
        if count + 1 < _MIN_SUPPORT:
            continue
        for n in range(count):
            j = columns[n]
            near[n, 0], near[n, 1], near[n, 2], near[n, 3] = (
                u[j] - u[seed],
                v[j] - v[seed],
                x[j] - x[seed],
                y[j] - y[seed],
            )
            perspective = _PERSPECTIVE_ERROR * math.sqrt(near[n, 0] ** 2 + near[n, 1] ** 2)
            near[n, 4] = (CORNER_ERROR * max(scale[j], scale[seed]) + perspective) ** 2

        agreeing, back = _best_affine(near, count, slopes_of(table, seed), oriented)
        if agreeing + 1 < _MIN_SUPPORT:
            continue
        a, b, c, d = inverse(back)
        row[0], row[1], row[2], row[3] = agreeing + 1, a, b, x[seed] - a * u[seed] - b * v[seed]
        row[4], row[5], row[6] = c, d, y[seed] - c * u[seed] - d * v[seed]
        left, top, right, bottom = u[seed], v[seed], u[seed], v[seed]
        for n in range(count):
            if _fits(back, near, n):
                j = columns[n]
                left, top, right, bottom = min(left, u[j]), min(top, v[j]), max(right, u[j]), max(bottom, v[j])
                used[j] |= agreeing > _MIN_SUPPORT
        row[7], row[8], row[9], row[10] = left, top, right, bottom
        found = _insert(row, rows, found)
    return matches, found


@kernel
def _insert(row: Floats, rows: Floats, count: int) -> int:
    """Put a row among the first `count`, which are in falling order of their first entries. Return the new count."""
    at = count
    while at > 0 and rows[at - 1, 0] < row[0]:
        if at < len(rows):
            copy(rows[at - 1], rows[at])
        at -= 1
    if at < len(rows):
        copy(row, rows[at])
    return min(count + 1, len(rows))


@kernel
def _best_affine(near: Floats, count: int, own: Linear, oriented: bool) -> tuple[int, Linear]:
    """Return the most neighbours that a map through the seed and two partners fits, and that map, to the picture."""
    most, best = 0, (1.0, 0.0, 0.0, 1.0)
    for p in range(min(count, _PARTNERS)):
        for q in range(p):
            to_picture = near[p, 0], near[q, 0], near[p, 1], near[q, 1]
            back = product(to_picture, inverse((near[p, 2], near[q, 2], near[p, 3], near[q, 3])))
            a, b, c, d = product(back, own)  # The identity, if the seed's own roll and scale were exact.
            area, change = a * d - b * c, (a - 1) ** 2 + b * b + c * c + (d - 1) ** 2
            # The map also holds the tilt, so it may differ from the seed twice as much as another match may.
            if not (
                change * change < 2 * MAX_CHANGE * area if oriented else 0.5 / MAX_STRETCH < area < 2 * MAX_STRETCH
            ):
                continue
            agreeing = 0
            for n in range(count):
                agreeing += _fits(back, near, n)
            if agreeing > most:
                most, best = agreeing, back
    return most, best


@kernel
def _fits(back: Linear, near: Floats, n: int) -> bool:
    miss_u = back[0] * near[n, 2] + back[1] * near[n, 3] - near[n, 0]
    miss_v = back[2] * near[n, 2] + back[3] * near[n, 3] - near[n, 1]
    return bool(miss_u * miss_u + miss_v * miss_v < near[n, 4])
