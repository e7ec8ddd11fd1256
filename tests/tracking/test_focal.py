"""The focal length of a camera that has no calibration, and the pose that is drawn through it."""

from functools import cache

import cv2
import numpy as np
import pytest

from recognizer import Camera, Tracker, load
from tests.staging import CAMERA, asset, clutter
from tools.scenes import render, rotation_of

GUESS = Camera.guess(640, 480)
OUTLINE = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]])


@cache
def swaying(index, focal, degrees=30):
    rotation = rotation_of(degrees * np.sin(index / 7), 70) @ rotation_of(0.4 * degrees * np.cos(index / 11), 0, 8)
    place, rng = np.array([0.15 * np.cos(index / 9), -0.05, focal / 280]), np.random.default_rng(index)
    return render(asset("astronaut"), clutter(), rotation, place, rng, focal=focal, oversampling=1)


@cache
def followed(focals, degrees=30, camera=None):
    """Return the scene, the sighting and the tracker's camera in each frame."""
    tracker, scenes = (
        Tracker([load("astronaut").with_width(1)], camera),
        [swaying(*each, degrees) for each in enumerate(focals)],
    )
    return [(scene, tracker.update(scene.frame)[0], tracker.camera) for scene in scenes]


@pytest.mark.parametrize("focal", [375, 1500])
def test_two_seconds_of_a_swaying_print_tell_the_focal_length(focal):
    scene, sighting, camera = followed((focal,) * 60)[-1]
    assert camera.guessed
    assert camera.fx == camera.fy == pytest.approx(focal, rel=0.07)
    assert sighting.pose.translation[2] == pytest.approx(scene.translation[2], rel=0.07)
    assert np.degrees(np.linalg.norm(cv2.Rodrigues(sighting.pose.rotation @ scene.rotation.T)[0])) < 1


def test_a_zoom_is_followed_under_one_id():
    *_, (_, sighting, camera) = followed((375,) * 40 + tuple(np.geomspace(375, 900, 20)) + (900,) * 60)
    assert (camera.fx, sighting.id) == (pytest.approx(900, rel=0.07), 1)


def test_the_guess_stays_while_the_print_is_face_on():
    assert {camera.fx for *_, camera in followed((1500,) * 30, degrees=0)} == {GUESS.fx}


@pytest.mark.parametrize("given", [CAMERA, Camera.guess(640, 480, 50)], ids=["calibration", "field of view"])
def test_a_given_camera_is_never_changed(given):
    assert {camera.intrinsics for *_, camera in followed((375,) * 30, camera=given)} == {given.intrinsics}


@pytest.mark.parametrize("focal", [375, 1500])
def test_the_projected_pose_does_not_jump_as_the_estimate_settles(focal):
    """A wrong focal length puts it some pixels off, and changes that by 1.5 px a frame through the sway alone."""
    offsets = [c.project(s.smoothed_pose.apply(OUTLINE)) - s.corners for _, s, c in followed((focal,) * 60)]
    assert np.linalg.norm(np.diff(offsets, axis=0), axis=2).mean(axis=1).max() < 3
    assert np.linalg.norm(offsets[-1], axis=1).max() < 0.5


def test_the_smoothed_pose_keeps_up_with_a_moving_print():
    lags = [
        camera.project(each.smoothed_pose.apply(OUTLINE)) - camera.project(each.pose.apply(OUTLINE))
        for _, each, camera in followed((600,) * 30, camera=CAMERA)
    ]
    assert np.linalg.norm(lags, axis=2).mean(axis=1).max() < 0.4
