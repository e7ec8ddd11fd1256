"""Video files and network streams, read and written by FFmpeg through PyAV."""

import cv2  # noqa: F401 - on Linux, `cv2.imshow` hangs if `av` was loaded before it.
