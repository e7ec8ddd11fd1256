"""Kinds of files, and finding those of a kind in a folder."""

from collections.abc import Collection
from pathlib import Path

from natsort import natsorted, ns

from recognizer.errors import SourceError, cause_of
from recognizer.io.files import PathLike


class Suffixes:
    """The lower-case endings of each kind of file, for file dialogs and `files_in`."""

    PICTURES = (
        *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg"),
        *(".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
    )
    ARTWORK = (*PICTURES, ".pdf", ".svg", ".svgz")  # What trains.
    FILMS = (
        *(".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"),
        *(".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv"),
    )
    SOUNDS = (".aac", ".aif", ".aiff", ".caf", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav", ".wma")
    RECORDINGS = (".mp4", ".mov", ".mkv", ".avi")  # What a Recorder writes.
    DEPTH = (".npy", ".png", ".tif", ".tiff")
    REALSENSE = (".bag", ".db3")


def files_in(folder: PathLike, suffixes: Collection[str]) -> list[Path]:
    """Return a folder's files with one of the lower-case `suffixes`, in natural order: 2.png before 10.png.

    Hidden files are left out, such as the `._1.png` that macOS puts beside `1.png` on a memory stick.
    """
    try:
        entries = sorted(Path(folder).iterdir())  # Settles the order of names that differ only in case.
        paths = [p for p in entries if p.suffix.lower() in suffixes and not p.name.startswith(".") and p.is_file()]
    except OSError as error:
        raise SourceError(f"{folder}: {cause_of(error)}") from error
    if not paths:
        raise SourceError(f"{folder}: the folder holds no pictures")
    return natsorted(paths, key=lambda path: path.stem, alg=ns.IGNORECASE)
