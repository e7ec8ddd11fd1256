"""Taking a green screen, or one of any colour, out of a picture.

A pixel is its subject plus a share of the screen (Smith and Blinn, "Blue screen matting", 1996). Its tint is its chroma
along the screen's hue, less that across it, and is linear in that share. The screen behind each pixel, and the colour
of the subject there, are estimated from plain parts nearby. So the light may be uneven, and no fringe is left.
"""

import math
import re
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Matrix, Singles, Vector, Volume
from recognizer.drawing.planes import HALF, ONE, ZERO
from recognizer.drawing.raster import within
from recognizer.errors import InputError
from recognizer.jit import kernel, view

_MIN_CHROMA = 24  # Levels between a key's channels. With fewer it is a grey, and has no hue to go by.
_GREY_NEAR, _GREY_FAR = 12, 48  # Levels from a grey key, within which a pixel is clear and beyond which it is opaque.
_OFF_HUE = np.float32(1.4)  # What chroma across the hue counts against the tint. Hues 35 degrees away have none.
_MIN_TINT = 16  # In levels. A screen with less would be lost in a dark subject's noise.
_LIKELY = 0.25  # Of the key's saturation: what may be the screen. People type a purer colour than they film.
_BARE = 0.7  # Of that screen's usual saturation: what is bare screen, however brightly it is lit.
_CLEAR, _NOISE = np.float32(0.05), np.float32(7)  # Of the screen's tint, this share and so many levels are noise.
_SOLID = np.float32(0.88)  # The rest of an opacity is light that spilled from the screen.
_OFF_LINE = np.float32(0.2)  # Of the way from screen to subject. A colour so far beside it is no mixture of those two.
_WISP = np.float32(0.12)  # With more of the screen than this, a pixel is surely not solid.
_EDGE_CELLS = 2  # How deep a soft edge may reach into the subject.
_HAIR_CELLS = 12  # How deep hair may, through which the screen shows.
_MIN_MIXED = np.float32(0.06)  # A cell that is this share of the way from a neighbour to the screen is their mixture,
_MIN_COSINE = np.float32(0.95)  # if it has gone that way within 18 degrees, in colour and in chroma. Shading does not.
_CELL_PX = 4  # The estimates are made on cells of this side, or larger ones
_MAX_CELLS = 20_000  # if there would be more than these.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Keyer:
    """Gives premultiplied BGRA for a picture, without what has about the `colour`."""

    def __init__(self, colour: str) -> None:
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
            raise InputError(f'the key must be a colour such as "#00b140", got {colour!r}')
        self._key = np.array(list(bytes.fromhex(colour[1:])[::-1]), np.float32)

    def __call__(self, picture: Bytes) -> Bytes:
        keyed = cast(Bytes, cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)) if picture.shape[2] == 3 else picture.copy()
        if np.ptp(self._key) < _MIN_CHROMA:
            return _without_grey(keyed, self._key)
        size = keyed.shape[1::-1]
        side = max(_CELL_PX, math.ceil(math.sqrt(size[0] * size[1] / _MAX_CELLS)))
        fine = cv2.resize(keyed, [2 * math.ceil(each / side) for each in size])
        cells = cv2.pyrDown(fine)[..., :3].astype(np.float32)
        axes, *nearby = _estimates(cells, self._key)
        screens, subjects = (cast(Bytes, cv2.resize(each, size)) for each in nearby)
        # Chroma is stored at half size, and decoded in steps. The kernel takes it from a smoother copy.
        smooth = cast(Bytes, cv2.GaussianBlur(keyed, (3, 3), 0))
        _subtract_screen(keyed, smooth, screens, subjects, axes)
        return keyed


def _axes_of(colour: Singles) -> Singles:
    """Return the (2, 3) unit vectors of chroma along a colour's hue and across it."""
    along = (colour - colour.mean()) / np.linalg.norm(colour - colour.mean())
    return np.array([along, np.cross(along, np.ones(3)) / math.sqrt(3)], np.float32)


def _tints(colours: Singles, axes: Singles) -> Singles:
    along, across = cv2.split(cv2.transform(colours, axes))
    return cast(Singles, along - _OFF_HUE * np.abs(across))


def _estimates(cells: Singles, key: Singles) -> tuple[Singles, Bytes, Bytes]:
    """Return the screen's axes and, for each cell, its colour and the subject's, whose alpha marks the edges."""
    axes, brightness = _axes_of(key), np.maximum.reduce(cv2.split(cells)) + 1
    tints, screen = _tints(cells, axes), key
    bare = (tints > _MIN_TINT) & (tints > _LIKELY * (axes[0] @ key) / key.max() * brightness)
    if bare.any():
        screen = np.array(cv2.mean(cells, bare.view(np.uint8))[:3], np.float32)
        tints = _tints(cells, axes := _axes_of(screen))
        saturations = tints / brightness
        bare &= saturations > _BARE * np.median(saturations[bare])
    screens = _filled(cells, cv2.erode(bare.view(np.uint8), _NEIGHBOURS), screen)
    unsure = _grown((tints >= _MIN_TINT / 2).view(np.uint8), _EDGE_CELLS)
    mixed = _grown(bare.view(np.uint8), _HAIR_CELLS) & (tints < _MIN_TINT)
    _keep_mixtures(cells, screens, mixed)
    subjects = _filled(cells, (unsure | mixed) ^ 1, np.zeros(3, np.float32))
    subjects[..., 3] = 255 * _grown(_grown((tints >= _MIN_TINT).view(np.uint8), _EDGE_CELLS) | mixed, _EDGE_CELLS)
    return axes, screens, subjects


def _grown(flags: Bytes, cells: int) -> Bytes:
    return cast(Bytes, cv2.dilate(flags, _NEIGHBOURS, iterations=cells))


@kernel
def _keep_mixtures(cells: Volume[np.float32], screens: Volume[np.uint8], flags: Matrix[np.uint8]) -> None:
    """Clear the flag of each cell that is no mixture of the screen and another cell nearby.

    Its tint cannot tell: blond hair that is half screen has none.
    """
    height, width = flags.shape
    for y in range(height):
        for x in range(width):
            if flags[y, x]:
                flags[y, x] = 0
                for k in range(27):  # In eight directions, at 2, 4 and 8 cells.
                    i, j = y + (k % 3 - 1) * (2 << k // 9), x + (k // 3 % 3 - 1) * (2 << k // 9)
                    if 0 <= i < height and 0 <= j < width and _is_mixture(cells[y, x], cells[i, j], screens[y, x]):
                        flags[y, x] = 1
                        break


@kernel
def _is_mixture(colour: Vector[np.float32], subject: Vector[np.float32], screen: Vector[np.uint8]) -> bool:
    both = gone = way = gone_grey = way_grey = ZERO
    for c in range(3):
        a, b = colour[c] - subject[c], np.float32(screen[c]) - subject[c]
        both, gone, way, gone_grey, way_grey = both + a * b, gone + a * a, way + b * b, gone_grey + a, way_grey + b
    if both <= _MIN_MIXED * way or both * both < _MIN_COSINE**2 * gone * way:
        return False
    both, gone, way = both - gone_grey * way_grey / 3, gone - gone_grey**2 / 3, way - way_grey**2 / 3
    return bool(both > _MIN_MIXED * way and both * both > _MIN_COSINE**2 * gone * way)


def _filled(colours: Singles, known: cv2.typing.MatLike, default: Singles) -> Bytes:
    """Return colours as BGRA, with those that are not known taken from the nearest that are."""
    if known.any():
        _, nearest = cv2.distanceTransformWithLabels(1 - known, cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL)
        colours = colours.reshape(-1, 3).take(np.flatnonzero(known).take(np.asarray(nearest, np.int32) - 1), axis=0)
    else:
        colours = np.tile(default, (*known.shape, 1))
    return cast(Bytes, cv2.cvtColor(cv2.convertScaleAbs(colours), cv2.COLOR_BGR2BGRA))


@kernel
def _subtract_screen(
    picture: Volume[np.uint8],
    smooth: Volume[np.uint8],
    screens: Volume[np.uint8],
    subjects: Volume[np.uint8],
    axes: Matrix[np.float32],
) -> None:
    count = picture.size // 4
    words, smooth_words = view(picture, 0, count, np.uint32), view(smooth, 0, count, np.uint32)
    screen_words, subject_words = view(screens, 0, count, np.uint32), view(subjects, 0, count, np.uint32)
    along, across = (axes[0, 0], axes[0, 1], axes[0, 2]), (axes[1, 0], axes[1, 1], axes[1, 2])
    luma = np.float32(0.114), np.float32(0.587), np.float32(0.299)
    for i in range(count):
        own, soft, screen = _levels(words[i]), _levels(smooth_words[i]), _levels(screen_words[i])
        subject, detail = _levels(subject_words[i]), _dot(own, luma) - _dot(soft, luma)
        subject_tint = min(_dot(subject, along) - _OFF_HUE * abs(_dot(subject, across)), ZERO)
        known = _is_between(soft, screen, subject) * subject[3] * np.float32(1 / 255)
        subject_tint *= known
        tint = (_dot(soft, along) - _OFF_HUE * abs(_dot(soft, across))) * np.float32(255) / max(soft[3], ONE)
        screen_tint = max(_dot(screen, along) - _OFF_HUE * abs(_dot(screen, across)), np.float32(_MIN_TINT))
        share = within((tint - subject_tint) / (screen_tint - subject_tint), ONE)
        clear = (_CLEAR * screen_tint + _NOISE) / (screen_tint - subject_tint)
        kept = within((ONE - share - clear) / (_SOLID - clear), ONE)
        alpha, gain, taken = kept * own[3], kept / max(ONE - share, _CLEAR), share * own[3] * np.float32(1 / 255)
        touched = within(np.float32(8) * share, ONE)  # A pixel with none of the screen keeps its own chroma.
        blue = own[0] + touched * (soft[0] + detail - own[0]) - taken * screen[0]
        green = own[1] + touched * (soft[1] + detail - own[1]) - taken * screen[1]
        red = own[2] + touched * (soft[2] + detail - own[2]) - taken * screen[2]
        # A wisp far from any solid part has an unknown colour. It is better left with none of the screen's hue.
        spill = max(_dot((blue, green, red, ZERO), along), ZERO) * (ONE - known) * within(share / _WISP - ONE, ONE)
        blue, green, red = blue - spill * along[0], green - spill * along[1], red - spill * along[2]
        low = np.int32(within(gain * blue, alpha) + HALF) | np.int32(within(gain * green, alpha) + HALF) << 8
        words[i] = low | np.int32(within(gain * red, alpha) + HALF) << 16 | np.int32(alpha + HALF) << 24


_Levels = tuple[np.float32, np.float32, np.float32, np.float32]


@kernel
def _levels(word: np.uint32) -> _Levels:
    blue, green, red, alpha = (
        np.int32(word & 255),
        np.int32(word >> 8 & 255),
        np.int32(word >> 16 & 255),
        np.int32(word >> 24),
    )
    return np.float32(blue), np.float32(green), np.float32(red), np.float32(alpha)


@kernel
def _dot(levels: _Levels, weights: tuple[np.float32, np.float32, np.float32]) -> np.float32:
    return levels[0] * weights[0] + levels[1] * weights[1] + levels[2] * weights[2]


@kernel
def _is_between(colour: _Levels, first: _Levels, second: _Levels) -> np.float32:
    """Return 1 for a colour near the line through two others, falling to 0 for one that is `_OFF_LINE`."""
    way = second[0] - first[0], second[1] - first[1], second[2] - first[2]
    gone = colour[0] - first[0], colour[1] - first[1], colour[2] - first[2]
    length = _dot(second, way) - _dot(first, way) + ONE
    share = (_dot(colour, way) - _dot(first, way)) / length
    beside = (_dot(colour, gone) - _dot(first, gone)) / length - share * share
    return within(np.float32(1.5) * (ONE - beside / (_OFF_LINE * _OFF_LINE)), ONE)


def _without_grey(picture: Bytes, key: Singles) -> Bytes:
    distance = np.maximum.reduce(cv2.split(cv2.absdiff(picture, np.array([[*key, 0]], float).T))[:3])
    opacities = np.interp(np.arange(256), (_GREY_NEAR, _GREY_FAR), (0, 255)).round().astype(np.uint8)
    return cast(Bytes, cv2.multiply(picture, cv2.merge([cv2.LUT(distance, opacities)] * 4), scale=1 / 255))
