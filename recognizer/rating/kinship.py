"""Which pictures look alike, and which the search could not tell apart: from each other, or from themselves turned."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

import cv2
import numpy as np

from recognizer.geometry.shapes import Cylinder
from recognizer.targets.codes import Codes, codes_of
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model
from recognizer.tracking.naming.comparison import compared
from recognizer.tracking.naming.instance import instance_at, unproject_mesh
from recognizer.tracking.naming.lookalikes import COMPARED_SIDE_PX
from recognizer.tracking.naming.rectified import Rectified
from recognizer.tracking.naming.votes import vote
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.shortlist import Shortlist, hypotheses_between
from recognizer.tracking.surfaces.surface import affine_warp
from recognizer.tracking.surfaces.warp import FLAT, Warp

_CANDIDATES = 6  # A picture is laid on no more than these, so the work grows in step with the number of targets.
_KEPT_REFERENCES = 64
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
        self._collection, self._shortlist, self._uncoded = (
            collection,
            Shortlist(collection.code_index),
            collection.uncoded,
        )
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
        """Solids are compared unrolled. The same picture on another kind of shape is told from it by that."""
        other, other_codes = self.reference(place), self.codes(place)
        starts = [reference.on_itself, reference.on_itself.turned(2)]
        if len(codes.bits) and len(other_codes.bits):
            for hypothesis in hypotheses_between(other_codes, codes):
                starts.insert(0, Warp(np.empty(FLAT)))
                affine_warp(hypothesis.affine, *other.size, starts[0].parameters)
        closest = max((_laid_on(reference, other, start) for start in starts), key=lambda kinship: kinship.value)
        of_a_kind = type(reference.model.shape) is type(other.model.shape)
        return Kinship.ALIKE if closest is Kinship.SAME and not of_a_kind else closest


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
    centre = (reference.size[0] - 1) / 2, (reference.size[1] - 1) / 2
    for degrees in _TURNS if model.shape is None else _TURNS[:1] if isinstance(model.shape, Cylinder) else ():
        turn = np.vstack([cv2.getRotationMatrix2D(centre, degrees, 1), (0, 0, 1)])
        if _laid_on(reference, reference, Warp.of(turn @ reference.on_itself.parameters.reshape(3, 3))) is Kinship.SAME:
            return degrees
    return None


def _laid_on(one: Reference, other: Reference, start: Warp) -> Kinship:
    """Align a picture with another from a rough warp, and count the cells in which they differ, as naming would."""
    if (found := instance_at(other, one.picture.pyramid, start)) is None:
        return Kinship.NONE
    warp, grid, other_grid = found.alignment.warp, one.grid(COMPARED_SIDE_PX), other.grid(COMPARED_SIDE_PX)
    mesh = one.on_itself.mesh(*grid[:2])
    unproject_mesh(warp.parameters, *other.size, mesh)
    own, laid, back = one.rectified(grid), other.under(mesh, grid), one.under(warp.mesh(*other_grid[:2]), other_grid)
    differing = vote(compared(own, own), compared(laid, own)).differing
    shared = min(_share_known(own, laid), _share_known(other.rectified(other_grid), back))
    return Kinship.SAME if differing < _MIN_DIFFERING and shared >= _SAME_PART else Kinship.ALIKE


def _share_known(picture: Rectified, laid: Rectified) -> float:
    """Return how much of a picture's detail another one lies on."""
    detail = picture.cells["known"] & picture.cells["detailed"]
    return float(np.sum(detail & laid.cells["known"]) / max(int(np.sum(detail)), 1))
