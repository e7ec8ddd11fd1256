"""Drawing sightings on a frame."""

import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats
from recognizer.drawing.lettering import Colour, label
from recognizer.drawing.overlay import Overlay
from recognizer.drawing.pasting import Paste, paste
from recognizer.drawing.stage import Stage
from recognizer.drawing.texture import premultiplied
from recognizer.drawing.view import SHIFT, SQUARE, View, fixed
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera
from recognizer.geometry.layout import Layout
from recognizer.geometry.pose import Pose
from recognizer.io.frames import checked_frame, to_bgr
from recognizer.tracking.sighting import Sighting

_GREEN, _AMBER, _WHITE, _DARK = (110, 230, 60), (40, 190, 255), (255, 255, 255), (24, 24, 24)
_AXIS_COLOURS = (60, 60, 255), (60, 220, 60), (255, 130, 40)  # Red x, green y and blue z.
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
        frame = checked_frame(frame)
        self.image = to_bgr(frame)
        if mirror:
            cv2.flip(self.image, 1, self.image)
        height, width = self.image.shape[:2]
        self._view = View(frame, camera, mirror=mirror, mirrored=mirrored)
        self._camera = self._view.camera
        self._thickness = max(1, round(min(width, height) / 320))
        self._text_px = max(12, min(width, height) // 36)
        self._thumbnails_end = 0

    def outline(self, sighting: Sighting, colour: Colour = _GREEN, *, name: bool = True) -> None:
        """Draw the sighting's outline, and its name above the highest point in view."""
        if not len(outline := self._view.outline(sighting)):
            return
        cv2.polylines(self.image, [fixed(outline)], True, colour, self._thickness, cv2.LINE_AA, SHIFT)
        if name:
            x, y = outline[outline[:, 1].argmin()]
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
        layout = _layout_of(sighting)
        lengths = np.add(layout.extent, min(layout.extent)) / 2 if layout else np.full(3, min(sighting.size) / 2)
        origin, *tips = self._ideal(pose, np.vstack([np.zeros(3), np.diag(lengths)]))
        for tip, colour in zip(tips, _AXIS_COLOURS, strict=True):
            self._line(origin, tip, colour, self._thickness + 1)

    def cube(self, sighting: Sighting, colour: Colour = _AMBER) -> None:
        """Stand a translucent cube on the middle of the target, or of a solid's front, at the smoothed pose."""
        if (pose := _pose_of(sighting)) is None:
            return
        side, before = min(sighting.size) / 2, None
        if layout := _layout_of(sighting):
            pose, side = _front_of(layout, pose), min(layout.extent[:2]) / 2
            before = self.image.copy() if pose.rotation[:, 2] @ pose.translation < 0 else None
        for axis, sign in itertools.product(range(3), (-1, 1)):
            face = (np.roll((SQUARE - 0.5) * (1, 1, sign), axis + 1, axis=1) - (0, 0, 0.5)) * side
            centre = pose.apply(face.mean(axis=0))
            facing = -sign * pose.rotation[:, axis] @ centre / np.linalg.norm(centre)
            if facing > 0:
                corners = self._ideal(pose, face)
                self._tint(corners, np.multiply(colour, 0.45 + 0.55 * facing))
                self._edges(corners, _WHITE)
        if before is not None and len(outline := self._view.outline(sighting)):  # It stands behind the solid.
            hidden = cv2.fillPoly(np.zeros(before.shape[:2], np.uint8), [fixed(outline)], (1,), shift=SHIFT)
            cv2.copyTo(before, hidden, self.image)

    def picture(self, sighting: Sighting, picture: Bytes) -> None:
        """Stretch a picture or a video's frame over the target, or each face of a box. BGRA is blended by its alpha."""
        picture = premultiplied(checked_frame(picture))
        for panel in self._view.panels(sighting):
            if (sizes := self._view.sizes(self._view.from_frame(panel.mesh()))) is not None:
                paste(self._view, self.image, panel, Paste(picture, sizes))

    def overlay(self, sighting: Sighting, overlay: Overlay, time_s: float = 0.0) -> None:
        """Lay an overlay on the target, or on each face of a box, as it is at `time_s` on the frames' clock."""
        overlay.draw(self._view, self.image, sighting, _checked(time_s))

    def stage(self, sightings: Sequence[Sighting], stage: Stage, time_s: float = 0.0) -> None:
        """Lay a project's layers on all the sightings of a frame. Call it for each frame, even if that has none.

        A file that fails raises InputError once, after the rest is drawn. It is then left out until it is saved anew.
        """
        stage.draw(self._view, self.image, sightings, _checked(time_s))

    def matches(self, sighting: Sighting, picture: Bytes, size: tuple[int, int], colour: Colour = _AMBER) -> None:
        """Join the matches to a thumbnail at the left edge. `picture` and `size` are those of the target's model.

        Each further call puts its thumbnail below the last.
        """
        picture = checked_frame(picture)
        sides = np.array(picture.shape[1::-1] if sighting.shape else size)  # A solid's is unrolled.
        sides = sides * min(self._camera.width, self._camera.height) / 4 / sides.max()
        scale, (width, height) = sides / size, (max(1, round(side)) for side in sides.tolist())
        if self._thumbnails_end + height > self._camera.height:
            self._thumbnails_end = 0
        top, self._thumbnails_end = self._thumbnails_end, self._thumbnails_end + height
        thumbnail = cv2.resize(to_bgr(picture), (width, height), interpolation=cv2.INTER_AREA)
        self.image[top : top + height, :width] = thumbnail
        starts = fixed((sighting.matches.picture_xy + 0.5) * scale + (-0.5, top - 0.5))
        ends = fixed(self._view.from_frame(sighting.matches.frame_xy))
        lines = np.stack([starts, ends], axis=1)[:: len(ends) // _MAX_MATCH_LINES + 1]
        cv2.polylines(self.image, list(lines), False, colour, 1, cv2.LINE_AA, SHIFT)
        for end in ends.tolist():
            cv2.circle(self.image, end, (self._thickness + 1) << SHIFT, colour, cv2.FILLED, cv2.LINE_AA, SHIFT)

    def _ideal(self, pose: Pose, target_xyz: ArrayLike) -> Floats:
        return pose.apply(target_xyz) @ self._camera.matrix.T

    def _line(self, start: Floats, end: Floats, colour: Colour, thickness: int) -> None:
        if len(xy := self._view.on_screen(np.array([start, end]))):
            cv2.polylines(self.image, [fixed(xy)], False, colour, thickness, cv2.LINE_AA, SHIFT)

    def _edges(self, polygon: Floats, colour: Colour) -> None:
        """The edges that clipping adds lie in the view's margin, and so are not seen."""
        if len(xy := self._view.on_screen(polygon)):
            cv2.polylines(self.image, [fixed(xy)], True, colour, self._thickness, cv2.LINE_AA, SHIFT)

    def _tint(self, polygon: Floats, colour: Floats) -> None:
        if (region := self._view.region(polygon)) is not None:
            left, top, mask = region
            box = self.image[top : top + mask.shape[0], left : left + mask.shape[1]]
            cv2.copyTo(cv2.transform(box, np.column_stack([0.4 * np.eye(3), 0.6 * colour])), mask, box)


def _checked(time_s: float) -> float:
    if not math.isfinite(time_s):
        raise InputError(f"a frame's time must be finite, got {time_s}")
    return time_s


def _pose_of(sighting: Sighting) -> Pose | None:
    return sighting.smoothed_pose or sighting.pose


def _layout_of(sighting: Sighting) -> Layout | None:
    return sighting.placement.layout if sighting.placement else None


def _front_of(layout: Layout, pose: Pose) -> Pose:
    """Return the pose of the plane that touches the middle of a solid's front."""
    if layout.faces:
        return Pose(pose.rotation, pose.apply([0, 0, -layout.extent[2] / 2]))
    top, bottom, height, _ = layout.solid
    lean = cv2.Rodrigues(np.array([np.arctan2(top - bottom, height), 0, 0]))[0]
    return Pose(pose.rotation @ lean, pose.apply([0, 0, -(top + bottom) / 2]))
