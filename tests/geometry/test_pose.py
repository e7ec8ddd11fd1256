import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from recognizer import Camera, InputError
from recognizer.geometry.planar import planar_pose
from recognizer.geometry.pose import Pose

CAMERA = Camera(600, 610, 322.5, 236.0, 640, 480)
GRID = np.dstack(np.meshgrid(np.linspace(-0.1, 0.1, 5), np.linspace(-0.07, 0.07, 4))).reshape(-1, 2)


def estimate_pose(target_xy, frame_xy, camera, previous=None):
    pose = np.zeros((3, 4)) if previous is None else previous.matrix[:3].copy()
    found = planar_pose(np.hstack([target_xy, frame_xy]), camera.intrinsics, pose.ravel())
    return Pose(pose[:, :3], pose[:, 3]) if found else None


def pose_of(rotation_vector, translation):
    return Pose(Rotation.from_rotvec(rotation_vector).as_matrix(), translation)


def random_pose(rng):
    rotation = Rotation.from_euler("zxz", rng.uniform(0, (360, 75, 360)), degrees=True)
    return Pose(rotation.as_matrix(), rng.uniform((-0.1, -0.1, 0.5), (0.1, 0.1, 1)))


def in_space(xy):
    return np.pad(xy, ((0, 0), (0, 1)))


def seen(pose, xy=GRID, camera=CAMERA):
    return camera.project(pose.apply(in_space(xy)))


def degrees_between(a, b):
    return np.degrees(Rotation.from_matrix(a.rotation @ b.rotation.T).magnitude())


@pytest.mark.parametrize("unit", [1e-3, 1, 1e4])
def test_exact_points_give_the_exact_pose_in_any_unit(unit):
    rng = np.random.default_rng(0)
    for _ in range(100):
        truth, xy = random_pose(rng), rng.uniform(0, 0.1, (rng.integers(5, 150), 2))
        pose = estimate_pose(xy * unit, seen(truth, xy), CAMERA)
        np.testing.assert_allclose(pose.rotation, truth.rotation, atol=1e-6)
        np.testing.assert_allclose(pose.translation / unit, truth.translation, atol=1e-6)


@pytest.mark.parametrize("offset", [0, 0.1])
def test_exactly_face_on_at_any_roll(offset):
    for roll in np.radians(np.arange(0, 360, 5)):
        truth = pose_of([0, 0, roll], [offset, 0, 0.5])
        np.testing.assert_allclose(estimate_pose(GRID, seen(truth), CAMERA, truth).matrix, truth.matrix, atol=1e-6)


def test_noisy_points_give_the_least_squares_pose():
    rng = np.random.default_rng(1)
    for _ in range(100):
        truth = random_pose(rng)
        noisy = seen(truth) + rng.normal(0, 0.3, GRID.shape)
        start = cv2.Rodrigues(truth.rotation)[0], truth.translation.reshape(3, 1).copy()
        _, turn, shift = cv2.solvePnP(in_space(GRID), noisy, CAMERA.matrix, None, *start, useExtrinsicGuess=True)
        poses = estimate_pose(GRID, noisy, CAMERA), pose_of(turn.ravel(), shift.ravel())
        ours, opencv = (np.linalg.norm(seen(pose) - noisy) for pose in poses)
        assert ours <= opencv * 1.001


@pytest.mark.parametrize("through_homography", [False, True])
def test_a_distant_target_does_not_flip_where_single_frames_do(through_homography):
    rng = np.random.default_rng(2)
    truth = previous = pose_of([0.5, 0.1, 0], [0.1, 0, 4])
    flipped_alone = 0
    for _ in range(500):
        noisy = seen(truth) + rng.normal(0, 0.3, GRID.shape)
        if through_homography:
            noisy = cv2.perspectiveTransform(GRID[None], cv2.findHomography(GRID, noisy)[0])[0]
        previous = estimate_pose(GRID, noisy, CAMERA, previous)
        assert degrees_between(previous, truth) < 20
        flipped_alone += degrees_between(estimate_pose(GRID, noisy, CAMERA), truth) > 20
    assert flipped_alone > 25


def test_clear_evidence_overrules_a_wrong_previous_pose():
    truth, mirror = pose_of([0.5, 0, 0], [0, 0, 0.8]), pose_of([-0.5, 0, 0], [0, 0, 0.8])
    noisy = seen(truth) + np.random.default_rng(3).normal(0, 0.3, GRID.shape)
    assert degrees_between(estimate_pose(GRID, noisy, CAMERA, mirror), truth) < 2


@pytest.mark.parametrize("true_fov", [40, 60, 90])
def test_a_swing_through_face_on_stays_smooth_with_a_wrong_focal_length(true_fov):
    rng, true_camera = np.random.default_rng(4), Camera.guess(640, 480, true_fov)
    previous = None
    for tilt in np.radians(np.arange(-50, 51)):
        truth = pose_of([tilt, 0, 0], [0.03, 0.02, true_camera.fx / 1000])
        noisy = seen(truth, camera=true_camera) + rng.normal(0, 0.1, GRID.shape)
        pose = estimate_pose(GRID, noisy, Camera.guess(640, 480), previous)
        assert degrees_between(pose, truth) < 8
        assert previous is None or degrees_between(pose, previous) < 5
        previous = pose


@pytest.mark.parametrize(
    ("target_xy", "frame_xy"),
    [
        (GRID[:0], GRID[:0]),
        (GRID[[0, 1, 7]], GRID[[0, 1, 7]] * 900),
        (GRID[:5], GRID[:5] * 900),  # One row of the grid.
        (GRID, GRID * 0 + 50),
        (GRID * 0, GRID * 900),
        (GRID, GRID * np.nan),
        (GRID, GRID + np.inf),
    ],
)
def test_points_that_fix_no_pose_give_none(target_xy, frame_xy):
    assert estimate_pose(target_xy, frame_xy, CAMERA) is None


def test_nonsense_gives_a_rigid_pose_or_none():
    rng = np.random.default_rng(5)
    poses = [estimate_pose(GRID, rng.uniform(0, 640, GRID.shape), CAMERA) for _ in range(300)]
    assert any(poses)
    for pose in filter(None, poses):
        np.testing.assert_allclose(pose.rotation @ pose.rotation.T, np.eye(3), atol=1e-6)
        assert np.isfinite(pose.translation).all()


def test_the_quaternion_is_scipys_also_at_half_turns():
    for rotation in [*Rotation.random(50, 6), *Rotation.from_rotvec(np.pi * np.eye(3)), Rotation.identity()]:
        quaternion = Pose(rotation.as_matrix(), np.zeros(3)).quaternion
        assert abs(quaternion @ rotation.as_quat()) == pytest.approx(1)
        assert quaternion[3] >= 0


@pytest.mark.parametrize(
    ("convert", "view", "top_right_above"),
    [(Pose.to_opengl, np.eye(4), [0.1, 0.07, 0.05]), (Pose.to_unity, np.diag([1, 1, -1, 1]), [0.1, 0.07, -0.05])],
)
def test_an_engine_draws_a_point_on_the_pixel_where_the_camera_sees_it(convert, view, top_right_above):
    """Unity's camera looks along z, and its own view matrix turns that to OpenGL's -z."""
    pose = random_pose(np.random.default_rng(7))
    engine = convert(pose)

    clip = CAMERA.opengl_projection() @ view @ engine.matrix @ [*top_right_above, 1]

    x, y, depth = clip[:3] / clip[3]
    pixel = (x + 1) * 320 - 0.5, (1 - y) * 240 - 0.5
    np.testing.assert_allclose(pixel, CAMERA.project(pose.apply([0.1, -0.07, -0.05])))
    assert -1 < depth < 1
    np.testing.assert_allclose(Rotation.from_quat(engine.quaternion).as_matrix(), engine.rotation, atol=1e-12)


def test_the_clipping_planes_are_where_they_were_asked():
    for distance, depth in (0.1, -1), (20, 1):
        clip = CAMERA.opengl_projection(0.1, 20) @ [0, 0, -distance, 1]
        assert clip[2] / clip[3] == pytest.approx(depth)
    with pytest.raises(InputError, match="near"):
        CAMERA.opengl_projection(0, 1)
