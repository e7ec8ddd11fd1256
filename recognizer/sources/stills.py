"""Single pictures, and folders of them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from natsort import natsorted, ns

from recognizer.arrays import Bytes
from recognizer.errors import SourceError, cause_of
from recognizer.files import PathLike
from recognizer.pictures import read_picture
from recognizer.sources.source import Frame, IndexedSource


class Stills(IndexedSource[Bytes]):
    """Picture files as frames. They may differ in size, and need not be related."""

    continuous = False

    def __init__(self, name: str, paths: Sequence[Path]) -> None:
        self.name = name
        self.paths = tuple(paths)  # One for each frame.
        self.length = len(self.paths)

    def read(self, timeout_s: float | None = None) -> Frame[Bytes] | None:
        frame = super().read()
        return frame and replace(frame, path=self.paths[frame.index])

    def _image(self, index: int) -> Bytes:
        return read_picture(self.paths[index])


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
