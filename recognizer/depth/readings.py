"""The depth, labels and camera that users give: checking them, and undoing the way that they were stored."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizer.arrays import Bytes, Singles
from recognizer.depth.anatomy import PARTS, UNLABELLED
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera

MAX_PIXELS = 25_000_000
_NO_READING = 65_535  # Some cameras give the largest 16-bit number, where others give 0.
DEFAULT_FOV_DEGREES = 58.5  # A Kinect's.
_MAX_RANGE_M = 60.0  # No depth camera sees farther than this, or nearer than as many millimetres.


def to_metres(depth: ArrayLike) -> Singles:
    """Return (H, W) depth in metres, with 0 for no reading.

    Whole numbers are millimetres. Floats are metres, unless most readings are beyond any camera's range in metres.
    Zero, 65535, negative, NaN and infinite values are no reading. Both units are rounded to millimetres.
    """
    values = _checked_depth(depth)
    if values.dtype == np.uint16:  # What cameras give, and so worth a short way.
        in_range = values * (values <= round(_MAX_RANGE_M * 1000))
        return np.asarray(np.divide(in_range, np.float32(1000), dtype=np.float32), np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        millimetres = values.astype(np.float32)
        if values.dtype.kind == "f":
            beyond = np.count_nonzero((millimetres > _MAX_RANGE_M) & (millimetres < _NO_READING))
            within = np.count_nonzero((millimetres > 0) & (millimetres <= _MAX_RANGE_M))
            millimetres = np.rint(millimetres if beyond > within else millimetres * 1000)
    millimetres[~((millimetres > 0) & (millimetres <= _MAX_RANGE_M * 1000))] = 0
    millimetres /= np.float32(1000)
    return millimetres


def _checked_depth(depth: ArrayLike) -> NDArray[Any]:
    """Return a depth frame as (H, W) numbers in its own unit, or raise InputError."""
    values = np.asarray(depth)
    values = values[..., 0] if values.shape[2:] == (1,) else values
    if values.ndim == 3 and values.shape[2] in (2, 3, 4):
        raise InputError("this is a colour picture; depth has one channel, of 16-bit millimetres or float metres")
    if values.ndim != 2 or values.size == 0 or values.dtype.kind not in "uif":
        raise InputError(f"depth must be numbers of shape (height, width), got {values.dtype} {values.shape}")
    if values.dtype.itemsize == 1:
        raise InputError("this is an 8-bit picture; depth needs 16-bit millimetres or float metres")
    if values.size > MAX_PIXELS:
        raise InputError(f"the depth frame is larger than the limit of {MAX_PIXELS / 1e6:g} megapixels")
    return values


def fitted_camera(camera: Camera | None, depth: ArrayLike) -> Camera:
    """Return the camera at the frame's resolution, or a guess."""
    height, width = np.shape(depth)[:2]
    return camera.scaled_to(width, height) if camera else Camera.guess(width, height, DEFAULT_FOV_DEGREES)


def checked_labels(labels: ArrayLike, depth: Singles) -> Bytes:
    """Return the label picture of a depth frame, or raise InputError."""
    values = np.asarray(labels)
    if values.shape != depth.shape or values.dtype.kind not in "ui":
        raise InputError(f"labels must be whole numbers of shape {depth.shape}, got {values.dtype} {values.shape}")
    if (wrong := ((values < 0) | (values >= len(PARTS))) & (values != UNLABELLED)).any():
        raise InputError(f"label {values[wrong][0]} is no part: use 0 to {len(PARTS) - 1}, or {UNLABELLED} for unknown")
    return values.astype(np.uint8)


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
        """Return a stored frame upright and in metres, with its camera. `camera` is the stored frame's."""
        values = _checked_depth(depth)
        if self.scale_m is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                millimetres = np.where(values == _NO_READING, 0, values) * (1000.0 * self.scale_m)
                values = np.rint(np.nan_to_num(millimetres.astype(np.float32)).clip(0, _NO_READING)).astype(np.uint16)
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
