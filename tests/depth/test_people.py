from dataclasses import replace

import numpy as np
import pytest

from recognizer import Camera, InputError, depth
from recognizer.depth.synthetic import furniture
from recognizer.depth.synthetic.everyday import render_everyday_room
from recognizer.depth.synthetic.poses import sample_pose, standing_pose, with_resting_arms
from tests.depth.scenes import staged
from tools.depth.accuracy import real_frames
from tools.depth.people import score_cut, score_heads, score_pairs, score_rooms


def near(body, truth, *names):
    return all(np.linalg.norm(body.joints[name] - truth[name]) < 0.12 for name in names)


@pytest.mark.parametrize("distance_m", [0.6, 0.9, 1.5])
def test_someone_near_is_found_and_their_legs_are_not_claimed_to_be_seen(bundled, distance_m):
    frame = staged([(standing_pose(), 0, 0, 0)], distance_m, height_m=1.5)
    (body,) = bundled.people(frame.depth, frame.camera)
    assert near(body, frame.joints, "head", "neck", "left_shoulder", "right_shoulder")
    assert body.joint_confidence["head"] > 0.9 > 0.1 > body.joint_confidence["left_foot"]


def test_someone_at_a_desk_is_told_from_it(bundled):
    rng = np.random.default_rng(0)
    pose = with_resting_arms(sample_pose(rng, seated=True), 80, rng)
    frame = staged([(pose, 0, 0, 0)], 1.8, things=furniture.placed(furniture.table(0.7, 0.7, rng), 0, 0.55))
    (body,) = bundled.people(frame.depth, frame.camera)
    assert near(body, frame.joints, "head", "neck", "left_shoulder")  # Something on the desk hides the other one.
    assert np.mean(frame.labels[body.labels > 0] > 0) > 0.8


def test_people_who_touch_are_parted_and_the_nearest_comes_first(bundled):
    frame = staged(
        [(standing_pose(), 0, 0.15, 0), (standing_pose(), -0.8, 0, 0), (standing_pose(), 0.8, -0.15, 0)], 3.2
    )

    people = bundled.people(frame.depth, frame.camera)

    assert len(people) == 3
    for body, truth in zip(people, (frame.joints, *frame.others), strict=True):
        assert near(body, truth, "head", "left_elbow", "right_elbow", "left_knee", "right_knee")
    assert depth.part_accuracy(frame.labels, depth.merged_labels(people, frame.labels.shape)) > 0.7
    np.testing.assert_array_equal(bundled.label(frame.depth, frame.camera).labels, people[0].labels)
    assert len(bundled.people(frame.depth, frame.camera, limit=2)) == 2
    with pytest.raises(InputError, match="limit must be"):
        bundled.people(frame.depth, limit=0)


def test_far_people_in_profile_are_not_taken_for_walls(bundled):
    pose = with_resting_arms(standing_pose(), 10, np.random.default_rng(0))
    frame = staged([(pose, -0.5, 0, 90), (pose, 0.5, 0, -90)], 3.8)
    assert score_rooms(bundled, [frame]).tolist() == [2, 0, 2]


def test_everyday_rooms(bundled):
    rng = np.random.default_rng(1)
    found, false, heads = score_rooms(bundled, [render_everyday_room(None, rng) for _ in range(50)])
    assert found > 0.7 * heads > 25
    assert false <= 3


def test_real_people_who_are_near_cut_or_in_twos(bundled, data):
    found, false, heads = sum(score_heads(bundled, folder) for folder in (data / "depth" / "heads").glob("*/"))
    frames = list(real_frames(data / "depth" / "utd_mhad"))
    assert (found >= 37, false <= 1, heads) == (True, True, 42)
    assert min(score_cut(bundled, frames), score_pairs(bundled, frames)) > 0.85


def test_people_are_drawn_over_the_scene(bundled, rooms):
    frame = rooms[0]
    people = bundled.people(frame.depth, frame.camera)
    picture, on = depth.draw_people(frame.depth, people, frame.camera, skeletons=False), people[0].labels > 0
    np.testing.assert_array_equal(picture[on], depth.colour_labels(people[0].labels)[on])
    assert picture[~on & (frame.depth > 0)].min() > 0
    assert (depth.draw_people(frame.depth, people, frame.camera) != picture).any()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_a_turned_camera_sees_along_the_same_rays(rotate, mirrored):
    lens = (0.1, -0.05, 0.01, -0.02, 0, 0, 0, 0, 0.01, 0.002, -0.02, 0.003)
    camera, stored = Camera(50, 60, 22, 12, 40, 30, lens), np.zeros((30, 40), np.uint16)
    stored[4, 33] = 2000
    form = depth.DepthFormat(rotate=rotate, mirrored=mirrored)
    x, y = (camera.undistort([33, 4]) - (22, 12)) / (50, 60)
    for _ in range(rotate // 90):
        x, y = -y, x

    metres, upright = form.read(stored, camera)

    np.testing.assert_allclose(upright.project([-x if mirrored else x, y, 1]), np.argwhere(metres)[0, ::-1], atol=1e-3)
    np.testing.assert_array_equal(form.as_stored(metres), stored / 1000)


@pytest.mark.parametrize("dtype", [np.uint16, np.int32, np.float32])
@pytest.mark.parametrize(("scale_m", "value"), [(None, 2000), (1 / 5000, 10_000), (0.00025, 8000)])
def test_65535_is_no_reading_in_any_unit(dtype, scale_m, value):
    metres, _ = depth.DepthFormat(scale_m=scale_m).read(np.array([[value, 65535, 65535, 0]], dtype))
    assert metres.tolist() == [[2, 0, 0, 0]]


def test_65535_does_not_turn_metres_into_millimetres():
    assert depth.DepthFormat().read(np.array([[2.0, 65535, 65535]]))[0].tolist() == [[2, 0, 0]]


def standing_at(x, z=3.0):
    nothing = np.zeros((1, 1))
    return depth.Body(nothing, nothing, {name: np.array([x, k / 10, z]) for k, name in enumerate(depth.JOINTS)}, {})


def test_ids_last_through_passing_hiding_and_reordering():
    tracker, ids = depth.PeopleTracker(), []
    for step in range(60):
        x = step / 30 - 1
        people = [standing_at(x), standing_at(-x, 3.6)][: 1 if abs(x) < 0.3 else 2]
        followed = tracker.update(people[::-1] if step % 2 else people, step / 30)
        ids += [(body.joints["head"][2], body.id) for body in followed]
    assert set(ids) == {(3.0, 1), (3.6, 2)}


def test_someone_far_off_long_gone_or_after_a_seek_is_new():
    tracker = depth.PeopleTracker(hold_s=0.5)
    steps = ([0], 0), ([2], 0.1), ([], 0.2), ([2], 1), ([2], 5), ([2], 4)
    ids = [body.id for xs, time_s in steps for body in tracker.update([standing_at(x) for x in xs], time_s)]
    assert ids == [1, 2, 3, 3, 4]


def test_smoothing_halves_noise_and_keeps_up_with_motion():
    tracker, rng, resting = depth.PeopleTracker(), np.random.default_rng(0), standing_at(0)
    noisy = [
        replace(resting, joints={k: v + rng.normal(0, 0.01, 3) for k, v in resting.joints.items()}) for _ in range(90)
    ]
    steadied = [tracker.update([body], k / 30)[0].smoothed_joints["head"] for k, body in enumerate(noisy)]
    assert np.std(steadied, axis=0).max() < 0.0055
    for k, x in enumerate(np.cumsum(np.linspace(0, 0.15, 40))):
        (body,) = tracker.update([standing_at(x)], 3 + k / 30)
        assert abs(body.smoothed_joints["head"][0] - x) < 0.04
