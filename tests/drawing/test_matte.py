from dataclasses import replace

import cv2
import numpy as np
import pytest

import recognizer
from recognizer.drawing import Matte
from tests.drawing.solids import CAMERA as BOX_CAMERA
from tests.drawing.solids import model_of, seen
from tests.staging import CAMERA, stage
from tools import fingers
from tools.planar import Shot


@pytest.mark.parametrize(("name", "skin"), [("coffee", "tan"), ("coffee", "dark"), ("astronaut", "pale")])
def test_a_finger_stays_in_front_without_flicker(name, skin):
    scenes = [stage(name, tilt=20 + index, width_px=380, gain=0.85, seed=index) for index in range(6)]

    score = fingers.score(recognizer.load(name), [Shot("", s.frame, s.homography) for s in scenes], fingers.SKINS[skin])

    assert score.found == 1
    assert score.print_overlaid >= 0.98
    assert score.finger_overlaid <= 0.1
    assert score.flicker < 0.003


def shadowed(frame):
    return frame * cv2.GaussianBlur(np.where(np.indices(frame.shape[:2])[1] < 280, 0.55, 1), (0, 0), 6)[..., None]


TROUBLES = {
    "a shadow": shadowed,
    "a sheen": lambda frame: 255 - shadowed(255 - frame) * 0.5 - (255 - frame) * 0.5,
    "motion blur": lambda frame: cv2.blur(frame, (9, 1)),
    "a grey camera": lambda frame: frame.mean(axis=2),
    "other inks": lambda frame: 255 * (frame / 255) ** (0.6, 1, 1.5),
    "overexposure": lambda frame: np.minimum(frame * 2.2, 255),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_light_and_blur_are_not_taken_for_occluders(coffee, trouble):
    frame = stage("coffee", tilt=0, roll=0).frame
    (sighting,) = recognizer.Detector([coffee]).detect(frame)

    matte = Matte([coffee]).update(np.uint8(TROUBLES[trouble](np.float64(frame))), sighting)

    assert matte[143:337, 173:467].mean() > 0.99 * 255
    assert not matte[:, :165].any()


def test_a_sliver_along_an_edge_is_no_occluder_but_a_fingertip_as_deep_is(coffee):
    frame = stage("coffee", tilt=0, roll=0).frame
    (sighting,) = recognizer.Detector([coffee]).detect(frame)
    frame[170:300, :183] = (200, 140, 90)
    cv2.circle(frame, (478, 240), 22, (200, 140, 90), -1)

    matte = Matte([coffee]).update(frame, sighting)

    assert matte[143:337, 173:440].min() == 255
    assert matte[240, 465] < 20


@pytest.mark.parametrize("goes_round", [False, True])
def test_cover_on_a_grazing_face_counts_only_if_it_goes_round_the_edge(goes_round):
    shot, sighting = seen("box", 27)
    frame = shot.frame.copy()
    (x, y), (left, _) = sighting.to_frame([(120, 160)], face="right")[0], sighting.to_frame([(0, 160)], face="right")[0]
    frame[int(y) - 25 : int(y) + 25, int(left) + (-60 if goes_round else 2) :] = (200, 140, 90)

    matte = Matte([model_of("box")]).update(frame, sighting, BOX_CAMERA)

    assert matte[int(y), int(x)] == (0 if goes_round else 255)


def test_it_works_through_a_lens_and_a_mirror(coffee):
    camera = recognizer.Camera(CAMERA.fx, CAMERA.fy, CAMERA.cx, CAMERA.cy, 640, 480, (-0.3, 0.05, 0, 0))
    ideal = camera.undistort(np.dstack(np.meshgrid(np.arange(640.0), np.arange(480.0)))).astype(np.float32)
    frame = cv2.remap(stage("coffee", tilt=0, roll=0, at=(140, 0)).frame, ideal, None, cv2.INTER_LINEAR)[:, ::-1].copy()
    frame[280:, 100:140] = (120, 150, 210)
    (sighting,) = recognizer.Tracker([coffee], camera, mirrored=True).update(frame)

    matte = Matte([coffee]).update(frame, sighting, camera, mirrored=True)

    assert (matte[286:, 106:134].max(), matte[160:274, 70:320].min()) == (0, 255)


def test_a_large_hand_that_is_smeared_by_its_speed_is_an_occluder(coffee):
    frame = stage("coffee", tilt=0, roll=0).frame
    (sighting,) = recognizer.Detector([coffee]).detect(frame)
    alpha = cv2.blur(np.float32(np.indices(frame.shape[:2])[1] < 310), (25, 1))[..., None]

    matte = Matte([coffee]).update(np.uint8(frame * (1 - alpha) + alpha * (130, 150, 200)), sighting)

    assert matte[143:337, 173:295].mean() < 0.05 * 255
    assert matte[143:337, 328:467].mean() > 0.98 * 255


def test_a_print_that_has_gone_is_forgotten_while_another_is_drawn(coffee):
    matte, (sighting,) = Matte([coffee]), recognizer.Detector([coffee]).detect(coffee.picture)
    held = []
    for number in [1] + [2] * 64:
        matte.update(coffee.picture, replace(sighting, id=number))
        held.append(len(matte._prints._prints))
    assert held == [1] + [2] * 63 + [1]
