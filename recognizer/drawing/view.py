"""Where prints and solids lie on screen, through a lens and a mirror.

A print is a mesh. A solid is kept in homogeneous ideal pixels until it has been cut to the view, which makes it safe
to draw a corner that lies far outside the frame, or behind the camera.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats, Ints
from recognizer.drawing.panels import Panel, panels_of
from recognizer.drawing.raster import measure
from recognizer.geometry.camera import Camera
from recognizer.tracking.placement import Placement
from recognizer.tracking.sighting import Sighting
from recognizer.tracking.surfaces.warp import Warp

SQUARE = np.array([[0.0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])  # Clockwise from top-left, homogeneous.
SHIFT = 4  # OpenCV draws at fixed-point positions with this many bits of fraction.
_PIECES = 16  # A lens bends an edge, so it is drawn in this many pieces.
_FACE_MARGIN_PX = 1.5  # One for the fade, and some for edges that meet at a slant.
_MAX_SPREAD = 3  # Between near and far. Where a print curves out of sight its size falls to nothing, and unsteadily.


class Sizes(NamedTuple):
    """The (width, height) at which a picture on a mesh would have one pixel for each on screen."""

    near: Floats  # Where it is seen largest,
    far: Floats  # and smallest.

    def sides_of(self, panel: Panel) -> Floats:
        """Return the width and height in pixels that a margin is a share of.

        A solid's sides get as thin as you like, and a margin for that thinness would stick out of it as a spike.
        """
        if panel.face is None:
            return self.near if panel.placement.warp.is_posed else self.far
        corners = panel.placement.lens(panel.placement.warp.mesh(1, 1))
        edges = [np.linalg.norm(np.diff(corners, axis=axis), axis=2).mean() for axis in (1, 0)]
        return np.asarray(np.fmax(self.far, edges))

    def reach_of(self, panel: Panel, shown: ArrayLike = 1.0) -> Floats:
        """Return the width and height of the mesh that shows so much of a panel, all as shares of that.

        Drawing fades in over a mesh's outer pixel, so this puts the middle of that on the edge. But a box's face is
        whole up to its edge, or a crack would show between two.
        """
        sides, shares = self.sides_of(panel), np.broadcast_to(shown, 2)
        if panel.face is None:
            return np.asarray(np.minimum(shares + 1 / np.sqrt(self.near * sides), (panel.turn, np.inf)))
        return np.asarray(np.maximum(shares + 1 / sides, (shares >= 1) * (1 + 2 * _FACE_MARGIN_PX / sides)))


class View:
    """A frame on screen. With `mirror` it is shown flipped; with `mirrored` it came as a mirror image."""

    def __init__(self, frame: Bytes, camera: Camera | None, *, mirror: bool = False, mirrored: bool = False) -> None:
        self.frame = frame
        height, width = frame.shape[:2]
        self.camera = camera.scaled_to(width, height) if camera else Camera.guess(width, height)
        self._flipped, self._mirror = mirror, mirror != mirrored  # From the frame, and from the camera's own view.

    def from_frame(self, xy: Floats) -> Floats:
        return self._flip(xy, self._flipped)

    def panels(self, sighting: Sighting, faces: Iterable[str] = ()) -> list[Panel]:
        """Return the parts of a sighting that face the camera, in the order in which to draw them."""
        return panels_of(self._placement_of(sighting), sighting.size, faces)

    def sizes(self, mesh: Floats) -> Sizes | None:
        """Return how large a mesh is seen, or None if it is out of view."""
        sizes = np.zeros((2, 2))
        measure(mesh, self.camera.width, self.camera.height, sizes)
        return Sizes(sizes[0], np.maximum(sizes[1], sizes[0] / _MAX_SPREAD)) if sizes.all() else None

    def outline(self, sighting: Sighting) -> Floats:
        """Return the sighting's (N, 2) outline on screen, cut off a little outside it."""
        edge = np.insert(self.from_frame(self._placement_of(sighting).outline()), 2, 1, axis=1)
        return _clipped(edge, _planes_round(np.array([[0, 0], [self.camera.width, self.camera.height]])))[:, :2]

    def _placement_of(self, sighting: Sighting) -> Placement:
        """A flat print lies on its corners, which a program may have moved or made itself."""
        if sighting.placement and not sighting.placement.warp.is_flat:
            return sighting.placement
        mirrored = self._flipped != self._mirror
        ideal = self.camera.undistort(self._flip(sighting.corners, mirrored))
        first, second, third, fourth = np.column_stack([ideal, np.ones(4)])
        # Scale three corners so that they complete a parallelogram with the fourth (Cramer's rule).
        a, b, c = np.linalg.det([[fourth, second, third], [first, third, fourth], [first, second, fourth]])
        homography = np.column_stack([b * second - a * first, c * third - b * second, a * first])
        determinant = np.linalg.det(homography)  # Its sign tells what is in front of the camera.
        warp = Warp.of(homography / np.cbrt(determinant) if abs(determinant) > 0 else np.zeros((3, 3)))
        return Placement(warp, (1, 1), None, lambda xy: self._flip(self.camera.distort(xy), mirrored))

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
