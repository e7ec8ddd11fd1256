from dataclasses import replace

import cv2
import numpy as np
import pytest

import recognizer
from recognizer.drawing import Canvas, Overlay
from tests.sources.clips import number_of, numbered, write_clip
from tests.staging import stage

GREY = np.full((8, 8, 3), 200, np.uint8)
PLAIN = {"matte": False, "light": False}


def face_on(model, **how):
    """Return a frame in which the print spans x from 170 to 470 and y from 140 to 340, and its sighting."""
    frame = stage("coffee", tilt=0, roll=0, **how).frame
    return frame, recognizer.Detector([model]).detect(frame)[0]


def drawn(frame, sighting, overlay, time_s=0, **how):
    canvas = Canvas(frame, **how)
    canvas.overlay(sighting, overlay, time_s)
    return canvas.image


@pytest.mark.parametrize(
    ("fit", "disc", "box"), [("cover", (150, 150), 300), ("contain", (100, 100), 200), ("stretch", (150, 100), 300)]
)
def test_each_fit_gives_its_size(coffee, fit, disc, box):
    frame, sighting = face_on(coffee)
    picture = cv2.circle(np.full((400, 400, 3), (255, 0, 0), np.uint8), (200, 200), 100, (0, 255, 0), cv2.FILLED)

    image = drawn(np.zeros_like(frame), sighting, Overlay(picture, [coffee], fit=fit, **PLAIN))

    assert cv2.boundingRect(np.uint8(image[..., 1] > 127))[2:] == pytest.approx(disc, rel=0.04)
    assert cv2.boundingRect(np.uint8(image[..., 0] > 127))[2:] == pytest.approx((box, 200), rel=0.04)


def test_the_prints_edge_never_shows(coffee):
    scene = stage("coffee", tilt=45, background=np.zeros((480, 640, 3), np.uint8), noise=0)
    (sighting,) = recognizer.Detector([coffee]).detect(scene.frame)

    assert drawn(scene.frame, sighting, Overlay(0 * GREY, [coffee])).max() < 12


def test_fine_stripes_do_not_alias_at_the_far_end(coffee):
    frame, sighting = face_on(coffee)
    steep = replace(sighting, corners=np.array([[260.0, 100], [380, 100], [620, 400], [20, 400]]))
    stripes = np.tile(np.uint8([0, 0, 255, 255]), (400, 150))

    image = drawn(frame, steep, Overlay(stripes, [coffee], fit="stretch", **PLAIN))

    assert image[104:115, 270:370].std() < 12
    assert image[385:395, 220:420].std() > 50


def test_the_prints_light_falls_on_it(coffee):
    frame, _ = face_on(coffee)
    light = np.linspace(0.2, 1, 640)[:, None] * (0.85, 1, 1)
    frame = np.uint8(frame * light)
    (sighting,) = recognizer.Detector([coffee]).detect(frame)

    lit, unlit = (drawn(frame, sighting, Overlay(GREY, [coffee], light=each)) for each in (True, False))

    np.testing.assert_allclose(lit[240, [220, 320, 420]], 200 * light[[220, 320, 420]], rtol=0.07)
    assert (unlit[150:330, 180:460] == 200).all()


@pytest.mark.parametrize("how", [{}, {"mirror": True}])
def test_what_is_in_front_stays_in_front_unless_that_is_turned_off(coffee, how):
    frame, sighting = face_on(coffee)
    frame[250:, 200:240] = (120, 150, 210)
    x = 639 - 220 if how else 220

    behind, over = (drawn(frame, sighting, Overlay(GREY, [coffee], matte=m, light=False), **how) for m in (True, False))

    assert [behind[300, x].tolist(), behind[200, x].tolist(), over[300, x].tolist()] == [
        [120, 150, 210],
        [200] * 3,
        [200] * 3,
    ]


def test_transparency_leaves_no_fringe(coffee):
    frame, sighting = face_on(coffee)
    picture = np.full((20, 30, 4), (0, 255, 0, 0), np.uint8)
    picture[5:15, 5:25] = (255, 0, 0, 128)

    image = drawn(np.zeros_like(frame), sighting, Overlay(picture, [coffee], **PLAIN))

    assert (image[240, 320].tolist(), image[..., 1].max()) == ([128, 0, 0], 0)


@pytest.mark.parametrize("how", [{}, PLAIN])
def test_it_stays_inside_the_models_mask(coffee, how):
    frame, sighting = face_on(coffee)
    width, height = coffee.stored_size
    disc = cv2.circle(np.zeros((height, width), np.uint8), (width // 2, height // 2), int(0.4 * height), 1, cv2.FILLED)
    coaster = replace(coffee, mask_bits=np.packbits(disc, axis=1))

    changed = (drawn(frame, sighting, Overlay(GREY, [coaster], **how)) != frame).any(axis=2)

    assert np.sqrt(changed.sum() / np.pi) == pytest.approx(83, abs=3)


def test_a_film_starts_when_it_is_first_drawn(coffee, tmp_path):
    frame, sighting = face_on(coffee)
    with Overlay(write_clip(tmp_path / "a.mp4", [numbered(i) for i in range(9)], fps=10), [coffee], **PLAIN) as overlay:
        shown = [drawn(frame, sighting, overlay, time_s)[200:300, 250:400] for time_s in (70.33, 70.36, 70.85)]

    assert list(map(number_of, shown)) == [0, 0, 5]


@pytest.mark.parametrize("camera", [None, recognizer.Camera(500, 500, 320, 240, 640, 480, (-0.3, 0.08, 0, 0))])
def test_any_outline_can_be_overlaid(coffee, camera):
    frame, sighting = face_on(coffee)
    rng, overlay = np.random.default_rng(1), Overlay(coffee.picture, [coffee])

    for spread in [0, 0.5, 3, 100, 1000, 1e5] * 4:
        corners = np.array([320, 240]) + spread * rng.normal(size=(4, 2))
        assert drawn(frame, replace(sighting, corners=corners), overlay, camera=camera).shape == frame.shape


def test_bad_arguments_are_refused(coffee, astronaut):
    with pytest.raises(recognizer.InputError, match="cover, contain, stretch"):
        Overlay(GREY, [coffee], fit="fill")
    with pytest.raises(recognizer.InputError, match="'coffee' is not among"):
        drawn(*face_on(coffee), Overlay(GREY, [astronaut]))
