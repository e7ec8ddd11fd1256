"""Tracking through a distorting lens or a mirror: frames are straightened first, and sightings are taken back after."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera
from recognizer.geometry.homography import transform
from recognizer.io.frames import to_grey
from recognizer.tracking.sighting import Matches, Sighting

_MAX_RIM = 0.5  # Of the frame's side. A lens that pushes its view further out than this smears it past finding.


class Optics:
    """Converts between a camera's frames and its straight image, which holds the whole view as a pinhole sees it.

    Without distortion or a mirror it changes nothing.
    """

    def __init__(self, given: Camera | None, width: int, height: int, mirrored: bool = False) -> None:
        camera = Camera.guess(width, height) if given is None else given.scaled_to(width, height)
        self.camera, self.size, self._mirrored = camera, (width, height), mirrored
        self.straight = camera  # The camera of the straight image.
        self._origin = np.zeros(2)  # The straight image's first pixel, in ideal pixels.
        self._grey = np.empty((camera.height, camera.width), np.uint8)
        self._out: Bytes | None = None  # OpenCV uses it again if it has the right shape.
        if camera.distortion:
            self._widen()

    def refocus(self, focal: float) -> None:
        """Give a guessed camera another focal length."""
        if focal != self.camera.fx:
            self.camera = self.straight = replace(self.camera, fx=focal, fy=focal)

    def straighten(self, frame: Bytes, *, in_colour: bool) -> Bytes:
        """Return the straight image, which is valid until the next. Colour takes longer, and only names look-alikes."""
        if not (self.camera.distortion or self._mirrored):
            return frame
        frame = frame if in_colour else to_grey(frame, self._grey)
        if self.camera.distortion:
            self._out = cast(Bytes, cv2.remap(frame, *self._maps, cv2.INTER_LINEAR, self._out, cv2.BORDER_REPLICATE))
        else:
            self._out = cast(Bytes, cv2.flip(frame, 1, self._out))
        return self._out

    def restore(self, sighting: Sighting) -> Sighting:
        """Return a sighting in the frame's own pixels. No homography fits a lens, so it gets the closest."""
        if not (self.camera.distortion or self._mirrored):
            return sighting
        homography = sighting.homography
        if self.camera.distortion:
            picture_xy = transform(cast(Floats, np.linalg.pinv(homography)), sighting.matches.frame_xy)
            closest = cv2.findHomography(picture_xy, self._to_frame(transform(homography, picture_xy)))[0]
            homography = homography if closest is None else closest.astype(np.float64)
        else:
            homography = np.array([[-1, 0, self.camera.width - 1], [0, 1, 0], [0, 0, 1]]) @ homography
        matches = Matches(sighting.matches.picture_xy, self._to_frame(sighting.matches.frame_xy))
        placement = sighting.placement and sighting.placement._replace(lens=self._to_frame)
        return replace(
            sighting,
            placement=placement,
            homography=homography,
            corners=self._to_frame(sighting.corners),
            matches=matches,
        )

    def _widen(self) -> None:
        """A barrel lens squeezes its rim, so the straight image has to be larger than the frame."""
        camera, size = self.camera, np.array([self.camera.width, self.camera.height])
        grid = np.dstack(np.meshgrid(*(np.linspace(0, side - 1, 9) for side in size))).reshape(-1, 2)
        ideal = camera.undistort(grid).clip(-_MAX_RIM * size, (1 + _MAX_RIM) * size)
        self._origin = np.floor(ideal.min(axis=0))
        width, height = (np.ceil(ideal.max(axis=0)) - self._origin + 1).astype(int).tolist()
        cx, cy = (camera.cx, camera.cy) - self._origin
        self.straight = replace(camera, cx=cx, cy=cy, width=width, height=height, distortion=())
        frame_xy = self._to_frame(np.dstack(np.meshgrid(np.arange(width), np.arange(height))))
        self._maps = (
            np.ascontiguousarray(frame_xy[..., 0], np.float32),
            np.ascontiguousarray(frame_xy[..., 1], np.float32),
        )

    @property
    def _to_frame(self) -> Callable[[Floats], Floats]:
        """A sighting keeps it, so it holds none of the frames."""
        return partial(_to_frame, self.camera, self._origin, self._mirrored)


def checked_camera(camera: Camera | None) -> Camera | None:
    if camera is not None and not isinstance(camera, Camera):
        raise InputError(f"camera must be a recognizer.Camera, got {type(camera).__name__}")
    return camera


def _to_frame(camera: Camera, origin: Floats, mirrored: bool, straight_xy: Floats) -> Floats:
    xy = camera.distort(straight_xy + origin)
    return xy * (-1, 1) + (camera.width - 1, 0) if mirrored else xy
