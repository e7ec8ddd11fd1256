"""The shapes that a target may be printed on. Lengths are in metres."""

from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

from recognizer.errors import InputError
from recognizer.geometry.lengths import LONGEST_M, SHORTEST_M


@dataclass(frozen=True)
class _Lengths:
    def __post_init__(self) -> None:
        for field, length in vars(self).items():
            is_number = isinstance(length, Real) and not isinstance(length, bool)
            if not (is_number and SHORTEST_M <= length <= LONGEST_M):  # `float` would overflow on a long integer.
                what = f"a {type(self).__name__.lower()}'s {field.removesuffix('_m').replace('_', ' ')}"
                raise InputError(f"{what} must be a number from {SHORTEST_M:g} to {LONGEST_M:g} m, got {length!r}")
            object.__setattr__(self, field, float(length))

    def to_dict(self) -> dict[str, Any]:
        """Return it as files and records hold it."""
        return {"kind": type(self).__name__.lower(), **asdict(self)}


@dataclass(frozen=True)
class Cylinder(_Lengths):
    """A can or a bottle, with a label round it."""

    diameter_m: float


@dataclass(frozen=True)
class Cone(_Lengths):
    """A cup. The diameters are those at its label's top and bottom edges."""

    top_diameter_m: float
    bottom_diameter_m: float


@dataclass(frozen=True)
class Box(_Lengths):
    """The width and the height are those of its front."""

    width_m: float
    height_m: float
    depth_m: float


Shape = Cylinder | Cone | Box


def shape_from(fields: dict[str, Any]) -> Shape:
    """Return the shape whose `to_dict` gave this, or raise InputError."""
    for kind in Cylinder, Cone, Box:
        names = kind.__dataclass_fields__
        if fields.get("kind") == kind.__name__.lower() and set(fields) == {"kind", *names}:
            return kind(*(fields[name] for name in names))
    raise InputError("its shape is not a cylinder, a cone or a box")
