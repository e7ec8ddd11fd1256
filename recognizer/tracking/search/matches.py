"""Matches between keypoints and corners, as a table with a column for each. Its rows are:

    u, v            the keypoint, in the stored picture
    scale           pixels of that picture to one pixel of the keypoint's patch
    x, y            its corner, in the frame
    xu, xv, yu, yv  how x and y change with u and v around the match

So a match tells its roll and scale as well as its place, and on its own roughly predicts where the others should be.
"""

import math

import numpy as np
from numpy import bool_, float32, int32

from recognizer.arrays import Matrix, Vector
from recognizer.features.pattern import ANGLES
from recognizer.features.views import Corners
from recognizer.geometry.least_squares import Linear, inverse
from recognizer.jit import kernel, scratch

TABLE_SHAPE = 9, 512  # Below the strongest so many, no match is right.
_TURNS = np.exp(2j * math.pi * np.arange(256) / 256).astype(np.complex64).view(float32).reshape(-1, 2)

# Which matches are a seed's neighbours. Lengths are in the picture.
_MIN_APART = 3  # In pixels of the patches. The same spot at another scale is no new evidence.
_MAX_MISS = 0.56  # Squared, over the distance squared. One match tells little of tilt, so it predicts only roughly.
MAX_CHANGE = 0.8  # Of roll and scale against the seed's, as |M - I|**4 / det M: about 40 degrees, or nearly twofold.
MAX_STRETCH = 3  # Upright ferns tell no roll, so only distances compare: their squares, within this factor.


@kernel
def gather(
    corners: Corners, votes: Matrix[int32], keypoints: Matrix[float32], depth: int, table: Matrix[float32]
) -> int:
    """Fill in each keypoint's `depth` best corners, the strongest first, and return how many matches there are.

    `votes` has a keypoint and a score for each corner, and `keypoints` has rows of u, v, scale and angle.
    """
    kept, scores, top = scratch(depth * len(keypoints), int32), scratch(depth * len(keypoints), int32), 1
    for corner in range(len(votes)):
        if corners.live[corner]:
            weakest = first = votes[corner, 0] * depth
            for other in range(first + 1, first + depth):
                weakest = other if scores[other] < scores[weakest] else weakest
            if votes[corner, 1] > scores[weakest]:
                kept[weakest], scores[weakest], top = corner, votes[corner, 1], max(top, votes[corner, 1])
    ranks, per_score = scratch(257, int32), 255 / top  # A counting sort.
    for score in scores:
        ranks[256 - int(score * per_score)] += score > 0
    for rank in range(256):
        ranks[rank + 1] += ranks[rank]
    for k in range(len(scores)):
        if scores[k] > 0:
            rank = 255 - int(scores[k] * per_score)
            if ranks[rank] < table.shape[1]:
                write_match(corners, kept[k], keypoints[k // depth], table, ranks[rank])
            ranks[rank] += 1
    return min(int(ranks[255]), table.shape[1])


@kernel
def write_match(corners: Corners, corner: int, keypoint: Vector[float32], table: Matrix[float32], column: int) -> None:
    frame, turns = corners.frames[corner], corners.angles[corner] / ANGLES - keypoint[3] / (2 * math.pi)
    at = math.floor(turns * len(_TURNS) + 0.5) & (len(_TURNS) - 1)
    cos, sin = _TURNS[at, 0] / keypoint[2], _TURNS[at, 1] / keypoint[2]
    table[0, column], table[1, column], table[2, column] = keypoint[0], keypoint[1], keypoint[2]
    for axis in range(2):
        a, b = frame[2 + 2 * axis], frame[3 + 2 * axis]
        table[3 + axis, column] = frame[axis]
        table[5 + 2 * axis, column], table[6 + 2 * axis, column] = a * cos + b * sin, b * cos - a * sin


@kernel
def slopes_of(table: Matrix[float32], match: int) -> Linear:
    return float(table[5, match]), float(table[6, match]), float(table[7, match]), float(table[8, match])


@kernel
def mark_neighbours(table: Matrix[float32], seed: int, oriented: bool, slack: float, is_near: Vector[bool_]) -> None:
    """Mark the matches that lie roughly where a seed predicts, with roughly its roll and scale."""
    back = inverse(slopes_of(table, seed))
    a, b, c, d = float32(back[0]), float32(back[1]), float32(back[2]), float32(back[3])
    u, v, scale, x, y, xu, xv, yu, yv = (
        table[0],
        table[1],
        table[2],
        table[3],
        table[4],
        table[5],
        table[6],
        table[7],
        table[8],
    )
    u0, v0, x0, y0, scale0, one = u[seed], v[seed], x[seed], y[seed], scale[seed], float32(1)
    least, stretch, max_miss, max_change = (
        float32(_MIN_APART**2),
        float32(MAX_STRETCH),
        float32(slack * _MAX_MISS),
        float32(slack * MAX_CHANGE),
    )
    for j in range(len(is_near)):
        du, dv, dx, dy = u[j] - u0, v[j] - v0, x[j] - x0, y[j] - y0
        length, back_u, back_v = du * du + dv * dv, a * dx + b * dy, c * dx + d * dy
        apart = (length > least * scale[j] * scale[j]) & (length > least * scale0 * scale0)
        placed = (back_u - du) * (back_u - du) + (back_v - dv) * (back_v - dv) < max_miss * length
        p, q, r, s = a * xu[j] + b * yu[j], a * xv[j] + b * yv[j], c * xu[j] + d * yu[j], c * xv[j] + d * yv[j]
        change = (p - one) * (p - one) + q * q + r * r + (s - one) * (s - one)
        alike = change * change < max_change * (p * s - q * r)
        reach = back_u * back_u + back_v * back_v
        in_reach = (reach < stretch * length) & (length < stretch * reach)
        is_near[j] = apart & ((placed & alike) if oriented else in_reach)
