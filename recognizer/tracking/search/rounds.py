"""The plan of a search: which views are taken of a frame, in what order, and how often."""

import math
from functools import lru_cache
from typing import NamedTuple

from recognizer.features.views import FrameView

# Levels, by their pixels. A smaller one than the first has no room for patches. Those below the second cost so little
# that they are searched in every frame. Those above the third keep fewer corners, and are never squeezed.
LEVEL_PIXELS = 64 * 48, 100_000, 600_000
CORNERS_PER_CELL = 7, 5, 3  # In those three ranges,
STEEP_CORNERS_PER_CELL = 4, 6  # and in a squeezed view of the frame itself, or of a level with fewer cells on a print.
# Training covers tilts that shorten a target up to about 3 times. Six views that each undo a shortening by 4.3
# leave no tilt up to 6 times (80 degrees) further than that from one of them.
SQUEEZE, DIRECTIONS = 4.3, 6
# A solid's faces are small, and mostly tilted, so that they give few matches. These views give each a few more chances.
OBLIQUE = 1.8
SMALL_SIDE = 100  # Pixels. Keypoints that were learned with the target smaller than this are its coarse ones.
SEEDS = 20, 16, 8  # Lone matches that are grown in a coarse, a fine and a steep round. Several targets get fewer each.
NARROW = 160  # Pixels. A steep view that is narrower has room for a small target only.

# A pace says every how many frames the coarse, the fine and the steep rounds each get their turn.
Pace = tuple[int, int, int]
WHOLE = 1, 1, 1
WAITING = 1, 2, 4  # While a tracker sees nothing.
FOLLOWING = 3, 3, 3 * DIRECTIONS  # Beside the prints that it follows.


class Round(NamedTuple):
    """Views whose corners join the pool before hypotheses are drawn. A steep round empties the pool first."""

    views: tuple[FrameView, ...]
    tier: int  # 0 for coarse, 1 for fine, and 2 for steep.
    phase: int  # The frame in which its turn comes first.
    seeds: int  # The lone matches that are grown.
    # Whether only each target's coarse keypoints vote, which takes a third of the time. They are the ones that find a
    # target which is small in the view.
    coarse_keypoints: bool = False

    def is_due(self, pace: Pace, frame: int) -> bool:
        return (frame - self.phase) % pace[self.tier] == 0


@lru_cache(maxsize=16)
def plan_for(width: int, height: int, upright: bool, solids: bool) -> tuple[Round, ...]:
    """Return the rounds for frames of this size. Upright ferns know one large scale only, and need an enlarged view."""
    least, cheap, large = LEVEL_PIXELS
    pixels = {
        level: width * height / 4**level
        for level in range(11, -2 if upright and width * height < 2 * large else -1, -1)
    }
    views = [
        FrameView(level, CORNERS_PER_CELL[(size >= cheap) + (size >= large)])
        for level, size in pixels.items()
        if size >= least
    ]
    coarse = tuple(view for view in views if pixels[view.level] < cheap)
    level = min(level for level, size in pixels.items() if level >= 0 and size < large)
    narrow = max(width, height) / 2**level / SQUEEZE < NARROW
    steep = [
        FrameView(
            level,
            CORNERS_PER_CELL[0] if squeeze == OBLIQUE else STEEP_CORNERS_PER_CELL[level > 0],
            squeeze,
            math.pi * i / DIRECTIONS,
        )
        for squeeze in ((OBLIQUE, SQUEEZE) if solids else (SQUEEZE,))
        for i in range(DIRECTIONS)
    ]
    return (
        Round(coarse[-1:], 0, 0, 0, coarse_keypoints=True),
        Round(coarse[:-1], 0, 0, SEEDS[0]),
        *(Round((view,), 1, 1, SEEDS[1]) for view in views[len(coarse) :]),
        *(
            Round((view,), 2, 2 + 3 * i + i // DIRECTIONS, SEEDS[2], narrow and view.squeeze == SQUEEZE)
            for i, view in enumerate(steep)
        ),
    )
