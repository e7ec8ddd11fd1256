from dataclasses import replace

import cv2
import numpy as np
import pytest

from recognizer import Tracker
from tests.staging import CAMERA, stage


def test_a_mirrored_frame_gives_corners_in_its_own_pixels_and_the_true_pose(coffee):
    frame = stage("coffee", at=(80, 20)).frame
    (plain,), (mirrored,) = (
        Tracker([coffee], mirrored=m).update(frame[:, ::-1] if m else frame) for m in (False, True)
    )
    np.testing.assert_allclose(mirrored.corners, plain.corners * (-1, 1) + (639, 0), atol=0.01)
    np.testing.assert_allclose(mirrored.pose.matrix, plain.pose.matrix, atol=1e-4)
    projected = cv2.perspectiveTransform(coffee.corners[None], mirrored.homography)[0]
    np.testing.assert_allclose(projected, mirrored.corners, atol=0.01)


@pytest.mark.parametrize("at", [(-365, 0), (350, -255)])
def test_a_target_at_the_rim_of_a_wide_lens_is_found(coffee, at):
    camera = replace(CAMERA, fx=400, fy=400, distortion=(-0.3, 0.09, 0, 0))
    wide = stage("coffee", at=np.divide(at, 2), width_px=50, tilt=0, size=(1280, 960)).frame  # As a pinhole sees it.
    pixels = np.dstack(np.meshgrid(np.arange(640.0), np.arange(480.0)))
    ideal = camera.undistort(pixels.reshape(-1, 2)).reshape(pixels.shape) + np.array([320, 240])
    (sighting,) = Tracker([coffee], camera).update(cv2.remap(wide, ideal.astype(np.float32), None, cv2.INTER_LINEAR))
    np.testing.assert_allclose(camera.undistort(sighting.corners).mean(axis=0), np.add(at, (319.5, 239.5)), atol=1.5)
