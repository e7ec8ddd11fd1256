"""Between BGR and the 4:2:0 planes in which nearly all video is stored. FFmpeg takes several times as long."""

import av
import numpy as np
from av.video.plane import VideoPlane

from recognizer.arrays import Bytes, Floats, Matrix, Vector, Volume
from recognizer.jit import kernel, scratch, view

_SHIFT = 16  # Factors are whole numbers, with this many bits of fraction.
_RUN = 512  # Pixels of a row that are converted at once.


def frame_of(image: Bytes, ycbcr_from_bgr: Floats) -> av.VideoFrame:
    """Return a BGR image with even sides as a frame, by a (3, 4) affine map."""
    frame = av.VideoFrame(image.shape[1], image.shape[0], "yuv420p")
    luma, blue, red = map(_rows, frame.planes)
    _to_planes(np.require(image, requirements=("C", "W")), _whole(ycbcr_from_bgr), luma, blue, red)
    return frame


def image_of(frame: av.VideoFrame, ycbcr_from_bgr: Floats) -> Bytes:
    """Return a yuv420p frame with even sides as BGR, by the inverse of that map."""
    image = np.empty((frame.height, frame.width, 3), np.uint8)
    luma, blue, red = (np.require(_rows(plane), requirements="W") for plane in frame.planes)
    _from_planes(luma, blue, red, _whole(np.linalg.inv(np.vstack([ycbcr_from_bgr, [0, 0, 0, 1]]))[:3]), image)
    return image


def _rows(plane: VideoPlane) -> Bytes:
    """Return a view of a plane, with the padding of its rows."""
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)


def _whole(affine: Floats) -> Matrix[np.int32]:
    return np.asarray(np.rint((affine + np.array([0, 0, 0, 0.5])) * (1 << _SHIFT)), np.int32)


@kernel
def _to_planes(
    image: Volume[np.uint8],
    factors: Matrix[np.int32],
    luma: Matrix[np.uint8],
    blue: Matrix[np.uint8],
    red: Matrix[np.uint8],
) -> None:
    sums = scratch((3, _RUN), np.int32)
    for y in range(image.shape[0] // 2):
        for left in range(0, image.shape[1], _RUN):
            count = min(image.shape[1] - left, _RUN)
            for row in 2 * y, 2 * y + 1:
                pixels = view(image[row], 3 * left, (count, 3), np.uint8)
                _to_luma(pixels, factors[0], view(luma[row], left, count, np.uint8), sums, row % 2)
            _to_chroma(sums, factors[1], view(blue[y], left // 2, count // 2, np.uint8))
            _to_chroma(sums, factors[2], view(red[y], left // 2, count // 2, np.uint8))


@kernel
def _to_luma(
    pixels: Matrix[np.uint8], factors: Vector[np.int32], out: Vector[np.uint8], sums: Matrix[np.int32], adding: int
) -> None:
    """Also write the pixels' channels into `sums`, or add them."""
    to_b, to_g, to_r, offset, kept = factors[0], factors[1], factors[2], factors[3], np.int32(-adding)
    for x in range(len(out)):
        b, g, r = np.int32(pixels[x, 0]), np.int32(pixels[x, 1]), np.int32(pixels[x, 2])
        out[x] = np.int32(to_b * b + to_g * g + to_r * r + offset) >> _SHIFT
        sums[0, x], sums[1, x], sums[2, x] = (sums[0, x] & kept) + b, (sums[1, x] & kept) + g, (sums[2, x] & kept) + r


@kernel
def _to_chroma(sums: Matrix[np.int32], factors: Vector[np.int32], out: Vector[np.uint8]) -> None:
    to_b, to_g, to_r, offset = factors[0], factors[1], factors[2], 4 * factors[3]
    pairs = view(sums, 0, (3, _RUN // 2, 2), np.int32)
    for x in range(len(out)):
        b, g, r = pairs[0, x, 0] + pairs[0, x, 1], pairs[1, x, 0] + pairs[1, x, 1], pairs[2, x, 0] + pairs[2, x, 1]
        out[x] = np.int32(to_b * b + to_g * g + to_r * r + offset) >> _SHIFT + 2


@kernel
def _from_planes(
    luma: Matrix[np.uint8],
    blue: Matrix[np.uint8],
    red: Matrix[np.uint8],
    factors: Matrix[np.int32],
    image: Volume[np.uint8],
) -> None:
    chroma = scratch((3, _RUN), np.int32)
    pairs = view(chroma, 0, (3, _RUN // 2, 2), np.int32)
    for y in range(image.shape[0] // 2):
        for left in range(0, image.shape[1], _RUN):
            count = min(image.shape[1] - left, _RUN)
            blues, reds = view(blue[y], left // 2, count // 2, np.uint8), view(red[y], left // 2, count // 2, np.uint8)
            for c in range(3):
                from_blue, from_red, offset = factors[c, 1], factors[c, 2], factors[c, 3]
                for x in range(len(blues)):
                    pairs[c, x, 0] = pairs[c, x, 1] = from_blue * blues[x] + from_red * reds[x] + offset
            for row in 2 * y, 2 * y + 1:
                pixels = view(image[row], 3 * left, (count, 3), np.uint8)
                _from_luma(view(luma[row], left, count, np.uint8), factors[0, 0], chroma, pixels)


@kernel
def _from_luma(luma: Vector[np.uint8], factor: np.int32, chroma: Matrix[np.int32], out: Matrix[np.uint8]) -> None:
    for x in range(len(luma)):
        grey = np.int32(factor * luma[x])
        out[x, 0], out[x, 1] = _level(grey, chroma[0, x]), _level(grey, chroma[1, x])
        out[x, 2] = _level(grey, chroma[2, x])


@kernel
def _level(grey: np.int32, chroma: np.int32) -> np.int32:
    return min(max(np.int32(np.int32(grey + chroma) >> _SHIFT), np.int32(0)), np.int32(255))
