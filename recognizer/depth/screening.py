"""Telling a person from furniture.

A forest finds an arm or a leg in any coat stand. What it finds only in people is many parts at once, each of them
surely, in one place, and a bone's length from the next. A logistic regression over such measures decides.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from recognizer.arrays import Floats, Singles
from recognizer.depth.anatomy import BONES, PARTS
from recognizer.depth.cutout import PIXEL_M, Cutout
from recognizer.depth.parts import Answers

_BONE_PARTS = np.array([[PARTS.index(name) for name in bone] for bone in (*BONES, ("left_shoulder", "right_shoulder"))])
_HEAD, _NECK, _TORSO = (PARTS.index(name) for name in ("head", "neck", "torso"))
_TALL_M = 1.25
# The weights that a file of version 1 implies for the measures that came later: it doubts whatever is low.
LATER_WEIGHTS = np.array([-4.5, 0, 0, 0, 0, 0, 0, 0])
_CONSTANT = 116  # The last measure of version 1 is always 1.
MEASURES = _CONSTANT + 1 + len(LATER_WEIGHTS)
_MIN_LOG_ODDS = 1.5  # Above 0, because a room has much furniture and few people.
_FEWEST_EXAMPLES, _AMPLE_EXAMPLES = 100, 3_000
_PRIOR_PRECISION = 30.0  # On the weights of standardised measures.


def measure(thing: Cutout, answers: Answers) -> Floats:
    """Return the measures of a thing, given a glance at it."""
    points, probabilities = answers.points, answers.probabilities
    weights = probabilities.astype(np.float64) ** 2
    shares = weights / (weights.sum(axis=0) + 1e-9)
    spreads = np.sqrt(np.maximum((points**2).sum(axis=1) @ shares - ((shares.T @ points) ** 2).sum(axis=1), 0))
    by_part = np.array([probabilities.max(axis=0), np.sqrt(weights.mean(axis=0)), spreads])
    centre, left, right = by_part[:, :4], by_part[:, 4:12], by_part[:, 12:]
    either_way = np.hstack([centre, left + right, np.minimum(left, right)])  # The same for a mirror image.
    early = either_way.ravel(), _bones(points, probabilities), _shape(thing, points), [1]
    return np.concatenate([*early, _bust(answers, weights)])


def _bust(answers: Answers, weights: Floats) -> Floats:
    """Return measures that hold whether or not the legs are in view: mostly of the head, neck and torso."""
    areas = np.sqrt(weights[:, [_HEAD, _NECK, _TORSO]].sum(axis=0) * answers.area_m2)
    head, neck, torso = np.minimum(areas / (0.15, 0.08, 0.2), 1)  # More than a whole one is no more human.
    sureness = answers.probabilities[:, 1:].max(axis=1).mean()
    shortfall = max(_TALL_M - np.ptp(answers.points[:, 1]), 0)
    return np.array([shortfall, head, neck, torso, head * neck, head * torso, min(head, neck, torso), sureness])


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

    weights: Floats = field(default_factory=lambda: 10.0 * (np.arange(MEASURES) == _CONSTANT))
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

    def margin(self, measures: Floats) -> float:
        """Return by how much the log odds of a person exceed what is asked of them."""
        return float(measures @ self.weights) - _MIN_LOG_ODDS
