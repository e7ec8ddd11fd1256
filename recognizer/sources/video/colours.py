"""How a video's numbers stand for colours, and high dynamic range brought down to an ordinary screen's."""

from functools import cache
from typing import NamedTuple, cast

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation
from numpy.typing import NDArray

from recognizer.arrays import Bytes, Singles, Words

# FFmpeg's default conversion is darker by two levels in 255, each time that a video is read and written.
_ACCURATE_RND, _FULL_CHR_H_INT = 0x40000, 0x2000  # libswscale's flags, which PyAV names only from version 17.
EXACT = Interpolation.BILINEAR.value | _ACCURATE_RND | _FULL_CHR_H_INT
EXACT_UNSCALED = Interpolation.POINT.value | _ACCURATE_RND | _FULL_CHR_H_INT  # In half the time.

BT709, UNSTATED, BT470, BT601, BT2020, PQ, HLG = 1, 2, 5, 6, 9, 16, 18  # The code points of ITU-T H.273.

_HD_ROWS = 720  # From here up, a player that ignores a video's tags takes it for BT.709.
_WHITE_NITS = 203  # Paper in an HDR picture (ITU-R BT.2408).
_KNEE = 0.6  # Of that white. What is brighter is squeezed, so that highlights keep their detail.
_BRIGHTEST = 64  # Times that white: more than PQ can hold.
_BT709_FROM_BT2020 = np.array([[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]])
_LEVELS = np.linspace(0, 1, 2**16)


class Colours(NamedTuple):
    """The tags that tell a player how to show a video."""

    matrix: int
    primaries: int = BT709
    transfer: int = BT709

    @classmethod
    def usual(cls, width: int, height: int) -> "Colours":
        return cls(BT709 if min(width, height) >= _HD_ROWS else BT601)

    @classmethod
    def of(cls, frame: av.VideoFrame, codec: av.VideoCodecContext) -> "Colours":
        """Return the tags under which a decoder's frame, once it is encoded again, looks as it did."""
        if is_hdr(codec) or frame.colorspace not in (BT709, UNSTATED, BT470, BT601):
            return cls.usual(frame.width, frame.height)
        return cls(frame.colorspace, codec.color_primaries or UNSTATED, codec.color_trc or UNSTATED)


def is_hdr(codec: av.VideoCodecContext) -> bool:
    return codec.color_trc in (PQ, HLG)


def tone_mapped(bgr: Words, transfer: int, primaries: int) -> Bytes:
    """Return (H, W, 3) 16-bit PQ or HLG as 8-bit BT.709. FFmpeg's own mapping takes seconds to build its table."""
    light = cv2.LUT(bgr, _light_of_signal(transfer))
    if primaries == BT2020:
        light = cv2.threshold(cv2.transform(light, _BT709_FROM_BT2020), 0, 0, cv2.THRESH_TOZERO)[1]
    roots: NDArray[np.uint16] = (cv2.sqrt(light) * np.float32(2**16 - 1)).astype(np.uint16)  # Fine steps in the dark.
    return cast(Bytes, cv2.LUT(roots, _signal_of_root()))


@cache
def _light_of_signal(transfer: int) -> Singles:
    """Return the light of each signal, as a share of the brightest (ITU-R BT.2100, tables 4 and 5)."""
    if transfer == PQ:
        power = _LEVELS ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, bright) ** 1.2
    return np.asarray(np.minimum(nits / _WHITE_NITS / _BRIGHTEST, 0.5), np.float32)  # Room for the change of primaries.


@cache
def _signal_of_root() -> Bytes:
    light = _BRIGHTEST * _LEVELS**2
    over = np.maximum(light - _KNEE, 0)
    shown = np.minimum(light, _KNEE) + over / (1 + over / (1 - _KNEE))
    return np.asarray(np.rint(255 * shown ** (1 / 2.4)), np.uint8)  # A screen's gamma (ITU-R BT.1886).
