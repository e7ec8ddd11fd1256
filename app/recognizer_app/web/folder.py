"""Putting an export into a folder in which the user may have edited the last one, and may keep other things."""

import itertools
import os
import shutil
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path, PurePosixPath

from recognizer import OutputError
from recognizer.io import atomic_output, refuse_clashes
from recognizer_app.web.merging import MERGES, ConflictError
from recognizer_app.web.record import RECORD_NAME, Record, digest_of, is_inside, text_of

_CONTENT = "targets", "overlays"
_LAST = ("site.json", "index.html")  # They name the others, which are in place by then.


class InTheWayError(OutputError):
    """A file of the user's is where the export has one of its own. `force` would replace it."""


class _State(Enum):
    """What is under a name in the folder."""

    ABSENT = auto()
    EXPORTED = auto()  # As an export wrote it.
    EDITED = auto()
    DOUBTFUL = auto()  # One of those two: a record of version 1 does not tell.
    FOREIGN = auto()
    INPUT = auto()  # Of this export. From now on it is the user's, whoever wrote it.


class Folder:
    """The place of a site. `inputs` are the files that it is made from. Failures are OSError and OutputError."""

    def __init__(self, path: Path, inputs: Iterable[Path], *, force: bool) -> None:
        self._path, self._force = path, force
        self._inputs = [file for file in inputs if file.is_file()]
        self._record = Record.read(path)

    def users_files(self, subfolder: str) -> list[Path]:
        """Return what lies in a folder of the site, and is not an export's to replace."""
        files, ours = (self._path / subfolder).glob("*"), self._record.names
        return [file for file in files if f"{subfolder}/{file.name}" not in ours or self._is_input(file)]

    def install(self, staged: Path) -> None:
        """Copy the staged files in, and remove what only the last export had. A refusal comes before any change."""
        files = sorted(path for path in staged.rglob("*") if path.is_file())
        new = {path.relative_to(staged).as_posix(): digest_of(path) for path in files}
        texts = {name: text_of(staged / name) for name in MERGES}
        states = {name: self._state(name) for name in sorted({*self._record.names, *new})}
        stale = [name for name in new if self._needs_writing(name, states[name], staged / name)]
        pages = "".join(text_of((staged if name in stale else self._path) / name) for name in MERGES)
        unused = [
            name
            for name, state in states.items()
            if name not in new and name not in pages and state in (_State.EXPORTED, _State.DOUBTFUL)
        ]
        doubtful = [name for name in (*stale, *unused) if states[name] is _State.DOUBTFUL]
        edited = [name for name, state in states.items() if state is _State.EDITED and self._differs(name, staged, new)]

        self._path.mkdir(parents=True, exist_ok=True)
        self._set_aside(doubtful)
        pending = self._record.pending | {name: new[name] for name in stale}
        replace(self._record, pending=pending).write(self._path)  # So that an export that is cut short can be repeated.
        for name in sorted(stale, key=lambda name: name in _LAST):
            (self._path / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic_output(self._path / name) as scratch:
                shutil.copyfile(staged / name, scratch)
        for name in unused:
            self._remove(name)
        known = {name: digest for name, digest in self._record.files.items() if (self._path / name).exists()} | new
        users = {name for name, state in states.items() if state in (_State.INPUT, _State.FOREIGN)}.difference(stale)
        Record({name: digest for name, digest in known.items() if name not in users}, texts).write(self._path)
        if states["site.json"] is _State.FOREIGN:  # The site has lost its record, so nothing of it could be removed.
            found = (f"{part}/{file.name}" for part in _CONTENT for file in (self._path / part).glob("[!.]*"))
            if left := ", ".join(sorted(set(found) - new.keys())):
                warnings.warn(f"{self._path}: delete what you no longer want published: {left}", stacklevel=2)
        if edited:
            warnings.warn(f"{self._path}: kept your edits to {', '.join(edited)}", stacklevel=2)

    def _state(self, name: str) -> _State:
        path = self._path / name
        if not is_inside(self._path, name) or path.is_dir():
            raise OutputError(f"{path}: cannot write: it is a link or a folder; move it, or choose another folder")
        if not path.exists():
            return _State.ABSENT
        if self._is_input(path):
            return _State.INPUT
        if name not in self._record.names:
            return _State.FOREIGN
        if digest_of(path) in (self._record.files.get(name), self._record.pending.get(name)):
            return _State.EXPORTED
        return _State.DOUBTFUL if self._record.files.get(name) is None else _State.EDITED

    def _needs_writing(self, name: str, state: _State, staged: Path) -> bool:
        """Return whether a staged file is to be copied in, having merged the user's edits into it; or refuse."""
        path, digest = self._path / name, digest_of(staged)
        if state is _State.ABSENT:
            return True
        if digest == digest_of(path) or (state is _State.EDITED and digest == self._record.files[name]):
            return False
        if state is _State.INPUT:
            raise OutputError(f"{path}: cannot write: this export is made from it; move it out of the site")
        if state in (_State.EDITED, _State.DOUBTFUL) and name in MERGES and name in self._record.texts:
            with suppress(ConflictError):
                merged = MERGES[name](self._record.texts[name], text_of(path), text_of(staged))
                staged.write_text(merged, "utf-8", "surrogateescape")
                return True
        if state in (_State.EDITED, _State.FOREIGN) and not self._force:
            why = "your edits to it clash with this export"
            if state is _State.FOREIGN:
                why = "no export wrote it" if self._record.names else f"no export wrote it, or {RECORD_NAME} is missing"
            raise InTheWayError(f"{path}: cannot write: {why}; move it away")
        return True

    def _differs(self, name: str, staged: Path, new: dict[str, str]) -> bool:
        """Return whether an edited file will still differ from the export's own."""
        return name not in new or new[name] == self._record.files[name] or new[name] != digest_of(staged / name)

    def _is_input(self, path: Path) -> bool:
        try:
            refuse_clashes([path], self._inputs)
        except OutputError:
            return True
        return False

    def _set_aside(self, names: list[str]) -> None:
        """Copy files to a new folder beside the site. Inside it, they would be published."""
        if not names:
            return
        root = self._path.resolve()
        endings = itertools.chain(["old"], (f"old-{number}" for number in itertools.count(2)))
        place = next(path for end in endings if not os.path.lexists(path := root.parent / f"{root.name}-{end}"))
        for name in names:
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / name, place / name)
        warnings.warn(f"{place} has the earlier release's files, in case you had edited them", stacklevel=3)

    def _remove(self, name: str) -> None:
        (self._path / name).unlink(missing_ok=True)
        with suppress(OSError):  # The first folder that is not empty ends it.
            for parent in PurePosixPath(name).parents[:-1]:
                (self._path / parent).rmdir()
