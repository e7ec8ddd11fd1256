"""What is drawn on the frames that recognizer-track writes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from recognizer import InputError
from recognizer.drawing import Canvas, Matte, Overlay
from recognizer_app.aliases import Bytes
from recognizer_app.cli.tracking.follower import Result

_SHAPES = {"cube": Canvas.cube, "axes": Canvas.axes, "outline": Canvas.outline}  # From the bottom up.


def overlay_files(options: Sequence[str], names: Sequence[str]) -> dict[str | None, str]:
    """Return the file of each --overlay [NAME=]FILE, by target. None stands for all the others."""
    files: dict[str | None, str] = {}
    for option in options:
        name, file = None, option
        if "=" in option and not os.path.exists(option):  # noqa: PTH110 - never raises.
            name = max((each for each in names if option.startswith(f"{each}=")), key=len, default=None)
            if name is None:
                raise InputError(f"--overlay {option}: no such file, and no target is named {option.split('=')[0]!r}")
            file = option[len(name) + 1 :]
        if not file:
            raise InputError(f"--overlay {option}: the file's name is empty")
        if name in files:
            raise InputError(f"--overlay {option}: {name or 'every target'} already has the overlay {files[name]}")
        files[name] = file
    return files


def shapes_of(option: str | None, *, with_overlay: bool) -> list[str]:
    """Return what --draw asks for."""
    if option is None:
        return [] if with_overlay else ["cube", "outline"]
    asked = {word.strip() for word in option.split(",")} - {"none"}
    if not asked <= _SHAPES.keys():
        raise InputError(f"--draw: expected none, or some of {','.join(_SHAPES)}; got {option!r}")
    return [shape for shape in _SHAPES if shape in asked]


@dataclass(frozen=True)
class Artist:
    overlays: Mapping[str | None, Overlay]
    shapes: Sequence[str]
    matte: Matte
    mirrored: bool

    def picture_of(self, result: Result) -> Bytes:
        canvas = Canvas(result.frame.image, result.camera, mirrored=self.mirrored)
        for sighting in result.sightings:
            if overlay := self.overlays.get(sighting.name, self.overlays.get(None)):
                canvas.overlay(sighting, overlay, result.frame.time_s)
        for sighting in result.sightings:
            for shape in self.shapes:
                _SHAPES[shape](canvas, sighting)
        return canvas.image

    def matte_of(self, result: Result) -> Bytes:
        """Return white where any print is seen."""
        matte = np.zeros(result.frame.image.shape[:2], np.uint8)
        for sighting in result.sightings:
            cv2.add(
                matte, self.matte.update(result.frame.image, sighting, result.camera, mirrored=self.mirrored), matte
            )
        return matte
