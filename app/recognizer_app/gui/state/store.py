"""The app's folder: the open project and the settings in app.json, and the targets' files in targets/."""

import hashlib
import itertools
import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import recognizer
from recognizer import Collection, InputError, Model, OutputError, Project
from recognizer.io import atomic_output, open_input
from recognizer_app.errors import cause_of
from recognizer_app.gui.state.entry import KEY, Entry, bundled_entries, entry_of, origin_of, unused
from recognizer_app.services.content import BARE, values_of
from recognizer_app.services.workshop.artwork import Stored
from recognizer_app.settings import Settings

Built = dict[tuple[str, str], Entry]  # By key and member.

VERSION = 3
_MAX_BYTES = 20_000_000


@dataclass(frozen=True, slots=True)
class Document:
    """The project's file."""

    path: str = ""  # Empty until it is first saved.
    stamp: str = ""  # Of the file, when the app last read or wrote it.
    modified: bool = False  # The list has changed since.


@dataclass(frozen=True, slots=True)
class Contents:
    """The project as it is being worked on, so that a crash loses none of it."""

    entries: list[Entry]
    settings: Settings
    warning: str = ""
    project: Project = field(default_factory=Project)  # Without its targets.
    document: Document = Document()


class Store:
    """Reads and writes the folder. Every write is atomic, and raises OutputError if it fails."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "app.json"
        self.refusal = ""  # Why nothing may be written.
        self._file = cache((folder / "targets").joinpath)
        self._last_picture: tuple[bytes, Path] | None = None

    def read(self) -> Contents:
        """Never raises. A damaged list is set aside, and rebuilt from the models that are there."""
        if not os.path.lexists(self.path):
            return Contents(self._salvaged(), Settings())
        try:
            with open_input(self.path, _MAX_BYTES) as file:
                stored = json.load(file)
            if type(stored["version"]) is not int or stored["version"] < 1:
                raise ValueError("it has no version")
            if stored["version"] > VERSION:
                self.refusal = f"{self.path} is from a newer release of recognizer"
                return Contents(self._salvaged(), Settings(), f"{self.refusal}, so changes will not be kept.")
            return _contents_of(stored) if stored["version"] == VERSION else _contents_of_older(stored)
        except (ValueError, TypeError, KeyError, OSError, RecursionError, OverflowError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else cause_of(error)
            return Contents(self._salvaged(), Settings(), self._set_aside(cause.removeprefix(f"{self.path}: ")))

    def write(self, contents: Contents) -> None:
        # A target to a line: indented like the settings, a painted mask would take thousands.
        targets = ",\n".join(json.dumps(entry.to_json()) for entry in contents.entries)
        rest = {"project": values_of(contents.project), "document": asdict(contents.document)}
        chosen = json.dumps(rest | {"settings": contents.settings.to_json()}, indent=2).removeprefix("{")
        text = f'{{\n"version": {VERSION},\n"targets": [\n{targets}\n],{chosen}\n'
        if len(text) > _MAX_BYTES:
            raise OutputError(f"{self.path}: cannot write: the list is over the limit of {_MAX_BYTES / 1e6:g} MB")
        with atomic_output(self._prepared(self.path)) as scratch:
            scratch.write_text(text, encoding="utf-8")

    def model_path(self, entry: Entry) -> Path:
        if entry.bundled:
            return recognizer.bundled_files(entry.key).model
        return Path(entry.source) if entry.source else self._file(entry.files[0])

    def picture_path(self, entry: Entry) -> Path | None:
        """Return the picture that the target was trained from, or a box's folder, if the app can train on it."""
        if entry.solid and entry.cut.shape is None:
            return None
        path = recognizer.bundled_files(entry.key).picture if entry.bundled else self._file(entry.files[1])
        path = Path(entry.artwork) if entry.artwork else path
        return path if os.path.exists(path) else None  # noqa: PTH110 - Path's raises if denied.

    def write_target(self, entry: Entry, model: Model, picture_file: Stored | None) -> None:
        path = self._prepared(self._file(entry.files[0]))
        if isinstance(picture_file, dict):
            for name, contents in picture_file.items():
                self._write_picture(self._prepared(self._file(entry.files[1]) / name), contents)
        elif picture_file is not None:
            self._write_picture(self._file(entry.files[1]), picture_file)
        model.with_name(entry.name).with_width(entry.width_m).save(path)

    def copy_collection(self, path: str) -> list[Entry]:
        """Copy a .targets file in, under a key that follows from its bytes, and return its targets."""
        collection = Collection.load(path)
        with Path(path).open("rb") as file:
            key = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        with atomic_output(self._prepared(self._file(f"{key}.targets"))) as scratch:
            shutil.copyfile(path, scratch)
        origin = origin_of(path)
        return [replace(entry, origin=origin) for entry in _members(key, collection)]

    def as_built(self, entries: Iterable[Entry]) -> Built:
        """Return the targets of these entries' collections as their files have them."""
        built: list[Entry] = []
        for key, path in {entry.key: self.model_path(entry) for entry in entries}.items():
            with suppress(InputError):
                built += _members(key, Collection.load(path))
        return {(entry.key, entry.member): entry for entry in built}

    def delete(self, files: Iterable[str]) -> None:
        for name in () if self.refusal else files:
            with suppress(OSError):  # It is off the list, and a leftover does no harm.
                shutil.rmtree(path) if (path := self._file(name)).is_dir() else path.unlink()

    def _write_picture(self, path: Path, contents: bytes) -> None:
        """The pages of one PDF share its file, where the disk has hard links."""
        last, self._last_picture = self._last_picture, (digest := hashlib.sha256(contents).digest(), path)
        if last is not None and last[0] == digest:
            with suppress(OSError):
                path.hardlink_to(last[1])
                return
        with atomic_output(path) as scratch:
            scratch.write_bytes(contents)

    def _prepared(self, path: Path) -> Path:
        if self.refusal:
            raise OutputError(f"Changes are not being kept: {self.refusal}.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{path.parent}: cannot write: {cause_of(error)}") from error
        return path

    def _salvaged(self) -> list[Entry]:
        found = bundled_entries()
        with suppress(OSError):
            for path in sorted((self.folder / "targets").iterdir()):
                with suppress(InputError):
                    if KEY.fullmatch(path.stem) and path.suffix == ".targets":
                        found += _members(path.stem, Collection.load(path))
                    elif KEY.fullmatch(path.stem) and path.suffix == ".ferns":
                        found.append(replace(entry_of(recognizer.load(path)), key=path.stem))
        entries: dict[str, Entry] = {}
        for entry in found:
            name = unused(entry.name, entries)
            entries[name] = replace(entry, name=name)
        return list(entries.values())

    def _set_aside(self, cause: str) -> str:
        names = (self.path.with_name(f"app.damaged-{number}.json") for number in itertools.count(1))
        kept = next(name for name in names if not os.path.lexists(name))
        try:
            if not self.refusal:
                self.path.rename(kept)
                return f"The list of targets was damaged ({cause}) and has been rebuilt. The old one is kept as {kept}."
        except OSError:
            self.refusal = f"{self.path} cannot be read"
        return f"{self.path} cannot be read ({cause}), so changes will not be kept."


def _members(key: str, collection: Collection) -> list[Entry]:
    labels = zip(collection.names, collection.widths_m, collection.shapes, strict=True)
    return [
        Entry(key=key, name=name, member=name, width_m=width_m, solid=bool(shape)) for name, width_m, shape in labels
    ]


def _contents_of(stored: dict[str, Any]) -> Contents:
    project, document = Project(**stored["project"], origin="", targets=(), _loaded={}), Document(**stored["document"])
    if [type(value) for value in asdict(document).values()] != [str, str, bool]:
        raise ValueError("the project's file has an impossible value")
    return Contents(
        _entries_from(stored["targets"]), Settings.from_json(dict(stored["settings"])), "", project, document
    )


def _contents_of_older(stored: dict[str, Any]) -> Contents:
    """Versions 1 and 2 gave a target one overlay. Their settings held one for the rest, the matte and the copies."""
    chosen, entries = dict(stored["settings"]), _entries_from(stored["targets"])
    settings, copies = Settings.from_json(chosen), chosen.get("copies", 1)
    usual, blended = (
        chosen.get("overlay_picture") if "picture" in settings.overlays else "",
        "flat" not in settings.overlays,
    )
    for place, item in enumerate(stored["targets"]):
        if overlay := item.get("overlay") or usual:
            entries[place] = replace(entries[place], content=BARE.with_overlays([overlay]))
    marks = tuple(mark for mark in settings.overlays if mark not in ("picture", "flat"))
    return Contents(
        entries, replace(settings, overlays=marks), "", Project(matte=blended, light=blended, copies=copies)
    )


def _entries_from(stored: list[dict[str, Any]]) -> list[Entry]:
    if not isinstance(stored, list):
        raise ValueError("the targets are not a list")
    entries = [Entry.from_json(item) for item in stored]
    if len({entry.name for entry in entries}) < len(entries):
        raise ValueError("a target is listed twice")
    return entries
