"""Drawing on cans, cups and boxes."""

import cv2
import numpy as np
import pytest

from recognizer import Tracker
from recognizer.drawing import Canvas, Matte, Overlay, triangles_of
from tests.drawing.solids import CAMERA, model_of, seen, shot_of
from tests.drawing.test_canvas import BLACK, WHITE

SKIN = (200, 140, 90)


def inside(polygon, by_px):
    """Return the pixels that are so far inside a polygon. A negative distance is outside."""
    mask = cv2.fillPoly(np.zeros((480, 640), np.uint8), [np.int32(np.rint(16 * polygon))], 1, shift=4)
    return (cv2.erode if by_px > 0 else cv2.dilate)(mask, np.ones((2 * abs(by_px) + 1,) * 2)) > 0


def colours_at(image, xy):
    x, y = np.rint(xy).astype(int).T
    return image[y, x]


def ramps(width=256):
    """A picture whose blue and green tell the place on it."""
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(128) + 0.5) / 128)
    return np.uint8(np.rint(255 * np.dstack([u, v, 1 + 0 * u])))


@pytest.mark.parametrize(
    ("kind", "spin", "width"),
    [("can", 20, 256), ("can", 170, 256), ("can", 250, 255), ("cup", 30, 256), ("box", 35, 256)],
)
@pytest.mark.parametrize("mirror", [False, True])
def test_a_picture_lies_on_the_surface(kind, spin, width, mirror):
    (shot, sighting), model, canvas = seen(kind, spin), model_of(kind), Canvas(BLACK, mirror=mirror)

    canvas.picture(sighting, ramps(width))

    assert len(shot.truths[0]) == (2 if kind == "box" else 1)
    for face, rows in shot.truths[0].items():
        places = (rows[:, :2] + 0.5) / (model.layout.faces[face] if face else model.size)
        clear = (np.abs(places - 0.5) < 0.48).all(axis=1)
        drawn = colours_at(canvas.image[:, ::-1] if mirror else canvas.image, rows[clear, 2:])
        np.testing.assert_allclose(drawn[:, :2], 255 * places[clear], atol=4)


@pytest.mark.parametrize("spin", [0, 88, 92, 180])
def test_an_overlay_covers_a_can_once_to_its_horizon(spin):
    sighting, canvas = seen("can", spin)[1], Canvas(BLACK)
    veil = np.full((9, 16, 4), (255, 255, 255, 128), np.uint8)  # Drawn twice, it would be brighter.

    canvas.overlay(sighting, Overlay(veil, [model_of("can")], matte=False, light=False))

    assert (canvas.image[inside(sighting.outline, 1)] == 128).all()
    assert not canvas.image[~inside(sighting.outline, -5)].any()


def test_a_contained_overlay_leaves_the_back_of_a_can_bare():
    overlay = Overlay(WHITE, [model_of("can")], fit="contain", matte=False, light=False)
    front, back = Canvas(BLACK), Canvas(BLACK)

    front.overlay(seen("can", 0)[1], overlay)
    back.overlay(seen("can", 180)[1], overlay)

    assert (front.image[240, 230:410] == 255).all()
    assert not back.image[240, 250:390].any()
    assert (back.image[240] == 255).any()


@pytest.mark.parametrize("spin", [16, 35, 65])
def test_a_box_has_no_crack_and_no_spike(spin):
    (shot, sighting), model = seen("box", spin), model_of("box")
    pasted, overlaid = Canvas(BLACK), Canvas(BLACK)
    corners = [
        sighting.to_frame(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size - 0.5, face)
        for face, size in model.layout.faces.items()
    ]
    edge = np.linspace(corners[0][1], corners[0][2], 100)[5:-5]
    near = inside(corners[0], -6) | inside(corners[1], -6)  # The bleed of two edges adds up at a sharp corner.

    pasted.picture(sighting, WHITE)
    overlaid.overlay(sighting, Overlay(WHITE, [model], matte=False, light=False))

    for image in pasted.image, overlaid.image, Matte([model]).update(shot.frame, sighting):
        assert colours_at(image, edge).min() >= 250
        assert not image[~near].any()


def test_the_matte_and_the_light_hold_while_a_can_turns_under_a_finger():
    model = model_of("can")
    tracker, matte, overlay = Tracker([model], CAMERA), Matte([model]), Overlay(WHITE // 2, [model])
    finger, levels = np.array([[100, 220], [350, 220], [350, 265], [100, 265]]), []
    for spin in range(70, 300, 10):
        frame = cv2.fillPoly(shot_of("can", spin).frame, [finger], SKIN)
        (sighting,) = tracker.update(frame)
        visible, canvas = matte.update(frame, sighting), Canvas(frame)
        canvas.overlay(sighting, overlay)

        label, covered = inside(sighting.outline, 3), inside(finger, 7)
        bare = label & ~inside(finger, -9)
        assert visible[label & covered].mean() < 0.03 * 255
        assert visible[bare].mean() > 0.99 * 255
        np.testing.assert_allclose(canvas.image[covered].mean(axis=0), SKIN, atol=3)
        levels.append(canvas.image[bare].mean())
    assert np.ptp(levels) < 0.08 * np.mean(levels)


def test_each_face_has_its_own_light():
    (shot, sighting), model = seen("box", 35), model_of("box")
    right = sighting.to_frame(np.array([[0, 0], [240, 0], [240, 320], [0, 320]]) - 0.5, "right")
    middles = np.array([sighting.to_frame([240, 160]), right.mean(axis=0)])

    def lit(frame):
        canvas = Canvas(frame)
        canvas.overlay(sighting, Overlay(WHITE // 2, [model]))
        return colours_at(canvas.image, middles).mean(axis=1)

    shaded = np.where(inside(right, -1)[..., None], shot.frame // 2, shot.frame)
    np.testing.assert_allclose(lit(shaded) / lit(shot.frame), (1, 0.5), atol=0.06)


@pytest.mark.parametrize(("kind", "spin"), [("can", 170), ("cup", 30), ("box", 35)])
def test_the_outline_is_the_sightings_and_nothing_else(kind, spin):
    sighting, canvas = seen(kind, spin)[1], Canvas(BLACK)

    canvas.outline(sighting, (255, 255, 255), name=False)

    assert colours_at(canvas.image, sighting.outline).min() > 200
    assert not canvas.image[inside(sighting.outline, 4) | ~inside(sighting.outline, -4)].any()


def test_the_cube_stands_on_a_cans_front_and_goes_behind_it():
    front, back = Canvas(BLACK, CAMERA), Canvas(BLACK, CAMERA)
    sighting = seen("can", 50)[1]

    front.cube(sighting)
    back.cube(seen("can", 180)[1])

    on_top, centre = colours_at(front.image, CAMERA.project(sighting.pose.apply([[0, 0, -0.06], [0, 0, 0]])))
    assert (on_top.any(), centre.any(), back.image.any()) == (True, False, False)


@pytest.mark.parametrize(
    ("kind", "litres"), [("can", np.pi * 0.33**2), ("cup", np.pi * (0.16 + 0.12 + 0.09) / 3), ("box", 0.576)]
)
def test_triangles_enclose_a_solid_and_carry_its_picture(kind, litres):
    sighting, (xyz, places) = seen(kind, 30)[1], triangles_of(model_of(kind))

    assert 1000 * np.linalg.det(xyz).sum() / 6 == pytest.approx(litres, rel=2e-3)
    printed = np.isfinite(places).all(axis=(1, 2))
    tracked = sighting.placement.warp.project(places[printed].mean(axis=1))
    facing = np.isfinite(tracked[:, 0])
    projected = CAMERA.project(sighting.pose.apply(xyz[printed].mean(axis=1)))
    assert facing.sum() >= 4
    np.testing.assert_allclose(projected[facing], tracked[facing], atol=1)
