"""A picture or a film that sits on a print: fitted to it, in its light, and behind its occluders."""

from collections.abc import Iterable
from functools import partial
from typing import Self

from recognizer.arrays import Bytes
from recognizer.drawing.film import Film
from recognizer.drawing.layers import Painter, Placed
from recognizer.drawing.view import View
from recognizer.errors import InputError
from recognizer.io.files import PathLike
from recognizer.targets.model import Model
from recognizer.tracking.sighting import Sighting

_FITS = ("cover", "contain", "stretch")


class Overlay:
    """A picture, animation or video, for `Canvas.overlay` to lay on the prints of `models`.

    `content` is a file, or a grey, BGR or BGRA array. A film starts when it is first drawn, runs at its own speed, and
    repeats. `fit` is "cover", "contain" or "stretch". With `matte`, what is in front of a print stays in front; with
    `light`, the print's light falls on the overlay. A file that cannot be read raises InputError at once.

    >>> import numpy as np, recognizer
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
        self._painter = Painter(models, matte=matte, light=light)
        self._film = Film(content)
        self._fit = fit
        self._start_s: float | None = None

    def close(self) -> None:
        """Let go of the file."""
        self._film.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def draw(self, view: View, image: Bytes, sighting: Sighting, time_s: float) -> None:
        """Do the work of `Canvas.overlay`."""
        self._painter.paint(view, image, sighting, [Placed(partial(self._picture_at, time_s), self._fit)])

    def _picture_at(self, time_s: float) -> Bytes:
        self._start_s = time_s if self._start_s is None else min(self._start_s, time_s)
        return self._film.picture_at(time_s - self._start_s)
