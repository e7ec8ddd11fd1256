"""The light, the matte and the mask of a print, as factors for the channels of a premultiplied picture on it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats, Singles
from recognizer.drawing.compositing import UNIT_GAIN
from recognizer.drawing.panels import Panel, Span

_MAX_SIDE = 1024  # Of the factors for one box: several prints, each with a matte as fine as it is measured.
_PLAIN = np.full((2, 2, 4), UNIT_GAIN, np.uint8)


@dataclass(frozen=True, eq=False)
class Gains:
    """Each array lies over the panel's own span. A method gives (H, W, 4) factors that are centred on another span,
    and how many times their width and height that is.
    """

    light: Singles | None = None
    visible: Singles | None = None
    mask: Singles | None = None
    bleed: Floats = field(default_factory=lambda: np.zeros(2))

    def on_whole(self, panel: Panel, span: Span) -> tuple[Bytes, Floats]:
        """For a layer whose box is the print, which the mask cuts."""
        if np.allclose(span.centre, panel.span.centre):
            return self._cut, span.size
        return _resampled(self._cut, panel, span), np.ones(2)

    def on_part(self, panel: Panel, span: Span) -> tuple[Bytes, Floats]:
        """For any other layer. Off the print it has the nearest light, and no matte."""
        gains = _resampled(self._uncut, panel, span)
        if self.visible is not None:
            for axis in (1,) if panel.is_closed else (0, 1):
                count, turn = gains.shape[1 - axis], (panel.turn, np.inf)[axis]
                places = span.centre[axis] - 0.5 + ((np.arange(count) + 0.5) / count - 0.5) * span.size[axis]
                places = places if np.isinf(turn) else (places + turn / 2) % turn - turn / 2
                if (off := np.abs(places) > 0.5 + self.bleed[axis] + span.size[axis] / count).any():
                    where = (slice(None), off) if axis == 0 else (off,)
                    gains[where] = _resampled(self._lit, panel, span, gains.shape[1::-1])[where]
        return gains, np.ones(2)

    @cached_property
    def _lit(self) -> Bytes:
        return _factors(self.light, None)

    @cached_property
    def _cut(self) -> Bytes:
        if self.mask is None:
            return self._uncut
        return _factors(self.light, self.mask if self.visible is None else self._mask_by(self.visible) * self.visible)

    @cached_property
    def _uncut(self) -> Bytes:
        if self.visible is None or self.mask is None:
            return _factors(self.light, self.visible)
        return _factors(self.light, np.maximum(self.visible, 1 - self._mask_by(self.visible)))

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


def _resampled(gains: Bytes, panel: Panel, span: Span, size: tuple[int, ...] | None = None) -> Bytes:
    """Return the factors over a span. They go on as they are at the print's edges, or round a label."""
    sides = np.array(gains.shape[1::-1])
    counts = np.array(size or np.ceil(2 * span.size * sides).clip(2, _MAX_SIDE), int)  # Twice as fine blurs less.
    u, v = (
        span.centre[axis] - panel.span.centre[axis] + ((np.arange(count) + 0.5) / count - 0.5) * span.size[axis]
        for axis, count in enumerate(counts)
    )
    if np.isfinite(turn := panel.turn):
        u = (u + turn / 2) % turn - turn / 2
    xs, ys = np.meshgrid(
        *(((each + 0.5) * side - 0.5).astype(np.float32) for each, side in zip((u, v), sides, strict=True))
    )
    return cast(Bytes, cv2.remap(gains, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
