import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.ferns.compression import _CROWDED, QuantisedFerns, quantise
from recognizer.ferns.values import generative
from tests.ferns.reference import problem, problems, scores, table_of, trainings

bit_depths = st.integers(1, 8)


def levels_of(values, bits):
    """L'."""
    return quantise(values.dense(), *values.extremes(), bits).astype(int)


@pytest.mark.parametrize("bits", range(1, 9))
def test_quantising_rounds_down_and_clips_the_top(bits):
    steps = np.arange(2**bits)
    values = (-7 + 4 * np.concatenate([steps + 0.01, steps + 0.99, [0, 2**bits]]) / 2**bits).astype(np.float32)

    assert quantise(values, -7, -3, bits).tolist() == [*steps, *steps, 0, 2**bits - 1]


def test_a_flat_table_quantises_to_zero():
    assert quantise(np.ones(3, np.float32), 1, 1, 8).tolist() == [0, 0, 0]


@pytest.mark.parametrize("bits", [0, 9])
def test_a_value_must_fit_a_byte(bits):
    with pytest.raises(ValueError, match="1 to 8 bits"):
        quantise(np.ones(3, np.float32), 0, 1, bits)


@given(problems, trainings, bit_depths, st.floats(0.1, 3000))
def test_sparsifying_is_algorithm_1(problem, training, bits, lambda_):
    values = training(problem.counts)
    levels = levels_of(values, bits)

    store = QuantisedFerns(values, bits).sparsify(lambda_)

    np.testing.assert_array_equal(table_of(store), np.where(problem.table * levels >= lambda_, levels, 0))
    assert store.values.all()


@pytest.mark.parametrize("lambda_", [50, 300, 900])
def test_no_other_choice_of_entries_beats_algorithm_1_on_equation_10(lambda_):
    samples = problem(2, ferns=1, tests=2, classes=2, samples=20)
    values = generative(samples.counts)

    def objective(table):
        return scores(table, samples.leaves)[np.arange(20), samples.labels].sum() - lambda_ * np.count_nonzero(table)

    choices = [levels_of(values, 8) * np.reshape(kept, (1, 4, 2)) for kept in itertools.product((0, 1), repeat=8)]
    assert objective(table_of(QuantisedFerns(values).sparsify(lambda_))) == max(map(objective, choices))


@given(problems, trainings, bit_depths)
def test_lambda_0_is_the_last_that_drops_only_uncounted_entries(problem, training, bits):
    values = training(problem.counts)
    quantised, counted = QuantisedFerns(values, bits), levels_of(values, bits) * (problem.table > 0)

    np.testing.assert_array_equal(table_of(quantised.sparsify(quantised.lambda_0)), counted)
    assert len(quantised.sparsify(quantised.lambda_0 + 1).values) < max(np.count_nonzero(counted), 1)


@given(problems, trainings, bit_depths)
def test_lambda_0_loses_no_training_sample_that_was_right(problem, training, bits):
    before = scores(levels_of(training(problem.counts), bits), problem.leaves).argmax(axis=1)

    after = problem.store(training, bits).predict(problem.leaves)

    assert (after == problem.labels)[before == problem.labels].all()


@given(problems, trainings, st.integers(0, 300))
def test_lambda_for_is_the_smallest_that_fits(problem, training, entries):
    quantised = QuantisedFerns(training(problem.counts))

    lambda_ = quantised.lambda_for(entries)

    assert len(quantised.sparsify(lambda_).values) <= entries
    assert lambda_ == quantised.lambda_0 or len(quantised.sparsify(lambda_ - 1).values) > entries


@given(problems, trainings, st.integers(1, 1000))
def test_thinning_asks_more_of_entries_in_crowded_leaves_but_nothing_at_lambda_0(problem, training, lambda_):
    values, table = training(problem.counts), problem.table
    levels, totals = levels_of(values, 8), table.sum(axis=2, keepdims=True)
    gains = np.ceil(table * levels / (1 + totals / (_CROWDED * max(totals.mean(), 1))))

    thinned = QuantisedFerns(values, thin_crowded=True)

    np.testing.assert_array_equal(table_of(thinned.sparsify(lambda_)), np.where(gains >= lambda_, levels, 0))
    np.testing.assert_array_equal(table_of(thinned.sparsify(thinned.lambda_0)), table_of(problem.store(training)))
