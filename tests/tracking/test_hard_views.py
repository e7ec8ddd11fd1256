"""Flat prints that are very near, very small, or streaked by motion."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import recognizer
from recognizer import Detector, Tracker
from tests.staging import QUICK, asset, clutter, corner_error, stage
from tools import sets
from tools.scenes import random_scene

NAMES = "astronaut", "coffee", "tissue"


def error_in_view(sighting, scene, model):
    grid = np.dstack(np.meshgrid(*(np.linspace(0, side - 1, 30) for side in model.size))).reshape(-1, 2)
    truth = cv2.perspectiveTransform(grid[None], scene.homography)[0]
    inside = ((truth >= 0) & (truth < (640, 480))).all(axis=1)
    return np.linalg.norm(sighting.to_frame(grid) - truth, axis=1)[inside].mean()


@pytest.mark.parametrize(
    ("view", "needed"),
    [({"width_px": 1400}, 0.9), ({"width_px": 60}, 0.9), ({"tilt_degrees": 76}, 0.85)],
    ids=["close-up", "small", "steep"],
)
def test_most_are_found_and_none_in_a_wrong_place(view, needed):
    errors, rng = [], np.random.default_rng(0)
    for name in NAMES:
        detector = Detector([model := recognizer.load(name)])
        for scene in (random_scene(asset(name), clutter(), rng, **view) for _ in range(10)):
            errors += [error_in_view(each, scene, model) for each in detector.detect(scene.frame)]
    assert len(errors) >= needed * 30
    assert max(errors) < 3


def shaken(frame, longest_px):
    """Yield frames that are streaked along their motion, and how far each is shifted."""
    rng = np.random.default_rng(0)
    for index in range(30):
        times = index + np.linspace(-0.5, 0.5, 31)
        path = np.column_stack([np.sin(0.7 * times), np.sin(0.45 * times)]) * min(index / 10, 1) * longest_px / 0.83
        streak = np.zeros((2 * longest_px + 1,) * 2)
        np.add.at(streak, tuple(np.rint(path[15] - path + longest_px).astype(int).T[::-1]), 1 / len(path))
        moved = cv2.warpAffine(frame, np.column_stack([np.eye(2), path[15]]), (640, 480), borderMode=cv2.BORDER_REFLECT)
        yield np.uint8((cv2.filter2D(moved, -1, streak) + rng.normal(0, 3, (480, 640, 1))).clip(0, 255)), path[15]


def check_followed(model, scene, longest_px):
    tracker, hits = Tracker([model]), []
    for frame, shift in shaken(scene.frame, longest_px):
        moved = replace(scene, homography=np.column_stack([np.eye(3, 2), [*shift, 1]]) @ scene.homography)
        for sighting in tracker.update(frame):
            assert (sighting.id, sighting.to_dict()["mesh"]) == (1, None)
            hits.append(error_in_view(sighting, moved, model) < 5)
    assert sum(hits) >= 29  # Of 30.


@pytest.mark.parametrize("name", ["astronaut", "coffee"])
def test_a_streaked_print_stays_flat_and_tracked(name):
    check_followed(recognizer.load(name), stage(name, noise=0), 30)


@pytest.mark.parametrize("longest_px", [8, 16])
def test_a_tracked_page_of_text_survives_motion_blur(longest_px):
    check_followed(recognizer.train(sets.page(0), QUICK), stage(sets.page(0), width_px=280, noise=0), longest_px)


def test_a_print_is_followed_from_afar_to_a_close_up(astronaut):
    tracker = Tracker([astronaut])
    for width_px in np.geomspace(70, 2400, 40):
        scene = stage("astronaut", width_px=width_px, oversampling=1 + (width_px < 300))
        (sighting,) = tracker.update(scene.frame)
        assert sighting.id == 1
        assert (corner_error if width_px < 400 else error_in_view)(sighting, scene, astronaut) < 2
