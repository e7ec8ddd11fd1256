"""A can, a cup or a box as a camera sees it, for the rating and the demo clip."""

import itertools
import math
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.geometry.camera import Camera
from recognizer.geometry.layout import Layout
from recognizer.geometry.pose import Pose
from recognizer.geometry.solids import FACES, point_at, unrolled_size

_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_RIM_POINTS = 72
_BARE = 190  # The grey of what has no print.
_AMBIENT = 0.6  # The rest of the light comes from the camera.
_EDGE_SIGMA = 0.5  # Pixels. Edges would be jagged without this.


def points_on(layout: Layout, square_xy: Floats) -> tuple[Floats, Floats]:
    """Return where (N, 2) points of the unit square lie on a solid, and its (N, 3, 3) axes there, as columns.

    These are a flat print's: right, down and inwards.
    """
    xyz, right, down = np.moveaxis(np.array([point_at(layout.solid, u, v) for u, v in square_xy.tolist()]), 1, 0)
    axes = np.stack([right, down, np.cross(right, down)], axis=-1)
    return xyz, axes / np.linalg.norm(axes, axis=1, keepdims=True)


def texture_at(picture: Bytes, layout: Layout, px_per_m: float) -> Bytes:
    """Return an unrolled picture at the size at which it is to be seen, so that drawing it does not alias."""
    size = np.rint(np.multiply(unrolled_size(layout.solid), px_per_m)).clip(1, picture.shape[1::-1]).astype(int)
    return cast(Bytes, cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA))


def draw_solid(frame: Bytes, texture: Bytes, layout: Layout, pose: Pose, camera: Camera) -> None:
    """Draw a solid that lies in front of an ideal camera. The frame and the texture are both grey or both BGR."""
    if layout.faces:
        hull = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * layout.extent
    else:
        hull = np.vstack(_rims(layout))
    xy = camera.project(pose.apply(hull))
    (left, top), (right, bottom) = np.clip([xy.min(0) - 2, xy.max(0) + 3], 0, frame.shape[1::-1]).astype(int)
    if left < right and top < bottom:
        region, shift = frame[top:bottom, left:right], np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
        projection, eye = shift @ camera.matrix @ pose.matrix[:3], -pose.translation @ pose.rotation
        (_draw_box if layout.faces else _draw_cone)(region, texture, layout, projection, eye)
        region[:] = cv2.GaussianBlur(region, (3, 3), _EDGE_SIGMA)


def _draw_cone(frame: Bytes, texture: Bytes, layout: Layout, projection: Floats, eye: Floats) -> None:
    """Cast a ray through each pixel, and then put on the lid that shows."""
    (top, bottom, height, wrap), (x, y, z) = layout.solid.tolist(), eye.tolist()
    columns, rows = np.arange(frame.shape[1], dtype=np.float32), np.arange(len(frame), dtype=np.float32)[:, None]
    dx, dy, dz = (a * columns + (b * rows + c) for a, b, c in np.linalg.inv(projection[:, :3]).tolist())
    slope = (bottom - top) / height
    radius = (top + bottom) / 2 + slope * y
    a, b = dx * dx + dz * dz - (slope * dy) ** 2, x * dx + z * dz - radius * slope * dy
    root = np.sqrt(np.maximum(b * b - a * (x * x + z * z - radius**2), 0))
    depth = (-b - root) / np.where(a == 0, 1, a)
    u, v = np.arctan2(x + depth * dx, -z - depth * dz) / wrap + 0.5, (y + depth * dy) / height + 0.5
    across, down = texture.shape[1::-1]
    colours = cv2.remap(texture, u * across - 0.5, v * down - 0.5, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    colours[np.abs(u - 0.5) > 0.5] = _BARE
    facing = root / (top + (bottom - top) * v.clip(0, 1)) / math.hypot(1, slope)  # Rays are about 1 long.
    light = cv2.convertScaleAbs(facing, alpha=255 * (1 - _AMBIENT), beta=255 * _AMBIENT)
    lit = cv2.multiply(colours, light if frame.ndim == 2 else cv2.merge([light] * 3), scale=1 / 255)
    cv2.copyTo(lit, ((root > 0) & (np.abs(v - 0.5) <= 0.5)).view(np.uint8), frame)
    if abs(y) > height / 2:
        rim = cv2.perspectiveTransform(_rims(layout)[y > 0][None], projection)[0]
        _fill(frame, rim, _BARE * _light(abs(y) / math.hypot(x, y, z)))


def _draw_box(frame: Bytes, texture: Bytes, layout: Layout, projection: Floats, eye: Floats) -> None:
    regions = np.array([layout.region(face) for face in FACES]).reshape(-1, 2, 2)
    centres, all_axes = points_on(layout, regions[:, 0] + regions[:, 1] / 2)
    for face, (corner, extent), centre, axes in zip(FACES, regions, centres, all_axes, strict=True):
        if (facing := float((centre - eye) @ axes[:, 2] / math.dist(centre, eye))) <= 0:
            continue
        xyz = centre + (_UNIT_SQUARE - 0.5) * layout.face_size_m(face) @ axes.T[:2]
        quad = cv2.perspectiveTransform(xyz[None], projection)[0]
        if face not in layout.faces:
            _fill(frame, quad, _BARE * _light(facing))
            continue
        source = (corner + _UNIT_SQUARE * extent) * texture.shape[1::-1] - 0.5
        homography = cv2.getPerspectiveTransform(source.astype(np.float32), quad.astype(np.float32))
        lit, inside = cv2.convertScaleAbs(texture, alpha=_light(facing)), np.zeros(frame.shape[:2], np.uint8)
        _fill(inside, quad, 1)
        cv2.copyTo(
            cv2.warpPerspective(lit, homography, frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE), inside, frame
        )


def _rims(layout: Layout) -> list[Floats]:
    """Return points round a cone's top, and round its bottom."""
    (top, bottom, height, _), angles = layout.solid, np.linspace(0, math.tau, _RIM_POINTS)
    rims = (top, -height / 2), (bottom, height / 2)
    return [np.column_stack([r * np.sin(angles), np.full_like(angles, y), r * np.cos(angles)]) for r, y in rims]


def _light(facing: float) -> float:
    return _AMBIENT + (1 - _AMBIENT) * facing


def _fill(frame: Bytes, outline: Floats, grey: float) -> None:
    cv2.fillConvexPoly(frame, np.rint(16 * outline).astype(np.int32), (grey,) * 3, shift=4)
