"""Telling a person from furniture.

A forest finds an arm or a leg in any coat stand. What it finds only in people is many parts at once, each of them
surely and in one place. A linear rule over such measures, fitted by least squares, decides.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from recognizer.arrays import Floats, Longs, Singles
from recognizer.depth.cutout import PIXEL_M, Cutout

_ASKED_PIXELS = 256
_MEASURES = 73
_MEMORY = 3_000  # Things of each kind. Older ones fade, because the forest that measured them has changed.
_PERSON_WEIGHT = 1.3
_ADULT_M2 = 0.5


def asked_pixels(thing: Cutout) -> Longs:
    """Return the pixels whose probabilities `measure` needs."""
    return np.linspace(0, len(thing.sites) - 1, _ASKED_PIXELS).astype(np.int64)


def measure(thing: Cutout, probabilities: Singles) -> Floats:
    """Return the measures of a thing, given the part probabilities of its `asked_pixels`."""
    points, weights = thing.points[asked_pixels(thing)], probabilities.astype(np.float64) ** 2
    shares = weights / (weights.sum(axis=0) + 1e-9)
    spreads = np.sqrt(np.maximum((points**2).sum(axis=1) @ shares - ((shares.T @ points) ** 2).sum(axis=1), 0))
    by_part = np.array([probabilities.max(axis=0), np.sqrt(weights.mean(axis=0)), spreads])
    centre, left, right = by_part[:, :4], by_part[:, 4:12], by_part[:, 12:]
    either_way = np.hstack([centre, left + right, np.minimum(left, right)])  # The same for a mirror image.
    return np.concatenate([either_way.ravel(), _shape(thing, points), [probabilities[:, 1:].max(axis=1).mean(), 1]])


def _shape(thing: Cutout, points: Floats) -> Floats:
    """Return measures of size, thickness, outline and surface. Furniture has straight edges and flat faces."""
    mask = np.zeros(thing.relief.shape, np.uint8)
    mask[thing.sites[:, 0], thing.sites[:, 1]] = 1
    extents = np.sqrt(np.maximum(np.linalg.eigvalsh(np.cov(points.T)), 1e-6))
    inwards = cv2.distanceTransform(mask, cv2.DIST_L2, 3)[mask > 0]
    solidity = len(thing.sites) / (cv2.contourArea(cv2.convexHull(thing.sites.astype(np.int32))) + len(thing.sites))
    widths = mask.sum(axis=1, dtype=np.int64)
    waviness = np.abs(widths[:-12] - 2 * widths[6:-6] + widths[12:])[widths[6:-6] > 0]
    bends = []
    for relief, shown in ((thing.relief, mask), (thing.relief.T, mask.T)):
        inside = (shown[:-8] & shown[4:-4] & shown[8:]) > 0
        bends.append(np.median(np.append(np.abs(relief[:-8] - 2 * relief[4:-4] + relief[8:])[inside], 0)) + 0.003)
    sizes = len(thing.sites) * PIXEL_M**2, inwards.mean(), inwards.max(), np.median(np.append(waviness, 0)) + 1
    return np.append(np.log([*extents, *sizes, *bends]), [solidity, np.log(len(thing.sites) / 2000) ** 2])


@dataclass(slots=True, eq=False)
class Screen:
    """Running means of the measures' products, for things that are nobody and for people."""

    moments: Floats = field(default_factory=lambda: np.zeros((2, _MEASURES, _MEASURES)))

    def learn(self, measures: Floats, is_person: bool) -> None:
        self.moments[int(is_person)] *= 1 - 1 / _MEMORY
        self.moments[int(is_person)] += np.outer(measures, measures)

    def most_prominent(self, things: list[Cutout], measures: list[Floats]) -> Cutout | None:
        """Return the clearest, largest and nearest person. Until it has met furniture, everything is a person."""
        best, best_score = None, 0.0
        for thing, likeness in zip(things, self.likeness(measures), strict=True):
            score = (likeness - 0.5) * min(len(thing.sites) * PIXEL_M**2, _ADULT_M2) / thing.distance_m
            if score > best_score:
                best, best_score = thing, score
        return best

    def likeness(self, measures: list[Floats]) -> Floats:
        """Return about 1 for each person and about 0 for each other thing."""
        others, people = self.moments / np.maximum(self.moments[:, -1:, -1:], 1)  # The last measure is 1.
        if others[-1, -1] == 0:
            return np.full(len(measures), people[-1, -1])
        weights = np.linalg.solve(
            others + _PERSON_WEIGHT * people + 1e-4 * np.eye(_MEASURES), _PERSON_WEIGHT * people[-1]
        )
        return np.asarray(np.reshape(measures, (-1, _MEASURES)) @ weights, np.float64)
