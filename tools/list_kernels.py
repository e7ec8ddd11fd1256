"""List the kernels that a first run compiles, after one has changed: python -m tools.list_kernels [FILE]"""

import json
import pkgutil
import sys
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path

import cv2

import recognizer
from recognizer.jit.kernels import Cache
from recognizer.jit.pool import FIRST_RUNS


def track() -> None:
    model = recognizer.load("coffee")
    frame = cv2.copyMakeBorder(cv2.resize(model.picture, (360, 240)), 120, 120, 140, 140, cv2.BORDER_CONSTANT)
    tracker = recognizer.Tracker([model])
    empty, hidden = cv2.resize(recognizer.load("tissue").picture, (640, 480)), frame.copy()
    hidden[:, :280] = empty[:, :280]
    for each in frame, frame, frame, empty, hidden:  # A first run seldom has the print in full view throughout.
        for sighting in tracker.update(each):
            sighting.to_dict()


def train() -> None:
    recognizer.rate(recognizer.train(recognizer.bundled_files("coffee").picture, recognizer.TrainingOptions(views=40)))


def kernels_in(work: Callable[[], None]) -> list[str]:
    """Return the kernels that Python calls for the first time in this process, in the order of the calls."""
    names, load = [], Cache.load_overload

    def noted(cache, signature, context):
        if tuple(signature) != pkgutil.resolve_name(cache.name).declared:
            raise TypeError(f"{cache.name} is called with other types than its annotations say: {signature}")
        names.append(cache.name)
        return load(cache, signature, context)

    Cache.load_overload = noted
    work()
    return names


def main() -> None:
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs = {work.__name__: pool.apply(kernels_in, [work]) for work in (track, train)}
    Path(sys.argv[1] if sys.argv[1:] else FIRST_RUNS).write_text(json.dumps(runs, indent=1) + "\n")


if __name__ == "__main__":
    main()
