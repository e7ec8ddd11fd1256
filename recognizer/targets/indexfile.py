"""A collection as a browser fetches it: an index first, and then a small file for each target that a frame may show.

docs/reference/file-formats.md describes both. Only the browser's runtime reads them.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bytes, Longs, Singles
from recognizer.io.container import write_container
from recognizer.targets import modelfile
from recognizer.targets.codes import BITS, Bits, Codes, coded_pattern, joined
from recognizer.targets.model import Model

MAX_WHOLE_MODELS = 64  # That a browser holds. Targets without codes are among them: it fetches those at once.
_VERSION = 1
SCALE_STEPS = 8, 64  # A scale is stored in so many steps to an octave, and a scale of 1 as this number.


def write(
    path: Path, addresses: Sequence[str], codes: Codes, model_at: Callable[[int], Model], most_keypoints: int
) -> None:
    """Write the index, with an equal share of each target's keypoints, and the targets' files beside it."""
    share, listed, parts = min(most_keypoints / max(len(codes.bits), 1), 1), [], []
    for place, address in enumerate(addresses):
        model, own = model_at(place), codes.of_target(place)
        if len(own.bits):
            fields, arrays = modelfile.without_votes(model)
            write_container(path.parent / address, "appearance", _VERSION, fields, arrays | _packed_bits(own.bits))
            kept = _best(model.keypoints.rates, own.places[:, 2], share)
            own = Codes(np.array([0, len(kept)]), own.bits[kept], own.places[kept])
        else:
            modelfile.write(model, path.parent / address)
        listed.append([model.name, address, len(own.bits), model.shape is not None])
        parts.append(own)
    whole, pattern = joined(parts), coded_pattern()
    arrays = {"points": pattern.points, "pairs": pattern.pairs, **_packed_bits(whole.bits), **_packed(whole.places)}
    write_container(path, "codes", _VERSION, {"upright": False, "targets": listed}, arrays)


def _best(rates: Singles, scales: Singles, share: float) -> Longs:
    """Return that share of the keypoints, in their order: of each scale those that are best recognised."""
    levels, standing = np.round(2 * np.log2(scales / scales.max())), np.empty(len(rates))
    for level in np.unique(levels):
        own = np.flatnonzero(levels == level)
        standing[own[np.argsort(-rates[own], kind="stable")]] = np.arange(len(own)) / len(own)
    return np.sort(np.argsort(standing, kind="stable")[: max(int(share * len(rates)), 1)])


def _packed_bits(bits: Bits) -> dict[str, Bytes]:
    """A byte holds four tests: their sure answers, and above those which are sure. That deflates to four fifths."""
    answers, sure = np.split(bits.astype("<u8").view(np.uint8), 2, axis=1)
    answers = answers & sure
    fours = np.stack([answers & 15 | sure << 4, answers >> 4 | sure & 240], axis=2)
    return {"codes": fours.reshape(-1, BITS // 4).astype(np.uint8)}


def _packed(places: Singles) -> dict[str, NDArray[Any]]:
    """Six planes of bytes. Whole pixels are exact enough to tell which targets are worth fetching."""
    x, y = np.clip(np.round(places[:, :2]), 0, 0xFFFF).astype(np.int64).T
    scale = np.clip(np.round(SCALE_STEPS[0] * np.log2(places[:, 2])) + SCALE_STEPS[1], 0, 255)
    angle = np.round(places[:, 3] * 128 / math.pi) % 256
    return {"places": np.stack([x & 255, x >> 8, y & 255, y >> 8, scale, angle]).astype(np.uint8)}
