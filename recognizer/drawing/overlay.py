"""A picture or a film that sits on a print: fitted to it, in its light, and behind what covers it."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self, cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats, Singles
from recognizer.drawing.film import Film
from recognizer.drawing.matte import Prints
from recognizer.drawing.texture import filtered
from recognizer.drawing.view import Sizes, View
from recognizer.errors import InputError
from recognizer.io.files import PathLike
from recognizer.targets.model import Model
from recognizer.tracking.sighting import Sighting

_FITS = ("cover", "contain", "stretch")
_BLEED, _BLEED_PX = 0.004, 1.5  # Beyond each edge: a share of the print for a careless cut, and pixels for blur.
_MAX_BLEED = 0.05
_UNIT_GAIN = 128  # Gains are applied as bytes, which is several times faster.


class Layer(NamedTuple):
    picture: Bytes  # BGR or premultiplied BGRA.
    square_from_layer: Floats  # (3, 3), between the unit squares of the picture and of the target.


class Overlay:
    """A picture, animation or video, for `Canvas.overlay` to lay on the prints of `models`.

    `content` is a file, or a grey, BGR or BGRA array. A film starts when it is first drawn, runs at its own speed, and
    repeats. `fit` is "cover", "contain" or "stretch". With `matte`, what is in front of a print stays in front; with
    `light`, the print's light falls on the overlay. A file that cannot be read raises InputError at once.

    >>> import recognizer
    >>> from recognizer.drawing import Canvas
    >>> model = recognizer.load("coffee")
    >>> canvas, red = Canvas(model.picture), Overlay(np.full((9, 16, 3), (0, 0, 200), np.uint8), [model], light=False)
    >>> canvas.overlay(recognizer.Detector([model]).detect(model.picture)[0], red)
    >>> canvas.image[100, 100].tolist()
    [0, 0, 200]
    """

    def __init__(
        self,
        content: PathLike | Bytes,
        models: Iterable[Model],
        *,
        fit: str = "cover",
        matte: bool = True,
        light: bool = True,
    ) -> None:
        if fit not in _FITS:
            raise InputError(f"the fit must be one of {', '.join(_FITS)}, got {fit!r}")
        self._prints = Prints(models)
        self._film = Film(content)
        self._fit, self._matte, self._light = fit, matte, light
        self._start_s: float | None = None

    def close(self) -> None:
        """Let go of the file."""
        self._film.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def layer(self, frame: Bytes, view: View, sighting: Sighting, time_s: float) -> Layer | None:
        """Return what a canvas is to paste, or None if the print is out of view."""
        if not math.isfinite(time_s):
            raise InputError(f"a frame's time must be finite, got {time_s}")
        if (sizes := view.sizes(view.ideal_from_square(sighting))) is None:
            return None
        self._start_s = time_s if self._start_s is None else min(self._start_s, time_s)
        bleed = np.minimum(_BLEED + _BLEED_PX / sizes.far, _MAX_BLEED)
        picture, extent = _fitted(
            self._film.picture_at(time_s - self._start_s), sighting.size, 1 + 2 * bleed, self._fit
        )
        picture = filtered(picture, Sizes(*(size * extent for size in sizes)))
        left, top = (1 - extent) / 2
        square_from_layer = np.array([[extent[0], 0, left], [0, extent[1], top], [0, 0, 1]])

        seen = self._prints.of(sighting)
        if self._matte or self._light:
            seen.update(frame, view, sighting, sizes)
        opacity = seen.outline(bleed)
        if self._matte:
            opacity = seen.visible if opacity is None else cv2.resize(opacity, seen.visible.shape[::-1]) * seen.visible
        if opacity is None and not self._light:
            return Layer(picture, square_from_layer)
        gains = _gains(seen.light if self._light else None, opacity)
        least = np.minimum(sizes.near, gains.shape[1::-1])  # On a tiny picture, the matte would be blurred.
        return Layer(_multiplied(picture, gains, extent, least), square_from_layer)


def _fitted(picture: Bytes, print_size: tuple[float, float], bled: Floats, fit: str) -> tuple[Bytes, Floats]:
    """Return the part of a picture that is shown, and its width and height as shares of the print's."""
    if fit == "stretch":
        return picture, bled
    size = np.array(picture.shape[1::-1])
    scales = bled * print_size / size
    if fit == "contain":
        return picture, bled * scales.min() / scales
    left, top = np.minimum(np.rint(size * (1 - scales / scales.max()) / 2), (size - 1) // 2).astype(int)
    return picture[top : size[1] - top, left : size[0] - left], bled


def _gains(light: Singles | None, opacity: Singles | None) -> Bytes:
    """Return (H, W, 4) factors for a premultiplied picture on the target's square."""
    if light is None:
        assert opacity is not None
        light = np.ones((1, 1, 3), np.float32)
    opacity = np.ones(light.shape[:2], np.float32) if opacity is None else opacity
    planes = [*cv2.split(cv2.resize(light, opacity.shape[::-1])), np.ones_like(opacity)]
    return cast(Bytes, cv2.convertScaleAbs(cv2.merge([plane * opacity for plane in planes]), alpha=_UNIT_GAIN))


def _multiplied(picture: Bytes, gains: Bytes, extent: Floats, least_size: Floats) -> Bytes:
    size = np.maximum(picture.shape[1::-1], np.ceil(least_size)).astype(int)
    picture = cast(Bytes, cv2.resize(picture, size.tolist()))
    if picture.shape[2] == 3:
        picture = cast(Bytes, cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA))
    full = np.array(gains.shape[1::-1])
    scale = extent * full / size
    gains_from_picture = np.column_stack([np.diag(scale), (1 - extent) / 2 * full + scale / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    spread = cv2.warpAffine(gains, gains_from_picture, size.tolist(), None, flags, cv2.BORDER_REPLICATE)
    return cast(Bytes, cv2.multiply(picture, spread, scale=1 / _UNIT_GAIN))
