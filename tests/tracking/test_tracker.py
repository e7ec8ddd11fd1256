from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest

import recognizer
from recognizer import InputError, Tracker
from recognizer.tracking import track
from tests.staging import CAMERA, QUICK, asset, clutter, corner_error, stage
from tools.planar import video_shots


def degrees_between(a, b):
    return np.degrees(np.linalg.norm(cv2.Rodrigues(a @ b.T)[0]))


def names(sightings):
    return [sighting.name for sighting in sightings]


def test_the_pose_is_in_metres_or_else_in_widths(coffee):
    scene = stage("coffee", tilt=30, at=(40, -20))
    for width_m, units in ((0.25, "m"), (None, "widths")):
        (sighting,) = Tracker([coffee.with_width(width_m)], CAMERA).update(scene.frame)
        width = width_m or 1
        assert (sighting.units, sighting.size) == (units, pytest.approx((width, width * 2 / 3)))
        assert degrees_between(sighting.pose.rotation, scene.rotation) < 0.2
        np.testing.assert_allclose(sighting.pose.translation, scene.translation * width, atol=0.003 * width)


@pytest.mark.parametrize(
    "view",
    [
        lambda i: {"tilt": 44 + 3 * i, "roll": 3 * i},
        lambda i: {"at": (3 * i * i, 0)},
        lambda i: {"covered": 0.05 * i, "gain": 1 if i % 2 else 0.3},
        lambda i: {"blur": 0.8 + 0.3 * i, "at": (0, 8 * i)},
    ],
    ids=["to 77 degrees", "speeding out of the frame", "covered and flickering", "blurred"],
)
def test_a_target_is_followed_without_a_new_search(astronaut, view):
    tracker, scenes = Tracker([astronaut], CAMERA), [stage("astronaut", **view(i)) for i in range(12)]
    sightings = [tracker.update(scene.frame, i / 30)[0] for i, scene in enumerate(scenes)]
    assert [sighting.tracked for sighting in sightings] == [False] + [True] * 11
    assert max(corner_error(*pair, astronaut) for pair in zip(sightings, scenes, strict=True)) < 4


def test_a_still_picture_is_still_and_smoothing_makes_it_stiller(coffee):
    tracker, clean, rng = Tracker([coffee], CAMERA, "steady"), stage("coffee", noise=0).frame, np.random.default_rng(0)
    noisy = (np.clip(clean + rng.normal(0, 3, (480, 640, 1)), 0, 255).astype(np.uint8) for _ in range(40))
    sightings = [tracker.update(frame)[0] for frame in noisy][10:]
    raw, smoothed = (
        np.std([getattr(s, pose).rotation for s in sightings], axis=0).sum() for pose in ("pose", "smoothed_pose")
    )
    assert np.sqrt(np.var([sighting.corners for sighting in sightings], axis=0).sum(axis=1).mean()) < 0.1
    assert smoothed < 0.7 * raw


def test_a_picture_is_gone_in_the_frame_that_it_leaves_or_is_swapped(coffee, astronaut):
    tracker, shown = Tracker([coffee, astronaut]), stage("coffee").frame
    frames = [shown, shown, clutter(), shown, stage("chelsea").frame, shown, stage("astronaut").frame]
    assert [names(tracker.update(frame)) for frame in frames] == [
        ["coffee"],
        ["coffee"],
        [],
        ["coffee"],
        [],
        ["coffee"],
        ["astronaut"],
    ]


def test_a_look_alike_that_is_swapped_in_wins_at_once(astronaut):
    variant = asset("astronaut").copy()
    variant[350:] = variant[350:, ::-1]
    tracker = Tracker([astronaut, recognizer.train(variant, QUICK, name="variant")])
    frames = {"astronaut": stage("astronaut").frame, "variant": stage(variant).frame}
    shown = ["astronaut", "astronaut", "variant", "variant", "astronaut"]
    assert [names(tracker.update(frames[name])) for name in shown] == [[name] for name in shown]


@pytest.mark.parametrize(("wait", "width_px"), [(1, 90), (2, 90), (3, 90), (2, 220)])
def test_a_second_target_is_found_within_three_frames(coffee, astronaut, wait, width_px):
    tracker, one = Tracker([coffee, astronaut]), stage("coffee", at=(-150, 0), width_px=260, noise=0).frame
    both = stage("astronaut", at=(160, 0), width_px=width_px, background=one).frame
    results = [tracker.update(frame) for frame in [one] * wait + [both] * 3]
    assert names(results[-1]) == ["coffee", "astronaut"]


@pytest.mark.parametrize("wait", range(1, 6))
def test_among_many_the_search_rests_in_two_frames_of_five_and_still_finds(coffee, astronaut, wait, monkeypatch):
    monkeypatch.setattr("recognizer.tracking.tracker.RESTING", (1, 5))
    tracker, one = Tracker([coffee, astronaut]), stage("coffee", at=(-150, 0), width_px=260, noise=0).frame
    both = stage("astronaut", at=(160, 0), width_px=90, background=one).frame
    stages = [tracker.update(one) and set(tracker.timings) for _ in range(5 + wait)]
    assert sum("corners" not in each for each in stages[-5:]) == 2
    assert names([tracker.update(both) for _ in range(5)][-1]) == ["coffee", "astronaut"]


def test_lens_distortion_is_honoured(coffee):
    camera, scene = replace(CAMERA, distortion=(-0.3, 0.1, 0, 0)), stage("coffee", tilt=30, at=(110, 60))
    pixels = np.stack(np.meshgrid(np.arange(640.0), np.arange(480.0)), axis=-1).reshape(-1, 1, 2)
    ideal = cv2.undistortPoints(pixels, camera.matrix, np.array(camera.distortion), P=camera.matrix)
    bent = cv2.remap(scene.frame, ideal.reshape(480, 640, 2).astype(np.float32), None, cv2.INTER_LINEAR)

    (aware,), (unaware,) = (Tracker([coffee.with_width(None)], each).update(bent) for each in (camera, CAMERA))

    assert (
        degrees_between(aware.pose.rotation, scene.rotation)
        < 0.3
        < degrees_between(unaware.pose.rotation, scene.rotation)
    )
    np.testing.assert_allclose(
        aware.corners, camera.distort(cv2.perspectiveTransform(coffee.corners[None], scene.homography)[0]), atol=0.7
    )


def test_the_frame_size_may_change_if_the_calibration_still_fits(coffee):
    tracker, frame = Tracker([coffee], CAMERA), stage("coffee").frame
    before, after = tracker.update(frame)[0], tracker.update(cv2.resize(frame, (960, 720)))[0]
    np.testing.assert_allclose(after.pose.translation, before.pose.translation, atol=0.001)
    with pytest.raises(InputError, match="aspect ratio"):
        tracker.update(frame[:360])
    assert names(tracker.update(frame)) == ["coffee"]


def test_without_a_calibration_the_camera_is_said_to_be_a_guess(coffee):
    tracker = Tracker([coffee])
    tracker.update(clutter())
    assert (tracker.camera.guessed, tracker.camera.width) == (True, 640)


def test_any_clock_will_do_but_not_nan(coffee):
    tracker, frame = Tracker([coffee]), stage("coffee").frame
    assert all(
        np.isfinite(tracker.update(frame, t)[0].smoothed_pose.matrix).all() for t in (5, 5, 5, 4, 1e12, 0, 1e-300)
    )
    with pytest.raises(InputError, match="finite"):
        tracker.update(frame, float("nan"))


def test_a_real_video_with_blur_and_jumps(data):
    folder = data / "planar" / "videos" / "graffiti_print"
    picture = recognizer.read_picture(folder / "target.png")
    tracker = Tracker([recognizer.train(picture)])
    found = [(shot, tracker.update(shot.frame)) for shot in video_shots(folder)]
    assert max(shot.error(seen[0].homography, picture) for shot, seen in found if shot.truth is not None) < 5


@pytest.mark.parametrize("rolls", [(15, 0, 5), (5, 0, 10), (10, 0, 5), (15, 0, 0)])
def test_a_print_that_turns_back_is_placed_exactly(coffee, rolls):
    tracker, scenes = Tracker([coffee]), [stage("coffee", roll=roll) for roll in rolls]
    assert max(corner_error(tracker.update(scene.frame)[0], scene, coffee) for scene in scenes) < 1


def test_threads_may_share_a_tracker_or_a_model(coffee):
    scenes = [stage("coffee", roll=5 * i) for i in range(4)] * 5

    def follow(tracker):
        return [tracker.update(scene.frame)[0] for scene in scenes]

    with ThreadPoolExecutor(2) as pool:
        apart = list(pool.map(follow, [Tracker([coffee]), Tracker([coffee])]))
        together = list(pool.map(follow, [Tracker([coffee])] * 2))
    alone = [sighting.corners for sighting in follow(Tracker([coffee]))]
    for own, shared in zip(apart, together, strict=True):
        np.testing.assert_array_equal([sighting.corners for sighting in own], alone)
        assert max(corner_error(*pair, coffee) for pair in zip(shared, scenes, strict=True)) < 1


@pytest.mark.parametrize("wait", range(1, 5))
@pytest.mark.parametrize(("view", "frames"), [({}, 1), ({"width_px": 70}, 2), ({"tilt": 78, "width_px": 380}, 4)])
def test_an_idle_tracker_finds_a_new_target_within_four_frames(astronaut, wait, view, frames):
    tracker, shown = Tracker([astronaut]), stage("astronaut", axis=60, **view).frame
    assert names([tracker.update(frame) for frame in [clutter()] * wait + [shown] * frames][-1]) == ["astronaut"]


def test_a_print_that_aligns_only_from_nearby_is_followed_from_its_first_frame(coffee, monkeypatch):
    """Glare can spoil a print's coarse detail, by which a start of unknown quality is corrected."""
    aligned = track.instance_at
    monkeypatch.setattr(track, "instance_at", lambda *given: aligned(*given) if given[3].miss_px else None)
    tracker, frame = Tracker([coffee]), stage("coffee").frame
    assert [tracker.update(frame)[0].tracked for _ in range(3)] == [False, True, True]
