"""Checking and converting frames: uint8 arrays as OpenCV gives them, grey, BGR or BGRA."""

from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes
from recognizer.errors import InputError

MAX_FRAME_PIXELS = 120_000_000
MAX_FRAME_SIDE = 32_000


def checked_frame(frame: object) -> Bytes:
    """Return a frame as (H, W), (H, W, 3) or (H, W, 4), without a copy, or raise InputError."""
    if not isinstance(frame, np.ndarray):
        raise InputError(f"a frame must be a numpy array, got {type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise InputError(f"a frame must be of type uint8, got {frame.dtype}")
    if frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,), (4,)) or frame.size == 0:
        raise InputError(f"a frame must have shape (H, W), (H, W, 3) or (H, W, 4), got {frame.shape}")
    if frame.shape[0] * frame.shape[1] > MAX_FRAME_PIXELS or max(frame.shape) > MAX_FRAME_SIDE:
        raise InputError(f"a frame of shape {frame.shape} is past the limit of 120 megapixels or 32,000 px a side")
    return frame[..., 0] if frame.shape[2:] == (1,) else frame


def to_grey(frame: Bytes, out: Bytes | None = None) -> Bytes:
    """Return a checked frame as contiguous (H, W) grey. A colour frame is converted into `out`, if given."""
    if frame.ndim == 2:
        return np.require(frame, requirements=("C", "W"))  # numba would compile again for a read-only array.
    return cast(Bytes, cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY if frame.shape[2] == 3 else cv2.COLOR_BGRA2GRAY, out))


def to_bgr(frame: Bytes) -> Bytes:
    """Return a checked frame as a new (H, W, 3) array."""
    if frame.ndim == 2:
        return cast(Bytes, cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    return frame[..., :3].copy()
