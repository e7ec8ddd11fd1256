"""Rebuild the list of kernels that a first run compiles, after one has changed: python -m tools.list_kernels [FILE]"""

import json
import sys
from pathlib import Path

import cv2

import recognizer
from recognizer.jit.crew import FIRST_RUN
from recognizer.jit.kernels import _Cache


def first_run() -> None:
    """Do what `recognizer-train` and `recognizer-track` do."""
    model = recognizer.train(recognizer.bundled_files("coffee").picture, recognizer.TrainingOptions(views=40))
    recognizer.rate(model)
    frame = cv2.copyMakeBorder(cv2.resize(model.picture, (360, 240)), 120, 120, 140, 140, cv2.BORDER_CONSTANT)
    tracker = recognizer.Tracker([recognizer.load("coffee")])
    for _ in range(3):
        tracker.update(frame)


def main() -> None:
    signatures, load = {}, _Cache.load_overload

    def noted(cache, signature, context):
        signatures.setdefault(cache.name, []).append(repr(signature))
        return load(cache, signature, context)

    _Cache.load_overload = noted
    first_run()
    Path(sys.argv[1] if sys.argv[1:] else FIRST_RUN).write_text(json.dumps(signatures, indent=1) + "\n")


if __name__ == "__main__":
    main()
