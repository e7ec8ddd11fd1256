"""Time and memory of training, the first run included, and the size of a model. Needs Linux or macOS."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import cv2

import recognizer
from recognizer.io.pictures import write_picture
from tools.benchmark.bench import Bench, picture_of, print_table

_TRAIN = "from recognizer_app.cli.train import main; main()"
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
            bench.model(target).save(path := Path(folder) / "model.ferns")
            tracemalloc.start()
            detector = recognizer.Detector([recognizer.load(path)])
            memory.append(tracemalloc.get_traced_memory()[0])
            tracemalloc.stop()
            files.append(path.stat().st_size)
            del detector
    print(f"The largest of {len(files)} models: {max(files) / 1e3:.0f} KB as a file,", end=" ")
    print(f"and {max(memory) / 1e6:.2f} MB in memory with its detector.\n")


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
    bench.model(picture)
    start = time.perf_counter()
    for target in bench.scene_targets:
        recognizer.train(target)
    yield [
        f"`recognizer.train`, mean of {len(bench.scene_targets)} pictures",
        (time.perf_counter() - start) / len(bench.scene_targets),
        "",
    ]
