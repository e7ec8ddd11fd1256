"""The .ferns file, which docs/reference/file-formats.md describes."""

import io
from dataclasses import asdict, fields, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from recognizer.errors import InputError
from recognizer.features.pattern import Pattern
from recognizer.ferns.store import SparseFerns
from recognizer.geometry.layout import Layout, on_fan
from recognizer.geometry.shapes import Box, shape_from
from recognizer.io.container import Archive, Contents, pack, read_container, write_container
from recognizer.io.files import PathLike
from recognizer.io.frames import MAX_FRAME_SIDE
from recognizer.io.pictures import encode_jpeg
from recognizer.targets.blanking import blanked_afterwards
from recognizer.targets.parts import MAX_ASPECT, Keypoints, Parts, TrainingSummary
from recognizer.targets.training.options import MAX_KEYPOINTS

_KIND = "ferns"
_VERSION = 3
_VOTES = ("leaf_sizes", "class_steps", "values")  # Four fifths of a file, and most of the time to unpack it.
_MIN_STORED_SIDE = 16
MAX_FAN = 1e12  # In pixels. The arcs of a cone that hardly tapers have their centre very far off.
_QUALITY = 85  # That of most models' pictures, which therefore hardly change when they are encoded again.
_MAX_JPEG_SCANS = 32  # A scan can be a few bytes long, and still takes a pass over the whole picture.


Whole = TypeVar("Whole", bound=Parts)


def read(path: PathLike, whole: type[Whole]) -> Whole:
    """Return a `whole` made of a file's parts, or raise InputError."""
    contents = read_container(path, _KIND, _VERSION)
    with contents.checked():
        return _model_from(contents, whole)


def unpacked(data: bytes, origin: str, whole: type[Whole], *, votes: bool = True, **changed: object) -> Whole:
    """Return a `whole` made of a file's bytes, with some fields `changed`. Without `votes`, its leaves are empty."""
    contents = Archive(io.BytesIO(data), origin, _KIND, _VERSION).contents(without=() if votes else _VOTES)
    with contents.checked():
        return _model_from(replace(contents, fields={**contents.fields, **changed}), whole, votes)


def write(model: Parts, path: PathLike) -> None:
    write_container(path, _KIND, _version_of(model), *_contents_of(model))


def packed(model: Parts) -> bytes:
    """Return the bytes of the model's file."""
    stream = io.BytesIO()
    pack(stream, _KIND, _version_of(model), *_contents_of(model))
    return stream.getvalue()


def without_votes(model: Parts) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Return the fields of the model's file, and the arrays that aligning it needs."""
    described, arrays = _contents_of(model)
    return described, {name: array for name, array in arrays.items() if name not in _VOTES}


def holds_masked_parts(data: bytes, origin: str) -> bool:
    """Tell whether a file's picture may still show what its mask leaves out. Reading it as a model blanks that."""
    return _is_unblanked(Archive(io.BytesIO(data), origin, _KIND, _VERSION).contents(without=_VOTES))


def _is_unblanked(contents: Contents) -> bool:
    return "mask" in contents.arrays and contents.fields.get("blanked") is not True


def _version_of(model: Parts) -> int:
    """Return the oldest version that holds all of the model, so that older releases read what they can."""
    return 3 if model.layout else 1 if model.print_aspect is None and model.mask_bits is None else 2


def _contents_of(model: Parts) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    store, keypoints = model.store, model.keypoints
    described: dict[str, Any] = {
        "name": model.name,
        "width": model.size[0],
        "height": model.size[1],
        "width_m": None if model.width_m is None else float(model.width_m),
        "upright": model.pattern.upright,
    }
    # Small steps, with their low and high bytes apart, deflate far better than the classes themselves.
    steps = np.mod(np.diff(store.classes.astype(np.int32), prepend=np.int32(0)), store.class_count)
    arrays: dict[str, NDArray[Any]] = {
        "picture": np.frombuffer(model.jpeg, np.uint8),
        "keypoints": np.column_stack([keypoints.xy, keypoints.scales, keypoints.angles, keypoints.rates]),
        "points": model.pattern.points,
        "pairs": model.pattern.pairs,
        "leaf_sizes": _byte_planes(np.diff(store.starts)),
        "class_steps": _byte_planes(steps),
        "values": store.values,
    }
    if model.print_aspect is not None:
        described["print_aspect"] = model.print_aspect
    if layout := model.layout:
        described |= {"shape": layout.shape.to_dict(), "fan": layout.fan, "faces": layout.faces}
    if model.mask_bits is not None:
        described["blanked"], arrays["mask"] = True, model.mask_bits
    return described | {name.rstrip("_"): value for name, value in asdict(model.summary).items()}, arrays


def _model_from(contents: Contents, whole: type[Whole], votes: bool = True) -> Whole:
    size = contents.field("width", int), contents.field("height", int)
    if min(size) < 1 or max(size) > min(MAX_ASPECT * min(size), MAX_FRAME_SIDE):
        raise InputError("the picture's size is impossible")
    points, pairs = contents.array("points", np.int8, None, 2), contents.array("pairs", np.uint16, None, None, 2)
    pattern = Pattern(points, pairs, contents.field("upright", bool))
    keypoints = _keypoints_from(contents, size)
    summary: dict[str, Any] = {
        entry.name: contents.field(entry.name.rstrip("_"), entry.type)  # type: ignore[arg-type]
        for entry in fields(TrainingSummary)
    }
    model = whole(
        name=contents.field("name", str),
        size=size,
        width_m=None if contents.fields.get("width_m") is None else contents.field("width_m", float),
        keypoints=keypoints,
        summary=TrainingSummary(**summary),
        jpeg=_jpeg_from(contents),
        pattern=pattern,
        store=_store_from(contents, pattern, len(keypoints)) if votes else _no_votes(pattern, len(keypoints)),
        print_aspect=_print_aspect_from(contents),
        mask_bits=contents.array("mask", np.uint8, None, None) if "mask" in contents.arrays else None,
    )
    if contents.version >= 3 and contents.fields.get("shape") is not None:
        model = replace(model, layout=_layout_from(contents, model))
    _check_picture(model)
    if _is_unblanked(contents) and (mask := model.mask) is not None and not mask.all():
        return replace(model, jpeg=encode_jpeg(blanked_afterwards(model.picture, mask > 0), _QUALITY))
    return model


def _print_aspect_from(contents: Contents) -> float | None:
    if contents.fields.get("print_aspect") is None:
        return None
    aspect = contents.field("print_aspect", float)
    if not 1 / MAX_ASPECT <= aspect <= MAX_ASPECT:
        raise InputError("the print's proportions are impossible")
    return aspect


def _layout_from(contents: Contents, model: Parts) -> Layout:
    shape, fan, faces = (
        shape_from(contents.field("shape", dict)),
        contents.fields.get("fan"),
        contents.field("faces", dict),
    )
    if model.width_m is None or (isinstance(shape, Box) and model.width_m != shape.width_m):
        raise InputError("its width does not fit its shape")
    if not (fan is None or _are_numbers(fan, 3, float, -MAX_FAN, MAX_FAN)):
        raise InputError("its fan is impossible")
    if not all(_are_numbers(size, 2, int, 1, MAX_FRAME_SIDE) for size in faces.values()):
        raise InputError("the size of a face is impossible")
    layout = Layout(shape, model.print_size, fan and tuple(fan), {face: tuple(size) for face, size in faces.items()})
    if fan:
        top, bottom = np.array([on_fan(layout.solid, np.array(fan), 0.5, v) for v in (0.0, 1.0)]) / model.size
        if not (np.abs((top + bottom) / 2 - 0.5).max() < 1 and 1 / model.size[1] < bottom[1] - top[1] < 2):
            raise InputError("its fan does not lie on its artwork")
    return layout


def _are_numbers(given: Any, count: int, kind: type[float], least: float, most: float) -> bool:
    return type(given) is list and len(given) == count and all(type(n) is kind and least <= n <= most for n in given)


def _check_picture(model: Parts) -> None:
    (width, height), (print_width, print_height) = model.stored_size, model.print_size
    aspect = model.layout.aspect if model.layout else print_height / print_width
    if min(height, width) < _MIN_STORED_SIDE or not 0.8 < aspect * width / height < 1.25:
        raise InputError("its picture does not have the stated shape")
    if model.mask_bits is not None and model.mask_bits.shape != (height, (width + 7) // 8):
        raise InputError("its mask does not have the size of its picture")
    if (mask := model.mask) is not None and not mask.any():
        raise InputError("its mask is empty")


def _jpeg_from(contents: Contents) -> bytes:
    jpeg = contents.array("picture", np.uint8, None).tobytes()
    if jpeg.count(b"\xff\xda") > _MAX_JPEG_SCANS:
        raise InputError(f"its picture has more than {_MAX_JPEG_SCANS} scans")
    return jpeg


def _keypoints_from(contents: Contents, size: tuple[int, int]) -> Keypoints:
    table = contents.array("keypoints", np.float32, None, 5)
    lowest, highest = [-size[0], -size[1], 0.01, -7, 0], [2 * size[0], 2 * size[1], MAX_FRAME_SIDE, 7, 1]
    if not 1 <= len(table) <= MAX_KEYPOINTS:
        raise InputError(f"a model has 1 to {MAX_KEYPOINTS:,} keypoints")
    if not ((table >= lowest) & (table <= highest)).all():
        raise InputError("a keypoint is impossible")
    return Keypoints(table[:, :2].copy(), table[:, 2].copy(), table[:, 3].copy(), table[:, 4].copy())


def _store_from(contents: Contents, pattern: Pattern, class_count: int) -> SparseFerns:
    values = contents.array("values", np.uint8, None)
    sizes = _from_byte_planes(contents.array("leaf_sizes", np.uint8, 2, pattern.ferns << pattern.tests))
    steps = _from_byte_planes(contents.array("class_steps", np.uint8, 2, len(values)))
    if sizes.max() > class_count or sizes.sum() != len(values):
        raise InputError("the leaves and their entries differ in number")
    classes, previous = np.empty(len(steps), np.uint16), 0
    for first in range(0, len(steps), 1 << 20):  # In parts, because the sums take eight bytes each.
        part = (previous + np.cumsum(steps[first : first + (1 << 20)], dtype=np.int64)) % class_count
        classes[first : first + len(part)], previous = part, part[-1]
    starts = np.concatenate(([0], np.cumsum(sizes, dtype=np.int64))).astype(np.uint32)
    return SparseFerns(tests=pattern.tests, class_count=class_count, starts=starts, classes=classes, values=values)


def _no_votes(pattern: Pattern, class_count: int) -> SparseFerns:
    starts = np.zeros((pattern.ferns << pattern.tests) + 1, np.uint32)
    classes, values = np.empty(0, np.uint16), np.empty(0, np.uint8)
    return SparseFerns(tests=pattern.tests, class_count=class_count, starts=starts, classes=classes, values=values)


def _byte_planes(numbers: NDArray[Any]) -> NDArray[np.uint8]:
    return numbers.astype("<u2").view(np.uint8).reshape(-1, 2).T


def _from_byte_planes(planes: NDArray[np.uint8]) -> NDArray[np.uint16]:
    return np.ascontiguousarray(planes.T).view("<u2").ravel()
