"""Views of a calibration board through a known lens. Only OpenCV's own camera model is used to make them."""

from functools import cache

import cv2
import numpy as np

from recognizer import Camera
from tools.scenes import rotation_of


def render_board(picture, camera: Camera, rotation, translation, rng, blur: float = 0.7, noise: float = 2.0):
    """Return a grey frame of a picture on white paper, at a pose in picture widths."""
    width = round(min(2 * camera.fx / translation[2], picture.shape[1]) / 10) * 10
    small = cv2.resize(picture, (width, width * picture.shape[0] // picture.shape[1]), interpolation=cv2.INTER_AREA)
    picture_from_plane = np.array([[width, 0, (width - 1) / 2], [0, width, (len(small) - 1) / 2], [0, 0, 1]])
    picture_from_ray = picture_from_plane @ np.linalg.inv(np.column_stack([rotation[:, :2], translation]))
    source = cv2.perspectiveTransform(_rays(camera), picture_from_ray)
    fine = cv2.remap(small, source, None, cv2.INTER_LINEAR, borderValue=255)
    frame = cv2.resize(fine, (camera.width, camera.height), interpolation=cv2.INTER_AREA).astype(np.float32)
    frame = 0.75 * cv2.GaussianBlur(frame, (0, 0), blur) + 25 + noise * rng.standard_normal(frame.shape, np.float32)
    return np.rint(frame).clip(0, 255).astype(np.uint8)


def tour(picture, camera: Camera, rng, count: int = 24, tilt_degrees: float = 28, reach: float = 0.3):
    """Yield frames of a board that circles the frame at changing tilts, as a careful user would hold it."""
    for i in range(count):
        angle, offset = 2 * np.pi * i / 12, (reach if i % 2 or i < 12 else reach / 4)
        xy = np.array([np.cos(angle), np.sin(angle)])
        x, y = offset * xy / np.abs(xy).max() * (camera.width, camera.height) / camera.fx
        distance = camera.fx / camera.width * rng.uniform(1.5, 1.9)
        rotation = rotation_of(tilt_degrees, rng.uniform(0, 360), rng.uniform(-20, 20))
        yield render_board(picture, camera, rotation, distance * np.array([x, y, 1]), rng)


@cache
def _rays(camera: Camera):
    """Return where each pixel of a frame of twice the size looks, on z = 1."""
    xs, ys = (np.arange(-8, side + 8, 4) + 1.5 for side in (camera.width, camera.height))
    pixels = np.dstack(np.meshgrid(xs, ys))
    until = (cv2.TERM_CRITERIA_COUNT, 100, 0)
    rays = cv2.undistortPoints(pixels.reshape(-1, 1, 2), camera.matrix, np.array(camera.distortion), criteria=until)
    fine = cv2.resize(rays.reshape(pixels.shape), None, fx=8, fy=8)
    return fine[16 : 16 + 2 * camera.height, 16 : 16 + 2 * camera.width].astype(np.float32)
