"""Films whose frames hold their own alpha, as a grey picture beside or below the colours."""

from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes
from recognizer.drawing.texture import premultiplied
from recognizer.errors import InputError

_AXES = {"stacked": 0, "side-by-side": 1}
_NOISE = 3  # Levels by which compression moves a plain black or white.
_EXCESS = 24  # Levels. Compression lifts a premultiplied colour above its alpha by less, but for specks along edges.


class Unstacker:
    """Joins the two halves of a film's frames. The colours may or may not have been multiplied by the alpha."""

    def __init__(self, layout: str) -> None:
        if layout not in _AXES:
            raise InputError(f"the alpha must be one of {', '.join(_AXES)}, got {layout!r}")
        self._axis = _AXES[layout]
        self._is_straight = False  # Once a frame has had colours that are brighter than their alpha.

    def __call__(self, picture: Bytes) -> Bytes:
        if not (half := picture.shape[self._axis] // 2):
            raise InputError("it is too small to have two halves")
        colours, grey = (
            (picture[:, :half, :3], picture[:, -half:, :3])
            if self._axis
            else (picture[:half, :, :3], picture[-half:, :, :3])
        )
        alpha = cv2.cvtColor(grey, cv2.COLOR_BGR2GRAY)
        alpha = cv2.addWeighted(alpha, 255 / (255 - 2 * _NOISE), alpha, 0, -255 * _NOISE / (255 - 2 * _NOISE))
        if not self._is_straight:
            excess = cv2.subtract(colours[::2, ::2], cv2.merge([alpha[::2, ::2]] * 3))
            self._is_straight = bool(cv2.erode(excess, np.ones((3, 3), np.uint8)).max() > _EXCESS)
        joined = cast(Bytes, cv2.merge([*cv2.split(colours), alpha]))
        return premultiplied(joined) if self._is_straight else cast(Bytes, cv2.min(joined, cv2.merge([alpha] * 4)))
