"""Bent prints, generated and real."""

from collections.abc import Iterator

import numpy as np

import recognizer
from tools.benchmark.bench import Bench, Figure, picture_of
from tools.shapes import real_shots, sheet

SHEETS_PER_TARGET = 9
HIT_PX, NEAR_PX = 3, 5


def sheets(bench: Bench) -> Iterator[Figure]:
    for degrees in 30, 60, 90:
        rng, hits = np.random.default_rng([bench.seed, degrees]), []
        for target in bench.scene_targets:
            detector = recognizer.Detector([bench.model(target)])
            for i in range(SHEETS_PER_TARGET):
                shot = sheet(
                    picture_of(target), bench.negatives[rng.integers(len(bench.negatives))], degrees, rng, i % 3
                )
                hits.append(np.sqrt(np.mean(shot.errors(detector.detect(shot.frame)) ** 2)) <= HIT_PX)
        yield Figure(f"Generated sheets, bent by {degrees} degrees", np.mean(hits))


def real(bench: Bench) -> Iterator[Figure]:
    for folder in sorted((bench.data / "shapes" / "bent").iterdir()):
        models, filmed = [bench.model(folder / "target.png")], (folder / "video.mp4").exists()
        find = recognizer.Tracker(models).update if filmed else recognizer.Detector(models).detect
        found = [(shot, find(shot.frame)) for shot in real_shots(folder)]
        shares = [np.mean(shot.errors(sightings) <= NEAR_PX) for shot, sightings in found if shot.truth is not None]
        yield Figure(f"Points within {NEAR_PX} px: `{folder.name}`", np.mean(shares))
