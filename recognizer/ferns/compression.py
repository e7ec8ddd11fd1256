"""Quantisation (eq. 9) and L0 sparsification (eq. 15 and Algorithm 1)."""

import numpy as np

from recognizer.arrays import Bytes, Singles
from recognizer.ferns.store import SparseFerns
from recognizer.ferns.values import LeafValues

_CROWDED = 3  # A leaf with this many times its share of the samples pays twice the penalty.


def quantise(values: Singles, low: float, high: float, bits: int) -> Bytes:
    """Map `low` to `high` onto 2**bits levels, rounding down (eq. 9). The largest value is clipped to fit."""
    if not 1 <= bits <= 8:
        raise ValueError(f"a value has 1 to 8 bits, got {bits}")
    levels = (values - np.float32(low)) * np.float32(2**bits / (high - low) if high > low else 0)
    return levels.clip(0, 2**bits - 1).astype(np.uint8)


class QuantisedFerns:
    """The counted entries of L', from which a sparse ensemble follows for any lambda."""

    def __init__(self, values: LeafValues, bits: int = 8, *, thin_crowded: bool = False) -> None:
        """With `thin_crowded`, an entry's L0 penalty grows with the number of samples that reach its leaf.

        That goes beyond the paper. Such an entry is read more often and tells less, so at one size prediction takes
        a third less time and is as good.
        """
        self.counts = values.counts
        self.levels = quantise(values.counted, *values.extremes(), bits)
        self._gains = self.counts.counts * self.levels.astype(np.int64)  # A * L', an entry's worth in eq. 13.
        if thin_crowded:
            totals = self.counts.row_totals()
            penalties = self.counts.per_entry(1 + totals / (_CROWDED * max(totals.mean(), 1)))
            self._gains = np.ceil(self._gains / penalties).astype(np.int64)

    @property
    def lambda_0(self) -> int:
        """The largest lambda that drops only what no training sample needs (eq. 15).

        Entries that were counted but quantise to zero are left out of the minimum. They say nothing, and would make
        it zero, at which Algorithm 1 drops nothing at all.
        """
        useful = self._gains[self._gains > 0]
        return int(useful.min()) if len(useful) else 1

    def lambda_for(self, entries: int) -> int:
        """Return the smallest lambda, from lambda_0 up, that keeps at most this many entries."""
        dropped = len(self._gains) - max(entries, 0)
        if dropped <= 0:
            return self.lambda_0
        return max(int(np.partition(self._gains, dropped - 1)[dropped - 1]) + 1, self.lambda_0)

    def sparsify(self, lambda_: float) -> SparseFerns:
        """Keep the entries with A * L' >= lambda (Algorithm 1). Uncounted entries go at any lambda."""
        kept = np.flatnonzero(self._gains >= max(lambda_, 1))
        return SparseFerns(
            tests=self.counts.tests,
            class_count=len(self.counts.class_totals),
            starts=np.searchsorted(kept, self.counts.starts).astype(np.uint32),
            classes=self.counts.classes[kept],
            values=self.levels[kept],
        )
