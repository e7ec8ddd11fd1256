"""How a video's numbers stand for colours."""

from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation

from recognizer.arrays import Floats
from recognizer.io.colours import BT470, BT601, BT709, BT709_FROM, HLG, PQ, UNSTATED

# FFmpeg's default conversion is darker by two levels in 255, each time that a video is read and written.
_ACCURATE_RND, _FULL_CHR_H_INT = 0x40000, 0x2000  # libswscale's flags, which PyAV names only from version 17.
EXACT = Interpolation.BILINEAR.value | _ACCURATE_RND | _FULL_CHR_H_INT
EXACT_UNSCALED = Interpolation.POINT.value | _ACCURATE_RND | _FULL_CHR_H_INT  # In half the time.

_UNSTATED = (0, UNSTATED, 3)  # Two reserved codes are met with too.
_HD_ROWS = 720  # From here up, browsers take a video without tags for BT.709, and below it for BT.601.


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
        return cls(matrix, BT709 if primaries in BT709_FROM else primaries, transfer)


def ycbcr_from_bgr(matrix: int) -> Floats:
    """Return the (3, 4) affine map to video's limited range (ITU-T H.273, table 4 and section 8.3)."""
    red, blue = (0.2126, 0.0722) if matrix == BT709 else (0.299, 0.114)
    luma = np.array([blue, 1 - blue - red, red])
    cb, cr = ((1, 0, 0) - luma) / (2 - 2 * blue), ((0, 0, 1) - luma) / (2 - 2 * red)
    return np.column_stack([np.array([219 * luma, 224 * cb, 224 * cr]) / 255, (16, 128, 128)])


def plain_matrix(frame: av.VideoFrame) -> int | None:
    """Return the matrix of a frame of the usual kind: 8 bits, 4:2:0, even sides and limited range. Otherwise None."""
    if frame.format.name != "yuv420p" or frame.color_range == ColorRange.JPEG or frame.width % 2 or frame.height % 2:
        return None
    if frame.planes[0].line_size < 0:  # Stored from the bottom up.
        return None
    if frame.colorspace == UNSTATED:
        return Colours.usual(frame.height).matrix
    return frame.colorspace if frame.colorspace in (BT709, BT470, BT601) else None


def unstated_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """Return the matrix by which to read a frame, unless it has its own. FFmpeg would take BT.601 at any size."""
    return Colorspace.ITU709 if frame.colorspace == UNSTATED and frame.height >= _HD_ROWS else None


def profile_of(frame: av.VideoFrame) -> bytes | None:
    """Return the ICC profile, which a recording of a screen may have in place of tags."""
    profile = frame.side_data.get("ICC_PROFILE")
    return None if profile is None else bytes(profile)


def is_hdr(codec: av.VideoCodecContext) -> bool:
    return codec.color_trc in (PQ, HLG)
