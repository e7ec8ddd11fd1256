"""Checking the depth, labels and camera that users give."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizer.arrays import Bytes, Singles
from recognizer.depth.anatomy import PARTS, UNLABELLED
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera

MAX_PIXELS = 25_000_000
NO_READING = 65_535  # Some cameras give the largest 16-bit number, where others give 0.
DEFAULT_FOV_DEGREES = 58.5  # A Kinect's.
_MAX_RANGE_M = 60.0  # No depth camera sees farther than this, or nearer than as many millimetres.


def to_metres(depth: ArrayLike) -> Singles:
    """Return (H, W) depth in metres, with 0 for no reading.

    Whole numbers are millimetres. Floats are metres, unless most readings are beyond any camera's range in metres.
    Zero, 65535, negative, NaN and infinite values are no reading. Both units are rounded to millimetres, so that they agree.
    """
    values = checked_depth(depth)
    if values.dtype == np.uint16:  # What cameras give, and so worth a short way.
        return np.divide(values * (values <= round(_MAX_RANGE_M * 1000)), np.float32(1000), dtype=np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        millimetres = values.astype(np.float32)
        if values.dtype.kind == "f":
            beyond = np.count_nonzero((millimetres > _MAX_RANGE_M) & (millimetres < NO_READING))
            within = np.count_nonzero((millimetres > 0) & (millimetres <= _MAX_RANGE_M))
            millimetres = np.rint(millimetres if beyond > within else millimetres * 1000)
    millimetres[~((millimetres > 0) & (millimetres <= _MAX_RANGE_M * 1000))] = 0
    millimetres /= np.float32(1000)
    return millimetres


def checked_depth(depth: ArrayLike) -> NDArray[Any]:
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
