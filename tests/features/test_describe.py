import numpy as np
import pytest

from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe
from recognizer.features.pattern import ANGLES, MAX_FERNS, turned_pattern, upright_pattern
from tests.staging import clutter


@pytest.fixture(scope="module")
def image():
    return smooth(clutter()[:200, :260, 1].copy(), np.empty((200, 260), np.uint16))


@pytest.mark.parametrize("pattern", [turned_pattern(MAX_FERNS, 16), turned_pattern(3, 1), upright_pattern(25, 13, 0)])
def test_a_leaf_is_its_tests_read_as_a_binary_number(image, pattern):
    found = describe(image, find_corners(image, pattern.prepared.margin), pattern)

    x, y = (found.xy[:, None] + pattern.prepared.points[found.angles]).T
    darker = image[y, x][pattern.pairs[..., 0]] < image[y, x][pattern.pairs[..., 1]]
    assert len(found.xy) > 128  # More than one batch.
    np.testing.assert_array_equal(found.leaves, (darker << np.arange(pattern.tests)[::-1, None]).sum(axis=1))


def test_the_orientation_points_up_the_slope():
    y, x = np.mgrid[:41, :41]
    for step in range(ANGLES):
        angle = 2 * np.pi * step / ANGLES
        ramp = (30_000 + 400 * (x * np.cos(angle) + y * np.sin(angle))).astype(np.uint16)
        assert describe(ramp, np.array([[20, 20]]), turned_pattern(2, 2)).angles.tolist() == [step]


def test_turned_leaves_do_not_change_with_a_quarter_turn(image):
    pattern = turned_pattern(16, 12)
    xy = find_corners(image, pattern.prepared.margin)
    turned_xy = np.column_stack([xy[:, 1], image.shape[1] - 1 - xy[:, 0]])
    same = describe(image, xy, pattern).leaves == describe(np.rot90(image).copy(), turned_xy, pattern).leaves
    assert same.mean() > 0.97


def test_a_corner_too_near_the_edge_is_refused(image):
    with pytest.raises(ValueError, match="inside the picture"):
        describe(image, np.array([[100, 100], [250, 100]]), turned_pattern(2, 2))
