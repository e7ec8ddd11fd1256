"""The sparse store of the paper's section 5, and prediction (eq. 1) straight from it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bytes, Ints, Matrix, Vector, Words
from recognizer.ferns.counts import MAX_CLASSES, MAX_TESTS, checked_leaves
from recognizer.jit import kernel, prefetch, scratch

Starts = NDArray[np.uint32]
_MAX_FERNS = 128  # For `classify`, whose sums of bytes have 15 bits. A target has at most half as many.
_BATCH, _CHUNK, _QUEUE = 32, 32, 2048  # Samples; entries that are copied at once; and entries in all.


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

    @property
    def lists(self) -> "Ferns":
        return Ferns(self.starts, self.classes, self.values, 0, self.class_count)

    def scores(self, leaves: Words) -> Ints:
        """Return the (N, classes) sums of eq. 1 for (ferns, N) leaf indices."""
        scores = np.zeros((leaves.shape[-1], self.class_count), np.int32)
        _score_all(self.lists, checked_leaves(leaves, self.tests, self.ferns), scores)
        return scores

    def predict(self, leaves: Words) -> Ints:
        """Return the (N,) best classes. Of equals, the first wins."""
        if self.ferns > _MAX_FERNS:
            return np.asarray(self.scores(leaves).argmax(axis=1), np.int32)
        leaves = checked_leaves(leaves, self.tests, self.ferns)
        votes = np.empty((leaves.shape[1], 2), np.int32)
        classify(self.lists, leaves, np.ones(len(votes), np.bool_), 0, len(votes), votes)
        return votes[:, 0]


class Ferns(NamedTuple):
    """The store as kernels take it. Its entries name only the classes from `low` up to `high`."""

    starts: Vector[np.uint32]
    classes: Vector[np.uint16]
    values: Vector[np.uint8]
    low: int
    high: int


@kernel
def classify(
    ferns: Ferns, leaves: Matrix[np.uint16], live: Vector[np.bool_], first: int, last: int, votes: Matrix[np.int32]
) -> None:
    """Fill in the best class, and its score, of the samples from `first` up to `last` that are `live`."""
    spans, scores = scratch((_BATCH, len(leaves), 2), np.uint32), scratch(ferns.high + _CHUNK, np.int32)
    classes, values = scratch(_QUEUE + _CHUNK, np.uint16), scratch(_QUEUE + _CHUNK, np.uint8)
    used, safe = (
        scores[ferns.low :][: (ferns.high - ferns.low + _CHUNK - 1) // _CHUNK * _CHUNK],
        len(ferns.values) - _CHUNK,
    )
    # A score's low half counts down with its class. So the greatest also tells the winner, and one pass finds it.
    for k in range(len(used)):
        used[k] = 0xFFFF - k
    for start in range(first, last, _BATCH):
        for i in range(_look_up(ferns.starts, leaves, start, last, spans)):
            if not live[start + i]:
                continue
            # A loop over each short list would end in a mispredicted branch. So they are first copied into one queue,
            # in chunks of which the next overwrites what is too much.
            queued = 0
            for fern in range(len(leaves)):
                coming = spans[min(i + 1, _BATCH - 1), fern, 0]  # Waiting for memory would take as long as the sums.
                prefetch(ferns.classes, coming)
                prefetch(ferns.values, coming)
                entry, end = np.int64(spans[i, fern, 0]), np.int64(spans[i, fern, 1])
                while entry <= safe and queued <= _QUEUE:
                    for k in range(_CHUNK):
                        classes[queued + k], values[queued + k] = ferns.classes[entry + k], ferns.values[entry + k]
                    queued, entry = queued + min(int(end - entry), _CHUNK), entry + _CHUNK
                    if entry >= end:
                        break
                for rest in range(entry, end):
                    scores[ferns.classes[rest]] += ferns.values[rest] << 16
            for k in range(queued):
                scores[classes[k]] += values[k] << 16
            top = np.int32(0xFFFF)
            for k in range(len(used)):
                top, used[k] = max(top, used[k]), 0xFFFF - k
            votes[start + i, 0], votes[start + i, 1] = ferns.low + 0xFFFF - (top & 0xFFFF), top >> 16


@kernel
def _look_up(starts: Starts, leaves: Words, first: int, last: int, spans: Starts) -> int:
    """Fill in where the lists of the next batch of samples lie, and return its size.

    These reads do not wait for each other, so their cache misses overlap, as they could not between the lists' loops.
    """
    rows_per_fern, size = (len(starts) - 1) // len(leaves), min(len(spans), last - first)
    for fern in range(len(leaves)):
        rows, reached = starts[fern * rows_per_fern :], leaves[fern, first:]
        for i in range(size):
            spans[i, fern, 0], spans[i, fern, 1] = rows[reached[i]], rows[reached[i] + 1]
    return size


@kernel
def _score_all(ferns: Ferns, leaves: Words, scores: Ints) -> None:
    spans = scratch((_BATCH, len(leaves), 2), np.uint32)
    for first in range(0, leaves.shape[1], _BATCH):
        for i in range(_look_up(ferns.starts, leaves, first, leaves.shape[1], spans)):
            for fern in range(len(leaves)):
                for entry in range(spans[i, fern, 0], spans[i, fern, 1]):
                    scores[first + i, ferns.classes[entry]] += ferns.values[entry]
