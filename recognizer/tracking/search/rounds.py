"""The plan of a search: which views are taken of a frame, in what order, and how often."""

import math
from functools import lru_cache
from typing import NamedTuple

from recognizer.features.views import FrameView

# Levels, by their pixels. A smaller one than the first has no room for patches. Those below the second cost so little
# that they are searched in every frame. Those above the third keep fewer corners, and are never squeezed.
LEVEL_PIXELS = 64 * 48, 100_000, 600_000
CORNERS_PER_CELL = 7, 5, 3  # In those three ranges. A squeezed view keeps as many as a coarse level.
# Training covers tilts that shorten a target up to about 2.5 times. Six views that each undo a shortening by 4 leave
# no tilt up to 80 degrees much further than that from one of them. A solid's faces are small and mostly tilted, so that
# they give few matches, and six milder views give each of those more chances.
SQUEEZES, DIRECTIONS = (4.0, 1.8), 6
SEEDS = 20, 12, 7  # Lone matches that are grown: in the coarse views, a fine one, and each squeezed one.
SMALL_SIDE = 100  # Pixels. Keypoints that were learned with the target smaller than this are its coarse ones.
NARROW = 180  # Pixels. A squeezed view that is narrower has room for a small target only.

# A pace says every how many frames a coarse, a fine and a squeezed view each get their turn.
Pace = tuple[int, int, int]
WHOLE = 1, 1, 1
WAITING = 1, 2, 4  # While a tracker sees nothing.
FOLLOWING = 3, 3, 3 * DIRECTIONS  # Beside the prints that it follows.


class Round(NamedTuple):
    """Views whose corners join the pool before hypotheses are drawn. Squeezed views empty the pool first."""

    views: tuple[FrameView, ...]
    tier: int  # 0 for coarse, 1 for fine, and 2 for squeezed.
    seeds: int
    # Whether only each target's coarse keypoints vote, which takes a third of the time. They are the ones that find a
    # target which is small in the view.
    coarse_keypoints: bool = False


@lru_cache(maxsize=256)
def plan_for(
    width: int, height: int, upright: bool, solids: bool, pace: Pace = WHOLE, frame: int = 0
) -> tuple[Round, ...]:
    """Return the rounds that are due in a frame. Upright ferns know one large scale only, and need an enlarged view."""
    least, cheap, large = LEVEL_PIXELS
    finest = -1 if upright and width * height < 2 * large else 0
    pixels = {level: width * height / 4**level for level in range(11, finest - 1, -1)}
    levels = [
        FrameView(level, CORNERS_PER_CELL[(size >= cheap) + (size >= large)])
        for level, size in pixels.items()
        if size >= least
    ]
    coarse = tuple(view for view in levels if pixels[view.level] < cheap)
    level = min(level for level, size in pixels.items() if level >= 0 and size < large)
    due = [math.pi * i / DIRECTIONS for i in range(DIRECTIONS) if (frame - 2 - 3 * i) % pace[2] == 0]
    steep, oblique = (tuple(FrameView(level, CORNERS_PER_CELL[0], squeeze, way) for way in due) for squeeze in SQUEEZES)
    narrow = max(width, height) / 2**level / SQUEEZES[0] < NARROW
    rounds = (
        Round(coarse[-1:], 0, 0, coarse_keypoints=True),
        Round(coarse[:-1], 0, SEEDS[0]),
        *(Round((view,), 1, SEEDS[1]) for view in levels[len(coarse) :]),
        *(Round((view,), 2, SEEDS[2]) for view in oblique if solids),
        Round(steep, 2, SEEDS[2] * len(steep), narrow),
    )
    return tuple(
        each for each in rounds if (each.views if each.tier == 2 else (frame - each.tier) % pace[each.tier] == 0)
    )
