"""Which pictures look alike, and which the search could not tell apart: from each other, or from themselves turned."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

import cv2
import numpy as np

from recognizer.arrays import Floats
from recognizer.features.looks import Pyramid
from recognizer.targets.codes import Codes, codes_of
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model
from recognizer.tracking.align.alignment import Start, align
from recognizer.tracking.align.reference import HALF_TURN, Reference
from recognizer.tracking.align.swatch import Likeness, Swatch, grid_for
from recognizer.tracking.align.votes import vote
from recognizer.tracking.search.hypotheses import hypotheses
from recognizer.tracking.search.shortlist import Shortlist, matches_between

_CANDIDATES = 6  # A picture is laid on no more than these, so the work grows in step with the number of targets.
_KEPT_REFERENCES = 64
_SIDE_PX = 128  # Pictures are compared in the detail that a webcam sees of a print at arm's length.
_MIN_DIFFERING = 3  # Cells, of 256. Glare or a fingertip hides fewer.
_SAME_PART = 0.8  # Of the detail. A smaller cut of a picture is told from the whole by what lies around it.
_TURNS = (180, 120, 72)  # Degrees. Every symmetry of up to six folds includes one of these.


class Kinship(Enum):
    NONE = auto()
    ALIKE = auto()  # They share a part or a layout, and are told apart by the rest.
    SAME = auto()


class Relatives:
    """Compares pictures with those of a collection that its index finds like them."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._shortlist, self._uncoded = collection, Shortlist(collection), collection.uncoded
        self.reference = lru_cache(_KEPT_REFERENCES)(lambda place: Reference(collection.appearance(place)))

    def codes(self, place: int) -> Codes:
        return self._collection.code_index.codes.of_target(place)

    def candidates(self, codes: Codes) -> list[int]:
        """Return the places of the targets to compare with, which may include the picture's own.

        The index knows nothing of targets without codes, so these are compared only where there are few.
        """
        blind = self._uncoded if len(codes.bits) else range(len(self._collection))
        return [*self._shortlist.sharing(codes, _CANDIDATES + 1), *(blind if len(blind) <= _CANDIDATES + 1 else ())]

    def kinship(self, reference: Reference, codes: Codes, place: int) -> Kinship:
        other, other_codes = self.reference(place), self.codes(place)
        starts = [reference.from_square @ turn @ other.to_square for turn in (np.eye(3), HALF_TURN)]
        if len(codes.bits) and len(other_codes.bits):
            matched = hypotheses(matches_between(other_codes, codes), 1)
            starts[:0] = [hypothesis.affine for hypothesis in matched]
        return max((_laid_on(reference, other, start) for start in starts), key=lambda kinship: kinship.value)


def duplicates_of(model: Model, others: Collection) -> Iterator[str]:
    """Yield the names of the other targets that show the same picture."""
    if not others:  # Or a first run would compile the index's kernels for nothing.
        return
    relatives, reference, codes = Relatives(others), Reference(model), codes_of(model)
    for place in relatives.candidates(codes):
        itself = others.names[place] == model.name and relatives.reference(place).model.jpeg == model.jpeg
        if not itself and relatives.kinship(reference, codes, place) is Kinship.SAME:
            yield others.names[place]


def symmetry_of(model: Model) -> int | None:
    """Return an angle in degrees by which the picture can be turned without a visible change, if there is one."""
    reference = Reference(model)
    centre = tuple(reference.corners.mean(axis=0))
    for degrees in _TURNS:
        turn = np.vstack([cv2.getRotationMatrix2D(centre, degrees, 1), (0, 0, 1)])
        if _laid_on(reference, reference, turn) is Kinship.SAME:
            return degrees
    return None


def _laid_on(one: Reference, other: Reference, one_from_other: Floats) -> Kinship:
    """Align two pictures from a rough map, and count the cells in which they differ, as naming would."""
    alignment = align(other, Pyramid(one.levels[0]), one_from_other, Start.EXPECTED)
    if alignment is None:
        return Kinship.NONE
    grid, other_from_one = grid_for(one.size, _SIDE_PX), np.linalg.inv(alignment.frame_from_reference)
    own, laid = one.swatch(grid), other.swatch_at(other_from_one @ one.from_square, grid)
    differing = vote(Likeness(own, own), Likeness(laid, own)).differing
    back = one.swatch_at(
        alignment.frame_from_reference @ other.from_square, other_grid := grid_for(other.size, _SIDE_PX)
    )
    shared = min(_share_known(own, laid), _share_known(other.swatch(other_grid), back))
    return Kinship.SAME if differing.sum() < _MIN_DIFFERING and shared >= _SAME_PART else Kinship.ALIKE


def _share_known(picture: Swatch, laid: Swatch) -> float:
    """Return how much of a picture's detail another one lies on."""
    detail = picture.known & picture.detailed
    return float(np.sum(detail & laid.known) / max(int(np.sum(detail)), 1))
