"""Depth frames in files: 16-bit PNG, 16-bit or float TIFF, and NumPy arrays."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from recognizer.errors import InputError, SourceError, cause_of
from recognizer.io.files import PathLike, open_input
from recognizer.io.folders import Suffixes, files_in
from recognizer.io.kinds import other_kind
from recognizer.sources.realsense import RealSense
from recognizer.sources.source import Frame, IndexedSource, Source

_MAX_PIXELS = 25_000_000
_MAX_FILE_BYTES = 8 * _MAX_PIXELS + 100_000


def open_depth_source(spec: PathLike) -> Source[NDArray[Any]]:
    """Open a depth file, a folder of them, a RealSense recording, or a camera: `realsense` or `realsense:SERIAL`."""
    if isinstance(spec, str) and spec.partition(":")[0] == "realsense":
        return RealSense(serial=spec.partition(":")[2])
    path = Path(spec)
    try:
        is_folder, exists = path.is_dir(), path.exists()
    except OSError as error:
        raise SourceError(f"{spec}: {cause_of(error)}") from error
    if not exists:
        raise SourceError(f"{spec}: no such file or folder")
    if is_folder:
        return DepthFiles(str(spec), files_in(path, Suffixes.DEPTH))
    return RealSense(recording=path) if path.suffix.lower() in Suffixes.REALSENSE else DepthFiles(str(spec), [path])


class DepthFiles(IndexedSource[NDArray[Any]]):
    """Depth files as frames, in the files' own units."""

    continuous = False

    def __init__(self, name: str, paths: Sequence[Path]) -> None:
        self.name = name
        self.paths = tuple(paths)  # One for each frame.
        self.length = len(self.paths)

    def read(self, timeout_s: float | None = None) -> Frame[NDArray[Any]] | None:
        frame = super().read()
        return frame and replace(frame, path=self.paths[frame.index])

    def _image(self, index: int) -> NDArray[Any]:
        return read_depth(self.paths[index])


def read_depth(path: PathLike) -> NDArray[Any]:
    """Return the (H, W) numbers in a depth file, or raise InputError."""
    values = _read_channel(path)
    if values.dtype.itemsize == 1:
        raise InputError(f"{path}: this is an 8-bit picture; depth needs 16-bit millimetres or float metres")
    return values


def read_labels(path: PathLike) -> NDArray[Any]:
    """Return the (H, W) numbers in a file of part labels, or raise InputError. A palette picture gives its indices."""
    return _read_channel(path)


def _read_channel(path: PathLike) -> NDArray[Any]:
    if other := other_kind(path, "picture", "array"):
        raise InputError(f"{path}: {other}")
    with open_input(path, _MAX_FILE_BYTES) as stream:
        try:
            values = np.lib.format.read_array(stream) if Path(path).suffix.lower() == ".npy" else _decode(stream)
        except UnidentifiedImageError as error:
            raise InputError(f"{path}: not a PNG or TIFF picture, or a .npy array") from error
        except Exception as error:  # Each decoder fails in its own way.
            raise InputError(f"{path}: cannot be read: {cause_of(error)}") from error
    values = values[..., 0] if values.shape[2:] == (1,) else values
    if values.ndim == 3 and values.shape[2] <= 4:
        raise InputError(f"{path}: this is a colour picture; depth and labels have one channel")
    if values.ndim != 2 or values.dtype.kind not in "buif" or not 0 < values.size <= _MAX_PIXELS:
        found = f"{values.dtype} {values.shape}"
        raise InputError(f"{path}: expected one frame of at most {_MAX_PIXELS / 1e6:g} megapixels, found {found}")
    return values


def _decode(stream: BinaryIO) -> NDArray[Any]:
    with Image.open(stream, formats=["PNG", "TIFF", "JPEG", "PPM"]) as image:  # A JPEG, to say what is wrong with it.
        if image.width * image.height > _MAX_PIXELS:
            raise ValueError(f"it is larger than the limit of {_MAX_PIXELS / 1e6:g} megapixels")
        return np.array(image)
