"""Time labelling, joints included, on 640 x 480 frames, beside OpenCV's bilateral filter as a yardstick.

    python -m tools.depth.speed [DATA]

If RECOGNIZER_BASELINE names an older checkout, the gain over it is given too, frame by frame in turn.
"""

import argparse
import os
import time
from functools import cache
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

from recognizer import depth
from recognizer.depth.synthetic.poses import sample_pose
from recognizer.depth.synthetic.scenes import render_room
from tools.benchmark.checkouts import HERE, Checkout
from tools.depth.accuracy import real_frames

_model = cache(depth.load)


def _seconds(method, frame, camera):
    model, start = _model(), time.process_time()
    getattr(model, method)(frame, camera)
    return time.process_time() - start


def rendered_rooms():
    rng = np.random.default_rng(0)
    frames = (render_room(sample_pose(rng), rng) for _ in range(60))
    return [(np.rint(frame.depth * 1000).astype(np.uint16), frame.camera) for frame in frames]


def real_rooms(data):
    frames = real_frames(data / "depth" / "itop_full")
    return 20 * [(frame.repeat(2, axis=0).repeat(2, axis=1), camera.scaled_to(640, 480)) for frame, camera, _ in frames]


def report(name, model, frames):
    model.label(*frames[0])
    ours = peer = 0.0
    for frame, camera in frames:
        started = time.process_time()
        model.label(frame, camera)
        between = time.process_time()
        cv2.bilateralFilter(frame.astype(np.float32), 9, 50, 3)
        ours, peer = ours + between - started, peer + time.process_time() - between
    rate = f"{1000 * ours / len(frames):.1f} ms of CPU, {len(frames) / ours:.0f} frames a second"
    print(f"{name}: {rate}; {ours / peer:.1f}x the time of a 9 x 9 bilateral filter")


def report_gain(checkouts, frames):
    """The first round loads the kernels, and is not counted."""
    timed = import_module("tools.depth.speed")._seconds  # By a name that the other processes know.
    asked = (checkouts[0], "label"), (checkouts[1], "label"), (checkouts[0], "people")
    rounds = [
        [[one.call(timed, method, frame, camera) for one, method in asked] for frame, camera in frames]
        for _ in range(2)
    ]
    label, before, people = np.sum(rounds[1], axis=0)
    print(f"    {before / label:.2f}x the baseline's speed; finding everyone, {before / people:.2f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    data, model = parser.parse_args().data, depth.load()
    cv2.setNumThreads(1)
    baseline, sets = os.environ.get("RECOGNIZER_BASELINE"), {"Rendered rooms": rendered_rooms()}
    checkouts = baseline and [Checkout(Path(folder).resolve()) for folder in (HERE, baseline)]
    if data:
        sets["ITOP's cluttered room, enlarged"] = real_rooms(data)
        sets["UTD-MHAD, 320 x 240"] = [frame[:2] for frame in real_frames(data / "depth" / "utd_mhad")]
    for name, frames in sets.items():
        report(name, model, frames)
        if checkouts:
            report_gain(checkouts, frames)


if __name__ == "__main__":
    main()
