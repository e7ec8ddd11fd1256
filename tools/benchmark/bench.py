"""What the parts of the benchmark share: targets, scenes, clocks and tables."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

import recognizer
from tools.planar import HIT_PX, Homography, Peer, Picture, Shot, negatives
from tools.scenes import random_scene

ASSETS = Path(__file__).parents[2] / "assets"
SCENES = {
    "300 px wide, at 20 degrees": {},
    "300 px wide, at 60 degrees": {"tilt_degrees": 60},
    "300 px wide, at 70 degrees": {"tilt_degrees": 70},
    "100 px wide": {"width_px": 100},
    "half covered": {"covered": 0.5},
}

Finder = Callable[[Picture], Homography | None]

picture_of = cache(recognizer.read_picture)
model_of = cache(recognizer.train)


class Bench:
    seed = 0  # Of the deals.

    def __init__(self, data: Path, peers: tuple[str, ...], plots: Path, collection: Path) -> None:
        self.data, self.peers, self.plots, self.collection = data, peers, plots, collection
        self.pairs = sorted((data / "planar" / "pairs").iterdir())
        self.videos = sorted((data / "planar" / "videos").iterdir())
        self.negatives = negatives(data)
        photographs = ("pairs/oxford_ubc", "pairs/oxford_bark", "pairs/opencv_box", "videos/graffiti_print")
        self.scene_targets = [ASSETS / f"{name}.jpg" for name in ("astronaut", "chelsea", "coffee", "tissue")]
        self.scene_targets += [data / "planar" / name / "target.png" for name in photographs]

    def finders(self, target: Path) -> dict[str, Finder]:
        """Return our detector and the peers, for one target."""
        peers = {kind: Peer(kind, picture_of(target)) for kind in self.peers}
        return {"recognizer": finder(recognizer.Detector([model_of(target)]).detect), **peers}

    def scenes(self, picture: Picture, count: int, **how: object) -> Iterator[Shot]:
        rng = np.random.default_rng([*picture.shape, int(picture.sum())])
        for _ in range(count):
            scene = random_scene(picture, self.negatives[rng.integers(len(self.negatives))], rng, **how)
            yield Shot("scene", scene.frame, scene.homography)

    def plot(self, name: str, columns: int = 1):
        """Return a figure's axes, and a function that saves it."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(5.2 * columns + 1, 3.8), layout="constrained")
        axes = figure.subplots(1, columns, squeeze=False)[0]
        for each in axes:
            each.grid(alpha=0.3)
        return axes, lambda: figure.savefig(self.plots / f"{name}.png", dpi=100)


def finder(find: Callable[[Picture], list[recognizer.Sighting]]) -> Finder:
    return lambda frame: next((sighting.homography for sighting in find(frame)), None)


def errors_of(finders: dict[str, Finder], picture: Picture, shots: Iterable[Shot]) -> np.ndarray:
    """Return the (shots, finders) errors, NaN for no answer. Shots without truth are run but not scored."""
    errors = [(shot.truth, [shot.error(find(shot.frame), picture) for find in finders.values()]) for shot in shots]
    return np.array([row for truth, row in errors if truth is not None])


def hit_rate(model: recognizer.Model, picture: Picture, shots: Iterable[Shot]) -> float:
    return float(np.mean(errors_of({"": finder(recognizer.Detector([model]).detect)}, picture, shots) <= HIT_PX))


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    """Return the CPU time of one call."""
    start = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - start)


def print_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    def line(cells: Iterable[object]) -> None:
        print(
            "|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True
        )

    header = list(header)
    line(header)
    line(["---"] * len(header))
    for row in rows:
        line(row)
    print()
