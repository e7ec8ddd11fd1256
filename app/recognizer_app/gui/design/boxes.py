"""Moving and resizing a layer's box: left, top, width and height, in shares of the print."""

from collections.abc import Sequence

Box = tuple[float, float, float, float]
Grip = tuple[int, int]  # Along x and y: -1 holds the low side, 1 the high one and 0 neither. (0, 0) holds the whole.

GRIPS: list[Grip] = [(-1, -1), (1, -1), (1, 1), (-1, 1), (0, -1), (1, 0), (0, 1), (-1, 0)]
MIN_SIDE, MAX_REACH = 0.02, 10.0  # Smaller, it could not be taken hold of again; a project allows none further.
_LINES = (0.0, 0.5, 1.0)  # The print's edges and middle.
_NEW_SIDE = 0.5


def dragged(box: Box, grip: Grip, by: Sequence[float], snap: Sequence[float] = (0, 0), *, free: bool = False) -> Box:
    """Return a box after a drag. A corner keeps its proportions unless it is `free`.

    A side or a middle that comes within `snap` of the print's own goes onto it.
    """
    starts, sides = list(box[:2]), list(box[2:])
    for axis, way in enumerate(grip):
        if grip == (0, 0):
            start = box[axis] + by[axis]
            starts[axis] = start + _pull([start + share * sides[axis] for share in _LINES], snap[axis])
        elif way:
            edge = box[axis] + (way > 0) * box[2 + axis] + by[axis]
            sides[axis] = max(box[2 + axis] + way * (by[axis] + _pull([edge], snap[axis])), MIN_SIDE)
    if all(grip) and not free:
        factor = min(max(sides[0] / box[2], sides[1] / box[3], MIN_SIDE / min(box[2:])), MAX_REACH / max(box[2:]))
        sides = [factor * side for side in box[2:]]
    for axis, way in enumerate(grip):
        if way < 0:
            starts[axis] += box[2 + axis] - sides[axis]
    left, top, width, height = (round(min(max(each, -MAX_REACH), MAX_REACH), 4) for each in (*starts, *sides))
    return left, top, width, height


def box_around(middle: Sequence[float], proportions: float) -> Box:
    """Return the box of a new layer, whose width is `proportions` times its height, both in shares."""
    width, height = (max(_NEW_SIDE * min(each, 1), MIN_SIDE) for each in (proportions, 1 / proportions))
    return dragged((-width / 2, -height / 2, width, height), (0, 0), middle)


def _pull(places: Sequence[float], reach: float) -> float:
    nearest = min((line - place for place in places for line in _LINES), key=abs)
    return nearest if abs(nearest) <= reach else 0.0
