"""A run's records as one file for other programs: a glTF scene or a CSV table."""

import csv
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from recognizer import Collection, OutputError, RecognizerError
from recognizer.io import atomic_output, check_replaceable
from recognizer_app.aliases import PathLike
from recognizer_app.errors import cause_of
from recognizer_app.streams.gltf import Scene
from recognizer_app.streams.record import PoseRecord, Record

Exporter = Callable[[Record], None]

_POSE = "x", "y", "z", "qx", "qy", "qz", "qw"
_COLUMNS = (
    *("frame", "time", "file", "name", "id", "confidence", "x0", "y0", "x1", "y1", "x2", "y2", "x3", "y3"),
    *("width", "height", "units", *_POSE, *(f"smoothed_{column}" for column in _POSE)),
)


@contextmanager
def exported(path: PathLike, models: Collection) -> Iterator[Exporter]:
    """Yield the function that takes each record. The file appears at the end, also of a run that a fault cut short."""
    kind = Path(path).suffix.lower()
    if kind not in (".glb", ".gltf", ".csv"):
        raise OutputError(f"{path}: cannot write: an export's name must end in .glb, .gltf or .csv")
    check_replaceable(path, "table" if kind == ".csv" else "scene")
    count, fault = 0, None

    def export(record: Record) -> None:
        nonlocal count
        try:
            add(record)
        except OSError as error:
            count = 0  # Half a row must not replace an older file.
            raise OutputError(f"{path}: cannot write: {cause_of(error)}") from error
        count += 1

    with ExitStack() as stack:
        scratch = stack.enter_context(atomic_output(path))
        add = stack.enter_context(_table(scratch) if kind == ".csv" else _scene(scratch, models))
        try:
            yield export
        except (RecognizerError, OSError, SystemExit) as error:
            if not count:
                raise
            fault = error
    if fault is not None:
        raise fault


@contextmanager
def _scene(path: Path, models: Collection) -> Iterator[Exporter]:
    scene = Scene(models)
    yield scene.add
    path.write_bytes(scene.encoded(binary=path.suffix.lower() != ".gltf"))


@contextmanager
def _table(path: Path) -> Iterator[Exporter]:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(_COLUMNS)
        yield lambda record: table.writerows(_rows(record))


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
