"""Asking the forest about a thing's pixels: a glance at a few of them, or a part for each."""

from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Longs, Singles
from recognizer.depth.anatomy import MIRRORED_PARTS
from recognizer.depth.cutout import PIXEL_M, Cutout, samples_both_ways
from recognizer.forest import OnlineForest

_GLANCE_EVERY = 11  # Pixels. That leaves about 5 cm between those asked, and a dozen of them on a head.
_GLANCE_PIXELS = 140, 900
_BACKGROUND_ODDS = 0.6  # Once a thing is known to be a person, less of it is background than in training.
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, slots=True, eq=False)
class Answers:
    """What the forest says of N evenly spread pixels."""

    points: Floats  # (N, 3)
    probabilities: Singles  # (N, parts)
    area_m2: float  # What each pixel stands for.

    def part(self, kept: Bools) -> "Answers":
        return Answers(self.points[kept], self.probabilities[kept], self.area_m2)


def glance(forest: OnlineForest, offsets: Singles, thing: Cutout) -> Answers:
    """Ask about enough pixels to tell whether a thing holds people, and where."""
    size = len(thing.sites)
    count = min(max(size // _GLANCE_EVERY, _GLANCE_PIXELS[0]), _GLANCE_PIXELS[1])
    steps = np.arange(count)
    asked = ((steps + steps * _GOLDEN % 1) * (size / count)).astype(np.int64)  # Even steps could line up in columns.
    plain, mirrored = _ask(forest, offsets, thing, asked, asked)
    return Answers(thing.points[asked], (plain + mirrored) / np.float32(2), PIXEL_M**2 * size / count)


def study(forest: OnlineForest, offsets: Singles, person: Cutout) -> tuple[Answers, Bytes, Singles]:
    """Return answers that are dense enough to place joints, and each pixel's part and its probability.

    Neighbours answer alike, so only one colour of a chessboard is asked: in even rows as it is, and in odd rows as a
    mirror shows it. Smoothing then makes each tree count as two.
    """
    rows, columns = ((person.sites - person.sites[0]) & 1).T
    plain, mirrored = np.flatnonzero(rows + columns == 0), np.flatnonzero(rows + columns == 2)
    asked = np.concatenate([plain, mirrored])
    probabilities = person.smoothed(asked, np.concatenate(_ask(forest, offsets, person, plain, mirrored)), asked)
    smooth = person.smoothed(asked, probabilities, np.arange(len(rows)))
    smooth[:, 0] *= _BACKGROUND_ODDS
    parts = smooth.argmax(axis=1)
    answers = Answers(person.points.take(asked, axis=0), probabilities, 2 * PIXEL_M**2)
    return answers, parts.astype(np.uint8), np.minimum(smooth[np.arange(len(parts)), parts], 1) * (parts > 0)


def _ask(
    forest: OnlineForest, offsets: Singles, thing: Cutout, plain: Longs, mirrored: Longs
) -> tuple[Singles, Singles]:
    probabilities = forest.probabilities(samples_both_ways(thing, plain, mirrored, offsets))
    return probabilities[: len(plain)], probabilities[len(plain) :].take(MIRRORED_PARTS, axis=1)
