"""Tracking through the videos; jitter, pose error, and a picture that leaves or is swapped."""

from collections.abc import Iterator

import cv2
import numpy as np

import recognizer
from tools.benchmark.bench import Bench, errors_of, finder, model_of, picture_of, print_table
from tools.planar import HIT_PX, WRONG_PX, video_shots
from tools.scenes import FOCAL_PX, random_scene, render, rotation_of

CAMERA = recognizer.Camera(FOCAL_PX, FOCAL_PX, 319.5, 239.5, 640, 480)


def run(bench: Bench) -> None:
    print_table(["Video, tracked", "Hit rate", "Wrong frames"], _videos(bench))
    measured = np.array(
        [[*_still(bench, i), *_pose_errors(bench, i), *_swap(bench, i)] for i in range(len(bench.scene_targets))]
    )
    labels = (
        "Still scene: corner jitter before smoothing, px RMS",
        "At 30 degrees: rotation error, degrees",
        "At 30 degrees: position error, % of the distance",
        "Frames still reported after removal or a swap",
        "Frames missed after the return",
    )
    rows = (
        [label, f"{column.mean():.3f}", f"{column.max():.3f}"] for label, column in zip(labels, measured.T, strict=True)
    )
    print_table(["Generated scenes", "Mean of the targets", "Worst target"], rows)


def _videos(bench: Bench) -> Iterator[list[object]]:
    rates, wrong = [], []
    for folder in bench.videos:
        tracker = recognizer.Tracker([model_of(folder / "target.png")])
        errors = errors_of({"": finder(tracker.update)}, picture_of(folder / "target.png"), video_shots(folder))
        rates.append(np.mean(errors <= HIT_PX))
        wrong.append(np.sum(errors > WRONG_PX))
        yield [folder.name, f"{rates[-1]:.3f}", wrong[-1]]
    yield ["Mean and total", f"{np.mean(rates):.3f}", sum(wrong)]


def _frame(bench: Bench, index: int, rng: np.random.Generator, noise: float = 3) -> np.ndarray:
    picture, place = picture_of(bench.scene_targets[index]), np.array([0, 0, FOCAL_PX / 300])
    return render(picture, bench.negatives[0], rotation_of(20, 30, 10), place, rng, noise=noise).frame


def _still(bench: Bench, index: int) -> list[float]:
    rng, tracker = np.random.default_rng(index), recognizer.Tracker([model_of(bench.scene_targets[index])])
    clean = _frame(bench, index, rng, noise=0)
    frames = (np.rint(clean + rng.normal(0, 3, (480, 640, 1))).clip(0, 255).astype(np.uint8) for _ in range(40))
    corners = np.array([tracker.update(frame)[0].corners for frame in frames])
    return [np.sqrt(corners.var(axis=0).sum(axis=1).mean())]


def _pose_errors(bench: Bench, index: int) -> np.ndarray:
    rng, target, errors = np.random.default_rng(index), bench.scene_targets[index], []
    for background in bench.negatives[:10]:
        scene = random_scene(picture_of(target), background, rng, tilt_degrees=30)
        pose = recognizer.Tracker([model_of(target)], CAMERA).update(scene.frame)[0].pose
        turn = np.degrees(np.linalg.norm(cv2.Rodrigues(pose.rotation @ scene.rotation.T)[0]))
        errors.append(
            [turn, 100 * np.linalg.norm(pose.translation - scene.translation) / np.linalg.norm(scene.translation)]
        )
    return np.mean(errors, axis=0)


def _swap(bench: Bench, index: int) -> list[int]:
    rng, tracker = np.random.default_rng(index), recognizer.Tracker([model_of(bench.scene_targets[index])])
    others = [_frame(bench, other, rng) for other in range(len(bench.scene_targets)) if other != index]
    shown, ghosts, missed = _frame(bench, index, rng), 0, 0
    for gone in (cv2.resize(bench.negatives[0], (640, 480)), *others):
        missed += sum(not tracker.update(shown) for _ in range(4))
        ghosts += sum(len(tracker.update(gone)) for _ in range(2))
    return [ghosts, missed]
