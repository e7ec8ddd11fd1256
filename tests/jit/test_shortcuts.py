import numba
import numpy as np
import pytest
from numba.core import event

from recognizer.jit.shortcuts import Compiler

shortened = numba.njit(pipeline_class=Compiler)


def powers(values):
    a, b, c, d, e = values
    return a**2, b**2, c**2, d**2, e**2, d**3, d**2.0, 2**b


def arrays(n):
    np.empty(3 * n, np.int16)[:] = -1  # Leaves memory that is not zero.
    return np.zeros((n, np.int32(3)), np.int16), np.zeros(n), np.zeros((2, n, 1), np.bool_), np.empty((n, 2), np.uint8)


def test_squares_have_the_types_and_values_that_numba_gives():
    values = np.uint8(200), np.int16(9), np.int32(-100_000), np.float32(1.1), -0.3
    ours, theirs = shortened(powers), numba.njit(powers)
    assert ours(values) == theirs(values)
    assert ours.nopython_signatures == theirs.nopython_signatures


@pytest.mark.parametrize("n", [0, 500])
def test_arrays_are_numpys(n):
    made = shortened(arrays)(n)
    for ours, theirs in zip(made, arrays(n), strict=True):
        assert (ours.shape, ours.dtype, ours.flags.c_contiguous) == (theirs.shape, theirs.dtype, True)
    assert not any(array.any() for array in made[:3])


def test_a_negative_size_is_refused():
    with pytest.raises(ValueError, match="negative"):
        shortened(lambda n: np.zeros((2, n)))(-1)


def test_nothing_else_is_compiled_for_them():
    with event.install_recorder("numba:run_pass") as recorder:
        shortened(lambda n: np.zeros((n, n, n, n), np.int8)[0, 0, 0, 0] ** 2)(1)
    assert {each.data["module"] for _, each in recorder.buffer} == {__name__}


def extremes(a, b):
    return min(a, b), max(a, b), min(b + 0, a + 0, 3), max(b, a), max((a, a))


@pytest.mark.parametrize("pair", [(np.int16(-4), np.int16(7)), (np.float32(1.5), 2), (np.nan, 1.0), (True, False)])
def test_extremes_have_the_types_and_values_that_numba_gives(pair):
    ours, theirs = shortened(extremes), numba.njit(extremes)
    np.testing.assert_array_equal(ours(*pair), theirs(*pair))
    assert ours.nopython_signatures == theirs.nopython_signatures
