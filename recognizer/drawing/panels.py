"""The parts of a sighting that each take one picture: a sheet, a label, or the printed faces of a box."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Floats
from recognizer.geometry.solids import FACES
from recognizer.geometry.spline import KNOTS
from recognizer.tracking.placement import Placement
from recognizer.tracking.surfaces.outline import face_warp
from recognizer.tracking.surfaces.posed import SOLID
from recognizer.tracking.surfaces.warp import FLAT, Warp

_Level = TypeVar("_Level", np.uint8, np.float32)

_SHEET_QUADS, _MAX_SHEET_QUADS = 32, 128  # Along a side of a print, and of a span that is several times as large.
_GRAZING = 3.0  # A shortening of about 70 degrees.
_LABEL_QUADS = 16, 128  # Rows and columns. The quad that is squeezed to end at the horizon is under a pixel wide.


class Span(NamedTuple):
    """A rectangle on a panel or beyond it, in shares of the panel's width and height."""

    centre: Floats = np.full(2, 0.5)
    size: Floats = np.ones(2)


class Panel(NamedTuple):
    """A mesh has two ends, which must not be seen to meet. So a label that goes all the way round is cut open at the
    back: at its seam or, while that faces the camera, at its middle. What is laid on it is then `swapped` to match.
    """

    placement: Placement
    size: tuple[float, float]  # Its proportions, unrolled.
    face: str | None = None
    is_printed: bool = True

    @property
    def turn(self) -> float:
        """How many times its width the way round is. Only a label has one."""
        warp = self.placement.warp
        return math.tau / float(warp.parameters[SOLID + 3]) if warp.is_posed else math.inf

    @property
    def is_closed(self) -> bool:
        return self.turn == 1

    @property
    def is_swapped(self) -> bool:
        return self.is_closed and self.faces_away(0.5)

    @property
    def is_grazing(self) -> bool:
        """Whether it is a box's face that is seen from far to one side."""
        if self.face is None:
            return False
        homography = self.placement.warp.parameters.reshape(3, 3)
        x, y, depth = homography @ (0.5, 0.5, 1)
        (a, b), (c, d) = (homography[:2, :2] * depth - np.outer((x, y), homography[2, :2])) / self.size
        return bool(a * a + b * b + c * c + d * d > (_GRAZING + 1 / _GRAZING) * abs(a * d - b * c))

    @property
    def waviness(self) -> float:
        """The root mean square of a bend's second differences from knot to knot, as a share of the print; or 0."""
        if not self.placement.warp.is_bent:
            return 0.0
        knots = self.placement.warp.parameters[FLAT:-1].reshape(KNOTS, KNOTS, 2)
        return math.sqrt(np.mean([np.mean(np.diff(knots, 2, axis) ** 2) for axis in (0, 1)]))

    @property
    def span(self) -> Span:
        """Where its own mesh lies."""
        return Span(np.array([1.0, 0.5])) if self.is_swapped else Span()

    def faces_away(self, u: float) -> bool:
        """Return whether a place across a label is on its far side."""
        pose = self._section(Span(np.array([u, 0.5]))).parameters[:12].reshape(3, 4)
        return bool(pose[:, 2] @ pose[:, 3] < 0)

    def mesh(self, span: Span | None = None, swell: float = 0.0) -> Floats:
        """Return a lattice of positions in the frame, evenly spaced over a span or the panel. NaN is not seen.

        A label reaches past its horizon by `swell`, a share of its height. All that is drawn on a print is placed by
        this alone.
        """
        span, warp = span or self.span, self.placement.warp
        if not warp.is_posed:
            quads = (_SHEET_QUADS * np.rint(span.size)).clip(_SHEET_QUADS, _MAX_SHEET_QUADS).astype(int)
            return self.placement.lens(warp.project(span.centre + _lattice(*quads.tolist()) * span.size))
        section = self._section(span)
        section.parameters[SOLID : SOLID + 2] += swell * self.size[1]
        return self.placement.lens(section.mesh(*_LABEL_QUADS))

    def _section(self, span: Span) -> Warp:
        """Return the warp of a label that is just a span of this one, on the same cone."""
        parameters = self.placement.warp.parameters.copy()
        pose, (top, bottom, height, wrap) = parameters[:12].reshape(3, 4), parameters[SOLID:].tolist()
        (u, v), (wide, high) = span.centre.tolist(), span.size.tolist()
        pose[:, 3] += pose[:, 1] * (v - 0.5) * height
        sine, cosine = math.sin((u - 0.5) * wrap), math.cos((u - 0.5) * wrap)
        pose[:, :3] = pose[:, :3] @ np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]])
        radii = top + (bottom - top) * np.array([v - high / 2, v + high / 2])
        parameters[SOLID:] = *radii, high * height, wide * wrap
        return Warp(parameters)


def panels_of(placement: Placement, size: tuple[float, float], faces: Iterable[str] = ()) -> list[Panel]:
    """Return those that face the camera, the one that shows most last. A box has its printed faces, and `faces`."""
    if (layout := placement.layout) is None:
        return [Panel(placement, size)]
    if not layout.faces:
        return [Panel(placement, (size[0], size[0] * layout.aspect))]
    flats = ((face, _flat_face(placement, face)) for face in dict.fromkeys([*layout.faces, *faces]))
    panels = (Panel(flat, layout.face_size_m(face), face, face in layout.faces) for face, flat in flats if flat)
    return sorted(panels, key=_area)


@cache
def _lattice(columns: int, rows: int) -> Floats:
    return np.dstack(np.meshgrid(np.linspace(-0.5, 0.5, columns + 1), np.linspace(-0.5, 0.5, rows + 1)))


def _flat_face(placement: Placement, face: str) -> Placement | None:
    """As `Placement.of_face`, but a face needs no picture."""
    is_seen = face_warp(placement.warp.parameters, FACES.index(face), flat := np.empty(FLAT))
    return Placement(Warp(flat), (1, 1), None, placement.lens) if is_seen else None


def swapped(picture: NDArray[_Level]) -> NDArray[_Level]:
    """Return a picture with its left and right halves exchanged."""
    half, odd = divmod(picture.shape[1], 2)
    if odd:  # The cut is through the middle of a column.
        around = np.concatenate([picture[:, half:], picture[:, : half + 1]], axis=1)
        return np.asarray(cv2.addWeighted(around[:, :-1], 0.5, around[:, 1:], 0.5, 0), picture.dtype)
    return np.roll(picture, half, axis=1)


def _area(face: Panel) -> float:
    """Return it in pixels, as far as the face's middle tells."""
    homography = face.placement.warp.parameters.reshape(3, 3)
    return float(np.linalg.det(homography) / max(abs(homography[2] @ (0.5, 0.5, 1)), 1e-12) ** 3)
