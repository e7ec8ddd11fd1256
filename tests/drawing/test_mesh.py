"""Drawing through meshes that are no homography, and the kernels as the browser calls them."""

import cv2
import numpy as np
import pytest

import recognizer
from recognizer.drawing import Canvas, Matte, Overlay
from recognizer.drawing.comparison import memory_size, prepare_matte, update_matte
from recognizer.drawing.panels import Panel
from recognizer.drawing.raster import measure, paint_matte
from tests.drawing.test_canvas import BLACK, PINHOLE, WHITE, plane_xy_of_each_pixel, sighting_at
from tests.staging import stage

RADIUS, TOP, HEIGHT, ARC = 150, 90, 300, np.radians(240)  # A can in the middle of the frame, seen from afar.
SKIN = (120, 150, 210)


@pytest.fixture
def can(monkeypatch):
    """Make every sighting the can. Return one, and each pixel's place on the label."""

    def mesh(self, span=None, swell=0.0, rows=32, columns=32):
        du, dv = (span.size - 1) / 2 if span else (0, 0)
        angle, v = np.meshgrid(ARC * np.linspace(-0.5 - du, 0.5 + du, columns + 1), np.linspace(-dv, 1 + dv, rows + 1))
        xy = np.dstack([320 + RADIUS * np.sin(angle), TOP + HEIGHT * v + 20 * np.cos(angle)])
        return np.where(np.cos(angle)[..., None] > -0.02, xy, np.nan)

    monkeypatch.setattr(Panel, "mesh", mesh)
    y, x = np.indices((480, 640))
    angle = np.arcsin(np.clip((x - 320) / RADIUS, -1, 1))
    uv = np.dstack([angle / ARC + 0.5, (y - TOP - 20 * np.cos(angle)) / HEIGHT])
    on_can = (np.abs(x - 320) < RADIUS) & (np.abs(uv[..., 1] - 0.5) < 0.5)
    return sighting_at(PINHOLE, name="coffee"), uv, on_can.astype(np.uint8)


def test_a_picture_goes_round_a_can(can):
    sighting, uv, on_can = can
    pasted = Canvas(BLACK)
    pasted.picture(sighting, np.dstack([*np.indices((256, 256))[::-1], np.full((256, 256), 255)]).astype(np.uint8))

    inside, near = cv2.erode(on_can, np.ones((11, 11))) > 0, cv2.dilate(on_can, np.ones((11, 11))) > 0
    np.testing.assert_allclose(pasted.image[inside][:, :2], uv[inside] * 256 - 0.5, atol=1.3)
    assert (pasted.image[inside][:, 2] == 255).all()
    assert not pasted.image[~near].any()


@pytest.mark.parametrize("hidden", [np.nan, np.inf])
@pytest.mark.parametrize("corner", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_a_quad_with_a_hidden_corner_is_not_seen(corner, hidden):
    mesh, sizes = np.dstack(np.meshgrid([10.0, 50.0], [10.0, 50.0])), np.zeros((2, 2))
    mesh[*corner, 0] = hidden

    measure(mesh, 64, 64, sizes)

    assert not sizes.any()


def test_a_finger_stays_in_front_of_a_can(coffee, can):
    sighting, uv, on_can = can
    label = cv2.GaussianBlur(coffee.picture, (0, 0), 0.7)
    frame = cv2.remap(label, np.float32(uv * label.shape[1::-1] - 0.5), None, cv2.INTER_LINEAR) * on_can[..., None]
    frame[150:190, :300] = SKIN

    matte, canvas = Matte([coffee]).update(frame, sighting), Canvas(frame)
    canvas.overlay(sighting, Overlay(WHITE, [coffee], light=False))

    assert matte[158:182, 190:288].mean() < 0.01 * 255
    assert (matte[200:380, 180:460] == 255).all()
    np.testing.assert_allclose(canvas.image[158:182, 190:288].mean(axis=(0, 1)), SKIN, atol=2)
    assert (canvas.image[200:380, 180:460] == 255).all()


@pytest.mark.parametrize("rotation", [(0, 0, 0), (0.4, -0.3, 0.2), (1.2, 0, 0.5)])
def test_quads_leave_no_seam_and_the_edge_is_smooth_and_in_place(rotation):
    sighting, canvas = sighting_at(PINHOLE, rotation), Canvas(BLACK, PINHOLE)
    canvas.picture(sighting, np.full((8, 8, 4), (255, 255, 255, 128), np.uint8))  # Drawn twice, it would be brighter.

    on_print = (np.abs(plane_xy_of_each_pixel(PINHOLE, sighting.pose)) < (0.5, 0.375)).all(axis=2).astype(np.uint8)
    corners, drawn = np.float32(sighting.corners), canvas.image[..., 0]
    assert (drawn[cv2.erode(on_print, np.ones((5, 5))) > 0] == 128).all()
    assert drawn.sum() / 128 == pytest.approx(cv2.contourArea(corners), abs=0.15 * cv2.arcLength(corners, True))
    assert np.count_nonzero(drawn % 128) > cv2.arcLength(corners, True) / 2


@pytest.mark.parametrize("channels", [[0, 1, 2], [2, 1, 0], [2, 1, 0, 0]])
def test_the_kernels_take_any_order_of_colours_at_a_small_size(coffee, channels):
    frame = stage("coffee", tilt=0, roll=0).frame
    mesh = recognizer.Detector([coffee]).detect(frame)[0].placement.warp.mesh(8, 8)
    frame[250:, 200:240] = SKIN
    memory, cover = np.zeros(memory_size(96, 64), np.float32), np.zeros((160, 214, 4), np.uint8)
    matte, light = np.ones((64, 96), np.float32), np.zeros((16, 24, 3), np.float32)

    prepare_matte(coffee.picture.take(channels, axis=2), np.full((1, 1, 1), 255, np.uint8), 96, 64, memory)
    update_matte(frame.take(channels, axis=2), mesh, memory, matte, light)
    paint_matte(matte, (mesh - 1) / 3, 1.0, cover)

    assert cover[88:110, 70:77, 3].min() > 240
    assert not cover[:80, :, 3].any()
    assert not cover[:, 84:, 3].any()
    paint_matte(np.ones_like(matte), (mesh - 1) / 3, 1.0, cover)  # Another print lies on the first.
    assert not cover[:110, :, 3].any()
