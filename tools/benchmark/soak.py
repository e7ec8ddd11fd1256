"""Memory over 200,000 tracked frames, in which the target also leaves and comes back."""

import itertools
from collections.abc import Iterator

import cv2
import psutil

import recognizer
from recognizer.sources import open_source
from tools.benchmark.bench import Bench, print_table

MARKS = (1_000, 10_000, 50_000, 100_000, 200_000)


def run(bench: Bench) -> None:
    print_table(["Frames", "Sightings", "Resident memory, MB"], _rows(bench))


def _rows(bench: Bench) -> Iterator[list[object]]:
    with open_source("demo:coffee") as clip:
        frames = [frame.image for frame in clip]
    frames += [cv2.resize(picture, (640, 480)) for picture in bench.negatives[:3]]
    tracker, sightings = recognizer.Tracker([recognizer.load("coffee")]), 0
    for count, frame in enumerate(itertools.islice(itertools.cycle(frames), MARKS[-1]), 1):
        sightings += len(tracker.update(frame))
        if count in MARKS:
            yield [f"{count:,}", f"{sightings:,}", psutil.Process().memory_info().rss / 1e6]
