"""The sparse store of the paper's section 5, and prediction (eq. 1) straight from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bools, Bytes, Ints, Longs, Words
from recognizer.ferns.counts import MAX_CLASSES, MAX_TESTS, checked_leaves
from recognizer.jit import allocating_kernel, prefetch

Starts = NDArray[np.uint32]
_BATCH = 32


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class SparseFerns:
    """Each leaf as a list of (16-bit class, 8-bit value). Leaf j of fern i is row i * 2**tests + j.

    Construction checks every index, so the kernels need not.
    """

    tests: int
    class_count: int
    starts: Starts  # (rows + 1,) where each row's entries begin
    classes: Words  # (entries,)
    values: Bytes  # (entries,)

    def __post_init__(self) -> None:
        if not (1 <= self.tests <= MAX_TESTS and 1 <= self.class_count <= MAX_CLASSES):
            raise ValueError(f"{self.tests} tests or {self.class_count} classes is out of range")
        if self.ferns < 1 or self.starts.shape != ((self.ferns << self.tests) + 1,):
            raise ValueError("the leaves do not make up whole ferns")
        if self.starts[0] != 0 or (self.starts[1:] < self.starts[:-1]).any():
            raise ValueError("the leaves are out of order")
        if not self.classes.shape == self.values.shape == (self.starts[-1],):
            raise ValueError("the leaves and their entries differ in number")
        if self.classes.max(initial=0) >= self.class_count:
            raise ValueError("an entry names a class that does not exist")

    @property
    def ferns(self) -> int:
        return (len(self.starts) - 1) >> self.tests

    @property
    def nbytes(self) -> int:
        """Three bytes an entry and four a leaf."""
        return self.starts.nbytes + self.classes.nbytes + self.values.nbytes

    @property
    def dense_entries(self) -> int:
        """The size of the full table."""
        return (len(self.starts) - 1) * self.class_count

    @property
    def sparsity(self) -> float:
        """The share of the full table that is left out."""
        return 1 - len(self.values) / self.dense_entries

    def only(self, chosen: Bools) -> "SparseFerns":
        """Return the ensemble for the classes that a (classes,) mask chooses, numbered afresh."""
        if chosen.all():
            return self
        kept = np.flatnonzero(chosen[self.classes])
        return SparseFerns(
            tests=self.tests,
            class_count=int(chosen.sum()),
            starts=np.searchsorted(kept, self.starts).astype(np.uint32),
            classes=(np.cumsum(chosen) - 1).astype(np.uint16)[self.classes[kept]],
            values=self.values[kept],
        )

    def scores(self, leaves: Words) -> Ints:
        """Return the (N, classes) sums of eq. 1 for (ferns, N) leaf indices."""
        scores = np.zeros((leaves.shape[-1], self.class_count), np.int32)
        _score_all(self.starts, self.classes, self.values, checked_leaves(leaves, self.tests, self.ferns), scores)
        return scores

    def predict(self, leaves: Words) -> Ints:
        """Return the (N,) best classes. Of equals, the first wins."""
        return self.best_in_groups(leaves, np.array([0, self.class_count]))[0].ravel()

    def best_in_groups(self, leaves: Words, bounds: Longs) -> tuple[Ints, Ints]:
        """Return the best class and its score, each (groups, N), within runs of classes.

        Group g is the classes from bounds[g] up to bounds[g + 1], and its classes are numbered from zero.
        """
        edges = bounds.tolist()
        if edges[0] != 0 or edges[-1] != self.class_count or edges != sorted(set(edges)):
            raise ValueError(f"the bounds must rise from 0 to {self.class_count}")
        best, scores = np.empty((2, len(bounds) - 1, leaves.shape[-1]), np.int32)
        leaves = checked_leaves(leaves, self.tests, self.ferns)
        _best_in_groups(self.starts, self.classes, self.values, leaves, bounds, best, scores)
        return best, scores


def merge(stores: Sequence[SparseFerns]) -> SparseFerns:
    """Join ensembles that ask the same tests, so that one lookup serves all. Their classes are numbered on."""
    if len(stores) == 1:
        return stores[0]
    sizes = [np.diff(store.starts).astype(np.int64) for store in stores]
    starts = np.concatenate(([0], np.cumsum(np.sum(sizes, axis=0))))
    classes, values = np.empty(starts[-1], np.uint16), np.empty(starts[-1], np.uint8)
    free, class_count = starts[:-1].copy(), 0
    for store, size in zip(stores, sizes, strict=True):
        places = np.repeat(free - store.starts[:-1], size) + np.arange(len(store.values))
        classes[places], values[places] = store.classes + class_count, store.values
        free += size
        class_count += store.class_count
    return SparseFerns(
        tests=stores[0].tests, class_count=class_count, starts=starts.astype(np.uint32), classes=classes, values=values
    )


@allocating_kernel
def _look_up(starts: Starts, leaves: Words, first: int, spans: Starts) -> int:
    """Fill in where the lists of the next batch of samples lie, and return its size.

    These reads do not wait for each other, so their cache misses overlap, as they could not between the lists' loops.
    """
    rows_per_fern, size = (len(starts) - 1) // len(leaves), min(len(spans), leaves.shape[1] - first)
    for fern in range(len(leaves)):
        rows, reached = starts[fern * rows_per_fern :], leaves[fern, first:]
        for i in range(size):
            spans[i, fern, 0], spans[i, fern, 1] = rows[reached[i]], rows[np.uint64(reached[i] + 1)]
    return size


@allocating_kernel
def _score_all(starts: Starts, classes: Words, values: Bytes, leaves: Words, scores: Ints) -> None:
    spans = np.empty((_BATCH, len(leaves), 2), np.uint32)
    for first in range(0, leaves.shape[1], _BATCH):
        for i in range(_look_up(starts, leaves, first, spans)):
            for fern in range(len(leaves)):
                for entry in range(np.uint64(spans[i, fern, 0]), np.uint64(spans[i, fern, 1])):
                    scores[first + i, classes[entry]] += values[entry]


@allocating_kernel
def _best_in_groups(
    starts: Starts, classes: Words, values: Bytes, leaves: Words, bounds: Longs, best: Ints, best_scores: Ints
) -> None:
    spans, scores = np.zeros((_BATCH, len(leaves), 2), np.uint32), np.zeros(bounds[-1], np.int32)
    for first in range(0, leaves.shape[1], _BATCH):
        for i in range(_look_up(starts, leaves, first, spans)):
            for fern in range(len(leaves)):
                coming = spans[min(i + 1, _BATCH - 1), fern, 0]  # Waiting for memory would take as long as the sums.
                for ahead in range(0, 96, 32):
                    prefetch(classes, coming + ahead)
                for ahead in range(0, 128, 64):
                    prefetch(values, coming + ahead)
                # Unsigned indices skip numba's test for a minus sign.
                for entry in range(np.uint64(spans[i, fern, 0]), np.uint64(spans[i, fern, 1])):
                    scores[classes[entry]] += values[entry]
            for group in range(len(bounds) - 1):
                low, size = np.uint64(bounds[group]), bounds[group + 1] - bounds[group]
                # Two reductions that vectorise are faster than one argmax that does not.
                top, winner = np.int32(0), np.int32(size)
                for k in range(size):
                    top = max(top, scores[low + np.uint64(k)])
                for k in range(size):
                    winner = min(winner, np.int32(k) if scores[low + np.uint64(k)] == top else np.int32(size))
                    scores[low + np.uint64(k)] = 0
                best[group, first + i], best_scores[group, first + i] = winner, top
