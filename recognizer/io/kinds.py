"""Telling what a file is by its contents, so that a slip in an output's name destroys nothing."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from PIL import Image

from recognizer.errors import InputError, OutputError, cause_of
from recognizer.io import camera_file
from recognizer.io.container import kind_of
from recognizer.io.files import PathLike
from recognizer.io.pdf import is_pdf

Kind = Literal["ferns", "targets", "forest", "picture", "video", "pdf", "calibration", "scene", "table"]

_HEAD_BYTES = 4096
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")  # Of MP4 and QuickTime.
_NOT_VIDEO_BRANDS = (b"avif", b"heic", b"heix", b"mif1", b"crx ", b"M4A ")  # Photographs and sound in such boxes.


def check_replaceable(path: PathLike, kind: Kind) -> None:
    """Raise OutputError if `path` is a file of another kind. An empty file may be replaced by anything."""
    file = Path(path)
    try:
        if not file.is_file():  # Whoever writes will say what is wrong with a folder or a device.
            return
        with file.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {cause_of(error)}") from error
    noun, is_of_kind = _KINDS[kind]
    with warnings.catch_warnings(action="ignore"):  # What a reader has to say of the old file is of no interest.
        if head and not is_of_kind(file, head):
            raise OutputError(f"{path}: cannot write: that would replace a file that is not {noun}")


def _is_container(kind: str) -> Callable[[Path, bytes], bool]:
    def test(file: Path, head: bytes) -> bool:
        found = kind_of(file)
        if found is None and head[30:].startswith(b"manifest.json"):  # A damaged one can only go by its name.
            return file.suffix.lower() == f".{kind}"
        return found == kind

    return test


def _is_picture(file: Path, _: bytes) -> bool:
    try:
        with Image.open(file) as image:
            return image.format != "MPEG"  # Pillow knows its header.
    except Exception:  # Each of Pillow's decoders fails in its own way.
        return False


def _is_video(_: Path, head: bytes) -> bool:
    boxed = head[4:8] in _FIRST_BOXES and head[8:12] not in _NOT_VIDEO_BRANDS
    return boxed or head.startswith(b"\x1a\x45\xdf\xa3") or head[:4] + head[8:12] == b"RIFFAVI "  # Matroska, AVI.


def _is_calibration(file: Path, _: bytes) -> bool:
    try:
        camera_file.read(file)
    except InputError:
        return False
    return True


def _is_scene(_: Path, head: bytes) -> bool:
    return head.startswith(b"glTF") or (head.lstrip().startswith(b"{") and b'"asset"' in head)


def _is_table(_: Path, head: bytes) -> bool:
    """Any text may be CSV, so only one that starts like an export counts, however a spreadsheet has saved it."""
    return re.sub(rb"[^a-z]", b"", head.lower()).startswith(b"frametime")


_KINDS: dict[Kind, tuple[str, Callable[[Path, bytes], bool]]] = {
    "ferns": ("a .ferns model", _is_container("ferns")),
    "targets": ("a collection", _is_container("targets")),
    "forest": ("a .forest model", _is_container("forest")),
    "picture": ("a picture", _is_picture),
    "video": ("a video", _is_video),
    "pdf": ("a PDF", lambda _, head: is_pdf(head)),
    "calibration": ("a calibration", _is_calibration),
    "scene": ("a glTF scene", _is_scene),
    "table": ("an exported table", _is_table),
}
