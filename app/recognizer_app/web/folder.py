"""Putting an export into a folder in which the user may keep other things."""

import json
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from recognizer import OutputError
from recognizer.io import atomic_output
from recognizer_app.errors import cause_of

_RECORD = ".recognizer-export.json"  # The files that are an export's own.
_VERSION = 1
_LAST = ("site.json", "index.html")  # They name the others, which are in place by then.


def install(staged: Path, folder: Path) -> None:
    """Copy the staged files into a folder, and remove what only the last export had. Nothing else is touched."""
    new = sorted(path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file())
    try:
        old = _recorded(folder)
        for name in new:
            if not _is_inside(folder, name) or (name not in old and os.path.lexists(folder / name)):
                raise OutputError(
                    f"{folder / name}: cannot write: it is no export's; move it, or choose another folder"
                )
        folder.mkdir(parents=True, exist_ok=True)
        _record(folder, {*old, *new})  # So that an export which is cut short can be repeated.
        for name in sorted(new, key=lambda name: name in _LAST):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic_output(folder / name) as scratch:
                shutil.copyfile(staged / name, scratch)
        for name in old.difference(new):
            _remove(folder, name)
        _record(folder, new)
    except OSError as error:
        raise OutputError(f"{error.filename or folder}: cannot write: {cause_of(error)}") from error


def _recorded(folder: Path) -> set[str]:
    path = folder / _RECORD
    if not path.exists():
        return set()
    try:
        record = json.loads(path.read_bytes())
        if record["version"] != _VERSION:
            raise OutputError(f"{path}: it is of another version of recognizer; choose another folder")
        return {name for name in record["files"] if _is_inside(folder, name)}
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise OutputError(
            f"{path}: it is damaged, so the last export's files are not known; use another folder"
        ) from error


def _record(folder: Path, names: Collection[str]) -> None:
    with atomic_output(folder / _RECORD) as scratch:
        scratch.write_text(json.dumps({"version": _VERSION, "files": sorted(names)}, indent=1), "utf-8")


def _is_inside(folder: Path, name: str) -> bool:
    """Return whether a name leads straight down from the folder, and through no link."""
    root, parts = folder.resolve(), PurePosixPath(name).parts
    return root in (path := root.joinpath(*parts)).parents and path.resolve() == path


def _remove(folder: Path, name: str) -> None:
    (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # The first folder that is not empty ends it.
        for parent in PurePosixPath(name).parents[:-1]:
            (folder / parent).rmdir()
