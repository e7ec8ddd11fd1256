"""A picture to train on, in whichever form it is handed over."""

import io
import os
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import Image

from recognizer.arrays import Bytes
from recognizer.errors import InputError, cause_of
from recognizer.io.files import PathLike, open_input
from recognizer.io.frames import checked_frame
from recognizer.io.pages import read_page
from recognizer.io.pictures import MAX_FILE_BYTES, decode_picture, pixels_of


@dataclass(frozen=True, slots=True, eq=False)
class Artwork:
    pixels: Bytes  # Grey, BGR or BGRA
    width_m: float | None = None  # That of its page, if it has one.


PictureLike = PathLike | Bytes | Image.Image | bytes | bytearray | memoryview | BinaryIO | Artwork


def origin_of(picture: PictureLike) -> str | None:
    """Return the path that a picture comes from, if it tells."""
    if isinstance(picture, str | os.PathLike):
        return str(picture)
    path = getattr(picture, "filename" if isinstance(picture, Image.Image) else "name", None)
    return str(path) if path and isinstance(path, str | os.PathLike) else None


def read_artwork(picture: PictureLike, name: str, page: int | None = None) -> Artwork:
    """Return a picture upright, in 8 bits of sRGB, with its transparency. Errors start with its path or `name`."""
    if page not in (None, 1) and isinstance(picture, np.ndarray | Image.Image):
        raise InputError(f"{name}: it is not a PDF, so it has no page {page}")
    if isinstance(picture, Artwork):
        return picture
    if isinstance(picture, np.ndarray):
        return Artwork(checked_frame(picture))
    if isinstance(picture, Image.Image):
        return Artwork(checked_frame(pixels_of(picture, name)))
    if isinstance(picture, str | os.PathLike):
        with open_input(picture, MAX_FILE_BYTES) as stream:
            return _decoded(stream, name, page)
    return _decoded(io.BytesIO(_contents(picture, name)), name, page)


def _contents(file: object, name: str) -> bytes | bytearray | memoryview:
    """Return bytes as they are, and what is left to read of an open file, which may be a pipe."""
    if isinstance(file, io.TextIOBase):
        raise InputError(f'{name}: the file is open as text; open it with "rb"')
    try:
        contents = file.read(MAX_FILE_BYTES + 1) if hasattr(file, "read") else file
    except (OSError, ValueError) as error:  # The second is a closed file.
        raise InputError(f"{name}: cannot be read: {cause_of(error)}") from error
    if not isinstance(contents, bytes | bytearray | memoryview):
        kinds = "a path, an array, a Pillow image, bytes or an open file"
        raise InputError(f"{name}: a picture must be {kinds}, got {type(file).__name__}")
    if len(contents) == 0:
        raise InputError(f"{name}: there are no bytes to read")
    if len(contents) > MAX_FILE_BYTES:
        raise InputError(f"{name}: the file is larger than the limit of {MAX_FILE_BYTES / 1e6:g} MB")
    return contents


def _decoded(stream: BinaryIO, name: str, number: int | None) -> Artwork:
    decode = partial(decode_picture, alpha=True)
    if page := read_page(stream, name, decode, number):
        return Artwork(pixels_of(page.image, name), page.width_m)
    return Artwork(decode(stream, name))
