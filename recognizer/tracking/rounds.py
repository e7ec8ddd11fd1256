"""The plan of a search: which looks are taken at a frame, in what order, and how hard each is worked."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

from recognizer.features.looks import Look

_MIN_PIXELS = 64 * 48  # A smaller level has no room for patches.
_CHEAP_PIXELS = 100_000  # Levels below this size cost so little that they are searched together, and first.
_STEEP_PIXELS = 600_000  # Steep looks are taken at the finest level below this size.
# Training covers tilts that shorten a target up to about 3 times. Six looks that each undo a shortening by 4.3
# leave no view up to 6 times (80 degrees) further than that from one of them.
_SQUEEZE = 4.3
_DIRECTIONS = 6


@dataclass(frozen=True, slots=True)
class Round:
    """Looks whose matches are pooled before hypotheses are drawn."""

    looks: tuple[Look, ...]
    corners_per_cell: int
    afresh: bool = True  # Whether the matches of the rounds before are forgotten.

    def eased(self) -> "Round":
        """Return this round with a little over half of the corners."""
        return replace(self, corners_per_cell=self.corners_per_cell // 2 + 1)


@dataclass(frozen=True, slots=True)
class Plan:
    plain: tuple[Round, ...]  # From coarse to fine.
    steep: tuple[Round, ...]

    def glance(self, count: int) -> Round:
        """Return the `count`-th of a series of single rounds. Any three in a row take every plain look."""
        cycle, step = divmod(count, 3)
        if step == 2:
            return self.steep[cycle % len(self.steep)]
        looks = tuple(look for round_ in self.plain for look in round_.looks if (look.level == 0) == (step == 1))
        return Round(looks, self.plain[-1].corners_per_cell)


@lru_cache(maxsize=16)
def plan_for(width: int, height: int, upright: bool) -> Plan:
    """Return the plan for frames of this size. Upright ferns know one large scale only, and need an enlarged look."""

    def levels(low: float, high: float) -> list[int]:
        return [level for level in range(12) if low <= width * height / 4**level < high]

    cheap = Round(tuple(Look(level) for level in levels(_MIN_PIXELS, _CHEAP_PIXELS)), 8)
    # A large frame is mostly background at its finest levels, and keeps fewer corners there.
    fine = [
        Round((Look(level),), 5 if level in levels(0, _STEEP_PIXELS) else 3, afresh=False)
        for level in levels(_CHEAP_PIXELS, math.inf)
    ]
    if upright and width * height < 2 * _STEEP_PIXELS:
        fine.insert(0, Round((Look(-1),), 3))
    level = levels(0, _STEEP_PIXELS)[0]
    steep = [Round((Look(level, _SQUEEZE, math.pi * step / _DIRECTIONS),), 4) for step in range(_DIRECTIONS)]
    return Plan((cheap, *reversed(fine)), tuple(steep))
