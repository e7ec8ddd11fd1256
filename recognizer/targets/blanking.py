"""Painting over what a mask leaves out, so that a model can be shared without it."""

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes

_FADE_PX = 4, 1  # The colours at the edge are carried on, sharply at first and then blurred, for about a dozen pixels.
_FAR_WEIGHT = 0.02  # Where less than this share of a pixel's surroundings counts, the next wider blur takes over.
_GROUND_TOLERANCE = 8  # Grey levels: JPEG's error on a plain ground.
_GROUND_SHARE = 0.8  # The rest is the ringing and the soft edge around a cut-out.


def blanked(picture: Bytes, counts: Bools) -> Bytes:
    """Return a BGR picture that depends on no pixel which does not count: those fade to the mean colour of the rest.

    A sharp edge there would not be on the print, and would pull the patches beside it out of place.
    """
    if counts.all():
        return picture
    weights = counts.astype(np.float32)
    kept = picture * weights[..., None]
    fill = picture[counts].mean(axis=0)
    for sigma in _FADE_PX:
        near, share = cv2.GaussianBlur(kept, (0, 0), sigma), cv2.GaussianBlur(weights, (0, 0), sigma)[..., None]
        fill = (near + _FAR_WEIGHT * fill) / (share + _FAR_WEIGHT)
    return np.where(counts[..., None], picture, np.rint(fill).astype(np.uint8))


def blanked_afterwards(picture: Bytes, counts: Bools) -> Bytes:
    """Blank a picture that a model stored whole. A cut-out keeps the white or black ground that it was laid on."""
    for ground in np.uint8(255), np.uint8(0):
        if np.mean(np.abs(picture[~counts] - float(ground)).max(axis=1) <= _GROUND_TOLERANCE) >= _GROUND_SHARE:
            return np.where(counts[..., None], picture, ground)
    return blanked(picture, counts)
