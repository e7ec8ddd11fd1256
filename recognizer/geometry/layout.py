"""How the pictures that a user gave lie on a target's unrolled picture, which is what is stored and tracked."""

import math
from dataclasses import astuple, dataclass, field
from functools import cached_property

import numpy as np
from numpy import float64

from recognizer.arrays import Floats, Vector
from recognizer.errors import InputError
from recognizer.geometry.lengths import format_length
from recognizer.geometry.shapes import Box, Cylinder, Shape
from recognizer.geometry.solids import FACES, Solid, face_region, share_in_view, unrolled_size
from recognizer.jit import formula

WHOLE_TURN = 0.01  # A label within this share of the way round goes all the way: its sizes were rounded.
MIN_IN_VIEW = 0.05  # Of an atlas, its largest face. A stick of 12:1 has three times that.


@dataclass(frozen=True, eq=False)
class Layout:
    """A shape with its artwork. Construction raises InputError unless the two fit."""

    shape: Shape
    size_m: tuple[float, float]  # A label's width at its middle and its height along the axis; or a box's front.
    # Of fan-shaped artwork, in its pixels: x and y of the arcs' centre, and the pixels to a metre.
    fan: tuple[float, float, float] | None = None
    faces: dict[str, tuple[int, int]] = field(default_factory=dict)  # The sizes of a box's pictures, in pixels.

    def __post_init__(self) -> None:
        if isinstance(self.shape, Box) != bool(self.faces) or not set(self.faces) <= set(FACES):
            raise InputError("its faces do not fit its shape")
        if share_in_view(self.solid) < MIN_IN_VIEW:
            raise InputError("the box is too long and narrow")
        if self.fan and (isinstance(self.shape, Box) or self.solid[0] == self.solid[1] or not self.fan[2] > 0):
            raise InputError("its fan does not fit its shape")
        if not isinstance(self.shape, Box) and self.size_m[0] > (1 + WHOLE_TURN) * (most := circumference(self.shape)):
            sizes = f"{format_length(self.size_m[0])} wide, and the way round is only {format_length(most)}"
            raise InputError(f"the label is wider than its {type(self.shape).__name__.lower()}: it is {sizes}")

    def scaled(self, factor: float) -> "Layout":
        shape = type(self.shape)(*(factor * length for length in astuple(self.shape)))
        fan = self.fan and (self.fan[0], self.fan[1], self.fan[2] / factor)
        return Layout(shape, (factor * self.size_m[0], factor * self.size_m[1]), fan, self.faces)

    @cached_property
    def solid(self) -> Floats:
        """The shape, as kernels take it."""
        if isinstance(shape := self.shape, Box):
            return np.array([shape.width_m, shape.height_m, shape.depth_m, 0])
        (top, bottom), turns = diameters(shape), self.size_m[0] / circumference(shape)
        return np.array([top / 2, bottom / 2, self.size_m[1], math.tau * (1 if turns > 1 - WHOLE_TURN else turns)])

    @property
    def extent(self) -> tuple[float, float, float]:
        """The width, height and depth of a box round the shape."""
        a, b, c, wrap = self.solid.tolist()
        return (2 * max(a, b), c, 2 * max(a, b)) if wrap else (a, b, c)

    @property
    def is_closed(self) -> bool:
        """Whether a label goes all the way round."""
        return bool(self.solid[3] == math.tau)

    @property
    def aspect(self) -> float:
        """The unrolled picture's height over its width."""
        width, height = unrolled_size(self.solid)
        return height / width

    def region(self, face: str) -> tuple[float, float, float, float]:
        """Return a box's face as left, top, width and height, in shares of the unrolled picture."""
        return face_region(self.solid, FACES.index(face))

    def face_size_m(self, face: str) -> tuple[float, float]:
        width, height, depth, _ = self.solid.tolist()
        return depth if face in ("left", "right") else width, depth if face in ("top", "bottom") else height

    def from_fan(self, picture_xy: Floats) -> Floats:
        """Return where (..., 2) pixels of fan-shaped artwork lie on the unit square."""
        assert self.fan
        (top, bottom, _, wrap), slant = self.solid, unrolled_size(self.solid)[1]
        taper = (top - bottom) / slant  # Negative where the arcs' centre is above the artwork.
        x, y = np.moveaxis((picture_xy - self.fan[:2]) / self.fan[2] * taper, -1, 0)
        return np.stack([np.arctan2(x, -y) / (wrap * taper) + 0.5, (top - np.hypot(x, y)) / (top - bottom)], axis=-1)


def diameters(shape: Shape) -> tuple[float, float]:
    assert not isinstance(shape, Box)
    return (shape.diameter_m,) * 2 if isinstance(shape, Cylinder) else (shape.top_diameter_m, shape.bottom_diameter_m)


def circumference(shape: Shape) -> float:
    """Return the way round a label's middle."""
    return math.pi * sum(diameters(shape)) / 2


@formula
def on_fan(cone: Solid, fan: Vector[float64], u: float, v: float) -> tuple[float, float]:
    """Return the pixel of fan-shaped artwork that lies at a point of the unit square."""
    taper = (cone[0] - cone[1]) / unrolled_size(cone)[1]
    radius, angle = (cone[0] + (cone[1] - cone[0]) * v) / taper * fan[2], (u - 0.5) * cone[3] * taper
    return fan[0] + radius * math.sin(angle), fan[1] - radius * math.cos(angle)
