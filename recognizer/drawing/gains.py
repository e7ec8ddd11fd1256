"""The light, the matte and the mask of a print, as factors for the channels of a premultiplied picture on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats, Singles
from recognizer.drawing.compositing import UNIT_GAIN
from recognizer.drawing.panels import Panel, Span

_Image = TypeVar("_Image", Bytes, Singles)

_MAX_SIDE = 1024  # Of the factors for one box: several prints, each with a matte as fine as it is measured.
_FADE = 0.5  # Of the print. So far past its edge, nothing tells where an occluder has gone.
_LEAST_DEPTH = 0.06  # One that reaches less far into the print goes only as far out of it, so an error makes no stripe.
_UNCOVERED = 0.99
_PLAIN = np.full((2, 2, 4), UNIT_GAIN, np.uint8)


@dataclass(frozen=True, eq=False)
class Gains:
    """Each array lies over the panel's own span. A method gives (H, W, 4) factors that are centred on another span,
    and how many times their width and height that is.
    """

    light: Singles | None = None
    visible: Singles | None = None
    mask: Singles | None = None

    def on_whole(self, panel: Panel, span: Span) -> tuple[Bytes, Floats]:
        """For a layer whose box is the print, which the mask cuts."""
        if np.allclose(span.centre, panel.span.centre):
            return self._cut, span.size
        return _resampled(self._cut, panel, span), np.ones(2)

    def on_part(self, panel: Panel, span: Span) -> tuple[Bytes, Floats]:
        """For any other layer that touches the print. Off that, it has the nearest light.

        What covers the print's edge goes on outwards and fades, or a fingertip would float in the layer.
        """
        if self._seen is None or self._seen.min() >= _UNCOVERED:
            return self.beside(panel, span)
        places = _places(panel, span, self._seen.shape)
        beyond = [np.maximum(np.abs(each) - 0.5, 0) for each in places]
        inner = [
            np.sign(each) * (np.abs(each) - off - np.minimum(off, _LEAST_DEPTH))
            for each, off in zip(places, beyond, strict=True)
        ]
        across, down = (np.cos(np.pi / 2 * np.minimum(off / _FADE, 1)) ** 2 for off in beyond)
        seen = np.maximum(_sampled(self._seen, places), _sampled(self._seen, inner))
        light = None if self.light is None else _sampled(self.light, _places(panel, span, self.light.shape))
        return _factors(light, 1 - (1 - seen) * np.outer(down, across)), np.ones(2)

    def beside(self, panel: Panel, span: Span) -> tuple[Bytes, Floats]:
        """For a layer that lies apart from the print, such as a button: the nearest light, and no matte."""
        return _resampled(self._lit, panel, span), np.ones(2)

    @cached_property
    def _lit(self) -> Bytes:
        return _factors(self.light, None)

    @cached_property
    def _cut(self) -> Bytes:
        if self.mask is None:
            return _factors(self.light, self.visible)
        return _factors(self.light, self.mask if self.visible is None else self._mask_by(self.visible) * self.visible)

    @cached_property
    def _seen(self) -> Singles | None:
        """What lies outside the mask covers nothing."""
        if self.visible is None or self.mask is None:
            return self.visible
        return np.maximum(self.visible, 1 - self._mask_by(self.visible))

    def _mask_by(self, other: Singles) -> Singles:
        assert self.mask is not None
        return cast(Singles, cv2.resize(self.mask, other.shape[::-1]))


def _factors(light: Singles | None, opacity: Singles | None) -> Bytes:
    if light is None and opacity is None:
        return _PLAIN
    light = np.ones((1, 1, 3), np.float32) if light is None else light
    opacity = np.ones(np.maximum(light.shape[:2], 2), np.float32) if opacity is None else opacity
    gains = cv2.resize(cv2.cvtColor(light, cv2.COLOR_BGR2BGRA), opacity.shape[::-1])  # Its alpha is 1.
    return cast(Bytes, cv2.multiply(gains, cv2.merge([opacity] * 4), scale=UNIT_GAIN, dtype=cv2.CV_8U))


def _resampled(gains: Bytes, panel: Panel, span: Span) -> Bytes:
    return _sampled(gains, _places(panel, span, gains.shape))


def _places(panel: Panel, span: Span, shape: tuple[int, ...]) -> list[Singles]:
    """Return where to sample an array of a shape, across a span and down it, from the middle of the panel's own."""
    counts = np.ceil(2 * span.size * shape[1::-1]).clip(2, _MAX_SIDE).astype(int)  # Twice as fine blurs less.
    u, v = (
        span.centre[axis] - panel.span.centre[axis] + ((np.arange(count) + 0.5) / count - 0.5) * span.size[axis]
        for axis, count in enumerate(counts)
    )
    if np.isfinite(turn := panel.turn):
        u = (u + turn / 2) % turn - turn / 2
    return [u.astype(np.float32), v.astype(np.float32)]


def _sampled(image: _Image, places: list[Singles]) -> _Image:
    """Past its edges, an image goes on as it is there."""
    xs, ys = np.meshgrid(*((each + 0.5) * side - 0.5 for each, side in zip(places, image.shape[1::-1], strict=True)))
    return cast(_Image, cv2.remap(image, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
