"""Pictures on their way to the window."""

from typing import cast

import cv2

from recognizer_app.aliases import Bytes


def reduced(picture: Bytes, max_side: int) -> Bytes:
    """Return a picture with no side over `max_side`: itself, if it is small enough."""
    scale = max_side / max(picture.shape[:2])
    if scale >= 1:
        return picture
    size = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
    return cast(Bytes, cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
