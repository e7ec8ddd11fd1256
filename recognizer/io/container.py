"""The container of every model file: a ZIP archive of one JSON manifest and raw little-endian arrays.

docs/reference/file-formats.md describes it for readers in other languages. Reading runs no code, checks each member's
CRC-32, and never unpacks more than the stated limit.
"""

import io
import json
import math
import sys
import weakref
import zipfile
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from recognizer.errors import InputError, cause_of
from recognizer.io.files import PathLike, atomic_output, open_input
from recognizer.io.kinds import other_kind

MAX_UNPACKED_BYTES = 400_000_000
_MAX_MANIFEST_BYTES = 16_000_000  # A forest of 10,000 trees has 100,000 arrays,
_MAX_DIRECTORY_BYTES = 10_000_000  # and the archive lists them all.
_CHUNK_BYTES = 1 << 20
_MANIFEST = "manifest.json"
_DTYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64")
# What zipfile, zlib and json raise on damaged bytes, and what a manifest of the wrong structure leads to.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, OverflowError, TypeError, ValueError)

Scalar = TypeVar("Scalar", bound=np.generic)
Value = TypeVar("Value")


@dataclass(frozen=True, slots=True, eq=False)
class Contents:
    """What a file holds. The accessors check type and shape; what the values mean is for the caller to check."""

    path: str
    version: int
    fields: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    def damaged(self, cause: str) -> InputError:
        """Return the error to raise for impossible contents."""
        return InputError(f"{self.path}: the file is damaged: {cause}")

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Within this block, a ValueError means that the contents are impossible."""
        try:
            yield
        except ValueError as error:
            if str(error).startswith(f"{self.path}: "):
                raise
            raise self.damaged(str(error)) from error

    def field(self, name: str, kind: type[Value]) -> Value:
        """Return a manifest field of exactly this JSON type. A whole number serves as a float."""
        value = self.fields.get(name)
        if kind is float and type(value) is int and abs(value) < 2**63:
            value = float(value)
        if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
            raise self.damaged(f"'{name}' is missing or is not a valid {kind.__name__}")
        return value

    def array(self, name: str, dtype: type[Scalar], *shape: int | None) -> NDArray[Scalar]:
        """Return an array of this type and shape, where None stands for any length."""
        array = self.arrays.get(name)
        if array is None or array.dtype != dtype or array.ndim != len(shape):
            raise self.damaged(f"array '{name}' is missing or has the wrong type")
        if any(wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)):
            raise self.damaged(f"array '{name}' has the wrong shape")
        return array


def write_container(
    path: PathLike, kind: str, version: int, fields: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write a file atomically. The same contents give the same bytes."""
    with atomic_output(path) as scratch, scratch.open("wb") as stream:
        pack(stream, kind, version, fields, arrays)


def pack(
    stream: BinaryIO,
    kind: str,
    version: int,
    fields: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    files: Iterable[tuple[str, bytes]] = (),
    *,
    deflate: bool = True,
    max_bytes: int = MAX_UNPACKED_BYTES,
) -> None:
    """Write a container to an open stream. `files` are further members, which are taken one at a time."""
    if sum(array.nbytes for array in arrays.values()) > max_bytes:
        raise InputError(f"the model is larger than the limit of {max_bytes / 1e6:g} MB")
    layout = {name: {"dtype": array.dtype.name, "shape": array.shape} for name, array in arrays.items()}
    manifest = {"format": f"recognizer-{kind}", "version": version, "fields": fields, "arrays": layout}
    members = chain(
        [(_MANIFEST, json.dumps(manifest, allow_nan=False, indent=1).encode())],
        ((f"{name}.bin", a.astype(a.dtype.newbyteorder("<"), copy=False).tobytes()) for name, a in arrays.items()),
        files,
    )
    method = zipfile.ZIP_DEFLATED if deflate else zipfile.ZIP_STORED
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members:
            level = 6 if len(data) < 2_000_000 else 1  # Thorough packing of a large array takes seconds.
            archive.writestr(zipfile.ZipInfo(name), data, method, level)


def read_container(path: PathLike, kind: str, newest_version: int) -> Contents:
    """Read a file of this kind ("ferns", "forest"), or raise InputError."""
    with open_input(path, MAX_UNPACKED_BYTES) as stream:
        return Archive(stream, str(path), kind, newest_version).contents()


def kind_of(path: PathLike) -> str | None:
    """Return what a file says it is ("ferns", "forest", "targets"), or None if it is no container that can be read."""
    with suppress(KeyError, *_DAMAGE), _Rationed(cast(io.RawIOBase, open_input(path, sys.maxsize))) as stream:
        name, dash, kind = str(_manifest_of(_zip_file(stream))["format"]).partition("-")
        return kind if name + dash == "recognizer-" else None
    return None


class Archive:
    """An open container, read part by part. Errors start with `path`. It closes `stream` when it is dropped."""

    def __init__(self, stream: BinaryIO, path: str, kind: str, newest_version: int) -> None:
        rationed = _Rationed(cast(io.RawIOBase, stream))
        self.path, self.close = path, weakref.finalize(self, rationed.close)
        with self._reading():
            start, other = rationed.read(2), other_kind(rationed, "model")
            refusal = InputError(
                f"{path}: not a {_noun(kind)}" + (f": {other.rpartition(', not')[0]}" if other else "")
            )
            if start != b"PK":
                raise refusal
            self._zip = _zip_file(rationed)
            if _MANIFEST not in self._zip.namelist():
                raise refusal
            self._manifest = _manifest_of(self._zip)
            _check_format(path, self._manifest, kind, newest_version)

    def contents(self, *, without: Container[str] = (), max_bytes: int = MAX_UNPACKED_BYTES) -> Contents:
        """Return the fields, and all arrays but those named."""
        with self._reading():
            layout = {name: entry for name, entry in dict(self._manifest["arrays"]).items() if name not in without}
            arrays = _read_arrays(self._zip, layout, max_bytes)
            return Contents(self.path, self._manifest["version"], dict(self._manifest["fields"]), arrays)

    def file(self, name: str) -> bytes:
        """Return one of the `files` that it was packed with."""
        with self._reading():
            return _unpack(self._zip, name, MAX_UNPACKED_BYTES).tobytes()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"{self.path}: the file is damaged: a part is missing: {cause_of(error)}") from error
        except _DAMAGE as error:
            raise InputError(f"{self.path}: the file is truncated or damaged: {cause_of(error)}") from error


def _zip_file(stream: "_Rationed") -> zipfile.ZipFile:
    archive = zipfile.ZipFile(stream)
    if min((member.header_offset for member in archive.infolist()), default=0) != 0:
        raise ValueError("its end is missing")  # What zipfile has found is the last whole archive inside this one.
    return archive


def _manifest_of(archive: zipfile.ZipFile) -> dict[str, Any]:
    return dict(json.loads(_unpack(archive, _MANIFEST, _MAX_MANIFEST_BYTES).tobytes()))


def _noun(kind: str) -> str:
    return "collection of targets" if kind == "targets" else f"{kind[:20]} model"


class _Rationed(io.BufferedReader):
    """zipfile reads an archive's directory in one piece, and millions of entries in it would take gigabytes."""

    def read(self, size: int | None = -1) -> bytes:
        if (size or 0) > _MAX_DIRECTORY_BYTES:
            raise ValueError("it lists too many members")
        return super().read(size)


def _check_format(path: PathLike, manifest: Mapping[str, Any], kind: str, newest_version: int) -> None:
    found, version = str(manifest.get("format")), manifest.get("version")
    if found != f"recognizer-{kind}":
        other = f": it is a {_noun(found.removeprefix('recognizer-'))}" if found.startswith("recognizer-") else ""
        raise InputError(f"{path}: not a {_noun(kind)}{other}")
    if type(version) is not int or version < 1:
        raise ValueError("it has no format version")
    if version > newest_version:
        raise InputError(f"{path}: format version {version} is newer than this release reads; upgrade recognizer")


def _read_arrays(archive: zipfile.ZipFile, layout: Mapping[str, Any], max_bytes: int) -> dict[str, NDArray[Any]]:
    members = [archive.getinfo(f"{name}.bin") for name in layout]
    # Packed sizes count too, because members can overlap, and so be far more work than the file is long.
    if max(sum(m.file_size for m in members), sum(m.compress_size for m in members)) > max_bytes:
        raise ValueError(f"it unpacks to more than the limit of {max_bytes / 1e6:g} MB")
    arrays = {}
    for name, entry in layout.items():
        if entry["dtype"] not in _DTYPES or not all(type(n) is int and n >= 0 for n in entry["shape"]):
            raise ValueError(f"array '{name}' has an impossible type or shape")
        dtype = np.dtype(entry["dtype"])
        data = _unpack(archive, f"{name}.bin", max_bytes)
        arrays[name] = data.view(dtype.newbyteorder("<")).reshape(entry["shape"]).astype(dtype, copy=False)
    return arrays


def _unpack(archive: zipfile.ZipFile, name: str, max_bytes: int) -> NDArray[np.uint8]:
    info = archive.getinfo(name)
    if info.file_size > max_bytes or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"'{name}' is too large, or is not packed with deflate")
    data = np.empty(info.file_size, np.uint8)
    with archive.open(info) as member:
        for first in range(0, len(data), _CHUNK_BYTES):  # With a size, deflate stops there, whatever the stream holds.
            part = data[first : first + _CHUNK_BYTES]
            if len(chunk := member.read(len(part))) < len(part):
                raise ValueError(f"'{name}' is shorter than it claims")
            part[:] = np.frombuffer(chunk, np.uint8)
    return data
