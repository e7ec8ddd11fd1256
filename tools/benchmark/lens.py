"""Poses without a calibration: learning the focal length, and the lag of smoothing. And a shaking hand."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import recognizer
from tools.benchmark.bench import Bench, Figure, picture_of
from tools.planar import HIT_PX, Shot, video_shots
from tools.scenes import Scene, render, rotation_of

FOCALS_PX = 750, 1500, 2400, 3600
MAX_STREAK_PX = 30


def figures(bench: Bench) -> Iterator[Figure]:
    degrees, share = np.mean([_swaying(bench, i, focal) for i, focal in enumerate(FOCALS_PX)], axis=0)
    label = f"Focal lengths of {FOCALS_PX[0]} to {FOCALS_PX[-1]:,} px, after two seconds"
    yield Figure(f"{label}: rotation error, degrees", degrees, less_is_better=True)
    yield Figure(f"{label}: error of the distance, %", 100 * share, less_is_better=True)
    lags = [_lag(bench, folder) for folder in bench.videos if folder.name.startswith(("pot_", "biscuit_"))]
    yield Figure("The smoothed pose on four videos: median error, px", np.mean(lags), less_is_better=True)
    yield Figure(
        f"A shaking hand, with streaks of up to {MAX_STREAK_PX} px", np.mean([_shaking(bench, i) for i in range(4)])
    )


def projected(sighting: recognizer.Sighting, camera: recognizer.Camera, size: tuple[int, int]) -> np.ndarray:
    """Return the homography from a picture of this size that the smoothed pose gives."""
    pose, step = sighting.smoothed_pose, np.divide(sighting.size, size)
    plane = np.array(
        [[step[0], 0, -step[0] * (size[0] - 1) / 2], [0, step[1], -step[1] * (size[1] - 1) / 2], [0, 0, 1]]
    )
    return camera.matrix @ np.column_stack([pose.rotation[:, :2], pose.translation]) @ plane


def _swaying(bench: Bench, index: int, focal: float) -> tuple[float, float]:
    target, rng = bench.scene_targets[(index + bench.seed) % 4], np.random.default_rng([bench.seed, index])
    tracker, errors = recognizer.Tracker([bench.model(target)]), []
    for frame in range(66):
        rotation = rotation_of(30 * np.sin(frame / 9), 70) @ rotation_of(12 * np.cos(frame / 13), 0, 8)
        place = np.array([0.15, -0.05, focal / 420])
        scene = render(
            picture_of(target),
            bench.negatives[index],
            rotation,
            place,
            rng,
            size=(1280, 720),
            focal=focal,
            oversampling=1,
        )
        errors.append(_pose_errors(tracker.update(scene.frame)[0].pose, scene))
    return np.mean(errors[60:], axis=0)


def _pose_errors(pose: recognizer.Pose, scene: Scene) -> tuple[float, float]:
    turn = np.degrees(np.linalg.norm(cv2.Rodrigues(pose.rotation @ scene.rotation.T)[0]))
    return turn, abs(np.linalg.norm(pose.translation) / np.linalg.norm(scene.translation) - 1)


def _lag(bench: Bench, folder: Path) -> float:
    model, picture, errors = bench.model(folder / "target.png"), picture_of(folder / "target.png"), []
    tracker = recognizer.Tracker([model])
    for shot in video_shots(folder):
        for sighting in tracker.update(shot.frame):
            errors.append(shot.error(projected(sighting, tracker.camera, model.size), picture))
    return np.nanmedian(errors)


def _shaking(bench: Bench, index: int) -> float:
    """Each frame is streaked along its motion, as by a shutter that is always open."""
    target, rng = bench.scene_targets[index], np.random.default_rng([bench.seed, index])
    scene = render(
        picture_of(target), bench.negatives[index], rotation_of(20, 30, 10), np.array([0, 0, 2.0]), rng, noise=0
    )
    tracker, hits = recognizer.Tracker([bench.model(target)]), []
    for frame in range(60):
        times = frame + np.linspace(-0.5, 0.5, 31)
        path = np.column_stack([np.sin(times * 0.7), np.sin(times * 0.45)]) * min(frame / 10, 1) * MAX_STREAK_PX / 0.83
        streak = np.zeros((2 * MAX_STREAK_PX + 1,) * 2)
        np.add.at(streak, tuple(np.rint(path[15] - path + MAX_STREAK_PX).astype(int).T[::-1]), 1 / len(path))
        shift = np.column_stack([np.eye(3, 2), [*path[15], 1]])
        image = cv2.filter2D(
            cv2.warpAffine(scene.frame, shift[:2], (640, 480), borderMode=cv2.BORDER_REFLECT), -1, streak
        )
        shot = Shot("", np.uint8((image + rng.normal(0, 3, (480, 640, 1))).clip(0, 255)), shift @ scene.homography)
        hits.append(
            any(shot.error(each.homography, picture_of(target)) <= HIT_PX for each in tracker.update(shot.frame))
        )
    return np.mean(hits)
