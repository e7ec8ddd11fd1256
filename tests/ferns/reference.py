"""The paper's equations on dense tables, written to be read, and random problems to try them on."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from recognizer.ferns.compression import QuantisedFerns
from recognizer.ferns.counts import count_leaves
from recognizer.ferns.values import discriminative, generative


@dataclass
class Problem:
    leaves: np.ndarray
    labels: np.ndarray
    tests: int
    classes: int

    @property
    def counts(self):
        return count_leaves(self.leaves, self.labels, self.tests, self.classes)

    @property
    def table(self):
        """A."""
        table = np.zeros((len(self.leaves), 2**self.tests, self.classes), np.int64)
        for fern, leaves in enumerate(self.leaves):
            for leaf, label in zip(leaves, self.labels, strict=True):
                table[fern, leaf, label] += 1
        return table

    def store(self, training=generative, bits=8):
        quantised = QuantisedFerns(training(self.counts), bits)
        return quantised.sparsify(quantised.lambda_0)


def problem(seed, ferns=5, tests=4, classes=6, samples=200):
    """Return samples of unequal classes, each of which has a favourite leaf in each fern."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(classes, samples, p=rng.dirichlet(np.ones(classes)))
    favourites = rng.integers(2**tests, size=(ferns, classes))[:, labels]
    strays = rng.integers(2**tests, size=favourites.shape)
    leaves = np.where(rng.random(favourites.shape) < 0.4, favourites, strays)
    return Problem(leaves.astype(np.uint16), labels, tests, classes)


seeds = st.integers(0, 2**32)
problems = st.builds(problem, seeds, st.integers(1, 6), st.integers(1, 6), st.integers(1, 40), st.integers(0, 150))
trainings = st.sampled_from([generative, discriminative])


def naive_bayes(table, delta):
    """Eq. 5 and 7."""
    in_leaf = (table + delta) / (table + delta).sum(axis=2, keepdims=True)
    totals = table[0].sum(axis=0) + delta
    return np.log(in_leaf) + np.log(totals / totals.sum()) / len(table)


def scores(table, leaves):
    """Eq. 1."""
    return sum(fern[indices].astype(float) for fern, indices in zip(table, leaves, strict=True))


def unpacked(lists, values, shape):
    """Return the dense table of counts or of a sparse store."""
    table = np.zeros((shape[0] * shape[1], shape[2]), np.int64)
    for row in range(len(table)):
        for entry in range(lists.starts[row], lists.starts[row + 1]):
            table[row, lists.classes[entry]] += values[entry]
    return table.reshape(shape)


def table_of(store):
    return unpacked(store, store.values, (store.ferns, 2**store.tests, store.class_count))
