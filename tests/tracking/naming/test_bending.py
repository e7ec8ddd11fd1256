"""Prints that bend, and prints that do not."""

import pickle

import numpy as np
import pytest

import recognizer
from tests.staging import asset, clutter, stage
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


@pytest.mark.parametrize("view", [{}, {"tilt": 60}, {"covered": 0.4}], ids=str)
def test_a_flat_prints_points_lie_where_its_homography_puts_them(astronaut, view):
    (sighting,) = recognizer.Detector([astronaut]).detect(stage("astronaut", **view).frame)
    points = np.random.default_rng(0).uniform(0, 1, (20, 2)) * astronaut.size
    flat = np.insert(points, 2, 1, axis=1) @ sighting.homography.T
    np.testing.assert_allclose(sighting.to_frame(points), flat[:, :2] / flat[:, 2:], atol=1e-6)


def test_points_in_a_mirror_lie_where_it_shows_them(astronaut):
    shot = bent(60)
    (sighting,) = recognizer.Tracker([astronaut], mirrored=True).update(shot.frame[:, ::-1])
    expected = shot.truth[:, 2:] * (-1, 1) + (shot.frame.shape[1] - 1, 0)
    assert rms(sighting.to_frame(shot.truth[:, :2]) - expected) < 3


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
