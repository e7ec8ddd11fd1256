"""Draw the pictures of the README and the guides, by tracking generated footage: python -m tools.illustrations"""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import recognizer
from recognizer import Project, Target
from recognizer.bundled import ASSETS
from recognizer.drawing import Canvas, Stage
from recognizer.sources import open_source
from tools import shapes
from tools.build_examples import EXAMPLES

IMAGES = Path(__file__).parents[1] / "docs" / "images"
_FPS, _FRAMES = 15, 45
_SEED = 89  # It draws an upright sheet in good light. Each frame starts from it, so that only the shape changes.


def _wall() -> np.ndarray:
    return cv2.resize(np.uint8([[[150, 140, 132], [205, 200, 196]], [[96, 88, 84], [140, 134, 130]]]), (640, 480))


def _page(turn: float) -> np.ndarray:
    degrees = 40 + 35 * np.sin(2 * np.pi * turn)
    return shapes.sheet(recognizer.read_picture(ASSETS / "astronaut.jpg"), _wall(), degrees, _rng(), kind=1).frame


def _can(turn: float) -> np.ndarray:
    label = recognizer.read_picture(recognizer.bundled_files("can").picture)
    pose = shapes.held(190, 0.066, 55 * np.sin(2 * np.pi * turn), 0, 6 * np.cos(2 * np.pi * turn))
    return shapes.cup(label, _wall(), pose, _rng(), diameters=(0.066, 0.066), height=0.09).frame


def _rng() -> np.random.Generator:
    return np.random.default_rng(_SEED)


def _staged(project: Project, frames: Iterable[np.ndarray], *, cube: bool = False) -> Iterator[np.ndarray]:
    tracker = recognizer.Tracker(project.models)
    with Stage(project) as stage:
        for number, frame in enumerate(frames):
            sightings = tracker.update(frame, number / _FPS)
            if not sightings:
                raise SystemExit(f"{project.models.names[0]} was not found in frame {number}")
            canvas = Canvas(frame, tracker.camera)
            canvas.stage(sightings, stage, number / _FPS)
            for draw in (canvas.cube, canvas.outline) if cube else ():
                draw(sightings[0])
            yield canvas.image


def _demo(project: Project, **how: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return a frame of the demo clip, before and after drawing."""
    with open_source(f"demo:{project.models.names[0]}") as clip:
        frames = [frame.image for frame in islice(clip, 10, 40)]
    return frames[-1], [*_staged(project, frames, **how)][-1]


def _picture(*panels: np.ndarray) -> Image.Image:
    return Image.fromarray(np.hstack(panels)[..., ::-1])


def main() -> None:
    poster, can = (Project.load(EXAMPLES / name / "project.toml") for name in ("poster", "can"))
    turns = np.arange(_FRAMES) / _FRAMES
    pages, cans = (list(_staged(project, map(shot, turns))) for project, shot in ((poster, _page), (can, _can)))
    first, *rest = (
        _picture(left[:, 90:570], right[:, 150:490]).resize((656, 384)) for left, right in zip(pages, cans, strict=True)
    )
    first.save(IMAGES / "shapes.webp", save_all=True, append_images=rest, duration=1000 // _FPS, quality=60)

    _picture(*_demo(poster)).resize((960, 360)).save(IMAGES / "poster.jpg")
    _picture(_can(turns[4])[:, 120:520], cans[4][:, 120:520]).resize((600, 360)).save(IMAGES / "can.jpg")
    _picture(_demo(Project(targets=[Target(model="coffee")]), cube=True)[1]).resize((480, 360)).save(
        IMAGES / "cube.jpg"
    )


if __name__ == "__main__":
    main()
