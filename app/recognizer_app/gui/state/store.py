"""The app's folder: the list of targets and the settings in app.json, and each target's files in targets/."""

import itertools
import json
import os
import re
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

import recognizer
from recognizer import InputError, Model, OutputError
from recognizer.io import atomic_output, open_input
from recognizer_app.errors import cause_of
from recognizer_app.settings import Settings

VERSION = 2
_BUNDLED_WIDTH_M = 0.16  # As their files say, which are read only after the list is on show.
_MAX_BYTES = 20_000_000
_KEY = re.compile(r"[0-9a-z_]{1,64}")  # It becomes a file's name.
_NONE = type(None)
_ENTRY_TYPES: dict[str, tuple[type, ...]] = {
    "key": (str,),
    "name": (str,),
    "bundled": (bool,),
    "enabled": (bool,),
    "width_m": (float, int, _NONE),
    "score": (int, _NONE),
    "verdict": (str,),
}
_LATER_TYPES: dict[str, tuple[type, ...]] = {"overlay": (str,)}  # Version 1 lacks these.


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """One target in the list. Its name and width count, not those in its model's file."""

    key: str = field(default_factory=lambda: secrets.token_hex(6))  # Names its files, or is a bundled model's name.
    name: str
    bundled: bool = False
    enabled: bool = True
    width_m: float | None = None
    score: int | None = None  # The last rating,
    verdict: str = ""  # and its word.
    overlay: str = ""  # The path of the picture or film to lay on it.


@dataclass(frozen=True, slots=True)
class Contents:
    entries: list[Entry]
    settings: Settings
    warning: str = ""


def default_folder() -> Path:
    return Path(os.environ.get("RECOGNIZER_HOME") or platformdirs.user_data_dir("recognizer", appauthor=False))


def bundled_entries() -> list[Entry]:
    return [Entry(key=name, name=name, bundled=True, width_m=_BUNDLED_WIDTH_M) for name in recognizer.bundled_models()]


class Store:
    """Reads and writes the folder. Every write is atomic, and raises OutputError if it fails."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "app.json"
        self.refusal = ""  # Why nothing may be written.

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
            return Contents(_entries_from(stored["targets"]), Settings.from_json(dict(stored["settings"])))
        except (ValueError, TypeError, KeyError, OSError, RecursionError, OverflowError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else cause_of(error)
            return Contents(self._salvaged(), Settings(), self._set_aside(cause.removeprefix(f"{self.path}: ")))

    def write(self, entries: list[Entry], settings: Settings) -> None:
        stored = {"version": VERSION, "targets": [asdict(entry) for entry in entries], "settings": settings.to_json()}
        with atomic_output(self._prepared(self.path)) as scratch:
            scratch.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")

    def model_path(self, entry: Entry) -> Path:
        if entry.bundled:
            return recognizer.bundled_files(entry.key).model
        return self.folder / "targets" / f"{entry.key}.ferns"

    def picture_path(self, entry: Entry) -> Path | None:
        """Return the file that the target was trained from, if it is at hand."""
        own = self.model_path(entry).with_suffix(".picture")
        path = recognizer.bundled_files(entry.key).picture if entry.bundled else own
        return path if os.path.isfile(path) else None  # noqa: PTH113 - Path's raises if denied.

    def write_target(self, entry: Entry, model: Model, picture_file: bytes | None) -> None:
        assert not entry.bundled
        path = self._prepared(self.model_path(entry))
        if picture_file is not None:
            with atomic_output(path.with_suffix(".picture")) as scratch:
                scratch.write_bytes(picture_file)
        model.save(path)

    def delete_target(self, entry: Entry) -> None:
        if not entry.bundled and not self.refusal:
            for suffix in (".ferns", ".picture"):
                with suppress(OSError):  # It is off the list, and a leftover does no harm.
                    self.model_path(entry).with_suffix(suffix).unlink()

    def _prepared(self, path: Path) -> Path:
        if self.refusal:
            raise OutputError(f"Changes are not being kept: {self.refusal}.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{path.parent}: cannot write: {cause_of(error)}") from error
        return path

    def _salvaged(self) -> list[Entry]:
        entries = bundled_entries()
        with suppress(OSError):
            for path in sorted((self.folder / "targets").glob("*.ferns")):
                with suppress(InputError):
                    model, taken = recognizer.load(path), {entry.name for entry in entries}
                    if _KEY.fullmatch(path.stem):
                        entries.append(Entry(key=path.stem, name=unused(model.name, taken), width_m=model.width_m))
        return entries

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


def unused(name: str, taken: set[str]) -> str:
    """Return the name, with a number if it is taken. Sightings and streams tell targets apart by name alone."""
    candidates = itertools.chain([name], (f"{name[:240]} {number}" for number in itertools.count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def _entries_from(stored: list[dict[str, Any]]) -> list[Entry]:
    if not isinstance(stored, list):
        raise ValueError("the targets are not a list")
    entries = []
    for item in stored:
        types = _ENTRY_TYPES | {name: kinds for name, kinds in _LATER_TYPES.items() if name in item}
        entry = Entry(**{name: item[name] for name in types})
        if any(type(item[name]) not in kinds for name, kinds in types.items()) or not _KEY.fullmatch(entry.key):
            raise ValueError("a target has an impossible value")
        Model.check_labels(entry.name, entry.width_m)
        entries.append(entry)
    if not len({entry.key for entry in entries}) == len({entry.name for entry in entries}) == len(entries):
        raise ValueError("a target is listed twice")
    return entries
