"""From views of a board to a camera, after Zhang, A Flexible New Technique for Camera Calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from recognizer.arrays import Floats
from recognizer.calibration.board import View
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera

MIN_VIEWS = 5
_MIN_TILT_SPREAD_DEGREES = 15  # Views of parallel planes leave the focal length open, however many there are.
_MAX_FOCAL_UNCERTAINTY = 0.02
_MAX_ERROR_OF_SIDE = 1 / 500  # Of the frame's longer side: 1.3 px at 640 x 480.


@dataclass(frozen=True, slots=True)
class Calibration:
    """A measured camera and its evidence."""

    camera: Camera
    error_px: float  # The RMS distance between the corners as found and as the camera predicts them.
    focal_uncertainty: float  # One standard deviation, as a share of the focal length.
    views: int  # Those used: a view that fits far worse than the rest is left out.


@dataclass(frozen=True, slots=True, eq=False)
class _Fit:
    error_px: float
    matrix: Floats
    distortion: Floats
    focal_uncertainty: float
    view_errors_px: Floats
    normals: Floats  # (views, 3), of the board.


def solve(views: Sequence[View], width: int, height: int) -> Calibration:
    """Return the camera that explains the views, or raise InputError if they do not pin one down."""
    if len(views) < MIN_VIEWS:
        raise InputError(f"{MIN_VIEWS} different, sharp views of the board are needed, and there are only {len(views)}")
    size = width, height
    fit = _fit(views, size, cv2.CALIB_FIX_K3)
    sound = [view for view, error in zip(views, fit.view_errors_px, strict=True) if not _is_outlier(error, fit)]
    if MIN_VIEWS <= len(sound) < len(views):
        views, fit = sound, _fit(sound, size, cv2.CALIB_FIX_K3)
    # A third radial term fits noise, and runs wild beyond the corners seen, unless the lens really needs it.
    if (wide := _fit(views, size, 0)).error_px < 0.95 * fit.error_px:
        fit = wide
    _check(fit, size)
    (fx, _, cx), (_, fy, cy), _ = fit.matrix.tolist()
    camera = Camera(fx, fy, cx, cy, width, height, tuple(fit.distortion))
    return Calibration(camera, fit.error_px, fit.focal_uncertainty, len(views))


def _is_outlier(view_error_px: float, fit: _Fit) -> bool:
    return view_error_px > max(3 * float(np.median(fit.view_errors_px)), 0.3)


def _fit(views: Sequence[View], size: tuple[int, int], flags: int) -> _Fit:
    board = [np.pad(view.board_xy, ((0, 0), (0, 1))).astype(np.float32) for view in views]
    frame = [view.frame_xy.astype(np.float32) for view in views]
    try:
        error_px, matrix, distortion, turns, _, deviations, _, view_errors = cv2.calibrateCameraExtended(
            board, frame, size, np.eye(3), np.zeros(5), flags=flags
        )
    except cv2.error as error:
        raise InputError("the views of the board fit no camera: tilt it in several directions") from error
    uncertainty = float(np.max(deviations.ravel()[:2] / np.abs(matrix.diagonal()[:2])))
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns], np.float64)
    matrix, distortion, view_errors = (np.asarray(a, np.float64) for a in (matrix, distortion, view_errors))
    return _Fit(error_px, matrix, distortion.ravel(), uncertainty, view_errors.ravel(), normals)


def _check(fit: _Fit, size: tuple[int, int]) -> None:
    if not fit.error_px <= _MAX_ERROR_OF_SIDE * max(size):
        raise InputError(
            f"the views disagree by {fit.error_px:.1f} px: keep the board flat, and the zoom and focus fixed"
        )
    varied = np.abs(fit.normals @ fit.normals.T).min() < np.cos(np.radians(_MIN_TILT_SPREAD_DEGREES))
    centre = fit.matrix[:2, 2]
    if not (varied and fit.focal_uncertainty <= _MAX_FOCAL_UNCERTAINTY and ((centre > 0) & (centre < size)).all()):
        raise InputError(
            "the views leave the focal length open: hold the board nearer, and tilt it in several directions"
        )
