"""Searching a frame for targets: cheap looks first, and harder ones only while they are needed."""

import itertools
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from recognizer.errors import InputError
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe, margin_for
from recognizer.features.looks import Look, Pyramid
from recognizer.target.model import Model
from recognizer.tracking.alignment import Alignment, align
from recognizer.tracking.hypotheses import hypotheses
from recognizer.tracking.matching import banks_of
from recognizer.tracking.reference import Reference
from recognizer.tracking.timing import Stopwatch

E = lambda k, v: float(os.environ.get(k, v))
_MIN_LOOK_PIXELS = 64 * 48
_ATTEMPTS = int(E("ATT", 2))  # Alignments that may fail in each round.
_SURE_SUPPORT = 10  # Chance does not gather this many matches, so such a hypothesis is always tried.

Found = dict[Reference, Alignment]


@dataclass(frozen=True, slots=True)
class Round:
    """Looks whose matches are pooled before hypotheses are drawn."""

    looks: tuple[Look, ...]
    afresh: bool  # Whether the matches of the rounds before are forgotten.
    steep: bool


@lru_cache(maxsize=16)
def rounds_for(width: int, height: int) -> tuple[Round, ...]:
    """Return the rounds of a full search of a frame of this size, in the order in which they are tried."""

    def levels(low: float, high: float) -> list[int]:
        return [level for level in range(12) if low <= width * height / 4**level < high]

    coarse = levels(_MIN_LOOK_PIXELS, 100_000)
    rounds = [Round(tuple(Look(level) for level in coarse), afresh=True, steep=False)]
    rounds += [Round((Look(level),), afresh=False, steep=False) for level in reversed(levels(100_000, math.inf))]
    for squeeze, directions, per in eval(os.environ.get("RINGS", "((2.4, 5, 1), (5, 10, 2))")):
        for group in range(0, directions, per):
            looks = tuple(
                Look(level, squeeze, math.pi * d / directions)
                for d in range(group, group + per)
                for level in levels(squeeze * 12_000, 1_100_000)
            )
            rounds.append(Round(looks, afresh=True, steep=True))
    return tuple(rounds)


class Search:
    """Finds targets that are not yet found. It keeps buffers, so it serves one thread at a time."""

    def __init__(self, models: Iterable[Model]) -> None:
        models = [models] if isinstance(models, Model) else list(models)
        if not all(isinstance(model, Model) for model in models):
            raise InputError("expected a list of models, as recognizer.train and recognizer.load return them")
        self.references = [Reference(model) for model in models]
        self._banks = banks_of(self.references)
        self._smoothed = np.empty(0, np.uint16)
        self._glances = itertools.count()

    def sweep(self, frame: Pyramid, found: Found, stopwatch: Stopwatch) -> None:
        """Add to `found` all that this frame shows. The steep rounds run only while nothing at all is found."""
        for self.last_round, round_ in enumerate(rounds_for(*frame.size)):
            if len(found) == len(self.references) or (found and round_.steep):
                return
            self._run(frame, round_, found, stopwatch)

    def glance(self, frame: Pyramid, found: Found, stopwatch: Stopwatch) -> None:
        """Do a small part of a sweep. Any three glances in a row take all plain looks, and one steep round."""
        if len(found) == len(self.references):
            return
        rounds = rounds_for(*frame.size)
        plain = [look for round_ in rounds if not round_.steep for look in round_.looks]
        steep = [round_.looks for round_ in rounds if round_.steep] or [()]
        cycle, step = divmod(next(self._glances), 3)
        looks = ([look for look in plain if look.level > 0], [Look(0)], steep[cycle % len(steep)])[step]
        self._run(frame, Round(tuple(looks), afresh=True, steep=step == 2), found, stopwatch)

    def _run(self, frame: Pyramid, round_: Round, found: Found, stopwatch: Stopwatch) -> None:
        """Add to `found` what one round finds."""
        if round_.afresh:
            for bank in self._banks:
                bank.clear()
        for look in round_.looks:
            self._match(frame, look, stopwatch)
        candidates = [
            (hypothesis, reference)
            for bank in self._banks
            for index, reference in enumerate(bank.references)
            if reference not in found
            for hypothesis in hypotheses(bank.matches(index), _ATTEMPTS)
        ]
        candidates.sort(key=lambda candidate: -candidate[0].support)
        stopwatch.lap("hypotheses")
        failures = 0
        for hypothesis, reference in candidates:
            if reference in found or (failures >= _ATTEMPTS and hypothesis.support < _SURE_SUPPORT):
                continue
            alignment = align(reference, frame, hypothesis.homography(reference.side))
            if alignment is None:
                failures += 1
            else:
                found[reference] = alignment
        stopwatch.lap("alignment")

    def _match(self, frame: Pyramid, look: Look, stopwatch: Stopwatch) -> None:
        grey = look.render(frame)
        stopwatch.lap("looks")
        if len(self._smoothed) < grey.size:
            self._smoothed = np.empty(grey.size, np.uint16)
        key = None
        for bank in self._banks:
            if bank.pattern.key != key:  # Banks of one pattern follow each other, and share the corners.
                key = bank.pattern.key
                smoothed = smooth(grey, self._smoothed[: grey.size].reshape(grey.shape), box=bank.pattern.upright)
                xy = find_corners(smoothed, margin_for(bank.pattern))
                stopwatch.lap("corners")
                corners, frame_xy = describe(smoothed, xy, bank.pattern), look.to_frame(xy, frame)
                stopwatch.lap("tests")
            bank.add(corners, frame_xy, look.level_from_look * (1 << look.level))
            stopwatch.lap("ferns")
