"""The places of one frame: which prints are known to be there, and which pixels they have explained."""

from collections import Counter
from collections.abc import Callable, Hashable
from itertools import groupby, islice, permutations
from numbers import Integral
from typing import cast

import numpy as np

from recognizer.arrays import Bools, Floats
from recognizer.errors import InputError
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import Described, describe, margin_for
from recognizer.features.looks import Look, Pyramid
from recognizer.features.pattern import Pattern
from recognizer.geometry.homography import transform
from recognizer.tracking.align.alignment import Start, align
from recognizer.tracking.align.naming import named, prevails
from recognizer.tracking.align.place import Place
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.search.catalogue import Catalogue
from recognizer.tracking.search.hypotheses import Hypothesis
from recognizer.tracking.timing import Stopwatch

MAX_COPIES = 1000  # More prints than a frame has room for.
_SURE_FIT = 0.7  # A place that fits worse may be a row of pips aligned one step off, and must not hide the true one.
_CONTESTED = 0.5  # Of a place's patches. A print that merely lies on another has none on the other's claim.
_SAME_SPOT = 0.1  # Of a print's side: nearer than the steps of a repeated motif, and further than a hypothesis errs.


class Scene:
    """Places enter through `admit`, which names them and settles their conflicts."""

    def __init__(self, frame: Pyramid, catalogue: Catalogue, copies: int) -> None:
        self.frame, self._catalogue, self._copies = frame, catalogue, copies
        self.places: list[Place] = []
        self.suspects: set[Place] = set()  # Tracked places that may have been swapped for a look-alike.
        self.refused: list[Place] = []  # Strangers, and places that lost their pixels to a rival.
        self.has_lead = False  # Whether many matches have agreed on a print that did not align: it may be half hidden.
        self._strangers: list[Place] = []
        # Targets that are not kin, but have met on one print: the map to the first one's picture from the second's.
        self._rivalries: dict[tuple[Reference, Reference], Floats] = {}
        self._challenged: set[tuple[Place, Reference]] = set()
        self._corners: dict[Hashable, tuple[Described, Floats]] = {}

    @property
    def complete(self) -> bool:
        """Whether every target has all the prints that may be reported."""
        if len(self.places) < self._copies * len(self._catalogue):
            return False
        if len(self.places) == 1:
            return True
        counts = Counter(place.reference for place in self.places)
        return len(counts) == len(self._catalogue) and min(counts.values(), default=self._copies) >= self._copies

    @property
    def sure(self) -> list[Place]:
        return [place for place in self.places if place not in self.suspects and place.likeness.fit >= _SURE_FIT]

    @property
    def explaining(self) -> list[Place]:
        """The places whose corners need no further look. A stranger's would draw away its kin's matches."""
        return [*self.sure, *(place for place in self._strangers if place.likeness.fit >= _SURE_FIT)]

    def wants(self, reference: Reference) -> bool:
        return sum(place.reference is reference for place in self.sure) < self._copies

    def claims(self, frame_xy: Floats) -> Bools:
        """Return which of (N, 2) points are explained."""
        claimed = np.zeros(len(frame_xy), bool)
        for place in self.explaining:
            claimed |= place.claims(frame_xy)
        return cast(Bools, claimed)

    def corners(self, look: Look, per_cell: int, pattern: Pattern, stopwatch: Stopwatch) -> tuple[Described, Floats]:
        """Return a look's corners that are not explained, and where they lie in the frame."""
        key = look, per_cell, pattern.key, *self.explaining
        if key not in self._corners:
            grey = look.render(self.frame)
            stopwatch.lap("looks")
            smoothed = self.frame.buffers.picture("smoothed", len(grey), grey.shape[1], np.uint16)
            smooth(grey, smoothed, box=pattern.upright)
            xy = find_corners(smoothed, margin_for(pattern), per_cell)
            frame_xy = look.to_frame(xy, self.frame)
            if self.explaining:
                free = ~self.claims(frame_xy)
                xy, frame_xy = xy[free], frame_xy[free]
            stopwatch.lap("corners")
            self._corners[key] = describe(smoothed, xy, pattern), frame_xy
            stopwatch.lap("tests")
        return self._corners[key]

    def has_seen(self, reference: Reference, hypothesis: Hypothesis) -> bool:
        """Return whether a hypothesis would lead to a place at which its target has been considered already."""
        if not self.places and not self.refused:
            return False
        reference_xy = hypothesis.box.reshape(2, 2)
        square_xy, frame_xy = transform(reference.to_square, reference_xy), transform(hypothesis.affine, reference_xy)
        for place in (*self.places, *self.refused):
            for turned in (False, True):
                miss = np.abs(transform(place.from_square, 1 - square_xy if turned else square_xy) - frame_xy).max()
                if miss < _SAME_SPOT * place.extent.side:
                    family = self._catalogue.families.kin_of(place.reference)
                    if (reference, turned) in ((place.reference, False), *(kin[:2] for kin in family)):
                        return True
        return False

    def admit(self, aligned: Place, *, tracked: bool = False, trusted: bool = False) -> Place | None:
        """Add a place under its right name, and return it; or None if it has no name, or loses its pixels.

        A `trusted` place keeps its name unchecked, unless its target has kin.
        """
        families = self._catalogue.families
        unchecked = trusted and not families.has_kin(aligned.reference)
        place = aligned if unchecked else named(aligned, families, tracked=tracked)
        if place is None:
            self.refused.append(aligned)
            self._strangers.append(aligned)
            return None
        rivals = [other for other in self.places if _conflict(place, other)]
        for rival in rivals:
            self._note_rivalry(place, rival)
        if any(prevails(rival, place) for rival in rivals):
            self.refused.append(place)
            return None
        self.refused += rivals
        self.places = [*(other for other in self.places if other not in rivals), place]
        return place

    def challenge(self) -> None:
        """Try each target's rivals on its other prints too, where their own hypotheses may never lead."""
        for (target, rival), target_from_rival in list(self._rivalries.items()):
            for place in self.places:
                if place.reference is target and (place, rival) not in self._challenged:
                    self._challenged.add((place, rival))
                    start = place.alignment.frame_from_reference @ target_from_rival
                    if alignment := align(rival, self.frame, start, Start.EXPECTED):
                        self.admit(Place(rival, alignment, self.frame))

    def reported(self, rank: Callable[[Place], tuple[float, ...]]) -> list[Place]:
        """Return each target's first few places by `rank`, in the order of the targets."""
        if len(self.places) < 2:
            return self.places
        ordered = sorted(self.places, key=lambda place: (self._catalogue.position(place.reference), rank(place)))
        return [
            place for _, same in groupby(ordered, lambda place: place.reference) for place in islice(same, self._copies)
        ]

    def _note_rivalry(self, *places: Place) -> None:
        for one, other in permutations(places):
            if not self._catalogue.families.related(one.reference, other.reference):
                maps = one.alignment.frame_from_reference, other.alignment.frame_from_reference
                self._rivalries[one.reference, other.reference] = cast(Floats, np.linalg.solve(*maps))
                self._challenged.add((one, other.reference))


def checked_copies(copies: int) -> int:
    if not isinstance(copies, Integral) or not 1 <= copies <= MAX_COPIES:
        raise InputError(f"copies must be a whole number from 1 to {MAX_COPIES:,}, got {copies!r}")
    return int(copies)


def _conflict(one: Place, other: Place) -> bool:
    """Two places conflict only where both claim the same pixels."""
    pairs = (one, other), (other, one)
    return one.overlaps(other) and any(a.claims(b.alignment.frame_xy).mean() > _CONTESTED for a, b in pairs)
