import cv2
import numpy as np
import pytest

from recognizer.geometry.homography import refine_homography, transform
from recognizer.tracking.align.extent import extent_in_frame
from recognizer.tracking.search.hypotheses import KeypointMatches, hypotheses

TRUTH = np.array([[0.9, 0.1, 20], [-0.2, 1.1, 35], [2e-4, 1e-4, 1]])
XY = np.random.default_rng(7).uniform(0, 400, (100, 2))
EXACT = cv2.perspectiveTransform(XY[None], TRUTH)[0]
ROUND = np.tile([1.0, 0, 1], (100, 1))


def test_transform_is_the_perspective_map_and_keeps_points_behind_the_camera_on_their_side():
    np.testing.assert_allclose(transform(TRUTH, XY), EXACT)
    assert transform(np.array([[1, 0, 0], [0, 1, 0], [-0.01, 0, 1]]), np.array([[0.0, 0], [200, 0]]))[1, 0] > 1e5


def test_refinement_reaches_the_least_squares_fit_of_the_inliers_at_the_rate_of_exact_jacobians():
    seen = EXACT + np.random.default_rng(1).normal(0, 0.05, XY.shape)
    seen[:30] += [40, -30]
    start = TRUTH + np.array([[0.01, 0, 3], [0, -0.01, 2], [2e-5, 0, 0]])

    fitted, errors = refine_homography(start, XY, seen, ROUND, np.ones(100), 400, np.array([30.0, 10]))

    np.testing.assert_allclose(
        transform(fitted, XY), transform(cv2.findHomography(XY[30:], seen[30:])[0], XY), atol=0.01
    )
    np.testing.assert_allclose(errors[:30], 50, atol=0.3)


def test_a_miss_along_an_edge_does_not_count():
    upright = np.arange(100) % 2 == 0
    seen = EXACT + np.where(upright[:, None], [0, 2], [2, 0])
    information = np.where(upright[:, None], [1.0, 0, 0], [0, 0, 1])
    fitted, _ = refine_homography(TRUTH, XY, seen, information, np.ones(100), 400, np.full(3, 5.0))
    np.testing.assert_allclose(transform(fitted, XY), EXACT, atol=1e-6)


def test_eight_true_matches_are_found_among_a_hundred():
    rng = np.random.default_rng(3)
    seen, rolls = rng.uniform(0, 500, XY.shape), rng.uniform(0, 2 * np.pi, 100)
    seen[::13], rolls[::13] = EXACT[::13], -0.15
    table = np.vstack([XY.T, np.full(100, 2), seen.T, np.cos(rolls), -np.sin(rolls), np.sin(rolls), np.cos(rolls)])

    best, *_ = hypotheses(KeypointMatches(np.arange(100, 0, -1, np.int32), table.astype(np.float32), True), 2)

    assert best.support >= 7
    assert np.abs(transform(best.homography(400)[0], XY[::13]) - EXACT[::13]).max() < 1


def test_the_extent_is_of_the_part_in_view_and_a_mirror_image_has_none():
    assert extent_in_frame(np.diag([2, 0.5, 1]), (100, 100), (640, 480)) == pytest.approx((1, 100, 50))
    assert extent_in_frame(np.eye(3), (400, 400), (100, 400)).side == pytest.approx(200)
    assert extent_in_frame(np.array([[-1.0, 0, 300], [0, 1, 0], [0, 0, 1]]), (100, 100), (640, 480)) == (0, 0, 0)
