"""What is learned of a picture: a reduced copy in the print's proportions, on its background, and its mask."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from recognizer.arrays import Bools, Bytes
from recognizer.errors import InputError
from recognizer.geometry.layout import Layout
from recognizer.geometry.rectification import rectify
from recognizer.io.artwork import Artwork, PictureLike, origin_of, read_artwork
from recognizer.io.frames import MAX_FRAME_SIDE, to_bgr, to_grey
from recognizer.targets.blanking import blanked
from recognizer.targets.parts import MAX_ASPECT, MAX_WIDTH_M, MIN_WIDTH_M, check_length
from recognizer.targets.training.views import texture_of

Colour = str | tuple[int, int, int]

MIN_SIDE = 48
STORED_SIDE = 560  # Of a square of the stored picture's area. Finer detail would add little to alignment.
_SAME_PROPORTIONS = 1e-3  # A print that differs from its picture by less differs by half a stored pixel.
_MASK_PROPORTIONS = 0.01  # A mask saved at another resolution has its sides rounded.
_LIGHT_INK = 190  # Grey level. Lighter ink would hardly show on paper, so it is meant for a dark ground.
_RIM = 0.04  # Of the side: about half a patch of alignment, when the print is 150 px across.
_CORNER_OVERHANG = 0.05  # Of the photograph. Further out, the corners were read off a copy of another size.
_DETAIL = 1e-3  # The texture of a clear corner.


@dataclass(frozen=True, slots=True, eq=False)
class Subject:
    size: tuple[int, int]  # Of the picture as it was given.
    picture: Bytes  # BGR, and blank where the given mask leaves it out.
    mask: Bools | None  # Of the size of `picture`. None if all of it counts.
    width_m: float | None
    print_aspect: float | None  # Height over width, if not the given picture's.
    advice_if_plain: str  # The end of the line with which it is refused, should it give too few keypoints.
    layout: Layout | None = None  # If it has one, `picture` is unrolled from a shape.


def subject_of(
    picture: PictureLike,
    origin: str,
    mask: PictureLike | Bools | None,
    background: Colour | None,
    width_m: float | None,
    height_m: float | None,
    max_side: float = STORED_SIDE,
    *,
    any_size: bool = False,
) -> Subject:
    """Read and prepare the arguments of `train`, or raise InputError. A box's face may have `any_size`."""
    ground = _bgr_of(background)
    check_length(height_m, "height")
    artwork = read_artwork(picture, origin)
    size = (artwork.pixels.shape[1], len(artwork.pixels)) if any_size else _checked_size(artwork.pixels, origin)
    print_aspect = _print_aspect(size, width_m, height_m)
    if width_m is None and height_m is not None:
        check_length(width_m := height_m * size[0] / size[1], "width")
    if width_m is None and MIN_WIDTH_M <= (artwork.width_m or 0) <= MAX_WIDTH_M:
        width_m = artwork.width_m

    stored_size = _stored_size(size, print_aspect, max_side)
    kept = np.ones(stored_size[::-1], np.bool_) if mask is None else read_mask(mask, size, stored_size)
    counts, advice = kept, "" if kept.all() else " within its mask"
    if not _has_transparency(artwork.pixels):
        reduced = to_bgr(resized(artwork.pixels, stored_size))
    else:  # Multiplied by alpha first, or the colour of what is transparent would bleed into the rest.
        ink = resized(cast(Bytes, cv2.cvtColor(artwork.pixels, cv2.COLOR_RGBA2mRGBA)), stored_size) * kept[..., None]
        reduced, contrasting = (_laid_on(colour or _contrast_to(ink), ink) for colour in (ground, None))
        if ground is None:
            counts = kept & _inked(to_grey(contrasting), ink[..., 3] >= 128, kept)
        elif to_grey(contrasting).std() > 2 * to_grey(reduced).std():
            advice = f" on {background}; give --background none, or the colour that it is printed on"
    return Subject(size, blanked(reduced, kept), None if counts.all() else counts, width_m, print_aspect, advice)


def photographed(
    photograph: Artwork, mask: PictureLike | Bools | None, corners: ArrayLike, origin: str
) -> tuple[Artwork, Bytes | None]:
    """Return the print that has these corners in a photograph, face on; and the same part of the photograph's mask."""
    size = photograph.pixels.shape[1], len(photograph.pixels)
    try:
        pixels = rectify(photograph.pixels, corners)
    except (TypeError, ValueError) as error:
        raise InputError(f"{origin}: {error}") from error
    if (np.abs(np.divide(corners, size) - 0.5) > 0.5 + _CORNER_OVERHANG).any():
        raise InputError(f"{origin}: a corner lies outside the picture, which is {size[0]} x {size[1]} px")
    if mask is None:
        return Artwork(pixels), None
    return Artwork(pixels), rectify(read_mask(mask, size, size) * np.uint8(255), corners)


def resized(picture: Bytes, size: tuple[int, int]) -> Bytes:
    """Resize without aliasing, also where one side grows while the other shrinks."""
    least = min(size[0], picture.shape[1]), min(size[1], picture.shape[0])
    shrunk = cv2.resize(picture, least, interpolation=cv2.INTER_AREA)
    return cast(Bytes, shrunk if least == size else cv2.resize(shrunk, size, interpolation=cv2.INTER_LINEAR))


def _checked_size(pixels: Bytes, origin: str) -> tuple[int, int]:
    height, width = pixels.shape[:2]
    if min(width, height) < MIN_SIDE or width * height < 64 * 64:
        raise InputError(f"{origin}: the picture is too small, at {width} x {height} px; use 200 x 200 or more")
    if max(width, height) > min(MAX_ASPECT * min(width, height), MAX_FRAME_SIDE):
        raise InputError(f"{origin}: the picture is too long and narrow, at {width} x {height} px; use a part of it")
    return width, height


def _print_aspect(size: tuple[int, int], width_m: float | None, height_m: float | None) -> float | None:
    if width_m is None or height_m is None:
        return None
    aspect = float(height_m / width_m)
    if not 1 / MAX_ASPECT <= aspect <= MAX_ASPECT:
        raise InputError(f"a print of {width_m:g} x {height_m:g} m is too long and narrow; the limit is {MAX_ASPECT}:1")
    return None if math.isclose(aspect, size[1] / size[0], rel_tol=_SAME_PROPORTIONS) else aspect


def _stored_size(size: tuple[int, int], print_aspect: float | None, max_side: float) -> tuple[int, int]:
    side, stretch = min(math.sqrt(size[0] * size[1]), max_side), math.sqrt(print_aspect or size[1] / size[0])
    return max(round(side / stretch), 1), max(round(side * stretch), 1)


def read_mask(mask: PictureLike | Bools, size: tuple[int, int], stored_size: tuple[int, int]) -> Bools:
    """Return the stored pixels that lie wholly where the mask is opaque or, if it is opaque all over, light."""
    if isinstance(mask, np.ndarray):
        if mask.dtype not in (np.bool_, np.uint8):
            raise InputError(f"a mask must be of type bool or uint8, got {mask.dtype}")
        mask = mask.view(np.uint8)
    origin = origin_of(mask) or "mask"
    pixels = read_artwork(mask, origin).pixels
    height, width = pixels.shape[:2]
    if not math.isclose(width * size[1], height * size[0], rel_tol=_MASK_PROPORTIONS):
        shapes = f"it is {width} x {height} px, and the picture {size[0]} x {size[1]}"
        raise InputError(f"{origin}: the mask has another shape than the picture: {shapes}")
    cut_out = pixels.shape[2:] == (4,) and pixels[..., 3].min() < 128
    levels = pixels[..., 3] if cut_out else to_grey(pixels)
    chosen = levels >= (1 if levels.max() == 1 else 128)  # Programs write masks of ones, too.
    # In 8 bits, a sliver of what is left out would be rounded away, and its pixel would count.
    counts: Bools = resized(cast(Bytes, ~chosen * np.uint16(65535)), stored_size) == 0
    if not counts.any():
        raise InputError(f"{origin}: the mask is empty; make it white, or opaque, where the picture counts")
    return counts


def _bgr_of(colour: Colour | None) -> tuple[int, ...] | None:
    if colour is None or (isinstance(colour, str) and colour.lower() == "none"):
        return None
    try:
        bgr = cast(tuple[int, ...], ImageColor.getcolor(colour, "RGB"))[::-1] if isinstance(colour, str) else colour
        if len(bgr) == 3 and all(isinstance(level, Integral) and 0 <= int(level) <= 255 for level in bgr):
            return tuple(map(int, bgr))
    except (TypeError, ValueError):
        pass
    raise InputError(f"the background must be a colour, such as black or #203040, or none; got {colour!r}")


def _has_transparency(pixels: Bytes) -> bool:
    return pixels.shape[2:] == (4,) and bool(pixels[..., 3].min() < 255)


def _laid_on(ground: tuple[int, ...], ink: Bytes) -> Bytes:
    """Return BGR of a BGRA picture whose colours are multiplied by its alpha."""
    return cast(Bytes, np.rint(ink[..., :3] + (1 - ink[..., 3:] / 255) * ground).clip(max=255).astype(np.uint8))


def _contrast_to(ink: Bytes) -> tuple[int, ...]:
    light = 255 * to_grey(ink).mean() > _LIGHT_INK * ink[..., 3].mean()
    return (0, 0, 0) if light else (255, 255, 255)


def _inked(grey: Bytes, opaque: Bools, kept: Bools) -> Bools:
    """Return what counts of a picture whose transparency is to be ignored.

    That is its opaque part, if most of the detail lies in there. But lettering has little more than its outline,
    which only shows against a ground. It keeps a rim of `grey`, in which it lies on one that contrasts with it.
    """
    core = cv2.erode(opaque * np.uint8(255), np.ones((5, 5), np.uint8))  # A soft edge is outline, not detail.
    inner = np.count_nonzero(texture_of(grey, cast(Bytes, core)) > _DETAIL)
    if 2 * inner >= np.count_nonzero(texture_of(grey, kept * np.uint8(255)) > _DETAIL):
        return opaque
    distances = cv2.distanceTransform((~opaque).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return distances <= _RIM * math.sqrt(grey.size)
