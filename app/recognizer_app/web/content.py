"""Overlays, in forms that phones show. No file is copied, because it may say where it was made, and by whom."""

import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import Image

from recognizer import InputError, SourceError, read_picture
from recognizer.drawing import Film
from recognizer.io import open_input
from recognizer_app.web.films import write_film
from recognizer_app.web.solids import write_solid

_MAX_BYTES = 1_000_000_000
_MAX_SIDE = 2048  # Of a still. No phone's screen shows more.


class Content(NamedTuple):
    kind: Literal["picture", "video", "solid"]
    file: Path
    stacked: bool = False  # Whether a film's lower half is the alpha of its upper half.


def prepared(source: Path, stem: Path, report: Callable[[float], object]) -> Content:
    """Write an overlay to `stem` plus a suffix, or raise InputError. `report` is told how far a conversion has come."""
    open_input(source, _MAX_BYTES).close()
    suffix = source.suffix.lower()
    if suffix == ".gltf":
        raise InputError(f"{source}: export the model as a .glb, which holds all its parts")
    if suffix == ".glb":
        write_solid(source, path := stem.with_suffix(".glb"))
        return Content("solid", path)
    try:
        if _is_still(source):
            _write_still(source, path := stem.with_suffix(".webp"))
            return Content("picture", path)
        return Content("video", path := stem.with_suffix(".mp4"), write_film(source, path, report))
    except SourceError as error:
        raise InputError(str(error)) from error


def _is_still(source: Path) -> bool:
    with closing(Film(source)) as film, closing(film.shots()) as shots:
        return math.isinf(next(shots)[1])


def _write_still(source: Path, path: Path) -> None:
    pixels = read_picture(source, alpha=True)
    still = Image.fromarray(pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])
    still.thumbnail((_MAX_SIDE, _MAX_SIDE))
    still.save(path, quality=90)
