from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.ferns.counts import MAX_CLASSES
from recognizer.ferns.dense import DenseFerns, smaller_store
from recognizer.ferns.store import Ferns, SparseFerns, classify
from recognizer.ferns.values import generative
from recognizer.tracking.search.matching import keep_coarse
from tests.ferns.reference import Problem, problem, problems, scores, table_of, trainings


def any_leaves(ferns, tests, samples=50):
    return np.random.default_rng(0).integers(2**tests, size=(ferns, samples), dtype=np.uint16)


def unanimous(ferns, classes):
    """Return a store in which every leaf gives the last class the largest value."""
    return SparseFerns(
        tests=1,
        class_count=classes,
        starts=np.arange(2 * ferns + 1, dtype=np.uint32),
        classes=np.full(2 * ferns, classes - 1, np.uint16),
        values=np.full(2 * ferns, 255, np.uint8),
    )


@given(problems, trainings, st.integers(1, 8))
def test_both_stores_predict_by_equation_1_and_the_first_of_equals_wins(problem, training, bits):
    sparse = problem.store(training, bits)
    leaves = any_leaves(sparse.ferns, sparse.tests)
    expected = scores(table_of(sparse), leaves)

    for store in (sparse, DenseFerns(table_of(sparse).astype(np.uint8))):
        np.testing.assert_array_equal(store.scores(leaves), expected)
        np.testing.assert_array_equal(store.predict(leaves), expected.argmax(axis=1))
        assert store.predict(leaves[:, :0]).shape == (0,)


def test_floats_predict_by_equation_1_across_batches():
    table = np.random.default_rng(0).normal(size=(3, 8, 5000)).astype(np.float32)
    leaves = any_leaves(3, 3)

    np.testing.assert_allclose(DenseFerns(table).scores(leaves), scores(table, leaves), atol=1e-5)
    np.testing.assert_array_equal(DenseFerns(table).predict(leaves), scores(table, leaves).argmax(axis=1))


@given(problems, trainings)
def test_the_smaller_store_is_the_same_ensemble_in_at_most_a_quarter_of_the_floats(problem, training):
    sparse = problem.store(training)
    table, leaves = table_of(sparse), any_leaves(sparse.ferns, sparse.tests)

    store = smaller_store(sparse)

    assert store.nbytes == min(table.size, 3 * np.count_nonzero(table) + 4 * (table[..., 0].size + 1))
    assert store.sparsity == pytest.approx(np.mean(table == 0))
    np.testing.assert_array_equal(store.scores(leaves), scores(table, leaves))


@pytest.mark.parametrize(("classes", "kind"), [(2, DenseFerns), (MAX_CLASSES, SparseFerns)])
def test_sums_past_sixteen_bits_and_the_last_class_survive(classes, kind):
    store, leaves = smaller_store(unanimous(1000, classes)), any_leaves(1000, 1, samples=2)

    assert isinstance(store, kind)
    assert store.scores(leaves)[:, -1].tolist() == [255_000] * 2
    assert store.predict(leaves).tolist() == [classes - 1] * 2


@pytest.mark.parametrize("leaves", [any_leaves(4, 4), any_leaves(5, 5), any_leaves(5, 4).astype(np.int32)])
def test_leaves_of_other_ferns_are_refused(leaves):
    values = generative(problem(0).counts)
    for store in (problem(0).store(), DenseFerns(values.dense())):
        for ask in (store.scores, store.predict):
            with pytest.raises(ValueError, match=r"leaves|leaf"):
                ask(leaves)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tests": 17}, "out of range"),
        ({"tests": 3}, "whole ferns"),
        ({"starts": np.array([0, 2, 1, 3, 4], np.uint32)}, "out of order"),
        ({"starts": np.array([0, 1, 2, 3, 5], np.uint32)}, "differ in number"),
        ({"values": np.ones(3, np.uint8)}, "differ in number"),
        ({"class_count": 2}, "does not exist"),
    ],
)
def test_a_store_whose_indices_lead_astray_cannot_be_made(change, message):
    with pytest.raises(ValueError, match=message):
        replace(unanimous(2, 3), **change)


@pytest.mark.parametrize("table", [np.ones((2, 3, 4), np.uint8), np.ones((2, 4), np.uint8), np.ones((2, 4, 4))])
def test_a_dense_table_has_whole_ferns_of_bytes_or_singles(table):
    with pytest.raises(ValueError, match="expected"):
        DenseFerns(table)


def test_the_last_leaf_of_sixteen_tests_is_read():
    leaves = np.array([[0, 2**16 - 1], [2**16 - 1, 0]], np.uint16)

    store = Problem(leaves, np.array([0, 1]), tests=16, classes=2).store()

    assert store.scores(leaves).tolist() == [[510, 0], [0, 510]]
    assert store.predict(leaves).tolist() == [0, 1]


def test_the_coarse_keypoints_keep_their_scores(coffee):
    leaves, keypoints = (
        np.random.default_rng(0).integers(4096, size=(16, 50), dtype=np.uint16),
        coffee.reference_keypoints(),
    )
    ferns, votes = coffee.store.lists, np.empty((50, 2), np.int32)
    coarse = Ferns(*map(np.empty_like, ferns[:3]), 0, 0)
    _, low, high = keep_coarse(ferns, keypoints, 3.0, coarse)
    classify(coarse._replace(low=low, high=high), leaves, np.ones(50, bool), 0, 50, votes)
    expected = coffee.store.scores(leaves) * (keypoints[:, 2] > 3)
    np.testing.assert_array_equal(votes.T, [expected.argmax(axis=1), expected.max(axis=1)])


@pytest.mark.parametrize("ferns", [128, 129])
def test_the_highest_sum_wins_on_either_side_of_fifteen_bits(ferns):
    assert unanimous(ferns, 3).predict(any_leaves(ferns, 1, samples=2)).tolist() == [2, 2]
