"""The camera model: a pinhole with OpenCV's lens distortion."""

import math
import numbers
import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Floats
from recognizer.errors import InputError
from recognizer.geometry import lens
from recognizer.io import camera_file
from recognizer.io.files import PathLike

_MAX_SIDE = 100_000
_MAX_MAGNITUDE = 1e9  # Far above any real figure, and far below where the lens polynomial overflows.
_MAX_TURN_ERROR_DEGREES = 1.5  # Of any ray. A guessed field of view is off by several times as much.


@dataclass(frozen=True, slots=True)
class Camera:
    """Intrinsics in pixels, where (0, 0) is the centre of the top-left pixel.

    The camera's axes are x right, y down and z forward. *Ideal* pixels are where points would be seen through a lens
    without distortion; *frame* pixels are where they are seen.

    >>> camera = Camera(fx=600, fy=600, cx=319.5, cy=239.5, width=640, height=480)
    >>> camera.project([0.1, 0.0, 0.5]).tolist()
    [439.5, 239.5]
    """

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()  # As in OpenCV: k1, k2, p1, p2[, k3[, k4, k5, k6[, s1 to s4]]]. Empty if none.
    guessed: bool = False  # The focal length was assumed, not measured: distances and tilts are approximate.
    unsized: bool = False  # Its file gave no frame size, so `width` and `height` only centre the principal point.

    def __post_init__(self) -> None:
        for name in ("width", "height"):
            object.__setattr__(self, name, _checked_side(name, getattr(self, name)))
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, _checked_number(name, getattr(self, name)))
        object.__setattr__(self, "distortion", _checked_distortion(self.distortion))
        if min(self.fx, self.fy) < 1:
            raise InputError(f"the focal lengths must be positive and in pixels, got {self.fx:g} and {self.fy:g}")

    @classmethod
    def guess(cls, width: int, height: int, fov_degrees: float = 60.0) -> Self:
        """Return a camera that sees `fov_degrees` across the frame's longer side. The default suits most webcams."""
        if not 1 <= fov_degrees <= 170:
            raise InputError(f"the field of view must be from 1 to 170 degrees, got {fov_degrees}")
        longer_side = max(_checked_side("width", width), _checked_side("height", height))
        focal = max(longer_side / 2 / math.tan(math.radians(fov_degrees) / 2), 1.0)
        return cls(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height, guessed=True)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a calibration as OpenCV, ROS or Kalibr writes it, MATLAB's as JSON, or a script's .npz."""
        stored = camera_file.read(path)
        fx, _, cx, _, fy, cy = stored.matrix[:6]
        width, height = stored.size or (round(2 * min(max(at, 0), _MAX_SIDE) + 1) for at in (cx, cy))
        try:
            camera = cls(fx, fy, cx, cy, width, height, stored.distortion, stored.guessed, stored.size is None)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if not (0 <= cx <= camera.width and 0 <= cy <= camera.height):
            raise InputError(
                f"{path}: the principal point ({cx:g}, {cy:g}) lies outside the image of "
                f"{camera.width} x {camera.height}: the size does not belong to this camera matrix"
            )
        return camera

    def save(self, path: PathLike) -> None:
        """Write a file that OpenCV reads too: XML or JSON if the extension says so, else YAML."""
        size = None if self.unsized else (self.width, self.height)
        camera_file.write(path, camera_file.Stored(tuple(self.matrix.flat), self.distortion, size, self.guessed))

    @property
    def intrinsics(self) -> tuple[float, float, float, float]:
        """fx, fy, cx and cy, as kernels take them."""
        return float(self.fx), float(self.fy), float(self.cx), float(self.cy)

    @property
    def matrix(self) -> Floats:
        """The (3, 3) camera matrix K."""
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    @property
    def fov_degrees(self) -> tuple[float, float]:
        """The horizontal and vertical field of view of the ideal image."""
        return (
            math.degrees(2 * math.atan(self.width / 2 / self.fx)),
            math.degrees(2 * math.atan(self.height / 2 / self.fy)),
        )

    def scaled_to(self, width: int, height: int) -> Self:
        """Return this camera at another resolution of the same aspect ratio, or raise InputError.

        Cameras reach another aspect ratio by cropping their sensor, each in its own way, so that cannot be worked out.
        A camera turned by a quarter serves if it hardly matters which way. An `unsized` one takes the size as its own.
        """
        width, height = _checked_side("width", width), _checked_side("height", height)
        if self.unsized:
            return self._sized(width, height)
        if (width, height) == (self.width, self.height):
            return self
        if not self._has_aspect_of(width, height):
            if self._has_aspect_of(height, width):
                return self.scaled_to(height, width)._turned()
            raise InputError(
                f"the calibration is for {self.width} x {self.height} and does not fit frames of {width} x {height}, "
                "which have another aspect ratio: calibrate at this resolution"
            )
        x, y = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5  # What stays in place is the image's edge.
        return replace(self, fx=self.fx * x, fy=self.fy * y, cx=cx, cy=cy, width=width, height=height)

    def project(self, points_xyz: ArrayLike) -> Floats:
        """Return the (..., 2) frame pixels of (..., 3) points in the camera's axes.

        A point behind the camera has no image. It is taken as only just in front, so that the result stays finite.
        """
        points = _checked_points(points_xyz, 3)
        depth = np.maximum(points[..., 2:], 1e-9 * np.abs(points).max(axis=-1, keepdims=True) + 1e-300)
        return self.distort(points[..., :2] / depth * (self.fx, self.fy) + (self.cx, self.cy))

    def distort(self, ideal_xy: ArrayLike) -> Floats:
        """Return the frame pixels of (..., 2) ideal pixels. Points keep their order however far outside they lie."""
        points = _checked_points(ideal_xy, 2)
        return self._lens().distort(points) if self.distortion else points

    def undistort(self, frame_xy: ArrayLike) -> Floats:
        """Return the ideal pixels of (..., 2) frame pixels: the inverse of `distort`."""
        points = _checked_points(frame_xy, 2)
        return self._lens().undistort(points) if self.distortion else points

    def opengl_projection(self, near: float = 0.01, far: float = 100.0) -> Floats:
        """Return the (4, 4) projection matrix for OpenGL, three.js and Unity. It draws ideal pixels.

        `near` and `far` are the clipping distances, in the pose's units.
        """
        if not 0 < near < far < math.inf:
            raise InputError(f"the clipping distances must be 0 < near < far, got {near} and {far}")
        return np.array(
            [
                [2 * self.fx / self.width, 0.0, 1 - (2 * self.cx + 1) / self.width, 0.0],
                [0.0, 2 * self.fy / self.height, (2 * self.cy + 1) / self.height - 1, 0.0],
                [0.0, 0.0, (near + far) / (near - far), 2 * near * far / (near - far)],
                [0.0, 0.0, -1.0, 0.0],
            ]
        )

    def _has_aspect_of(self, width: int, height: int) -> bool:
        x, y = width / self.width, height / self.height
        return abs(x - y) * min(self.width, self.height) <= max(1.0, x)  # A side may be rounded, as in 854 x 480.

    def _sized(self, width: int, height: int) -> Self:
        if camera_file.off_centre((self.cx, self.cy), (width, height)) > camera_file.MAX_OFF_CENTRE:
            raise InputError(
                f"the calibration gives no frame size, and its principal point ({self.cx:.0f}, {self.cy:.0f}) does not "
                f"fit frames of {width} x {height}: add image_width and image_height to it"
            )
        message = f"the calibration gives no frame size, so it is taken to be for {width} x {height}"
        warnings.warn(message, UserWarning, stacklevel=3)
        return replace(self, width=width, height=height, unsized=False)

    def _turned(self) -> Self:
        """Return this camera on its side. A frame does not tell which, so only what is the same for both is kept."""
        radial = tuple(k if i in (0, 1, 4, 5, 6, 7) else 0.0 for i, k in enumerate(self.distortion))
        even = replace(self, cx=(self.width - 1) / 2, cy=(self.height - 1) / 2, distortion=radial)
        grid = np.dstack(np.meshgrid(np.linspace(0, self.width - 1, 5), np.linspace(0, self.height - 1, 5)))
        error = math.degrees(np.linalg.norm(self._rays(grid) - even._rays(grid), axis=-1).max())
        if error > _MAX_TURN_ERROR_DEGREES:
            raise InputError(
                f"the calibration is for the camera turned by a quarter, and frames of {self.height} x {self.width} do "
                f"not tell which way, which matters with a lens {error:.1f} degrees off centre: "
                "calibrate it as it is held"
            )
        return replace(even, fx=even.fy, fy=even.fx, cx=even.cy, cy=even.cx, width=even.height, height=even.width)

    def _rays(self, frame_xy: Floats) -> Floats:
        """Return the (..., 3) unit vectors along which (..., 2) frame pixels look."""
        xy = (self.undistort(frame_xy) - (self.cx, self.cy)) / (self.fx, self.fy)
        rays: Floats = np.concatenate([xy, np.ones_like(xy[..., :1])], axis=-1)
        rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
        return rays

    def _lens(self) -> lens.Lens:
        return lens.prepare((self.fx, self.fy, self.cx, self.cy), self.distortion, self.width, self.height)


def _checked_number(name: str, value: object) -> float:
    if not isinstance(value, (float, int, numbers.Real)) or not abs(value) <= _MAX_MAGNITUDE:  # type: ignore[operator]
        raise InputError(f"the camera's {name} must be a finite number of a sane size, got {value!r}")
    return float(value)


def _checked_side(name: str, value: object) -> int:
    side = _checked_number(name, value)
    if not (side.is_integer() and 1 <= side <= _MAX_SIDE):
        raise InputError(f"the camera's {name} must be a whole number from 1 to {_MAX_SIDE:,}, got {side:g}")
    return int(side)


def _checked_distortion(given: ArrayLike | None) -> tuple[float, ...]:
    if given is None or (isinstance(given, tuple) and not given):  # As for each focal length that a tracker learns.
        return ()
    flat = np.asarray(given, object).flat
    values = tuple(_checked_number("distortion", value) for value in flat)
    if len(values) not in (0, 4, 5, 8, 12, 14):
        raise InputError(f"the lens distortion must have 4, 5, 8 or 12 coefficients, got {len(values)}")
    if any(values[12:]):
        raise InputError("the tilted-sensor lens model (14 coefficients) is not supported")
    return values[:12] if any(values) else ()


def _checked_points(given: ArrayLike, dimensions: int) -> Floats:
    points = np.array(given, np.float64, order="C")
    if points.shape[-1:] != (dimensions,):
        raise InputError(f"points must have shape (..., {dimensions}), got {points.shape}")
    return points
