"""Rebuild recognizer/features/tests.json, the tests that all turned ferns ask: python -m tools.learn_tests

Random tests are poor ones for a patch that has been turned to its own gradient: most of them just tell that gradient
again, so different patches share leaves, and those leaves' lists grow long. Here each fern takes, one after another,
the test that best keeps two views of one keypoint in one leaf, while it parts two unrelated corners. Each fern attends
most to the pairs of views that the ferns before it failed on. The pictures are scikit-image's samples.
"""

import json
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from numba import njit

from recognizer import TrainingOptions
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe
from recognizer.features.pattern import ANGLES, MAX_FERNS, Pattern
from recognizer.ferns.counts import MAX_TESTS
from recognizer.targets.training.keypoints import catch, choose_keypoints
from recognizer.targets.training.sampler import Sampler
from recognizer.targets.training.views import BLUR_STEPS

RINGS = ((0, 1), (2.6, 6), (5, 11), (7.4, 14), (9.7, 16), (12, 16))  # Radius and number of points.
PICTURES = ("coffee", "astronaut", "chelsea", "camera", "immunohistochemistry", "page", "coins", "rocket", "text")
VIEWS = 24
PARTING = 0.8  # The weight of parting unrelated corners, against 1 for keeping related ones together.
REPEATING = 0.005  # The cost of a test that another fern has already.
FOCUS = 0.8  # How fast a pair of views loses weight with each fern that matches it.
MATCHED_TESTS = TrainingOptions().tests


def ring_points() -> np.ndarray:
    xy = np.concatenate([r * np.exp(2j * np.pi * (np.arange(n) + i / 2) / n) for i, (r, n) in enumerate(RINGS)])
    return np.rint(np.column_stack([xy.real, xy.imag])).astype(np.int8)


def gather(pattern: Pattern, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the brightness at the pattern's points: (N, 2, P) of pairs of views, and (M, P) of any corners."""
    pairs, singles = [], []
    for name in PICTURES:
        picture = getattr(skimage.data, name)()
        grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        sampler = Sampler(grey, pattern, TrainingOptions())
        chosen = choose_keypoints(sampler, sampler.survey(8, lambda _: None))
        for layer, keypoints in zip(sampler.layers, chosen, strict=True):
            last_seen = {}
            for index in range(VIEWS):
                (view,) = layer.views(1, rng.integers(BLUR_STEPS), rng)
                smoothed = smooth(view.grey, np.empty(view.grey.shape, np.uint16))
                corners = describe(smoothed, find_corners(smoothed, pattern.prepared.margin), pattern)
                x, y = (corners.xy[:, None] + pattern.prepared.points[corners.angles]).T
                patches = smoothed[y, x].T
                caught, labels = catch(keypoints.xy, view.to_layer(corners.xy), layer.size)
                if index < 2:
                    singles += [patches[rng.random(len(patches)) < 0.15], patches[caught]]
                angles = corners.angles[caught] * 2 * np.pi / ANGLES
                dx, dy = (np.column_stack([np.cos(angles), np.sin(angles)]) @ view.view_from_layer[:, :2]).T
                steady = np.cos(np.arctan2(dy, dx) - keypoints.angles[labels]) > 0.85  # No test mends a wrong angle.
                for label, patch in zip(labels[steady], patches[caught[steady]], strict=True):
                    if label in last_seen:
                        pairs.append((last_seen.pop(label), patch))
                    else:
                        last_seen[label] = patch
    return np.array(pairs), np.vstack(singles)


@njit(fastmath=True)
def kept_together(agree: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return, for each candidate test, the weight of the pairs on which it agrees."""
    total = np.zeros(agree.shape[1], np.float32)
    for i in np.flatnonzero(weights):
        for test in range(len(total)):
            total[test] += weights[i] * np.float32(agree[i, test])
    return total


@njit(fastmath=True)
def collisions(answers: np.ndarray, leaves: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return, for each candidate test, how many pairs of corners would still share a leaf."""
    total, ones, size = np.ones(answers.shape[1], np.float32), np.zeros(answers.shape[1], np.int32), 0
    for place, i in enumerate(order):
        size += 1
        for test in range(len(total)):
            ones[test] += answers[i, test]
        if place + 1 == len(order) or leaves[order[place + 1]] != leaves[i]:
            for test in range(len(total) if size > 1 else 0):
                yes, no = np.float32(ones[test]), np.float32(size) - np.float32(ones[test])
                total[test] += yes * yes + no * no - np.float32(size)
            ones[:], size = 0, 0
    return total


def choose(pairs: np.ndarray, singles: np.ndarray) -> np.ndarray:
    """Return the (ferns, tests, 2) points of the tests. Any first ferns, and any first tests of each, go together."""
    first, second = np.triu_indices(singles.shape[1], 1)
    agree = np.ascontiguousarray(
        (pairs[:, 0, first] < pairs[:, 0, second]) == (pairs[:, 1, first] < pairs[:, 1, second])
    )
    answers = np.ascontiguousarray(singles[:, first] < singles[:, second])
    likeness = np.corrcoef(answers[::3].T.astype(np.float32)) ** 4
    matched, repeats, ferns = np.zeros(len(pairs)), np.zeros(len(first)), []
    for _ in range(MAX_FERNS):
        weights, leaves, tests = np.exp(-FOCUS * matched).astype(np.float32), np.zeros(len(singles), np.int64), []
        for _ in range(MAX_TESTS):
            worth = np.log(kept_together(agree.view(np.uint8), weights)) - REPEATING * repeats
            worth -= PARTING * np.log(collisions(answers.view(np.uint8), leaves, np.argsort(leaves)))
            worth[tests] = -np.inf
            tests.append(int(np.argmax(worth)))
            weights, leaves = weights * agree[:, tests[-1]], 2 * leaves + answers[:, tests[-1]]
        matched += agree[:, tests[:MATCHED_TESTS]].all(axis=1)
        repeats += likeness[tests].sum(axis=0)
        ferns.append(tests)
    return np.stack([first[ferns], second[ferns]], axis=-1)


def main() -> None:
    rng, points = np.random.default_rng(0), ring_points()
    random_tests = np.array([rng.choice(len(points), 22, replace=False) for _ in range(25)], np.uint16)
    ferns = choose(*gather(Pattern(points, random_tests.reshape(25, 11, 2), upright=False), rng))
    rows = ",\n".join(json.dumps(fern.tolist(), separators=(",", ":")) for fern in ferns)
    text = f'{{"points": {json.dumps(points.tolist(), separators=(",", ":"))},\n"pairs": [\n{rows}\n]}}\n'
    (Path(__file__).parents[1] / "recognizer" / "features" / "tests.json").write_text(text)


if __name__ == "__main__":
    main()
