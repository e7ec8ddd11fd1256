"""Wide or very bright colours, as videos and newer pictures state them, brought down to an ordinary screen's."""

from functools import cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from recognizer.arrays import Bytes, Singles, Words
from recognizer.io.profiles import in_srgb

# The code points of ITU-T H.273.
BT709, UNSTATED, BT470, BT601, BT2020, DCI_P3, DISPLAY_P3, PQ, HLG = 1, 2, 5, 6, 9, 11, 12, 16, 18

_WHITE_NITS = 203  # Paper in an HDR picture (ITU-R BT.2408).
_KNEE = 0.6  # Of that white. What is brighter is squeezed, so that highlights keep their detail.
_BRIGHTEST = 64  # Times that white: more than PQ can hold.
BT709_FROM = {  # For linear BGR in the primaries that are wider than BT.709's. DCI's white is adapted by Bradford.
    BT2020: np.array([[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]),
    DCI_P3: np.array([[1.0966, -0.0786, -0.0180], [-0.0041, 1.0456, -0.0415], [-0.0025, -0.1550, 1.1575]]),
    DISPLAY_P3: np.array([[1.0982, -0.0786, -0.0196], [0.0, 1.0421, -0.0421], [0.0, -0.2249, 1.2249]]),
}
_LEVELS = np.linspace(0, 1, 2**16)


def in_bt709(image: Bytes, primaries: int, profile: bytes | None) -> Bytes:
    """Return 8-bit BGR or BGRA in an ordinary screen's primaries, which pictures and overlays have too."""
    if profile:
        shown = np.asarray(in_srgb(Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)), profile))[..., ::-1]
    elif primaries in BT709_FROM:
        light = cv2.transform(cv2.LUT(image[..., :3], _light_of_srgb()), BT709_FROM[primaries])  # It saturates.
        shown = cv2.LUT(light, _srgb_of_light())
    else:
        return image
    return cast(Bytes, shown if image.shape[2] == 3 else np.dstack([shown, image[..., 3]]))


def tone_mapped(bgr: Words, transfer: int, primaries: int) -> Bytes:
    """Return (H, W, 3) 16-bit PQ or HLG as 8-bit BT.709. FFmpeg's own mapping takes seconds to build its table."""
    light = cv2.LUT(bgr, _light_of_signal(transfer))
    if primaries in BT709_FROM:
        light = cv2.threshold(cv2.transform(light, BT709_FROM[primaries]), 0, 0, cv2.THRESH_TOZERO)[1]
    roots: NDArray[np.uint16] = (cv2.sqrt(light) * np.float32(2**16 - 1)).astype(np.uint16)  # Fine steps in the dark.
    return cast(Bytes, cv2.LUT(roots, _signal_of_root()))


@cache
def _light_of_srgb() -> Words:
    """Return the light of each level. Browsers show ordinary video by this curve (IEC 61966-2-1)."""
    level = np.linspace(0, 1, 256)
    light = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    return np.asarray(np.rint(light * (2**16 - 1)), np.uint16)


@cache
def _srgb_of_light() -> Bytes:
    return np.asarray(np.rint(np.interp(np.arange(2**16), _light_of_srgb(), np.arange(256))), np.uint8)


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
