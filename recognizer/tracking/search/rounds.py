"""The plan of a search: which looks are taken at a frame, in what order, and how hard each is worked."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

from recognizer.features.looks import Look

_MIN_PIXELS = 64 * 48  # A smaller level has no room for patches.
_CHEAP_PIXELS = 100_000  # Levels below this size cost so little that they are searched together, and first.
_LARGE_PIXELS = 600_000  # Levels above this size keep fewer corners, and steep looks are not taken at them.
# Training covers tilts that shorten a target up to about 3 times. Six looks that each undo a shortening by 4.3
# leave no view up to 6 times (80 degrees) further than that from one of them.
_SQUEEZE = 4.3
_DIRECTIONS = 6
_NARROW = 160  # Pixels. A steep look that is narrower has room for a small target only.


@dataclass(frozen=True, slots=True)
class Round:
    """Looks whose matches are pooled before hypotheses are drawn."""

    looks: tuple[Look, ...]
    corners_per_cell: int
    afresh: bool = True  # Whether the matches of the rounds before are forgotten.
    # Whether only each target's coarse keypoints vote, which takes a third of the time. They are the ones that find a
    # target which is small in the look, and a larger one has had its chance in a coarser look.
    small_only: bool = False
    hasty: bool = False  # Whether only a strong hypothesis is tried, since a round with more matches will follow.


@dataclass(frozen=True)
class Plan:
    cheap: Round
    fine: tuple[Round, ...]  # From coarse to fine.
    small: tuple[Round, ...]  # What each of those becomes, once something is found.
    steep: tuple[Round, ...]

    @cached_property
    def for_one(self) -> tuple[Round, ...]:
        """The rounds of a search that ends at its first place. The first of them mostly ends it."""
        hasty = Round(self.cheap.looks[-1:], self.cheap.corners_per_cell, small_only=True, hasty=True)
        return hasty, self.cheap, *self.fine, *self.steep

    def share(self, count: int) -> tuple[Round, ...]:
        """Return the `count`-th of a series of shares of all but the cheap round. Any four in a row hold them all."""
        return (self.fine, self.steep[::2], self.fine, self.steep[1::2])[count % 4]

    def glance(self, count: int, *, sparing: bool = False) -> tuple[Round, ...]:
        """Return the `count`-th of a series of small parts. Any three in a row look at every level, or any five."""
        cycle, step = divmod(count, 5 if sparing else 3)
        coarse, finest, steep = (self.cheap, *self.small[:-1]), self.small[-1:], (self.steep[cycle % len(self.steep)],)
        return ((coarse, (), finest, (), steep) if sparing else (coarse, finest, steep))[step]


@lru_cache(maxsize=16)
def plan_for(width: int, height: int, upright: bool) -> Plan:
    """Return the plan for frames of this size. Upright ferns know one large scale only, and need an enlarged look."""
    pixels = {level: width * height / 4**level for level in range(11, -1, -1)}
    if upright and width * height < 2 * _LARGE_PIXELS:
        pixels[-1] = 4 * width * height
    cheap = tuple(Look(level) for level, size in pixels.items() if _MIN_PIXELS <= size < _CHEAP_PIXELS)
    fine = {Look(level): 5 if size < _LARGE_PIXELS else 3 for level, size in pixels.items() if size >= _CHEAP_PIXELS}
    steep = min(level for level, size in pixels.items() if level >= 0 and size < _LARGE_PIXELS)
    narrow = max(width, height) / 2**steep / _SQUEEZE < _NARROW
    per_cell = 6 if steep else 4  # A reduced level has fewer cells on the same target.
    return Plan(
        cheap=Round(cheap, 7),
        fine=tuple(Round((look,), count, afresh=False) for look, count in fine.items()),
        small=tuple(Round((look,), min(count, 4), small_only=True) for look, count in fine.items()),
        steep=tuple(
            Round((Look(steep, _SQUEEZE, math.pi * step / _DIRECTIONS),), per_cell, small_only=narrow)
            for step in range(_DIRECTIONS)
        ),
    )
