"""The commands, one module each."""

import sys

try:  # On Linux, OpenCV's wheel needs two libraries that a server may lack.
    import cv2  # noqa: F401
except ImportError as error:
    sys.exit(f"error: OpenCV cannot load ({error}); on Debian or Ubuntu, run: sudo apt install libgl1 libglib2.0-0")
