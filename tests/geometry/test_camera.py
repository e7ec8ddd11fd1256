import dataclasses

import cv2
import numpy as np
import pytest

from recognizer import Camera, InputError

PINHOLE = Camera(600, 610, 322.5, 236.0, 640, 480)
LENSES = [
    (-0.3, 0.1, 0.001, -0.002),
    (0.1, -0.25, 0.001, 0.0, 0.05),
    (-0.28, 0.0, 0.0, 0.0, 0.0),
    (0.5, -0.1, 0.001, 0.002, 0.01, 0.8, -0.05, 0.02),
    (-0.1, 0.02, 0, 0, 0, 0, 0, 0, 0.002, -0.001, 0.001, 0.0005),
]
each_lens = pytest.mark.parametrize("camera", [dataclasses.replace(PINHOLE, distortion=lens) for lens in LENSES])


def test_cameras_compare_and_hash_by_value_whatever_the_types_given():
    plain = Camera(np.float32(600), 610, 322.5, 236, np.int64(640), 480.0, np.zeros((1, 5)))
    assert len({plain, PINHOLE}) == 1
    assert (type(plain.fx), type(plain.height), plain.distortion) == (float, int, ())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"fx": 0}, "focal"),
        ({"fy": -600}, "focal"),
        ({"cx": np.nan}, "cx"),
        ({"cy": "240"}, "cy"),
        ({"width": 0}, "width"),
        ({"height": 479.5}, "height"),
        ({"distortion": (0.1, 0.2)}, "coefficients"),
        ({"distortion": (np.inf, 0, 0, 0)}, "finite"),
        ({"distortion": (0.1,) * 14}, "tilted"),
    ],
)
def test_an_impossible_camera_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        dataclasses.replace(PINHOLE, **change)


def test_a_guess_says_so_and_does_not_depend_on_how_the_phone_is_held():
    guess = Camera.guess(640, 480, fov_degrees=90)
    assert (guess.fx, guess.cx, guess.cy, guess.guessed) == (pytest.approx(320), 319.5, 239.5, True)
    assert guess.fov_degrees[0] == pytest.approx(90)
    assert Camera.guess(480, 640, 90).fx == guess.fx
    with pytest.raises(InputError, match="field of view"):
        Camera.guess(640, 480, 180)


def test_scaling_keeps_the_edges_of_the_image_in_place():
    camera = dataclasses.replace(PINHOLE, distortion=LENSES[0])
    point = [0.2, -0.1, 1]
    np.testing.assert_allclose(camera.scaled_to(1280, 960).project(point) + 0.5, 2 * (camera.project(point) + 0.5))


def test_scaling_allows_a_rounded_side_but_no_other_aspect_ratio():
    wide = Camera.guess(1920, 1080)
    assert wide.scaled_to(854, 480).scaled_to(1920, 1080).fx == pytest.approx(wide.fx)
    for size in (640, 480), (480, 640), (1920, 1088), (848, 480):
        with pytest.raises(InputError, match=f"1920 x 1080.*{size[0]} x {size[1]}"):
            wide.scaled_to(*size)


@pytest.mark.parametrize("way", [1, -1])
def test_a_camera_turned_upright_serves_whichever_way_it_was_turned(way):
    wide = Camera(1500, 1510, 965, 535, 1920, 1080, (0.1, -0.2, 0.001, -0.001, 0.05))
    x, y, z = np.random.default_rng(0).uniform((-0.6, -0.34, 1), (0.6, 0.34, 1), (50, 3)).T
    from_centre = wide.project(np.column_stack([x, y, z])) - (959.5, 539.5)

    seen = wide.scaled_to(540, 960).project(np.column_stack([-way * y, way * x, z]))

    np.testing.assert_allclose(seen, from_centre[:, ::-1] * (-way, way) / 2 + (269.5, 479.5), atol=5)


def test_a_turned_camera_whose_lens_is_far_off_centre_says_why_it_does_not_serve():
    with pytest.raises(InputError, match=r"turned by a quarter.*480 x 640.*2\.\d degrees off centre"):
        Camera(533, 533, 342, 234, 640, 480).scaled_to(480, 640)


@each_lens
def test_projection_agrees_with_opencv_all_over_the_frame(camera):
    points = np.random.default_rng(0).uniform((-0.62, -0.46, 1), (0.62, 0.46, 1.5), (300, 3))
    expected = cv2.projectPoints(points, np.zeros(3), np.zeros(3), camera.matrix, np.array(camera.distortion))[0]
    np.testing.assert_allclose(camera.project(points), expected.reshape(-1, 2), atol=1e-8)


@each_lens
def test_points_far_outside_never_fold_back(camera):
    for angle in np.linspace(0, 2 * np.pi, 12):
        offsets = np.geomspace(1, 1e9, 2000)[:, None] * (np.cos(angle), np.sin(angle))
        radii = np.linalg.norm(camera.distort(offsets + camera.matrix[:2, 2]) - camera.matrix[:2, 2], axis=1)
        assert (np.diff(radii) > 0).all()
    assert np.isfinite(camera.project([[1, 1, 0], [1, 0, -1], [0, 0, 0]])).all()


@each_lens
def test_undistort_is_the_inverse_inside_and_outside_the_frame(camera):
    ideal = np.random.default_rng(1).normal((320, 240), 600, (20, 50, 2))
    np.testing.assert_allclose(camera.undistort(camera.distort(ideal)), ideal, atol=1e-4)


def test_points_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match="shape"):
        PINHOLE.distort(np.zeros((4, 3)))
