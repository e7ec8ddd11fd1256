"""A clip of any target, for trying it with no camera and no print."""

from typing import cast

import cv2
import numpy as np

from recognizer import Model
from recognizer.sources import DemoClip, Frame, Source, State, Status
from recognizer_app.aliases import Bytes
from recognizer_app.services.overlays import reduced

_SIZE = (1280, 720)  # At a smaller one, a narrow picture would have too few pixels.
_DIAGONAL = 1.5  # Of the print, in the units of the demo clip's poses. It then just stays in the frame.
_MARGIN = 0.03  # Paper around the picture, as a share of its longer side.
_PAPER, _GROUND = (244, 247, 248), (84, 60, 48)


class Rehearsal(Source[Bytes]):
    """A model's picture on paper, moved as the demo clip moves a bundled one."""

    length: int

    def __init__(self, model: Model) -> None:
        self._clip = DemoClip(resolution=_SIZE)
        self.name, self.camera, self.length = f"demo:{model.name}", self._clip.camera, self._clip.length
        picture = reduced(model.picture, min(_SIZE))
        margin = round(_MARGIN * max(picture.shape))
        self._sheet = cv2.copyMakeBorder(picture, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=_PAPER)
        step = _DIAGONAL / np.hypot(*picture.shape[:2])
        left, top = -step * (np.array(self._sheet.shape[1::-1]) - 1) / 2
        self._target_from_sheet = np.array([[step, 0, left], [0, step, top], [0, 0, 0], [0, 0, 1]])
        self._next = 0

    def read(self, timeout_s: float | None = None) -> Frame[Bytes] | None:
        if (index := self._next) >= self.length:
            self._status = Status(State.ENDED)
            return None
        self._next += 1
        frame_from_sheet = self._clip.camera.matrix @ self._clip.camera_from_target(index)[:3] @ self._target_from_sheet
        image = cv2.warpPerspective(self._sheet, frame_from_sheet, _SIZE, borderValue=_GROUND)
        return Frame(cast(Bytes, image), index, index / self.fps)

    def seek(self, index: int) -> None:
        self._next, self._status = index, Status(State.RUNNING)
