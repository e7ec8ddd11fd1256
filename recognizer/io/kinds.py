"""Naming a file by its first bytes, so that a sound one in the wrong place is not called damaged."""

import os
import re
import sys
from contextlib import suppress
from typing import BinaryIO, Literal

from recognizer.errors import InputError
from recognizer.io.files import PathLike, open_input

Family = Literal[
    "picture", "artwork", "video", "sound", "3D model", "model", "calibration", "array", "archive", "other"
]

_HEAD_BYTES = 512
_TEXT_START = rb"(\xef\xbb\xbf)?\s*"
# The first that fits counts: MP4's boxes also hold photographs and sound, and many formats are ZIP archives.
_SIGNATURES: tuple[tuple[bytes, Family, str], ...] = (
    (rb"\xff\xd8\xff", "picture", "a JPEG picture"),
    (rb"\x89PNG", "picture", "a PNG picture"),
    (rb"GIF8[79]a", "picture", "a GIF picture"),
    (rb"RIFF....WEBP", "picture", "a WebP picture"),
    (rb"II\*\0|MM\0\*", "picture", "a TIFF picture"),
    (rb"BM....\0\0\0\0", "picture", "a BMP picture"),
    (rb"....ftypavi[fs]", "picture", "an AVIF picture"),
    (rb"....ftyp(hei[cx]|hevc|m[is]f1)", "picture", "a HEIC picture"),
    (rb"8BPS", "picture", "a Photoshop picture"),
    (rb"....ftypcrx |FUJIFILMCCD-RAW", "other", "a camera's raw photograph"),
    (rb"\xff\x0a|\0\0\0\x0cJXL ", "other", "a JPEG XL picture"),
    (rb"v/1\x01", "other", "an OpenEXR picture"),
    (rb"gimp xcf", "other", "a GIMP picture"),
    (rb"%!PS|\xc5\xd0\xd3\xc6", "other", "a PostScript file"),
    (_TEXT_START + rb"%PDF-", "artwork", "a PDF"),
    (_TEXT_START + rb"(?i:<!doctype html|<html)", "other", "a web page"),
    (_TEXT_START + rb"(<[?!].*)?<svg", "artwork", "an SVG drawing"),
    (rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]", "sound", "a sound file (MP3)"),
    (rb"....ftypM4[ABP] |\xff[\xf1\xf9]", "sound", "a sound file (AAC)"),
    (rb"RIFF....WAVE", "sound", "a sound file (WAV)"),
    (rb"FORM....AIF[FC]", "sound", "a sound file (AIFF)"),
    (rb"fLaC", "sound", "a sound file (FLAC)"),
    (rb"OggS.{24}(\x01vorbis|OpusHead|\x7fFLAC)", "sound", "a sound file (Ogg)"),
    (rb"MThd", "sound", "a sound file (MIDI)"),
    (rb"....(ftyp|moov|mdat|wide)|\x1a\x45\xdf\xa3|RIFF....AVI |OggS|FLV\x01|\0\0\x01\xba", "video", "a video"),
    (rb"glTF|" + _TEXT_START + rb'\{.*"asset"\s*:\s*\{', "3D model", "a 3D model (glTF)"),
    (rb"Kaydara FBX", "other", "a 3D model (FBX)"),
    (rb"PXR-USDC|#usda|PK\x03\x04.{26}[^\0]*\.usd", "other", "a 3D model (USD)"),
    (rb"ply\r?\nformat ", "other", "a 3D model (PLY)"),
    (rb"BLENDER", "other", "a Blender file"),
    (rb"wOF[F2]|OTTO|\0\x01\0\0\0.{7}[A-Za-z/ 2]{4}", "other", "a font"),
    (rb"PK\x03\x04.{26}manifest\.json", "model", "a trained model or collection"),
    (rb"PK\x03\x04.{26}(\[Content_Types\]|mimetype)", "other", "an office document"),
    (rb"\x93NUMPY|PK\x03\x04.{26}[^\0]*\.npy", "array", "a NumPy file"),
    (rb"PK\x03\x04", "archive", "a ZIP archive"),
    (rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ", "other", "an archive"),
)


def other_kind(file: PathLike | BinaryIO, wanted: Family, *also: Family) -> str | None:
    """Return a cause such as "it is a sound file (MP3), not a video", for a reader that has failed on a file.

    It is None if the file is of no well-known kind, or of one that the reader takes: that one is damaged.
    """
    head = b""
    with suppress(InputError, OSError):
        head = _head_of(file)
    for signature, family, noun in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            return None if family in (wanted, *also) else f"it is {noun}, not {_with_article(wanted)}"
    return None


def _head_of(file: PathLike | BinaryIO) -> bytes:
    if isinstance(file, str | os.PathLike):
        with open_input(file, sys.maxsize) as stream:
            return stream.read(_HEAD_BYTES)
    file.seek(0)
    return file.read(_HEAD_BYTES)


def _with_article(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"
