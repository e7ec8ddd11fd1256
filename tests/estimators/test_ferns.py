import doctest

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from recognizer.errors import InputError
from recognizer.estimators import FernsClassifier, ferns
from recognizer.estimators.cuts import Cuts

X, Y = load_wine(return_X_y=True)
UNSEEN = X + np.random.default_rng(0).normal(size=X.shape) * X.std(axis=0)
both_trainings = pytest.mark.parametrize("training", ["generative", "discriminative"])


def fitted(rows=X, labels=Y, **parameters):
    return FernsClassifier(**{"n_ferns": 40, "n_tests": 6, "random_state": 0} | parameters).fit(rows, labels)


@parametrize_with_checks([FernsClassifier(), FernsClassifier(30, 6, training="discriminative")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_docstring_example_runs():
    assert tuple(doctest.testmod(ferns)) == (0, 3)


def test_cuts_are_lines_through_standardised_features():
    rows = np.tile(X, (3, 1))  # Several batches.
    cuts = Cuts.drawn(rows, 200, 3, np.random.default_rng(0))
    standard = (rows - X.mean(axis=0)) / X.std(axis=0)

    answers = (standard[:, cuts.features] * cuts.weights).sum(axis=1) - cuts.thresholds
    clear = (np.abs(answers) > 1e-9).all(axis=1).T  # A line may pass through a row.

    assert clear.mean() > 0.99
    np.testing.assert_array_equal(cuts.leaves(rows)[clear], np.einsum("ntf,t->fn", answers > 0, [4, 2, 1])[clear])
    assert (cuts.features[0] != cuts.features[1]).all()


@both_trainings
def test_unseen_rows_are_classified_and_mistakes_are_less_confident(training):
    estimator, folds = FernsClassifier(training=training, random_state=0), StratifiedKFold(5)

    probabilities = cross_val_predict(estimator, X, Y, cv=folds, method="predict_proba")

    right, confidence = probabilities.argmax(axis=1) == Y, probabilities.max(axis=1)
    assert right.mean() > 0.94
    assert confidence[~right].mean() + 0.15 < confidence[right].mean() < 0.99


@pytest.mark.parametrize(("bits", "tolerance"), [(8, 0.005), (5, 0.04)])
def test_without_sparsifying_probabilities_are_the_geometric_mean_of_the_leaves(bits, tolerance):
    estimator = fitted(reg_lambda=0, bits=bits, delta=0.5)
    same_leaf = estimator._leaves(UNSEEN)[:, :, None] == estimator._leaves(X)[:, None]
    counts = same_leaf @ np.eye(3)[Y]
    expected = np.exp((np.log(counts + 0.5).sum(axis=0) + np.log(np.bincount(Y) + 0.5)) / 40)

    error = estimator.predict_proba(UNSEEN) - expected / expected.sum(axis=1, keepdims=True)

    assert tolerance / 20 < np.abs(error).max() < tolerance


@both_trainings
@pytest.mark.parametrize(("classes", "storage"), [(2, "dense"), (30, "sparse")])
def test_the_smaller_store_saves_three_quarters_or_more(training, classes, storage):
    estimator = fitted(*make_blobs(300, 5, centers=classes, random_state=0), training=training)

    assert estimator.storage_ == storage
    assert estimator.dense_nbytes_ == 4 * 40 * 2**6 * classes
    assert estimator.nbytes_ <= estimator.dense_nbytes_ / 4


def test_lambda_raises_sparsity_from_none_through_lambda_0():
    usual = fitted()
    none, at_lambda_0, more = (fitted(reg_lambda=usual.lambda_0_ * factor) for factor in (0, 1, 5))

    assert none.sparsity_ < 0.01 < usual.sparsity_ == at_lambda_0.sparsity_ < more.sparsity_


@both_trainings
def test_with_every_entry_dropped_the_classes_are_equal(training):
    np.testing.assert_allclose(fitted(training=training, reg_lambda=np.inf).predict_proba(X), 1 / 3)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_units_offsets_and_constant_columns_change_nothing(unit):
    def restated(rows, constant):
        return np.column_stack([np.full(len(rows), constant), (rows * np.arange(1, 14) - 1000) * unit])

    probabilities = fitted(restated(X, 0.1)).predict_proba(restated(UNSEEN, 7))

    np.testing.assert_allclose(probabilities, fitted().predict_proba(UNSEEN), atol=0.02)


@both_trainings
@pytest.mark.parametrize(("columns", "telling"), [(2, 2), (5, 1), (20, 2)])
def test_a_class_of_one_row_in_a_hundred_is_found(training, columns, telling):
    rows, labels = np.random.default_rng(0).normal(size=(4000, columns)), np.arange(4000) % 100 == 0
    rows[labels, :telling] += 7

    found = FernsClassifier(training=training, random_state=0).fit(rows[:2000], labels[:2000]).predict(rows[2000:])

    assert found[labels[2000:]].mean() > 0.9
    assert found[~labels[2000:]].mean() < 0.002


@both_trainings
def test_a_class_weight_counts_as_repeated_rows(training):
    rows, labels = np.ones((6, 1)), list("aabbbb")
    weighted = fitted(rows, labels, training=training, C=0.1, class_weight={"a": 3})
    repeated = fitted(np.ones((10, 1)), list("aaaaaabbbb"), training=training, C=0.1)

    np.testing.assert_allclose(weighted.predict_proba([[1]]), repeated.predict_proba([[1]]), atol=0.01)
    assert weighted.predict([[1]]) == ["a"]
    balanced = fitted(rows, labels, training=training, class_weight="balanced")
    np.testing.assert_allclose(balanced.predict_proba([[1]]), 0.5, atol=0.01)
    assert 0 not in fitted(training=training, class_weight={0: 0}).predict(X)


def test_with_only_constant_columns_the_commonest_class_wins():
    assert fitted(np.ones((6, 2)), list("abbbcc")).predict([[1, 1], [5, -2]]).tolist() == ["b", "b"]


@both_trainings
def test_a_single_class_is_always_the_answer(training):
    estimator = fitted(X, ["red"] * len(X), training=training)

    assert set(estimator.predict(UNSEEN)) == {"red"}
    np.testing.assert_array_equal(estimator.predict_proba(UNSEEN), np.ones((len(X), 1)))


@both_trainings
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_classes_of_one_sample_each_are_recalled(training):
    labels = np.arange(len(X))

    np.testing.assert_array_equal(fitted(X, labels, training=training).predict(X), labels)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_that_are_not_finite_are_refused(value):
    spoilt = X.copy()
    spoilt[3, 4] = value
    for use in (fitted, fitted().predict, fitted().predict_proba):
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            use(spoilt)


@both_trainings
def test_thousands_of_ferns_do_not_overflow(training):
    estimator = fitted(n_ferns=np.int16(3000), n_tests=np.uint8(5), bits=np.uint8(8), training=training)

    assert estimator.score(X, Y) > 0.97


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_the_most_classes_are_told_apart_and_one_more_is_refused():
    rows, labels = np.random.default_rng(0).normal(size=(65_536, 8)), np.arange(65_536)

    estimator = fitted(rows[1:], labels[1:], n_ferns=8, n_tests=12)

    np.testing.assert_array_equal(estimator.predict(rows[-20:]), labels[-20:])
    with pytest.raises(InputError, match="classes is 65,536"):
        fitted(rows, labels)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_ferns": 0}, "n_ferns must be"),
        ({"n_ferns": 2.5}, "n_ferns must be a whole number"),
        ({"n_tests": 17}, "n_tests must be"),
        ({"bits": 9}, "bits must be"),
        ({"training": "svm"}, "training must be"),
        ({"reg_lambda": -1}, "reg_lambda must be"),
        ({"class_weight": "equal"}, "class_weight must be"),
        ({"class_weight": {0: -1}}, "class_weight must hold"),
        ({"delta": None}, "delta must be"),
        ({"C": float("nan")}, "C must be"),
        ({"n_ferns": 5000, "n_tests": 16}, "past the limit"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(InputError, match=message):
        fitted(**parameters)
