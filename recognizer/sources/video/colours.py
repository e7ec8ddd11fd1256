"""How a video's numbers stand for colours, and wide or very bright ones brought down to an ordinary screen's."""

from functools import cache
from typing import NamedTuple, cast

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, Interpolation
from numpy.typing import NDArray
from PIL import Image

from recognizer.arrays import Bytes, Floats, Singles, Words
from recognizer.io.profiles import in_srgb

# FFmpeg's default conversion is darker by two levels in 255, each time that a video is read and written.
_ACCURATE_RND, _FULL_CHR_H_INT = 0x40000, 0x2000  # libswscale's flags, which PyAV names only from version 17.
EXACT = Interpolation.BILINEAR.value | _ACCURATE_RND | _FULL_CHR_H_INT
EXACT_UNSCALED = Interpolation.POINT.value | _ACCURATE_RND | _FULL_CHR_H_INT  # In half the time.

# The code points of ITU-T H.273.
BT709, UNSTATED, BT470, BT601, BT2020, DCI_P3, DISPLAY_P3, PQ, HLG = 1, 2, 5, 6, 9, 11, 12, 16, 18

_UNSTATED = (0, UNSTATED, 3)  # Two reserved codes are met with too.
_HD_ROWS = 720  # From here up, browsers take a video without tags for BT.709, and below it for BT.601.
_WHITE_NITS = 203  # Paper in an HDR picture (ITU-R BT.2408).
_KNEE = 0.6  # Of that white. What is brighter is squeezed, so that highlights keep their detail.
_BRIGHTEST = 64  # Times that white: more than PQ can hold.
_BT709_FROM = {  # For linear BGR in the primaries that are wider than BT.709's. DCI's white is adapted by Bradford.
    BT2020: np.array([[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]),
    DCI_P3: np.array([[1.0966, -0.0786, -0.0180], [-0.0041, 1.0456, -0.0415], [-0.0025, -0.1550, 1.1575]]),
    DISPLAY_P3: np.array([[1.0982, -0.0786, -0.0196], [0.0, 1.0421, -0.0421], [0.0, -0.2249, 1.2249]]),
}
_LEVELS = np.linspace(0, 1, 2**16)


class Colours(NamedTuple):
    """The tags that tell a player how to show a video. None is left unstated, since players guess differently."""

    matrix: int
    primaries: int = BT709
    transfer: int = BT709

    @classmethod
    def usual(cls, height: int) -> "Colours":
        """Return what a player that ignores the tags would assume."""
        return cls(BT709 if height >= _HD_ROWS else BT601)

    @classmethod
    def of(cls, frame: av.VideoFrame, codec: av.VideoCodecContext) -> "Colours":
        """Return the tags under which the picture of a decoder's frame, once it is encoded again, looks as it did."""
        matrix = frame.colorspace if frame.colorspace in (BT709, BT470, BT601) else cls.usual(frame.height).matrix
        if is_hdr(codec) or profile_of(frame):
            return cls(matrix)
        primaries, transfer = (BT709 if tag in _UNSTATED else tag for tag in (codec.color_primaries, codec.color_trc))
        return cls(matrix, BT709 if primaries in _BT709_FROM else primaries, transfer)


def ycbcr_from_bgr(matrix: int) -> Floats:
    """Return the (3, 4) affine map to video's limited range (ITU-T H.273, table 4 and section 8.3)."""
    red, blue = (0.2126, 0.0722) if matrix == BT709 else (0.299, 0.114)
    luma = np.array([blue, 1 - blue - red, red])
    cb, cr = ((1, 0, 0) - luma) / (2 - 2 * blue), ((0, 0, 1) - luma) / (2 - 2 * red)
    return np.column_stack([np.array([219 * luma, 224 * cb, 224 * cr]) / 255, (16, 128, 128)])


def unstated_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """Return the matrix by which to read a frame, unless it has its own. FFmpeg would take BT.601 at any size."""
    return Colorspace.ITU709 if frame.colorspace == UNSTATED and frame.height >= _HD_ROWS else None


def profile_of(frame: av.VideoFrame) -> bytes | None:
    """Return the ICC profile, which a recording of a screen may have in place of tags."""
    profile = frame.side_data.get("ICC_PROFILE")
    return None if profile is None else bytes(profile)


def in_bt709(image: Bytes, primaries: int, profile: bytes | None) -> Bytes:
    """Return 8-bit BGR or BGRA in an ordinary screen's primaries, which pictures and overlays have too."""
    if profile:
        shown = np.asarray(in_srgb(Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)), profile))[..., ::-1]
    elif primaries in _BT709_FROM:
        light = cv2.transform(cv2.LUT(image[..., :3], _light_of_srgb()), _BT709_FROM[primaries])  # It saturates.
        shown = cv2.LUT(light, _srgb_of_light())
    else:
        return image
    return cast(Bytes, shown if image.shape[2] == 3 else np.dstack([shown, image[..., 3]]))


def is_hdr(codec: av.VideoCodecContext) -> bool:
    return codec.color_trc in (PQ, HLG)


def tone_mapped(bgr: Words, transfer: int, primaries: int) -> Bytes:
    """Return (H, W, 3) 16-bit PQ or HLG as 8-bit BT.709. FFmpeg's own mapping takes seconds to build its table."""
    light = cv2.LUT(bgr, _light_of_signal(transfer))
    if primaries in _BT709_FROM:
        light = cv2.threshold(cv2.transform(light, _BT709_FROM[primaries]), 0, 0, cv2.THRESH_TOZERO)[1]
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
