"""Matching a frame's corners to the keypoints of every target at once."""

import math
from collections.abc import Sequence

import numpy as np

from recognizer.arrays import Bools, Bytes, Complexes, Floats, Ints, Singles
from recognizer.features.describe import Described
from recognizer.features.pattern import ANGLES
from recognizer.ferns.store import merge
from recognizer.jit import kernel
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.search.hypotheses import ROWS, SCALE, KeypointMatches, U, V, X

_MAX_BANK_CLASSES = 8192  # The scores of this many classes fit the first-level cache.
_SMALL_SIDE = 140  # Pixels. A larger target is large enough to be found a level further up.
_TURNS = np.exp(2j * math.pi * np.arange(ANGLES) / ANGLES)


class Bank:
    """Targets that ask the same tests, in one sparse index, and each keypoint's best corner in the frame so far.

    Each target gets its own best keypoint for a corner, so loading more targets changes nothing for the others.
    """

    def __init__(self, references: Sequence[Reference], small_only: bool) -> None:
        self.references = references
        self.pattern = references[0].model.pattern
        voters = [(reference, _voters(reference, small_only)) for reference in references]
        self._store = merge([reference.model.store.only(chosen) for reference, chosen in voters])
        self._bounds = np.cumsum([0, *(np.count_nonzero(chosen) for _, chosen in voters)])
        self.matches = [_no_matches(reference, chosen) for reference, chosen in voters]
        # What takes a direction in the reference to the keypoint's patch, as a complex factor.
        self._to_patch = [
            np.exp(-1j * reference.model.keypoints.angles[chosen].astype(float)) / matches.table[SCALE]
            for (reference, chosen), matches in zip(voters, self.matches, strict=True)
        ]

    def clear(self) -> None:
        for matches in self.matches:
            matches.scores.fill(0)

    def add(self, corners: Described, frame_xy: Floats, frame_from_look: Floats) -> None:
        """Classify the corners of one look, which lie at `frame_xy`. `frame_from_look` is (2, 2)."""
        if frame_xy.shape != corners.xy.shape or frame_from_look.shape != (2, 2):
            raise ValueError(f"expected {corners.xy.shape} and (2, 2), got {frame_xy.shape}, {frame_from_look.shape}")
        best, scores = self._store.best_in_groups(corners.leaves, self._bounds)
        for i, (kept, to_patch) in enumerate(zip(self.matches, self._to_patch, strict=True)):
            places = corners.angles, _TURNS, frame_xy, frame_from_look
            _keep_best(best[i], scores[i], *places, to_patch, kept.scores, kept.table[X:])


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
    sides = reference.side / (reference.model.keypoints.scales * reference.shrink.mean())
    small: Bools = sides < _SMALL_SIDE
    return small if small_only and small.any() else np.ones_like(small)


def _no_matches(reference: Reference, chosen: Bools) -> KeypointMatches:
    keypoints = reference.model.keypoints
    table = np.zeros((ROWS, np.count_nonzero(chosen)), np.float32)
    table[[U, V]] = ((keypoints.xy[chosen] + 0.5) * reference.shrink - 0.5).T
    table[SCALE] = keypoints.scales[chosen] * reference.shrink.mean()
    return KeypointMatches(np.zeros(table.shape[1], np.int32), table, oriented=not reference.model.pattern.upright)


@kernel
def _keep_best(
    best: Ints, scores: Ints, angles: Bytes, turns: Complexes, xy: Floats, look: Floats, to_patch: Complexes,
    kept_scores: Ints, kept: Singles,
) -> None:  # fmt: skip
    """Where a corner beats its keypoint's match so far, fill in the rows of `kept`: x, y, xu, xv, yu and yv."""
    for corner in range(len(best)):
        k = best[corner]
        if scores[corner] > kept_scores[k]:
            kept_scores[k], turn = scores[corner], turns[angles[corner]] * to_patch[k]
            for axis in range(2):
                kept[axis, k] = xy[corner, axis]
                kept[2 + 2 * axis, k] = look[axis, 0] * turn.real + look[axis, 1] * turn.imag
                kept[3 + 2 * axis, k] = look[axis, 1] * turn.real - look[axis, 0] * turn.imag
