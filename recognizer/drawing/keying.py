"""Transparency that a file does not hold as such: a green screen, or an alpha picture beside or below the colours."""

import re
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes
from recognizer.drawing.texture import premultiplied
from recognizer.errors import InputError

_AXES = {"stacked": 0, "side-by-side": 1}
_NOISE = 3  # Levels by which compression moves a plain black or white.
_EXCESS = 24  # Levels. Compression lifts a premultiplied colour above its alpha by less, but for specks along edges.

_MIN_CHROMA = 24  # Levels between a key's channels. With fewer it is a grey, and has no hue to go by.
_GREY_NEAR, _GREY_FAR = 12, 48  # Levels from a grey key, within which a pixel is clear and beyond which it is opaque.
_OFF_HUE = 1.4  # What chroma across the key's hue counts against chroma along it: the screen is within 35 degrees.
_PURE = 0.55  # Of the key's saturation. A pixel with that much is bare screen, however brightly it is lit.
_DARKEST = 0.2  # Of the key's chroma. Under that, the hue of a dark subject is mostly noise.
_CLEAR, _SOLID = 0.12, 0.92  # Opacities up to and from which the rest is taken for noise.
_CELL_PX = 8  # The screen and the subject's colour are estimated on cells of this side.
_EDGE = np.ones((5, 5), np.uint8)  # Chroma is stored at half size, so the screen's seeps 2 px into the subject.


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


class Keyer:
    """Takes a screen of one colour out of pictures.

    A pixel is its subject plus a share of the screen behind it (Smith and Blinn, "Blue screen matting", 1996). That
    screen is estimated from the bare parts nearby, so it may be lit unevenly, and its share is subtracted.
    """

    def __init__(self, colour: str) -> None:
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
            raise InputError(f'the key must be a colour such as "#00b140", got {colour!r}')
        self._key = np.array(list(bytes.fromhex(colour[1:])[::-1]), np.float32)

    def __call__(self, picture: Bytes) -> Bytes:
        colours = picture[..., :3].astype(np.float32)
        chroma = self._key - self._key.mean()
        if np.ptp(self._key) < _MIN_CHROMA:
            alpha = ((np.abs(colours - self._key).max(axis=2) - _GREY_NEAR) / (_GREY_FAR - _GREY_NEAR)).clip(0, 1)
        else:
            along = chroma / (chroma @ chroma)
            across = np.cross(along, np.ones(3)) / np.sqrt(3)
            alpha = ((1 - colours @ along + _OFF_HUE * np.abs(colours @ across) - _CLEAR) / (_SOLID - _CLEAR)).clip(
                0, 1
            )
        subject = np.minimum(colours - (1 - alpha[..., None]) * self._key, 255 * alpha[..., None])
        return np.dstack([subject.clip(0, 255), 255 * alpha]).round().astype(np.uint8)
