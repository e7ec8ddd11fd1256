"""Putting one picture on a part of a panel."""

from collections.abc import Callable
from typing import NamedTuple, cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.drawing.compositing import composite
from recognizer.drawing.gains import Gains
from recognizer.drawing.panels import Panel, Span, swapped
from recognizer.drawing.texture import streaked, texture
from recognizer.drawing.view import Sizes, View

_MAX_ENLARGED_SIDE = 2048  # Of a small picture that is to be streaked.


class Paste(NamedTuple):
    """A picture on a panel. Lengths are shares of the panel's width and height."""

    picture: Bytes  # BGR or premultiplied BGRA.
    sizes: Sizes  # The panel's, where the picture is.
    extent: Floats = np.ones(2)  # Of the whole picture,
    shown: Span = Span()  # and the part about its centre that is drawn.
    gains_on: Callable[[Panel, Span], tuple[Bytes, Floats]] = Gains().on_whole
    swell: float = 0.0  # As for `Panel.mesh`.
    streak: Floats = np.zeros(2)
    bleeds: Floats = np.zeros((2, 2))  # 1 for a side that must hide the print's edge: [[left, top], [right, bottom]].


def paste(view: View, image: Bytes, panel: Panel, pasted: Paste) -> None:
    """Draw it on the image that shows a view."""
    pasted = pasted._replace(picture=texture(pasted.picture, pasted.sizes.near * pasted.extent))
    is_ring = pasted.sizes.reach_of(panel, pasted.shown.size)[0] == panel.turn
    if is_ring:
        pasted = _cropped(pasted, np.array([panel.turn, pasted.extent[1]]))
        pasted = pasted._replace(extent=np.array([panel.turn, pasted.extent[1]]))
    if pasted.streak.any():
        pasted = _streaked(pasted, is_ring)
    picture, sizes, extent, shown = pasted[:4]
    span = Span(shown.centre, sizes.reach_of(panel, shown.size))
    if is_ring and panel.faces_away(span.centre[0]):
        picture, span = swapped(picture), Span(span.centre + np.array([panel.turn / 2, 0]), span.size)
    gains, scales = pasted.gains_on(panel, span)
    gains = texture(gains, sizes.near * span.size / scales)
    mesh = view.from_frame(panel.mesh(span, pasted.swell + 0.5 / sizes.near[1]))
    composite(np.ascontiguousarray(picture), tuple(span.size / extent), gains, tuple(scales), mesh, image)


def _cropped(pasted: Paste, size: Floats) -> Paste:
    """Cut the picture to a size, to the nearest pixel. At least two stay."""
    sides = np.array(pasted.picture.shape[1::-1])
    x, y = cut = np.rint((1 - size / pasted.extent) * sides / 2).clip(0, sides // 2 - 1).astype(int)
    picture = pasted.picture[y : sides[1] - y, x : sides[0] - x]
    return pasted._replace(picture=picture, extent=pasted.extent * (1 - 2 * cut / sides))


def _streaked(pasted: Paste, is_ring: bool) -> Paste:
    """Streak the picture and its edges. One that bleeds is drawn out first, or the print's own streak would show."""
    size = np.minimum(pasted.shown.size, pasted.extent)
    density = pasted.picture.shape[1::-1] / pasted.extent
    least = np.minimum(pasted.sizes.near / 2, _MAX_ENLARGED_SIDE / size)
    if (density < least).any():
        sides = np.ceil(np.maximum(density, least) * size).clip(2).astype(int)
        scale = density * size / sides
        back = np.column_stack([np.diag(scale), (density * pasted.extent - 1 - scale * (sides - 1)) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cast(Bytes, cv2.warpAffine(pasted.picture, back, sides.tolist(), None, flags, cv2.BORDER_REPLICATE))
        pasted = pasted._replace(picture=picture, extent=size)
    else:
        pasted = _cropped(pasted, size)
    picture, density = pasted.picture, pasted.picture.shape[1::-1] / pasted.extent
    streak = pasted.streak * density
    half = np.ceil(np.abs(streak) / 2)
    drawn_out = half * pasted.bleeds * (not is_ring, 1)
    picture = _padded(picture, drawn_out, cv2.BORDER_REPLICATE)
    picture = _padded(picture, ((2 * half + 1) - drawn_out) * (not is_ring, 1), cv2.BORDER_CONSTANT)
    picture = streaked(picture, streak, cv2.BORDER_WRAP if is_ring else cv2.BORDER_CONSTANT)
    extent = picture.shape[1::-1] / density
    shown = Span(pasted.shown.centre, np.where([is_ring, False], pasted.shown.size, extent))
    return pasted._replace(picture=picture, extent=extent, shown=shown)


def _padded(picture: Bytes, margins: Floats, border: int) -> Bytes:
    (left, top), (right, bottom) = margins.astype(int).tolist()
    return cast(Bytes, cv2.copyMakeBorder(picture, top, bottom, left, right, border))
