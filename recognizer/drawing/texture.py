"""Making a picture ready to be laid on a target. With four channels, its colours are multiplied by its alpha."""

import math
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats
from recognizer.drawing.view import Sizes
from recognizer.io.frames import to_bgr

_EVEN_ENOUGH = 1.7  # A print whose near end is less than this much larger than its far end is filtered as one.
_MAX_LEVELS = 5
_CAUTION = 0.25  # In levels. A little blur is seen less than a little shimmer.
_SMALL_ENOUGH = 1.15  # A picture that is shown this little reduced does not shimmer.


def premultiplied(picture: Bytes) -> Bytes:
    """Return a frame as BGR, or as BGRA whose hidden colours cannot seep out when it is resampled."""
    if picture.ndim == 2:
        return to_bgr(picture)
    return cast(Bytes, cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA)) if picture.shape[2] == 4 else picture


def filtered(picture: Bytes, sizes: Sizes) -> Bytes:
    """Return a picture without the detail that would shimmer on screen: reduced, and softened towards the far end."""
    near, far = (np.minimum(size, picture.shape[1::-1]) for size in (sizes.near, sizes.far))
    if (near < _EVEN_ENOUGH * far).all():
        return reduced(picture, np.sqrt(near * far))
    octaves = np.log2(near / far)
    steps = min(math.ceil(octaves.max()), _MAX_LEVELS)
    levels = [reduced(picture, near)]
    for step in range(1, steps + 1):
        levels.append(reduced(levels[-1], near / 2 ** (octaves * step / steps)))
    # The level that each part needs, as in a mipmap. An axis that hardly changes has no say.
    needed = steps * (np.log2(near / np.minimum(sizes.across, near)) / np.maximum(octaves, 0.5)).max(axis=2) + _CAUTION
    blended = levels.pop()
    for step, sharp in reversed(list(enumerate(levels))):
        size = sharp.shape[1::-1]
        softness = np.clip(needed - step, 0, 1).astype(np.float32)
        weights = (cv2.resize(each, size) for each in (softness, 1 - softness))
        blended = cast(Bytes, cv2.blendLinear(_resized(blended, size), sharp, next(weights), next(weights)))
    return blended


def reduced(picture: Bytes, size: Floats) -> Bytes:
    """Return a picture at about a (width, height), or itself if it is hardly larger."""
    full = np.array(picture.shape[1::-1])
    if (full < _SMALL_ENOUGH * size).all():
        return picture
    while (full >= 2.5 * size).all():  # Halving averages four pixels, and leaves little to blur.
        picture = _resized(picture, full // 2)
        full //= 2
    # An average over each new pixel would be slower, and let more of the finest detail fold back.
    size = np.minimum(np.ceil(size), full)
    sigma_x, sigma_y = 0.45 * np.sqrt((full / size) ** 2 - 1) + 1e-3
    return _resized(cast(Bytes, cv2.GaussianBlur(picture, (0, 0), sigma_x, sigmaY=sigma_y)), size)


def _resized(picture: Bytes, size: ArrayLike) -> Bytes:
    """Plain linear interpolation rounds down, which several steps would add up."""
    return cast(Bytes, cv2.resize(picture, np.asarray(size, int).tolist(), interpolation=cv2.INTER_LINEAR_EXACT))
