"""The table A of the paper: how often each class reached each leaf."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Ints, Longs, Vector, Words
from recognizer.jit import allocating_kernel

MAX_TESTS = 16  # A leaf index is 16 bits,
MAX_CLASSES = 65_535  # and so is a class.


@dataclass(frozen=True, slots=True, eq=False)
class Counts:
    """The non-zero entries of A, in order of fern, leaf and class. Leaf j of fern i is row i * 2**tests + j."""

    ferns: int
    tests: int
    class_totals: Longs  # (classes,) samples of each class
    starts: Longs  # (rows + 1,) where each row's entries begin
    classes: Words  # (entries,)
    counts: Ints  # (entries,)

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of the dense table: (ferns, leaves, classes)."""
        return self.ferns, 1 << self.tests, len(self.class_totals)

    def row_totals(self) -> Longs:
        """Return the (rows,) number of samples that reached each leaf."""
        return np.diff(np.concatenate(([0], np.cumsum(self.counts, dtype=np.int64)))[self.starts])

    def per_entry(self, per_row: ArrayLike) -> np.ndarray:
        """Repeat a (rows,) array, so that it lines up with the entries."""
        return np.repeat(per_row, np.diff(self.starts))


@allocating_kernel
def _count_fern(
    leaves: Vector[np.uint16],
    labels: Vector[np.uint16],
    row_sizes: Vector[np.int64],
    classes: Vector[np.uint16],
    counts: Vector[np.int32],
) -> int:
    # The samples come in order of class, and a counting sort by leaf keeps that order within each leaf.
    ends = np.zeros(len(row_sizes) + 1, np.int64)
    for leaf in leaves:
        ends[leaf + 1] += 1
    for row in range(len(row_sizes)):
        ends[row + 1] += ends[row]
    by_leaf = np.empty(len(leaves), np.uint16)
    for i in range(len(leaves)):
        by_leaf[ends[leaves[i]]] = labels[i]
        ends[leaves[i]] += 1

    entries = begin = 0
    for row in range(len(row_sizes)):
        first = entries
        for i in range(begin, ends[row]):
            if i == begin or by_leaf[i] != by_leaf[i - 1]:
                classes[entries], counts[entries] = by_leaf[i], 0
                entries += 1
            counts[entries - 1] += 1
        row_sizes[row], begin = entries - first, ends[row]
    return entries


def checked_leaves(leaves: Words, tests: int, ferns: int | None = None) -> Words:
    """Return (ferns, samples) leaf indices that a kernel may follow, or raise ValueError."""
    if not 1 <= tests <= MAX_TESTS:
        raise ValueError(f"a fern has 1 to {MAX_TESTS} tests, got {tests}")
    if leaves.dtype != np.uint16 or leaves.ndim != 2 or len(leaves) == 0 or ferns not in (None, len(leaves)):
        raise ValueError(f"expected uint16 leaves of shape ({ferns or 'ferns'}, N), got {leaves.dtype} {leaves.shape}")
    if int(leaves.max(initial=0)) >> tests:
        raise ValueError(f"a fern of {tests} tests has no leaf {leaves.max()}")
    return np.ascontiguousarray(leaves)


def count_leaves(leaves: Words, labels: ArrayLike, tests: int, classes: int) -> Counts:
    """Count (ferns, N) leaf indices by their (N,) labels, which lie in range(classes)."""
    leaves, labels = checked_leaves(leaves, tests), np.asarray(labels)
    if not 1 <= classes <= MAX_CLASSES:
        raise ValueError(f"ferns tell 1 to {MAX_CLASSES} classes apart, got {classes}")
    if labels.shape != leaves.shape[1:] or ((labels < 0) | (labels >= classes)).any():
        raise ValueError(f"expected {leaves.shape[1]} labels in range({classes})")
    labels = labels.astype(np.uint16)
    order = np.argsort(labels, kind="stable")
    labels = labels[order]

    row_sizes = np.empty((len(leaves), 1 << tests), np.int64)

    def count(fern: int) -> tuple[Words, Ints]:
        found, counts = np.empty(len(labels), np.uint16), np.empty(len(labels), np.int32)
        entries = _count_fern(leaves[fern].take(order), labels, row_sizes[fern], found, counts)
        return found[:entries].copy(), counts[:entries].copy()

    with ThreadPoolExecutor(2) as pool:  # For a small table, starting a thread would take longer than counting.
        each = pool.map if len(labels) > 100_000 else map
        found_by_fern, counts_by_fern = zip(*each(count, range(len(leaves))), strict=True)
    return Counts(
        ferns=len(leaves),
        tests=tests,
        class_totals=np.bincount(labels, minlength=classes),
        starts=np.concatenate(([0], np.cumsum(row_sizes))),
        classes=np.concatenate(found_by_fern),
        counts=np.concatenate(counts_by_fern),
    )
