"""Which of two pictures a print shows. Each cell in which they differ has a vote."""

from typing import NamedTuple, cast

import numpy as np

from recognizer.arrays import Bools, Complexes, Floats
from recognizer.tracking.align.swatch import Likeness

_DIFFERENT_DETAIL = 0.4  # A mismatch between the two pictures. JPEG and resampling stay below it.
_CLEAR_LEAD = 0.4  # Of that mismatch: by how much less the print has to differ from the one than from the other.
_DIFFERENT_HUE = 0.3  # A distance of hues, which are logarithms of ratios. Printing changes a hue by less.
_SATURATIONS = 0.5, 1.4  # The least and the most that printing and a camera leave of a hue's strength.
_MAX_CAST = 0.6  # What a lamp may add to every hue. The cells that are grey in both pictures tell how much it does.
_GREY = 0.25  # A print whose hues spread less than this share of the pictures' is grey, or is seen in grey.
_MIN_EVIDENCE = 0.3  # Of the cells that differ. With fewer for it, they are hidden or show a third thing.
_MIN_LEAD = 2.5  # Times the rival's votes. A stranger's chance votes fall evenly.


class Votes(NamedTuple):
    """Of the cells in view in which two pictures differ: all, and how many show the one and the other."""

    differing: Bools
    own: int
    rival: int

    @property
    def reversed(self) -> "Votes":
        return Votes(self.differing, self.rival, self.own)

    @property
    def decided(self) -> bool:
        return self.own >= max(_MIN_EVIDENCE * np.count_nonzero(self.differing), _MIN_LEAD * self.rival)


def vote(own: Likeness, rival: Likeness) -> Votes:
    """Let each cell in which two pictures differ, in detail or in hue, say which of them is seen."""
    differing, for_own, for_rival = _by_detail(own, rival) | _by_hue(own, rival)
    return Votes(differing, int(np.sum(for_own & ~for_rival)), int(np.sum(for_rival & ~for_own)))


def _by_detail(own: Likeness, rival: Likeness) -> Bools:
    """Return three maps of cells: those that differ, those that show the one picture, and those that show the other."""
    between = Likeness(own.expected, rival.expected).mismatch
    differing = own.known & rival.known & (between > _DIFFERENT_DETAIL)
    lead = (rival.mismatch - own.mismatch) / np.maximum(between, _DIFFERENT_DETAIL)
    return differing & np.array([differing, own.alike & (lead > _CLEAR_LEAD), rival.alike & (lead < -_CLEAR_LEAD)])


def _by_hue(own: Likeness, rival: Likeness) -> Bools:
    known, hues, rival_hues, seen = own.known & rival.known, own.expected.hues, rival.expected.hues, own.seen.hues
    differing = known & (np.minimum(_hue_miss(hues, rival_hues), _hue_miss(rival_hues, hues)) > _DIFFERENT_HUE)
    if not differing.any() or seen[known].std() <= _GREY * min(hues[known].std(), rival_hues[known].std()):
        return np.zeros((3, *known.shape), bool)
    neutral = own.alike & rival.alike & (np.abs(hues) + np.abs(rival_hues) < _DIFFERENT_HUE)
    light = (seen - (hues + rival_hues) / 2)[neutral].sum() / (np.count_nonzero(neutral) + 1)
    seen = seen - light * _MAX_CAST / max(abs(light), _MAX_CAST)
    miss, rival_miss = _hue_miss(seen, hues), _hue_miss(seen, rival_hues)
    shown = own.alike & (_MIN_LEAD * miss < rival_miss), rival.alike & (_MIN_LEAD * rival_miss < miss)
    return differing & np.array([differing, *shown])


def _hue_miss(seen: Complexes, expected: Complexes) -> Floats:
    """Return how far hues are from those expected, which a print or a camera may show paler or stronger."""
    strength = ((seen * expected.conj()).real / (np.abs(expected) ** 2 + 1e-9)).clip(*_SATURATIONS)
    return cast(Floats, np.abs(seen - strength * expected))
