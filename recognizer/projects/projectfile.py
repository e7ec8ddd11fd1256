"""The TOML text of a project, to and from plain tables. docs/reference/projects.md describes it."""

import json
import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from recognizer.errors import InputError, cause_of
from recognizer.io.files import PathLike, atomic_output, open_input
from recognizer.projects.values import shown

Table = dict[str, Any]

VERSION = 1
MAX_BYTES = 10_000_000  # Ten thousand targets, each with a few layers.
PATH_KEYS = "model", "file", "sound", "logo", "picture", "edits"

_PATH_VALUE = re.compile(rf'\b((?:{"|".join(PATH_KEYS)})[ \t]{{0,80}}=[ \t]{{0,80}})("[^"\n]*"|\'[^\'\n]*\')')
_SEPARATOR = re.compile(r'\\\\|\\(?!u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|"\Z)')
_LISTS = {"target": ("model", "name"), "layer": ("file",)}  # The keys by which a table is known again.


def read(path: PathLike) -> Table:
    """Return a project's tables, without the version, or raise InputError."""
    text = _text_of(path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"\(at line (\d+)", str(error))
        is_curly = line and re.search(r"=\s*[\u201c\u201d\u201e\u2018\u00ab]", text.split("\n")[int(line[1]) - 1])
        hint = '; use straight quotes (")' if is_curly else ""
        raise InputError(f"{path}: this is not valid TOML: {cause_of(error)}{hint}") from None
    version = table.pop("version", None)
    if type(version) is int and version > VERSION:
        raise InputError(f"{path}: the project is from a newer release of recognizer")
    if type(version) is not int or version != VERSION:
        found = "" if version is None else f", not {shown(version)}"
        raise InputError(f"{path}: version: a project starts with the line `version = {VERSION}`{found}")
    return table


def write(path: PathLike, table: Table, defaults: Table) -> None:
    """Write the tables atomically. A project that is already there keeps its comments and its layout."""
    document = tomlkit.document()
    with suppress(InputError, TOMLKitError):
        read(path)
        document = tomlkit.parse(_text_of(path))
    _update(document, {"version": VERSION, **table}, defaults)
    data = tomlkit.dumps(document).encode("utf-8", "replace")
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: the project is larger than the limit of {MAX_BYTES / 1e6:g} MB")
    with atomic_output(path) as scratch:
        scratch.write_bytes(data)


def _text_of(path: PathLike) -> str:
    """Return the text, with `/` for the backslashes of Windows' paths, which TOML would take for escapes."""
    with open_input(path, MAX_BYTES) as stream:
        raw = stream.read()
    try:
        text = raw.decode(json.detect_encoding(raw)).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line} is not UTF-8 text: save the project with that encoding") from None
    return _PATH_VALUE.sub(lambda found: found[1] + _SEPARATOR.sub("/", found[2]), text)


def _update(old: Any, new: Table, defaults: Table) -> None:
    """Give a table of tomlkit's the values of `new`, touching only those that differ."""
    for key in old.keys() - new.keys():
        if old[key] != defaults.get(key):
            del old[key]
    for key, value in new.items():
        if key in _LISTS:
            _update_list(old, key, value, defaults)
        elif old.get(key) != value:
            old[key] = value


def _update_list(parent: Any, key: str, new: list[Table], defaults: Table) -> None:
    old = parent.get(key)
    tables = _counterparts(old, new, _LISTS[key])
    for table, values in zip(tables, new, strict=True):
        _update(table, values, defaults)
    if isinstance(old, tomlkit.items.AoT) and [*map(id, old)] == [*map(id, tables)]:
        return
    parent[key] = listed = tomlkit.aot()
    for table in tables:
        is_parted = bool(listed) and listed[-1].as_string().endswith("\n\n")
        listed.append(table)
        if is_parted:  # tomlkit puts a blank line before every table, even after another.
            table.trivia.indent = ""


def _counterparts(old: object, new: list[Table], identity: tuple[str, ...]) -> list[Any]:
    """Return for each new table the old one of its identity, or else a leftover at its place, or else an empty one."""
    left = dict(enumerate(old)) if isinstance(old, tomlkit.items.AoT) else {}
    places: dict[str, list[int]] = {}
    for place, table in left.items():
        places.setdefault(json.dumps([*map(table.get, identity)], default=str), []).append(place)
    same = (places.get(json.dumps([*map(values.get, identity)])) for values in new)
    found = [left.pop(each.pop(0)) if each else None for each in same]
    return [left.get(place, tomlkit.table()) if table is None else table for place, table in enumerate(found)]
