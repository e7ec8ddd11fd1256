"""Write the test vectors of docs/reference/file-formats.md: what each stage makes of one small frame."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import recognizer
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe
from recognizer.features.pyramid import Pyramid, level_of, pyramid_of
from recognizer.jit import kernel
from tools.planar import Picture

FOLDER = Path(__file__).parents[2] / "tests" / "fixtures" / "ferns"
MODEL, FRAME, VECTORS = FOLDER / "version-1.ferns", FOLDER / "vectors.png", FOLDER / "vectors.json"
_PER_CELL = 3


def stages(model: recognizer.Model, frame: Picture) -> dict[str, Any]:
    """Return the stages that are exact."""
    pyramid = [level(pyramid_of(frame), number) for number in range(2)]
    found = {"per_cell": _PER_CELL, "grey": digest(pyramid[0], "u1"), "halved": digest(pyramid[1], "u1")}
    for name, pattern in ("turned", model.pattern), ("upright", replace(model.pattern, upright=True)):
        smoothed = smooth(pyramid[0], np.empty(pyramid[0].shape, np.uint16), box=pattern.upright)
        corners = describe(smoothed, find_corners(smoothed, pattern.prepared.margin, _PER_CELL), pattern)
        sums = model.store.scores(corners.leaves)
        found[name] = {
            "smoothed": digest(smoothed, "<u2"),
            "margin": pattern.prepared.margin,
            "corners": corners.xy.tolist(),
            "angles": corners.angles.tolist(),
            "leaves": corners.leaves.T.tolist(),
            "keypoints": sums.argmax(axis=1).tolist(),
            "sums": sums.max(axis=1).tolist(),
        }
    return found


def level(pyramid: Pyramid, number: int) -> Picture:
    _make(pyramid, number)
    shapes = [(-(-pyramid.height >> k), -(-pyramid.width >> k)) for k in range(number + 1)]
    *before, size = (height * width for height, width in shapes)
    return pyramid.pixels[sum(before) :][:size].reshape(shapes[-1])


@kernel
def _make(pyramid: Pyramid, number: int) -> None:
    level_of(pyramid, number)


def unpacked(model: recognizer.Model) -> dict[str, Any]:
    """Return what the arrays of a model's file come to."""
    return {
        "stored_size": list(model.stored_size),
        "print_size": rounded(model.print_size),
        "first_keypoint": rounded(model.reference_keypoints()[0]),
        "classes": crc32(model.store.classes, "<u2"),
        "mask": None if model.mask is None else crc32(model.mask, "u1"),
    }


def rounded(values: Iterable[float]) -> list[float]:
    return [round(float(value), 3) for value in values]


def crc32(values: ArrayLike, dtype: str) -> int:
    return zlib.crc32(np.asarray(values, dtype).tobytes())


def digest(picture: ArrayLike, dtype: str) -> dict[str, Any]:
    return {"crc32": crc32(picture, dtype), "row_30": np.asarray(picture)[30].tolist()}


if __name__ == "__main__":
    model, frame = recognizer.load(MODEL), recognizer.read_picture(FRAME)
    (sighting,) = recognizer.Tracker([model]).update(frame)
    sighted = {
        "corners": sighting.corners.round(2).tolist(),
        "translation": sighting.pose.translation.round(4).tolist(),
    }
    files = {path.name: unpacked(recognizer.load(path)) for path in sorted(FOLDER.glob("*.ferns"))}
    vectors = {"version": 1, "files": files, "stages": stages(model, frame), "sighting": sighted}
    VECTORS.write_text(json.dumps(vectors) + "\n")
