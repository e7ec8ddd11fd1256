"""The seals by which this product knows the files that it wrote.

An edited file is somebody's work, so a seal holds a checksum of the file, and does not outlive an edit. Each kind has
it where no reader minds: pictures, videos and PDFs at their end, texts in a field, and a table in a file beside it.
"""

import re
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from recognizer.io.container import kind_of
from recognizer.io.files import PathLike

Kind = Literal["ferns", "targets", "forest", "picture", "video", "pdf", "calibration", "scene", "script", "table"]
Role = Literal["still", "frame", "video", "print", "table"]  # A frame is one of a sequence of pictures in a folder.

BLANK_SEAL = "recognizer seal 00000000"  # A text's writer puts this near its start, for `seal` to fill in.

_HEAD_BYTES = 4096
_TAIL_BYTES = 512  # A PDF's table of objects follows its seal.
# What starts a part that readers skip, and that holds the line's 27 bytes: AVI's, padded to an even length; Matroska's;
# and that of MP4, AVIF and HEIC, which other pictures' decoders never reach.
_SKIPPED, _FREE_BOX = {".avi": b"JUNK\x1c\0\0\0\0", ".mkv": b"\xec\x9b"}, b"\0\0\0\x23free"
_START = b"|".join(map(re.escape, [*_SKIPPED.values(), _FREE_BOX]))
_LINE = re.compile(rb"(?:%b)?%%recognizer (still|frame|video|print) ([0-9a-f]{8})\n" % _START)
_FIELD = re.compile(rb"(?<=recognizer seal )[0-9a-f]{8}")


def seal(path: PathLike, kind: Literal["video", "calibration", "scene", "script", "table"]) -> None:
    """Mark a finished file as this product's, until it is edited. It may raise OSError."""
    file = Path(path)
    if kind == "video":
        with file.open("ab") as video:
            video.write(_SKIPPED.get(file.suffix.lower(), _FREE_BOX) + _line("video", _checksum(file)))
    elif kind == "table":  # Whatever stood in it would be a row.
        _beside(file).write_bytes(_line("table", _checksum(file)))
    else:
        with file.open("rb+") as text:
            field = _FIELD.search(text.read(_HEAD_BYTES))
            assert field is not None, "the text has no BLANK_SEAL"
            text.seek(field.start())
            text.write(b"%08x" % _checksum(file, range(*field.span())))


def seal_line(role: Role, rest: bytes) -> bytes:
    """Return the line that belongs among the last bytes of a file whose other bytes are `rest`."""
    return _line(role, zlib.crc32(rest))


def seal_picture(file: Path, role: Role = "still") -> None:
    """Put a seal after a picture's end, where decoders do not look, in place of any that it has."""
    with file.open("rb+") as stream:
        data = stream.read()
        old = _LINE.search(data, max(len(data) - _TAIL_BYTES, 0))
        end = stream.seek(old.start() if old else len(data))
        stream.write(_FREE_BOX + seal_line(role, data[:end]))


def role_of(file: Path) -> str | None:
    """Return what a file was sealed as at its end, or None if it has no seal there or has been changed since."""
    with file.open("rb") as stream:
        start = stream.seek(max(file.stat().st_size - _TAIL_BYTES, 0))
        if not (line := _LINE.search(stream.read())):
            return None
    whole = _checksum(file, range(start + line.start(), start + line.end())) == int(line[2], 16)
    return line[1].decode() if whole else None


def is_ours(file: Path, kind: Kind) -> bool:
    """Tell whether a file is as this product wrote it, and of this kind. It may raise OSError."""
    with file.open("rb") as stream:
        return _TESTS[kind](file, stream.read(_HEAD_BYTES))


def _line(role: Role, checksum: int) -> bytes:
    return b"%%recognizer %s %08x\n" % (role.encode(), checksum)


def _checksum(file: Path, without: range = range(0)) -> int:
    """Return the CRC-32 of a file without some of its bytes. A video may be larger than the memory."""
    checksum = 0
    with file.open("rb") as stream:
        for start, end in (0, without.start), (without.stop, file.stat().st_size):
            stream.seek(start)
            while part := stream.read(min(end - stream.tell(), 1 << 20)):
                checksum = zlib.crc32(part, checksum)
    return checksum


def _beside(table: Path) -> Path:
    return table.resolve().with_name(f".{table.resolve().name}.seal")


def _is_container(kind: str, file: Path, head: bytes) -> bool:
    found = kind_of(file)
    if found is None and head[30:].startswith(b"manifest.json"):  # A damaged one can only go by its name.
        return file.suffix.lower() == f".{kind}"
    return found == kind


def _is_text(sign: bytes, file: Path, head: bytes) -> bool:
    field = _FIELD.search(head)
    return sign in head and field is not None and _checksum(file, range(*field.span())) == int(field[0], 16)


def _is_table(file: Path, _: bytes) -> bool:
    return _beside(file).is_file() and _beside(file).read_bytes() == _line("table", _checksum(file))


_TESTS: dict[Kind, Callable[[Path, bytes], bool]] = {
    "ferns": partial(_is_container, "ferns"),
    "targets": partial(_is_container, "targets"),
    "forest": partial(_is_container, "forest"),
    "picture": lambda file, _: role_of(file) in ("still", "frame"),
    "pdf": lambda file, _: role_of(file) == "print",
    "video": lambda file, _: role_of(file) == "video",
    "calibration": partial(_is_text, b"recognizer_calibration_version"),
    "scene": partial(_is_text, b'"generator"'),
    "script": partial(_is_text, b"import bpy"),
    "table": _is_table,
}
