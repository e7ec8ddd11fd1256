"""The pictures that a target is trained on: one, or a box's faces. A box's Cut is that of its front."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
from PIL import Image

from recognizer import Box, read_picture
from recognizer.io import Suffixes, files_in, open_input, write_picture
from recognizer_app.aliases import Bytes
from recognizer_app.services.workshop.cut import FACES, Cut

Single = str | Bytes  # A file's path, or what was pasted or captured.
Picture = Single | dict[str, Single]  # A box's is a folder, or its pictures by face.
Stored = bytes | dict[str, bytes]  # A file's contents, or those of a folder's files by name.

_MAX_PICTURE_BYTES = 1_000_000_000


def faces_of(picture: Picture) -> dict[str, Single]:
    """Return the pictures by face. A single one is the front."""
    if isinstance(picture, dict):
        return picture
    if isinstance(picture, str) and os.path.isdir(picture):  # noqa: PTH112 - Path.is_dir raises if denied.
        return {file.stem.lower(): str(file) for file in files_in(picture, Suffixes.ARTWORK)}
    return {"front": picture}


def front_of(picture: Picture) -> Single:
    faces = faces_of(picture)
    return faces[_first(faces)]


def pixels_of(picture: Single, page: int = 1) -> Bytes:
    return read_picture(picture, alpha=True, page=page) if isinstance(picture, str) else picture


def training_arguments(picture: Picture, cut: Cut) -> dict[str, Any]:
    """Return what `recognizer.Training` is told of the print. A file that is used whole also tells its page's width."""
    front = used = front_of(picture)
    mask = None
    if not cut.is_whole or (cut.page > 1 and isinstance(cut.shape, Box)):
        pixels = cut.straightened(pixels_of(front, cut.page))
        used, mask = cut.cropped(pixels), cut.mask_for(pixels)
    usual = {"background": cut.background, "shape": cut.shape}
    if not isinstance(cut.shape, Box):
        page = cut.page if isinstance(used, str) else None
        return usual | {"picture": used, "mask": mask, "page": page, "width_m": cut.width_m, "height_m": cut.height_m}
    faces = faces_of(picture)
    face = _first(faces)
    return usual | {"picture": faces | {face: used}, "mask": None if mask is None else {face: mask}}


def printed_faces(picture: Picture, cut: Cut) -> dict[str, Bytes]:
    """Return each face as it is printed, at full size."""
    faces, plain = faces_of(picture), Cut(background=cut.background)
    cuts = {face: cut if face == _first(faces) else plain for face in faces}
    return {face: its.printed(its.straightened(pixels_of(faces[face], its.page))) for face, its in cuts.items()}


def write_printed(picture: Picture, cut: Cut, folder: Path) -> Path:
    """Write the artwork of a can, a cup or a box into an empty folder, and return what `write_pdf` takes."""
    for face, pixels in printed_faces(picture, cut).items():
        write_picture(file := folder / f"{face}.png", pixels)
    return folder if isinstance(cut.shape, Box) else file


def as_stored(picture: Picture, cut: Cut) -> Stored:
    if not isinstance(cut.shape, Box):
        return _contents_of(front_of(picture))
    files = {face: _contents_of(each) for face, each in faces_of(picture).items()}
    return {f"{face}{suffix_of(contents)}": contents for face, contents in files.items()}


def suffix_of(contents: bytes) -> str:
    """Return the ending that suits a picture's file."""
    if b"%PDF-" in contents[:1024]:
        return ".pdf"
    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(io.BytesIO(contents)) as image:
        suffix = f".{image.format}".lower()
        return suffix if suffix in Suffixes.PICTURES else ".jpg"  # Such as a phone's MPO.
    return ".svgz" if contents.startswith(b"\x1f\x8b") else ".svg"


def _first(faces: dict[str, Single]) -> str:
    """Return the face that stands in for a front without print."""
    return next(face for face in (*FACES, *faces) if face in faces)


def _contents_of(picture: Single) -> bytes:
    if not isinstance(picture, str):
        return cv2.imencode(".png", picture)[1].tobytes()
    with open_input(Path(picture), _MAX_PICTURE_BYTES) as file:
        return file.read()
