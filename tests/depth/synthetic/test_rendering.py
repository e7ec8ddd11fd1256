import itertools

import numpy as np
import pytest

from recognizer import Camera
from recognizer.depth import JOINTS, PARTS, colour_depth, colour_labels, draw_skeleton, moving_figure
from recognizer.depth.anatomy import MIRRORED_JOINTS
from recognizer.depth.synthetic.figure import sample_figure
from recognizer.depth.synthetic.meshes import Mesh, rasterise
from recognizer.depth.synthetic.poses import DIRECTIONS, mirrored, sample_pose, unit
from recognizer.depth.synthetic.sensor import degrade

CAMERA = Camera(fx=100, fy=120, cx=40, cy=30, width=80, height=60)


def test_a_slanted_triangle_has_its_planes_depth_and_hides_what_is_behind():
    faces = np.array([[0, 1, 2]], np.int32)
    near = Mesh(np.array([[-3, -3, 0.5], [3, -3, 3.5], [0, 9, 2]]), faces, np.full(3, 4, np.uint8))
    far = Mesh(near.vertices * 2, faces, np.full(3, 7, np.uint8))
    depth, labels = rasterise([far, near, far], CAMERA)
    np.testing.assert_allclose(depth[30], 2 / (1 - 0.5 * (np.arange(80) - 40) / 100), rtol=1e-6)  # z = 2 + x / 2
    assert (labels[30] == 4).all()


@pytest.mark.parametrize("seed", range(4))
def test_limbs_point_where_the_pose_says_and_parts_lie_at_their_joints(seed):
    rng = np.random.default_rng(seed)
    pose, figure = sample_pose(rng), sample_figure(rng)
    mesh, joints = figure.posed(pose)
    at = dict(zip(JOINTS, joints, strict=True))
    for bone, start, end in (
        ("left_upper_arm", "left_shoulder", "left_elbow"),
        ("right_thigh", "right_hip", "right_knee"),
    ):
        np.testing.assert_allclose(unit(at[end] - at[start]), pose[DIRECTIONS.index(bone)], atol=0.01)
    for name, xyz in at.items():
        assert np.linalg.norm(mesh.vertices[mesh.labels == PARTS.index(name)].mean(axis=0) - xyz) < 0.13, name
    np.testing.assert_allclose(figure.posed(mirrored(pose))[1][MIRRORED_JOINTS] * (-1, 1, 1), joints, atol=0.015)


def test_the_sensor_adds_noise_holes_and_ragged_edges_and_labels_follow():
    clean = np.pad(np.full((80, 80), 3.0, np.float32), 10)
    seen = [degrade(clean, (clean > 0).astype(np.uint8), 0.01, np.random.default_rng(seed)) for seed in range(10)]
    inner = np.array([depth[20:-20, 20:-20] for depth, _ in seen])
    assert 0.002 < inner[inner > 0].std() < 0.03
    assert 0 < np.mean(inner == 0) < 0.05
    assert max(np.ptp((depth[:, 30:70] > 0).argmax(axis=0)) for depth, _ in seen) >= 2
    assert all(np.array_equal(labels > 0, depth > 0) for depth, labels in seen)


def test_the_moving_figure_moves_smoothly_with_its_left_on_the_pictures_right():
    frames = list(itertools.islice(moving_figure(Camera.guess(160, 120)), 30))
    hands = np.array([frame.joints["left_hand"] for frame in frames])
    assert np.linalg.norm(np.diff(hands, axis=0), axis=1).max() < 0.3 < np.ptp(hands, axis=0).max()
    assert frames[0].joints["left_shoulder"][0] > frames[0].joints["right_shoulder"][0]
    assert set(np.unique([frame.labels for frame in frames])) == set(range(20))


def test_pictures_give_each_part_its_own_colour_and_draw_joints_in_place():
    colours = colour_labels(np.arange(20, dtype=np.uint8)[None])[0]
    assert len(np.unique(colours, axis=0)) == 20
    picture = colour_depth(np.zeros((60, 80), np.uint16))
    assert not picture.any()
    draw_skeleton(picture, {"head": np.array([0.2, 0, 1])}, CAMERA)
    assert np.argwhere(picture.any(axis=2)).mean(axis=0) == pytest.approx((30, 60), abs=0.5)
