"""The full table as a store: the paper's original ensemble in floats, or in bytes where lists would be larger."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from recognizer.arrays import Bytes, Ints, Singles, Words
from recognizer.ferns.counts import checked_leaves
from recognizer.ferns.store import SparseFerns
from recognizer.jit import kernel


@dataclass(frozen=True, slots=True, eq=False)
class DenseFerns:
    """Every class of every leaf, with no indices."""

    table: Bytes | Singles  # (ferns, 2**tests, classes)

    def __post_init__(self) -> None:
        shape = self.table.shape
        if self.table.dtype not in (np.uint8, np.float32) or len(shape) != 3 or 0 in shape or shape[1].bit_count() != 1:
            raise ValueError(f"expected (ferns, 2**tests, classes) bytes or singles, got {shape} {self.table.dtype}")

    @property
    def nbytes(self) -> int:
        return self.table.nbytes

    @property
    def sparsity(self) -> float:
        """The share of the table that is zero."""
        return 1 - int(np.count_nonzero(self.table)) / self.table.size

    def scores(self, leaves: Words) -> Ints | Singles:
        """Return the (N, classes) sums of eq. 1 for (ferns, N) leaf indices."""
        ferns, leaf_count, classes = self.table.shape
        leaves = checked_leaves(leaves, leaf_count.bit_length() - 1, ferns)
        kind: DTypeLike = np.int32 if self.table.dtype == np.uint8 else np.float32
        scores: NDArray[Any] = np.zeros((leaves.shape[1], classes), kind)
        _add_leaves(self.table, leaves, scores)
        return scores

    def predict(self, leaves: Words) -> Ints:
        """Return the (N,) best classes. Of equals, the first wins."""
        step = 1 + 2**16 // self.table.shape[2]  # The scores of this many samples stay in the cache.
        best = np.empty(leaves.shape[-1], np.int32)
        for first in range(0, len(best), step):
            best[first : first + step] = self.scores(leaves[:, first : first + step]).argmax(axis=1)
        return best


def smaller_store(sparse: SparseFerns) -> SparseFerns | DenseFerns:
    """Return the same ensemble as lists or as dense bytes, whichever is smaller: a quarter of the floats at most.

    Lists lose when there are few classes, because each leaf's pointer alone is as large as four values.
    """
    if sparse.nbytes <= sparse.dense_entries:
        return sparse
    rows = np.repeat(np.arange(len(sparse.starts) - 1), np.diff(sparse.starts))
    table = np.zeros((len(sparse.starts) - 1, sparse.class_count), np.uint8)
    table[rows, sparse.classes] = sparse.values
    return DenseFerns(table.reshape(sparse.ferns, -1, sparse.class_count))


@kernel
def _add_leaves(table: Bytes | Singles, leaves: Words, scores: Ints | Singles) -> None:
    for sample in range(leaves.shape[1]):
        total = scores[sample]
        for fern in range(len(leaves)):
            leaf = table[fern, leaves[fern, sample]]
            for k in range(len(leaf)):
                total[k] += leaf[k]
