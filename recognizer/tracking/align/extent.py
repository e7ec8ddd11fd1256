"""How large the part of a target is that a homography puts inside the frame."""

import math
from typing import NamedTuple

from recognizer.arrays import Floats
from recognizer.jit import allocating_kernel

_STEPS = 16
_MAX_SHORTENING = 25  # A target at 87.7 degrees.


class Extent(NamedTuple):
    """All zero if nothing is in view, or if the homography is one that no camera gives, such as a mirror image."""

    scale: float  # Pixels of the frame to one of the picture, on average.
    side: float  # Of a square of the same area, in pixels of the frame.
    thickness: float  # Across its narrowest way.


def extent_in_frame(frame_from_picture: Floats, picture_size: tuple[int, int], frame_size: tuple[int, int]) -> Extent:
    if frame_from_picture.shape != (3, 3):
        raise ValueError(f"expected a (3, 3) homography, got {frame_from_picture.shape}")
    return Extent(*_extent(frame_from_picture, *picture_size, *frame_size))


@allocating_kernel
def _extent(h: Floats, width: int, height: int, frame_width: int, frame_height: int) -> tuple[float, float, float]:
    seen, area, distortion = 0, 0.0, 0.0
    for j in range(_STEPS):
        for i in range(_STEPS):
            u, v = (i + 0.5) * width / _STEPS, (j + 0.5) * height / _STEPS
            w = h[2, 0] * u + h[2, 1] * v + h[2, 2]
            x, y = (h[0, 0] * u + h[0, 1] * v + h[0, 2]) / w, (h[1, 0] * u + h[1, 1] * v + h[1, 2]) / w
            if w > 0 and 0 <= x < frame_width and 0 <= y < frame_height:
                xu, xv = (h[0, 0] - x * h[2, 0]) / w, (h[0, 1] - x * h[2, 1]) / w
                yu, yv = (h[1, 0] - y * h[2, 0]) / w, (h[1, 1] - y * h[2, 1]) / w
                determinant = xu * yv - xv * yu
                if not 0 < determinant < 1e6:
                    return 0.0, 0.0, 0.0
                seen, area = seen + 1, area + determinant
                distortion += (xu * xu + xv * xv + yu * yu + yv * yv) / determinant  # t + 1 / t, for a shortening t.
    shortening = (distortion + math.sqrt(max(distortion**2 - 4 * seen**2, 0.0))) / (2 * seen)
    if seen < 2 or not shortening < _MAX_SHORTENING:
        return 0.0, 0.0, 0.0
    scale, side = math.sqrt(area / seen), math.sqrt(area * width * height) / _STEPS
    return scale, side, min(side, scale * min(width, height)) / math.sqrt(shortening)
