"""The TOML text of a project, to and from plain tables. docs/reference/projects.md describes it."""

import json
import os
import re
import tomllib

from recognizer.errors import InputError, OutputError, cause_of
from recognizer.io.files import PathLike, atomic_output, open_input
from recognizer.projects.rewriting import Table, rewritten
from recognizer.projects.values import shown

VERSION = 1
MAX_BYTES = 10_000_000  # Ten thousand targets, each with a few layers.
PATH_KEYS = "model", "file", "sound", "logo", "picture", "edits"

_ONE_LINE = r'"(?:[^"\\\n]|\\.)*+"?|\'[^\'\n]*+\'?'
_TOKEN = re.compile(  # A path with its key; or else a comment or a string, so that nothing in those is taken for one.
    rf'\b((?:{"|".join(PATH_KEYS)})[ \t]*+=[ \t]*+)("(?!"")[^"\n]*"|\'(?!\'\')[^\'\n]*\')'
    rf'|#.*|"""(?:[^"\\]|\\[\s\S]|"(?!""))*+(?:"{{3,5}})?|\'{{3}}(?:[^\']|\'(?!\'\'))*+(?:\'{{3,5}})?|{_ONE_LINE}'
)
_SEPARATOR = re.compile(r'\\\\|\\(?!u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|"\Z)')
_SLIPS = {  # How a value starts, and the remedy.
    r"[\u201c\u201d\u201e\u2018\u00ab]": 'use straight quotes (")',
    r"(?i)(true|false|yes|no)\b": "write true or false, in small letters",
    r"(\[.*[\[, -]|\[|-)?\.\d": "write a digit before the point, as in 0.5",
    r"[^\"'\[{]": "put text in quotes",
}


def read(path: PathLike) -> Table:
    """Return a project's tables, without the version, or raise InputError."""
    text = _text_of(path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {_slip_in(text, error)}") from None
    version = table.pop("version", None)
    if type(version) is int and version > VERSION:
        raise InputError(f"{path}: the project is from a newer release of recognizer")
    if type(version) is not int or version != VERSION:
        found = "" if version is None else f", not {shown(version)}"
        raise InputError(f"{path}: version: a project starts with the line `version = {VERSION}`{found}")
    return table


def write(path: PathLike, table: Table, defaults: Table) -> None:
    """Write the tables atomically. A project that is already there keeps its comments and its layout."""
    old = ""
    if os.path.isfile(path) and os.path.getsize(path):  # noqa: PTH113, PTH202 - Path's raise where they may not look.
        try:
            read(path)
            old = _text_of(path)
        except InputError as error:
            raise OutputError(f"{error}; it is not replaced, so mend it or save under another name") from None
    data = rewritten(old, {"version": VERSION, **table}, defaults).encode("utf-8", "replace")
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: the project is larger than the limit of {MAX_BYTES / 1e6:g} MB")
    with atomic_output(path) as scratch:
        scratch.write_bytes(data)


def _slip_in(text: str, error: Exception) -> str:
    """Return what is wrong with a text that is not TOML: the line, its key, and the remedy for a usual slip."""
    lines, at = text.rstrip().split("\n"), re.search(r" \(at (?:line (\d+).*|end of document)\)", str(error))
    number = min(int(at[1]) if at and at[1] else len(lines), len(lines))
    key, _, value = (part.strip() for part in lines[number - 1].partition("="))
    if not (at and re.fullmatch(r"[\w-]{1,40}", key) and value):
        return f"this is not valid TOML: {cause_of(error)}"
    if "overwrite" in str(error):
        return f"line {number}: {key}: it is given twice; start each entry with [[target]] or [[target.layer]]"
    remedy = next((remedy for slip, remedy in _SLIPS.items() if re.match(slip, value)), cause_of(error))
    return f"line {number}: {key}: {remedy}"


def _text_of(path: PathLike) -> str:
    """Return the text, with `/` for the backslashes of Windows' paths, which TOML would take for escapes."""
    with open_input(path, MAX_BYTES) as stream:
        raw = stream.read()
    try:
        text = raw.decode(json.detect_encoding(raw)).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line} is not UTF-8 text: save the project with that encoding") from None
    return _TOKEN.sub(lambda found: found[1] + _SEPARATOR.sub("/", found[2]) if found[1] else found[0], text)
