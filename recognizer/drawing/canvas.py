"""Drawing sightings on a frame.

Shapes are kept in homogeneous ideal pixels until they have been cut to the view. That one step makes it safe to draw
a corner that lies far outside the frame, or behind the camera.
"""

import itertools
from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats, Ints
from recognizer.drawing.lettering import Colour, label
from recognizer.geometry.camera import Camera
from recognizer.geometry.pose import Pose
from recognizer.io.frames import checked_frame, to_bgr
from recognizer.tracking.sighting import Sighting

_GREEN, _AMBER, _WHITE, _DARK = (110, 230, 60), (40, 190, 255), (255, 255, 255), (24, 24, 24)
_AXIS_COLOURS = (60, 60, 255), (60, 220, 60), (255, 130, 40)  # Red x, green y and blue z.
_SQUARE = np.array([[0.0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])  # Clockwise from top-left, homogeneous.
_SHIFT = 4  # OpenCV draws at fixed-point positions with this many bits of fraction.
_PIECES = 16  # A lens bends an edge, so it is drawn in this many pieces.
_GRID_PX = 8  # Distortion is smooth enough to be worked out only this often.
_MAX_MATCH_LINES = 60


class Canvas:
    """A BGR copy of a frame to draw on; the result is `image`.

    Give it the tracker's camera. With `mirror`, the frame and all that is drawn are flipped, but text stays readable.
    `mirrored` says that the frame came as a mirror image, as it does to a tracker.

        canvas = Canvas(frame, tracker.camera)
        for sighting in sightings:
            canvas.outline(sighting)
            canvas.cube(sighting)
        cv2.imshow("recognizer", canvas.image)
    """

    def __init__(
        self, frame: Bytes, camera: Camera | None = None, *, mirror: bool = False, mirrored: bool = False
    ) -> None:
        self.image = to_bgr(checked_frame(frame))
        if mirror:
            cv2.flip(self.image, 1, self.image)
        height, width = self.image.shape[:2]
        self._camera = camera.scaled_to(width, height) if camera else Camera.guess(width, height)
        self._flipped, self._mirror = mirror, mirror != mirrored  # From the frame, and from the camera's own view.
        self._thickness = max(1, round(min(width, height) / 320))
        self._text_px = max(12, min(width, height) // 36)
        self._thumbnails_end = 0

    def outline(self, sighting: Sighting, colour: Colour = _GREEN, *, name: bool = True) -> None:
        """Draw the target's edge, and its name above the highest corner in view."""
        corners = _SQUARE @ self._ideal_from_square(sighting).T
        self._edges(corners, colour)
        visible = self._on_screen(corners)
        if name and len(visible):
            x, y = visible[visible[:, 1].argmin()]
            self.text(sighting.name, (x, y - 1.5 * self._text_px - 2 * self._thickness), _DARK, colour)

    def text(self, text: str, xy: tuple[float, float], ink: Colour = _WHITE, ground: Colour = _DARK) -> None:
        """Write a line with its top-left at `xy` of `image`, or as near as keeps it in view."""
        line = label(text, self._text_px, ink, ground)[: self._camera.height, : self._camera.width]
        height, width = line.shape[:2]
        x, y = int(np.clip(xy[0], 0, self._camera.width - width)), int(np.clip(xy[1], 0, self._camera.height - height))
        self.image[y : y + height, x : x + width] = line

    def axes(self, sighting: Sighting) -> None:
        """Draw the smoothed pose's axes: x red, y green, and z, which points into the print, blue."""
        if (pose := _pose_of(sighting)) is None:
            return
        origin, *tips = self._ideal(pose, np.vstack([np.zeros(3), np.eye(3)]) * min(sighting.size) / 2)
        for tip, colour in zip(tips, _AXIS_COLOURS, strict=True):
            self._line(origin, tip, colour, self._thickness + 1)

    def cube(self, sighting: Sighting, colour: Colour = _AMBER) -> None:
        """Stand a translucent cube on the middle of the target, at the smoothed pose."""
        if (pose := _pose_of(sighting)) is None:
            return
        side = min(sighting.size) / 2
        for axis, sign in itertools.product(range(3), (-1, 1)):
            face = (np.roll((_SQUARE - 0.5) * (1, 1, sign), axis + 1, axis=1) - (0, 0, 0.5)) * side
            centre = pose.apply(face.mean(axis=0))
            facing = -sign * pose.rotation[:, axis] @ centre / np.linalg.norm(centre)
            if facing > 0:
                corners = self._ideal(pose, face)
                self._tint(corners, np.multiply(colour, 0.45 + 0.55 * facing))
                self._edges(corners, _WHITE)

    def picture(self, sighting: Sighting, picture: Bytes) -> None:
        """Stretch a picture or a video's frame over the target. BGRA is blended by its alpha."""
        picture = checked_frame(picture)
        ideal_from_square = self._ideal_from_square(sighting)
        if (region := self._region(_SQUARE @ ideal_from_square.T)) is None:
            return
        left, top, mask = region
        picture = _reduced(to_bgr(picture) if picture.ndim == 2 else picture, sighting.corners)
        height, width = picture.shape[:2]
        picture_from_square = np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])
        warped = self._warp(picture, picture_from_square @ np.linalg.inv(ideal_from_square), left, top, mask)
        box = self.image[top : top + mask.shape[0], left : left + mask.shape[1]]
        if warped.shape[2] == 4:
            alpha = cv2.cvtColor(cv2.multiply(mask, warped[..., 3], scale=1 / 255), cv2.COLOR_GRAY2BGR)
            ink = cv2.multiply(cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR), alpha, scale=1 / 255)
            cv2.add(ink, cv2.multiply(box, cv2.bitwise_not(alpha), scale=1 / 255), box)
        else:  # Only the soft edge needs blending, which is several times faster.
            edge = np.unravel_index(np.flatnonzero((mask > 0) & (mask < 255)), mask.shape)
            share = mask[edge][:, None] / 255
            warped[edge] = warped[edge] * share + box[edge] * (1 - share)
            cv2.copyTo(warped, mask, box)

    def matches(self, sighting: Sighting, picture: Bytes, size: tuple[int, int], colour: Colour = _AMBER) -> None:
        """Join the matches to a thumbnail at the left edge. `picture` and `size` are those of the target's model.

        Each further call puts its thumbnail below the last.
        """
        scale = min(self._camera.width, self._camera.height) / 4 / max(size)
        width, height = (max(1, round(side * scale)) for side in size)
        if self._thumbnails_end + height > self._camera.height:
            self._thumbnails_end = 0
        top, self._thumbnails_end = self._thumbnails_end, self._thumbnails_end + height
        thumbnail = cv2.resize(to_bgr(checked_frame(picture)), (width, height), interpolation=cv2.INTER_AREA)
        self.image[top : top + height, :width] = thumbnail
        starts = _fixed((sighting.matches.picture_xy + 0.5) * scale + (-0.5, top - 0.5))
        ends = _fixed(self._flip(sighting.matches.frame_xy, self._flipped))
        lines = np.stack([starts, ends], axis=1)[:: len(ends) // _MAX_MATCH_LINES + 1]
        cv2.polylines(self.image, list(lines), False, colour, 1, cv2.LINE_AA, _SHIFT)
        for end in ends.tolist():
            cv2.circle(self.image, end, (self._thickness + 1) << _SHIFT, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)

    def _ideal_from_square(self, sighting: Sighting) -> Floats:
        """Return the homography from the unit square, signed so that w is positive in front of the camera.

        It comes from the corners, not the pose, so that it fits the print even when the focal length is a guess.
        """
        corners = self._flip(sighting.corners, self._flipped != self._mirror)
        first, second, third, fourth = np.column_stack([self._camera.undistort(corners), np.ones(4)])
        # Scale three corners so that they complete a parallelogram with the fourth (Cramer's rule).
        a, b, c = np.linalg.det([[fourth, second, third], [first, third, fourth], [first, second, fourth]])
        homography = np.column_stack([b * second - a * first, c * third - b * second, a * first])
        determinant = np.linalg.det(homography)
        return homography / np.cbrt(determinant) if abs(determinant) > 0 else np.zeros((3, 3))

    def _ideal(self, pose: Pose, target_xyz: ArrayLike) -> Floats:
        return pose.apply(target_xyz) @ self._camera.matrix.T

    def _mirrored(self, xy: Floats) -> Floats:
        return self._flip(xy, self._mirror)

    def _flip(self, xy: Floats, flip: bool) -> Floats:
        return xy * (-1, 1) + (self._camera.width - 1, 0) if flip else xy

    def _on_screen(self, polygon: Floats) -> Floats:
        """Return the (M, 2) positions in `image` of what is in view of an (N, 3) convex polygon, or of a segment."""
        polygon = _clipped(polygon, _view_planes(self._camera))
        xy = polygon[:, :2] / polygon[:, 2:]
        if self._camera.distortion and len(xy):
            xy = np.linspace(xy, np.roll(xy, -1, axis=0), _PIECES, endpoint=False, axis=1).reshape(-1, 2)
        return self._mirrored(self._camera.distort(xy))

    def _line(self, start: Floats, end: Floats, colour: Colour, thickness: int) -> None:
        if len(xy := self._on_screen(np.array([start, end]))):
            cv2.polylines(self.image, [_fixed(xy)], False, colour, thickness, cv2.LINE_AA, _SHIFT)

    def _edges(self, polygon: Floats, colour: Colour) -> None:
        """The edges that clipping adds lie in the view's margin, and so are not seen."""
        if len(xy := self._on_screen(polygon)):
            cv2.polylines(self.image, [_fixed(xy)], True, colour, self._thickness, cv2.LINE_AA, _SHIFT)

    def _region(self, polygon: Floats) -> tuple[int, int, Bytes] | None:
        """Return the left and top of a polygon's bounding box, and its mask there; or None if it is out of view."""
        if not len(xy := self._on_screen(polygon)):
            return None
        size = self._camera.width, self._camera.height
        (left, top), (right, bottom) = np.clip([xy.min(axis=0) - 1, xy.max(axis=0) + 3], 0, size).astype(int).tolist()
        if left == right or top == bottom:
            return None
        mask = np.zeros((bottom - top, right - left), np.uint8)
        cv2.fillPoly(mask, [_fixed(xy - (left, top))], (255,), cv2.LINE_AA, _SHIFT)
        return left, top, mask

    def _tint(self, polygon: Floats, colour: Floats) -> None:
        if (region := self._region(polygon)) is not None:
            left, top, mask = region
            box = self.image[top : top + mask.shape[0], left : left + mask.shape[1]]
            cv2.copyTo(cv2.transform(box, np.column_stack([0.4 * np.eye(3), 0.6 * colour])), mask, box)

    def _warp(self, picture: Bytes, picture_from_ideal: Floats, left: int, top: int, mask: Bytes) -> Bytes:
        """Return the picture as it is seen in the mask's box."""
        height, width = mask.shape
        if not self._camera.distortion:
            x, y = self._mirrored(np.array([left, top], np.float64))
            picture_from_box = picture_from_ideal @ [[-1 if self._mirror else 1, 0, x], [0, 1, y], [0, 0, 1]]
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            warped = cv2.warpPerspective(picture, picture_from_box, (width, height), None, flags, cv2.BORDER_REPLICATE)
            return cast(Bytes, warped)
        # The nodes lie where `resize` takes them to be, with one to spare on each side.
        xs, ys = (np.arange(-_GRID_PX, side + 2 * _GRID_PX, _GRID_PX) + (_GRID_PX - 1) / 2 for side in (width, height))
        ideal = self._camera.undistort(self._mirrored(np.dstack(np.meshgrid(xs + left, ys + top))))
        nodes = cv2.perspectiveTransform(ideal, picture_from_ideal).astype(np.float32)
        source = cv2.resize(nodes, None, fx=_GRID_PX, fy=_GRID_PX)[_GRID_PX:, _GRID_PX:][:height, :width]
        warped = cv2.remap(picture, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return cast(Bytes, warped)


def _pose_of(sighting: Sighting) -> Pose | None:
    return sighting.smoothed_pose or sighting.pose


def _fixed(xy: Floats) -> Ints:
    return np.asarray(np.rint(xy.clip(-1e5, 1e5) * (1 << _SHIFT)), np.int32)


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


def _reduced(picture: Bytes, corners: Floats) -> Bytes:
    """Return a picture shrunk to about its size in the frame, so that it does not shimmer."""
    edges = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    full = np.array(picture.shape[1::-1])
    wanted = np.clip([edges[::2].max(), edges[1::2].max()], 1, full)
    if (wanted * 1.5 > full).all():
        return picture
    # Averaging all of a large photograph for every frame would be too slow. Four samples a pixel are enough.
    width, height = np.ceil(wanted).astype(int).tolist()
    doubled = cv2.resize(picture, (2 * width, 2 * height))
    return cast(Bytes, cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA))
