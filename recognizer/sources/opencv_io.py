"""What cameras, video files and the recorder all need of OpenCV's video module."""

import os
from pathlib import Path

import cv2

from recognizer.io.files import PathLike


def silence_opencv() -> None:
    """Stop OpenCV and FFmpeg from logging failures that we report ourselves, unless the user has set a level."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # AV_LOG_QUIET. OpenCV reads it at its first video.
    if "OPENCV_LOG_LEVEL" not in os.environ:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def ffmpeg_name(path: PathLike) -> str:
    """Return a path as FFmpeg needs it, or raise OSError.

    It is absolute, or FFmpeg would take the start of `take:2.mp4` for a protocol.
    """
    name = str(Path(path).absolute())
    try:
        name.encode()
    except UnicodeEncodeError as error:  # OpenCV's bindings crash on such a name.
        raise OSError("the path of a video must be valid Unicode") from error
    return name
