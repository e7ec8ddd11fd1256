"""What recognizer-depth is told of its frames: their camera, unit and way up, and what to try if nobody is found."""

import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from numpy.typing import NDArray

from recognizer import Camera, depth
from recognizer_app.cli.common import say

Calibration = Annotated[Path | None, typer.Option(metavar="FILE", help="An OpenCV or ROS calibration.")]
Intrinsics = Annotated[str | None, typer.Option(metavar="FX,FY,CX,CY", help="The depth camera's, in pixels.")]
Fov = Annotated[float | None, typer.Option(metavar="DEGREES", help="Field of view across the longer side.")]
DepthScale = Annotated[
    str | None, typer.Option(metavar="LENGTH", help="What a value of 1 stands for, such as 1/5000 (metres) or 0.25mm.")
]
Mirrored = Annotated[bool, typer.Option("--mirrored", help="The frames are mirror images, as from Kinect's SDK.")]
Rotate = Annotated[int, typer.Option(metavar="DEGREES", help="Turn frames clockwise by 90, 180 or 270 to be upright.")]

_SCALE = re.compile(r"(?P<number>[0-9.]{1,20}(e-?[0-9]{1,2})?|[0-9]{1,9}/[0-9]{1,9})(?P<unit>mm|cm|m|)")
_UNITS_M = {"mm": 0.001, "cm": 0.01, "m": 1, "": 1}
_USUAL_SCALES = "1/5000", "0.25mm", "0.125mm", "0.1mm", "1mm", "1cm"
_USUAL_DEPTHS_M = 0.5, 6.0


class DepthInput:
    """Turns stored frames into what a body model takes."""

    def __init__(
        self, calibration: Path | None, intrinsics: str | None, fov: float | None, stored: depth.DepthFormat
    ) -> None:
        if sum(option is not None for option in (calibration, intrinsics, fov)) > 1:
            raise typer.BadParameter("give only one of --calibration, --intrinsics and --fov")
        self.stored = stored
        self._calibrated = None if calibration is None else Camera.load(calibration)
        self._fov, self._intrinsics, self._warned = fov, None, False
        if intrinsics is not None:
            try:
                fx, fy, cx, cy = map(float, intrinsics.split(","))
            except ValueError as error:
                raise typer.BadParameter("--intrinsics takes four numbers, such as 571,571,319.5,239.5") from error
            self._intrinsics = Camera(fx, fy, cx, cy, width=1, height=1)

    def read(self, image: NDArray[Any], own: Camera | None = None) -> tuple[NDArray[np.float32], Camera]:
        """Return a frame upright and in metres, and its camera. `own` is what the source says of itself."""
        return self.stored.read(image, self._camera(image, own))

    def advice(self, model: depth.BodyModel, image: NDArray[Any], own: Camera | None) -> str:
        """Say what depths a frame without people holds, and which flags, if any, find somebody in it."""
        metres, camera = self.read(image, own)[0], self._camera(image, own)
        if metres.any():
            near, middle, far = np.percentile(metres[metres > 0], (5, 50, 95))
            seen = f"Nobody was found. Depths were from {near:.3g} to {far:.3g} m"
            usual = _USUAL_DEPTHS_M[0] <= middle <= _USUAL_DEPTHS_M[1]
        else:
            seen, usual = "Nobody was found. There was no reading within 60 m", False
        turns = {f"--rotate {a}": replace(self.stored, rotate=a) for a in (0, 90, 270, 180) if a != self.stored.rotate}
        scales = {f"--depth-scale {text}": replace(self.stored, scale_m=_metres(text)) for text in _USUAL_SCALES}
        sureness = {
            flag: sum(model.label(*stored.read(image, camera)).joint_confidence.values())
            for flag, stored in (turns | scales).items()
        }
        if helpful := sorted(filter(sureness.get, sureness), key=sureness.__getitem__, reverse=True):
            return f"{seen}. Somebody is found with {' or '.join(helpful)}."  # One frame cannot tell near units apart.
        if usual:
            return f"{seen}. If that is wrong, give --depth-scale; if the camera lay on its side, --rotate."
        return f"{seen}, which suggests another unit: try --depth-scale, as in 1/5000 or 0.25mm."

    def _camera(self, image: NDArray[Any], own: Camera | None) -> Camera:
        height, width = image.shape
        if self._intrinsics is not None:
            return replace(self._intrinsics, width=width, height=height)
        if self._fov is not None:
            return Camera.guess(width, height, self._fov)
        if not (self._calibrated or own or self._warned):
            self._warned = True
            say("Assuming a Kinect's field of view. For another camera, give --intrinsics, --calibration or --fov.")
        return depth.fitted_camera(self._calibrated or own, image)


def depth_format(scale: str | None, mirrored: bool, rotate: int) -> depth.DepthFormat:
    """Return the format that the flags describe."""
    if rotate % 90:
        raise typer.BadParameter("--rotate takes 90, 180 or 270")
    return depth.DepthFormat(scale_m=None if scale is None else _metres(scale), mirrored=mirrored, rotate=rotate % 360)


def _metres(scale: str) -> float:
    """Some programs state the metres in a unit (0.0002), and others the units in a metre (5000)."""
    match = _SCALE.fullmatch(scale.lower().replace(" ", "").replace(",", "."))
    try:
        number, unit = (float(Fraction(match["number"])), match["unit"]) if match else (0.0, "")
    except (ValueError, ZeroDivisionError):
        number, unit = 0.0, ""
    if number == 0:
        raise typer.BadParameter("--depth-scale takes a length above 0, such as 1/5000, 0.0002 or 0.25mm")
    if not unit and _UNITS_M["cm"] < number < 1 / _UNITS_M["cm"] and number != 1:
        raise typer.BadParameter(f"--depth-scale {number:g} needs a unit, as in {number:g}mm")
    return 1 / number if not unit and number > 1 else number * _UNITS_M[unit]
