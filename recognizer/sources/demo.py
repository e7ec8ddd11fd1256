"""The demo clip: a print, a can or a box, moved about in front of an ideal camera."""

from pathlib import Path
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.bundled import ASSETS, SOLIDS, bundled_files
from recognizer.errors import SourceError
from recognizer.geometry.camera import Camera
from recognizer.geometry.layout import Layout
from recognizer.geometry.pose import Pose
from recognizer.io.pictures import read_picture
from recognizer.sources.source import IndexedSource, checked_resolution
from recognizer.targets.model import Model, load
from recognizer.targets.rendering import draw_solid, points_on, texture_at

_FRAMES = 180  # Six seconds. The motion is periodic, so the clip loops without a jump.
_FILL = 0.62  # The print's diagonal at its mean distance, as a share of the frame's shorter side.
_SOLID_FILL = 0.72  # Likewise, of a box round a solid.
_FOCAL = 1.25  # In the frame's shorter sides.
_MARGIN = 0.035  # White paper around the picture, in picture widths.
_GAP = 0.125  # Between pictures, in their widths.
_PAPER = (244, 247, 248, 255)


def demo_pictures() -> dict[str, Path]:
    """Return the bundled pictures by name."""
    return {path.stem: path for path in sorted(ASSETS.glob("*.jpg"))}


class DemoClip(IndexedSource[Bytes]):
    """A generated clip with its ground truth: `camera`, `camera_from_target` and `corners`. Every run is the same.

    Several pictures, as in "coffee+chelsea", lie side by side and equally wide. The truth is then that of the row.
    "can" turns and "box" tumbles. Any model can be shown in place of a name.
    """

    camera: Camera

    def __init__(self, picture: str | Model = "coffee", resolution: tuple[int, int] | None = None) -> None:
        self.name = f"demo:{picture if isinstance(picture, str) else picture.name}"
        width, height = checked_resolution(resolution or (640, 480))
        focal = _FOCAL * min(width, height)
        self.length = _FRAMES
        self.camera = Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)
        self._shown = _shown(picture, self.camera)
        self._background = _out_of_focus_lights(width, height)

    def camera_from_target(self, index: int) -> Floats:
        """Return the true (4, 4) pose in frame `index`, in OpenCV's axes and a picture's widths or a solid's metres."""
        turn = 2 * np.pi * index / _FRAMES
        roll = np.radians([0.0, 0.0, 22 * np.sin(turn) * np.cos(turn) - 14 * np.sin(turn)])
        depth = self._shown.distance * (0.95 - 0.13 * np.cos(turn))
        pose = np.eye(4)
        pose[:3, :3] = cv2.Rodrigues(roll)[0] @ self._shown.rotation(turn)
        pose[:3, 3] = depth * np.array([0.15 * np.sin(turn), 0.06 * np.sin(2 * turn), 1.0])
        return pose

    def corners(self, index: int) -> Floats:
        """Return the (4, 2) true outer corners of the picture in frame `index`, clockwise from the top left.

        A solid's are those of its label or its front, also when they are hidden.
        """
        pose = self.camera_from_target(index)
        return self.camera.project(self._shown.corners @ pose[:3, :3].T + pose[:3, 3])

    def _image(self, index: int) -> Bytes:
        self._shown.draw(frame := self._background.copy(), self.camera_from_target(index), self.camera)
        return frame


def _shown(picture: str | Model, camera: Camera) -> "_Print | _Solid":
    if isinstance(picture, str) and picture in SOLIDS:
        picture = load(bundled_files(picture).model)
    if isinstance(picture, Model):
        return _Solid(picture.picture, picture.layout, camera) if picture.layout else _Print(picture.picture, camera)
    pictures, names = demo_pictures(), dict.fromkeys(picture.split("+"))
    if not names.keys() <= pictures.keys():
        choices = f"{', '.join(pictures)}; or, alone, {' or '.join(SOLIDS)}"
        raise SourceError(f"demo:{picture}: no such bundled picture; choose from {choices}")
    return _Print(_row([read_picture(pictures[name]) for name in names]), camera)


class _Solid:
    def __init__(self, picture: Bytes, layout: Layout, camera: Camera) -> None:
        width, height, _ = layout.extent
        self.distance = _FOCAL * float(np.linalg.norm(layout.extent)) / _SOLID_FILL
        self._layout, self._texture = layout, texture_at(picture, layout, 1.3 * camera.fx / self.distance)
        front = np.column_stack([_rectangle(width, height), np.zeros(4)]) - np.divide(layout.extent, 2)
        self.corners = front if layout.faces else points_on(layout, _rectangle(1, 1))[0]

    def rotation(self, turn: float) -> Floats:
        """One that is printed all round spins once. Any other only sways."""
        layout = self._layout
        all_round = layout.is_closed or {"front", "right", "back", "left"} <= set(layout.faces)
        nod = np.radians(12 + (40 if layout.faces else 14) * np.sin(2 * turn))
        spin = turn if all_round else np.radians(42) * np.sin(turn)
        return cast(Floats, cv2.Rodrigues(np.array([nod, 0, 0]))[0] @ cv2.Rodrigues(np.array([0, spin, 0]))[0])

    def draw(self, frame: Bytes, pose: Floats, camera: Camera) -> None:
        draw_solid(frame, self._texture, self._layout, Pose(pose[:3, :3], pose[:3, 3]), camera)


class _Print:
    def __init__(self, picture: Bytes, camera: Camera) -> None:
        aspect = picture.shape[0] / picture.shape[1]
        self.distance = _FOCAL * float(np.hypot(1, aspect)) / _FILL
        self.corners = np.column_stack([_rectangle(1, aspect) - (0.5, aspect / 2), np.zeros(4)])
        self._sheet, self._target_from_sheet = _printed(picture, round(1.1 * camera.fx / self.distance))

    def rotation(self, turn: float) -> Floats:
        return cast(Floats, cv2.Rodrigues(np.radians([-30 * np.sin(2 * turn), 42 * np.sin(turn), 0.0]))[0])

    def draw(self, frame: Bytes, pose: Floats, camera: Camera) -> None:
        """Warp and blend only the box around the print, which is most of the saving."""
        frame_from_sheet = camera.matrix @ pose[:3, [0, 1, 3]] @ self._target_from_sheet
        outline = _mapped(frame_from_sheet, _rectangle(self._sheet.shape[1], self._sheet.shape[0]))
        left, top = np.maximum(outline.min(axis=0) - 2, 0).astype(int)
        right, bottom = (outline.max(axis=0) + 3).astype(int)
        box = frame[top:bottom, left:right]
        box_from_sheet = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ frame_from_sheet
        layer = cv2.warpPerspective(self._sheet, box_from_sheet, (box.shape[1], box.shape[0]))  # Premultiplied alpha.
        uncovered = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2BGR)
        box[:] = cv2.add(cv2.multiply(box, uncovered, scale=1 / 255), cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR))


def _rectangle(width: float, height: float) -> Floats:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float64)


def _mapped(homography: Floats, xy: Floats) -> Floats:
    return cast(Floats, cv2.perspectiveTransform(xy[None], homography)[0])


def _row(pictures: list[Bytes]) -> Bytes:
    """Return the pictures on paper from left to right, all as wide as the first, with their centres level."""
    width = pictures[0].shape[1]
    heights = [round(width * picture.shape[0] / picture.shape[1]) for picture in pictures]
    step = round(width * (1 + _GAP))
    row = np.full((max(heights), step * (len(pictures) - 1) + width, 3), _PAPER[:3], np.uint8)
    for index, (picture, height) in enumerate(zip(pictures, heights, strict=True)):
        top, left = (len(row) - height) // 2, index * step
        row[top : top + height, left : left + width] = cv2.resize(picture, (width, height), None, 0, 0, cv2.INTER_AREA)
    return row


def _printed(picture: Bytes, width: int) -> tuple[Bytes, Floats]:
    """Return the picture on paper as BGRA, and the map from its pixels to the target's plane.

    The picture is first reduced to about its size in the frame, so that warping it does not alias.
    """
    aspect = picture.shape[0] / picture.shape[1]
    height, margin = max(round(width * aspect), 1), round(_MARGIN * width)
    reduced = cv2.cvtColor(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2BGRA)
    sheet = cv2.copyMakeBorder(reduced, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=_PAPER)
    step = np.array([1 / width, aspect / height])
    origin = -step * (np.array([width - 1, height - 1]) / 2 + margin)
    return cast(Bytes, sheet), np.array([[step[0], 0, origin[0]], [0, step[1], origin[1]], [0, 0, 1]])


def _out_of_focus_lights(width: int, height: int) -> Bytes:
    """Return a dusk gradient with discs of light. It is no photograph, so that no target can be in it."""
    rng = np.random.default_rng(4)
    size = np.array([width, height]) * 480 // max(width, height) + 1
    dusk = np.array([[[84, 48, 26], [104, 72, 30]], [[70, 52, 84], [74, 96, 140]]], np.float32)
    scene = cv2.resize(dusk, tuple(size), interpolation=cv2.INTER_CUBIC)
    lamps = np.array([[70, 170, 255], [130, 210, 255], [230, 190, 110], [150, 130, 255]])
    for _ in range(70):
        glow = np.zeros_like(scene)
        colour = rng.choice(lamps) * rng.uniform(0.04, 0.22)
        cv2.circle(glow, tuple(rng.integers(0, size)), int(rng.integers(7, 30)), colour.tolist(), cv2.FILLED)
        scene = cv2.add(scene, glow)
    return cast(Bytes, cv2.convertScaleAbs(cv2.resize(cv2.GaussianBlur(scene, (0, 0), 1.5), (width, height))))
