"""The .targets file, which docs/reference/file-formats.md describes."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from recognizer.errors import InputError
from recognizer.geometry.shapes import shape_from
from recognizer.io.container import Archive, Contents, pack
from recognizer.io.files import PathLike, open_input
from recognizer.targets.codes import WORDS, Codes
from recognizer.targets.index import Index
from recognizer.targets.packed import Label, Packed
from recognizer.targets.parts import Parts
from recognizer.targets.training.options import MAX_KEYPOINTS

KIND = "targets"
MAX_TARGETS = 10_000
MAX_CODES = 4_000_000  # That many targets of the default size.
_VERSION = 2
_MAX_INDEX_BYTES = 500_000_000  # What that many codes take.
_MAX_FILE_BYTES = 100_000_000_000
_LOWEST_PLACE, _HIGHEST_PLACE = (-1e5, -1e5, 1e-6, -7), (1e5, 1e5, 1e9, 7)  # All that a sound model can give.
_OPTIONAL = "picture", "contents", "given"  # Of a label's texts.


def check_size(targets: int, codes: int = 0) -> None:
    """Raise InputError if a collection cannot hold so many."""
    if targets > MAX_TARGETS or codes > MAX_CODES:
        raise InputError(f"a collection is limited to {MAX_TARGETS:,} targets, and {MAX_CODES:,} keypoints in all")


def write(stream: BinaryIO, labels: Sequence[Label], index: Index, files: Iterable[bytes]) -> None:
    """Write the targets' .ferns `files`, with their labels and their index."""
    arrays: dict[str, NDArray[Any]] = {
        "code_counts": np.diff(index.codes.bounds).astype(np.uint16),
        "codes": index.codes.bits.reshape(-1, 2, WORDS),
        "places": index.codes.places,
        "key_tests": index.key_tests,
        "bucket_sizes": index.sizes,
        "entries": index.entries,
    }
    fields = {"targets": [_entry_of(label) for label in labels]}
    members = ((_member(number), data) for number, data in enumerate(files))
    version = 2 if any(label.shape for label in labels) else 1  # So that older releases read what they can.
    pack(stream, KIND, version, fields, arrays, members, deflate=False, max_bytes=_MAX_INDEX_BYTES)


def read(path: PathLike) -> tuple[Archive, list[Packed], Index]:
    """Return the open file, its targets, which are read from it when they are needed, and their index."""
    archive = Archive(open_input(path, _MAX_FILE_BYTES), str(path), KIND, _VERSION)
    contents = archive.contents(max_bytes=_MAX_INDEX_BYTES)
    with contents.checked():
        listed = contents.field("targets", list)
        check_size(len(listed))
        labels = [_label_from(replace(contents, fields=each if isinstance(each, dict) else {})) for each in listed]
        if len({label.name for label in labels}) < len(labels):
            raise ValueError("two targets have one name")
        index = _index_from(contents, len(labels))
    origins = [f"{path}: target {label.name[:60]!r}" for label in labels]
    reads = [partial(_file_from, archive, number, origin) for number, origin in enumerate(origins)]
    return archive, list(map(Packed, labels, origins, reads)), index


def _member(number: int) -> str:
    return f"models/{number}.ferns"


def _file_from(archive: Archive, number: int, origin: str) -> bytes:
    try:
        return archive.file(_member(number))
    except InputError as error:
        raise InputError(f"{origin}: the file is damaged there, or was overwritten after it was loaded") from error


def _entry_of(label: Label) -> dict[str, Any]:
    entry = asdict(label) | {"shape": label.shape and label.shape.to_dict()}
    return {name: value for name, value in entry.items() if value or name not in (*_OPTIONAL, "shape")}


def _label_from(entry: Contents) -> Label:
    name = entry.field("name", str)
    width_m = None if entry.fields.get("width_m") is None else entry.field("width_m", float)
    Parts.check_labels(name, width_m)
    keypoints, rate = entry.field("keypoints", int), entry.field("recognition_rate", float)
    if not 1 <= keypoints <= MAX_KEYPOINTS:
        raise ValueError(f"a model has 1 to {MAX_KEYPOINTS:,} keypoints")
    optional = {key: entry.field(key, str) for key in _OPTIONAL if key in entry.fields}
    shape = shape_from(entry.field("shape", dict)) if entry.version >= 2 and "shape" in entry.fields else None
    return Label(name, width_m, keypoints, rate, entry.field("source", str), **optional, shape=shape)


def _index_from(contents: Contents, targets: int) -> Index:
    counts = contents.array("code_counts", np.uint16, targets)
    bounds = np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))
    check_size(targets, bounds[-1])
    places = contents.array("places", np.float32, bounds[-1], 4)
    if counts.max(initial=0) > MAX_KEYPOINTS or not ((places >= _LOWEST_PLACE) & (places <= _HIGHEST_PLACE)).all():
        raise ValueError("a keypoint is impossible")
    return Index.from_sizes(
        Codes(bounds, contents.array("codes", np.uint64, bounds[-1], 2, WORDS).reshape(-1, 2 * WORDS), places),
        contents.array("key_tests", np.uint8, None, None),
        contents.array("bucket_sizes", np.uint8, None),
        contents.array("entries", np.uint32, None),
    )
