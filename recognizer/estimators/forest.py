"""The online random forest as a scikit-learn classifier for tables."""

import math
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from recognizer.arrays import Floats
from recognizer.errors import InputError
from recognizer.forest import ForestOptions, OnlineForest, table_rows

_DEFAULTS = ForestOptions()
_NOT_OPTIONS = ("n_estimators", "n_passes", "random_state")


class OnlineForestClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A random forest that learns from a stream, in bounded memory for its split statistics.

    It follows Denil, Matheson and de Freitas, "Consistency of Online Random Forests".

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> OnlineForestClassifier(random_state=0).fit(X, y).score(X, y) > 0.95
    True

    Parameters
    ----------
    n_estimators : The number of trees.
    n_passes : How often `fit` streams the rows, each time in a new order. `partial_fit` streams them once, as given.
    candidates : lambda: a leaf tries 1 + Poisson(lambda) columns. None is the root of the number of columns.
    thresholds, min_points, min_points_growth, min_gain, patience, split_every, fringe, separate_streams :
        As in `recognizer.forest.ForestOptions`.
    random_state : Seeds the trees and the order of the rows.

    Attributes
    ----------
    classes_ : The labels, in the order of `predict_proba`'s columns.
    forest_ : The `recognizer.forest.OnlineForest`, whose classes are indices into `classes_`.
    """

    def __init__(
        self,
        n_estimators: int = _DEFAULTS.trees,
        *,
        n_passes: int = 15,
        candidates: float | None = None,
        thresholds: int = _DEFAULTS.thresholds,
        min_points: float = _DEFAULTS.min_points,
        min_points_growth: float = _DEFAULTS.min_points_growth,
        min_gain: float = _DEFAULTS.min_gain,
        patience: float = _DEFAULTS.patience,
        split_every: int = _DEFAULTS.split_every,
        fringe: int = _DEFAULTS.fringe,
        separate_streams: bool = _DEFAULTS.separate_streams,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.n_passes = n_passes
        self.candidates = candidates
        self.thresholds = thresholds
        self.min_points = min_points
        self.min_points_growth = min_points_growth
        self.min_gain = min_gain
        self.patience = patience
        self.split_every = split_every
        self.fringe = fringe
        self.separate_streams = separate_streams
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Forget everything, then learn the rows `n_passes` times."""
        if not (isinstance(self.n_passes, int | np.integer) and self.n_passes >= 1):
            raise InputError(f"n_passes must be a whole number from 1, got {self.n_passes!r}")
        table, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        rng = check_random_state(self.random_state)
        self._start(unique_labels(labels), rng)
        rows, indices = table_rows(table), self._indices(labels)
        for _ in range(self.n_passes):
            order = rng.permutation(len(indices))
            self.forest_.learn(rows.reordered(order), indices[order])
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn the rows once, in order. The first call needs `classes`: every label that the stream will hold."""
        first = not hasattr(self, "forest_")
        if first and classes is None:
            raise InputError("classes must be passed on the first call to partial_fit")
        table, labels = self._plain_table(X), np.asarray(y)
        if table is None or labels.shape != (len(table),):
            table, labels = validate_data(self, X, y, dtype=np.float32, reset=first)
        if first:
            check_classification_targets(labels)
            self._start(unique_labels(classes), check_random_state(self.random_state))
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError(f"classes differs from the first call's, which were {self.classes_}")
        self.forest_.learn(table_rows(table), self._indices(labels))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the (rows, classes) mean of the trees' posteriors."""
        if (table := self._plain_table(X)) is None:
            check_is_fitted(self, "forest_")
            table = validate_data(self, X, dtype=np.float32, reset=False)
        rows = table_rows(table)
        shares = self.forest_.probabilities(rows).astype(np.float64)
        return cast(Floats, shares / shares.sum(axis=1, keepdims=True))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the likeliest label of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return cast(NDArray[Any], self.classes_[best])

    def _start(self, classes: NDArray[Any], rng: np.random.RandomState) -> None:
        given = {name: value for name, value in self.get_params().items() if name not in _NOT_OPTIONS}
        given |= {"trees": self.n_estimators, "seed": rng.randint(2**31 - 1)}
        if self.candidates is None:
            given["candidates"] = math.sqrt(self.n_features_in_)
        plain: dict[str, Any] = {name: v.item() if isinstance(v, np.generic) else v for name, v in given.items()}
        forest = OnlineForest(self.n_features_in_, len(classes), ForestOptions(**plain))
        forest.learn(table_rows(np.empty((0, forest.dimensions))), [])  # One that is too large is refused here.
        self.forest_, self.classes_ = forest, classes
        self._index_of = {label: index for index, label in enumerate(classes.tolist())}

    def _plain_table(self, X: ArrayLike) -> NDArray[Any] | None:
        """Return X if it is plainly what a fitted forest takes. scikit-learn's checks cost more than learning a row."""
        if not hasattr(self, "forest_") or hasattr(self, "feature_names_in_") or type(X) not in (np.ndarray, list):
            return None
        table = np.asarray(X)
        fits = table.dtype.kind in "fiub" and table.shape[1:] == (self.n_features_in_,) and len(table) > 0
        return table if fits and np.isfinite(table).all() else None

    def _indices(self, labels: NDArray[Any]) -> NDArray[np.intp]:
        try:
            return np.array([self._index_of[label] for label in labels.tolist()], np.intp)
        except KeyError as error:
            raise InputError(f"the label {error.args[0]} is not among the classes {self.classes_}") from None
