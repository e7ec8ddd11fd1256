"""A picture or a film that sits on a print: fitted to it, in its light, and behind its occluders."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self, cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats, Singles
from recognizer.drawing.compositing import UNIT_GAIN
from recognizer.drawing.film import Film
from recognizer.drawing.matte import Prints
from recognizer.drawing.panels import Panel
from recognizer.drawing.view import Sizes, View
from recognizer.errors import InputError
from recognizer.io.files import PathLike
from recognizer.targets.model import Model
from recognizer.tracking.sighting import Sighting

_FITS = ("cover", "contain", "stretch")
_BLEED, _BLEED_PX = 0.004, 1.5  # Beyond each edge: a share of the print for a careless cut, and pixels for blur.
_MAX_BLEED = 0.05


class Layer(NamedTuple):
    """A picture that is centred on a print. Widths and heights are shares of the print's."""

    picture: Bytes  # BGR or premultiplied BGRA.
    sizes: Sizes  # The print's, on screen.
    extent: Floats = np.ones(2)  # Of the whole picture,
    shown: Floats = np.ones(2)  # and of the part that is drawn.
    gains: Bytes = np.full((2, 2, 4), UNIT_GAIN, np.uint8)  # Factors for the picture's channels, over the print.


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

    def layer(self, frame: Bytes, view: View, sighting: Sighting, panel: Panel, time_s: float) -> Layer | None:
        """Return what a canvas is to paste on a panel of a sighting, or None if that is out of view."""
        if not math.isfinite(time_s):
            raise InputError(f"a frame's time must be finite, got {time_s}")
        if (sizes := view.sizes(mesh := panel.mesh())) is None:
            return None
        self._start_s = time_s if self._start_s is None else min(self._start_s, time_s)
        bleed = np.minimum(_BLEED + _BLEED_PX / sizes.sides_of(panel), _MAX_BLEED) * (not panel.is_closed, 1)
        picture = self._film.picture_at(time_s - self._start_s)
        extent = _fitted(np.divide(picture.shape[1::-1], panel.size), 1 + 2 * bleed, self._fit)
        layer = Layer(picture, sizes, extent, np.minimum(extent, 1 + 2 * bleed))

        seen = self._prints.of(sighting, panel)
        if self._matte or self._light:
            seen.update(frame, mesh, sizes)
        opacity = seen.outline(bleed)
        if self._matte:
            opacity = seen.visible if opacity is None else cv2.resize(opacity, seen.visible.shape[::-1]) * seen.visible
        if opacity is None and not self._light:
            return layer
        return layer._replace(gains=_gains(seen.light if self._light else None, opacity))


def _fitted(shape: Floats, bled: Floats, fit: str) -> Floats:
    """Return the extent of a picture with the proportions `shape`, fitted to `bled`."""
    if fit == "stretch":
        return bled
    return np.asarray(shape * (min if fit == "contain" else max)(bled / shape))


def _gains(light: Singles | None, opacity: Singles | None) -> Bytes:
    """Return (H, W, 4) factors for a premultiplied picture over the print."""
    if light is None:
        assert opacity is not None
        light = np.ones((1, 1, 3), np.float32)
    opacity = np.ones(light.shape[:2], np.float32) if opacity is None else opacity
    planes = [*cv2.split(cv2.resize(light, opacity.shape[::-1])), np.ones_like(opacity)]
    return cast(Bytes, cv2.convertScaleAbs(cv2.merge([plane * opacity for plane in planes]), alpha=UNIT_GAIN))
