import cv2
import numpy as np
import pytest

from recognizer.geometry.homography import transform
from recognizer.tracking.surfaces.points import Point
from recognizer.tracking.surfaces.warp import Warp, extent, transfer, unproject

TRUTH = np.array([[360, 40, 20], [-80, 440, 35], [0.08, 0.04, 1]])
UV = np.random.default_rng(7).uniform(0, 1, (100, 2))
EXACT = cv2.perspectiveTransform(UV[None], TRUTH)[0]


def points(seen, information=(1.0, 0, 1)):
    rows = np.column_stack([UV, seen, np.broadcast_to(information, (100, 3)), np.ones((100, 2))])
    return rows.view(Point).ravel()


def test_a_flat_warp_is_the_perspective_map_both_ways():
    warp = Warp.of(TRUTH)
    np.testing.assert_allclose(warp.project(UV), EXACT)
    np.testing.assert_allclose([unproject(warp.parameters, *xy) for xy in EXACT], UV)
    np.testing.assert_allclose(warp.mesh(4, 2)[1, 2], transform(TRUTH, np.array([[1, 0.25]]))[0])


def test_what_is_behind_the_camera_or_mirrored_has_no_place():
    behind = np.array([[1, 0, 0], [0, 1, 0], [-2, 0, 1]])
    assert np.isnan(Warp.of(behind).project([[0.2, 0], [0.8, 0]])).any(axis=1).tolist() == [False, True]
    assert np.isnan(Warp.of(np.diag([-1, 1, 1])).project([0.5, 0.5])).all()
    assert transform(behind, np.array([[0.0, 0], [1, 0]]))[1, 0] > 1e3


def test_a_refit_reaches_the_least_squares_fit_of_the_inliers_at_the_rate_of_exact_jacobians():
    seen = EXACT + np.random.default_rng(1).normal(0, 0.05, UV.shape)
    seen[:30] += [40, -30]
    given = points(seen)
    fitted = Warp.of(TRUTH + np.array([[4, 0, 3], [0, -4, 2], [0.008, 0, 0]])).refit(given, 30, 20)
    np.testing.assert_allclose(fitted.project(UV), transform(cv2.findHomography(UV[30:], seen[30:])[0], UV), atol=0.01)
    np.testing.assert_allclose(given["error"][:30], 50, atol=0.3)


def test_a_miss_along_an_edge_does_not_count():
    upright = np.arange(100)[:, None] % 2 == 0
    given = points(EXACT + np.where(upright, [0, 2], [2, 0]), np.where(upright, [1.0, 0, 0], [0, 0, 1]))
    np.testing.assert_allclose(Warp.of(TRUTH).refit(given, 5, 2).project(UV), EXACT, atol=1e-6)


def test_a_quarter_turn_takes_each_corner_to_the_next():
    corners = Warp.of(TRUTH).project([[0, 0], [1, 0], [1, 1], [0, 1]])
    for quarters in range(-2, 5):
        np.testing.assert_allclose(Warp.of(TRUTH).turned(quarters).project([0, 0]), corners[quarters % 4])


def test_a_warp_is_transferred_from_one_print_to_another():
    cut, elsewhere, out = np.array([[0.8, 0, 0.1], [0.1, 0.9, 0], [0, 0, 1]]), TRUTH.T, np.empty(9)
    transfer(elsewhere.flatten(), TRUTH.ravel(), (TRUTH @ cut).ravel(), out)
    np.testing.assert_allclose(out, (elsewhere @ cut).ravel())


def test_the_extent_is_of_the_part_in_view_and_a_mirror_image_has_none():
    assert extent(np.diag([200.0, 50, 1]).ravel(), 100, 100, 640, 480) == pytest.approx((1, 100, 50))
    assert extent(np.diag([400.0, 400, 1]).ravel(), 400, 400, 100, 400)[1] == pytest.approx(200)
    assert extent(np.array([-100.0, 0, 300, 0, 100, 0, 0, 0, 1]), 100, 100, 640, 480) == (0, 0, 0)
