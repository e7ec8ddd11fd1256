"""Depth as files and cameras store it: in any unit, mirrored, or on its side."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizer.arrays import Singles
from recognizer.depth.readings import NO_READING, checked_depth, fitted_camera, to_metres
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera


@dataclass(frozen=True, slots=True, kw_only=True)
class DepthFormat:
    """How stored frames differ from what a body model takes.

    >>> metres, camera = DepthFormat(scale_m=1 / 5000, rotate=90).read(np.array([[5000, 65535]], np.uint16))
    >>> metres.tolist()
    [[1.0], [0.0]]
    """

    scale_m: float | None = None  # What a value of 1 stands for. None is millimetres, or metres for small floats.
    mirrored: bool = False  # The frames are mirror images, as Kinect's SDK gives them.
    rotate: int = 0  # Degrees clockwise that set a stored frame upright.

    def __post_init__(self) -> None:
        if self.scale_m is not None and not 1e-9 <= self.scale_m <= 1:
            raise InputError(f"the depth scale must be from a nanometre to a metre, got {self.scale_m:g} m")
        if self.rotate % 90:
            raise InputError(f"frames can be rotated by 90, 180 or 270 degrees, not {self.rotate}")

    def read(self, depth: ArrayLike, camera: Camera | None = None) -> tuple[Singles, Camera]:
        """Return a stored frame upright and in metres, with its camera. The camera given is that of the stored frame."""
        values = checked_depth(depth)
        if self.scale_m is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                millimetres = np.where(values == NO_READING, 0, values) * (1000.0 * self.scale_m)
                values = np.rint(np.nan_to_num(millimetres.astype(np.float32)).clip(0, NO_READING)).astype(np.uint16)
        camera = fitted_camera(camera, values)
        for _ in range(self.rotate // 90 % 4):
            camera = _mirrored(_transposed(camera))
        return self.upright(to_metres(values)), _mirrored(camera) if self.mirrored else camera

    def upright(self, picture: NDArray[Any]) -> NDArray[Any]:
        """Turn any picture that lines up with a stored frame, such as its labels."""
        turned = np.rot90(picture, -self.rotate // 90)
        return np.ascontiguousarray(turned[:, ::-1] if self.mirrored else turned)

    def as_stored(self, picture: NDArray[Any]) -> NDArray[Any]:
        """Undo `upright`."""
        return np.ascontiguousarray(np.rot90(picture[:, ::-1] if self.mirrored else picture, self.rotate // 90))


def _transposed(c: Camera) -> Camera:
    k = _lens(c)[[0, 1, 3, 2, 4, 5, 6, 7, 10, 11, 8, 9]]  # The tangential and the prism terms go with the axes.
    return Camera(c.fy, c.fx, c.cy, c.cx, c.height, c.width, tuple(k))


def _mirrored(c: Camera) -> Camera:
    k = _lens(c) * [1, 1, 1, -1, 1, 1, 1, 1, -1, -1, 1, 1]
    return replace(c, cx=c.width - 1 - c.cx, distortion=tuple(k))


def _lens(camera: Camera) -> NDArray[np.float64]:
    return np.append(camera.distortion, np.zeros(12))[:12]
