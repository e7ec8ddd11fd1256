"""From keypoint matches, nearly all of them wrong, to a few rough homographies that are worth aligning.

A match tells its roll and scale as well as its place, so on its own it roughly predicts where the others should be.
Each strong match gathers those that fit its prediction, and a small exhaustive RANSAC runs among them alone.
"""

import math
import os
from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Floats, Ints, Longs
from recognizer.jit import kernel
from recognizer.tracking.homography import refine_homography

E = lambda k, v: float(os.environ.get(k, v))
_MAX_MATCHES = int(E("MM", 200))
_SEEDS = int(E("SEEDS", 30))
_PARTNERS = 7  # The strongest of a seed's neighbours, whose pairs complete an affine map.
_TOLERANCE = 2.5  # In pixels of a keypoint's patch.
_MIN_SUPPORT = int(E("MINS", 4))
_CUTOFFS = np.array([5.0, 8, 8, 6, 4, 4])


@dataclass(frozen=True, slots=True, eq=False)
class KeypointMatches:
    """One row for each keypoint of a target."""

    scores: Ints  # (N,), zero where the keypoint has no match
    reference_xy: Floats  # (N, 2)
    frame_xy: Floats  # (N, 2)
    maps: Floats  # (N, 2, 2), frame from reference around the match
    scales: Floats  # (N,) pixels of the reference to one pixel of the keypoint's patch
    oriented: bool  # Upright ferns do not tell the roll.


@dataclass(frozen=True, slots=True, eq=False)
class Hypothesis:
    support: float
    affine: Floats  # (3, 3), frame from reference
    matches: KeypointMatches

    def homography(self, side: float) -> Floats:
        """Return the affine map, refined to a homography on all matches that come to agree with it."""
        matches = self.matches
        # Errors are measured in the reference, in pixels of each keypoint's patch.
        (a, b), (c, d) = self.affine[:2, :2].tolist()
        metric = np.array([c * c + d * d, -a * c - b * d, a * a + b * b]) / (a * d - b * c) ** 2
        information = metric / matches.scales[:, None] ** 2
        weights = (matches.scores > 0) * 0.3
        return refine_homography(
            self.affine, matches.reference_xy, matches.frame_xy, information, weights, side, _CUTOFFS
        )[0]


def hypotheses(matches: KeypointMatches, count: int) -> list[Hypothesis]:
    """Return at most `count` hypotheses, the best supported first."""
    order = np.argsort(-matches.scores, kind="stable")[: min(_MAX_MATCHES, np.count_nonzero(matches.scores))]
    support, affines = np.zeros(_SEEDS), np.zeros((_SEEDS, 3, 3))
    _grow_seeds(
        order, matches.reference_xy, matches.frame_xy, matches.maps, matches.scales, matches.oriented, support, affines
    )
    best = np.argsort(-support)[:count].tolist()
    return [Hypothesis(support[i], affines[i], matches) for i in best if support[i] >= _MIN_SUPPORT]


@kernel
def _grow_seeds(
    order: Longs,
    reference_xy: Floats,
    frame_xy: Floats,
    maps: Floats,
    scales: Floats,
    oriented: bool,
    support: Floats,
    affines: Floats,
) -> None:
    near = np.empty(
        (len(order), 5)
    )  # A neighbour's offset from the seed in the reference and the frame; its tolerance.
    rows = np.empty(len(order), np.int64)
    used = np.zeros(len(scales), np.bool_)
    for seed in range(min(len(support), len(order))):
        i = order[seed]
        if used[i]:
            continue
        determinant = maps[i, 0, 0] * maps[i, 1, 1] - maps[i, 0, 1] * maps[i, 1, 0]
        b00, b01 = maps[i, 1, 1] / determinant, -maps[i, 0, 1] / determinant
        b10, b11 = -maps[i, 1, 0] / determinant, maps[i, 0, 0] / determinant
        count = 0
        for j in order:
            du, dv = reference_xy[j, 0] - reference_xy[i, 0], reference_xy[j, 1] - reference_xy[i, 1]
            dx, dy = frame_xy[j, 0] - frame_xy[i, 0], frame_xy[j, 1] - frame_xy[i, 1]
            length = du * du + dv * dv
            if length < (3 * max(scales[i], scales[j])) ** 2:  # The same spot at another scale is no new evidence.
                continue
            if oriented:
                miss = (b00 * dx + b01 * dy - du) ** 2 + (b10 * dx + b11 * dy - dv) ** 2
                if miss > 0.75**2 * length:
                    continue
                if _unlike(b00, b01, b10, b11, maps[j, 0, 0], maps[j, 0, 1], maps[j, 1, 0], maps[j, 1, 1]) > 0.9:
                    continue
            elif not 0.2 * length < (dx * dx + dy * dy) / determinant < 5 * length:
                continue
            near[count, 0], near[count, 1], near[count, 2], near[count, 3] = du, dv, dx, dy
            near[count, 4] = (_TOLERANCE * max(scales[i], scales[j]) + 0.04 * math.sqrt(length)) ** 2
            rows[count] = j
            count += 1

        best = 0
        c00 = c01 = c10 = c11 = 0.0
        for p in range(min(count, _PARTNERS)):
            for q in range(p):
                # The map from the frame to the reference that takes both partners home.
                cross = near[p, 2] * near[q, 3] - near[p, 3] * near[q, 2]
                if not (near[p, 0] * near[q, 1] - near[p, 1] * near[q, 0]) * cross > 0:
                    continue
                a00 = (near[p, 0] * near[q, 3] - near[q, 0] * near[p, 3]) / cross
                a01 = (near[q, 0] * near[p, 2] - near[p, 0] * near[q, 2]) / cross
                a10 = (near[p, 1] * near[q, 3] - near[q, 1] * near[p, 3]) / cross
                a11 = (near[q, 1] * near[p, 2] - near[p, 1] * near[q, 2]) / cross
                if (
                    oriented
                    and _unlike(a00, a01, a10, a11, maps[i, 0, 0], maps[i, 0, 1], maps[i, 1, 0], maps[i, 1, 1]) > 1.2
                ):
                    continue
                agreeing = 0
                for n in range(count):
                    agreeing += _fits(a00, a01, a10, a11, near, n)
                if agreeing > best:
                    best, c00, c01, c10, c11 = agreeing, a00, a01, a10, a11
        if best == 0:
            continue
        support[seed] = 1 + best + 0.5 / (seed + 1)  # Of equals, the stronger seed goes first.
        for n in range(count):
            used[rows[n]] |= best >= 5 and _fits(c00, c01, c10, c11, near, n)
        determinant = c00 * c11 - c01 * c10
        affine = affines[seed]
        affine[0, 0], affine[0, 1], affine[1, 0], affine[1, 1] = (
            c11 / determinant,
            -c01 / determinant,
            -c10 / determinant,
            c00 / determinant,
        )
        for row in range(2):
            affine[row, 2] = (
                frame_xy[i, row] - affine[row, 0] * reference_xy[i, 0] - affine[row, 1] * reference_xy[i, 1]
            )
        affine[2, 2] = 1.0


@kernel
def _fits(a00: float, a01: float, a10: float, a11: float, near: Floats, n: int) -> bool:
    miss_u, miss_v = a00 * near[n, 2] + a01 * near[n, 3] - near[n, 0], a10 * near[n, 2] + a11 * near[n, 3] - near[n, 1]
    return bool(miss_u * miss_u + miss_v * miss_v < near[n, 4])


@kernel
def _unlike(a00: float, a01: float, a10: float, a11: float, b00: float, b01: float, b10: float, b11: float) -> float:
    """Return how far the product of two 2 x 2 maps is from the identity: squared, and relative to its size."""
    p00, p01, p10, p11 = a00 * b00 + a01 * b10, a00 * b01 + a01 * b11, a10 * b00 + a11 * b10, a10 * b01 + a11 * b11
    return ((p00 - 1) ** 2 + p01 * p01 + p10 * p10 + (p11 - 1) ** 2) / math.sqrt(abs(p00 * p11 - p01 * p10))
