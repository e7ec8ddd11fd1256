"""Cones and boxes as kernels hold them, and where each point (u, v) of their unrolled picture lies.

A solid is four numbers. A cone's are its top and bottom radii, its height, and the angle that its label spans. A box's
are its width, height and depth, and zero. The origin is in the middle, with x right, y down and z into the front.

A cone unrolls to a rectangle of angle and height. A box unrolls to an atlas: its four sides in a row, with the top
under the front and the bottom under the back.
"""

import math

import numpy as np
from numpy import float64

from recognizer.arrays import Vector
from recognizer.geometry.rigid import Triple
from recognizer.jit import formula, kernel

FACES = "front", "right", "back", "left", "top", "bottom"
# Each face's right, its down, and the way into it, as axes counted from 1. A minus is against the axis.
_AXES = np.array([[1, 2, 3], [3, 2, -1], [-1, 2, -3], [-3, 2, 1], [1, -3, 2], [1, 3, -2]])
_GUTTER = 0.08  # Between the faces of an atlas, as a share of the box's longest side. No patch then lies on two.
_FACING = 2.4  # Radians of a cone that a camera sees well.

Solid = Vector[float64]


@formula
def is_box(solid: Solid) -> bool:
    return bool(solid[3] == 0)


@formula
def unrolled_size(solid: Solid) -> tuple[float, float]:
    """Return the width and height of the unrolled picture. A cone's width is that at its middle."""
    if not is_box(solid):
        return (solid[0] + solid[1]) / 2 * solid[3], math.sqrt(solid[2] ** 2 + (solid[0] - solid[1]) ** 2)
    gutter = _GUTTER * max(solid[0], solid[1], solid[2])
    return 2 * (solid[0] + solid[2]) + 3 * gutter, solid[1] + solid[2] + gutter


@formula
def share_in_view(solid: Solid) -> float:
    """Return how much of the unrolled picture one view shows well."""
    if not is_box(solid):
        return min(_FACING / float(solid[3]), 1.0)
    width, height = unrolled_size(solid)
    return float(max(solid[0] * solid[1], solid[1] * solid[2], solid[0] * solid[2])) / (width * height)


@formula
def face_region(box: Solid, face: int) -> tuple[float, float, float, float]:
    """Return a face's left, top, width and height, in shares of the atlas."""
    (width, height), gutter = unrolled_size(box), _GUTTER * max(box[0], box[1], box[2])
    column = face if face < 4 else 2 * (face - 4)
    left = (column + 1) // 2 * box[0] + column // 2 * box[2] + column * gutter
    top = 0.0 if face < 4 else box[1] + gutter
    return left / width, top / height, box[abs(_AXES[face, 0]) - 1] / width, box[abs(_AXES[face, 1]) - 1] / height


@kernel
def face_at(box: Solid, u: float, v: float) -> int:
    """Return the face that a point of the atlas is nearest to, or -1 in its two empty places."""
    (width, height), gutter = unrolled_size(box), _GUTTER * max(box[0], box[1], box[2])
    x, half = u * width + gutter / 2, (width + gutter) / 2
    column = 2 * (x > half) + (x - half * (x > half) > box[0] + gutter)
    return column if v * height < box[1] + gutter / 2 else -1 if column % 2 else 4 + column // 2


@kernel
def on_face(box: Solid, face: int, s: float, t: float) -> Triple:
    """Return where a point of a face's own unit square lies."""
    x, y, z = _along(box, face, 0, s - 0.5)
    a, b, c = _along(box, face, 1, t - 0.5)
    d, e, f = _along(box, face, 2, -0.5)
    return x + a + d, y + b + e, z + c + f


@kernel
def point_at(solid: Solid, u: float, v: float) -> tuple[Triple, Triple, Triple]:
    """Return where a point of the unrolled picture lies, and how that changes with u and with v."""
    if is_box(solid):
        face = face_at(solid, u, v)
        face, u = (face, u) if face >= 0 else (0, math.nan)
        left, top, width, height = face_region(solid, face)
        point = on_face(solid, face, (u - left) / width, (v - top) / height)
        return point, _along(solid, face, 0, 1 / width), _along(solid, face, 1, 1 / height)
    widening, wrap = solid[1] - solid[0], solid[3]
    radius, sine, cosine = solid[0] + widening * v, math.sin((u - 0.5) * wrap), math.cos((u - 0.5) * wrap)
    return (
        (radius * sine, (v - 0.5) * solid[2], -radius * cosine),
        (radius * wrap * cosine, 0.0, radius * wrap * sine),
        (widening * sine, solid[2], -widening * cosine),
    )


@kernel
def first_hit(solid: Solid, eye: Triple, ray: Triple) -> tuple[float, float]:
    """Return the (u, v) at which a ray enters the solid. Off the print, it is outside the unit square, or NaN."""
    if is_box(solid):
        for face in range(len(_AXES)):
            depth = (-0.5 - _share_along(solid, face, 2, eye)) / _share_along(solid, face, 2, ray)
            s = 0.5 + _share_along(solid, face, 0, eye) + depth * _share_along(solid, face, 0, ray)
            t = 0.5 + _share_along(solid, face, 1, eye) + depth * _share_along(solid, face, 1, ray)
            if _share_along(solid, face, 2, ray) > 0 and 0 <= s <= 1 and 0 <= t <= 1:
                left, top, width, height = face_region(solid, face)
                return left + s * width, top + t * height
        return math.nan, math.nan
    radius, growth = _radius_at(solid, eye[1]), (solid[1] - solid[0]) / solid[2] * ray[1]
    a, b = ray[0] ** 2 + ray[2] ** 2 - growth**2, eye[0] * ray[0] + eye[2] * ray[2] - radius * growth
    gap = b * b - a * (eye[0] ** 2 + eye[2] ** 2 - radius**2)
    depth = (-b - math.sqrt(gap)) / a if gap > 0 else math.nan
    angle = math.atan2(eye[0] + depth * ray[0], -eye[2] - depth * ray[2])
    return angle / solid[3] + 0.5, (eye[1] + depth * ray[1]) / solid[2] + 0.5


@kernel
def facing_arc(cone: Solid, eye: Triple) -> tuple[float, float]:
    """Return the u that faces an eye, and how far to either side of it the cone is seen. It may reach past the seam."""
    cosine = _radius_at(cone, eye[1]) / math.sqrt(eye[0] ** 2 + eye[2] ** 2 + 1e-300)
    return math.atan2(eye[0], -eye[2]) / cone[3] + 0.5, math.acos(min(max(cosine, -1.0), 1.0)) / cone[3]


@kernel
def _radius_at(cone: Solid, y: float) -> float:
    return float(cone[0] + (cone[1] - cone[0]) * (y / cone[2] + 0.5))


@kernel
def _along(box: Solid, face: int, way: int, share: float) -> Triple:
    axis = _AXES[face, way]
    length = share * box[abs(axis) - 1] * (1 if axis > 0 else -1)
    return length * (abs(axis) == 1), length * (abs(axis) == 2), length * (abs(axis) == 3)


@kernel
def _share_along(box: Solid, face: int, way: int, vector: Triple) -> float:
    x, y, z = _along(box, face, way, 1.0)
    return (x * vector[0] + y * vector[1] + z * vector[2]) / (x * x + y * y + z * z)
