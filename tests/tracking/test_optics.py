from dataclasses import replace

import cv2
import numpy as np
import pytest

from recognizer import Detector, InputError, Tracker
from tests.staging import CAMERA, stage


def test_a_mirrored_frame_gives_corners_in_its_own_pixels_and_the_true_pose(coffee):
    frame = cv2.cvtColor(stage("coffee", at=(80, 20)).frame, cv2.COLOR_BGR2GRAY)  # Only grey is mirrored.
    (plain,), (mirrored,) = (
        Tracker([coffee], mirrored=m).update(frame[:, ::-1] if m else frame) for m in (False, True)
    )
    np.testing.assert_allclose(mirrored.corners, plain.corners * (-1, 1) + (639, 0), atol=0.01)
    np.testing.assert_allclose(mirrored.pose.matrix, plain.pose.matrix, atol=1e-4)
    areas = [cv2.contourArea(np.float32(each.outline), oriented=True) for each in (plain, mirrored)]
    assert areas[1] == pytest.approx(areas[0], rel=1e-3)  # So it is clockwise again.
    np.testing.assert_allclose(mirrored.outline.mean(axis=0), mirrored.corners.mean(axis=0), atol=2)
    projected = cv2.perspectiveTransform(coffee.corners[None], mirrored.homography)[0]
    np.testing.assert_allclose(projected, mirrored.corners, atol=0.01)


@pytest.mark.parametrize("at", [(-365, 0), (350, -255)])
def test_a_target_at_the_rim_of_a_wide_lens_is_found(coffee, at):
    camera = replace(CAMERA, fx=400, fy=400, distortion=(-0.3, 0.09, 0, 0))
    wide = stage("coffee", at=np.divide(at, 2), width_px=50, tilt=0, size=(1280, 960)).frame  # As a pinhole sees it.
    pixels = np.dstack(np.meshgrid(np.arange(640.0), np.arange(480.0)))
    ideal = camera.undistort(pixels.reshape(-1, 2)).reshape(pixels.shape) + np.array([320, 240])
    frame = cv2.remap(wide, ideal.astype(np.float32), None, cv2.INTER_LINEAR)
    for (sighting,) in Tracker([coffee], camera).update(frame), Detector([coffee], camera=camera).detect(frame):
        for polygon in sighting.corners, sighting.outline:
            np.testing.assert_allclose(camera.undistort(polygon).mean(axis=0), np.add(at, (319.5, 239.5)), atol=1.5)
        assert len(sighting.outline) > 4  # The lens curves the edges.


@pytest.mark.parametrize("size", [(640, 480), (1280, 960)], ids=str)
def test_a_detector_poses_a_flat_print_only_with_a_camera(coffee, size):
    scene = stage("coffee", tilt=35, size=size)
    (bare,), (posed,) = (Detector([coffee.with_width(1)], camera=each).detect(scene.frame) for each in (None, CAMERA))
    assert bare.pose is posed.smoothed_pose is None
    np.testing.assert_allclose(posed.pose.matrix[:3], np.column_stack([scene.rotation, scene.translation]), atol=0.005)


def test_what_is_no_camera_is_refused(coffee):
    for kind in Detector, Tracker:
        with pytest.raises(InputError, match="camera must be"):
            kind([coffee], camera=CAMERA.matrix)
