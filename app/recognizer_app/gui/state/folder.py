"""Bringing a project's files into its folder, so that it can be moved as a whole."""

import filecmp
import itertools
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from recognizer import InputError, OutputError
from recognizer.io import Suffixes, atomic_output
from recognizer_app.errors import cause_of

_IN_FOLDERS = (".ferns", *Suffixes.ARTWORK)  # A folder is a project's models, or a box's faces.


def file_name(text: str) -> str:
    """Return a name that a file can have on any system."""
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]', "_", text)[:60].strip(". ") or "untitled"
    return f"_{stem}" if re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", stem) else stem


def is_copy(kept: Path | None, path: str | Path) -> bool:
    """Whether a file holds what another does, or a folder what another does."""
    with suppress(OSError):
        return kept is not None and all(filecmp.cmp(kept / each, path / each, shallow=False) for each in _parts(kept))
    return False


class ProjectFolder:
    """It never replaces or deletes a file: other projects may use it, and so may this one until it is written.

    `previous` is where the project was until now, and `named` are files that stay wherever they are.
    """

    def __init__(self, project: Path, previous: Path | None, named: Collection[Path]) -> None:
        self.moved: dict[Path, Path] = {}
        self._folder, self._own = project.parent, project.with_name(f"{project.stem} files")
        self._previous, self._named = previous, named

    def take(self, file: Path) -> Path:
        """Return a user's file if it is in the folder, and otherwise its copy there."""
        if file not in self.moved:
            if not os.path.exists(file):  # noqa: PTH110 - Path.exists raises where it may not look.
                raise InputError(f"{file}: there is no such file. Put it back, or take it out of the project.")
            if file in self._named or _within(file, self._folder):
                return file
            inner = self._previous and _within(file, self._previous.parent)
            wanted = self._folder / inner if inner and inner.name else self._own / (file.name or "models")
            self.moved[file] = self._copied(file, wanted)
        return self.moved[file]

    def copy(self, file: Path, name: str) -> Path:
        """Return a copy of one of the app's own files."""
        return self._copied(file, self._own / name)

    def _copied(self, source: Path, wanted: Path) -> Path:
        def is_usable(path: Path) -> bool:
            return not os.path.lexists(path) or (is_copy(source, path) and is_copy(path, source))

        place = next(filter(is_usable, _numbered(wanted)))
        if not os.path.lexists(place):
            for part in _parts(source):
                _write(place / part, lambda scratch, part=part: shutil.copyfile(source / part, scratch))
        return place


def _write(path: Path, fill: Callable[..., object]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{path.parent}: cannot write: {cause_of(error)}") from error
    with atomic_output(path) as scratch:
        fill(scratch)


def _parts(path: Path) -> list[Path]:
    """Return the files that count, relative to `path`. Of a file, that is itself."""
    if not path.is_dir():
        return [Path()]
    return [each.relative_to(path) for each in path.rglob("*") if each.suffix.lower() in _IN_FOLDERS]


def _within(file: Path, folder: Path) -> Path | None:
    place, root = Path(os.path.realpath(file.parent), file.name), os.path.realpath(folder)
    return place.relative_to(root) if place.is_relative_to(root) else None


def _numbered(wanted: Path) -> Iterator[Path]:
    yield wanted
    yield from (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
