"""Between a target's unit square and the screen, through a lens and a mirror.

Shapes are kept in homogeneous ideal pixels until they have been cut to the view. That one step makes it safe to draw
a corner that lies far outside the frame, or behind the camera.
"""

from functools import lru_cache
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bools, Bytes, Floats, Ints, Singles
from recognizer.geometry.camera import Camera
from recognizer.tracking.sighting import Sighting

SQUARE = np.array([[0.0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])  # Clockwise from top-left, homogeneous.
SHIFT = 4  # OpenCV draws at fixed-point positions with this many bits of fraction.
_PIECES = 16  # A lens bends an edge, so it is drawn in this many pieces.
_GRID_PX = 8  # Distortion is smooth enough to be worked out only this often.
_SIZE_STEPS = 16
_MAX_SAMPLES = 2  # Along each side of a rectified pixel.


class Sizes(NamedTuple):
    """The (width, height) at which a picture on the square would have one pixel for each on screen."""

    near: Floats  # At the nearest point in view,
    far: Floats  # at the furthest,
    across: Floats  # and on a coarse (N, N, 2) grid over the square.


class View:
    """A frame on screen. With `mirror` it is shown flipped; with `mirrored` it came as a mirror image."""

    def __init__(self, frame: Bytes, camera: Camera | None, *, mirror: bool = False, mirrored: bool = False) -> None:
        height, width = frame.shape[:2]
        self.camera = camera.scaled_to(width, height) if camera else Camera.guess(width, height)
        self._flipped, self._mirror = mirror, mirror != mirrored  # From the frame, and from the camera's own view.

    def from_frame(self, xy: Floats) -> Floats:
        return self._flip(xy, self._flipped)

    def sizes(self, ideal_from_square: Floats) -> Sizes | None:
        """Return how large the square is seen, or None if it is out of view."""
        ideal = _clipped(SQUARE @ ideal_from_square.T, _view_planes(self.camera))
        if not len(ideal):
            return None
        inverse = np.linalg.inv(ideal_from_square)
        steps = (np.arange(_SIZE_STEPS) + 0.5) / _SIZE_STEPS
        uv = np.vstack([np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2), (ideal @ inverse.T)[:, :2]])
        w = np.maximum(uv @ ideal_from_square[2, :2] + ideal_from_square[2, 2], ideal[:, 2].min())
        gradients = (inverse[:2, :2] - uv[:, :, None] * inverse[2, :2]) * w[:, None, None]  # d(u, v) / d(x, y)
        across, ends = np.split(np.maximum(1 / np.linalg.norm(gradients, axis=2), 1), [_SIZE_STEPS**2])
        return Sizes(ends.max(axis=0), ends.min(axis=0), across.reshape(_SIZE_STEPS, _SIZE_STEPS, 2))

    def rectify(
        self, screen: Bytes, ideal_from_square: Floats, size: tuple[int, int], shrink: float
    ) -> tuple[Bytes, Bools]:
        """Return the square face on, and where it is in view. On screen it is `shrink` times as large as `size`."""
        samples = min(max(round(shrink), 1), _MAX_SAMPLES)
        width, height = size[0] * samples, size[1] * samples
        uv = (_nodes(width, height) + 0.5) / (width, height)
        ideal = uv @ ideal_from_square[:, :2].T + ideal_from_square[:, 2]
        # Far outside the frame, a lens's formula folds back into it; so does what is behind the camera.
        near = (ideal @ _view_planes(self.camera).T > -self.camera.width / 4 * ideal[..., 2:]).all(axis=2)
        xy = np.full_like(uv, -1e6)
        xy[near] = self._mirrored(self.camera.distort(ideal[near, :2] / ideal[near, 2:]))
        source = _between(xy, width, height)
        seen = cv2.remap(screen, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        last = self.camera.width - 1, self.camera.height - 1
        in_view = cv2.inRange(cv2.resize(source, size), np.zeros(2), np.array(last, np.float64)) > 0
        return cast(Bytes, cv2.resize(seen, size, interpolation=cv2.INTER_AREA)), in_view

    def ideal_from_square(self, sighting: Sighting) -> Floats:
        """Return the homography from the unit square, signed so that w is positive in front of the camera.

        It comes from the corners, not the pose, so that it fits the print even when the focal length is a guess.
        """
        corners = self._flip(sighting.corners, self._flipped != self._mirror)
        first, second, third, fourth = np.column_stack([self.camera.undistort(corners), np.ones(4)])
        # Scale three corners so that they complete a parallelogram with the fourth (Cramer's rule).
        a, b, c = np.linalg.det([[fourth, second, third], [first, third, fourth], [first, second, fourth]])
        homography = np.column_stack([b * second - a * first, c * third - b * second, a * first])
        determinant = np.linalg.det(homography)
        return homography / np.cbrt(determinant) if abs(determinant) > 0 else np.zeros((3, 3))

    def _mirrored(self, xy: Floats) -> Floats:
        return self._flip(xy, self._mirror)

    def _flip(self, xy: Floats, flip: bool) -> Floats:
        return xy * (-1, 1) + (self.camera.width - 1, 0) if flip else xy

    def on_screen(self, polygon: Floats) -> Floats:
        """Return the (M, 2) positions on screen of what is in view of an (N, 3) convex polygon, or of a segment."""
        polygon = _clipped(polygon, _view_planes(self.camera))
        xy = polygon[:, :2] / polygon[:, 2:]
        if self.camera.distortion and len(xy):
            xy = np.linspace(xy, np.roll(xy, -1, axis=0), _PIECES, endpoint=False, axis=1).reshape(-1, 2)
        return self._mirrored(self.camera.distort(xy))

    def region(self, polygon: Floats) -> tuple[int, int, Bytes] | None:
        """Return the left and top of a polygon's bounding box, and its mask there; or None if it is out of view."""
        if not len(xy := self.on_screen(polygon)):
            return None
        size = self.camera.width, self.camera.height
        (left, top), (right, bottom) = np.clip([xy.min(axis=0) - 1, xy.max(axis=0) + 3], 0, size).astype(int).tolist()
        if left == right or top == bottom:
            return None
        mask = np.zeros((bottom - top, right - left), np.uint8)
        cv2.fillPoly(mask, [fixed(xy - (left, top))], (255,), cv2.LINE_AA, SHIFT)
        return left, top, mask

    def warp(self, picture: Bytes, ideal_from_square: Floats, left: int, top: int, mask: Bytes) -> Bytes:
        """Return the picture on the square, as it is seen in the mask's box."""
        picture_from_ideal = _pixels_from_square(picture.shape[1], picture.shape[0]) @ np.linalg.inv(ideal_from_square)
        height, width = mask.shape
        if not self.camera.distortion:
            x, y = self._mirrored(np.array([left, top], np.float64))
            picture_from_box = picture_from_ideal @ [[-1 if self._mirror else 1, 0, x], [0, 1, y], [0, 0, 1]]
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            warped = cv2.warpPerspective(picture, picture_from_box, (width, height), None, flags, cv2.BORDER_REPLICATE)
            return cast(Bytes, warped)
        ideal = self.camera.undistort(self._mirrored(_nodes(width, height) + np.array([left, top])))
        nodes = cv2.perspectiveTransform(ideal, picture_from_ideal)
        source = _between(nodes, width, height)
        warped = cv2.remap(picture, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return cast(Bytes, warped)


def fixed(xy: Floats) -> Ints:
    return np.asarray(np.rint(xy.clip(-1e5, 1e5) * (1 << SHIFT)), np.int32)


@lru_cache(maxsize=8)
def _view_planes(camera: Camera) -> Floats:
    """Return (4, 3) planes, whose positive sides hold every homogeneous ideal pixel in the frame and a margin."""
    grid = np.meshgrid(np.linspace(0, camera.width, 9), np.linspace(0, camera.height, 9))
    ideal = camera.undistort(np.dstack(grid).reshape(-1, 2))
    margin = 8 + 0.03 * np.ptp(ideal, axis=0).max()
    (left, top), (right, bottom) = ideal.min(axis=0) - margin, ideal.max(axis=0) + margin
    return np.array([[1, 0, -left], [-1, 0, right], [0, 1, -top], [0, -1, bottom]])


def _clipped(polygon: Floats, planes: Floats) -> Floats:
    """Return the part of a convex polygon on the positive side of every plane (Sutherland and Hodgman)."""
    for plane in planes:
        heights = polygon @ plane
        if (heights > 0).all():
            continue
        kept = []
        for i in range(len(polygon)):
            before, now = heights[i - 1], heights[i]
            if (before > 0) != (now > 0):
                kept.append(polygon[i - 1] + (polygon[i] - polygon[i - 1]) * before / (before - now))
            if now > 0:
                kept.append(polygon[i])
        polygon = np.reshape(kept, (-1, 3))
    return polygon[polygon[:, 2] > 0]


def _pixels_from_square(width: int, height: int) -> Floats:
    return np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])


def _nodes(width: int, height: int) -> Floats:
    """Return a sparse grid of (x, y) over a box. They lie where `resize` takes them to be, with one to spare around."""
    xs, ys = (np.arange(-_GRID_PX, side + 2 * _GRID_PX, _GRID_PX) + (_GRID_PX - 1) / 2 for side in (width, height))
    return np.dstack(np.meshgrid(xs, ys))


def _between(nodes: NDArray[Any], width: int, height: int) -> Singles:
    """Return values at every pixel of a box, given those at its nodes."""
    dense = cv2.resize(nodes.astype(np.float32), None, fx=_GRID_PX, fy=_GRID_PX)
    return cast(Singles, dense[_GRID_PX:, _GRID_PX:][:height, :width])
