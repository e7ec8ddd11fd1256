"""The demo clip: a print of a bundled picture, moved about in front of an ideal camera."""

from pathlib import Path
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.bundled import ASSETS
from recognizer.errors import SourceError
from recognizer.geometry.camera import Camera
from recognizer.io.pictures import read_picture
from recognizer.sources.source import IndexedSource, checked_resolution

_FRAMES = 180  # Six seconds. The motion is periodic, so the clip loops without a jump.
_FILL = 0.62  # The print's diagonal at its mean distance, as a share of the frame's shorter side.
_MARGIN = 0.035  # White paper around the picture, in picture widths.
_GAP = 0.125  # Between pictures, in their widths.
_PAPER = (244, 247, 248, 255)


def demo_pictures() -> dict[str, Path]:
    """Return the bundled pictures by name."""
    return {path.stem: path for path in sorted(ASSETS.glob("*.jpg"))}


class DemoClip(IndexedSource[Bytes]):
    """A generated clip with its ground truth: `camera`, `camera_from_target` and `corners`. Every run is the same.

    Several pictures, as in "coffee+chelsea", lie side by side and equally wide. The truth is then that of the row.
    """

    camera: Camera

    def __init__(self, picture: str = "coffee", resolution: tuple[int, int] | None = None) -> None:
        self.name = f"demo:{picture}"
        pictures, names = demo_pictures(), dict.fromkeys(picture.split("+"))
        if not names.keys() <= pictures.keys():
            raise SourceError(f"{self.name}: no such bundled picture; choose from {', '.join(pictures)}")
        width, height = checked_resolution(resolution or (640, 480))
        focal = 1.25 * min(width, height)
        self.length = _FRAMES
        self.camera = Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)
        image = _row([read_picture(pictures[name]) for name in names])
        self._aspect = image.shape[0] / image.shape[1]
        self._distance = 1.25 * float(np.hypot(1, self._aspect)) / _FILL
        self._sheet, self._target_from_sheet = _printed(image, round(1.1 * focal / self._distance))
        self._background = _out_of_focus_lights(width, height)

    def camera_from_target(self, index: int) -> Floats:
        """Return the true (4, 4) pose in frame `index`, in OpenCV's axes and in widths of the picture."""
        turn = 2 * np.pi * index / _FRAMES
        tilt = np.radians([-30 * np.sin(2 * turn), 42 * np.sin(turn), 0.0])
        roll = np.radians([0.0, 0.0, 22 * np.sin(turn) * np.cos(turn) - 14 * np.sin(turn)])
        depth = self._distance * (0.95 - 0.13 * np.cos(turn))
        pose = np.eye(4)
        pose[:3, :3] = cv2.Rodrigues(roll)[0] @ cv2.Rodrigues(tilt)[0]
        pose[:3, 3] = depth * np.array([0.15 * np.sin(turn), 0.06 * np.sin(2 * turn), 1.0])
        return pose

    def corners(self, index: int) -> Floats:
        """Return the (4, 2) true outer corners of the picture in frame `index`, clockwise from the top left."""
        return _mapped(self._frame_from_target(index), _rectangle(1.0, self._aspect) - (0.5, self._aspect / 2))

    def _frame_from_target(self, index: int) -> Floats:
        return self.camera.matrix @ self.camera_from_target(index)[:3, [0, 1, 3]]

    def _image(self, index: int) -> Bytes:
        """Warp and blend only the box around the print, which is most of the saving."""
        frame = self._background.copy()
        frame_from_sheet = self._frame_from_target(index) @ self._target_from_sheet
        outline = _mapped(frame_from_sheet, _rectangle(self._sheet.shape[1], self._sheet.shape[0]))
        left, top = np.maximum(outline.min(axis=0) - 2, 0).astype(int)
        right, bottom = (outline.max(axis=0) + 3).astype(int)
        box = frame[top:bottom, left:right]
        box_from_sheet = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ frame_from_sheet
        layer = cv2.warpPerspective(self._sheet, box_from_sheet, (box.shape[1], box.shape[0]))  # Premultiplied alpha.
        uncovered = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2BGR)
        box[:] = cv2.add(cv2.multiply(box, uncovered, scale=1 / 255), cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR))
        return frame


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
