"""Pictures of depth, parts and skeletons, in BGR."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats
from recognizer.depth.anatomy import BONES, PARTS
from recognizer.depth.model import Body, merged_labels
from recognizer.depth.readings import fitted_camera, to_metres
from recognizer.geometry.camera import Camera

_CENTRE = "000000 ffd92f ffffff 8c8c8c"
_LEFT = "e6194b ff9e4a a0522d ff6ec7 9c1c5b f5cba7 d95f02 fabed4"  # Warm, and the right side cool.
_RIGHT = "2f6bff 42d4f4 008080 7dff6b 6a3d9a aec7ff 2e9e44 aaffe0"
# (red, green, blue) for each of PARTS.
PART_COLOURS = tuple(tuple(bytes.fromhex(code)) for code in f"{_CENTRE} {_LEFT} {_RIGHT}".split())

_LIGHTEST, _DARKEST, _GREYS_A_METRE = 125, 25, 20  # The scene stays darker than the torso's grey.
_BESIDE_HEAD_M = 0.14, -0.08, 0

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


def draw_people(
    depth: ArrayLike, people: Sequence[Body], camera: Camera | None = None, *, skeletons: bool = True
) -> Bytes:
    """Return the scene in greys, lighter when nearer, with everyone's parts over it, and the ids of tracked people."""
    metres = to_metres(depth)
    greys = np.clip(_LIGHTEST - _GREYS_A_METRE * metres, _DARKEST, None).astype(np.uint8) * (metres > 0)
    picture, camera = np.asarray(cv2.cvtColor(greys, cv2.COLOR_GRAY2BGR), np.uint8), fitted_camera(camera, metres)
    labels = merged_labels(people, metres.shape)
    cv2.copyTo(colour_labels(labels), labels, picture)
    for person in reversed(people) if skeletons else ():
        joints = person.smoothed_joints or person.joints
        draw_skeleton(picture, joints, camera)
        if person.id is not None:
            _draw_number(picture, person.id, camera.project(joints["head"] + _BESIDE_HEAD_M))
    return picture


def _draw_number(picture: Bytes, number: int, xy: Floats) -> None:
    size = max(picture.shape[0] / 600, 0.35)
    corner = np.clip(xy, (0, 30 * size), (picture.shape[1] - 40 * size, picture.shape[0])).astype(int).tolist()
    cv2.putText(picture, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, size, (255, 255, 255), 2, cv2.LINE_AA)
