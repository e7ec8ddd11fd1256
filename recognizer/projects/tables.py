"""A project's entries, to and from the tables of its file."""

import os
from contextlib import suppress
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

from recognizer.bundled import bundled_models
from recognizer.errors import InputError
from recognizer.geometry.lengths import format_length, parse_length
from recognizer.projects.entries import Entry, Layer, Target
from recognizer.projects.projectfile import PATH_KEYS
from recognizer.projects.rewriting import Table
from recognizer.projects.values import MAX_LAYERS, RULES, folded, nearest, shown
from recognizer.targets.collectionfile import MAX_TARGETS

_LISTS: dict[str, type[Entry]] = {"targets": Target, "layers": Layer}
_KEYS = {"targets": "target", "layers": "layer", "width_m": "width"}  # Where a field is not named as its key.
_HOMES = {Target: "[[target]]", Layer: "[[target.layer]]"}


def arguments_of(kind: type[Entry], table: Table, folder: Path, origin: str, missing_ok: bool) -> dict[str, Any]:
    """Return what makes an entry of this kind from a table, whose paths are relative to `folder`."""
    here, names = Entry(origin=origin), _fields_by_key(kind)
    arguments: dict[str, Any] = {"origin": origin}
    for key, value in table.items():
        if key not in names:
            raise here.mistake(shown(key).strip("'"), f"there is no such key here{_right_key(key, kind)}")
        if names[key] in _LISTS:
            arguments[names[key]] = _entries_of(key, value, folder, here, missing_ok)
            continue
        try:
            arguments[names[key]] = _value_of(key, value, folder, missing_ok)
        except InputError as error:
            raise here.mistake(key, error) from None
    for each in fields(kind):
        if each.default is each.default_factory is MISSING and each.name not in arguments:
            raise here.mistake(each.name, "it is missing")
    return arguments


def table_of(entry: Entry, folder: Path) -> Table:
    """Return the keys that are not at their defaults, with paths relative to `folder`."""
    table: Table = {}
    for name in entry.changed_keys():
        value = getattr(entry, name)
        if name in PATH_KEYS and not (name == "model" and value in bundled_models()):
            value = _relative(Path(value), folder)
        elif name == "width_m":
            value = text if parse_length(text := format_length(value)) == value else f"{value:.9f}".rstrip("0") + "0 m"
        elif name == "box":
            value = [int(each) if each.is_integer() else each for each in value]
        if value != {}:
            table[_KEYS.get(name, name)] = value
    for name in _LISTS:
        if entries := getattr(entry, name, ()):
            table[_KEYS[name]] = [table_of(each, folder) for each in entries]
    return table


def defaults_of(*kinds: type[Entry]) -> Table:
    """Return what a file may write for a key without changing anything."""
    usual = {each.name: each.default for kind in kinds for each in fields(kind) if each.name in RULES}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in usual.items()}


def _fields_by_key(kind: type[Entry]) -> dict[str, str]:
    return {_KEYS.get(each.name, each.name): each.name for each in fields(kind) if each.name in RULES | _LISTS}


def _right_key(key: str, kind: type[Entry]) -> str:
    for other, home in _HOMES.items():
        if other is not kind and key in _fields_by_key(other):
            return f"; it belongs under {home}"
    if key in RULES and key != "width_m":
        return "; it belongs at the top, above the first [[target]]"
    hint = nearest(key, _fields_by_key(kind))
    return hint or f"; there are {', '.join(_fields_by_key(kind))}"


def _entries_of(key: str, tables: Any, folder: Path, parent: Entry, missing_ok: bool) -> tuple[Entry, ...]:
    kind = _LISTS[f"{key}s"]
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise parent.mistake(key, f"start each with the line {_HOMES[kind]}")
    if len(tables) > (limit := MAX_TARGETS if kind is Target else MAX_LAYERS):
        raise parent.mistake(key, f"there are more than the limit of {limit:,}")
    prefix = f"{parent.origin}{':' if kind is Target else ','} {key}"
    return tuple(
        kind(**arguments_of(kind, table, folder, f"{prefix} {number}", missing_ok))
        for number, table in enumerate(tables, 1)
    )


def _value_of(key: str, value: Any, folder: Path, missing_ok: bool) -> Any:
    if key == "width":
        return parse_length(value if isinstance(value, str) else shown(value))
    if key not in PATH_KEYS or (key == "model" and value in bundled_models()):
        return value
    path = folder / RULES[key](value)
    with suppress(InputError):
        path = _as_on_disk(path)
    if key in ("picture", "edits"):  # Only training needs them, so a project opens without.
        return path
    if missing_ok and key != "model":
        return path
    path = _as_on_disk(path, bundled_models() if key == "model" else ())
    return str(path.absolute()) if key == "model" and str(path) in bundled_models() else path


def _as_on_disk(path: Path, others: Any = ()) -> Path:
    """Return the file that Windows or macOS would open, where neither case nor the coding of accents counts."""
    if os.path.exists(path):  # noqa: PTH110 - Path.exists raises where it may not look.
        return path
    found = Path(path.anchor)
    for part in path.parts[bool(path.anchor) :]:
        if not os.path.exists(found / part):  # noqa: PTH110
            names = []
            with suppress(OSError):
                names = sorted(each.name for each in found.iterdir())
            same = [name for name in names if folded(name) == folded(part)]
            if len(same) != 1:
                raise InputError(f"{path}: there is no such file{nearest(part, [*names, *others])}")
            part = same[0]
        found /= part
    return found


def _relative(path: Path, folder: Path) -> str:
    place = Path(os.path.realpath(path.parent), path.name)
    with suppress(ValueError):  # On Windows, it may be on another drive.
        place = Path(os.path.relpath(place, os.path.realpath(folder)))
    return f"./{place}" if str(place) in bundled_models() else place.as_posix()
