from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.ferns.counts import MAX_CLASSES
from recognizer.ferns.dense import DenseFerns, smaller_store
from recognizer.ferns.store import SparseFerns, merge
from recognizer.ferns.values import generative
from tests.ferns.reference import Problem, problem, problems, scores, seeds, table_of, trainings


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


@given(seeds, st.lists(st.tuples(st.integers(1, 40), st.integers(0, 100)), min_size=1, max_size=4), st.integers(1, 8))
def test_each_group_of_a_merged_store_answers_as_it_did_alone(seed, sizes, bits):
    stores = [problem(seed + i, 5, 4, *size).store(generative, bits) for i, size in enumerate(sizes)]
    leaves = any_leaves(5, 4)

    merged = merge(stores)
    best, best_scores = merged.best_in_groups(leaves, np.cumsum([0, *(store.class_count for store in stores)]))

    np.testing.assert_array_equal(table_of(merged), np.concatenate([table_of(store) for store in stores], axis=2))
    alone = [scores(table_of(store), leaves) for store in stores]
    np.testing.assert_array_equal(best, [sums.argmax(axis=1) for sums in alone])
    np.testing.assert_array_equal(best_scores, [sums.max(axis=1) for sums in alone])


def test_a_merge_past_the_limit_of_classes_is_refused():
    with pytest.raises(ValueError, match="out of range"):
        merge([unanimous(1, 40_000)] * 2)


@pytest.mark.parametrize("bounds", [[1, 6], [0, 5], [0, 7], [0, 3, 3, 6], [0, 4, 2, 6]])
def test_groups_must_share_out_the_classes(bounds):
    with pytest.raises(ValueError, match="rise from 0 to 6"):
        problem(0).store().best_in_groups(any_leaves(5, 4), np.array(bounds))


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


def test_chosen_classes_keep_their_scores(coffee):
    rng = np.random.default_rng(0)
    leaves, chosen = rng.integers(4096, size=(16, 50), dtype=np.uint16), rng.random(400) < 0.3
    np.testing.assert_array_equal(coffee.store.only(chosen).scores(leaves), coffee.store.scores(leaves)[:, chosen])
