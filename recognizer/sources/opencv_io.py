"""Keeping OpenCV's video module quiet."""

import os

import cv2


def silence_opencv() -> None:
    """Stop OpenCV from logging failures that we report ourselves, unless the user has set a level."""
    if "OPENCV_LOG_LEVEL" not in os.environ:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
