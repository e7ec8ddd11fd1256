"""The shortcuts and measures of tools.ferns_paper."""

import numpy as np
import pytest
from hypothesis import given

from recognizer.ferns.counts import count_leaves
from tests.ferns.reference import problems
from tools.ferns_paper.patches import without_last_test
from tools.ferns_paper.records import margin


@given(problems.filter(lambda problem: problem.tests > 1))
def test_dropping_a_test_from_the_counts_equals_counting_without_it(problem):
    expected = count_leaves(problem.leaves >> 1, problem.labels, problem.tests - 1, problem.classes)

    counts = without_last_test(problem.counts)

    assert counts.shape == expected.shape
    for field in ("starts", "classes", "counts"):
        np.testing.assert_array_equal(getattr(counts, field), getattr(expected, field), strict=True)


def test_the_margin_is_students():
    assert margin(np.array([1, 2, 3])) == pytest.approx(4.303 / np.sqrt(3), abs=1e-3)
