import cv2
import numpy as np
import pytest

from recognizer.features.pyramid import pyramid_of, sample
from tools.web.vectors import level


@pytest.mark.parametrize("shape", [(1, 1), (1, 8), (2, 9), (9, 2), (3, 3), (4, 3), (97, 64), (64, 97), (480, 640)])
def test_a_level_is_halved_as_opencv_halves_it(shape):
    grey = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    assert np.array_equal(level(pyramid_of(grey), 2), cv2.pyrDown(cv2.pyrDown(grey)))


def test_grey_is_opencvs_in_either_order_of_the_channels():
    bgr = np.random.default_rng(0).integers(256, size=(50, 71, 3), dtype=np.uint8)
    for pyramid in pyramid_of(bgr), pyramid_of(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGBA))._replace(red=0):
        assert np.array_equal(level(pyramid, 0), cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY))


def test_samples_are_bilinear_and_say_where_they_count():
    grey = np.array([[10, 21, 40], [30, 61, 80]], np.uint8)
    x, y = np.float32([[0.5, 1.25, -1, np.nan], [0.5, 0, 0, 0]])
    sample(grey, x, y, np.empty(4, np.int32))
    np.testing.assert_allclose(x, [30.5, 25.75, 10, 10])
    assert y.tolist() == [1, 2, 0, 0]
