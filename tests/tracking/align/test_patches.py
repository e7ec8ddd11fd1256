import cv2
import numpy as np
import pytest

from recognizer.features.pyramid import pyramid_of
from recognizer.tracking.align.patches import measure
from recognizer.tracking.align.picture import picture_of
from recognizer.tracking.surfaces.points import Point
from recognizer.tracking.surfaces.warp import Warp
from tests.staging import asset

GREY = cv2.GaussianBlur(asset("astronaut")[..., 1], (0, 0), 1) | 1
FROM_SQUARE = np.array([[512, 0, -0.5], [0, 512, -0.5], [0, 0, 1]])


def measured(frame, homography, radius=3, mask=None):
    """Return the patches' places in the picture and in the frame, and their correlations."""
    picture, patches = picture_of(cv2.merge([GREY] * 3), mask), np.empty(50, Point)
    count = measure(
        picture, pyramid_of(frame), Warp.of(homography @ FROM_SQUARE).parameters, 1.0, 0, radius, False, patches
    )
    rows = patches[:count].view(float).reshape(count, 9)
    return rows[:, :2] * 512 - 0.5, rows[:, 2:4], rows[:, 7]


def test_a_shift_is_measured_to_a_fraction_of_a_pixel_whatever_the_exposure():
    start = np.array([[0.9, 0.2, 5], [-0.15, 0.8, 90], [1e-4, 0, 1]])
    truth = np.array([[1, 0, 2.3], [0, 1, -1.6], [0, 0, 1]]) @ start
    own, seen, _ = measured(
        cv2.convertScaleAbs(cv2.warpPerspective(GREY, truth, (600, 520)), alpha=0.5, beta=60), start
    )
    assert len(own) == 50
    assert np.linalg.norm(seen - cv2.perspectiveTransform(own[None], truth)[0], axis=1).mean() < 0.1


def test_the_correlation_is_the_normalised_one():
    frame = np.clip(GREY + np.random.default_rng(0).normal(0, 4, GREY.shape), 0, 255).astype(np.uint8)
    own, seen, correlations = measured(frame, np.eye(3), radius=1)
    cut = lambda image, xy: cv2.getRectSubPix(image, (12, 12), xy - 0.5, patchType=cv2.CV_32F).ravel()  # noqa: E731
    expected = [np.corrcoef(cut(GREY, a), cut(frame, b))[0, 1] for a, b in zip(own, seen, strict=True)]
    np.testing.assert_allclose(correlations, expected, atol=0.01)


@pytest.mark.parametrize("frame", [np.full_like(GREY, 90), 255 - GREY], ids=["flat", "negative"])
def test_nothing_is_found_in_another_picture(frame):
    assert np.count_nonzero(measured(frame, np.eye(3), radius=1)[2]) == 0


def test_the_first_anchors_are_textured_spread_out_and_inside_the_mask():
    mask = np.zeros_like(GREY)
    mask[:, :384] = 255
    own = measured(GREY, np.eye(3), mask=mask)[0].round().astype(int)
    assert own[:, 0].max() < 384
    assert cv2.cornerMinEigenVal(GREY, 7)[own[:, 1], own[:, 0]].min() > 1.4e-4
    assert len({(x // 128, y // 128) for x, y in own[:20]}) == 12
