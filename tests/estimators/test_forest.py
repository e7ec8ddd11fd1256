import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from recognizer import InputError
from recognizer.estimators import OnlineForestClassifier

X, Y = load_wine(return_X_y=True)


@parametrize_with_checks([OnlineForestClassifier(n_estimators=5)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_wine_is_classified_well():
    assert cross_val_score(OnlineForestClassifier(30, random_state=0), X, Y).mean() > 0.93


def test_a_stream_gives_the_same_forest_row_by_row_and_across_a_pickle():
    order = np.random.default_rng(0).permutation(len(Y))
    rows, names = X[order], np.array(["barolo", "grignolino", "barbera"])[Y[order]]
    whole = OnlineForestClassifier(np.int64(5), random_state=1).partial_fit(rows, names, classes=np.unique(names))
    pieces = OnlineForestClassifier(5, random_state=1).partial_fit(rows[:1], names[:1], classes=names)
    for index in range(1, len(rows)):
        pieces = pickle.loads(pickle.dumps(pieces)) if index == 90 else pieces
        pieces.partial_fit(rows[[index]], names[[index]])

    np.testing.assert_array_equal(whole.predict_proba(X), pieces.predict_proba(X))
    assert whole.score(rows, names) > 0.8


def test_partial_fit_needs_every_class_at_the_start():
    with pytest.raises(ValueError, match="classes must be passed"):
        OnlineForestClassifier().partial_fit(X, Y)
    with pytest.raises(ValueError, match="label 2 is not among"):
        OnlineForestClassifier(2).partial_fit(X, Y, classes=[0, 1])


def test_without_scikit_learn_the_error_names_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; import recognizer.estimators"
    assert '".[sklearn]"' in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (X[:1, :5], Y[:1], "5 features"),
        (X[:1] * np.nan, Y[:1], "NaN"),
        (X[0], Y[:1], "2D array"),
        (X[:2], Y[:1], "inconsistent"),
        (X[:1], [7], "label 7 is not among"),
    ],
)
def test_later_rows_are_checked_as_the_first_are(rows, labels, message):
    forest = OnlineForestClassifier(2).partial_fit(X[:1], Y[:1], classes=[0, 1, 2])
    with pytest.raises(ValueError, match=message):
        forest.partial_fit(rows, labels)
    assert forest.partial_fit(X[:1].tolist(), [2]).forest_.points_seen == 2


def small_zeros(shape, dtype=float, zeros=np.zeros):
    if np.prod(shape) > 10**7:
        raise MemoryError
    return zeros(shape, dtype)


@pytest.mark.parametrize(
    ("name", "stand_in"), [("recognizer.forest.forest._physical_bytes", lambda: 4e9), ("numpy.zeros", small_zeros)]
)
def test_a_forest_that_would_not_fit_in_memory_is_refused(monkeypatch, name, stand_in):
    monkeypatch.setattr(name, stand_in)
    forest = OnlineForestClassifier()
    with pytest.raises(InputError, match=r"100 trees of 1,000 classes take up to 10\.\d GB .* smaller fringe"):
        forest.partial_fit(X, Y, classes=range(1000))
    assert not hasattr(forest, "forest_")
