"""Telling a person from furniture.

A forest finds an arm or a leg in any coat stand. What it finds only in people is many parts at once, each of them
surely, in one place, and a bone's length from the next. A logistic regression over such measures decides.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from recognizer.arrays import Floats, Longs, Singles
from recognizer.depth.anatomy import BONES, PARTS
from recognizer.depth.cutout import PIXEL_M, Cutout

_ASKED_PIXELS = 256
MEASURES = 117
_BONE_PARTS = np.array([[PARTS.index(name) for name in bone] for bone in (*BONES, ("left_shoulder", "right_shoulder"))])
_MIN_LOG_ODDS = 1.5  # Above 0, because a room has much furniture and few people.
_TALL_M, _DOUBT_PER_M = 1.25, 4.5  # And it has far more low heaps than crouching people.
_CLEAR_MARGIN = 3.0
_FEWEST_EXAMPLES, _AMPLE_EXAMPLES = 100, 3_000
_PRIOR_PRECISION = 30.0  # On the weights of standardised measures.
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
    return np.concatenate([either_way.ravel(), _bones(points, probabilities), _shape(thing, points), [1]])


def _bones(points: Floats, probabilities: Singles) -> Floats:
    """Return each bone's evidence, times its length to the powers 0 to 2: enough to favour any one length."""
    weights = probabilities.astype(np.float64) ** 4 + 1e-12
    ends = ((weights / weights.sum(axis=0)).T @ points)[_BONE_PARTS]
    evidence = np.sqrt(probabilities.max(axis=0)[_BONE_PARTS].prod(axis=1))
    return np.ravel(evidence * np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) ** np.arange(3)[:, None])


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
    """The regression. Until it has been fitted, everything is a person."""

    weights: Floats = field(default_factory=lambda: np.append(np.zeros(MEASURES - 1), 10.0))
    fitted_on: int = 0
    examples: list[Floats] = field(default_factory=list)  # Measures, then 1 for a person or 0.

    def add(self, measures: Floats, is_person: bool) -> None:
        self.examples.append(np.append(measures, is_person))

    def fit(self) -> None:
        """Fit by Newton's method and drop the examples, unless they are too few to beat the last fit."""
        if len(self.examples) < max(min(self.fitted_on, _AMPLE_EXAMPLES), _FEWEST_EXAMPLES):
            return
        table = np.array(self.examples)
        x, is_person, weights = table[:, :-1], table[:, -1], np.zeros(MEASURES)
        prior = np.diag(_PRIOR_PRECISION * x.var(axis=0) + 1e-4)
        for _ in range(10):
            p = (1 + np.tanh(x @ weights / 2)) / 2
            weights += np.linalg.solve((x.T * p * (1 - p)) @ x + prior, x.T @ (is_person - p) - prior @ weights)
        self.weights, self.fitted_on, self.examples = weights, len(table), []

    def most_prominent(self, things: Iterable[tuple[Cutout, Floats]]) -> Cutout | None:
        """Return the first clear person among things and their measures, or else the best of the doubtful ones."""
        best, best_score = None, 0.0
        for thing, measured in things:
            margin = float(measured @ self.weights) - _MIN_LOG_ODDS
            margin -= _DOUBT_PER_M * max(_TALL_M - float(np.ptp(thing.points[:, 1])), 0)
            if margin > _CLEAR_MARGIN:
                return thing
            if (score := margin * min(len(thing.sites) * PIXEL_M**2, _ADULT_M2) / thing.distance_m) > best_score:
                best, best_score = thing, score
        return best
