import cv2
import numpy as np
import pytest

from recognizer.tracking.align.patches import mark_known, measure_patches
from tests.staging import asset

PICTURE = cv2.GaussianBlur(asset("astronaut")[..., 1], (0, 0), 1)
mark_known(PICTURE, None)
ANCHORS = cv2.goodFeaturesToTrack(PICTURE[20:-20, 20:-20], 60, 0.01, 15)[:, 0] + 20


def measured(frame, homography, radius=3):
    return measure_patches(PICTURE, 0, ANCHORS, frame, 0, homography, count=50, radius=radius)


def test_a_shift_is_measured_to_a_fraction_of_a_pixel_whatever_the_exposure():
    start = np.array([[0.9, 0.2, 5], [-0.15, 0.8, 90], [1e-4, 0, 1]])
    truth = np.array([[1, 0, 2.3], [0, 1, -1.6], [0, 0, 1]]) @ start
    patches = measured(cv2.convertScaleAbs(cv2.warpPerspective(PICTURE, truth, (600, 520)), alpha=0.5, beta=60), start)

    misses = patches.frame_xy - cv2.perspectiveTransform(patches.reference_xy[None], truth)[0]
    assert len(misses) == 50
    assert np.linalg.norm(misses, axis=1).mean() < 0.1


def test_the_correlation_is_the_normalised_one():
    frame = np.clip(PICTURE + np.random.default_rng(0).normal(0, 8, PICTURE.shape), 0, 255).astype(np.uint8)
    patches = measured(frame, np.eye(3), radius=1)
    cut = lambda image, xy: cv2.getRectSubPix(image, (12, 12), xy - 0.5, patchType=cv2.CV_32F).ravel()  # noqa: E731
    expected = [
        np.corrcoef(cut(PICTURE, a), cut(frame, b))[0, 1]
        for a, b in zip(patches.reference_xy, patches.frame_xy, strict=True)
    ]
    np.testing.assert_allclose(patches.correlations, expected, atol=0.01)


@pytest.mark.parametrize("frame", [np.full_like(PICTURE, 90), 255 - PICTURE], ids=["flat", "negative"])
def test_nothing_is_found_in_another_picture(frame):
    assert np.count_nonzero(measured(frame, np.eye(3), radius=1).correlations) == 0


@pytest.mark.parametrize("entry", [0.0, np.nan, np.inf])
def test_a_senseless_homography_measures_nothing(entry):
    assert len(measured(PICTURE, np.full((3, 3), entry)).correlations) == 0
