"""The poster's third experiment: body parts by the number of samples, with the memory of the split statistics.

    python -m tools.forest.parts DATA [--plot FILE]

The rivals are in the manner of Saffari et al., On-line Random Forests: a fixed depth, every leaf active, and every
point used for both structure and estimation. All see the same rendered frames.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from recognizer import depth
from recognizer.depth.synthetic.scenes import choose_pose, render_clutter, render_person
from tools.depth.accuracy import score_outlined
from tools.depth.model import split_clips

OURS = replace(depth.DEFAULT_OPTIONS, trees=3, fringe=256)
VARIANTS = {
    "Fringe of 256, any depth": OURS,
    "Depth 8, all leaves active": replace(OURS, max_depth=8, fringe=2**8, separate_streams=False),
    "Depth 12, all leaves active": replace(OURS, max_depth=12, fringe=2**12, separate_streams=False),
}
FRAMES = (10, 30, 100, 300, 1_000, 3_000)
BATCH, CLUTTER_SHARE = 50, 0.15


def lesson(poses, rng):
    """Return one person alone, as in the poster, or a heap."""
    return render_clutter(rng) if rng.random() < CLUTTER_SHARE else render_person(choose_pose(poses, rng), rng)


def learning_curve(options, poses, test):
    """Yield the samples seen, the mean per-part accuracy, and the statistics' megabytes."""
    model = depth.BodyModel(options)
    for frames in FRAMES:
        while count := min(frames - model.frames_seen, BATCH):
            rng = np.random.default_rng([options.seed, model.frames_seen, 0])
            model._learn_rendered([lesson(poses, rng) for _ in range(count)])
        yield model.forest.points_seen, score_outlined(model, test), model.forest.statistics_bytes / 1e6


def plot(curves, path):
    figure = Figure((9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    for name, (samples, accuracy, megabytes) in curves.items():
        left.semilogx(samples, accuracy, "o-", label=name)
        right.semilogx(samples, megabytes, "o-")
    left.set(xlabel="Pixels seen", ylabel="Mean per-part accuracy", title="Body parts, 3 trees")
    right.set(xlabel="Pixels seen", ylabel="MB", title="Split statistics")
    left.legend()
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plot")
    arguments, rng = parser.parse_args(), np.random.default_rng(2013)
    poses, unseen = map(depth.read_poses, split_clips(arguments.data))
    test = [render_person(pose, rng) for pose in rng.choice(unseen, 200)]
    curves = {}
    for name, options in VARIANTS.items():
        curves[name] = np.array(list(learning_curve(options, poses, test))).T
        print("{}: {:.0f} pixels, accuracy {:.3f}, {:.0f} MB".format(name, *curves[name][:, -1]))
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
