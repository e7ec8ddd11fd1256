"""Making a picture ready to be laid on a target. With four channels, its colours are multiplied by its alpha."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats
from recognizer.io.frames import to_bgr

SMALL_ENOUGH = 1.15  # A picture that is shown this little reduced does not shimmer.


def premultiplied(picture: Bytes) -> Bytes:
    """Return a frame as BGR, or as BGRA whose hidden colours cannot seep out when it is resampled."""
    if picture.ndim == 2:
        return to_bgr(picture)
    return cast(Bytes, cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA)) if picture.shape[2] == 4 else picture


def texture(picture: Bytes, size: Floats) -> Bytes:
    """Return a BGR or BGRA picture as `composite` takes it, for showing at up to a (width, height)."""
    if picture.shape[2] == 3:  # Halving one side is faster with four channels.
        full = np.array(picture.shape[1::-1])
        picture = cast(Bytes, cv2.cvtColor(_halved(picture, full * np.max(size / full)), cv2.COLOR_BGR2BGRA))
    picture = _halved(picture, size)
    if min(picture.shape[:2]) < 2:
        picture = _resized(picture, np.maximum(picture.shape[1::-1], 2))
    return np.require(picture, requirements=("C", "W"))


def reduced(picture: Bytes, size: Floats) -> Bytes:
    """Return a picture at about a (width, height), or itself if it is hardly larger."""
    full = np.array(picture.shape[1::-1])
    if (full < SMALL_ENOUGH * size).all():
        return picture
    picture = _halved(picture, size)
    full = np.array(picture.shape[1::-1])
    # An average over each new pixel would be slower, and let more of the finest detail fold back.
    size = np.minimum(np.ceil(size), full)
    sigma_x, sigma_y = 0.45 * np.sqrt((full / size) ** 2 - 1) + 1e-3
    return _resized(cast(Bytes, cv2.GaussianBlur(picture, (0, 0), sigma_x, sigmaY=sigma_y)), size)


def streaked(picture: Bytes, streak: Floats, border: int) -> Bytes:
    """Return a picture as a shutter sees it that is open while it moves by (x, y) pixels.

    Each pass averages two copies, half as far apart as in the last. `border` is one of OpenCV's.
    """
    shifts = [np.rint(streak / 2**k).astype(int) for k in range(1, int(np.abs(streak).max() / 1.5).bit_length())]
    shifts.append(sum(shifts, np.zeros(2, int)) % 2 * np.sign(streak).astype(int))  # Or it would move by half a pixel.
    x, y = (np.abs(shifts).sum(axis=0) // 2).tolist()
    picture = cast(Bytes, cv2.copyMakeBorder(picture, y, y, x, x, border))
    for x, y in (each.tolist() for each in shifts if each.any()):
        height, width = picture.shape[0] - abs(y), picture.shape[1] - abs(x)
        first, second = (picture[max(k * y, 0) :, max(k * x, 0) :][:height, :width] for k in (1, -1))
        picture = cast(Bytes, cv2.addWeighted(first, 0.5, second, 0.5, 0))
    return picture


def _halved(picture: Bytes, size: Floats) -> Bytes:
    """Halve each side while it is at least twice that of `size`. That averages pixels, and leaves little to filter."""
    while (large := picture.shape[1::-1] >= 2 * np.maximum(size, 1)).any():
        picture = _resized(picture, picture.shape[1::-1] // (1 + large))
    return picture


def _resized(picture: Bytes, size: ArrayLike) -> Bytes:
    """Plain linear interpolation rounds down, which several steps would add up."""
    return cast(Bytes, cv2.resize(picture, np.asarray(size, int).tolist(), interpolation=cv2.INTER_LINEAR_EXACT))
