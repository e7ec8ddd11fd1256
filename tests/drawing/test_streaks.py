"""An overlay has the blur of its print."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from recognizer.drawing import Matte, Overlay
from recognizer.drawing.texture import streaked
from tests.drawing.solids import model_of, seen
from tests.drawing.test_overlay import drawn, face_on

HALVES = np.repeat(np.uint8([[0, 255]]), 300, axis=1).repeat(400, axis=0)


def smeared(frame, streak):
    shifts = np.linspace(-0.5, 0.5, 25)[:, None] * streak * 24 / 25
    moves = (np.column_stack([np.eye(2), shift]) for shift in shifts)
    copies = [cv2.warpAffine(frame, move, frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE) for move in moves]
    return np.uint8(np.mean(copies, axis=0).round())


def after_moving(coffee, overlay, moved, streak, **how):
    """Return the second of two frames with an overlay."""
    frame, sighting = face_on(coffee)
    drawn(frame, replace(sighting, corners=sighting.corners - moved), overlay, **how)
    return drawn(smeared(frame, streak), sighting, overlay, **how)


def edge_px(levels):
    """Return the length of the even ramp that is as steep as an edge from black to white."""
    return 4 * np.minimum(levels, 255 - levels).sum() / 255


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize(("moved", "streak"), [((24, 0), (12, 0)), ((-40, 30), (-8, 6)), ((20, 20), (20, 20))])
def test_an_overlay_is_streaked_as_far_as_the_shutter_was_open(coffee, moved, streak, mirror):
    for picture, line, length in (HALVES, np.s_[240, 290:350], streak[0]), (HALVES.T, np.s_[210:270, 320], streak[1]):
        overlay = Overlay(picture, [coffee], fit="stretch", matte=False, light=False)

        levels = after_moving(coffee, overlay, moved, streak, mirror=mirror)[line][:, 0]

        assert edge_px(levels) == pytest.approx(abs(length), abs=2)
        assert levels.mean() == pytest.approx(127.5, abs=3)  # The edge has not moved.


@pytest.mark.parametrize("moved", [(0, 0), (8, 0), (40, -20)])
def test_a_fast_shutter_leaves_it_as_sharp_as_a_still_print(coffee, moved):
    overlays = [Overlay(HALVES, [coffee], matte=False, light=False) for _ in range(2)]

    assert (after_moving(coffee, overlays[0], moved, (0, 0)) == drawn(*face_on(coffee), overlays[1])).all()


@pytest.mark.parametrize("side", [2, 600])
def test_a_streaked_edge_is_soft_and_hides_the_print(coffee, side):
    overlay = Overlay(np.zeros((side, side, 3), np.uint8), [coffee], light=False)

    image = after_moving(coffee, overlay, (32, 0), (16, 0))

    assert image[145:335, 172:468].max() < 8
    outside = smeared(face_on(coffee)[0], (16, 0))[240, 475:495].sum(axis=1)
    assert edge_px(255 * image[240, 475:495].sum(axis=1) / outside) > 10


def test_the_matte_does_not_take_a_streaked_edge_for_cover(coffee):
    (frame, sighting), matte = face_on(coffee), Matte([coffee])

    matte.update(frame, replace(sighting, corners=sighting.corners - (32, 0)))

    assert matte.update(smeared(frame, (16, 0)), sighting)[143:337, 173:467].min() > 240


def test_a_streak_round_a_can_leaves_no_seam():
    (shot, sighting), model = seen("can", 180), model_of("can")
    before = sighting.placement.warp.parameters.copy()
    before[3] -= 0.008
    placement = sighting.placement._replace(warp=replace(sighting.placement.warp, parameters=before))
    overlay = Overlay(HALVES, [model], fit="stretch", matte=False, light=False)

    drawn(shot.frame, replace(sighting, placement=placement), overlay)
    levels = drawn(smeared(shot.frame, (14, 0)), sighting, overlay)[240, 270:370].astype(int)

    assert edge_px(levels[:, 0]) == pytest.approx(14, abs=4)
    assert not np.ptp(levels, axis=1).any()


@pytest.mark.parametrize("streak", [(0.4, 0), (3, 0), (7.3, -2), (-12, 12), (0, 40)])
def test_a_streak_keeps_a_spot_in_place_and_spreads_it_evenly(streak):
    spot = np.zeros((101, 101), np.uint8)
    spot[45:56, 45:56] = 255

    before, after = (cv2.moments(each) for each in (spot, streaked(spot, np.array(streak), cv2.BORDER_CONSTANT)))

    assert (after["m10"] / after["m00"], after["m01"] / after["m00"]) == pytest.approx((50, 50), abs=0.05)
    spreads = [np.sqrt(12 * abs(after[key] / after["m00"] - before[key] / before["m00"])) for key in ("mu20", "mu02")]
    np.testing.assert_allclose(spreads, np.abs(streak), atol=1.6)
