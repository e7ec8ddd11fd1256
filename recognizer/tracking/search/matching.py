"""Matching a frame's corners to the keypoints of every target at once."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Ints, Singles
from recognizer.features.describe import Described
from recognizer.features.pattern import ANGLES
from recognizer.ferns.store import merge
from recognizer.jit import allocating_kernel
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.search.hypotheses import ROWS, KeypointMatches

_MAX_BANK_CLASSES = 8192  # The scores of this many classes fit the first-level cache.
_SMALL_SIDE = 140  # Pixels. A larger target is large enough to be found a level further up.
_TURNS = np.exp(2j * math.pi * np.arange(ANGLES) / ANGLES).view(np.float64).reshape(-1, 2)  # Cosines and sines.


@dataclass(frozen=True, slots=True, eq=False)
class _Poll:
    """The votes on the corners of one look."""

    best: Ints  # (targets, N): each target's best keypoint for each corner,
    scores: Ints  # and its score.
    angles: Bytes
    frame_xy: Floats
    frame_from_look: Floats


class Bank:
    """Targets that ask the same tests, in one sparse index, and their votes on the frame's corners so far.

    Each target gets its own best keypoint for a corner, so loading more targets changes nothing for the others.
    """

    def __init__(self, references: Sequence[Reference], small_only: bool) -> None:
        self.references = references
        self.pattern = references[0].model.pattern
        voters = [(reference, _voters(reference, small_only)) for reference in references]
        self._store = merge([reference.model.store.only(chosen) for reference, chosen in voters])
        self._bounds = np.cumsum([0, *(np.count_nonzero(chosen) for _, chosen in voters)])
        self._keypoints = [_keypoints(reference, chosen) for reference, chosen in voters]
        self._polls: list[_Poll] = []

    def clear(self) -> None:
        self._polls = []

    def add(self, corners: Described, frame_xy: Floats, frame_from_look: Floats) -> None:
        """Classify the corners of one look, which lie at `frame_xy`. `frame_from_look` is (2, 2)."""
        if frame_xy.shape != corners.xy.shape or frame_from_look.shape != (2, 2):
            raise ValueError(f"expected {corners.xy.shape} and (2, 2), got {frame_xy.shape}, {frame_from_look.shape}")
        best, scores = self._store.best_in_groups(corners.leaves, self._bounds)
        self._polls.append(_Poll(best, scores, corners.angles, frame_xy, frame_from_look))

    def drop(self, claims: Callable[[Floats], Bools]) -> None:
        """Forget the corners that a place has explained."""
        for poll in self._polls:
            poll.scores[:, claims(poll.frame_xy)] = 0

    def proposals(self, wanted: Callable[[Reference], bool], depth: int) -> Iterator[tuple[Reference, KeypointMatches]]:
        """Yield each target that is wanted, with its matches."""
        return ((each, self._matches(target, depth)) for target, each in enumerate(self.references) if wanted(each))

    def _matches(self, target: int, depth: int) -> KeypointMatches:
        """Return the `depth` best corners of each of a target's keypoints. Several let each copy have its own."""
        keypoints = self._keypoints[target]
        scores, table = np.zeros(depth * len(keypoints), np.int32), np.zeros((ROWS, depth * len(keypoints)), np.float32)
        for poll in self._polls:
            places = poll.angles, _TURNS, poll.frame_xy, poll.frame_from_look
            _keep_best(poll.best[target], poll.scores[target], *places, keypoints, scores, table)
        return KeypointMatches(scores, table, oriented=not self.pattern.upright)


def banks_of(references: Sequence[Reference], *, small_only: bool = False) -> list[Bank]:
    """Return as few banks as hold the targets. Those of one pattern follow each other."""
    groups: dict[bytes, list[list[Reference]]] = {}
    for reference in references:
        alike = groups.setdefault(reference.model.pattern.key, [[]])
        if alike[-1] and sum(len(r.model.keypoints) for r in (*alike[-1], reference)) > _MAX_BANK_CLASSES:
            alike.append([])
        alike[-1].append(reference)
    return [Bank(group, small_only) for alike in groups.values() for group in alike]


def _voters(reference: Reference, small_only: bool) -> Bools:
    """Return which keypoints vote: all, or those learned with the target small, if it has such."""
    sides = reference.side / reference.model.reference_keypoints().scales
    small: Bools = sides < _SMALL_SIDE
    return small if small_only and small.any() else np.ones_like(small)


def _keypoints(reference: Reference, chosen: Bools) -> Floats:
    """Return (N, 5) rows of u, v, scale, and the complex factor that takes a direction to the keypoint's patch."""
    keypoints = reference.model.reference_keypoints()
    to_patch = np.exp(-1j * keypoints.angles.astype(float)) / keypoints.scales
    return np.column_stack([keypoints.xy, keypoints.scales, to_patch.real, to_patch.imag])[chosen]


@allocating_kernel
def _keep_best(
    best: Ints, scores: Ints, angles: Bytes, turns: Floats, xy: Floats, look: Floats, keypoints: Floats,
    kept_scores: Ints, table: Singles,
) -> None:  # fmt: skip
    """Where a corner beats the weakest of its keypoint's matches so far, put it in that one's column of the table."""
    depth = len(kept_scores) // len(keypoints)
    for corner in range(len(best)):
        k = best[corner]
        column = k * depth
        for other in range(column + 1, column + depth):
            column = other if kept_scores[other] < kept_scores[column] else column
        if scores[corner] > kept_scores[column]:
            kept_scores[column], cos, sin = scores[corner], turns[angles[corner], 0], turns[angles[corner], 1]
            real, imaginary = (
                cos * keypoints[k, 3] - sin * keypoints[k, 4],
                cos * keypoints[k, 4] + sin * keypoints[k, 3],
            )
            for row in range(3):
                table[row, column] = keypoints[k, row]
            for axis in range(2):
                table[3 + axis, column] = xy[corner, axis]
                table[5 + 2 * axis, column] = look[axis, 0] * real + look[axis, 1] * imaginary
                table[6 + 2 * axis, column] = look[axis, 1] * real - look[axis, 0] * imaginary
