"""Time labelling, joints included, on 640 x 480 frames, beside OpenCV's bilateral filter as a yardstick.

python -m tools.depth.speed [DATA]
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from recognizer import depth
from recognizer.depth.synthetic.poses import sample_pose
from recognizer.depth.synthetic.scenes import render_room
from tools.depth.accuracy import real_frames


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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    data, model = parser.parse_args().data, depth.load()
    cv2.setNumThreads(1)
    report("Rendered rooms", model, rendered_rooms())
    if data:
        report("ITOP's cluttered room, enlarged", model, real_rooms(data))


if __name__ == "__main__":
    main()
