"""Telling which few of a collection's targets a frame may show, and matching its corners to those, without ferns.

The index gives each corner its few nearest keypoints among all targets, and a target scores by those of its matches
that agree with one another. The best few are then matched in full, and are listed if an affine map fits more of these
matches than chance would give it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Ints, Longs, Singles
from recognizer.features.describe import Described
from recognizer.features.pattern import ANGLES
from recognizer.jit import allocating_kernel
from recognizer.targets.codes import WORDS, Bits, Codes, answers_of, coded_pattern
from recognizer.targets.collection import Collection
from recognizer.targets.index import TABLES, nearest_of_all
from recognizer.tracking.search.hypotheses import KeypointMatches, hypotheses

# Looking corners up. Distances are in answers that differ.
_NEIGHBOURS = 6  # Of a corner. Look-alikes share these out among them.
_FAR = 24  # Hardly any right match is this far off.
_FIRST_TABLES = 12  # These find a target in plain view. All are asked once the first looks at a frame were not enough.

# Scoring targets.
_VOTE = 4  # What a match weighs beyond its lead over the corner's last neighbour,
_MAX_LEAD = 6  # which counts up to here, so that no one match makes a target.
_SEEDS = 10  # Of a target's heaviest matches, each gathers those that agree with it.
_CLEAR_SCORE = 24  # Chance seldom gives this among a thousand targets.
_FIRST_GUESSES, _LATER_GUESSES = 1, 6  # The best so many are matched in full even with less.
_SPARE = 2  # Matched beyond those asked for, because the full matches rank them better.
_SLACK = 12  # A full match may be this much further than half-way to the corner's last neighbour.
_MIN_SUPPORT = 7  # Of a hypothesis. With fewer matches, it is not worth unpacking the target.

# Which matches agree with a seed. Lengths are in the stored picture.
_MIN_APART = 3  # In pixels of the patches. The same spot at another scale is no new evidence.
_MAX_MISS = 0.3  # Squared, over the distance squared.
_MAX_CHANGE = 0.5  # Of roll and scale against the seed's, as |M - I|**4 / det M.

# Comparing targets with each other. The codes of one spot in two pictures are close, so a short search finds them.
_RELATIVES, _TWIN, _TWIN_TABLES = 12, 5, 8
_MIN_SHARED = 45  # A score. Lettering seldom gives unrelated pictures as much.

_TURNS = np.exp(2j * math.pi * np.arange(ANGLES) / ANGLES)


class _Corners(NamedTuple):
    answers: Bits  # (WORDS, N)
    frames: Singles  # (N, 6) x and y, and the (2, 2) map of directions from the corner's patch to the frame
    keypoints: Ints  # (N, _NEIGHBOURS)
    distances: Ints


class Shortlist:
    """The corners of a frame so far, as matches to a collection. It serves one thread at a time.

    It is filled as a Bank is, with corners described by its `pattern`. After each round, `best` gives the targets
    whose hypotheses are worth drawing. Nothing is unpacked for that: only a target that is to be aligned needs its
    `collection.appearance`, and its kin are to be sought among those `resembling` it. It never lists the targets of
    `collection.uncoded`, which need a Bank.

    Corners that are added after a call of `best`, with no `clear` in between, are worked harder.
    """

    def __init__(self, collection: Collection) -> None:
        self.pattern = coded_pattern()
        self._index = collection.code_index
        self._owners = np.repeat(np.arange(len(collection), dtype=np.uint16), np.diff(self._index.codes.bounds))
        self.clear()

    def clear(self) -> None:
        neighbours = np.empty((0, _NEIGHBOURS), np.int32)
        self._corners = _Corners(np.empty((WORDS, 0), np.uint64), np.empty((0, 6), np.float32), neighbours, neighbours)
        self._asked = False
        self._guesses = _FIRST_GUESSES

    def add(self, corners: Described, frame_xy: Floats, frame_from_look: Floats) -> None:
        """Look up the corners of one look, which lie at `frame_xy`. `frame_from_look` is (2, 2)."""
        if frame_xy.shape != corners.xy.shape or frame_from_look.shape != (2, 2):
            raise ValueError(f"expected {corners.xy.shape} and (2, 2), got {frame_xy.shape}, {frame_from_look.shape}")
        answers = answers_of(corners.leaves)
        keypoints, distances = self._index.nearest(answers, _NEIGHBOURS, _FAR, TABLES if self._asked else _FIRST_TABLES)
        frames = np.column_stack([frame_xy, _turned(frame_from_look)[corners.angles]]).astype(np.float32)
        self._guesses = _LATER_GUESSES if self._asked else _FIRST_GUESSES
        old = self._corners
        self._corners = _Corners(
            np.hstack([old.answers, answers]),
            np.vstack([old.frames, frames]),
            np.vstack([old.keypoints, keypoints]),
            np.vstack([old.distances, distances]),
        )

    def drop(self, claims: Callable[[Floats], Bools]) -> None:
        """Forget the corners that a place has explained."""
        answers, frames, keypoints, distances = self._corners
        free = ~claims(frames[:, :2].astype(np.float64))
        self._corners = _Corners(answers[:, free], frames[free], keypoints[free], distances[free])
        self._guesses -= 1  # One of them has paid off.

    def best(self, count: int) -> list[tuple[int, KeypointMatches]]:
        """Return at most `count` targets, by their place in the collection, with their matches, the best first."""
        scores, self._asked = self._scores(self._corners, _FAR), True
        ranked = []
        for rank, target in enumerate(np.argsort(-scores, kind="stable")[: count + _SPARE].tolist()):
            if scores[target] >= (1 if rank < self._guesses else _CLEAR_SCORE):
                matches = self.matches(target)
                support = max((hypothesis.support for hypothesis in hypotheses(matches, 1)), default=0)
                if support >= _MIN_SUPPORT:
                    ranked.append((support, target, matches))
        ranked.sort(key=lambda entry: -entry[0])
        return [(target, matches) for _, target, matches in ranked[:count]]

    def matches(self, target: int) -> KeypointMatches:
        """Return each corner's match in one target, whatever others it is like. So each copy has its own matches."""
        codes, corners = self._index.codes.of_target(target), self._corners
        keypoints, distances = nearest_of_all(codes, corners.answers)
        scores = corners.distances[:, -1] + 2 * (_SLACK - distances)
        kept = np.flatnonzero(scores > 0)
        table = _table(codes.places, keypoints[kept], corners.frames, kept)
        return KeypointMatches(scores[kept].astype(np.int32), table, oriented=True)

    def resembling(self, target: int, count: int) -> list[int]:
        """Return at most `count` other targets that share a part of its picture, those that share most first."""
        return self.sharing(self._index.codes.of_target(target), count, but=target)

    def sharing(self, codes: Codes, count: int, but: int = -1) -> list[int]:
        """Likewise for the codes of any one picture."""
        if len(self._owners) == 0:
            return []
        answers = codes.bits[:, 0].T
        keypoints, distances = self._index.nearest(answers, _RELATIVES, _TWIN, _TWIN_TABLES)
        distances[self._owners[keypoints] == but] = _TWIN
        scores = self._scores(_Corners(answers, _frames_of(codes), keypoints, distances), _TWIN)
        return [other for other in np.argsort(-scores, kind="stable")[:count].tolist() if scores[other] >= _MIN_SHARED]

    def _scores(self, corners: _Corners, within: int) -> Ints:
        codes = self._index.codes
        found = np.flatnonzero(corners.distances < within)
        leads = (corners.distances[:, -1:] - corners.distances).take(found)
        weights = (_VOTE + np.minimum(leads, _MAX_LEAD)).astype(np.uint8)
        heaviest = np.argsort(~weights, kind="stable")
        owners = self._owners[corners.keypoints.take(found[heaviest])]
        order = heaviest[np.argsort(owners, kind="stable")]
        keypoints, corner = corners.keypoints.take(found[order]), found[order] // corners.keypoints.shape[1]
        scores = np.zeros(len(codes.bounds) - 1, np.int32)
        ends = np.cumsum(np.bincount(owners, minlength=len(scores)))
        table = _table(codes.places, keypoints, corners.frames, corner)
        _agreement(table, keypoints, corner, weights[order], ends, scores)
        return scores


def matches_between(sought: Codes, shown: Codes) -> KeypointMatches:
    """Return the matches of one target in the stored picture of another."""
    keypoints, distances = nearest_of_all(sought, shown.bits[:, 0].T)
    table = _table(sought.places, keypoints, _frames_of(shown), np.arange(len(keypoints)))
    return KeypointMatches(np.maximum(_FAR - distances, 0), table, oriented=True)


def _frames_of(codes: Codes) -> Singles:
    """Return keypoints as the corners of a frame that shows their picture."""
    u, v, scale, angle = codes.places.T
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.column_stack([u, v, cos, -sin, sin, cos])


def _turned(frame_from_look: Floats) -> Floats:
    """Return the (ANGLES, 4) maps of directions from a patch at each angle to the frame."""
    turns = np.array([[_TURNS.real, -_TURNS.imag], [_TURNS.imag, _TURNS.real]]).transpose(2, 0, 1)
    return np.reshape(frame_from_look @ turns, (ANGLES, 4))


def _table(places: Singles, keypoints: Ints, frames: Singles, corners: Longs) -> Singles:
    """Return the table of matches between these keypoints and these corners."""
    (u, v, scale, angle), (x, y, a, b, c, d) = places.take(keypoints, axis=0).T, frames.take(corners, axis=0).T
    cos, sin = np.cos(angle) / scale, np.sin(angle) / scale
    return np.array([u, v, scale, x, y, a * cos - b * sin, a * sin + b * cos, c * cos - d * sin, c * sin + d * cos])


@allocating_kernel
def _agreement(table: Singles, keypoints: Ints, corners: Longs, weights: Bytes, ends: Longs, scores: Ints) -> None:
    """Score each target by the greatest weight of matches that agree with one. No keypoint or corner counts twice."""
    u, v, scale, x, y = table[0], table[1], table[2], table[3], table[4]
    xu, xv, yu, yv = table[5], table[6], table[7], table[8]
    agreeing, first = np.empty(len(weights), np.int64), 0
    for target in range(len(ends)):
        for seed in range(first, min(first + _SEEDS, ends[target] - 1)):
            area = xu[seed] * yv[seed] - xv[seed] * yu[seed]
            a, b, c, d = yv[seed] / area, -xv[seed] / area, -yu[seed] / area, xu[seed] / area
            count, total = 0, np.int64(weights[seed])
            for j in range(first, ends[target]):
                du, dv, dx, dy = u[j] - u[seed], v[j] - v[seed], x[j] - x[seed], y[j] - y[seed]
                length, miss_u, miss_v = du * du + dv * dv, a * dx + b * dy - du, c * dx + d * dy - dv
                if miss_u * miss_u + miss_v * miss_v >= _MAX_MISS * length:
                    continue
                p, q, r, s = a * xu[j] + b * yu[j], a * xv[j] + b * yv[j], c * xu[j] + d * yu[j], c * xv[j] + d * yv[j]
                change = (p - 1) ** 2 + q * q + r * r + (s - 1) ** 2
                fresh = change * change < _MAX_CHANGE * (p * s - q * r)
                fresh &= length > (_MIN_APART * max(scale[j], scale[seed])) ** 2
                for n in range(count if fresh else 0):
                    fresh &= (keypoints[agreeing[n]] != keypoints[j]) & (corners[agreeing[n]] != corners[j])
                if fresh:
                    agreeing[count] = j
                    count, total = count + 1, total + weights[j]
            scores[target] = max(scores[target], total)
        first = ends[target]
