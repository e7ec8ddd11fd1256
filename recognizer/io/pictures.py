"""Reading and writing picture files."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from recognizer.arrays import Bytes, Singles
from recognizer.errors import InputError, OutputError, cause_of
from recognizer.io.colours import BT709_FROM, HLG, PQ, UNSTATED, in_bt709, tone_mapped
from recognizer.io.files import PathLike, atomic_output, open_input
from recognizer.io.frames import MAX_FRAME_PIXELS
from recognizer.io.kinds import other_kind
from recognizer.io.marks import seal_picture
from recognizer.io.pages import read_page
from recognizer.io.profiles import in_srgb

with suppress(ImportError):  # The optional extra.
    import pillow_heif

    pillow_heif.register_heif_opener()

MAX_FILE_BYTES = 1_000_000_000
_STRIP_ROWS = 256
_HEAD_BYTES = 65_536  # Colours are stated before the pixels.
# PNG's cICP chunk and AVIF's nclx box, which Pillow does not read. Each starts with its length.
_CODE_POINTS = {"PNG": rb"(?s)\0\0\0\x04cICP(.)(.)", "AVIF": rb"(?s)\0\0\0\x13colrnclx\0(.)\0(.)"}
_HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")


def read_picture(path: PathLike, *, alpha: bool = False, page: int | None = None) -> Bytes:
    """Return a picture file as (H, W, 3) BGR: upright, in 8 bits of sRGB, and with transparency taken as white paper.

    Of a PDF or an SVG, it is the first page, 2,400 px on its longer side. With `alpha`, a picture that has
    transparency keeps it, and comes as BGRA. `page` is a PDF's, from 1.
    """
    with open_input(path, MAX_FILE_BYTES) as stream:
        drawn = read_page(stream, str(path), partial(decode_picture, alpha=True), page)
        return _pixels(drawn.image, alpha) if drawn else decode_picture(stream, str(path), alpha=alpha)


def decode_picture(
    stream: BinaryIO, name: str, max_pixels: int = MAX_FRAME_PIXELS, only: str | None = None, *, alpha: bool = False
) -> Bytes:
    """Decode as `read_picture` does, in any of Pillow's formats or `only` one. Errors start with `name`.

    With `alpha`, a picture that has transparency keeps it, and comes as BGRA.
    """
    with _decoding(name, max_pixels):
        try:
            image = Image.open(stream, formats=[only] if only else None)
        except UnidentifiedImageError as error:
            stream.seek(4)
            if stream.read(8) in _HEIF_BRANDS and "HEIF" not in Image.OPEN:
                raise InputError(f'{name}: HEIC pictures need the heic extra: pip install ".[heic]"') from error
            if cause := other_kind(stream, "picture", "artwork"):
                raise InputError(f"{name}: {cause}") from error
            raise
        with image:
            _check(image, max_pixels)
            _note_code_points(image, stream)
            ImageOps.exif_transpose(image, in_place=True)
            return _pixels(image, alpha)


def pixels_of(image: Image.Image, name: str) -> Bytes:
    """Return a Pillow image as `decode_picture` with `alpha` would return its file. The image stays as it is."""
    if 0 in image.size:
        raise InputError(f"{name}: the picture has no pixels")
    with _decoding(name, MAX_FRAME_PIXELS):
        _check(image, MAX_FRAME_PIXELS)
        return _pixels(ImageOps.exif_transpose(image), alpha=True)


def encode_jpeg(bgr: Bytes, quality: int) -> bytes:
    """Return a BGR picture as a baseline JPEG."""
    stream = io.BytesIO()
    Image.fromarray(bgr[..., ::-1]).save(stream, "JPEG", quality=quality, optimize=True)
    return stream.getvalue()


def write_picture(path: PathLike, picture: Bytes) -> None:
    """Write a grey or BGR picture atomically, in the format that the extension names."""
    kind = Image.registered_extensions().get(Path(path).suffix.lower())
    if kind not in Image.SAVE:
        raise OutputError(f"{path}: cannot write: the extension names no picture format; try .png or .jpg")
    with atomic_output(path) as scratch:
        Image.fromarray(picture if picture.ndim == 2 else picture[..., 2::-1]).save(scratch, kind, quality=92)
        seal_picture(scratch)


@contextmanager
def _decoding(name: str, max_pixels: int) -> Iterator[None]:
    """Turn whatever Pillow raises into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: the picture is larger than the limit of {max_pixels / 1e6:g} megapixels") from error
    except MemoryError as error:
        raise InputError(f"{name}: there is not enough memory to read this picture") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not a picture in a known format") from error
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise InputError(f"{name}: the picture is truncated or damaged: {cause_of(error)}") from error


def _check(image: Image.Image, max_pixels: int) -> None:
    if image.width * image.height > max_pixels:
        raise Image.DecompressionBombError
    if image.format == "EPS":  # Pillow would hand it to Ghostscript, which runs it as a program.
        raise UnidentifiedImageError


def _note_code_points(image: Image.Image, stream: BinaryIO) -> None:
    """Note the colours that a file states without a profile, as the HEIC decoder does."""
    if pattern := _CODE_POINTS.get(image.format or ""):
        place = stream.tell()
        stream.seek(0)
        if found := re.search(pattern, stream.read(_HEAD_BYTES)):
            image.info["nclx_profile"] = {"color_primaries": ord(found[1]), "transfer_characteristics": ord(found[2])}
        stream.seek(place)


def _in_srgb(strip: Image.Image, info: dict[Any, Any]) -> Image.Image:
    """A profile counts before code points, but for HDR, which none describes."""
    stated = info.get("nclx_profile") or {}
    primaries, transfer = (stated.get(key, UNSTATED) for key in ("color_primaries", "transfer_characteristics"))
    if transfer not in (PQ, HLG) and (info.get("icc_profile") or primaries not in BT709_FROM):
        return in_srgb(strip, info.get("icc_profile"))
    rgba = np.array(strip.convert("RGBA"))
    bgr = np.ascontiguousarray(rgba[..., 2::-1])
    hdr = transfer in (PQ, HLG)
    rgba[..., 2::-1] = tone_mapped(bgr * np.uint16(257), transfer, primaries) if hdr else in_bt709(bgr, primaries, None)
    return Image.fromarray(rgba if strip.has_transparency_data else rgba[..., :3])


def _pixels(image: Image.Image, alpha: bool) -> Bytes:
    """Convert in strips, because each step makes a copy, and a large picture is half a gigabyte."""
    boxes = [(0, top, image.width, min(top + _STRIP_ROWS, image.height)) for top in range(0, image.height, _STRIP_ROWS)]
    deep = image.mode.startswith(("I", "F"))
    brightest = max(float(_deep_values(image.crop(box)).max()) for box in boxes) if deep else 0
    layout = "BGRA" if alpha and image.has_transparency_data else "BGR"
    pixels = np.empty((image.height, image.width, len(layout)), np.uint8)
    for box in boxes:
        strip = _deep_grey_to_8_bits(image.crop(box), brightest) if deep else image.crop(box)
        strip = _in_srgb(strip, image.info)
        strip = strip.convert("RGBA") if layout == "BGRA" else _opaque_rgb(strip)
        pixels[box[1] : box[3]].data.cast("B")[:] = strip.tobytes("raw", layout)
    return pixels


def _opaque_rgb(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    ink, paper = image.convert("RGBA"), Image.new("RGB", image.size, "white")
    paper.paste(ink, mask=ink)
    return paper


def _deep_values(image: Image.Image) -> Singles:
    return np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0).clip(min=0)


def _deep_grey_to_8_bits(image: Image.Image, brightest: float) -> Image.Image:
    """Pillow's own conversion clips at 255. Cameras and scanners keep 10, 12 or 14 bits in a 16-bit file, too."""
    values = _deep_values(image)
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if brightest < 2**bits), brightest)
    grey = Image.fromarray(np.rint(values * (255 / white)).clip(max=255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey
