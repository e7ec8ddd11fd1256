"""Times of two checkouts, which take turns frame by frame. Each function yields a label and their two times."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import recognizer
from recognizer.sources import Recorder
from tools.benchmark import video
from tools.benchmark.bench import Bench, milliseconds, picture_of
from tools.benchmark.checkouts import Checkout, environment
from tools.benchmark.timing import finishing
from tools.planar import Peer, Picture, video_shots

ROUNDS = 3
FRAMES_PER_VIDEO = 120
IDLE_FRAMES = 4  # Of each photograph, so that a tracker takes all its views of it.
COUNTS = 10, 12, 13, 30, 64

Times = Iterator[tuple[str, float, float]]


class Race(NamedTuple):
    bench: Bench
    folders: tuple[Path, Path]
    checkouts: tuple[Checkout, Checkout]

    def load(self, path: Path, count: int | None = None) -> None:
        for checkout in self.checkouts:
            checkout.call(_load, path, count)

    def run(self, kind: str, frames: list[Picture]) -> np.ndarray:
        """Return (ROUNDS, 2) sums of CPU milliseconds. An untimed round loads the kernels."""
        rounds = [
            [[each.call(_time, kind, frame) for each in self.checkouts] for frame in frames] for _ in range(ROUNDS + 1)
        ]
        return np.sum(rounds[1:], axis=1)


def frames(race: Race) -> Times:
    bench, sums, counts = race.bench, {}, {}
    empty = [cv2.resize(frame, (640, 480)) for frame in bench.negatives]
    for i, folder in enumerate(bench.videos):
        race.load(bench.model_file(folder / "target.png"))
        shots = [shot.frame for shot in video_shots(folder)]
        for label, kind, shown in (
            ("Detection, videos", "detect", shots[::8]),
            ("Tracking, videos", "track", shots[:FRAMES_PER_VIDEO]),
            ("No target, Detector", "detect", empty[i % 2 :: 2]),
            ("No target, Tracker", "track", [frame for frame in empty[i % 8 :: 8] for _ in range(IDLE_FRAMES)]),
        ):
            sums[label], counts[label] = sums.get(label, 0) + race.run(kind, shown), counts.get(label, 0) + len(shown)
    for label, total in sums.items():
        yield f"{label}, ms", *total.min(axis=0) / counts[label]


def many(race: Race) -> Times:
    bench = race.bench
    orb = Peer("ORB", picture_of(bench.data / "planar/collection/targets/dvd_001.jpg"))
    for count in (*COUNTS, 1000):
        race.load(bench.museum, count)
        peer = min(sum(milliseconds(orb, frame) for frame in bench.negatives) for _ in range(ROUNDS))
        yield (
            f"No target, {count:,} loaded, x ORB's time for one",
            *race.run("detect", bench.negatives).min(axis=0) / peer,
        )


def drawing(race: Race) -> Times:
    rounds = [
        [each.call(video.overlay_ms, race.bench.negatives[0], 1000, True)[0] for each in race.checkouts]
        for _ in range(ROUNDS)
    ]
    yield "A film on a print that fills 720p, with the matte, ms", *np.min(rounds, axis=0)


def commands(race: Race) -> Times:
    clip = race.bench.data / "planar/videos/graffiti_print"

    def best(seconds: Callable[[Path, Path], float]) -> Iterable[float]:
        def once(checkout: Path) -> float:
            with tempfile.TemporaryDirectory() as folder:
                return seconds(checkout, Path(folder))

        return np.min([[once(checkout) for checkout in race.folders] for _ in range(ROUNDS)], axis=0)

    def first_track(checkout: Path, folder: Path) -> float:
        with Recorder(folder / "clip.mp4") as second:
            for shot in islice(video_shots(clip), 30):
                second.write(shot.frame)
        return _first_run(checkout, folder, "track", race.bench.model_file(clip / "target.png"), "--source", "clip.mp4")

    yield (
        "The first `recognizer-train`, s",
        *best(lambda checkout, folder: _first_run(checkout, folder, "train", clip / "target.png", "-o", "a.ferns")),
    )
    yield "The first `recognizer-track`, s", *best(first_track)


def finished(race: Race) -> Times:
    with tempfile.TemporaryDirectory() as folder:
        runs = [(checkout, race.bench.data, Path(folder)) for checkout in race.folders]
        rounds = [[finishing.seconds(*run) for run in runs] for _ in range(ROUNDS)]
        yield "A finished 720p video with a film, s", *np.min(rounds, axis=0)
        yield "Its mean squared error", *(255**2 / 10 ** (finishing.psnr(*run) / 10) for run in runs)
        yield "Its size, MB", *(finishing.result(*run).stat().st_size / 1e6 for run in runs)


def _first_run(checkout: Path, folder: Path, command: str, *arguments: object) -> float:
    """Return the seconds by the clock of a command, with nothing compiled."""
    words = [sys.executable, "-c", f"from recognizer_app.cli.{command} import main; main()", *map(str, arguments)]
    start, settings = time.perf_counter(), environment(checkout) | {"NUMBA_CACHE_DIR": str(folder)}
    subprocess.run(words, env=settings, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


_finders: dict[str, Callable[[Picture], object]] = {}


def _load(path: Path, count: int | None) -> None:
    models = recognizer.Collection.load(path)[:count]
    _finders.update(detect=recognizer.Detector(models).detect, track=recognizer.Tracker(models).update)


def _time(kind: str, frame: Picture) -> float:
    return milliseconds(_finders[kind], frame)
