"""The table L of the paper: what each leaf says for each class, by generative or discriminative training."""

from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Singles
from recognizer.ferns.counts import Counts


@dataclass(frozen=True, slots=True, eq=False)
class LeafValues:
    """L without its bulk: an entry that was never counted is the sum of a term for its row and one for its class."""

    counts: Counts
    counted: Singles  # (entries,) lined up with the counts
    row_terms: Singles  # (rows,)
    class_terms: Singles  # (classes,)

    def extremes(self) -> tuple[float, float]:
        """Return min(L) and max(L). A count only ever raises an entry, so these bound the whole table."""
        uncounted_high = self.row_terms.max() + self.class_terms.max()
        return float(self.row_terms.min() + self.class_terms.min()), float(self.counted.max(initial=uncounted_high))

    def dense(self) -> Singles:
        """Return the whole (ferns, leaves, classes) table."""
        table = self.row_terms[:, None] + self.class_terms
        table[self.counts.per_entry(np.arange(len(table))), self.counts.classes] = self.counted
        return table.reshape(self.counts.shape)


def generative(counts: Counts, delta: float = 1.0) -> LeafValues:
    """Return the naive Bayes leaves of eq. 5 and 7, with Dirichlet prior `delta`.

    As in the paper, a leaf is normalised over its classes. Normalised per class, sparsifying would change nothing.
    """
    if not delta > 0:
        raise ValueError(f"delta must be positive, got {delta}")
    totals = counts.class_totals + delta
    class_terms = (np.log(totals / totals.sum()) / counts.ferns).astype(np.float32)
    row_terms = np.log(delta / (counts.row_totals() + delta * len(totals))).astype(np.float32)
    counted = np.log1p(counts.counts.astype(np.float32) / np.float32(delta))
    counted += counts.per_entry(row_terms) + class_terms[counts.classes]
    return LeafValues(counts, counted, row_terms, class_terms)


def discriminative(counts: Counts, c: float = 0.25) -> LeafValues:
    """Return the exact minimum of eq. 8, the hinge loss with weight `c`.

    A sample reaches one leaf, so the problem falls apart into one per entry. With y in {1, 0} the samples of other
    classes add only a constant, which leaves l**2 / 2 + c * count * max(1 - l, 0), least at l = min(1, c * count).
    """
    if not c > 0:
        raise ValueError(f"c must be positive, got {c}")
    counted = np.minimum(counts.counts.astype(np.float32) * np.float32(c), np.float32(1))
    ferns, leaves, classes = counts.shape
    return LeafValues(counts, counted, np.zeros(ferns * leaves, np.float32), np.zeros(classes, np.float32))
