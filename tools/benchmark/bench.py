"""What the parts of the benchmark share: targets, scenes, clocks and tables."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import recognizer
from recognizer.io import atomic_output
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
_load, _negatives = cache(recognizer.load), cache(negatives)


class Figure(NamedTuple):
    label: str
    value: float
    less_is_better: bool = False


@dataclass
class Bench:
    data: Path
    cache: Path  # Where models and scenes are kept.
    seed: int = 0  # Of training, scenes and deals.
    peer: str | None = None  # "ORB" or "SIFT", to stand in for our detector.
    plots: Path = Path("docs/images")

    def __post_init__(self) -> None:
        self.cache.mkdir(parents=True, exist_ok=True)
        self.pairs = sorted((self.data / "planar" / "pairs").iterdir())
        self.videos = sorted((self.data / "planar" / "videos").iterdir())
        self.negatives = _negatives(self.data)
        photographs = ("pairs/oxford_ubc", "pairs/oxford_bark", "pairs/opencv_box", "videos/graffiti_print")
        self.scene_targets = [ASSETS / f"{name}.jpg" for name in ("astronaut", "chelsea", "coffee", "tissue")]
        self.scene_targets += [self.data / "planar" / name / "target.png" for name in photographs]

    @property
    def museum(self) -> Path:
        """The file of the 1,000 covers and posters."""
        if not (path := self.cache / f"museum-{_training_mark()}.targets").exists():
            recognizer.train_collection(self.data / "planar" / "collection" / "targets", path)
        return path

    def model_file(self, picture: Path | Picture, **how: object) -> Path:
        """`how` has further arguments of `train`, such as a shape."""
        files = [] if isinstance(picture, np.ndarray) else sorted(picture.glob("*")) or [picture]
        contents = b"".join(file.read_bytes() for file in files) or picture.tobytes()
        more = [how, _training_mark(recognizer.Cylinder(0.05))] if how else []
        if not (path := self.cache / f"{_digest(contents, self.seed, _training_mark(), *more)}.ferns").exists():
            recognizer.train(picture, recognizer.TrainingOptions(seed=self.seed), **how).save(path)
        return path

    def model(self, picture: Path | Picture, name: str | None = None, **how: object) -> recognizer.Model:
        return _load(self.model_file(picture, **how)).with_name(name or picture.stem)

    def finder(self, target: Path) -> Finder:
        return (
            Peer(self.peer, picture_of(target))
            if self.peer
            else finder(recognizer.Detector([self.model(target)]).detect)
        )

    def scenes(self, picture: Picture, count: int, filling: float = 0, **how: object) -> Iterator[Shot]:
        """Yield generated scenes. With `filling`, that share of the print's area is as large as the frame."""
        if filling:
            how["width_px"] = float(np.sqrt(640 * 480 * picture.shape[1] / picture.shape[0] / filling))
        if not (path := self.cache / f"{_digest(picture.tobytes(), self.seed, count, how)}.npz").exists():
            rng = np.random.default_rng([*picture.shape, int(picture.sum()) + self.seed])
            made = [
                random_scene(picture, self.negatives[rng.integers(len(self.negatives))], rng, **how)
                for _ in range(count)
            ]
            with atomic_output(path) as scratch:
                np.savez(scratch, [scene.frame for scene in made], [scene.homography for scene in made])
        with np.load(path) as kept:
            yield from (Shot("scene", *each) for each in zip(*kept.values(), strict=True))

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


def errors_of(find: Finder, picture: Picture, shots: Iterable[Shot]) -> np.ndarray:
    """Return the errors, NaN for no answer. Shots without truth are run but not scored."""
    errors = [(shot.truth, shot.error(find(shot.frame), picture)) for shot in shots]
    return np.array([error for truth, error in errors if truth is not None])


def hit_rate(model: recognizer.Model, picture: Picture, shots: Iterable[Shot]) -> float:
    return float(np.mean(errors_of(finder(recognizer.Detector([model]).detect), picture, shots) <= HIT_PX))


def figures_of(part: Callable[[Bench], Iterable[Figure]], data: Path, cache: Path, seed: int) -> list[Figure]:
    return [figure._replace(value=float(figure.value)) for figure in part(Bench(data, cache, seed))]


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


@cache
def _training_mark(shape: object = None) -> str:
    """Return what is equal for two checkouts whose training gives the same model."""
    model = recognizer.train(ASSETS / "coffee.jpg", **({"shape": shape} if shape else {}))
    return _digest(
        model.keypoints.xy.tobytes() + model.keypoints.rates.tobytes() + model.picture.tobytes(), model.summary
    )


def _digest(contents: bytes, *more: object) -> str:
    return hashlib.sha256(contents + repr(more).encode()).hexdigest()[:16]
