"""Searching a frame for targets: corners, ferns, hypotheses and alignment, round after round until all are found."""

import itertools
from collections.abc import Iterable

import numpy as np

from recognizer.errors import InputError
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe, margin_for
from recognizer.features.looks import Look, Pyramid
from recognizer.targets.model import Model
from recognizer.tracking.align.alignment import Alignment, align
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.search.hypotheses import hypotheses
from recognizer.tracking.search.matching import Bank, banks_of
from recognizer.tracking.search.rounds import Round, plan_for
from recognizer.tracking.timing import Stopwatch

# By chance, four matches agree in most rounds, five in a few, and eight hardly ever. So this many alignments may
# have failed in a round before a hypothesis of each support is passed over. Stronger ones are always tried.
_FAILURES_ALLOWED = {4: 1, 5: 2, 6: 3, 7: 4}
_HYPOTHESES_PER_TARGET = 2

Found = dict[Reference, Alignment]


class Search:
    """Finds the targets that are not yet found. It keeps their matches, so it serves one thread at a time."""

    def __init__(self, models: Iterable[Model]) -> None:
        models = list(models) if isinstance(models, Iterable) else [models]
        if not all(isinstance(model, Model) for model in models):
            raise InputError("expected a list of models, as recognizer.train and recognizer.load return them")
        self.references = [Reference(model) for model in models]
        self._banks = banks_of(self.references)
        # With one target, the search is over once something is found.
        self._small_banks = banks_of(self.references, small_only=True) if len(models) > 1 else []
        self._upright = any(bank.pattern.upright for bank in self._banks)
        self._glances = itertools.count()

    def sweep(self, frame: Pyramid, found: Found, stopwatch: Stopwatch) -> None:
        """Add to `found` all that this frame shows. It searches hardest while nothing at all is found."""
        plan = plan_for(*frame.size, self._upright)
        self._run(frame, plan.cheap, found, stopwatch)
        for fine, small in zip(plan.fine, plan.small, strict=True):
            self._run(frame, small if found else fine, found, stopwatch)
        for round_ in plan.steep:
            if not found:
                self._run(frame, round_, found, stopwatch)

    def glance(self, frame: Pyramid, found: Found, stopwatch: Stopwatch) -> None:
        """Do a small part of a sweep, and another part at the next call."""
        for round_ in plan_for(*frame.size, self._upright).glance(next(self._glances)):
            self._run(frame, round_, found, stopwatch)

    def _run(self, frame: Pyramid, round_: Round, found: Found, stopwatch: Stopwatch) -> None:
        if len(found) == len(self.references):
            return
        banks = self._small_banks if round_.small_only else self._banks
        if round_.afresh:
            for bank in banks:
                bank.clear()
        for look in round_.looks:
            self._match(banks, frame, look, round_.corners_per_cell, stopwatch)
        candidates = [
            (hypothesis, reference)
            for bank in banks
            for reference, matches in zip(bank.references, bank.matches, strict=True)
            if reference not in found
            for hypothesis in hypotheses(matches, _HYPOTHESES_PER_TARGET)
        ]
        candidates.sort(key=lambda candidate: -candidate[0].support)
        stopwatch.lap("hypotheses")

        failures = 0
        for hypothesis, reference in candidates:
            if reference not in found and failures < _FAILURES_ALLOWED.get(hypothesis.support, len(candidates)):
                if (alignment := align(reference, frame, hypothesis.homography(reference.side))) is None:
                    failures += 1
                else:
                    found[reference] = alignment
        stopwatch.lap("alignment")

    def _match(
        self, banks: list[Bank], frame: Pyramid, look: Look, corners_per_cell: int, stopwatch: Stopwatch
    ) -> None:
        grey = look.render(frame)
        stopwatch.lap("looks")
        smoothed = frame.buffers.picture("smoothed", len(grey), grey.shape[1], np.uint16)
        for _, group in itertools.groupby(banks, lambda bank: bank.pattern.key):
            alike = list(group)
            pattern = alike[0].pattern
            smooth(grey, smoothed, box=pattern.upright)
            xy = find_corners(smoothed, margin_for(pattern), corners_per_cell)
            stopwatch.lap("corners")
            corners, frame_xy = describe(smoothed, xy, pattern), look.to_frame(xy, frame)
            stopwatch.lap("tests")
            for bank in alike:
                bank.add(corners, frame_xy, look.level_from_look * 2.0**look.level)
            stopwatch.lap("ferns")
