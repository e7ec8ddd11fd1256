import dataclasses

import cv2
import numpy as np
import pytest

from recognizer import Camera, InputError
from recognizer.drawing import Canvas
from recognizer.drawing.lettering import label, legible
from recognizer.geometry.pose import Pose
from recognizer.tracking.sighting import Matches, Sighting

PINHOLE = Camera(500, 500, 319.5, 239.5, 640, 480)
BARREL = dataclasses.replace(PINHOLE, distortion=(-0.3, 0.08, 0.002, -0.001))
CORNERS = np.array([[-0.5, -0.375, 0], [0.5, -0.375, 0], [0.5, 0.375, 0], [-0.5, 0.375, 0]])
BLACK = np.zeros((480, 640, 3), np.uint8)
WHITE = np.full((30, 40, 3), 255, np.uint8)


def sighting_at(camera, rotation=(0.4, -0.3, 0.2), translation=(0.1, 0.05, 1.3), name="poster"):
    pose = Pose(cv2.Rodrigues(np.array(rotation, float))[0], translation)
    ideal = pose.apply(CORNERS) @ camera.matrix.T
    matches = Matches(np.array([[199.5, 149.5]]), camera.project(pose.apply([[0, 0, 0]])))
    corners = camera.distort(ideal[:, :2] / ideal[:, 2:])
    return Sighting(
        name=name, homography=np.eye(3), corners=corners, confidence=1, matches=matches,
        size=(1, 0.75), units="widths", pose=pose, smoothed_pose=pose,
    )  # fmt: skip


def plane_xy_of_each_pixel(camera, pose):
    """Cast a ray through every pixel. Rays that miss the plane get infinity."""
    ideal = camera.undistort(np.dstack(np.meshgrid(np.arange(640), np.arange(480))))
    homography = camera.matrix @ np.column_stack([pose.rotation[:, :2], pose.translation])
    hits = np.dstack([ideal, np.ones((480, 640))]) @ np.linalg.inv(homography).T
    return np.where(hits[..., 2:] > 0, hits[..., :2] / hits[..., 2:], np.inf)


def pixel(image, camera, sighting, target_xyz):
    x, y = np.rint(camera.project(sighting.pose.apply(target_xyz))).astype(int)
    return image[y, x]


def draw_all(canvas, sighting):
    canvas.picture(sighting, WHITE)
    canvas.outline(sighting, name=False)
    canvas.cube(sighting)
    canvas.axes(sighting)
    return canvas.image


@pytest.mark.parametrize("camera", [PINHOLE, BARREL])
def test_the_outline_follows_the_edge_through_the_lens(camera):
    sighting, canvas = sighting_at(camera), Canvas(BLACK, camera)
    canvas.outline(sighting, (255, 255, 255), name=False)

    for x in np.linspace(-0.5, 0.5, 11):
        assert pixel(canvas.image, camera, sighting, [x, -0.375, 0]).min() > 200
    assert not pixel(canvas.image, camera, sighting, [0, -0.35, 0]).any()
    assert not BLACK.any()


@pytest.mark.parametrize("camera", [PINHOLE, BARREL])
@pytest.mark.parametrize(
    ("rotation", "translation"),
    [
        ((0.4, -0.3, 0.2), (0.1, 0.05, 1.3)),
        ((0, 0, 0), (0, 0, 0.1)),  # Every edge is out of view.
        ((-1.3, 0.4, 0.3), (0, 0.08, 0.15)),  # Two corners are behind the camera.
    ],
)
def test_a_picture_lands_where_rays_meet_the_target(camera, rotation, translation):
    sighting, canvas = sighting_at(camera, rotation, translation), Canvas(BLACK, camera)
    ramps = np.dstack([*np.meshgrid(np.arange(256), np.arange(192)), np.full((192, 256), 255)]).astype(np.uint8)
    canvas.picture(sighting, ramps)

    xy = plane_xy_of_each_pixel(camera, sighting.pose)
    covered = (np.abs(xy) < (0.5, 0.375)).all(axis=2).astype(np.uint8)
    inside, near = cv2.erode(covered, np.ones((5, 5))) > 0, cv2.dilate(covered, np.ones((7, 7))) > 0
    assert inside.sum() > 20_000
    np.testing.assert_allclose(canvas.image[inside][:, :2], (xy[inside] + (0.5, 0.375)) * 256 - 0.5, atol=1.3)
    assert not canvas.image[~near].any()


def test_alpha_is_blended_and_a_fine_pattern_does_not_alias():
    sighting, canvas = sighting_at(PINHOLE), Canvas(BLACK)
    canvas.picture(sighting, np.full((8, 8, 4), (200, 100, 0, 128), np.uint8))
    assert pixel(canvas.image, PINHOLE, sighting, [0, 0, 0]).tolist() == [100, 50, 0]

    canvas.picture(sighting, np.tile(np.array([[0, 255], [255, 0]], np.uint8), (400, 500)))
    assert canvas.image[230:290, 330:390].std() < 20


def test_the_cube_stands_towards_the_viewer_and_the_axes_have_their_colours():
    sighting, cube, axes = sighting_at(PINHOLE, (-1.0, 0, 0)), Canvas(BLACK, PINHOLE), Canvas(BLACK, PINHOLE)
    cube.cube(sighting)
    axes.axes(sighting)

    assert pixel(cube.image, PINHOLE, sighting, [0, 0, -0.375]).any()
    assert not pixel(cube.image, PINHOLE, sighting, [0, 0, 0.375]).any()
    assert [pixel(axes.image, PINHOLE, sighting, tip).argmax() for tip in 0.35 * np.eye(3)] == [2, 1, 0]


def test_a_match_runs_from_the_thumbnail_to_the_frame():
    sighting, canvas = sighting_at(PINHOLE), Canvas(BLACK)
    canvas.matches(sighting, WHITE // 5, (400, 300), (0, 0, 255))

    middle = np.rint((sighting.matches.frame_xy[0] + (59.5, 44.5)) / 2).astype(int)
    assert canvas.image[5, 115].tolist() == [51, 51, 51]
    assert canvas.image[middle[1], middle[0], 2] > 100


@pytest.mark.parametrize("camera", [PINHOLE, BARREL])
def test_a_mirror_flips_shapes_but_not_text(camera):
    sighting = sighting_at(camera)
    plain, mirrored = draw_all(Canvas(BLACK, camera), sighting), draw_all(Canvas(BLACK, camera, mirror=True), sighting)
    assert np.abs(plain[:, ::-1].astype(int) - mirrored).mean() < 0.5

    canvas = Canvas(BLACK, camera, mirror=True)
    canvas.outline(sighting, (255, 255, 255))
    name = label("poster", 13, (24, 24, 24), (255, 255, 255))
    assert cv2.matchTemplate(canvas.image, name, cv2.TM_SQDIFF_NORMED).min() < 1e-4


@pytest.mark.parametrize("camera", [PINHOLE, BARREL])
@pytest.mark.parametrize("translation", [(5, 0, 1), (1e4, -1e4, 1), (0, 0, -2)])
def test_a_target_out_of_view_draws_nothing(camera, translation):
    sighting = sighting_at(camera, (0, 0, 0), translation)
    canvas = Canvas(BLACK, camera)
    canvas.cube(sighting)
    canvas.axes(sighting)
    if translation[2] > 0:
        draw_all(canvas, sighting)
    assert not canvas.image.any()


@pytest.mark.filterwarnings("error")
def test_any_pose_can_be_drawn_on_any_frame():
    rng = np.random.default_rng(0)
    for shape in [(480, 640), (3, 4, 4)] * 40:
        camera = BARREL.scaled_to(*shape[1::-1])
        sighting = sighting_at(camera, rng.normal(size=3), rng.normal(size=3) * 10 ** rng.uniform(-2, 1))
        canvas = Canvas(np.zeros(shape, np.uint8), camera)
        canvas.outline(sighting)
        canvas.matches(sighting, WHITE, (400, 300))
        assert draw_all(canvas, sighting).shape == (*shape[:2], 3)


def test_a_sighting_without_a_pose_or_an_area_draws_no_solid():
    flat = dataclasses.replace(sighting_at(PINHOLE), pose=None, smoothed_pose=None, corners=np.full((4, 2), 9.0))
    assert not draw_all(Canvas(BLACK), flat).any()


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Cafe\u0301", "Café"),
        ("Плакат", "Плакат"),
        ("ไทย", "aithy"),
        ("a\nb\udcff", "a b "),
        ("x" * 99, "x" * 45 + "..."),
    ],
)
def test_every_name_is_legible(name, shown):
    assert legible(name) == shown
    assert label(name, 20, (255, 255, 255), (0, 0, 0)).any()


def test_a_camera_of_another_shape_is_refused():
    with pytest.raises(InputError, match="aspect ratio"):
        Canvas(np.zeros((720, 1280), np.uint8), PINHOLE)
