"""A run's records as one file for other programs: a glTF scene, a script for Blender or a CSV table."""

import csv
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from recognizer import Collection, OutputError
from recognizer.io import atomic_output, check_replaceable, keep_unfinished, seal
from recognizer.sources import Source
from recognizer_app.aliases import PathLike
from recognizer_app.errors import cause_of
from recognizer_app.streams.blender import Footage, script_of
from recognizer_app.streams.gltf import Scene
from recognizer_app.streams.record import PoseRecord, Record

Exporter = Callable[[Record], None]

_KINDS: dict[str, Literal["scene", "script", "table"]] = {
    ".glb": "scene",
    ".gltf": "scene",
    ".py": "script",
    ".csv": "table",
}
_POSE = "x", "y", "z", "qx", "qy", "qz", "qw"
_COLUMNS = (
    *("frame", "time", "file", "name", "id", "confidence", "x0", "y0", "x1", "y1", "x2", "y2", "x3", "y3"),
    *("width", "height", "units", *_POSE, *(f"smoothed_{column}" for column in _POSE)),
)


@contextmanager
def exported(
    path: PathLike, models: Collection, *, source: Source[Any] | None = None, force: bool = False
) -> Iterator[Exporter]:
    """Yield the function that takes each record of a `source`. The file appears at the end.

    If the block is left by an exception, an older file stays. The records so far are kept under another name, which
    a note on the exception gives.
    """
    if (kind := _KINDS.get(Path(path).suffix.lower())) is None:
        raise OutputError(f"{path}: cannot write: an export's name must end in .py, .glb, .gltf or .csv")
    check_replaceable(path, kind, force=force)
    count = 0
    fault: BaseException | None = None

    def export(record: Record) -> None:
        nonlocal count
        try:
            add(record)
        except OSError as error:
            raise OutputError(f"{path}: cannot write: {cause_of(error)}") from error
        count += 1

    with suppress(_Unfinished), atomic_output(path) as scratch:
        with _table(scratch) if kind == "table" else _scene(scratch, Scene(models), source) as add:
            try:
                yield export
            except BaseException as error:  # Here it would be taken for a failure to write.
                fault = error
        if fault is not None:
            if count:
                fault.add_note(f"The unfinished export was kept as {keep_unfinished(scratch, path)}")
            raise _Unfinished
    if fault is not None:
        raise fault
    if count or kind != "script":  # A script of no frames is empty.
        with suppress(OSError):  # Without its seal, the file is only safer.
            seal(path, kind)


class _Unfinished(Exception):
    """Makes `atomic_output` leave the final path alone."""


@contextmanager
def _scene(path: Path, scene: Scene, source: Source[Any] | None) -> Iterator[Exporter]:
    kind = path.suffix.lower()
    footage = Footage.of(source) if kind == ".py" else None
    yield scene.add
    if footage is None:
        path.write_bytes(scene.encoded(binary=kind == ".glb"))
    elif scene.times_s:
        path.write_bytes(script_of(scene, footage).encode())


@contextmanager
def _table(path: Path) -> Iterator[Exporter]:
    """If the disk fills up, the table ends with the last frame that it holds whole."""
    file = path.open("w", encoding="utf-8", errors="replace", newline="")
    table, whole = csv.writer(file), 0

    def write(rows: Iterable[Iterable[object]]) -> None:
        nonlocal whole
        table.writerows(rows)
        file.flush()
        whole = file.tell()

    try:
        write([_COLUMNS])
        yield lambda record: write(_rows(record))
    finally:
        with suppress(OSError):  # It could only repeat a failure to flush.
            file.close()
        os.truncate(path, whole)


def _rows(record: Record) -> Iterator[list[object]]:
    for seen in record["sightings"]:
        yield [
            *(record["frame"], record["time"], _as_text(record.get("file", "")), _as_text(seen["name"])),
            *(seen["id"], seen["confidence"], *(value for corner in seen["corners"] for value in corner)),
            *(*seen["size"], seen["units"], *_numbers(seen["pose"]), *_numbers(seen["smoothed_pose"])),
        ]


def _numbers(pose: PoseRecord | None) -> list[float | None]:
    return [None] * len(_POSE) if pose is None else [*pose["translation"], *pose["quaternion"]]


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
