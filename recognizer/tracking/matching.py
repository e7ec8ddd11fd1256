"""Matching a frame's corners to the keypoints of every target at once."""

import math
from collections.abc import Sequence

import numpy as np

from recognizer.arrays import Bytes, Floats, Ints, Longs
from recognizer.features.describe import Described
from recognizer.features.pattern import ANGLES
from recognizer.ferns.store import merge
from recognizer.jit import kernel
from recognizer.tracking.hypotheses import KeypointMatches
from recognizer.tracking.reference import Reference

_MAX_BANK_CLASSES = 8192  # The scores of this many classes fit the first-level cache.


class Bank:
    """Targets that ask the same tests, in one sparse index, and each keypoint's best corner in the frame so far."""

    def __init__(self, references: Sequence[Reference]) -> None:
        self.references = references
        self.pattern = references[0].model.pattern
        self._store = merge([reference.model.store for reference in references])
        self._bounds = np.cumsum([0, *(reference.model.store.class_count for reference in references)])
        each = [(reference.model.keypoints, reference.shrink) for reference in references]
        self._xy = np.vstack([(keypoints.xy + 0.5) * shrink - 0.5 for keypoints, shrink in each])
        self._scales = np.hstack([keypoints.scales * shrink.mean() for keypoints, shrink in each]).astype(float)
        self._angles = np.hstack([keypoints.angles for keypoints, _ in each]).astype(float)
        self._scores = np.zeros(len(self._xy), np.int32)
        self._frame_xy = np.zeros((len(self._xy), 2))
        self._maps = np.zeros((len(self._xy), 2, 2))

    def clear(self) -> None:
        self._scores.fill(0)

    def add(self, corners: Described, frame_xy: Floats, frame_from_look: Floats) -> None:
        """Classify the corners of one look, which lie at `frame_xy`. `frame_from_look` is (2, 2)."""
        if frame_xy.shape != corners.xy.shape or frame_from_look.shape != (2, 2):
            raise ValueError(f"expected {corners.xy.shape} and (2, 2), got {frame_xy.shape}, {frame_from_look.shape}")
        best, scores = self._store.best_in_groups(corners.leaves, self._bounds)
        _keep_best(
            best, scores, self._bounds, corners.angles, 2 * math.pi / ANGLES, frame_xy, frame_from_look,
            self._scales, self._angles, self._scores, self._frame_xy, self._maps,
        )  # fmt: skip

    def matches(self, index: int) -> KeypointMatches:
        """Return the matches of one of the targets, as views that the next `add` changes."""
        rows = slice(self._bounds[index], self._bounds[index + 1])
        return KeypointMatches(
            self._scores[rows],
            self._xy[rows],
            self._frame_xy[rows],
            self._maps[rows],
            self._scales[rows],
            not self.pattern.upright,
        )


def banks_of(references: Sequence[Reference]) -> list[Bank]:
    """Return as few banks as hold the targets."""
    groups: dict[bytes, list[list[Reference]]] = {}
    for reference in references:
        alike = groups.setdefault(reference.model.pattern.key, [[]])
        if alike[-1] and sum(len(r.model.keypoints) for r in (*alike[-1], reference)) > _MAX_BANK_CLASSES:
            alike.append([])
        alike[-1].append(reference)
    return [Bank(group) for alike in groups.values() for group in alike]


@kernel
def _keep_best(
    best: Ints, scores: Ints, bounds: Longs, corner_angles: Bytes, angle_step: float, corner_xy: Floats, frame_from_look: Floats,
    scales: Floats, angles: Floats, kept_scores: Ints, kept_xy: Floats, kept_maps: Floats,
) -> None:  # fmt: skip
    for target in range(len(best)):
        for corner in range(best.shape[1]):
            k = bounds[target] + best[target, corner]
            if scores[target, corner] > kept_scores[k]:
                kept_scores[k] = scores[target, corner]
                kept_xy[k, 0], kept_xy[k, 1] = corner_xy[corner, 0], corner_xy[corner, 1]
                roll = corner_angles[corner] * angle_step - angles[k]
                cos, sin = math.cos(roll) / scales[k], math.sin(roll) / scales[k]
                for row in range(2):
                    kept_maps[k, row, 0] = frame_from_look[row, 0] * cos + frame_from_look[row, 1] * sin
                    kept_maps[k, row, 1] = frame_from_look[row, 1] * cos - frame_from_look[row, 0] * sin
