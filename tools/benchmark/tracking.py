"""Tracking through the videos; jitter, pose error, and a picture that leaves or is swapped."""

from collections.abc import Iterator

import cv2
import numpy as np

import recognizer
from tools.benchmark.bench import Bench, Figure, errors_of, finder, picture_of
from tools.planar import HIT_PX, WRONG_PX, video_shots
from tools.scenes import FOCAL_PX, random_scene, render, rotation_of

CAMERA = recognizer.Camera(FOCAL_PX, FOCAL_PX, 319.5, 239.5, 640, 480)


def figures(bench: Bench) -> Iterator[Figure]:
    errors = []
    for folder in bench.videos:
        tracker = recognizer.Tracker([bench.model(folder / "target.png")])
        errors.append(errors_of(finder(tracker.update), picture_of(folder / "target.png"), video_shots(folder)))
    yield Figure("Videos, tracked", np.mean([np.mean(each <= HIT_PX) for each in errors]))
    yield Figure("Their median error, px", np.mean([np.nanmedian(each) for each in errors]), less_is_better=True)
    yield Figure("Wrong frames in them", np.sum(np.concatenate(errors) > WRONG_PX), less_is_better=True)
    measured = [[*_still(bench, i), *_pose_errors(bench, i), *_swap(bench, i)] for i in range(len(bench.scene_targets))]
    labels = (
        "Still scene: corner jitter before smoothing, px RMS",
        "At 30 degrees: rotation error, degrees",
        "At 30 degrees: position error, % of the distance",
        "Frames still reported after removal or a swap",
        "Frames missed after the return",
    )
    for label, column in zip(labels, np.transpose(measured), strict=True):
        yield Figure(label, column.mean(), less_is_better=True)
    yield Figure("The worst target's jitter", np.max(measured, axis=0)[0], less_is_better=True)


def _frame(bench: Bench, index: int, rng: np.random.Generator, noise: float = 3) -> np.ndarray:
    picture, place = picture_of(bench.scene_targets[index]), np.array([0, 0, FOCAL_PX / 300])
    return render(picture, bench.negatives[0], rotation_of(20, 30, 10), place, rng, noise=noise).frame


def _still(bench: Bench, index: int) -> list[float]:
    rng, tracker = (
        np.random.default_rng(index + 100 * bench.seed),
        recognizer.Tracker([bench.model(bench.scene_targets[index])]),
    )
    clean = _frame(bench, index, rng, noise=0)
    frames = (np.rint(clean + rng.normal(0, 3, (480, 640, 1))).clip(0, 255).astype(np.uint8) for _ in range(40))
    corners = np.array([tracker.update(frame)[0].corners for frame in frames])
    return [np.sqrt(corners.var(axis=0).sum(axis=1).mean())]


def _pose_errors(bench: Bench, index: int) -> np.ndarray:
    rng, target, errors = np.random.default_rng(index + 100 * bench.seed), bench.scene_targets[index], []
    for background in bench.negatives[:10]:
        scene = random_scene(picture_of(target), background, rng, tilt_degrees=30)
        pose = recognizer.Tracker([bench.model(target)], CAMERA).update(scene.frame)[0].pose
        turn = np.degrees(np.linalg.norm(cv2.Rodrigues(pose.rotation @ scene.rotation.T)[0]))
        errors.append(
            [turn, 100 * np.linalg.norm(pose.translation - scene.translation) / np.linalg.norm(scene.translation)]
        )
    return np.mean(errors, axis=0)


def _swap(bench: Bench, index: int) -> list[int]:
    rng, tracker = (
        np.random.default_rng(index + 100 * bench.seed),
        recognizer.Tracker([bench.model(bench.scene_targets[index])]),
    )
    others = [_frame(bench, other, rng) for other in range(len(bench.scene_targets)) if other != index]
    shown, ghosts, missed = _frame(bench, index, rng), 0, 0
    for gone in (cv2.resize(bench.negatives[0], (640, 480)), *others):
        missed += sum(not tracker.update(shown) for _ in range(4))
        ghosts += sum(len(tracker.update(gone)) for _ in range(2))
    return [ghosts, missed]
