"""The named fields of a calibration file, be it YAML, XML, JSON or NumPy's .npz.

OpenCV's own reader is not used: it refuses ROS files and hand-edited ones, and recurses without a limit.
"""

import io
import json
import math
import re
import tokenize
import zipfile
import zlib
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple
from xml.etree import ElementTree

import numpy as np
import yaml

from recognizer.errors import InputError, cause_of

MAX_BYTES = 20_000_000  # An .npz may hold maps that undistort a frame.
_MAX_TEXT_BYTES = 2_000_000  # A calibration is 1 KB, or 200 KB with the corners of a hundred views.
_MAX_DEPTH = 20
_MAX_VALUES = 100_000
_MAX_NUMBERS = 100  # In a field that is used.
_MAX_ARRAYS = 1000
_MAX_ARRAY_BYTES = 4096
# What zipfile and NumPy raise on damaged bytes.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, OSError, RuntimeError),
    *(ArithmeticError, MemoryError, SyntaxError, TypeError, ValueError),
)

Fields = dict[str, object]  # Nested dictionaries and lists of lower-case strings, under `plain` names.


class _Unread(NamedTuple):
    """An array that was left in the file, which matters only if it is needed."""

    cause: str


def parse(file: BinaryIO) -> Fields:
    """Return a file's top-level fields, or raise InputError."""
    raw = file.read()
    if raw.startswith(b"PK"):
        return named(_parse_npz(raw))
    if raw.startswith((b"\x93NUMPY", b"\x80", b"MATLAB ")):
        raise InputError(".npy, pickle and .mat files are not read: save it as .npz, JSON or YAML")
    if len(raw) > _MAX_TEXT_BYTES:
        raise InputError(f"the file is larger than the limit of {_MAX_TEXT_BYTES / 1e6:g} MB")
    return named(_parse_text(raw.decode(json.detect_encoding(raw), errors="replace")))


def named(pairs: Iterable[tuple[str, object]]) -> Fields:
    """Return values under their plain names."""
    fields: Fields = {}
    for name, value in pairs:
        if fields.setdefault(plain(name), value) != value:
            raise InputError(f"it gives {name[:40]!r} twice, with different values")
    return fields


def plain(name: str) -> str:
    """Return a name in lower case and without separators."""
    return re.sub(r"[\W_]", "", name.lower())


def flag(fields: Fields, name: str) -> bool:
    value = fields.get(name)
    return isinstance(value, str) and value.strip() in ("1", "true", "yes")


def numbers(fields: Fields, names: tuple[str, ...], title: str) -> tuple[float, ...] | None:
    """Return the first of these fields that is there: a number, a list, a list of rows, or a matrix with `data`."""
    value = next((fields[name] for name in names if name in fields), None)
    if value is None:
        return None
    if isinstance(value, _Unread):
        raise InputError(f"the {title} {value.cause}")
    if not isinstance(value, dict):
        return _flatten(value, title)
    found = _flatten(value.get("data"), title)
    shape = _flatten([value.get("rows", ""), value.get("cols", "")], title)
    if len(shape) == 2 and shape[0] * shape[1] != len(found):  # Decimal commas end here too.
        raise InputError(f"the {title} is said to be {shape[0]:g} x {shape[1]:g}, but has {len(found)} numbers")
    return found


def _flatten(value: object, title: str) -> tuple[float, ...]:
    rows = value if isinstance(value, list) else [value]
    found: list[float] = []
    for cell in (cell for row in rows for cell in (row if isinstance(row, list) else [row])):
        if not isinstance(cell, str) or len(found) > _MAX_NUMBERS:
            raise InputError(f"the {title} is not a short list of numbers")
        found += (_number(word, title) for word in cell.split())
    return tuple(found)


def _number(word: str, title: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"the {title} holds {word[:30]!r}, which is not a finite number")
    return number


def _parse_npz(raw: bytes) -> list[tuple[str, object]]:
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
            if len(members) > _MAX_ARRAYS:
                raise ValueError(f"it has more than {_MAX_ARRAYS:,} arrays")
            return [(member.filename.removesuffix(".npy"), _array(archive, member)) for member in members]
    except _DAMAGE as error:
        raise InputError(f"not a calibration in .npz, or a damaged one: {cause_of(error)}") from error


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> object:
    too_long = _Unread("is not a short list of numbers")
    if member.file_size > _MAX_ARRAY_BYTES or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return too_long
    with archive.open(member) as stream:
        raw = stream.read(_MAX_ARRAY_BYTES)
    if b"'|O'" in raw.partition(b"\n")[0]:
        return _Unread("is a pickled object, and loading that could run code: save it as an array of numbers")
    array = np.lib.format.read_array(io.BytesIO(raw), allow_pickle=False)
    if array.size > _MAX_NUMBERS:
        return too_long
    words = [(each.decode() if isinstance(each, bytes) else str(each)).lower() for each in array.ravel().tolist()]
    return words[0] if len(words) == 1 else words


def _parse_text(text: str) -> list[tuple[str, object]]:
    text = text.lower().replace("\u00a0", " ").expandtabs(4)  # Web pages hand out no-break spaces.
    text = "\n".join(line.rstrip() for line in text.splitlines())
    try:
        return _parse_xml(text) if text.lstrip().startswith("<") else _parse_yaml(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"not a calibration in YAML or JSON: line {line}: {error.problem}") from error
    except (yaml.YAMLError, ElementTree.ParseError) as error:
        raise InputError(f"not a calibration in YAML, XML or JSON: {cause_of(error)}") from error


def _parse_xml(text: str) -> list[tuple[str, object]]:
    root = ElementTree.fromstring(text.lstrip())  # In lower case, a DOCTYPE and so every entity is refused.
    return [(field.tag, {part.tag: part.text or "" for part in field} or field.text or "") for field in root]


def _parse_yaml(text: str) -> list[tuple[str, object]]:
    """Parse YAML or JSON, with the liberties that OpenCV takes in each."""
    text = re.sub(r"(?m)^ *(%yaml|//).*", "", text)  # "%YAML:1.0" is not YAML, and comments are not JSON.
    text = re.sub(r"(?m)^( *\w+):(?=\S)", r"\1: ", text)
    _check_extent(text)
    documents = yaml.compose_all(text, yaml.CBaseLoader)  # An echoed ROS topic is many.
    top = next((document for document in documents if isinstance(document, yaml.MappingNode)), None)
    if top is None:
        raise InputError("not a calibration in YAML, XML or JSON: it has no named fields")
    build = yaml.constructor.BaseConstructor()  # It makes only strings, lists and dictionaries, whatever the tags say.
    return [(str(build.construct_document(name)), build.construct_document(value)) for name, value in top.value]


def _check_extent(text: str) -> None:
    """Refuse YAML that would exhaust the stack or the user's patience. Unlike building it, this does not recurse."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.CBaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH or isinstance(event, yaml.AliasEvent):
            raise InputError(f"not a calibration: it has aliases, or is nested deeper than {_MAX_DEPTH} levels")
        if count > _MAX_VALUES:
            raise InputError(f"not a calibration: it has more than {_MAX_VALUES:,} values")
