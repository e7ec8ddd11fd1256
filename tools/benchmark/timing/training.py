"""Time and memory of training, the first run included, and the size of a model. Needs Linux or macOS.

If RECOGNIZER_BASELINE names the folder of an older checkout, also the gains over that.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

import recognizer
from recognizer.io.pictures import write_picture
from tools.benchmark.bench import Bench, model_of, picture_of, print_table
from tools.benchmark.timing.gains import CHECKOUT
from tools.planar import video_shots

ROUNDS = 3
_TRAIN = "from recognizer_app.cli.train import main; main()"
_TRACK = "from recognizer_app.cli.track import main; main()"
_TRAIN_EACH = """
import sys, time, recognizer
recognizer.train(sys.argv[1])
start = time.process_time()
for picture in sys.argv[1:]:
    recognizer.train(picture)
print((time.process_time() - start) / len(sys.argv[1:]))
"""
# A child's peak memory starts from its parent's, so a small process in between starts the command.
_MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
)


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Training", "Seconds", "Peak memory, MB"], _commands(bench, Path(folder)))
        files, memory = [], []
        for target in (video / "target.png" for video in (*bench.pairs, *bench.videos)):
            model_of(target).save(path := Path(folder) / "model.ferns")
            tracemalloc.start()
            detector = recognizer.Detector([recognizer.load(path)])
            memory.append(tracemalloc.get_traced_memory()[0])
            tracemalloc.stop()
            files.append(path.stat().st_size)
            del detector
    print(f"The largest of {len(files)} models: {max(files) / 1e3:.0f} KB as a file,", end=" ")
    print(f"and {max(memory) / 1e6:.2f} MB in memory with its detector.\n")
    if "RECOGNIZER_BASELINE" in os.environ:
        gains(bench, Path(os.environ["RECOGNIZER_BASELINE"]).resolve())


def gains(bench: Bench, baseline: Path, rounds: int = ROUNDS) -> None:
    """Print the medians of rounds in which the two checkouts take turns."""
    if not (baseline / "recognizer").is_dir():
        sys.exit(f"training: RECOGNIZER_BASELINE: {baseline} is no checkout")
    seconds = np.median([[_timed(bench, each) for each in (CHECKOUT, baseline)] for _ in range(rounds)], axis=0)
    labels = "`recognizer.train`, CPU", "The first `recognizer-train`, wall", "The first `recognizer-track`, wall"
    rows = ([label, f"{before / now:.2f}x", now, before] for label, now, before in zip(labels, *seconds, strict=True))
    print_table([f"On {os.cpu_count()} cores", "Gain", "Seconds", "Baseline, seconds"], rows)


def _timed(bench: Bench, checkout: Path) -> list[float]:
    """Return the CPU time of training a picture, and the wall time of each command with nothing compiled."""
    video = bench.data.resolve() / "planar/videos/graffiti_print"
    with tempfile.TemporaryDirectory() as folder:

        def python(cache: str, code: str, *arguments: object) -> tuple[float, bytes]:
            paths = os.pathsep.join([str(checkout), str(checkout / "app")])
            settings = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(Path(folder, cache))}
            words, start = [sys.executable, "-c", code, *map(str, arguments)], time.perf_counter()
            done = subprocess.run(words, env=settings, cwd=folder, check=True, capture_output=True)
            return time.perf_counter() - start, done.stdout

        first_train, _ = python("train", _TRAIN, video / "target.png", "-o", "a.ferns")
        first_track, _ = python("track", _TRACK, "a.ferns", "--source", _clip(video, Path(folder)))
        _, mean = python("train", _TRAIN_EACH, *(target.resolve() for target in bench.scene_targets))
    return [float(mean), first_train, first_track]


def _clip(video: Path, folder: Path) -> Path:
    """Write the video's first second, so that the wait is measured and not the video's length."""
    frames = [shot.frame for shot in islice(video_shots(video), 30)]
    writer = cv2.VideoWriter(str(folder / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return folder / "clip.avi"


def _commands(bench: Bench, folder: Path) -> Iterator[list[object]]:
    def command(label: str, code: str, *arguments: object) -> list[object]:
        start = time.perf_counter()
        words = [sys.executable, "-c", _MEASURE, sys.executable, "-c", code, *map(str, arguments)]
        peak = subprocess.check_output(words, env=os.environ | {"NUMBA_CACHE_DIR": str(folder)})
        return [label, time.perf_counter() - start, round(int(peak) / 1e6)]

    picture, out = bench.data / "planar/videos/graffiti_print/target.png", ("-o", folder / "out.ferns")
    yield command("`recognizer-train`, first run", _TRAIN, picture, *out)
    yield command("`recognizer-train`", _TRAIN, picture, *out)
    write_picture(
        large := folder / "large.jpg", cv2.resize(picture_of(picture), (8000, 6000), interpolation=cv2.INTER_CUBIC)
    )
    yield command("`recognizer-train`, 48 megapixels, decoding included", _TRAIN, large, *out)
    for training in ("generative", "discriminative"):
        options = "--preset", "paper", "--training", training
        yield command(f"`recognizer-train {' '.join(options)}`", _TRAIN, picture, *out, *options)
    model_of(picture)
    start = time.perf_counter()
    for target in bench.scene_targets:
        recognizer.train(target)
    yield [
        f"`recognizer.train`, mean of {len(bench.scene_targets)} pictures",
        (time.perf_counter() - start) / len(bench.scene_targets),
        "",
    ]
