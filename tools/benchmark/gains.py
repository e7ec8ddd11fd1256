"""Gains in CPU time over the checkout that RECOGNIZER_BASELINE names, frame by frame in turn."""

import os
import sys
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

from tools.benchmark.bench import Bench, print_table
from tools.planar import Picture, video_shots

CHECKOUT = Path(__file__).parents[2]
FRAMES_PER_VIDEO = 120
IDLE_FRAMES = 4  # Of each photograph, so that a tracker takes all its looks at it.

# A checkout runs in a process of its own, since both are named recognizer. It imports nothing from this one.
_SERVER = """
import sys, time, cv2
sys.path.insert(0, checkout)
import recognizer
assert recognizer.__file__.startswith(checkout)
cv2.setNumThreads(1)
while True:
    kind, subject = pipe.recv()
    if kind == "train":
        model = recognizer.train(subject)
        finders = {"detect": recognizer.Detector([model]).detect, "track": recognizer.Tracker([model]).update}
    else:
        start = time.process_time()
        finders[kind](subject)
        pipe.send(1000 * (time.process_time() - start))
"""


def run(bench: Bench) -> None:
    if "RECOGNIZER_BASELINE" not in os.environ:
        sys.exit("gains: set RECOGNIZER_BASELINE to the folder of an older checkout")
    pipes = [_serve(Path(checkout).resolve()) for checkout in (CHECKOUT, os.environ["RECOGNIZER_BASELINE"])]
    times: dict[str, list[list[float]]] = {}

    def race(label: str, kind: str, frames: list[Picture]) -> None:
        for i, frame in enumerate([frames[0], frames[0], *frames]):  # The first two load the kernels.
            pair = [pipe.send((kind, frame)) or pipe.recv() for pipe in pipes]
            times.setdefault(label, []).extend([pair] if i >= 2 else [])

    empty = [cv2.resize(frame, (640, 480)) for frame in bench.negatives]
    for i, folder in enumerate(bench.videos):
        for pipe in pipes:
            pipe.send(("train", str(folder / "target.png")))
        frames = [shot.frame for shot in video_shots(folder)]
        race("No target, Detector", "detect", empty[i % 2 :: 2])
        race("No target, Tracker", "track", [frame for frame in empty[i % 4 :: 4] for _ in range(IDLE_FRAMES)])
        race("Detection, videos", "detect", frames[::8])
        race("Tracking, videos", "track", frames[:FRAMES_PER_VIDEO])

    means = {label: np.mean(pairs, axis=0) for label, pairs in times.items()}
    rows = ([label, f"{before / now:.2f}x", now, before] for label, (now, before) in means.items())
    print_table(["One target", "Gain", "Mean, ms", "Baseline, ms"], rows)


def _serve(checkout: Path):
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=exec, args=(_SERVER, {"checkout": str(checkout), "pipe": theirs}), daemon=True).start()
    return ours
