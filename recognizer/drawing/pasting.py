"""Putting one picture on a part of a panel."""

from collections.abc import Callable

import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.drawing.compositing import composite
from recognizer.drawing.panels import Panel, Span, swapped
from recognizer.drawing.texture import texture
from recognizer.drawing.view import Sizes, View


def paste(
    view: View,
    image: Bytes,
    panel: Panel,
    sizes: Sizes,
    picture: Bytes,
    extent: Floats,
    shown: Span,
    gains_on: Callable[[Panel, Span], tuple[Bytes, Floats]],
    swell: float = 0.0,
) -> None:
    """Draw the part `shown` of a picture that has the same centre, and the size `extent`. `sizes` are the panel's."""
    picture, span = texture(picture, sizes.near * extent), Span(shown.centre, sizes.reach_of(panel, shown.size))
    if span.size[0] == panel.turn:
        picture, extent = _middle(picture, panel.turn / extent[0]), np.array([panel.turn, extent[1]])
        if panel.faces_away(span.centre[0]):
            picture, span = swapped(picture), Span(span.centre + np.array([panel.turn / 2, 0]), span.size)
    gains, scales = gains_on(panel, span)
    mesh = view.from_frame(panel.mesh(span, swell + (span.size[1] - shown.size[1]) / 2))
    gains = texture(gains, sizes.near * span.size / scales)
    composite(picture, tuple(span.size / extent), gains, tuple(scales), mesh, image)


def _middle(picture: Bytes, share: float) -> Bytes:
    """Return so much of a picture's width, and at least two columns."""
    width = picture.shape[1]
    cut = max(min(round((1 - share) * width / 2), width // 2 - 1), 0)
    return np.ascontiguousarray(picture[:, cut : width - cut])
