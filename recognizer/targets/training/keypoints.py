"""Choosing the keypoints: corners that are found again and recognised across views, spread over place and scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Floats, Ints, Longs, Words
from recognizer.ferns.counts import count_leaves
from recognizer.targets.training.sampler import CATCH_PX, Sampler, Survey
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


def choose_keypoints(sampler: Sampler, surveys: Sequence[Survey]) -> list[Candidates]:
    """Return the keypoints of each layer, from its survey. A plain picture has fewer than were asked."""
    wanted = sampler.options.keypoints
    candidates = [
        _candidates(sampler, survey, layer, _CANDIDATES_PER_KEYPOINT * round(wanted * share + 1))
        for layer, share, survey in zip(sampler.layers, sampler.shares, surveys, strict=True)
    ]
    quotas = _apportion(wanted, sampler.shares, np.array([len(found.xy) for found in candidates]))
    return [
        found.only(_spread(found, quota, layer.size))
        for found, quota, layer in zip(candidates, quotas, sampler.layers, strict=True)
    ]


def catch(keypoints: Floats, xy: Floats, size: tuple[int, int]) -> tuple[Longs, Ints]:
    """Return which of (N, 2) points of a layer of this size fall on one of the (K, 2) keypoints, and on which."""
    cells = np.rint(keypoints)[:, None] + np.argwhere(np.ones((5, 5))) - 2
    distances = np.linalg.norm(cells - keypoints[:, None], axis=2)
    owners, near = np.nonzero((distances <= CATCH_PX) & ((cells >= 0) & (cells < size)).all(axis=2))
    nearest_last = np.argsort(-distances[owners, near])
    owner_of = np.full(size[0] * size[1] + 1, -1, np.int32)
    owner_of[_pixels_at(cells[owners, near][nearest_last], size)] = owners[nearest_last]
    labels = owner_of[_pixels_at(xy, size)]
    caught = np.flatnonzero(labels >= 0)
    return caught, labels[caught]


def _pixels_at(xy: Floats | Longs, size: tuple[int, int]) -> Longs:
    """Return the numbers of the nearest pixels, row by row. Points outside get the number after the last."""
    x, y = np.rint(xy).astype(np.int64).T
    return np.where((x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1]), y * size[0] + x, size[0] * size[1])


def _candidates(sampler: Sampler, survey: Survey, layer: Layer, limit: int) -> Candidates:
    size, xy = layer.size, survey.xy
    peaks = _densest(xy, layer, limit)
    caught, labels = catch(peaks, xy, size)
    found = np.bincount(labels, minlength=len(peaks))
    stable = found >= _MIN_FOUND_SHARE * survey.views
    if not stable.any():
        return Candidates(np.empty((0, 2)), np.empty(0), np.empty(0))

    def sums(vectors: Floats) -> Floats:
        return np.array([np.bincount(labels, axis, len(peaks))[stable] for axis in vectors[caught].T], np.float64).T

    directions = sums(survey.directions)
    if sampler.pattern.upright:  # These need far more views than a survey has, before they recognise anything.
        rim = np.minimum(peaks, np.array(size) - peaks).min(axis=1)
        x, y = peaks.astype(int).T
        contrast = np.sqrt(cv2.blur(layer.texture, (21, 21))[y, x].clip(0))
        worth = found**6.0 * contrast * np.where(rim < sampler.pattern.prepared.margin, 1e-3, 1)
    else:
        worth = _recognition(survey.leaves.take(caught, axis=1), labels, sampler.pattern.tests, len(peaks))
    centres, angles = sums(xy) / found[stable, None], np.arctan2(directions[:, 1], directions[:, 0])
    return Candidates(centres, angles, worth[stable]).only(np.flatnonzero(layer.within_mask(centres)))


def _densest(xy: Floats, layer: Layer, limit: int) -> Floats:
    """Return the places where corners gather most, the densest first."""
    size = layer.size
    votes = np.bincount(_pixels_at(xy, size), minlength=size[0] * size[1] + 1)[:-1]
    density = cv2.GaussianBlur(votes.reshape(size[::-1]).astype(np.float32), (0, 0), 1.0)
    y, x = np.nonzero(
        (density == cv2.dilate(density, np.ones((5, 5), np.uint8))) & (density > 0) & (layer.texture > _MIN_TEXTURE)
    )
    order = np.argsort(-density[y, x], kind="stable")[:limit]
    return np.column_stack([x, y])[order].astype(float)


def _recognition(leaves: Words, labels: Ints, tests: int, classes: int) -> Floats:
    """Return how much of the vote each candidate's samples give it, when each sample is left out of the counts."""
    counts = count_leaves(leaves, labels, tests, classes)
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
