import numba
import numpy as np
import pytest

from recognizer.jit import allocating_kernel, clear, kernel, scratch, view


def powers(values):
    a, b, c, d, e = values
    return a**2, b**2, c**2, d**2, e**2, d**3, d**2.0, 2**b


def extremes(pair):
    a, b = pair
    return min(a, b), max(a, b), min(b + 0, a + 0, 3), max(b, a), max((a, a))


def elements(a):
    i, j = np.uint8(1), np.int16(2)
    a[i, j, 0], a[0, 0][-1] = 7.9, 3
    return a[i, j, 0], a[i][j][1], a[-1, -2, 0], a[i, j][-1], a[0, 0, 3], len(a[i, j]), a[1:, 1][0, 2]


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (powers, (np.uint8(200), np.int16(9), np.int32(-100_000), np.float32(1.1), -0.3)),
        *(
            (extremes, pair)
            for pair in [(np.int16(-4), np.int16(7)), (np.float32(1.5), 2), (np.nan, 1.0), (True, False)]
        ),
        (elements, np.arange(24, dtype=np.int16).reshape(2, 3, 4)),
    ],
)
def test_a_kernel_gives_the_types_and_values_that_numba_gives(function, argument):
    ours, theirs = kernel(function), numba.njit(function)
    np.testing.assert_array_equal(ours(argument), theirs(argument))
    assert ours.nopython_signatures == theirs.nopython_signatures


@kernel
def dirty(n):
    room = scratch((n, 3), np.int16)
    before = room[n - 1, 2]
    view(room, 3 * n - 2, 1, np.int32)[0] = -1
    after = room[n - 1, 2]
    clear(room[n - 1])
    return before, after, room[n - 1, 1]


def test_scratch_starts_as_zeros_every_time_and_a_view_shares_its_memory():
    assert [dirty(500), dirty(500)] == [(0, -1, 0)] * 2


def total(n):
    return np.ones(n).sum()


def test_only_a_kernel_that_says_so_may_allocate():
    assert allocating_kernel(total)(3) == 3
    with pytest.raises(Exception, match="NRT"):
        kernel(lambda a: (a + a)[0])(np.ones(3))
