"""Measuring a camera's focal length and lens distortion from views of a printed board."""

from recognizer.calibration.board import board_picture, write_board
from recognizer.calibration.calibrator import Calibrator, Feedback
from recognizer.calibration.solve import Calibration

__all__ = ["Calibration", "Calibrator", "Feedback", "board_picture", "write_board"]
