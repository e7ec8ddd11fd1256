"""Reading Biovision Hierarchy (BVH) motion files."""

import io
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from recognizer.arrays import Floats
from recognizer.errors import InputError, cause_of
from recognizer.io.files import PathLike, open_input

MAX_FILE_BYTES = 100_000_000
MAX_JOINTS = 2_000
MAX_POSITIONS = 5_000_000  # Frames times joints.
_MAX_HIERARCHY_WORDS = 100 * MAX_JOINTS
_CHUNK = 1 << 16  # Characters.
_MAX_MAGNITUDE = 1e9
_CHANNELS = tuple(f"{axis}{kind}" for kind in ("position", "rotation") for axis in "xyz")


@dataclass(frozen=True, slots=True, eq=False)
class Motion:
    """Where a skeleton's joints are in each frame, in the file's own units and axes."""

    names: tuple[str, ...]  # An End Site has the empty name.
    parents: tuple[int, ...]  # -1 for a root; parents come before their children.
    positions: Floats  # (frames, joints, 3)


@dataclass(slots=True)
class _Joint:
    name: str
    parent: int
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    channels: list[int] = field(default_factory=list)  # Indices into _CHANNELS.


def read_bvh(path: PathLike) -> Motion:
    """Read a BVH file, or raise InputError. Line ends, spacing and the letter case of keywords do not matter."""
    with io.TextIOWrapper(open_input(path, MAX_FILE_BYTES), encoding="utf-8-sig", errors="replace") as text:
        try:
            words = _words(text)
            joints = _read_hierarchy(_limited(words))
            values = _read_frames(words, joints)
        except (ValueError, OSError) as error:
            raise InputError(f"{path}: not a valid BVH file: {cause_of(error)}") from error
    return Motion(tuple(j.name for j in joints), tuple(j.parent for j in joints), _positions(joints, values))


def _words(text: io.TextIOBase) -> Iterator[str]:
    """Split in chunks, because one line may be the whole file. A chunk's last word may go on in the next."""
    unfinished = ""
    while chunk := text.read(_CHUNK):
        spaced = unfinished + chunk.replace("{", " { ").replace("}", " } ").replace(":", " : ")
        words = spaced.split()
        unfinished = "" if spaced[-1].isspace() else words.pop()
        if len(unfinished) > _CHUNK:
            raise ValueError("it holds an endless word")
        yield from words
    yield from unfinished.split()


def _limited(words: Iterator[str]) -> Iterator[str]:
    yield from itertools.islice(words, _MAX_HIERARCHY_WORDS)
    if next(words, None) is not None:
        raise ValueError(f"its hierarchy is longer than the limit of {_MAX_HIERARCHY_WORDS:,} words")


def _next(words: Iterator[str]) -> str:
    if (word := next(words, None)) is None:
        raise ValueError("it ends too early")
    return word


def _expect(words: Iterator[str], *keywords: str) -> None:
    for keyword in keywords:
        if "\0" in (word := _next(words)):
            raise ValueError("it is binary or UTF-16; save it as UTF-8 text")
        if word.lower() != keyword.lower():
            raise ValueError(f"expected {keyword}, found {word[:20]!r}")


def _number(word: str) -> float:
    try:
        if abs(value := float(word)) <= _MAX_MAGNITUDE:
            return value
    except ValueError:
        pass
    raise ValueError(f"expected a number, found {word[:20]!r}")


def _count(word: str, what: str) -> int:
    if not (word.isdecimal() and len(word) < 10):
        raise ValueError(f"expected the number of {what}, found {word[:20]!r}")
    return int(word)


def _read_hierarchy(words: Iterator[str]) -> list[_Joint]:
    _expect(words, "HIERARCHY")
    joints: list[_Joint] = []
    current = -1
    while (word := _next(words).lower()) != "motion" or current >= 0:
        if word in (("joint", "end") if current >= 0 else ("root",)):
            if len(joints) == MAX_JOINTS:
                raise ValueError(f"it has more than the limit of {MAX_JOINTS} joints")
            name = " ".join(iter(lambda: _next(words), "{")).replace(" : ", ":")
            joints.append(_Joint("" if word == "end" else name, current))
            current = len(joints) - 1
        elif word == "offset" and current >= 0:
            joints[current].offset = np.array([_number(_next(words)) for _ in range(3)])
        elif word == "channels" and current >= 0:
            joints[current].channels = [_channel(_next(words)) for _ in range(_count(_next(words), "channels"))]
            if len(set(joints[current].channels)) < len(joints[current].channels):
                raise ValueError("a joint lists a channel twice")
        elif word == "}" and current >= 0:
            current = joints[current].parent
        else:
            raise ValueError("a closing brace is missing" if word == "motion" else f"unexpected {word[:20]!r}")
    return joints


def _channel(word: str) -> int:
    if word.lower() not in _CHANNELS:
        raise ValueError(f"unknown channel {word[:20]!r}")
    return _CHANNELS.index(word.lower())


def _read_frames(words: Iterator[str], joints: list[_Joint]) -> Floats:
    _expect(words, "Frames", ":")
    frames, channels = _count(_next(words), "frames"), sum(len(joint.channels) for joint in joints)
    if frames == 0 or channels == 0:
        raise ValueError("it holds no motion")
    if frames * len(joints) > MAX_POSITIONS:
        raise ValueError(f"frames times joints is above the limit of {MAX_POSITIONS:,}")
    _expect(words, "Frame", "Time", ":")
    _number(_next(words))
    needed = frames * channels
    values = np.fromiter(map(_number, itertools.islice(words, needed + 1)), np.float64)
    if len(values) != needed:
        found = "more" if len(values) > needed else len(values)
        raise ValueError(f"{frames} frames of {channels} channels need {needed} values, not {found}")
    return values.reshape(frames, channels)


def _positions(joints: list[_Joint], values: Floats) -> Floats:
    """Run the forward kinematics. Rotations apply in the order listed; a position channel replaces the offset."""
    columns, frames = iter(values.T), len(values)
    positions = np.zeros((frames, len(joints), 3))
    turns = {-1: np.broadcast_to(np.eye(3), (frames, 3, 3))}
    for index, joint in enumerate(joints):
        offset, turn = np.tile(joint.offset, (frames, 1)), turns[joint.parent]
        for channel in joint.channels:
            if channel < 3:
                offset[:, channel] = next(columns)
            else:
                turn = turn @ _rotations(channel - 3, np.radians(next(columns)))
        origin = positions[:, joint.parent] if joint.parent >= 0 else 0
        positions[:, index], turns[index] = origin + np.einsum("fij,fj->fi", turns[joint.parent], offset), turn
    return positions


def _rotations(axis: int, angles: Floats) -> Floats:
    matrices, i, j = np.tile(np.eye(3), (len(angles), 1, 1)), (axis + 1) % 3, (axis + 2) % 3
    matrices[:, i, i] = matrices[:, j, j] = np.cos(angles)
    matrices[:, j, i], matrices[:, i, j] = np.sin(angles), -np.sin(angles)
    return matrices
