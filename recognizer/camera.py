"""The camera model: a pinhole with OpenCV's lens distortion."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Camera:
    """Intrinsics in pixels, where (0, 0) is the centre of the top-left pixel."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
