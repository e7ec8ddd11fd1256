"""Laying pictures on a print: each fitted to its box, in the print's light, and behind its occluders."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.drawing.gains import Gains
from recognizer.drawing.matte import Prints, clear_grazing
from recognizer.drawing.panels import Panel, Span
from recognizer.drawing.pasting import Paste, paste
from recognizer.drawing.view import Sizes, View
from recognizer.targets.model import Model
from recognizer.tracking.sighting import Sighting

_WHOLE = 0.0, 0.0, 1.0, 1.0
_BLEED, _BLEED_PX = 0.004, 1.5  # Beyond each edge: a share of the print for a careless cut, and pixels for blur.
_MAX_BLEED = 0.05
_BEND_BLEED, _MAX_BEND_BLEED = 0.7, 0.03  # A bend is least sure at its rim. It adds this share of its waviness.
_ON_EDGE = 1.5e-3  # A box's side within this share of the print's edge is that edge: thirds are typed as 0.333.


class Placed(NamedTuple):
    """A layer at one moment."""

    picture: Callable[[], Bytes | None]  # BGR or premultiplied BGRA. It is asked for only if it is in view.
    fit: str
    box: tuple[float, float, float, float] = _WHOLE
    face: str | None = None

    @property
    def overhangs(self) -> Floats:
        """How far it reaches past the print: [[left, top], [right, bottom]]."""
        left, top, width, height = self.box
        return np.array([[-left, -top], [left + width - 1, top + height - 1]])


class _Surface(NamedTuple):
    """What all the layers of one panel share."""

    sizes: Sizes | None  # None if the panel itself is out of view.
    bleed: Floats
    gains: Gains
    streak: Floats = np.zeros(2)


class Painter:
    """Lays pictures on the prints of `models`, and remembers each print from frame to frame."""

    def __init__(self, models: Iterable[Model], *, matte: bool, light: bool) -> None:
        self._prints = Prints(models)
        self._matte, self._light = matte, light

    def paint(self, view: View, image: Bytes, sighting: Sighting, layers: Sequence[Placed]) -> None:
        """Draw a sighting's layers on the image that shows a view."""
        first, last = [], []  # What reaches past a box's edge is in front of its other faces.
        panels = view.panels(sighting, [layer.face for layer in layers if layer.face])
        needs_all = self._matte and any(panel.is_grazing for panel in panels)
        compared = []
        for panel in panels:
            own = [each for each in layers if each.face == panel.face or (not each.face and panel.is_printed)]
            if own or needs_all:
                surface = self._measured(view, sighting, panel)
                compared += [(panel, surface.gains.visible)] if surface.gains.visible is not None else []
                within = len(list(takewhile(lambda layer: layer.overhangs.max() < _ON_EDGE, own)))
                first += [(panel, surface, layer) for layer in own[:within]]
                last += [(panel, surface, layer) for layer in own[within:]]
        clear_grazing(compared)
        for panel, surface, layer in first + last:
            _draw(view, image, panel, surface, layer)

    def _measured(self, view: View, sighting: Sighting, panel: Panel) -> _Surface:
        if (sizes := view.sizes(mesh := panel.mesh())) is None:
            return _Surface(None, np.zeros(2), Gains())
        bleed = np.minimum(_BLEED + _BLEED_PX / sizes.sides_of(panel), _MAX_BLEED) * (not panel.is_closed, 1)
        if not panel.is_printed:
            return _Surface(sizes, bleed, Gains())
        seen = self._prints.of(sighting, panel)
        if self._matte or self._light:
            seen.update(view.frame, mesh, sizes)
        else:
            seen.follow(view.frame, mesh)
        light, visible = seen.light if self._light else None, seen.visible if self._matte else None
        gains = Gains(light, visible, seen.outline(bleed))
        return _Surface(sizes, bleed + min(_BEND_BLEED * panel.waviness, _MAX_BEND_BLEED), gains, seen.streak)


def _draw(view: View, image: Bytes, panel: Panel, surface: _Surface, layer: Placed) -> None:
    on_edge = np.abs(layer.overhangs) < _ON_EDGE
    before, after = np.where(on_edge, surface.bleed, layer.overhangs)
    box = Span((1 + after - before) / 2, np.maximum(1 + before + after, _ON_EDGE))
    if on_edge.all():
        sizes = surface.sizes
    else:
        seen = view.sizes(panel.mesh(part := Span(box.centre, np.minimum(box.size, (panel.turn, np.inf)))))
        sizes = seen and Sizes(seen.near / part.size, seen.far / part.size)
    if sizes is None or (picture := layer.picture()) is None:
        return
    extent = _fitted(np.divide(picture.shape[1::-1], panel.size), box.size, layer.fit)
    shown = Span(box.centre, np.minimum(extent, box.size))
    gains = surface.gains.on_whole
    if not on_edge.all():
        gains = surface.gains.on_part if _touches(panel, shown) else surface.gains.beside
    bleeds = 1.0 * on_edge * (extent > box.size - _ON_EDGE)
    paste(view, image, panel, Paste(picture, sizes, extent, shown, gains, surface.bleed[1], surface.streak, bleeds))


def _touches(panel: Panel, span: Span) -> bool:
    across, down = span.centre - 0.5
    return bool((np.abs([math.remainder(across, panel.turn), down]) < (1 + span.size) / 2 + _ON_EDGE).all())


def _fitted(shape: Floats, box: Floats, fit: str) -> Floats:
    """Return the extent of a picture with the proportions `shape`, fitted to a box."""
    if fit == "stretch":
        return box
    return np.asarray(shape * (min if fit == "contain" else max)(box / shape))
