"""Overlays: how well the matte keeps a finger in front, and frames a second at 1280 x 720."""

import tempfile
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np

import recognizer
from recognizer.drawing import Canvas, Matte, Overlay
from recognizer.sources import DemoClip, Recorder
from tools import fingers, scenes
from tools.benchmark.bench import Bench, milliseconds, picture_of, print_table
from tools.planar import Peer, Picture, Shot, video_shots

FRAMES = 20  # For one crossing.
TIMED_FRAMES = 90
SIZE = 1280, 720


def run(bench: Bench) -> None:
    print_table(["A finger crosses", "Print overlaid", "Finger overlaid", "Flicker", "Found"], _accuracy(bench))
    print_table(["Video", "Frames found", "Occluded: mean", "At most", "Frames over 0.02"], _whole_videos(bench))
    print_table(["Print's width, px", "Overlay", "Frames a second", "Time, as a share of ORB's"], _speed(bench))


def drifting(picture: Picture, background: Picture, width_px: float, count: int, seed: int = 0) -> list[Shot]:
    """Return generated scenes in which a print turns slowly."""
    rng = np.random.default_rng(seed)
    axis, blur, gain = rng.uniform(0, 360), rng.uniform(0.5, 1.3), rng.uniform(0.55, 1)
    place = np.array([0, 0, scenes.intrinsics(SIZE)[0, 0] / width_px])
    rotations = (scenes.rotation_of(20 + index / 2, axis, index / 3) for index in range(count))
    made = (scenes.render(picture, background, each, place, rng, size=SIZE, blur=blur, gain=gain) for each in rotations)
    return [Shot("scene", scene.frame, scene.homography) for scene in made]


def crossings(bench: Bench) -> Iterator[tuple[str, recognizer.Model, list[Shot]]]:
    for seed, target in enumerate(bench.scene_targets):
        name = target.parent.name if target.stem == "target" else target.stem
        yield (
            f"{name}, generated",
            bench.model(target),
            drifting(picture_of(target), bench.negatives[seed], 560, FRAMES, seed),
        )
    for folder in bench.videos:
        shots = islice((shot for shot in video_shots(folder) if shot.truth is not None), FRAMES)
        yield f"{folder.name}, filmed", bench.model(folder / "target.png"), list(shots)


def _accuracy(bench: Bench) -> Iterator[list[object]]:
    for name, model, shots in crossings(bench):
        scores = [fingers.score(model, shots, skin, angle=2.0 * i) for i, skin in enumerate(fingers.SKINS.values())]
        yield [name, *(f"{mean:.3f}" for mean in np.nanmean(scores, axis=0))]


def _whole_videos(bench: Bench) -> Iterator[list[object]]:
    """Give the share of the print in view that the matte leaves out, over every frame and with no finger drawn."""
    for folder in bench.videos:
        models, shares = [bench.model(folder / "target.png")], []
        tracker, matte = recognizer.Tracker(models), Matte(models)
        for shot in video_shots(folder):
            for sighting in tracker.update(shot.frame):
                seen = matte.update(shot.frame, sighting)
                outline = cv2.fillConvexPoly(np.zeros_like(seen), np.rint(sighting.corners).astype(np.int32), 1)
                shares.append(np.mean(seen[cv2.erode(outline, np.ones((5, 5))) > 0] < 128))
        over = int(np.count_nonzero(np.array(shares) > 0.02))
        yield [folder.name, len(shares), f"{np.mean(shares):.3f}", f"{max(shares):.3f}", over]


def _speed(bench: Bench) -> Iterator[list[object]]:
    for width_px, (label, both) in product((500, 1000), [("with matte and light", True), ("with neither", False)]):
        ours, peer = overlay_ms(bench.negatives[0], width_px, both)
        yield [width_px, label, f"{1000 / ours:.0f}", ours / peer]


def overlay_ms(background: Picture, width_px: int, both: bool) -> tuple[float, float]:
    """Return our time for a frame, and ORB's: tracking, decoding a 720p film and drawing, but not the encoder."""
    model, picture = recognizer.load("coffee"), picture_of(recognizer.bundled_files("coffee").picture)
    orb, tracker = Peer("ORB", picture), recognizer.Tracker([model])
    shots, rng = drifting(picture, background, width_px, TIMED_FRAMES), np.random.default_rng(0)
    phases = np.linspace(0, 1, len(shots))
    frames = [
        fingers.with_finger(s, model.size, fingers.SKINS["tan"], p, rng)[0] for s, p in zip(shots, phases, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        with Recorder(Path(folder, "film.mp4")) as film:
            for frame in islice(DemoClip("hubble", SIZE), TIMED_FRAMES):
                film.write(frame.image)
        with Overlay(film.path, [model], matte=both, light=both) as overlay:
            times = [
                (milliseconds(_show, tracker, overlay, frame, i / 30), milliseconds(orb, frame))
                for i, frame in enumerate(frames)
            ]
    return tuple(np.mean(times[2:], axis=0))  # The first two load the kernels.


def _show(tracker: recognizer.Tracker, overlay: Overlay, frame: Picture, time_s: float) -> None:
    (sighting,) = tracker.update(frame, time_s)
    Canvas(frame, tracker.camera).overlay(sighting, overlay, time_s)
