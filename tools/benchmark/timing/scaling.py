"""Time and memory from 320 x 240 to 4K, with a plot."""

import tracemalloc

import cv2
import numpy as np

import recognizer
from tools.benchmark.bench import Bench, milliseconds, picture_of, print_table
from tools.planar import Peer

SIZES = ((320, 240), (640, 480), (1280, 720), (1920, 1080), (3840, 2160))


def run(bench: Bench) -> None:
    header, rows = _by_size(bench)
    print_table(header, rows)
    (axes,), save = bench.plot("scaling")
    for column, label in enumerate(header):
        if label.endswith(", ms"):
            axes.plot([str(row[0]) for row in rows], [row[column] for row in rows], "o-", label=label[:-4])
    axes.set(xlabel=header[0], ylabel="CPU milliseconds a frame", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_yticks([1, 2, 5, 10, 20, 50, 100])
    axes.minorticks_off()
    axes.legend()
    save()


def _by_size(bench: Bench) -> tuple[list[str], list[list[object]]]:
    rows = []
    for size in SIZES:
        times, hits, peak = [], [], 0
        for i, target in enumerate(bench.scene_targets):
            picture, model = picture_of(target), bench.model(target)
            (shot,) = bench.scenes(picture, 1, size=size, width_px=size[1] * 300 / 480)
            empty = cv2.resize(bench.negatives[5 * i], size, interpolation=cv2.INTER_CUBIC)
            detector, tracker, orb = recognizer.Detector([model]), recognizer.Tracker([model]), Peer("ORB", picture)
            tracemalloc.start()
            detector.detect(empty)
            peak = max(peak, tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
            hits += [shot.error(sighting.homography, picture) <= 5 for sighting in tracker.update(shot.frame)]
            runs = (
                (detector.detect, shot.frame),
                (detector.detect, empty),
                (tracker.update, shot.frame),
                (orb, shot.frame),
            )
            times.append([milliseconds(*each) for each in runs])
        rows.append([f"{size[0]} x {size[1]}", *np.mean(times, axis=0), peak / 1e6, f"{sum(hits)} of {len(times)}"])
    return ["Frame", "Detection, ms", "No target, ms", "Tracking, ms", "ORB, ms", "Working memory, MB", "Hits"], rows
