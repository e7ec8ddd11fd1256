"""The marks by which this product knows the files that it wrote.

A mark should not outlive an edit, because an edited file is somebody's work. So pictures and PDFs get a seal, which
holds a checksum of the rest of the file. Videos and glTF scenes name their writer, which every editor overwrites.
"""

import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from recognizer.io.container import kind_of

if TYPE_CHECKING:
    from av.stream import Stream

Kind = Literal["ferns", "targets", "forest", "picture", "video", "pdf", "calibration", "scene", "script", "table"]
Role = Literal["still", "frame", "print"]  # A picture on its own, one of a sequence in a folder, or a PDF.

_WRITER = "recognizer"
_HEAD_BYTES = 16_384  # An AVI's tags follow 4 kB of padding for each stream.
_TAIL_BYTES = 512  # A PDF's table of objects follows its seal.
_SEAL = re.compile(rb"(?:\0\0\0\x23free)?%recognizer (still|frame|print) ([0-9a-f]{8})\n")


def seal_line(role: Role, rest: bytes) -> bytes:
    """Return the line that belongs among the last bytes of a file whose other bytes are `rest`."""
    return b"%%recognizer %s %08x\n" % (role.encode(), zlib.crc32(rest))


def seal_picture(file: Path, role: Role = "still") -> None:
    """Put a seal after a picture's end, where decoders do not look, in place of any that it has."""
    with file.open("rb+") as stream:
        data = stream.read()
        old = _SEAL.search(data, max(len(data) - _TAIL_BYTES, 0))
        end = stream.seek(old.start() if old else len(data))
        box = b"free" + seal_line(role, data[:end])  # AVIF and HEIC allow nothing but boxes, and skip one of this name.
        stream.write((4 + len(box)).to_bytes(4) + box)


def mark_video(stream: "Stream") -> None:
    """Name this product as the writer of the file that a new video stream belongs to."""
    match stream.container.format.name:
        case "mov":  # FFmpeg keeps QuickTime's field for its own name, so this is the name of the compressor.
            stream.metadata["encoder"] = _WRITER
        case "avi":
            stream.container.metadata["ISFT"] = _WRITER
        case _:
            stream.container.metadata["encoding_tool"] = _WRITER


def role_of(file: Path) -> str | None:
    """Return what a file was sealed as, or None if it has no seal or has been changed since."""
    with file.open("rb") as stream:
        start = stream.seek(max(file.stat().st_size - _TAIL_BYTES, 0))
        if not (seal := _SEAL.search(tail := stream.read())):
            return None
        stream.seek(0)
        rest = stream.read(start) + tail[: seal.start()] + tail[seal.end() :]
    return seal[1].decode() if zlib.crc32(rest) == int(seal[2], 16) else None


def is_ours(file: Path, kind: Kind) -> bool:
    """Tell whether this product wrote a file, as one of this kind. It may raise OSError."""
    with file.open("rb") as stream:
        return _TESTS[kind](file, stream.read(_HEAD_BYTES))


def _is_container(kind: str) -> Callable[[Path, bytes], bool]:
    def test(file: Path, head: bytes) -> bool:
        found = kind_of(file)
        if found is None and head[30:].startswith(b"manifest.json"):  # A damaged one can only go by its name.
            return file.suffix.lower() == f".{kind}"
        return found == kind

    return test


def _is_video(file: Path, head: bytes) -> bool:
    import av  # Slow to import, and most commands never need it.

    if re.search(rb"WA\x8arecognizer|ISFT\x0b\0\0\0recognizer", head):  # Matroska's, which FFmpeg does not read; AVI's.
        return True
    try:
        with file.open("rb") as stream, av.open(stream, "r", format="mov", metadata_errors="replace") as video:
            quicktime = video.streams.video if video.metadata.get("major_brand") == "qt  " else ()
            return any(part.metadata.get("encoder") == _WRITER for part in quicktime or [video])
    except av.FFmpegError:
        return False


def _holds(pattern: bytes) -> Callable[[Path, bytes], bool]:
    return lambda _, head: re.search(pattern, head) is not None


_TESTS: dict[Kind, Callable[[Path, bytes], bool]] = {
    "ferns": _is_container("ferns"),
    "targets": _is_container("targets"),
    "forest": _is_container("forest"),
    "picture": lambda file, _: role_of(file) in ("still", "frame"),
    "pdf": lambda file, _: role_of(file) == "print",
    "video": _is_video,
    "calibration": _holds(rb"recognizer_calibration_version"),
    "scene": _holds(rb'"generator": ?"recognizer"'),
    "script": _holds(rb"\A# Made by recognizer\. Run it in Blender\."),
    "table": _holds(rb"\Aframe,time,file,name,id,confidence,x0,[a-z0-9_,]*,smoothed_qw\r\n"),  # A mark would be a row.
}
