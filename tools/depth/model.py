"""Rebuild models/body.forest from rendered frames, and report the time and memory that it took.

    python -m tools.depth.model DATA

DATA/mocap/cmu holds BVH clips. Every fifth is left out, for tools.depth.accuracy to test on.
"""

import argparse
import resource
import sys
import time
from pathlib import Path

from recognizer import depth

FRAMES = 60_000


def split_clips(data):
    """Return the clips to train on, and those to test on."""
    clips = sorted((data / "mocap" / "cmu").glob("*.bvh"))
    return [clip for clip in clips if clip not in clips[2::5]], clips[2::5]


def peak_memory_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--frames", type=int, default=FRAMES)
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[2] / "models" / "body.forest")
    arguments = parser.parse_args()
    started, model = time.perf_counter(), depth.BodyModel()
    depth.train(model, arguments.frames, depth.read_poses(split_clips(arguments.data)[0]))
    model.save(arguments.output)
    print(f"{model.frames_seen} frames, {model.forest.points_seen} points, {model.forest.leaf_count} leaves")
    print(
        f"{time.process_time():.0f} s of CPU, {time.perf_counter() - started:.0f} s, {peak_memory_mb():.0f} MB at most"
    )
    print(f"{arguments.output.name}: {arguments.output.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
