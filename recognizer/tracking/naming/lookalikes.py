"""Look-alikes: targets that agree in much when one is laid on the other."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from recognizer.tracking.naming.comparison import compared
from recognizer.tracking.naming.votes import vote
from recognizer.tracking.reference import Reference

SAME_SHAPE = 1.06  # A ratio of aspects. Pictures that are cut more differently meet as rivals in a frame instead.
COMPARED_SIDE_PX = 128  # Pictures are compared in the detail that a webcam sees of a print at arm's length.
SHARED = 0.15, 0.5  # Of the cells with detail, as a trading card's frame; or of all cells, as a playing card's white.
KEPT_FAMILIES = 128  # Of the targets last seen. They keep their members unpacked.


class Lookalike(NamedTuple):
    reference: Reference
    quarters: int  # 0 as it is, or 2 upside down.
    fit: float = 0.0  # The share of their detail that the two have in common.
    differing: int = 0  # Of two solids, the cells in which they differ, all the way round.


class Families:
    """Who looks like whom among `count` targets. Each is compared with those `resembling` it when it is first seen."""

    def __init__(self, resembling: Callable[[Reference], Iterable[Reference]], count: int) -> None:
        self._resembling, self.count = resembling, count
        self.of = lru_cache(KEPT_FAMILIES)(self._of)

    def _of(self, reference: Reference) -> list[Lookalike]:
        """Return a target's look-alikes. A symmetrical one is among its own."""
        laid = (
            (other, quarters)
            for other in self._resembling(reference)
            for quarters in (0, 2)[: 1 if reference.model.layout else 2]
        )
        return [alike for way in laid if way != (reference, 0) and (alike := _as_lookalike(reference, *way))]

    def has_others(self, reference: Reference) -> bool:
        """Return whether a target looks like any but itself."""
        return self.count > 1 and any(alike.reference is not reference for alike in self.of(reference))

    def related(self, one: Reference, other: Reference) -> bool:
        return one is other or any(alike.reference is other for alike in self.of(one))


def _as_lookalike(reference: Reference, other: Reference, quarters: int) -> Lookalike | None:
    (width, height), (other_width, other_height) = reference.size, other.size
    if bool(reference.model.layout) != bool(other.model.layout):
        return None
    if not 1 / SAME_SHAPE < width * other_height / (height * other_width) < SAME_SHAPE:
        return None
    grid = reference.grid(COMPARED_SIDE_PX)
    comparison = compared(reference.rectified(grid), other.rectified(grid, quarters))
    alike = comparison.fit >= SHARED[0] or comparison.overlap >= SHARED[1]
    if not (alike and reference.model.layout):
        return Lookalike(other, quarters, comparison.fit) if alike else None
    votes = vote(compared(comparison.seen, comparison.seen), comparison)
    return Lookalike(other, quarters, comparison.fit, votes.differing)
