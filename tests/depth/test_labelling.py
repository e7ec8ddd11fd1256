import subprocess
import sys

import numpy as np
import pytest

from recognizer import Camera, InputError, depth
from recognizer.depth.planes import find_room
from recognizer.depth.synthetic.poses import sample_pose
from recognizer.depth.synthetic.scenes import render_room
from tools.depth.accuracy import SMALL_KINECT, score_real, score_rendered


def test_people_in_rooms_get_their_parts_and_joints(bundled, rooms):
    rng = np.random.default_rng(0)  # A dozen are too few: one missed person costs 0.06.
    more = [render_room(sample_pose(rng), rng, SMALL_KINECT) for _ in range(48)]
    parts, joints = score_rendered(bundled, rooms + more)
    assert parts > 0.7
    assert joints > 0.75


def test_the_room_is_not_labelled_and_confidence_goes_with_the_labels(bundled, rooms):
    body = bundled.label(rooms[0].depth, rooms[0].camera)
    assert np.count_nonzero(body.labels[rooms[0].labels == 0]) < 0.03 * np.count_nonzero(body.labels)
    assert np.array_equal(body.confidence > 0, body.labels > 0)
    assert body.confidence[body.labels == rooms[0].labels].max() <= 1
    assert tuple(body.joints) == tuple(body.joint_confidence) == depth.JOINTS


def test_floor_and_walls_are_found_and_the_person_is_spared(rooms):
    for frame in rooms[:4]:
        room, floor = find_room(frame.depth, frame.camera)
        assert 0 < min(np.append(xyz, 1) @ floor for xyz in frame.joints.values()) < 0.15
        assert room[frame.labels > 0].mean() < 0.04
        assert room[(frame.labels == 0) & (frame.depth > 0)].mean() > 0.8


@pytest.mark.parametrize("camera", [Camera(110, 110, 50, 50, 100, 100), Camera(700, 620, 700, 330, 1280, 720)])
def test_any_resolution_and_intrinsics_will_do(bundled, camera):
    rng = np.random.default_rng(2)
    assert score_rendered(bundled, [render_room(sample_pose(rng), rng, camera) for _ in range(5)])[1] > 0.7


def test_empty_rooms_give_nothing(bundled):
    rng = np.random.default_rng(4)
    bodies = [bundled.label(render_room(None, rng, SMALL_KINECT).depth, SMALL_KINECT) for _ in range(30)]
    assert sum(bool(body.joints or body.labels.any()) for body in bodies) <= 1  # Random furniture may look human.


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (120, 160)])
@pytest.mark.parametrize("value", [0, np.nan, 0.001, 2.0, 1e30])
def test_blank_frames_give_nothing(bundled, shape, value):
    body = bundled.label(np.full(shape, value))
    assert (body.joints, body.labels.shape, body.labels.any()) == ({}, shape, False)


def test_metres_and_millimetres_and_each_kind_of_hole_give_the_same(bundled, rooms):
    millimetres = np.rint(rooms[1].depth * 1000).astype(np.uint16)
    millimetres[200:204] = 0
    expected = bundled.label(millimetres, rooms[1].camera)
    assert expected.joints
    holed = np.where(millimetres > 0, millimetres, np.nan)
    for frame in (millimetres / 1000, (holed / 1000).astype(np.float32), holed, millimetres.astype(">i4")[..., None]):
        body = bundled.label(frame, rooms[1].camera)
        np.testing.assert_array_equal(body.labels, expected.labels)
        np.testing.assert_array_equal(list(body.joints.values()), list(expected.joints.values()))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (np.zeros((9, 9), np.uint8), "8-bit"),
        (np.zeros((9, 9, 3), np.uint8), "colour"),
        (np.zeros(9), "shape"),
        (np.broadcast_to(0.0, (6000, 6000)), "limit of 25 megapixels"),
    ],
)
def test_what_is_not_depth_is_refused(bundled, frame, message):
    with pytest.raises(InputError, match=message):
        bundled.label(frame)


@pytest.mark.parametrize(("name", "least"), [("utd_mhad", 0.85), ("itop_small", 0.68)])
def test_real_people(bundled, data, name, least):
    assert score_real(bundled, data / "depth" / name).mean() > least


def test_the_rest_of_the_library_does_not_load_the_depth_mode():
    code = "import sys, recognizer, recognizer.sources; print(sorted(sys.modules))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "'recognizer.depth" not in loaded
    assert "'recognizer.forest" not in loaded
