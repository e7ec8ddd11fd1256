"""Laying a picture on a mesh: sampling it, applying light and matte, and blending, in one pass over the screen.

Pictures have four channels, with the colours multiplied by the alpha, and a pixel is handled as one word.
"""

import math

import numpy as np

from recognizer.arrays import Matrix, Vector, Volume
from recognizer.drawing.planes import HALF, Planes
from recognizer.drawing.raster import COVERAGE, TILE, Mesh, U, V, quad_at, quad_count, span_of, within
from recognizer.drawing.texture import SMALL_ENOUGH
from recognizer.jit import clear, kernel, scratch, view

UNIT_GAIN = 128  # Gains are bytes.
_SOFTNESS = 0.55  # The filter's sigma, in pixels on screen. A little blur is seen less than a little shimmer.
_TAP_SPACING = 1.2  # In the picture's pixels, at most. Further apart, taps would let fine stripes through.
_MAX_TAPS = 16  # Along each axis.
_EVEN, _ROUNDING, _BYTE = np.uint32(0x00FF00FF), np.uint32(0x00800080), np.uint32(8)


@kernel
def composite(
    picture: Volume[np.uint8],
    picture_scales: tuple[float, float],
    gains: Volume[np.uint8],
    gain_scales: tuple[float, float],
    mesh: Mesh,
    image: Volume[np.uint8],
) -> None:
    """Blend `picture` times `gains` over a three-channel image. The mesh spans their `scales` times each, centred.

    Where the picture is shown reduced, each pixel is a weighted mean of taps over its footprint, on each axis apart.
    """
    height, width = image.shape[0], image.shape[1]
    pixels, places = scratch(TILE, np.int32), scratch((3, TILE), np.float32)
    words, sums = scratch((2, TILE), np.uint32), scratch((2, TILE), np.uint32)
    pairs = scratch((2, TILE), np.uint64)
    for index in range(quad_count(mesh)):
        quad = quad_at(mesh, index, width, height)
        across, u_gap = _taps(quad.u_step, picture_scales[0] * picture.shape[1])
        down, v_gap = _taps(quad.v_step, picture_scales[1] * picture.shape[0])
        for tile in range(quad.tiles):
            count = span_of(mesh, quad, tile, width, height, pixels, places)
            clear(sums[0, :count])
            clear(sums[1, :count])
            total, so_far, given = (across + 1) ** 2 // 4 * ((down + 1) ** 2 // 4), 0, 0
            for i in range(down):
                for j in range(across):
                    so_far += min(i + 1, down - i) * min(j + 1, across - j)  # A tent.
                    weight = np.uint32(256 * so_far // total - given)
                    given += int(weight)
                    u, v = (j - (across - 1) / 2) * u_gap, (i - (down - 1) / 2) * v_gap
                    _sample(picture, places, count, picture_scales, u, v, words, pairs)
                    for k in range(count):
                        sums[0, k] += (words[0, k] & _EVEN) * weight
                        sums[1, k] += (words[0, k] >> _BYTE & _EVEN) * weight
            _sample(gains, places, count, gain_scales, 0.0, 0.0, words, pairs)
            _blend(sums, words[0], places[COVERAGE], view(pixels, 0, count, np.int32), image)


@kernel
def _taps(step: float, side: float) -> tuple[int, float]:
    """Return the number of taps and the gap between them, for a screen pixel that is `step` of a picture's `side`."""
    variance = _SOFTNESS**2 * ((step * side) ** 2 - SMALL_ENOUGH**2)
    if variance <= 0:
        return 1, 0.0
    count = max(math.ceil(min(math.sqrt(24 * variance / _TAP_SPACING**2 + 3) - 1, _MAX_TAPS)), 2)
    return count, math.sqrt(24 * variance / ((count + 1) ** 2 - 3 - count % 2)) / side


@kernel
def _blend(
    sums: Matrix[np.uint32],
    gains: Vector[np.uint32],
    coverage: Vector[np.float32],
    pixels: Vector[np.int32],
    image: Volume[np.uint8],
) -> None:
    for k in range(len(pixels)):
        even, odd, gain = sums[0, k], sums[1, k], gains[k]
        share = coverage[k] * np.float32(1 / 256 / UNIT_GAIN)
        b, g = _lit(even, gain, share), _lit(odd, gain >> 8, share)
        r, a = _lit(even >> 16, gain >> 16, share), _lit(odd >> 16, gain >> 24, share)
        gains[k] = b | g << 8 | r << 16 | a << 24
    for k in range(len(pixels)):
        word, under = np.int64(gains[k]), view(image, 3 * pixels[k], 3, np.uint8)
        if word >> 24 == 255:
            under[0], under[1], under[2] = word, word >> 8, word >> 16
        elif word:
            for c in range(3):
                under[c] = min((word >> 8 * c & 255) + ((255 - (word >> 24)) * under[c] + 127) // 255, 255)


@kernel
def _lit(level: int, gain: int, share: np.float32) -> np.int32:
    """Multiply the low 16 bits of a level by the low 8 of a gain."""
    return np.int32(within(np.float32(np.int32((level & 0xFFFF) * (gain & 255))) * share + HALF, np.float32(255)))


@kernel
def _mix(first: np.uint32, second: np.uint32, share: np.uint32) -> np.uint32:
    """Interpolate four bytes, two at a time. `share` is out of 256."""
    rest = np.uint32(np.uint32(256) - share)
    low = np.uint32((first & _EVEN) * rest + (second & _EVEN) * share + _ROUNDING)
    high = np.uint32((first >> _BYTE & _EVEN) * rest + (second >> _BYTE & _EVEN) * share + _ROUNDING)
    return np.uint32(low >> _BYTE & _EVEN | high & _EVEN << _BYTE)


@kernel
def _sample(
    image: Volume[np.uint8],
    places: Planes,
    count: int,
    scales: tuple[float, float],
    u: float,
    v: float,
    words: Matrix[np.uint32],
    pairs: Matrix[np.uint64],
) -> None:
    """Write into the first row of `words` a four-channel image's bilinear samples, at places that are moved by (u, v).

    The mesh spans `scales` times the image, which has at least 2 x 2 pixels. Only the fetch does not vectorise.
    """
    height, width = image.shape[0], image.shape[1]
    x_scale, y_scale = np.float32(256 * scales[0] * width), np.float32(256 * scales[1] * height)
    x0, y0 = np.float32(128 * (width - 1) + u * x_scale + 0.5), np.float32(128 * (height - 1) + v * y_scale + 0.5)
    x_most, y_most = np.float32(256 * (width - 1) - 1), np.float32(256 * (height - 1) - 1)
    out, shares, upper, lower = words[0], words[1], pairs[0], pairs[1]
    for k in range(count):
        x = np.int32(within(x0 + x_scale * places[U, k], x_most))
        y = np.int32(within(y0 + y_scale * places[V, k], y_most))
        out[k], shares[k] = (y >> 8) * width + (x >> 8), (x & 255) | (y & 255) << 8
    texels = view(image, 0, height * width, np.uint32)
    for k in range(count):
        at = np.int64(out[k])
        upper[k], lower[k] = view(texels, at, 1, np.uint64)[0], view(texels, at + width, 1, np.uint64)[0]
    tops, bottoms = view(upper, 0, (count, 2), np.uint32), view(lower, 0, (count, 2), np.uint32)
    for k in range(count):
        across, down = np.uint32(shares[k] & 255), np.uint32(shares[k] >> 8)
        out[k] = _mix(_mix(tops[k, 0], tops[k, 1], across), _mix(bottoms[k, 0], bottoms[k, 1], across), down)
