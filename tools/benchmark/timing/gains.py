"""Gains in CPU time over the checkout that RECOGNIZER_BASELINE names, frame by frame in turn."""

import os
import pickle
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import cv2
import numpy as np

from tools.benchmark.bench import Bench, print_table
from tools.planar import Picture, video_shots

CHECKOUT = Path(__file__).parents[3]
FRAMES_PER_VIDEO = 120
IDLE_FRAMES = 4  # Of each photograph, so that a tracker takes all its looks at it.

_SERVER = """
import os, pickle, sys, time, cv2, recognizer
assert os.path.samefile(recognizer.__path__[0], "recognizer")
cv2.setNumThreads(1)
while sys.stdin.buffer.peek(1):
    kind, subject = pickle.load(sys.stdin.buffer)
    start = time.process_time()
    if kind == "train":
        model = recognizer.train(subject)
        finders = {"detect": recognizer.Detector([model]).detect, "track": recognizer.Tracker([model]).update}
    else:
        finders[kind](subject)
    pickle.dump(1000 * (time.process_time() - start), sys.stdout.buffer)
    sys.stdout.flush()
"""


def run(bench: Bench) -> None:
    if "RECOGNIZER_BASELINE" not in os.environ:
        sys.exit("gains: set RECOGNIZER_BASELINE to the folder of an older checkout")
    checkouts = Checkout(CHECKOUT), Checkout(os.environ["RECOGNIZER_BASELINE"])
    times: dict[str, list[list[float]]] = {}

    def race(label: str, kind: str, frames: list[Picture]) -> None:
        for i, frame in enumerate([frames[0], frames[0], *frames]):  # The first two load the kernels.
            pair = [checkout.ask(kind, frame) for checkout in checkouts]
            times.setdefault(label, []).extend([pair] if i >= 2 else [])

    empty = [cv2.resize(frame, (640, 480)) for frame in bench.negatives]
    for i, folder in enumerate(bench.videos):
        for checkout in checkouts:
            checkout.ask("train", (folder / "target.png").resolve())
        frames = [shot.frame for shot in video_shots(folder)]
        race("No target, Detector", "detect", empty[i % 2 :: 2])
        race("No target, Tracker", "track", [frame for frame in empty[i % 4 :: 4] for _ in range(IDLE_FRAMES)])
        race("Detection, videos", "detect", frames[::8])
        race("Tracking, videos", "track", frames[:FRAMES_PER_VIDEO])

    means = {label: np.mean(pairs, axis=0) for label, pairs in times.items()}
    rows = ([label, f"{before / now:.2f}x", now, before] for label, (now, before) in means.items())
    print_table(["One target", "Gain", "Mean, ms", "Baseline, ms"], rows)


class Checkout:
    """It runs in a process of its own, since both are named recognizer."""

    def __init__(self, folder: Path | str, server: str = _SERVER) -> None:
        self._process = Popen([sys.executable, "-c", server], cwd=folder, stdin=PIPE, stdout=PIPE)

    def ask(self, kind: str, subject: object) -> float:
        pickle.dump((kind, subject), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)
