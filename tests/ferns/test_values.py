import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import LinearSVC

from recognizer.ferns.values import discriminative, generative
from tests.ferns.reference import naive_bayes, problem, problems, trainings


@given(problems, st.sampled_from([0.01, 0.1, 1, 5]))
def test_generative_leaves_are_equations_5_and_7(problem, delta):
    np.testing.assert_allclose(generative(problem.counts, delta).dense(), naive_bayes(problem.table, delta), atol=1e-5)


@given(problems, trainings)
def test_the_extremes_bound_the_table_and_the_top_is_reached(problem, training):
    values = training(problem.counts)
    low, high = values.extremes()

    assert low <= values.dense().min() + 1e-5
    assert high == pytest.approx(values.dense().max(), abs=1e-5)


def test_the_bottom_is_reached_where_the_fullest_leaf_lacks_the_rarest_class():
    values = generative(problem(0, classes=40).counts)

    assert values.extremes()[0] == pytest.approx(values.dense().min())


def solved_by_liblinear(b, y, c):
    """Minimise eq. 8. An SVM has labels of 1 and -1, so y goes into the rows, and each comes twice at half weight."""
    rows = y[:, None] * b
    svm = LinearSVC(C=c / 2, loss="hinge", fit_intercept=False, tol=1e-9, max_iter=100_000, random_state=0)
    return svm.fit(np.vstack([rows, -rows]), np.repeat([1, -1], len(rows))).coef_[0]


@pytest.mark.parametrize("c", [0.01, 0.25, 0.4, 3])
def test_discriminative_leaves_are_what_a_real_svm_solver_finds(c):
    samples = problem(1, ferns=3, classes=4, samples=300)
    one_hot = np.eye(2**samples.tests)

    solved = [[solved_by_liblinear(one_hot[d], samples.labels == k, c) for k in range(4)] for d in samples.leaves]

    np.testing.assert_allclose(discriminative(samples.counts, c).dense(), np.swapaxes(solved, 1, 2), atol=1e-6)


@pytest.mark.parametrize("training", [generative, discriminative])
@pytest.mark.parametrize("constant", [0, -1, float("nan")])
def test_the_constant_must_be_positive(training, constant):
    with pytest.raises(ValueError, match="positive"):
        training(problem(0).counts, constant)
