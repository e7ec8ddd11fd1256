"""Reading and writing picture files."""

import io
import warnings
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from recognizer.arrays import Bytes
from recognizer.errors import InputError, OutputError, cause_of
from recognizer.files import PathLike, atomic_output, open_input
from recognizer.frames import MAX_FRAME_PIXELS

with suppress(ImportError):  # The optional extra.
    import pillow_heif

    pillow_heif.register_heif_opener()

PICTURE_SUFFIXES = frozenset(
    {
        ".avif",
        ".bmp",
        ".gif",
        ".heic",
        ".heif",
        ".jfif",
        ".jpeg",
        ".jpg",
        ".pgm",
        ".png",
        ".ppm",
        ".tif",
        ".tiff",
        ".webp",
    }
)
_MAX_FILE_BYTES = 1_000_000_000
_HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")


def read_picture(path: PathLike) -> Bytes:
    """Return a picture file as (H, W, 3) BGR: upright, in 8 bits, and with transparency taken as white paper."""
    with open_input(path, _MAX_FILE_BYTES) as stream:
        return decode_picture(stream, str(path))


def decode_picture(stream: BinaryIO, name: str, max_pixels: int = MAX_FRAME_PIXELS, only: str | None = None) -> Bytes:
    """Decode as `read_picture` does, in any format or `only` one. Errors start with `name`."""
    too_large = InputError(f"{name}: the picture is larger than the limit of {max_pixels / 1e6:g} megapixels")
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # Pillow warns of sizes and of odd metadata.
            Image.open(stream, formats=[only] if only else None) as image,
        ):
            if image.width * image.height > max_pixels:
                raise too_large
            if image.format == "EPS":  # Pillow would hand it to Ghostscript, which runs it as a program.
                raise UnidentifiedImageError
            ImageOps.exif_transpose(image, in_place=True)
            return _to_bgr(image)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        stream.seek(4)
        if stream.read(8) in _HEIF_BRANDS and "HEIF" not in Image.OPEN:
            raise InputError(f'{name}: HEIC pictures need the heic extra: pip install ".[heic]"') from error
        raise InputError(f"{name}: not a picture in a known format") from error
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise InputError(f"{name}: the picture is truncated or damaged: {cause_of(error)}") from error


def on_white(picture: Bytes) -> Bytes:
    """Return a BGRA array as BGR, with its transparency taken as white paper. Other pictures pass through."""
    if picture.shape[2:] != (4,):
        return picture
    return _to_bgr(Image.fromarray(picture[..., [2, 1, 0, 3]]))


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


def _to_bgr(image: Image.Image) -> Bytes:
    if image.mode.startswith(("I", "F")):
        image = _deep_grey_to_8_bits(image)
    if image.has_transparency_data:
        ink = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(ink, mask=ink)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    return np.frombuffer(bytearray(image.tobytes("raw", "BGR")), np.uint8).reshape(image.height, image.width, 3)


def _deep_grey_to_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255. Cameras and scanners keep 10, 12 or 14 bits in a 16-bit file, too."""
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0).clip(min=0)
    brightest = float(values.max())
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if brightest < 2**bits), brightest)
    if "transparency" in image.info:
        values[values == image.info["transparency"]] = white
    return Image.fromarray(np.rint(values * (255 / white)).clip(max=255).astype(np.uint8))
