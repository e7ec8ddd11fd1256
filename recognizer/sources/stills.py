"""Single pictures, and folders of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from recognizer.arrays import Bytes
from recognizer.io.pictures import read_picture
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
