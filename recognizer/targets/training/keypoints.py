"""Choosing the keypoints: corners that are found again and recognised across views, spread over place and scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Floats, Ints, Longs
from recognizer.ferns.counts import count_leaves
from recognizer.targets.training.sampler import Catchment, Sampler, Survey
from recognizer.targets.training.views import Layer

_MIN_FOUND_SHARE = 0.25  # Of the views.
_MIN_TEXTURE = 5e-5  # Below it, a corner in a view comes from noise, or from the picture's edge against the clutter.
_CANDIDATES_PER_KEYPOINT = 6
_LEAF_PRIOR = 10  # Samples of unseen clutter that each leaf is assumed to hold.
_CROWDING = 0.5  # How much of its worth a candidate loses to a chosen keypoint right beside it.


@dataclass(frozen=True, slots=True, eq=False)
class Candidates:
    """Stable corners of one layer."""

    xy: Floats  # (N, 2)
    angles: Floats  # (N,) their usual orientations, in radians
    worth: Floats  # (N,)

    def only(self, chosen: Longs) -> "Candidates":
        return Candidates(self.xy[chosen], self.angles[chosen], self.worth[chosen])


def choose_keypoints(sampler: Sampler, surveys: Sequence[Sequence[Survey]]) -> list[Candidates]:
    """Return the keypoints of each layer, from the surveys of each view. A plain picture has fewer than were asked."""
    wanted = sampler.options.keypoints
    candidates = [
        _candidates(sampler, views, layer, _CANDIDATES_PER_KEYPOINT * round(wanted * share + 1))
        for layer, share, views in zip(sampler.layers, sampler.shares, zip(*surveys, strict=True), strict=True)
    ]
    quotas = _apportion(wanted, sampler.shares, np.array([len(found.xy) for found in candidates]))
    return [
        found.only(_spread(found, quota, layer.size))
        for found, quota, layer in zip(candidates, quotas, sampler.layers, strict=True)
    ]


def _candidates(sampler: Sampler, views: Sequence[Survey], layer: Layer, limit: int) -> Candidates:
    size = layer.size
    xy = np.vstack([view.xy for view in views])
    peaks = _densest(xy, layer, limit)
    caught, labels = Catchment(peaks, np.arange(len(peaks), dtype=np.int32), size).catch(xy, np.eye(2, 3))
    found = np.bincount(labels, minlength=len(peaks))
    stable = found >= _MIN_FOUND_SHARE * len(views)
    if not stable.any():
        return Candidates(np.empty((0, 2)), np.empty(0), np.empty(0))

    def sums(vectors: Floats) -> Floats:
        return np.array([np.bincount(labels, axis, len(peaks))[stable] for axis in vectors[caught].T], np.float64).T

    directions = sums(np.vstack([view.directions for view in views]))
    if sampler.pattern.upright:  # These need far more views than a survey has, before they recognise anything.
        rim = np.minimum(peaks, np.array(size) - peaks).min(axis=1)
        x, y = peaks.astype(int).T
        contrast = np.sqrt(cv2.blur(layer.texture, (21, 21))[y, x].clip(0))
        worth = found**6.0 * contrast * np.where(rim < sampler.pattern.reach, 1e-3, 1)
    else:
        worth = _recognition(sampler, views, caught, labels, len(peaks))
    centres, angles = sums(xy) / found[stable, None], np.arctan2(directions[:, 1], directions[:, 0])
    return Candidates(centres, angles, worth[stable]).only(np.flatnonzero(layer.within_mask(centres)))


def _densest(xy: Floats, layer: Layer, limit: int) -> Floats:
    """Return the places where corners gather most, the densest first."""
    size = layer.size
    x, y = np.rint(xy[((xy > -0.5) & (xy < np.array(size) - 0.5)).all(axis=1)]).astype(int).T
    votes = np.bincount(y * size[0] + x, minlength=size[0] * size[1]).reshape(size[::-1]).astype(np.float32)
    density = cv2.GaussianBlur(votes, (0, 0), 1.0)
    y, x = np.nonzero(
        (density == cv2.dilate(density, np.ones((5, 5), np.uint8))) & (density > 0) & (layer.texture > _MIN_TEXTURE)
    )
    order = np.argsort(-density[y, x], kind="stable")[:limit]
    return np.column_stack([x, y])[order].astype(float)


def _recognition(sampler: Sampler, views: Sequence[Survey], caught: Longs, labels: Ints, classes: int) -> Floats:
    """Return how much of the vote each candidate's samples give it, when each sample is left out of the counts."""
    leaves = np.hstack([view.leaves for view in views])[:, caught]
    counts = count_leaves(leaves, labels, sampler.pattern.tests, classes)
    votes = counts.counts * (counts.counts - 1.0) / (counts.per_entry(counts.row_totals()) + _LEAF_PRIOR)
    return cast(Floats, np.bincount(counts.classes, votes, classes))


def _apportion(total: int, shares: Floats, available: Longs) -> Longs:
    """Split a total by shares. What one layer cannot use goes to the others."""
    quotas = np.zeros(len(shares), np.int64)
    for _ in range(min(total, available.sum())):
        quotas[np.argmax(np.where(quotas < available, shares / (quotas + 0.5), 0))] += 1
    return quotas


def _spread(candidates: Candidates, quota: int, size: tuple[int, int]) -> Longs:
    """Choose greedily, and let each choice lower the worth of its neighbours."""
    worth, chosen = candidates.worth + 1e-9, np.empty(quota, np.int64)
    room = size[0] * size[1] / max(quota, 1)
    for i in range(quota):
        chosen[i] = np.argmax(worth)
        worth *= 1 - _CROWDING * np.exp(-((candidates.xy - candidates.xy[chosen[i]]) ** 2).sum(axis=1) / room)
        worth[chosen[i]] = -np.inf
    return chosen
