"""Calibration files: reading those of OpenCV and ROS, and writing one that OpenCV reads.

OpenCV's own reader is not used: it refuses ROS files and hand-edited ones, and recurses without a limit.
"""

import json
import math
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np
import yaml

from recognizer.errors import InputError, cause_of
from recognizer.io.files import PathLike, atomic_output, open_input

VERSION = 1
MAX_BYTES = 2_000_000  # A calibration is 1 KB, or 200 KB with the corners of a hundred views.
_MAX_DEPTH = 20
_MAX_VALUES = 100_000

# What the common tools and tutorials call each field, in lower case and without separators.
_MATRIX = ("cameramatrix", "intrinsicmatrix", "intrinsics", "mtx", "k")
_DISTORTION = (
    *("distortioncoefficients", "distortioncoeffs", "distcoefficients", "distcoeffs", "distcoeff", "distcoefs"),
    *("distortion", "dist", "d"),
)
_SIZE = ("imagesize", "cameraresolution", "resolution")
_LENS_MODELS = ("", "none", "pinhole", "plumbbob", "radtan", "rationalpolynomial")

Fields = dict[str, object]


class Stored(NamedTuple):
    """What a calibration file holds."""

    matrix: tuple[float, ...]  # Nine values, row by row.
    distortion: tuple[float, ...]
    width: int
    height: int
    guessed: bool


def read(path: PathLike) -> Stored:
    """Read a calibration in YAML, XML or JSON, whatever its extension, or raise InputError."""
    with open_input(path, MAX_BYTES) as file:
        raw = file.read()
    try:
        return _interpret(_parse(raw.decode(json.detect_encoding(raw), errors="replace")))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def write(path: PathLike, stored: Stored) -> None:
    """Write a calibration atomically, under the field names that OpenCV's samples and ROS share."""
    suffix = Path(path).suffix.lower()
    # In memory, because OpenCV cannot open every path, and does not report a full disk.
    storage = cv2.FileStorage(
        suffix if suffix in (".xml", ".json") else ".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY
    )
    storage.write("recognizer_calibration_version", VERSION)
    storage.write("image_width", stored.width)
    storage.write("image_height", stored.height)
    storage.write("camera_matrix", np.reshape(stored.matrix, (3, 3)))
    storage.write("distortion_model", "plumb_bob" if len(stored.distortion) <= 5 else "rational_polynomial")
    storage.write("distortion_coefficients", np.array([stored.distortion or (0.0,) * 5]))
    storage.write("guessed", int(stored.guessed))
    with atomic_output(path) as scratch:
        scratch.write_bytes(storage.releaseAndGetString().encode())


def _parse(text: str) -> Fields:
    """Return a file's top-level fields, as nested dictionaries and lists of lower-case strings."""
    text = text.lower().replace("\u00a0", " ").expandtabs(4)  # Web pages hand out no-break spaces.
    text = "\n".join(line.rstrip() for line in text.splitlines())
    try:
        pairs = _parse_xml(text) if text.lstrip().startswith("<") else _parse_yaml(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"not a calibration in YAML or JSON: line {line}: {error.problem}") from error
    except (yaml.YAMLError, ElementTree.ParseError) as error:
        raise InputError(f"not a calibration in YAML, XML or JSON: {cause_of(error)}") from error
    fields: Fields = {}
    for name, value in pairs:
        if fields.setdefault(_plain(name), value) != value:
            raise InputError(f"it gives {name[:40]!r} twice, with different values")
    return fields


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


def _interpret(fields: Fields) -> Stored:
    version = _numbers(fields, ("recognizercalibrationversion",), "version")
    if version not in (None, (VERSION,)):
        raise InputError("the calibration was written by a newer version of recognizer: upgrade to read it")
    matrix = _matrix(fields)
    _check_lens_model(fields)
    return Stored(matrix, _distortion(fields), *_size(fields), guessed=_flag(fields, "guessed"))


def _matrix(fields: Fields) -> tuple[float, ...]:
    matrix = _numbers(fields, _MATRIX, "camera matrix")
    if matrix is None:
        raise InputError("not a calibration: it has no camera_matrix")
    if len(matrix) != 9:
        raise InputError(f"the camera matrix must have 9 numbers, got {len(matrix)}")
    if (matrix[3], *matrix[6:]) != (0, 0, 0, 1):
        raise InputError("the camera matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1]: is it transposed?")
    if abs(matrix[1]) > 1e-3 * abs(matrix[0]):  # Less than this moves no point by more than a fraction of a pixel.
        raise InputError(f"a camera matrix with skew ({matrix[1]:g}) is not supported")
    return matrix


def _check_lens_model(fields: Fields) -> None:
    """Refuse models whose coefficients look like ours, and mean something else."""
    model = fields.get("distortionmodel", "")
    if _flag(fields, "fisheyemodel") or _flag(fields, "fisheye"):
        model = "fisheye"
    if "xi" in fields:
        model = "omnidirectional"
    if not isinstance(model, str):
        raise InputError("distortion_model must be a name, such as plumb_bob")
    if _plain(model) not in _LENS_MODELS:
        raise InputError(
            f"the lens model {model.strip()[:40]!r} is not supported: use plumb_bob or rational_polynomial"
        )


def _distortion(fields: Fields) -> tuple[float, ...]:
    distortion = _numbers(fields, _DISTORTION, "distortion")
    if distortion is None and any(re.search("dist|coef|^k1$|^kc$", name) for name in fields):
        raise InputError("it speaks of lens distortion, but has no distortion_coefficients")
    return distortion or ()


def _size(fields: Fields) -> tuple[int, int]:
    width = _numbers(fields, ("imagewidth", "width"), "image width")
    height = _numbers(fields, ("imageheight", "height"), "image height")
    size = width + height if width and height else _numbers(fields, _SIZE, "image size")
    if size is None:
        raise InputError("the calibration does not say which resolution it is for: add image_width and image_height")
    if len(size) != 2 or not all(side.is_integer() for side in size):
        raise InputError("the image's width and height must be two whole numbers")
    return int(size[0]), int(size[1])


def _flag(fields: Fields, name: str) -> bool:
    value = fields.get(name)
    return isinstance(value, str) and value.strip() in ("1", "true", "yes")


def _numbers(fields: Fields, names: tuple[str, ...], title: str) -> tuple[float, ...] | None:
    """Return the first of these fields that is there: a number, a list, a list of rows, or a matrix with `data`."""
    value = next((fields[name] for name in names if name in fields), None)
    if value is None:
        return None
    if not isinstance(value, dict):
        return _flatten(value, title)
    numbers = _flatten(value.get("data"), title)
    shape = _flatten([value.get("rows", ""), value.get("cols", "")], title)
    if len(shape) == 2 and shape[0] * shape[1] != len(numbers):  # Decimal commas end here too.
        raise InputError(f"the {title} is said to be {shape[0]:g} x {shape[1]:g}, but has {len(numbers)} numbers")
    return numbers


def _flatten(value: object, title: str) -> tuple[float, ...]:
    rows = value if isinstance(value, list) else [value]
    numbers: list[float] = []
    for cell in (cell for row in rows for cell in (row if isinstance(row, list) else [row])):
        if not isinstance(cell, str) or len(numbers) > 100:
            raise InputError(f"the {title} is not a short list of numbers")
        numbers += (_number(word, title) for word in cell.split())
    return tuple(numbers)


def _number(word: str, title: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"the {title} holds {word[:30]!r}, which is not a finite number")
    return number


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
