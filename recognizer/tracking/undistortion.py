"""Tracking through a distorting lens: frames are straightened first, and sightings are bent back after."""

from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes
from recognizer.geometry.camera import Camera
from recognizer.geometry.homography import transform
from recognizer.io.frames import to_grey
from recognizer.tracking.sighting import Matches, Sighting


class Undistortion:
    """Converts between a camera's frames and its ideal image. Without distortion it changes nothing."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        if camera.distortion:
            self._grey, self._straight = np.empty((2, camera.height, camera.width), np.uint8)
            ideal = np.stack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)), axis=-1)
            self._maps = tuple(
                np.ascontiguousarray(axis, np.float32) for axis in np.moveaxis(camera.distort(ideal), -1, 0)
            )

    def straighten(self, frame: Bytes) -> Bytes:
        if not self.camera.distortion:
            return frame
        grey = to_grey(frame, self._grey)
        return cast(
            Bytes,
            cv2.remap(grey, self._maps[0], self._maps[1], cv2.INTER_LINEAR, self._straight, cv2.BORDER_REPLICATE),
        )

    def bend(self, sighting: Sighting) -> Sighting:
        """Return a sighting in the frame's own pixels. No homography is exact there, so it gets the closest."""
        if not self.camera.distortion:
            return sighting
        picture_xy = sighting.matches.picture_xy
        closest = cv2.findHomography(picture_xy, self.camera.distort(transform(sighting.homography, picture_xy)))[0]
        return replace(
            sighting,
            homography=sighting.homography if closest is None else closest.astype(np.float64),
            corners=self.camera.distort(sighting.corners),
            matches=Matches(picture_xy, self.camera.distort(sighting.matches.frame_xy)),
        )
