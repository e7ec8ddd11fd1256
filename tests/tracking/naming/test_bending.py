"""Prints that bend, and prints that do not."""

import pickle

import cv2
import numpy as np
import pytest

import recognizer
from recognizer.drawing import Matte
from tests.staging import asset, clutter, corner_error, stage
from tools.shapes import sheet


def bent(degrees, seed=0, kind=0):
    return sheet(asset("astronaut"), clutter(), degrees, np.random.default_rng(seed), kind)


def rms(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("kind", range(3), ids=["arc", "wave", "page"])
def test_a_bent_sheet_is_found_as_it_lies(astronaut, kind):
    shot = bent(60, kind=kind)
    assert rms(shot.errors(recognizer.Detector([astronaut]).detect(shot.frame))) < 3


def test_a_sheet_keeps_its_id_as_it_bends_and_is_flat_again_after(astronaut):
    tracker, flat = recognizer.Tracker([astronaut]), []
    for degrees in (*range(0, 70, 5), *range(70, 0, -5), 0, 0, 0):
        shot = bent(degrees)
        (sighting,) = tracker.update(shot.frame)
        assert sighting.id == 1
        assert rms(shot.errors([sighting])) < 5
        flat.append(sighting.placement.warp.is_flat)
    assert (flat[0], flat[14], flat[-1]) == (True, False, True)


@pytest.mark.parametrize("ripple_px", [6, 10])
def test_a_rippling_shirt_is_followed_and_not_taken_for_cover(astronaut, ripple_px):
    """Waves run through the cloth, which is held at its edges."""
    tracker, matte = recognizer.Tracker([astronaut]), Matte([astronaut])
    xy = np.dstack(np.meshgrid(np.arange(512.0), np.arange(512.0)))
    slack = np.sin(np.pi * xy / 511).prod(axis=2, keepdims=True)
    for index in range(12):
        shown = xy + ripple_px * slack * np.sin(2 * np.pi * xy[..., ::-1] / (340, 400) + 0.3 * index)
        cloth = cv2.remap(asset("astronaut"), np.float32(shown), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        scene = stage(cloth, width_px=330, tilt=20 + index, seed=index, oversampling=2)
        (sighting,) = tracker.update(scene.frame)
        truth = cv2.perspectiveTransform(xy[::32, ::32], scene.homography)
        assert sighting.id == 1
        assert corner_error(sighting, scene, astronaut) < 15
        assert rms(sighting.to_frame(shown[::32, ::32]) - truth) < 2
        x, y = np.int32(truth[1:, 1:]).T
        assert matte.update(scene.frame, sighting)[y, x].mean() >= 0.98 * 255


def test_a_bent_prints_outline_follows_its_edges(astronaut):
    shot = bent(90)
    (sighting,) = recognizer.Detector([astronaut]).detect(shot.frame)
    rim = [row[2:] for row in shot.truths[0][None] if {0, 511} & {*row[:2]}]
    curved, straight = (
        np.mean([abs(cv2.pointPolygonTest(np.float32(polygon), xy, True)) for xy in rim])
        for polygon in (sighting.outline, sighting.corners)
    )
    assert curved < min(2, straight / 2)
    assert cv2.contourArea(np.float32(sighting.outline), oriented=True) > 0


def test_a_flat_prints_outline_is_its_corners(astronaut):
    (sighting,) = recognizer.Detector([astronaut]).detect(stage("astronaut").frame)
    np.testing.assert_allclose(sighting.outline, sighting.corners)
    np.testing.assert_allclose(sighting.to_dict()["outline"], sighting.corners, atol=0.001)


@pytest.mark.parametrize("view", [{}, {"tilt": 60}, {"covered": 0.4}], ids=str)
def test_a_flat_prints_points_lie_where_its_homography_puts_them(astronaut, view):
    (sighting,) = recognizer.Detector([astronaut]).detect(stage("astronaut", **view).frame)
    points = np.random.default_rng(0).uniform(0, 1, (20, 2)) * astronaut.size
    flat = np.insert(points, 2, 1, axis=1) @ sighting.homography.T
    np.testing.assert_allclose(sighting.to_frame(points), flat[:, :2] / flat[:, 2:], atol=1e-6)


def test_points_in_a_mirror_lie_where_it_shows_them(astronaut):
    shot = bent(60)
    (sighting,) = recognizer.Tracker([astronaut], mirrored=True).update(shot.frame[:, ::-1])
    rows = shot.truths[0][None]
    expected = rows[:, 2:] * (-1, 1) + (shot.frame.shape[1] - 1, 0)
    assert rms(sighting.to_frame(rows[:, :2]) - expected) < 3


def test_points_of_another_shape_are_refused(astronaut):
    (sighting,) = recognizer.Detector([astronaut]).detect(stage("astronaut").frame)
    with pytest.raises(recognizer.InputError, match=r"\(N, 2\)"):
        sighting.to_frame([[1, 2, 3]])


def test_only_a_bent_prints_record_has_a_mesh(astronaut):
    detector = recognizer.Detector([astronaut])
    assert detector.detect(stage("astronaut").frame)[0].to_dict()["mesh"] is None
    (sighting,) = detector.detect(bent(60).frame)
    mesh = np.array(sighting.to_dict()["mesh"])
    np.testing.assert_allclose(mesh[[0, 0, 8, 8], [0, 8, 8, 0]], sighting.corners, atol=0.001)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_sighting_can_be_sent_to_another_process(astronaut, mirrored):
    frame = bent(60).frame
    (sighting,) = recognizer.Tracker([astronaut], mirrored=mirrored).update(frame[:, ::-1] if mirrored else frame)
    sent = pickle.dumps(sighting)
    assert len(sent) < 20_000
    np.testing.assert_array_equal(pickle.loads(sent).to_frame([[9, 9]]), sighting.to_frame([[9, 9]]))
