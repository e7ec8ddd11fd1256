"""What is drawn on the frames of a finished video."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from recognizer.drawing import Canvas, Matte, Stage
from recognizer_app.loop.following import Result
from recognizer_app.loop.outlets import Take

SHAPES = {"cube": Canvas.cube, "axes": Canvas.axes, "outline": Canvas.outline}  # From the bottom up.


def usual_shapes(*, with_overlay: bool) -> list[str]:
    return [] if with_overlay else ["cube", "outline"]


@dataclass(frozen=True)
class Artist:
    stage: Stage
    shapes: Sequence[str]
    mirrored: bool = False

    def take_of(self, result: Result) -> Take:
        canvas = Canvas(result.frame.image, result.camera, mirrored=self.mirrored)
        canvas.stage(result.sightings, self.stage, result.frame.time_s)
        for sighting in result.sightings:
            for shape in self.shapes:
                SHAPES[shape](canvas, sighting)
        return Take(canvas.image, self.stage.cue)

    def matte_of(self, matte: Matte, result: Result) -> Take:
        """Return white where any print is seen."""
        seen = np.zeros(result.frame.image.shape[:2], np.uint8)
        for sighting in result.sightings:
            cv2.add(seen, matte.update(result.frame.image, sighting, result.camera, mirrored=self.mirrored), seen)
        return Take(seen)
