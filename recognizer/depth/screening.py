"""Telling a person from furniture.

A forest finds an arm or a leg in any coat stand. What it finds only in people is many parts at once, each of them
surely, in one place, and a bone's length from the next. A logistic regression over such measures decides,
with a small hidden layer for what they mean together: legs that are missing matter less if the chest is clear.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from recognizer.arrays import Floats, Longs, Singles
from recognizer.depth.anatomy import BONES, PARTS
from recognizer.depth.cutout import PIXEL_M, Cutout
from recognizer.depth.parts import Answers

_BONE_PARTS = np.array([[PARTS.index(name) for name in bone] for bone in (*BONES, ("left_shoulder", "right_shoulder"))])
_HEAD = PARTS.index("head")
_TALL_M = 1.25
_LOWEST_HEAD_M = 0.9  # Above the floor. Lower down there are far more heaps than people.
_FAINT_M2 = 3e-5  # Evidence for a joint counts by its logarithm, from about here.
_HEAD_M, _AROUND_HEAD_M, _CHEST_M = 0.15, (0.18, 0.4), 0.3  # Radii.
# The weights that a file of version 1 implies for the measures that came later: it doubts whatever is short.
LATER_WEIGHTS = np.append(-4.5, np.zeros(29))
MEASURES = 117 + len(LATER_WEIGHTS)
_CONSTANT = 116  # The measure that is always 1.
HIDDEN_UNITS = 64
MIN_LOG_ODDS = 1.5  # Above 0, because a room has much furniture and few people.
_FEWEST_EXAMPLES, _AMPLE_EXAMPLES = 100, 3_000
_PRIOR_PRECISION = 6.0  # On the weights of standardised measures.
_STEPS, _BATCH, _RATE, _DECAY = 3_000, 200, 2e-3, 3e-3  # Of the hidden layer's descent.


def measure(thing: Cutout, answers: Answers, joints: Floats, areas_m2: Floats) -> Floats:
    """Return the measures of a thing, given a glance at it, and the joints and their evidence that follow from that."""
    points, probabilities = answers.points, answers.probabilities
    weights = probabilities.astype(np.float64) ** 2
    shares = weights / (weights.sum(axis=0) + 1e-9)
    spreads = np.sqrt(np.maximum((points**2).sum(axis=1) @ shares - ((shares.T @ points) ** 2).sum(axis=1), 0))
    by_part = np.array([probabilities.max(axis=0), np.sqrt(weights.mean(axis=0)), spreads])
    centre, left, right = by_part[:, :4], by_part[:, 4:12], by_part[:, 12:]
    either_way = np.hstack([centre, left + right, np.minimum(left, right)])  # The same for a mirror image.
    early = either_way.ravel(), _bones(points, probabilities), _shape(thing, points), [1]
    low_m = 0 if thing.floor is None else _LOWEST_HEAD_M - np.append(joints[0], 1) @ thing.floor
    heights = np.clip([_TALL_M - np.ptp(points[:, 1]), low_m], 0, _TALL_M)
    return np.concatenate([*early, heights, _skeleton(joints, areas_m2), _bust(answers, *joints[:3])])


def _skeleton(joints: Floats, areas_m2: Floats) -> Floats:
    """Return the evidence for the joints, for the head, neck and shoulders together, and how upright the spine is."""
    evidence = np.log1p(areas_m2 / _FAINT_M2)
    left, right = evidence[3:9], evidence[9:]
    head, neck, shoulder = evidence[0], evidence[1], max(left[0], right[0])
    together = [head * neck, head * shoulder, neck * shoulder, min(head, neck, shoulder)]
    spine = np.diff(joints[:3], axis=0)
    upright = spine[:, 1] / (np.linalg.norm(spine, axis=1) + 1e-6)
    return np.concatenate([evidence[:3], left + right, np.minimum(left, right), together, upright])


def _bust(answers: Answers, head: Floats, neck: Floats, torso: Floats) -> Floats:
    """Return measures that hold without legs: is the head one, does it stand free, and is there a chest?"""
    points, probabilities = answers.points, answers.probabilities
    to_head, to_chest = np.linalg.norm(points - np.array([[head], [0.6 * neck + 0.4 * torso]]), axis=2)
    above = (to_head > _AROUND_HEAD_M[0]) & (to_head < _AROUND_HEAD_M[1]) & (points[:, 1] < head[1])
    regions = np.array([to_head < _HEAD_M, to_chest < _CHEST_M, above], np.float64)
    counts = regions.sum(axis=1)
    on_head = regions[0] @ probabilities[:, [0, _HEAD]] / (counts[0] + 1)
    on_chest = np.array([probabilities[:, 0], probabilities.max(axis=1)]) @ regions[1] / (counts[1] + 1)
    return np.concatenate([on_head, on_chest, np.sqrt(counts * answers.area_m2)])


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
    centred = points - points.mean(axis=0)
    extents = np.sqrt(np.maximum(np.linalg.eigvalsh(centred.T @ centred / max(len(points) - 1, 1)), 1e-6))
    inwards = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    row_starts = np.flatnonzero(np.diff(thing.sites[:, 0], prepend=-1))  # Only the ends of rows can be on the hull.
    hull = cv2.convexHull(thing.sites[np.append(row_starts, row_starts - 1)].astype(np.int32))
    count, widths = len(thing.sites), np.bincount(thing.sites[:, 0], minlength=len(mask))
    waviness = _median(np.abs(widths[:-12] - 2 * widths[6:-6] + widths[12:])[widths[6:-6] > 0])
    bends = []
    for relief, shown in ((thing.relief, mask), (thing.relief.T, mask.T)):
        inside = (shown[:-8] & shown[4:-4] & shown[8:]) > 0
        bends.append(_median(np.abs(relief[:-8] - 2 * relief[4:-4] + relief[8:])[inside]) + 0.003)
    sizes = count * PIXEL_M**2, inwards.sum() / count, inwards.max(), waviness + 1
    solidity = count / (cv2.contourArea(hull) + count)
    return np.append(np.log([*extents, *sizes, *bends]), [solidity, np.log(count / 2000) ** 2])


def _median(values: Singles | Longs) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2]) if len(values) else 0.0


@dataclass(slots=True, eq=False)
class Screen:
    """The regression."""

    weights: Floats = field(default_factory=lambda: np.zeros(MEASURES))
    hidden: Floats = field(default_factory=lambda: np.zeros((MEASURES + 1, HIDDEN_UNITS)))  # Inputs, then the output.
    fitted_on: int = 0
    examples: list[Floats] = field(default_factory=list)  # Measures, then 1 for a person or 0.

    def add(self, measures: Floats, is_person: bool) -> None:
        self.examples.append(np.append(measures, is_person))

    def fit(self) -> None:
        """Fit and drop the examples, unless they are too few to beat the last fit. Ample ones get a hidden layer."""
        if len(self.examples) < max(min(self.fitted_on, _AMPLE_EXAMPLES), _FEWEST_EXAMPLES):
            return
        table = np.array(self.examples)
        x, is_person = table[:, :-1], table[:, -1]
        self.weights, self.fitted_on, self.examples = _regression(x, is_person), len(table), []
        ample = len(table) >= _AMPLE_EXAMPLES
        self.hidden = _hidden_layer(x, is_person, x @ self.weights) if ample else np.zeros_like(self.hidden)

    def margin(self, measures: Floats) -> float:
        """Return by how much the log odds of a person exceed what is asked of them."""
        units = np.maximum(measures @ self.hidden[:-1], 0)
        return float(measures @ self.weights + units @ self.hidden[-1]) - MIN_LOG_ODDS


def _probability(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2, np.float64)


def _regression(x: Floats, is_person: Floats) -> Floats:
    """Return the weights, by Newton's method."""
    weights, prior = np.zeros(MEASURES), np.diag(_PRIOR_PRECISION * x.var(axis=0) + 1e-4)
    for _ in range(10):
        p = _probability(x @ weights)
        weights += np.linalg.solve((x.T * p * (1 - p)) @ x + prior, x.T @ (is_person - p) - prior @ weights)
    return weights


def _hidden_layer(x: Floats, is_person: Floats, log_odds: Floats) -> Floats:
    """Return rectified units that mend the regression's log odds, by Adam (Kingma and Ba, ICLR 2015)."""
    standardise = np.diag(1 / np.maximum(x.std(axis=0), 1e-3))
    standardise[_CONSTANT] = -x.mean(axis=0) * standardise.diagonal()
    standardise[_CONSTANT, _CONSTANT] = 1
    scores, rng = x @ standardise, np.random.default_rng(0)
    layer = rng.normal(0, 0.05, (MEASURES + 1, HIDDEN_UNITS))
    mean, square = np.zeros_like(layer), np.zeros_like(layer)
    for step in range(_STEPS):
        batch = rng.integers(len(x), size=_BATCH)
        units = np.maximum(scores[batch] @ layer[:-1], 0)
        errors = (_probability(log_odds[batch] + units @ layer[-1]) - is_person[batch]) / _BATCH
        slope = np.vstack([(scores[batch].T * errors) @ (units > 0) * layer[-1], errors @ units]) + _DECAY * layer
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        layer -= _RATE * (1 - step / _STEPS) * mean / (np.sqrt(square) + 1e-8)
    return np.vstack([standardise @ layer[:-1], layer[-1]])
