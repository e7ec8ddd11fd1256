from dataclasses import replace

import cv2
import numpy as np
import pytest

from recognizer import Camera, InputError
from recognizer.geometry.rectification import rectify
from recognizer.sources import DemoClip
from recognizer.sources.demo import demo_pictures

CAMERA = Camera(900, 900, 639.5, 359.5, 1280, 720)
FRAME = np.zeros((720, 1280, 3), np.uint8)
SHEET = np.array([[-0.105, -0.1485, 0], [0.105, -0.1485, 0], [0.105, 0.1485, 0], [-0.105, 0.1485, 0]])  # A4.


def corners_of_sheet(camera, degrees):
    return camera.project(SHEET @ cv2.Rodrigues(np.radians(degrees))[0].T + (0.05, 0.02, 0.6))


@pytest.mark.parametrize("degrees", [(0, 0, 0), (-55, 0, 0), (0, 40, 0), (-40, 30, 25)])
@pytest.mark.parametrize("camera", [CAMERA, replace(CAMERA, distortion=(-0.2, 0.05, 0, 0))])
def test_a_sheet_gets_its_true_proportions(camera, degrees):
    height, width = rectify(FRAME, corners_of_sheet(camera, degrees), camera).shape[:2]

    assert width / height == pytest.approx(210 / 297, rel=0.005)


def test_an_unknown_focal_length_is_found_from_the_right_angles():
    wide = replace(CAMERA, fx=700, fy=700)  # The guess is 1109.
    corners = corners_of_sheet(wide, (-45, 25, 10))
    trusting = rectify(FRAME, corners, replace(Camera.guess(1280, 720), guessed=False))
    refined = rectify(FRAME, corners)

    assert refined.shape[1] / refined.shape[0] == pytest.approx(210 / 297, rel=0.01)
    assert trusting.shape[1] / trusting.shape[0] != pytest.approx(210 / 297, rel=0.05)


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 3, 2, 1]])
def test_the_picture_comes_out_upright_and_unmirrored(order):
    clip = DemoClip("coffee")
    clip.seek(25)
    picture = rectify(clip.read().image, clip.corners(25)[order], clip.camera, max_side=150)
    original = cv2.resize(
        cv2.imread(str(demo_pictures()["coffee"])), picture.shape[1::-1], interpolation=cv2.INTER_AREA
    )

    assert max(picture.shape) == 150
    assert np.corrcoef(picture.ravel(), original.ravel())[0, 1] > 0.98


@pytest.mark.parametrize(
    ("corners", "cause"),
    [
        ([[0, 0], [100, 100], [100, 0], [0, 100]], "crossing"),
        ([[0, 0], [100, 0], [20, 20], [0, 100]], "dent"),
        ([[0, 0], [1, 0], [100, 100], [0, 100]], "too close"),
        ([[0, 0], [100, 0], [100, np.nan], [0, 100]], "finite"),
    ],
)
def test_corners_that_outline_no_rectangle_are_refused(corners, cause):
    with pytest.raises(InputError, match=cause):
        rectify(FRAME, corners)
