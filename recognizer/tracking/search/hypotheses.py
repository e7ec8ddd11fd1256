"""From keypoint matches, nearly all of them wrong, to a few rough homographies that are worth aligning.

A match tells its roll and scale as well as its place, so on its own it roughly predicts where the others should be.
Each strong match gathers the neighbours that fit its prediction, and a small exhaustive RANSAC runs among them alone.
"""

import math
from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bools, Floats, Ints, Longs, Singles
from recognizer.geometry.homography import refine_homography
from recognizer.jit import allocating_kernel

# A table of matches has these rows, and a column for each match.
U, V = 0, 1  # The keypoint, in the reference.
SCALE = 2  # Pixels of the reference to one pixel of the keypoint's patch.
X, Y = 3, 4  # Its corner, in the frame.
XU, XV, YU, YV = 5, 6, 7, 8  # How x and y change with u and v around the match.
ROWS = 9

_MAX_MATCHES = 224  # The strongest. Below them, hardly a match is right.
_SEEDS = 40  # Any target that can be found has a right match among this many of the strongest.
_PARTNERS = 7  # The strongest of a seed's neighbours, whose pairs complete an affine map.
_MIN_SUPPORT = 4  # Any three matches fit an affine map.
_STRONG_RANK = 40  # Chance often makes four fit, so they count only if they rank about this high on average.
_RANK_OFFSET = 8  # Ranks are averaged as logarithms. This keeps the very first from outweighing the rest.
_SURE_NEIGHBOURS = 5  # The matches of a hypothesis with this many would only seed it again.
_MATCH_WEIGHT = 0.3  # Against the affine map's stiffness: a corner is less exact than a patch.

# Which matches are a seed's neighbours. Lengths are in the reference.
_MIN_APART = 3  # In pixels of the patches. The same spot at another scale is no new evidence.
_MAX_MISS = 0.56  # Squared, over the distance squared. One match tells little of tilt, so it predicts only roughly.
_MAX_CHANGE = 0.8  # Of roll and scale against the seed's, as |M - I|**4 / det M: about 40 degrees, or nearly twofold.
_MAX_REACH = 3  # Upright ferns tell no roll, so only distances compare: their squares, within this factor.

# Which maps are tried, and which neighbours fit one.
_MAX_MAP_CHANGE = 1.5  # Wider than _MAX_CHANGE, since the map also holds the tilt.
_MAX_AREA_CHANGE = 5  # For upright ferns, which are trained on scales from 0.6 to 1.5.
_CORNER_ERROR = 2.5  # In pixels of the patch: how far a corner strays from its keypoint.
_PERSPECTIVE_ERROR = 0.04  # Of the distance from the seed: what an affine map misses of a near target.
_CUTOFFS = np.array([5.0, 8, 8, 6, 4, 4])  # Wide in the middle, to take in the matches that perspective has moved.

Linear = tuple[float, float, float, float]  # A 2 x 2 matrix, row by row.


@dataclass(frozen=True, slots=True, eq=False)
class KeypointMatches:
    scores: Ints  # (N,), zero where a keypoint has no match
    table: Singles  # (ROWS, N)
    oriented: bool  # Upright ferns do not tell the roll.


@dataclass(frozen=True, slots=True, eq=False)
class Hypothesis:
    support: int  # The matches that fit it.
    affine: Floats  # (3, 3), frame from reference
    box: Floats  # (4,) round those matches in the reference: left, top, right and bottom
    matches: KeypointMatches

    def homography(self, side: float) -> tuple[Floats, Floats]:
        """Return the map refined to a homography, and the (N, 2) keypoints of the matches that come to agree."""
        scores, count = self.matches.scores, np.count_nonzero(self.matches.scores)
        pairs = np.empty((count, 2)), np.empty((count, 2)), np.empty((count, 3)), np.empty(count)
        _pair_up(self.matches.table, scores, self.affine, *pairs)
        refined, errors = refine_homography(self.affine, *pairs, side, _CUTOFFS)
        return refined, pairs[0].compress(errors < _CORNER_ERROR, axis=0)


def hypotheses(matches: KeypointMatches, count: int) -> list[Hypothesis]:
    """Return at most `count` hypotheses, the best supported first."""
    if matches.table.shape != (ROWS, len(matches.scores)):
        raise ValueError(f"expected a table of shape {ROWS, len(matches.scores)}, got {matches.table.shape}")
    strongest = (-matches.scores).argsort()[: min(_MAX_MATCHES, np.count_nonzero(matches.scores))]
    supports, affines, boxes = np.zeros(_SEEDS, np.int64), np.zeros((_SEEDS, 3, 3)), np.zeros((_SEEDS, 4))
    _grow_seeds(matches.table.take(strongest, axis=1), matches.oriented, supports, affines, boxes)
    ranked = (-supports).argsort(kind="stable")[:count].tolist()
    return [Hypothesis(int(supports[i]), affines[i], boxes[i], matches) for i in ranked if supports[i] >= _MIN_SUPPORT]


@allocating_kernel
def _pair_up(
    table: Singles, scores: Ints, affine: Floats, reference_xy: Floats, frame_xy: Floats, information: Floats,
    weights: Floats,
) -> None:  # fmt: skip
    """Lay out the matches for `refine_homography`. Errors count in the reference, in pixels of a keypoint's patch."""
    a, b, c, d = _inverse((affine[0, 0], affine[0, 1], affine[1, 0], affine[1, 1]))
    n = 0
    for match in range(len(scores)):
        if scores[match]:
            for axis in range(2):
                reference_xy[n, axis], frame_xy[n, axis] = table[U + axis, match], table[X + axis, match]
            k = 1 / table[SCALE, match] ** 2
            information[n, 0], information[n, 1] = k * (a * a + c * c), k * (a * b + c * d)
            information[n, 2], weights[n] = k * (b * b + d * d), _MATCH_WEIGHT
            n += 1


@allocating_kernel
def _grow_seeds(table: Singles, oriented: bool, supports: Longs, affines: Floats, boxes: Floats) -> None:
    size = table.shape[1]
    is_near, used = np.empty(size, np.bool_), np.zeros(size, np.bool_)
    columns = np.empty(size + 1, np.int64)
    near = np.empty((size, 5))  # A neighbour's offset from the seed as (u, v) and (x, y), and its tolerance squared.
    for seed in range(min(len(supports), size)):
        if used[seed]:
            continue
        own = float(table[XU, seed]), float(table[XV, seed]), float(table[YU, seed]), float(table[YV, seed])
        _mark_neighbours(table, seed, _inverse(own), oriented, is_near)
        count = 0
        for j in range(size):
            columns[count] = j
            count += is_near[j]
        if count + 1 < _MIN_SUPPORT:
            continue
        for n in range(count):
            j = columns[n]
            near[n, 0], near[n, 1] = table[U, j] - table[U, seed], table[V, j] - table[V, seed]
            near[n, 2], near[n, 3] = table[X, j] - table[X, seed], table[Y, j] - table[Y, seed]
            perspective = _PERSPECTIVE_ERROR * math.sqrt(near[n, 0] ** 2 + near[n, 1] ** 2)
            near[n, 4] = (_CORNER_ERROR * max(table[SCALE, j], table[SCALE, seed]) + perspective) ** 2

        agreeing, back = _best_affine(near, count, own, oriented)
        log_ranks, box = math.log(seed + _RANK_OFFSET), boxes[seed]
        box[0], box[1], box[2], box[3] = table[U, seed], table[V, seed], table[U, seed], table[V, seed]
        for n in range(count):
            if _fits(back, near, n):
                log_ranks += math.log(columns[n] + _RANK_OFFSET)
                u, v = table[U, columns[n]], table[V, columns[n]]
                box[0], box[1], box[2], box[3] = min(box[0], u), min(box[1], v), max(box[2], u), max(box[3], v)
                used[columns[n]] |= agreeing >= _SURE_NEIGHBOURS
        if 1 + agreeing == _MIN_SUPPORT and log_ranks > _MIN_SUPPORT * math.log(_STRONG_RANK + _RANK_OFFSET):
            continue
        supports[seed], affine = 1 + agreeing, affines[seed]
        affine[0, 0], affine[0, 1], affine[1, 0], affine[1, 1] = _inverse(back)
        for row in range(2):
            affine[row, 2] = table[X + row, seed] - affine[row, 0] * table[U, seed] - affine[row, 1] * table[V, seed]
        affine[2, 2] = 1.0


@allocating_kernel
def _mark_neighbours(table: Singles, seed: int, back: Linear, oriented: bool, is_near: Bools) -> None:
    """Mark the matches that lie roughly where the seed predicts, with roughly its roll and scale."""
    a, b, c, d = np.float32(back[0]), np.float32(back[1]), np.float32(back[2]), np.float32(back[3])
    u, v, x, y, scale = table[U], table[V], table[X], table[Y], table[SCALE]
    xu, xv, yu, yv = table[XU], table[XV], table[YU], table[YV]
    u0, v0, x0, y0, scale0, one = u[seed], v[seed], x[seed], y[seed], scale[seed], np.float32(1)
    least, max_reach = np.float32(_MIN_APART**2), np.float32(_MAX_REACH)
    for j in range(len(is_near)):
        du, dv, dx, dy = u[j] - u0, v[j] - v0, x[j] - x0, y[j] - y0
        length, back_u, back_v = du * du + dv * dv, a * dx + b * dy, c * dx + d * dy
        apart = (length > least * scale[j] * scale[j]) & (length > least * scale0 * scale0)
        placed = (back_u - du) * (back_u - du) + (back_v - dv) * (back_v - dv) < np.float32(_MAX_MISS) * length
        p, q, r, s = a * xu[j] + b * yu[j], a * xv[j] + b * yv[j], c * xu[j] + d * yu[j], c * xv[j] + d * yv[j]
        change = (p - one) * (p - one) + q * q + r * r + (s - one) * (s - one)
        alike = change * change < np.float32(_MAX_CHANGE) * (p * s - q * r)
        reach = back_u * back_u + back_v * back_v
        in_reach = (reach < max_reach * length) & (length < max_reach * reach)
        is_near[j] = apart & ((placed & alike) if oriented else in_reach)


@allocating_kernel
def _best_affine(near: Floats, count: int, own: Linear, oriented: bool) -> tuple[int, Linear]:
    """Return the most neighbours that a map through the seed and two partners fits, and that map, to the reference."""
    most, best = 0, (1.0, 0.0, 0.0, 1.0)
    for p in range(min(count, _PARTNERS)):
        for q in range(p):
            to_reference = near[p, 0], near[q, 0], near[p, 1], near[q, 1]
            back = _product(to_reference, _inverse((near[p, 2], near[q, 2], near[p, 3], near[q, 3])))
            a, b, c, d = _product(back, own)  # The identity, if the seed's own roll and scale were exact.
            area = a * d - b * c
            change = (a - 1) ** 2 + b * b + c * c + (d - 1) ** 2
            if not (
                change * change < _MAX_MAP_CHANGE * area if oriented else 1 / _MAX_AREA_CHANGE < area < _MAX_AREA_CHANGE
            ):
                continue
            agreeing = 0
            for n in range(count):
                agreeing += _fits(back, near, n)
            if agreeing > most:
                most, best = agreeing, back
    return most, best


@allocating_kernel
def _fits(back: Linear, near: Floats, n: int) -> bool:
    miss_u = back[0] * near[n, 2] + back[1] * near[n, 3] - near[n, 0]
    miss_v = back[2] * near[n, 2] + back[3] * near[n, 3] - near[n, 1]
    return bool(miss_u * miss_u + miss_v * miss_v < near[n, 4])


@allocating_kernel
def _inverse(m: Linear) -> Linear:
    determinant = m[0] * m[3] - m[1] * m[2]
    return m[3] / determinant, -m[1] / determinant, -m[2] / determinant, m[0] / determinant


@allocating_kernel
def _product(m: Linear, n: Linear) -> Linear:
    return m[0] * n[0] + m[1] * n[2], m[0] * n[1] + m[1] * n[3], m[2] * n[0] + m[3] * n[2], m[2] * n[1] + m[3] * n[3]
