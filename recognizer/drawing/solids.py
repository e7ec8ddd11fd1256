"""A target as triangles, for a 3D engine."""

import numpy as np

from recognizer.arrays import Floats
from recognizer.geometry.layout import Layout
from recognizer.geometry.solids import FACES, on_face
from recognizer.targets.model import Model

_TWO_TRIANGLES = np.array([[0.0, 0], [0, 1], [1, 1], [0, 0], [1, 1], [1, 0]])  # Of a square, from its top left.
_STRIPS = 96  # Round a label. Its radius is then right to 0.05%.


def triangles_of(model: Model) -> tuple[Floats, Floats]:
    """Return a target's surface as (N, 3, 3) corners, in its pose's axes and units, and their (N, 3, 2) places.

    A place is a share of the width and height of `model.picture`, from its top left, or NaN where a solid is bare.
    Corners go anticlockwise, seen from outside.
    """
    if (layout := model.layout) is None:
        xyz, places = np.insert((_TWO_TRIANGLES - 0.5) * model.print_size, 2, 0, axis=1), _TWO_TRIANGLES.copy()
    else:
        xyz, places = _box(layout) if layout.faces else _cone(layout)
    return xyz.reshape(-1, 3, 3), places.reshape(-1, 3, 2)


def _box(layout: Layout) -> tuple[Floats, Floats]:
    xyz = [on_face(layout.solid, face, s, t) for face in range(len(FACES)) for s, t in _TWO_TRIANGLES.tolist()]
    regions = np.array([layout.region(face) if face in layout.faces else (np.nan,) * 4 for face in FACES])[:, None]
    return np.array(xyz), regions[..., :2] + _TWO_TRIANGLES * regions[..., 2:]


def _cone(layout: Layout) -> tuple[Floats, Floats]:
    top, bottom, height, wrap = layout.solid
    label = ((_TWO_TRIANGLES + np.arange(_STRIPS)[:, None, None] * (1, 0)) / (_STRIPS, 1)).reshape(-1, 2)
    angle, down = (label[:, 0] - 0.5) * wrap, label[:, 1]
    if not layout.is_closed:
        angle, down = np.append(angle, wrap / 2 + label[:, 0] * (2 * np.pi - wrap)), np.tile(down, 2)
    radius = top + (bottom - top) * down
    side = np.column_stack([radius * np.sin(angle), (down - 0.5) * height, -radius * np.cos(angle)]).reshape(-1, 6, 3)
    lid, base = side[:, [0, 5, 5]], side[:, [2, 1, 1]]
    lid[:, 2, ::2] = base[:, 2, ::2] = 0
    xyz = np.concatenate([part.reshape(-1, 3) for part in (side, lid, base)])
    return xyz, np.concatenate([label, np.full((len(xyz) - len(label), 2), np.nan)])
