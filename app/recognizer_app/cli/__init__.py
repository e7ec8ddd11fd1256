"""The commands, one module each."""

import sys
from types import TracebackType


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Keep Ctrl-C quiet during the second of imports, before `common.run` can catch it."""
    if not issubclass(kind, KeyboardInterrupt):
        sys.__excepthook__(kind, error, trace)


sys.excepthook = _report

try:  # On Linux, OpenCV's wheel needs two libraries that a server may lack.
    import cv2  # noqa: F401
except ImportError as error:
    sys.exit(f"error: OpenCV cannot load ({error}); on Debian or Ubuntu, run: sudo apt install libgl1 libglib2.0-0")
