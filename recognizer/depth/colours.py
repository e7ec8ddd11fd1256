"""Pictures of depth, parts and skeletons, in BGR."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats
from recognizer.depth.anatomy import BONES, PARTS
from recognizer.depth.readings import to_metres
from recognizer.geometry.camera import Camera

_CENTRE = "000000 ffd92f ffffff 8c8c8c"
_LEFT = "e6194b ff9e4a a0522d ff6ec7 9c1c5b f5cba7 d95f02 fabed4"  # Warm, and the right side cool.
_RIGHT = "2f6bff 42d4f4 008080 7dff6b 6a3d9a aec7ff 2e9e44 aaffe0"
# (red, green, blue) for each of PARTS.
PART_COLOURS = tuple(tuple(bytes.fromhex(code)) for code in f"{_CENTRE} {_LEFT} {_RIGHT}".split())

_PALETTE = np.zeros((256, 3), np.uint8)
_PALETTE[: len(PARTS)] = np.array(PART_COLOURS)[:, ::-1]


def colour_depth(depth: ArrayLike, near_m: float = 0.5, far_m: float = 5.0) -> Bytes:
    """Return depth in metres or millimetres as colours, from red when near to blue when far. No reading is black."""
    metres = to_metres(depth)
    nearness = np.clip((far_m - metres) * (255 / (far_m - near_m)), 8, 255).astype(np.uint8)
    picture = np.asarray(cv2.applyColorMap(nearness, cv2.COLORMAP_TURBO), np.uint8)
    picture[metres == 0] = 0
    return picture


def colour_labels(labels: Bytes) -> Bytes:
    """Return (H, W) labels in PART_COLOURS. Background and unlabelled pixels are black."""
    return _PALETTE.take(labels, axis=0)


def draw_skeleton(picture: Bytes, joints: Mapping[str, Floats], camera: Camera) -> None:
    """Draw a stick figure on a picture of the camera's size, in place."""
    at = {
        name: tuple(np.clip(camera.project(xyz), -1e5, 1e5).round().astype(int).tolist())
        for name, xyz in joints.items()
    }
    width = max(1, round(picture.shape[0] / 300))
    for colour, thickness in (((0, 0, 0), width + 2), ((255, 255, 255), width)):  # An outline shows on any part.
        for start, end in BONES:
            if start in at and end in at:
                cv2.line(picture, at[start], at[end], colour, thickness, cv2.LINE_AA)
        for centre in at.values():
            cv2.circle(picture, centre, thickness + 1, colour, cv2.FILLED, cv2.LINE_AA)
