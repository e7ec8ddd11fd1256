import numpy as np
import pytest
from hypothesis import given

from recognizer.ferns.counts import MAX_CLASSES, count_leaves
from tests.ferns.reference import problems, unpacked

LEAVES = np.array([[0, 3, 1], [2, 2, 0]], np.uint16)


@given(problems)
def test_counts_are_the_nonzero_entries_of_the_table_in_order(problem):
    counts, table = problem.counts, problem.table

    assert counts.shape == table.shape
    np.testing.assert_array_equal(unpacked(counts, counts.counts, table.shape), table)
    np.testing.assert_array_equal(counts.classes, np.nonzero(table)[2])
    np.testing.assert_array_equal(counts.row_totals(), table.sum(axis=2).ravel())
    np.testing.assert_array_equal(counts.class_totals, table[0].sum(axis=0))


def test_the_last_leaf_and_class_are_counted_past_sixteen_bits():
    leaves, labels = np.full((1, 70_000), 2**16 - 1, np.uint16), np.full(70_000, MAX_CLASSES - 1)

    counts = count_leaves(leaves, labels, 16, MAX_CLASSES)

    assert (counts.classes.tolist(), counts.counts.tolist()) == ([MAX_CLASSES - 1], [70_000])
    assert counts.starts[-2:].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("leaves", "labels", "tests", "classes", "message"),
    [
        (LEAVES, [0, 1, 0], 1, 2, "no leaf 3"),
        (LEAVES, [0, 1, 0], 17, 2, "1 to 16 tests"),
        (LEAVES.astype(int), [0, 1, 0], 2, 2, "uint16"),
        (LEAVES[0], [0, 1, 0], 2, 2, "shape"),
        (LEAVES, [0, 1], 2, 2, "3 labels"),
        (LEAVES, [0, 2, 0], 2, 2, r"range\(2\)"),
        (LEAVES, [0, -1, 0], 2, 2, r"range\(2\)"),
        (LEAVES, [0, 1, 0], 2, MAX_CLASSES + 1, "classes"),
    ],
)
def test_what_the_kernel_could_not_follow_is_refused(leaves, labels, tests, classes, message):
    with pytest.raises(ValueError, match=message):
        count_leaves(leaves, labels, tests, classes)
