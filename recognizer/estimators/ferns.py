"""Compressed random ferns as a scikit-learn classifier for tables."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from recognizer.arrays import Floats, Words
from recognizer.errors import InputError
from recognizer.estimators.cuts import Cuts
from recognizer.ferns.compression import QuantisedFerns, quantise
from recognizer.ferns.counts import MAX_CLASSES, MAX_TESTS, Counts, count_leaves
from recognizer.ferns.dense import DenseFerns, smaller_store
from recognizer.ferns.values import LeafValues, discriminative, generative

_MAX_FERNS = 100_000  # Sums of bytes stay far inside 32 bits.
_MAX_LEAVES = 2**26
_MAX_WEIGHT = 1e9
_LEAST_ROWS = 0.01  # An entry that weighs less is dropped. In a sparse store, merely being there is a strong vote.
_MAX_ENTRIES = 2**30  # Counted or dense. The sparse store's pointers have 32 bits.
_WHOLE_RANGES = {"n_ferns": (1, _MAX_FERNS), "n_tests": (1, MAX_TESTS), "bits": (1, 8)}
_REAL_RANGES = {"delta": (1e-9, 1e4), "C": (1e-9, 1e9), "reg_lambda": (0, math.inf)}  # Leaf values are singles.


class FernsClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Random ferns with quantised, sparse leaves. Features are standardised inside, so their units do not matter.

    It follows Rodriguez and Sequeira, "Improving ferns ensembles by sparsifying and quantising posterior
    probabilities".

    >>> from sklearn.datasets import load_wine
    >>> ferns = FernsClassifier(random_state=0).fit(*load_wine(return_X_y=True))
    >>> ferns.nbytes_ <= ferns.dense_nbytes_ / 4
    True

    Parameters
    ----------
    n_ferns : More are steadier, but larger and slower.
    n_tests : Per fern, 1 to 16. More draw finer borders; each doubles the number of leaves.
    training : "generative" (naive Bayes, eq. 5 and 7) or "discriminative" (hinge loss, eq. 8).
    bits : Per leaf value, 1 to 8 (eq. 9). A value takes a byte in any case.
    reg_lambda : The lambda of Algorithm 1. None is lambda_0, which drops only what no training row reached. Larger
        values drop more, and 0 drops nothing.
    delta : The Dirichlet prior of generative training.
    C : The weight of the hinge loss in discriminative training. An entry is full at 1 / C rows.
    class_weight : How many rows each row of a class counts for: a dict by label, or "balanced" for equal totals.
    random_state : Seeds the tests.

    Attributes
    ----------
    classes_ : The labels, in the order of `predict_proba`'s columns.
    nbytes_ : The memory that the leaves take; at most a quarter of `dense_nbytes_`. Each test takes 40 bytes besides.
    dense_nbytes_ : What they would take as single-precision floats.
    sparsity_ : The share of the leaf values that are zero.
    storage_ : "sparse" or "dense", whichever is smaller.
    lambda_0_ : Eq. 15, the scale for `reg_lambda`.
    """

    def __init__(
        self,
        n_ferns: int = 200,
        n_tests: int = 10,
        *,
        training: Literal["generative", "discriminative"] = "generative",
        bits: int = 8,
        reg_lambda: float | None = None,
        delta: float = 1.0,
        C: float = 0.25,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_ferns = n_ferns
        self.n_tests = n_tests
        self.training = training
        self.bits = bits
        self.reg_lambda = reg_lambda
        self.delta = delta
        self.C = C
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (N, features) finite numbers and their (N,) labels."""
        self._check_parameters()
        rows, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        ferns, tests = int(self.n_ferns), int(self.n_tests)  # A small numpy integer would overflow in a shift.
        self._check_size(len(rows), ferns, ferns << tests, len(classes))

        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self._cuts = Cuts.drawn(rows, ferns, tests, rng, labels)
        counts = count_leaves(self._cuts.leaves(rows), labels, tests, len(classes))
        self._compress(self._values(counts, self._class_weights(classes, classes[labels])))
        self.classes_ = classes
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the (N,) labels with the highest sum over the ferns (eq. 1)."""
        leaves = self._leaves(X)
        return self.classes_[self._store.predict(leaves)]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return (N, classes) probabilities: the normalised mean of the ferns' answers.

        For generative ferns the mean is geometric. Their plain product (eq. 6) picks the same class, but counts the
        same evidence once per fern, and so is nearly always 0 or 1.
        """
        leaves = self._leaves(X)
        scores = self._store.scores(leaves).astype(np.float64)
        if self._nats_per_level is None:
            weights = scores + ~scores.any(axis=1, keepdims=True)  # With no vote at all, the classes are equal.
        else:
            weights = np.exp((scores - scores.max(axis=1, keepdims=True)) * self._nats_per_level / len(leaves))
        return cast(Floats, weights / weights.sum(axis=1, keepdims=True))

    @property
    def _keeps_everything(self) -> bool:
        """Discriminative entries that were never counted are zero already, so for them lambda 0 is lambda_0."""
        return self.reg_lambda == 0 and self.training == "generative"

    def _class_weights(self, classes: NDArray[Any], y: NDArray[Any]) -> Floats | None:
        if self.class_weight is None:
            return None
        if not (isinstance(self.class_weight, dict) or self.class_weight == "balanced"):
            raise InputError(f"class_weight must be a dict, 'balanced' or None, got {self.class_weight!r}")
        weights: Floats = compute_class_weight(self.class_weight, classes=classes, y=y)
        if not (((weights >= 0) & (weights <= _MAX_WEIGHT)).all() and weights.max() >= 1 / _MAX_WEIGHT):
            raise InputError(f"class_weight must hold numbers from 0 to {_MAX_WEIGHT:g}, not all of them 0")
        return weights

    def _values(self, counts: Counts, weights: Floats | None) -> LeafValues:
        """Return the leaves. Counts are whole numbers, so weighted ones are taken in a unit far smaller than a row."""
        weighted, unit = counts, 1.0
        if weights is not None:
            unit = float((counts.class_totals * weights).max()) / 2**30
            entries = np.rint(counts.counts * weights[counts.classes] / unit).astype(np.int32)
            totals = np.rint(counts.class_totals * weights / unit).astype(np.int64)
            weighted = replace(counts, counts=entries, class_totals=totals)
            counts = replace(counts, counts=counts.counts * (entries * unit > _LEAST_ROWS * min(weights.max(), 1)))
        is_generative = self.training == "generative"
        values = generative(weighted, self.delta / unit) if is_generative else discriminative(weighted, self.C * unit)
        return replace(values, counts=counts)  # Sparsifying goes by rows, so that lambda keeps its scale.

    def _compress(self, values: LeafValues) -> None:
        bits, (low, high) = int(self.bits), values.extremes()
        quantised = QuantisedFerns(values, bits)
        self.lambda_0_ = quantised.lambda_0
        self._store = (
            DenseFerns(quantise(values.dense(), low, high, bits))
            if self._keeps_everything
            else smaller_store(quantised.sparsify(self.reg_lambda or self.lambda_0_))
        )
        self._nats_per_level = (high - low) / 2**bits if self.training == "generative" else None
        self.nbytes_, self.dense_nbytes_ = self._store.nbytes, 4 * math.prod(values.counts.shape)
        self.sparsity_ = self._store.sparsity
        self.storage_ = "dense" if isinstance(self._store, DenseFerns) else "sparse"

    def _leaves(self, X: ArrayLike) -> Words:
        check_is_fitted(self, "classes_")
        return self._cuts.leaves(validate_data(self, X, dtype=np.float64, reset=False))

    def _check_parameters(self) -> None:
        if self.training not in ("generative", "discriminative"):
            raise InputError(f"training must be 'generative' or 'discriminative', got {self.training!r}")
        for ranges, kind, noun in ((_WHOLE_RANGES, Integral, "a whole number"), (_REAL_RANGES, Real, "a number")):
            for name, (low, high) in ranges.items():
                value = getattr(self, name)
                fits = isinstance(value, kind) and low <= float(value) <= high
                if not (fits or (value is None and name == "reg_lambda")):
                    raise InputError(f"{name} must be {noun} from {low:g} to {high:g}, got {value!r}")

    def _check_size(self, rows: int, ferns: int, leaves: int, classes: int) -> None:
        limits = {
            "the number of classes": (classes, MAX_CLASSES),
            "n_ferns * 2**n_tests": (leaves, _MAX_LEAVES),
            "n_ferns * rows": (ferns * rows, _MAX_ENTRIES),
            "with reg_lambda=0, n_ferns * 2**n_tests * classes": (
                leaves * classes if self._keeps_everything else 0,
                _MAX_ENTRIES,
            ),
        }
        for what, (size, limit) in limits.items():
            if size > limit:
                raise InputError(f"{what} is {size:,}, past the limit of {limit:,}")
