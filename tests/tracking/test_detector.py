import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recognizer
from recognizer import Detector, InputError
from tests.staging import QUICK, asset, clutter, corner_error, stage
from tools.planar import Shot, pair_shots, video_shots


@pytest.mark.parametrize(
    "view",
    [
        *({"roll": roll} for roll in range(0, 360, 50)),
        {"tilt": 70},
        {"tilt": 78, "width_px": 380, "axis": 60},
        {"width_px": 80},
        {"covered": 0.5},
        {"gain": 0.2},
        {"blur": 3},
        {"at": (300, 0)},
        {"width_px": 1750, "tilt": 5},
        {"size": (320, 240)},
        {"size": (3840, 2160), "width_px": 40},
    ],
    ids=str,
)
def test_a_target_is_found(astronaut, view):
    scene = stage("astronaut", **view)
    (sighting,) = Detector([astronaut]).detect(scene.frame)
    assert Shot("", scene.frame, scene.homography).error(sighting.homography, asset("astronaut")) < 1
    assert (sighting.name, sighting.pose, sighting.tracked) == ("astronaut", None, False)


def test_confidence_falls_with_cover(astronaut):
    whole, half = (Detector([astronaut]).detect(stage("astronaut", covered=share).frame)[0] for share in (0, 0.5))
    assert whole.confidence > 0.9
    assert half.confidence == pytest.approx(0.5, abs=0.15)


def test_nothing_is_found_in_other_pictures_or_in_a_mirror():
    models = [recognizer.load(name) for name in recognizer.bundled_models()]
    flat = [model for model in models if not model.shape]  # The can and the box show their photographs mirrored.
    frames = [clutter(), *(stage(model.name).frame[:, ::-1] for model in flat)]
    assert [Detector(flat).detect(frame) for frame in frames] == [[]] * len(frames)
    assert Detector(models).detect(clutter()) == []


def test_a_small_target_on_a_large_one_is_found_as_well(astronaut, coffee):
    scene = stage("coffee", width_px=130, at=(60, 40), background=stage("astronaut", width_px=420, noise=0).frame)
    large, small = Detector([astronaut, recognizer.load("chelsea"), coffee]).detect(scene.frame)
    assert (large.name, small.name) == ("astronaut", "coffee")
    assert corner_error(small, scene, coffee) < 1


def test_of_two_look_alikes_the_better_match_wins(astronaut):
    variant = asset("astronaut").copy()
    variant[350:] = variant[350:, ::-1]
    detector = Detector([astronaut, recognizer.train(variant, QUICK, name="variant")])
    assert [[s.name for s in detector.detect(stage(shown).frame)] for shown in ("astronaut", variant)] == [
        ["astronaut"],
        ["variant"],
    ]


def test_more_targets_than_one_index_holds(coffee, astronaut):
    many = [coffee.with_name(f"coffee {i}") for i in range(22)]
    assert [s.name for s in Detector([*many, astronaut]).detect(stage("astronaut").frame)] == ["astronaut"]


def test_every_layout_of_a_frame_gives_one_answer(coffee):
    bgr = stage("coffee").frame
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    frozen = np.frombuffer(grey.tobytes(), np.uint8).reshape(grey.shape)
    layouts = [
        grey,
        grey[..., None],
        frozen,
        np.asfortranarray(grey),
        np.asfortranarray(bgr),
        cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA),
    ]
    detector = Detector([coffee])
    for frame in layouts:
        np.testing.assert_array_equal(detector.detect(frame)[0].corners, detector.detect(bgr)[0].corners)


def test_threads_may_share_a_detector(coffee):
    detector, frames = Detector([coffee]), [stage("coffee", roll=40 * i).frame for i in range(4)] * 10
    with ThreadPoolExecutor(2) as pool:
        together = [found[0].corners for found in pool.map(detector.detect, frames)]
    np.testing.assert_array_equal(together, [detector.detect(frame)[0].corners for frame in frames])


@given(height=st.integers(1, 130), width=st.integers(1, 700))
def test_noise_of_any_size_holds_no_target(coffee, height, width):
    assert Detector([coffee]).detect(np.random.default_rng(0).integers(256, size=(height, width), dtype=np.uint8)) == []


@pytest.mark.parametrize(
    "frame", [None, [[1]], np.zeros((9, 9)), np.zeros((9, 9, 2), np.uint8), np.zeros((0, 9), np.uint8)]
)
def test_a_frame_of_the_wrong_kind_is_refused(coffee, frame):
    for find in (Detector([coffee]).detect, recognizer.Tracker([coffee]).update):
        with pytest.raises(InputError, match="a frame must"):
            find(frame)


def test_real_photographs_up_to_sixty_degrees(data):
    folder = data / "planar" / "pairs" / "oxford_graf"
    picture = recognizer.read_picture(folder / "target.png")
    detector = Detector([recognizer.train(picture)])
    assert max(shot.error(detector.detect(shot.frame)[0].homography, picture) for shot in pair_shots(folder)) < 5


def test_nothing_large_is_allocated_for_a_frame(coffee):
    detector, tracker = Detector([coffee]), recognizer.Tracker([coffee])
    frames = [cv2.resize(frame, (1920, 1440)) for frame in (clutter(), *[stage("coffee").frame] * 3)]
    for _ in range(2):  # The first time round makes the buffers.
        tracemalloc.start()
        assert [len(detector.detect(frame) + tracker.update(frame)) for frame in frames] == [0, 2, 2, 2]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1920 * 1440 / 3


def test_a_photograph_of_other_things_is_not_found_in_a_map(data):
    (shot,) = islice(video_shots(data / "planar" / "videos" / "pot_map"), 100, 101)
    assert Detector([recognizer.train(data / "planar" / "negatives" / "opencv_stuff.jpg")]).detect(shot.frame) == []
