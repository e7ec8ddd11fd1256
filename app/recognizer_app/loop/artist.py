"""What is drawn on the frames of a finished video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from recognizer.drawing import Canvas, Matte, Overlay
from recognizer_app.aliases import Bytes
from recognizer_app.loop.following import Result

SHAPES = {"cube": Canvas.cube, "axes": Canvas.axes, "outline": Canvas.outline}  # From the bottom up.


def usual_shapes(*, with_overlay: bool) -> list[str]:
    return [] if with_overlay else ["cube", "outline"]


@dataclass(frozen=True)
class Artist:
    overlay_of: Callable[[str], Overlay | None]  # By the target's name.
    shapes: Sequence[str]
    mirrored: bool = False

    def picture_of(self, result: Result) -> Bytes:
        canvas = Canvas(result.frame.image, result.camera, mirrored=self.mirrored)
        for sighting in result.sightings:
            if overlay := self.overlay_of(sighting.name):
                canvas.overlay(sighting, overlay, result.frame.time_s)
        for sighting in result.sightings:
            for shape in self.shapes:
                SHAPES[shape](canvas, sighting)
        return canvas.image

    def matte_of(self, matte: Matte, result: Result) -> Bytes:
        """Return white where any print is seen."""
        seen = np.zeros(result.frame.image.shape[:2], np.uint8)
        for sighting in result.sightings:
            cv2.add(seen, matte.update(result.frame.image, sighting, result.camera, mirrored=self.mirrored), seen)
        return seen
