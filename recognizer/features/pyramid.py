"""A picture in grey, halved as often as is asked; and reading it between its pixels."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int16, int32, uint8, uint16, uint32

from recognizer.arrays import Bytes, Matrix, Vector, Volume
from recognizer.jit import kernel, scratch, shared_kernel, view

MAX_LEVELS = 16


class Pyramid(NamedTuple):
    """Pixel (x, y) of level k lies at (x, y) * 2**k in level 0. A level is made when it is first asked for."""

    colour: Volume[uint8]  # (H, W, 1, 3 or 4). Once level 0 is made, a copy of any size will do.
    red: int  # Its red channel: 2 for OpenCV, and 0 for a browser. Blue is at the other end.
    width: int
    height: int
    pixels: Vector[uint8]  # The levels, one after another.
    made: Vector[int32]  # (1,) how many there are so far


def pyramid_of(frame: Bytes, spent: Pyramid | None = None) -> Pyramid:
    """Return the pyramid of a grey, BGR or BGRA frame. It takes over the memory of a `spent` one of the same size."""
    height, width = frame.shape[:2]
    # numba would compile everything again for a read-only array.
    colour = (frame if frame.flags.carray else frame.copy()).reshape(height, width, -1)
    if spent is not None and (spent.width, spent.height) == (width, height):
        pixels = spent.pixels
    else:
        pixels = np.empty(sum(-(-width >> k) * -(-height >> k) for k in range(MAX_LEVELS)), uint8)
    return Pyramid(colour, min(colour.shape[2] - 1, 2), width, height, pixels, np.zeros(1, int32))


@shared_kernel
def level_of(pyramid: Pyramid, level: int) -> Matrix[uint8]:
    """Return a level below MAX_LEVELS, and make it if need be. Only kernels may call this."""
    start, grey = 0, view(pyramid.pixels, 0, (pyramid.height, pyramid.width), uint8)
    if pyramid.made[0] == 0:
        _convert(pyramid.colour, pyramid.red, grey)
    for k in range(1, level + 1):
        start, finer = start + grey.size, grey
        grey = view(pyramid.pixels, start, ((finer.shape[0] + 1) >> 1, (finer.shape[1] + 1) >> 1), uint8)
        if k >= pyramid.made[0]:
            _halve(finer, grey)
    pyramid.made[0] = max(pyramid.made[0], level + 1)
    return grey  # type: ignore[no-any-return]


@kernel
def grey_of(first: uint8, green: uint8, third: uint8, red: int) -> int32:
    """Return a pixel's grey, with OpenCV's weights and rounding."""
    weight = int16(9798 if red == 0 else 3735)
    return int32(int32(weight * first + 19235 * green + int16(13533 - weight) * third + 16384) >> 15)


@kernel
def sample(grey: Matrix[uint8], x: Vector[float32], y: Vector[float32], cells: Vector[int32]) -> None:
    """Replace each x by the bilinear value at (x, y), and each y by whether that counts.

    It is 0 outside the picture, 1 in it, and 2 where the pixel's lowest bit is set too. `cells` is room to work in.
    """
    height, width = grey.shape
    pixels = view(grey, 0, grey.size, uint8)
    zero, last_x, last_y = float32(0), float32(width - 1.01), float32(height - 1.01)
    for i in range(len(x)):
        held_x, held_y = x[i] if x[i] > zero else zero, y[i] if y[i] > zero else zero  # NaN becomes zero, too.
        held_x, held_y = held_x if held_x < last_x else last_x, held_y if held_y < last_y else last_y
        column, row = int32(held_x), int32(held_y)
        cells[i] = row * int32(width) + column
        inside = (held_x == x[i]) & (held_y == y[i])
        x[i], y[i] = held_x - float32(column), held_y - float32(row) + (zero if inside else float32(2))
    # Fetching cannot be vectorised, so it only packs each cell's four pixels. Blending them can.
    step_x, step_y = int(width > 1), width if height > 1 else 0
    for i in range(len(x)):
        at = cells[i]
        above, below = pixels[at] | pixels[at + step_x] << 8, pixels[at + step_y] | pixels[at + step_y + step_x] << 8
        cells[i] = above | below << 16
    for i in range(len(x)):
        p, q = float32(int32(cells[i] & 255)), float32(int32(cells[i] >> 8 & 255))
        r, s = float32(int32(cells[i] >> 16 & 255)), float32(int32(cells[i] >> 24 & 255))
        inside = y[i] < float32(2)
        top, bottom = p + x[i] * (q - p), r + x[i] * (s - r)
        x[i] = top + (y[i] if inside else y[i] - float32(2)) * (bottom - top)
        y[i] = float32(int32(1 + (cells[i] & 1))) if inside else zero


@kernel
def _convert(colour: Volume[uint8], red: int, grey: Matrix[uint8]) -> None:
    source, out = view(colour, 0, colour.size, uint8), view(grey, 0, grey.size, uint8)
    if colour.shape[2] == 3:  # Four pixels are three words, which need fewer shuffles than their bytes.
        words, fours = view(colour, 0, colour.size // 4, uint32), view(grey, 0, grey.size // 4, uint32)
        for i in range(len(fours)):
            p, q, r = words[3 * i], words[3 * i + 1], words[3 * i + 2]
            first, second = _grey_word(p, red), _grey_word(uint32(p >> 24 | q << 8), red)
            third, fourth = _grey_word(uint32(q >> 16 | r << 16), red), _grey_word(uint32(r >> 8), red)
            fours[i] = first | second << 8 | third << 16 | fourth << 24
        for i in range(4 * len(fours), len(out)):
            out[i] = grey_of(source[3 * i], source[3 * i + 1], source[3 * i + 2], red)
    elif colour.shape[2] == 4:
        words = view(colour, 0, grey.size, uint32)
        for i in range(len(out)):
            out[i] = _grey_word(words[i], red)
    else:
        for i in range(len(out)):
            out[i] = source[i]


@kernel
def _grey_word(word: uint32, red: int) -> int32:
    return grey_of(uint8(word), uint8(word >> 8), uint8(word >> 16), red)


@kernel
def _halve(grey: Matrix[uint8], out: Matrix[uint8]) -> None:
    """Do what OpenCV's `pyrDown` does, in a third of its time."""
    bottom, width, four, six = len(grey) - 1, grey.shape[1], uint16(4), uint16(6)
    pairs = scratch(out.shape[1] + 2, uint32)  # Whole pairs spare the vectors a shuffle.
    line = view(pairs, 0, 2 * len(pairs), uint16)
    for y in range(len(out)):
        a, b, c = grey[_reflected(2 * y - 2, bottom)], grey[_reflected(2 * y - 1, bottom)], grey[2 * y]
        d, e = grey[_reflected(2 * y + 1, bottom)], grey[_reflected(2 * y + 2, bottom)]
        for x in range(width):
            line[x + 2] = a[x] + e[x] + four * (b[x] + d[x]) + six * c[x]
        for x in -2, -1, width, width + 1:
            line[x + 2] = line[_reflected(x, width - 1) + 2]
        row = out[y]
        for x in range(len(row)):
            p, q, r = pairs[x], pairs[x + 1], pairs[x + 2]
            row[x] = uint32((p & 65535) + (r & 65535) + 4 * ((p >> 16) + (q >> 16)) + 6 * (q & 65535) + 128) >> 8


@kernel
def _reflected(index: int, last: int) -> int:
    return max(last - abs(last - abs(index)), 0)
