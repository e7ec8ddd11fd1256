"""A face-on picture of a rectangle, such as a book on a desk, from its four corners in a frame."""

import math
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera
from recognizer.io.frames import checked_frame

_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_MIN_SIDE_PX = 8
_CORNER_ERROR_PX = 1.5  # Of a corner that was placed with a mouse.
_FOCAL_DOUBT = 0.3  # The standard deviation of the logarithm of a guessed focal length.


def rectify(frame: Bytes, corners: ArrayLike, camera: Camera | None = None, *, max_side: int = 4096) -> Bytes:
    """Return the rectangle with these (4, 2) corners, from its top-left round either way, in its true proportions.

    The result keeps the detail of the rectangle's nearest edge, up to `max_side` pixels, and is never mirrored.
    """
    frame = checked_frame(frame)
    frame_height, frame_width = frame.shape[:2]
    camera = camera.scaled_to(frame_width, frame_height) if camera else Camera.guess(frame_width, frame_height)
    distortion = np.array(camera.distortion or (0.0,) * 4)
    ideal = cv2.undistortImagePoints(_clockwise(corners)[:, None], camera.matrix, distortion).reshape(4, 2)
    ideal_from_square = cv2.getPerspectiveTransform(_SQUARE, ideal.astype(np.float32))
    ray_from_square = np.linalg.inv(camera.matrix) @ ideal_from_square

    edges = np.linalg.norm(ideal - np.roll(ideal, -1, axis=0), axis=1)
    aspect = _aspect(ray_from_square, 2 * _CORNER_ERROR_PX / edges.min() if camera.guessed else None)
    full_height = min(max(edges[::2].max() / aspect, edges[1::2].max()), max_side, max_side / aspect)
    width, height = max(round(full_height * aspect), 1), max(round(full_height), 1)

    picture_from_ray = np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]]) @ np.linalg.inv(ray_from_square)
    xs, ys = cv2.initUndistortRectifyMap(
        camera.matrix, distortion, picture_from_ray, np.eye(3), (width, height), cv2.CV_32FC1
    )
    return cast(Bytes, cv2.remap(frame, xs, ys, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def _clockwise(corners: ArrayLike) -> Floats:
    xy = np.asarray(corners, np.float64)
    if xy.shape != (4, 2) or not (np.abs(xy) < 1e6).all():
        raise InputError(f"expected four finite corners of shape (4, 2), got {xy.shape}")
    edges = np.roll(xy, -1, axis=0) - xy
    lengths = np.linalg.norm(edges, axis=1)
    if lengths.min() < _MIN_SIDE_PX:
        raise InputError("the corners are too close together")
    sines = np.linalg.det(np.stack([edges, np.roll(edges, -1, axis=0)], axis=1)) / (lengths * np.roll(lengths, -1))
    if not ((sines > 0.05).all() or (sines < -0.05).all()):
        raise InputError("the corners must outline a four-sided shape with no dent or crossing")
    return xy if sines[0] > 0 else xy[[0, 3, 2, 1]]


def _aspect(ray_from_square: Floats, angle_error: float | None) -> float:
    """Return width over height, after Zhang and He, Whiteboard Scanning and Image Enhancement.

    With an `angle_error` in radians, the focal length is refined to make the sides perpendicular. A view that is
    tilted about one side says nothing of it, so the guess stays in as a prior.
    """
    log_factors = np.zeros(1) if angle_error is None else np.linspace(-4, 4, 161) * _FOCAL_DOUBT
    stretch = np.column_stack([np.ones((len(log_factors), 2)), np.exp(log_factors)])
    across, down = stretch * ray_from_square[:, 0], stretch * ray_from_square[:, 1]
    widths, heights = np.linalg.norm(across, axis=1), np.linalg.norm(down, axis=1)
    cosines = (across * down).sum(axis=1) / (widths * heights)
    best = np.argmin((cosines / (angle_error or math.inf)) ** 2 + (log_factors / _FOCAL_DOUBT) ** 2)
    return float(widths[best] / heights[best])
