"""Write the test vectors of docs/file-formats.md: what each stage makes of one small frame."""

import json
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import recognizer
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe, margin_for
from recognizer.features.looks import Pyramid
from tools.planar import Picture

FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / "ferns"
MODEL, FRAME, VECTORS = FOLDER / "version-1.ferns", FOLDER / "vectors.png", FOLDER / "vectors.json"
_PER_CELL = 3


def stages(model: recognizer.Model, frame: Picture) -> dict[str, Any]:
    """Return the stages that are exact."""
    pyramid = Pyramid(frame)
    found = {"per_cell": _PER_CELL, "grey": _digest(pyramid[0]), "halved": _digest(pyramid[1])}
    for name, pattern in ("turned", model.pattern), ("upright", replace(model.pattern, upright=True)):
        smoothed = smooth(pyramid[0], np.empty(pyramid[0].shape, np.uint16), box=pattern.upright)
        corners = describe(smoothed, find_corners(smoothed, margin_for(pattern), _PER_CELL), pattern)
        sums = model.store.scores(corners.leaves)
        found[name] = {
            "smoothed": _digest(smoothed),
            "margin": margin_for(pattern),
            "corners": corners.xy.tolist(),
            "angles": corners.angles.tolist(),
            "leaves": corners.leaves.T.tolist(),
            "keypoints": sums.argmax(axis=1).tolist(),
            "sums": sums.max(axis=1).tolist(),
        }
    return found


def _digest(picture: np.ndarray) -> dict[str, Any]:
    return {
        "crc32": zlib.crc32(picture.astype(picture.dtype.newbyteorder("<")).tobytes()),
        "row_30": picture[30].tolist(),
    }


if __name__ == "__main__":
    model, frame = recognizer.load(MODEL), recognizer.read_picture(FRAME)
    (sighting,) = recognizer.Tracker([model]).update(frame)
    sighted = {
        "corners": sighting.corners.round(2).tolist(),
        "translation": sighting.pose.translation.round(4).tolist(),
    }
    VECTORS.write_text(json.dumps({"version": 1, "stages": stages(model, frame), "sighting": sighted}) + "\n")
