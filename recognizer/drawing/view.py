"""Where prints and solids lie on screen, through a lens and a mirror.

A print is a mesh. A solid is kept in homogeneous ideal pixels until it has been cut to the view, which makes it safe
to draw a corner that lies far outside the frame, or behind the camera.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats, Ints
from recognizer.drawing.raster import measure
from recognizer.geometry.camera import Camera
from recognizer.tracking.sighting import Sighting

SQUARE = np.array([[0.0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])  # Clockwise from top-left, homogeneous.
SHIFT = 4  # OpenCV draws at fixed-point positions with this many bits of fraction.
_PIECES = 16  # A lens bends an edge, so it is drawn in this many pieces.
_QUADS = 32  # Along each side of a mesh.
_MAX_SPREAD = 3  # Between near and far. Where a print curves out of sight its size falls to nothing, and unsteadily.
_NEAREST = 1e-9  # As a share of the largest coordinate. What is nearer to the camera's plane counts as behind it.


class Sizes(NamedTuple):
    """The (width, height) at which a picture on a mesh would have one pixel for each on screen."""

    near: Floats  # Where it is seen largest,
    far: Floats  # and smallest.

    @property
    def half_pixel(self) -> Floats:
        """As a margin. Drawing fades in over a mesh's outer pixel, so this puts the middle of that on the edge."""
        return np.asarray(0.5 / np.sqrt(self.near * self.far))


class View:
    """A frame on screen. With `mirror` it is shown flipped; with `mirrored` it came as a mirror image."""

    def __init__(self, frame: Bytes, camera: Camera | None, *, mirror: bool = False, mirrored: bool = False) -> None:
        height, width = frame.shape[:2]
        self.camera = camera.scaled_to(width, height) if camera else Camera.guess(width, height)
        self._flipped, self._mirror = mirror, mirror != mirrored  # From the frame, and from the camera's own view.

    def from_frame(self, xy: Floats) -> Floats:
        return self._flip(xy, self._flipped)

    def mesh(self, sighting: Sighting, rows: int = _QUADS, columns: int = _QUADS, margin: ArrayLike = 0.0) -> Floats:
        """Return a (rows + 1, columns + 1, 2) lattice of positions on screen, evenly spaced over a print's picture.

        It is NaN where the print faces away or is behind the camera. It reaches past each edge by `margin`, a share of
        the picture's width and height, which may be negative. All that is drawn on a print is placed by this alone.
        """
        u, v = np.broadcast_to(margin, 2)
        if (placement := sighting.placement) and not placement.warp.is_flat:
            return self.from_frame(placement.lens(placement.warp.mesh(rows, columns, (float(u), float(v)))))
        along_u, along_v, origin = self._ideal_from_square(sighting).T
        us, vs = np.linspace(-u, 1 + u, columns + 1)[:, None], np.linspace(-v, 1 + v, rows + 1)[:, None, None]
        ideal = us * along_u + (vs * along_v + origin)
        in_front = ideal[..., 2:] > _NEAREST * np.abs(ideal).max()
        xy = self.camera.distort(ideal[..., :2] / np.where(in_front, ideal[..., 2:], 1))
        return np.where(in_front, self._mirrored(xy), np.nan)

    def sizes(self, mesh: Floats) -> Sizes | None:
        """Return how large a mesh is seen, or None if it is out of view."""
        sizes = np.zeros((2, 2))
        measure(mesh, self.camera.width, self.camera.height, sizes)
        return Sizes(sizes[0], np.maximum(sizes[1], sizes[0] / _MAX_SPREAD)) if sizes.all() else None

    def outlines(self, mesh: Floats) -> list[Floats]:
        """Return the (N, 2) polygons round what is seen of a mesh, cut off a little outside the screen."""
        seen = np.asarray(np.isfinite(mesh[..., 0]), np.uint8)
        contours, _ = cv2.findContours(seen, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        planes = _planes_round(np.array([[0, 0], [self.camera.width, self.camera.height]]))
        edges = (np.insert(mesh[i, j], 2, 1, axis=1) for j, i in (np.asarray(each[:, 0], int).T for each in contours))
        return [polygon[:, :2] for edge in edges if len(polygon := _clipped(edge, planes)) and np.ptp(edge, 0).any()]

    def _ideal_from_square(self, sighting: Sighting) -> Floats:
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


def fixed(xy: Floats) -> Ints:
    return np.asarray(np.rint(xy.clip(-1e5, 1e5) * (1 << SHIFT)), np.int32)


@lru_cache(maxsize=8)
def _view_planes(camera: Camera) -> Floats:
    """Return (4, 3) planes, whose positive sides hold every homogeneous ideal pixel in the frame and a margin."""
    grid = np.meshgrid(np.linspace(0, camera.width, 9), np.linspace(0, camera.height, 9))
    return _planes_round(camera.undistort(np.dstack(grid).reshape(-1, 2)))


def _planes_round(xy: Floats) -> Floats:
    margin = 8 + 0.03 * np.ptp(xy, axis=0).max()
    (left, top), (right, bottom) = xy.min(axis=0) - margin, xy.max(axis=0) + margin
    return np.array([[1, 0, -left], [-1, 0, right], [0, 1, -top], [0, -1, bottom]])


def _clipped(polygon: Floats, planes: Floats) -> Floats:
    """Return the part of a polygon on the positive side of every plane (Sutherland and Hodgman)."""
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
