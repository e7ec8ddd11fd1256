"""The binary tests that ferns ask of a table's rows.

A class is rare if it has less than a fifth of an equal share of the rows. Two tests in each fern are aimed at each.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from recognizer.arrays import Floats, Longs, Words

_BATCH_VALUES = 2**15  # The projections of one batch of rows stay in the cache.
_RARE = 0.2  # Of an equal share of the rows.
_TESTS_A_RARE_CLASS = 2  # In each fern. One would too often miss.


@dataclass(frozen=True, slots=True, eq=False)
class Standardiser:
    """Gives each column zero mean and unit variance, and leaves out the constant ones."""

    columns: Longs
    peaks: Floats  # Dividing by these first keeps the squares of huge and tiny values in range.
    means: Floats
    deviations: Floats

    @staticmethod
    def of(rows: Floats) -> "Standardiser":
        varies = (rows != rows[0]).any(axis=0)
        if not varies.any():  # Every row then reaches the same leaves, and the classes' shares decide.
            return Standardiser(np.zeros(1, np.int64), np.full(1, np.inf), np.zeros(1), np.ones(1))
        peaks = np.abs(rows[:, varies]).max(axis=0)
        scaled = rows[:, varies] / peaks
        return Standardiser(np.flatnonzero(varies), peaks, scaled.mean(axis=0), scaled.std(axis=0))

    def __call__(self, rows: Floats) -> Floats:
        """Return the (features, N) standard scores of (N, columns) rows."""
        return np.ascontiguousarray(((rows[:, self.columns] / self.peaks - self.means) / self.deviations).T)


@dataclass(frozen=True, slots=True, eq=False)
class Cuts:
    """Each test is a random line in the plane of two standardised features.

    Two features let a cut follow their correlation, yet leave most cuts clear of a useless column. A line passes
    through a random point between two training rows, so cuts fall where the data are, however skewed.
    """

    standardise: Standardiser
    features: Longs  # (2, tests, ferns)
    weights: Floats  # (2, tests, ferns)
    thresholds: Floats  # (tests, ferns)

    @staticmethod
    def drawn(rows: Floats, ferns: int, tests: int, rng: np.random.Generator, labels: Longs | None = None) -> "Cuts":
        """Return random tests for (N, columns) training rows. Given labels from 0, a few aim at rare classes."""
        standardise = Standardiser.of(rows)
        scores, shape = standardise(rows), (tests, ferns)
        first = rng.integers(len(scores), size=shape)
        second = (first + rng.integers(1, max(len(scores), 2), size=shape)) % len(scores)
        features, weights = np.stack([first, second]), rng.normal(size=(2, *shape))
        start, end = ((weights * scores[features, rng.integers(len(rows), size=shape)]).sum(axis=0) for _ in range(2))
        cuts = Cuts(standardise, features, weights, start + rng.random(shape) * (end - start))
        if labels is not None:
            cuts._aim_at_rare_classes(scores, labels, rng)
        return cuts

    def leaves(self, rows: Floats) -> Words:
        """Return the (ferns, N) leaf indices of (N, columns) rows."""
        step = max(_BATCH_VALUES // self.thresholds.shape[1], 32)
        batches = [self._ask(self.standardise(rows[first : first + step])) for first in range(0, len(rows), step)]
        return cast(Words, np.hstack(batches))

    def _aim_at_rare_classes(self, scores: Floats, labels: Longs, rng: np.random.Generator) -> None:
        """Redraw about a quarter, at most, of each fern's tests, to pass between a rare class and the rest.

        Hardly any random cut does so, and in the leaves that it shares, a rare class is always outvoted.
        """
        sizes, (tests, ferns) = np.bincount(labels), self.thresholds.shape
        rare = np.flatnonzero(sizes < _RARE * sizes.mean())
        aimed = min(_TESTS_A_RARE_CLASS * len(rare), max((tests + 2) // 4, 1)) * ferns
        for turn, label in enumerate(rare[:aimed]):
            fern, test = np.divmod(np.arange(turn, aimed, len(rare)), aimed // ferns)
            members = np.flatnonzero(labels == label)
            offset = scores[:, members].mean(axis=1)  # From the mean of all rows.
            odds = offset**4 + 1e-12  # Of being asked: the features in which the class stands out most.
            features = rng.choice(len(scores), (2, len(fern)), p=odds / odds.sum())
            weights = offset[features] * rng.uniform(0.5, 1, features.shape)
            ends = rng.choice(members, len(fern)), rng.integers(len(labels), size=len(fern))
            start, end = ((weights * scores[features, rows]).sum(axis=0) for rows in ends)
            self.features[:, test, fern], self.weights[:, test, fern] = features, weights
            self.thresholds[test, fern] = start + rng.uniform(0.15, 0.6, len(fern)) * (end - start)

    def _ask(self, scores: Floats) -> Words:
        leaves = np.zeros((self.thresholds.shape[1], scores.shape[1]), np.uint16)
        for test, thresholds in enumerate(self.thresholds):
            (first, second), weights = self.features[:, test], self.weights[:, test, :, None]
            leaves <<= 1
            leaves |= scores[first] * weights[0] + scores[second] * weights[1] > thresholds[:, None]
        return leaves
