"""Prints that are not flat, generated and real."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import recognizer
from tools.benchmark.bench import Bench, Figure, milliseconds, picture_of
from tools.planar import Peer
from tools.shapes import Shot, cup, held, real_shots, sheet

SHOTS_PER_TARGET = 9
HIT_PX, REAL_HIT_PX, WRONG_PX = 3, 5, 20
DIAMETERS = {"cans": (0.066, 0.066), "cups": (0.09, 0.06)}


def sheets(bench: Bench) -> Iterator[Figure]:
    for degrees in 30, 60, 90:
        rng, hits = np.random.default_rng([bench.seed, degrees]), []
        for target in bench.scene_targets:
            detector = recognizer.Detector([bench.model(target)])
            for i in range(SHOTS_PER_TARGET):
                shot = sheet(
                    picture_of(target), bench.negatives[rng.integers(len(bench.negatives))], degrees, rng, i % 3
                )
                hits.append(shot.rms(detector.detect(shot.frame)) <= HIT_PX)
        yield Figure(f"Generated sheets, bent by {degrees} degrees", np.mean(hits))


def bends(bench: Bench) -> Iterator[Figure]:
    for folder in sorted((bench.data / "shapes" / "bent").iterdir()):
        shares = [
            np.mean(shot.errors(found) <= REAL_HIT_PX)
            for shot, found in _run(bench.model(folder / "target.png"), folder)
        ]
        yield Figure(f"Points within {REAL_HIT_PX} px: `{folder.name}`", np.mean(shares))


def cans(bench: Bench) -> Iterator[Figure]:
    for kind, diameters in DIAMETERS.items():
        for wrap in 120, 180, 360:
            rng, hits = np.random.default_rng([bench.seed, wrap]), []
            for target in bench.scene_targets:
                detector = recognizer.Detector([can_model(bench, target, diameters, wrap)])
                shots = [random_can(bench, target, diameters, wrap, rng) for _ in range(SHOTS_PER_TARGET)]
                hits += [shot.rms(detector.detect(shot.frame)) <= HIT_PX for shot in shots]
            yield Figure(f"Generated {kind}, with a label of {wrap} degrees", np.mean(hits))


def solids(bench: Bench) -> Iterator[Figure]:
    for folder in sorted((bench.data / "shapes").glob("[rb]o*/*/")):
        errors = np.array([shot.rms(found) for shot, found in _run(solid_model(bench, folder), folder)])
        yield Figure(f"Hits, of {len(errors)}: `{folder.name}`", np.sum(errors <= REAL_HIT_PX))
        yield Figure(f"Wrong: `{folder.name}`", np.sum((errors > WRONG_PX) & np.isfinite(errors)), less_is_better=True)


def bending_times(bench: Bench) -> Iterator[tuple[float, float]]:
    folder = bench.data / "shapes" / "bent" / "bag"
    yield from _times(bench.model(folder / "target.png"), folder / "target.png", real_shots(folder))


def turning_times(bench: Bench) -> Iterator[tuple[float, float]]:
    for target in bench.scene_targets[:4]:
        yield from _times(can_model(bench, target, DIAMETERS["cans"], 360), target, turning_can(bench, target))


def turning_can(bench: Bench, target: Path) -> Iterator[Shot]:
    """Yield a can that turns once in two seconds."""
    rng, diameters = np.random.default_rng(bench.seed), DIAMETERS["cans"]
    for frame in range(60):
        pose = held(190, diameters[0], 6 * frame, 15 * np.sin(frame / 10), 10)
        yield cup(picture_of(target), bench.negatives[0], pose, rng, diameters=diameters, height=1.5 * diameters[0])


def _times(model: recognizer.Model, target: Path, shots: Iterable[Shot]) -> list[tuple[float, float]]:
    """Return our time and ORB's for each frame. An untimed run loads the kernels."""
    tracker, orb, shots = recognizer.Tracker([model]), Peer("ORB", picture_of(target)), list(shots)
    for shot in shots:
        tracker.update(shot.frame)
    tracker.reset()
    return [(milliseconds(tracker.update, shot.frame), milliseconds(orb, shot.frame)) for shot in shots]


def can_model(bench: Bench, target: Path, diameters: tuple[float, float], wrap: float) -> recognizer.Model:
    shape = recognizer.Cylinder(diameters[0]) if diameters[0] == diameters[1] else recognizer.Cone(*diameters)
    return bench.model(
        target, shape=shape, width_m=np.radians(wrap) * np.mean(diameters) / 2, height_m=1.5 * np.mean(diameters)
    )


def random_can(
    bench: Bench, target: Path, diameters: tuple[float, float], wrap: float, rng: np.random.Generator
) -> Shot:
    spin = rng.uniform(-1, 1) * (180 if wrap == 360 else wrap / 4)
    pose = held(190, np.mean(diameters), spin, rng.uniform(-30, 30), rng.uniform(0, 360))
    background = bench.negatives[rng.integers(len(bench.negatives))]
    return cup(
        picture_of(target),
        background,
        pose,
        rng,
        diameters=diameters,
        height=1.5 * np.mean(diameters),
        wrap_degrees=wrap,
    )


def solid_model(bench: Bench, folder: Path) -> recognizer.Model:
    truth = json.loads((folder / "truth.json").read_bytes())
    if "radius_m" in truth:
        return bench.model(folder / "target.png", shape=recognizer.Cylinder(2 * truth["radius_m"]))
    return bench.model(folder / "faces", shape=recognizer.Box(*truth["size_m"]))


def _run(model: recognizer.Model, folder: Path) -> list[tuple[Shot, list[recognizer.Sighting]]]:
    find = (
        recognizer.Tracker([model]).update if (folder / "video.mp4").exists() else recognizer.Detector([model]).detect
    )
    return [(shot, found) for shot in real_shots(folder) for found in [find(shot.frame)] if shot.truths]
