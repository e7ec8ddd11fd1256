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
from typing import NamedTuple

from recognizer import OutputError
from recognizer.io import atomic_output, refuse_clashes
from recognizer_app.web.content import Facts
from recognizer_app.web.merging import MERGES, ConflictError
from recognizer_app.web.record import RECORD_NAME, Record, digest_of, is_inside, text_of
from recognizer_app.web.scratch import Scratch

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


class _Change(NamedTuple):
    merged: str | None = None  # The file's text, if it is to have the user's edits.
    loses_edits: bool = False


class Folder:
    """The place of a site. `inputs` are the files that it is made from. Failures are OSError and OutputError."""

    def __init__(self, path: Path, inputs: Iterable[Path], *, force: bool) -> None:
        self._path, self._force = path, force
        self._inputs: dict[int, list[Path]] = {}  # By size, so that thousands need not be compared with each other.
        for file in filter(os.path.isfile, inputs):
            self._inputs.setdefault(file.stat().st_size, []).append(file)
        self._record = Record.read(path)

    def users_files(self, subfolder: str) -> list[Path]:
        """Return what lies in a folder of the site, and is not an export's to replace."""
        files, ours = (self._path / subfolder).glob("*"), self._record.names
        return [file for file in files if f"{subfolder}/{file.name}" not in ours or self._is_input(file)]

    def earlier(self, fingerprint: str) -> tuple[Path, Facts] | None:
        """Return a file that the last export made, if it is still as it was made, and the facts of it."""
        if facts := self._record.made.get(fingerprint):
            path = self._path / facts["file"]
            if path.is_file() and digest_of(path) == self._record.files[facts["file"]]:
                return path, facts
        return None

    def check(self, site: Scratch) -> None:
        """Refuse what `install` would, of the files so far."""
        for name, staged in site.files().items():
            self._change(name, self._state(name), staged, digest_of(staged))

    def install(self, site: Scratch, made: dict[str, Facts]) -> None:
        """Copy a site's files in, and remove what only the last export had. A refusal comes before any change."""
        staged = site.files()
        new = Record.of(staged, made)
        states = {name: self._state(name) for name in sorted({*self._record.names, *staged})}
        changes = {name: self._change(name, states[name], path, new.files[name]) for name, path in staged.items()}
        stale = {name: change for name, change in changes.items() if change is not None}
        for name, change in stale.items():
            if change.merged is not None:
                staged[name].write_text(change.merged, "utf-8", "surrogateescape")
        written = {name: digest_of(staged[name]) for name in stale}
        pages = "".join(text_of(staged[name] if name in stale else self._path / name) for name in MERGES)
        unused = [
            name
            for name, state in states.items()
            if name not in staged and state in (_State.EXPORTED, _State.DOUBTFUL) and name not in pages
        ]
        lost = [name for name, change in stale.items() if change.loses_edits]
        doubtful = [name for name in (*stale, *unused) if states[name] is _State.DOUBTFUL]
        kept = [
            name
            for name, state in states.items()
            if state is _State.EDITED
            and (name not in staged or written.get(name, self._digest(name)) != new.files[name])
        ]

        self._path.mkdir(parents=True, exist_ok=True)
        self._set_aside(lost, doubtful)
        pending = self._record.pending | {name: str(new.files[name]) for name in stale}
        replace(self._record, pending=pending).write(self._path)  # So that an export that is cut short can be repeated.
        for name in sorted(stale, key=lambda name: name in _LAST):
            (self._path / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic_output(self._path / name) as scratch:
                shutil.copyfile(staged[name], scratch)
        for name in unused:
            self._remove(name)
        known = {
            name: digest for name, digest in self._record.files.items() if (self._path / name).exists()
        } | new.files
        users = {name for name, state in states.items() if state in (_State.INPUT, _State.FOREIGN)}.difference(stale)
        replace(new, files={name: known[name] for name in sorted(known) if name not in users}).write(self._path)
        if states["site.json"] is _State.FOREIGN:  # The site has lost its record, so nothing of it could be removed.
            found = (f"{part}/{file.name}" for part in _CONTENT for file in (self._path / part).glob("[!.]*"))
            if left := ", ".join(sorted(set(found) - staged.keys())):
                warnings.warn(f"{self._path}: delete what you no longer want published: {left}", stacklevel=2)
        if kept:
            warnings.warn(f"{self._path}: kept your edits to {', '.join(kept)}", stacklevel=2)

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
        if self._digest(name) in (self._record.files.get(name), self._record.pending.get(name)):
            return _State.EXPORTED
        return _State.DOUBTFUL if self._record.files.get(name) is None else _State.EDITED

    def _change(self, name: str, state: _State, staged: Path, digest: str | None) -> _Change | None:
        """Return how a staged file gets into the folder, or None if it need not; or refuse."""
        path = self._path / name
        if state is _State.ABSENT:
            return _Change()
        if digest == self._digest(name) or (state is _State.EDITED and digest == self._record.files[name]):
            return None
        if state is _State.INPUT:
            raise OutputError(f"{path}: cannot write: this export is made from it; move it out of the site")
        if state in (_State.EDITED, _State.DOUBTFUL) and name in MERGES and name in self._record.texts:
            with suppress(ConflictError):
                return _Change(MERGES[name](self._record.texts[name], text_of(path), text_of(staged)))
        # The first release never refused to replace its own files, and a script may count on that.
        if state is _State.EDITED and not (self._force or self._record.is_first_release):
            raise InTheWayError(f"{path}: cannot write: your edits to it clash with this export; move it away")
        if state is _State.FOREIGN and not self._force:
            why = "no export wrote it" if self._record.names else f"no export wrote it, or {RECORD_NAME} is missing"
            raise InTheWayError(f"{path}: cannot write: {why}; move it away")
        return _Change(loses_edits=state is _State.EDITED)

    def _digest(self, name: str) -> str:
        return digest_of(self._path / name)

    def _is_input(self, path: Path) -> bool:
        try:
            refuse_clashes([path], self._inputs.get(path.stat().st_size, []) if path.is_file() else [])
        except OutputError:
            return True
        return False

    def _set_aside(self, edited: list[str], doubtful: list[str]) -> None:
        """Copy files to a new folder beside the site. Inside it, they would be published."""
        if not edited and not doubtful:
            return
        root = self._path.resolve()
        endings = itertools.chain(["old"], (f"old-{number}" for number in itertools.count(2)))
        place = next(path for end in endings if not os.path.lexists(path := root.parent / f"{root.name}-{end}"))
        for name in *edited, *doubtful:
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / name, place / name)
        if edited:
            warnings.warn(
                f"your edits to {', '.join(edited)} clash with this export, and are now in {place}", stacklevel=3
            )
        if doubtful:
            warnings.warn(f"{place} has the earlier release's files, in case you had edited them", stacklevel=3)

    def _remove(self, name: str) -> None:
        (self._path / name).unlink(missing_ok=True)
        with suppress(OSError):  # The first folder that is not empty ends it.
            for parent in PurePosixPath(name).parents[:-1]:
                (self._path / parent).rmdir()
