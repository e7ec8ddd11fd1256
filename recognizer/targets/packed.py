"""A target that stays packed, as the bytes of its .ferns file, until it is needed."""

import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from recognizer.arrays import Bytes
from recognizer.errors import InputError, cause_of
from recognizer.io.container import MAX_UNPACKED_BYTES, Archive, Contents
from recognizer.io.files import open_input
from recognizer.targets import modelfile
from recognizer.targets.model import Model
from recognizer.targets.parts import Parts

_VOTES = ("leaf_sizes", "class_steps", "values")  # Four fifths of a file, and nearly all of the time to unpack it.


@dataclass(frozen=True, slots=True)
class Label:
    """What is known of a target without unpacking it."""

    name: str
    width_m: float | None
    recognition_rate: float
    source: str = ""  # A digest of the picture and the options that it was trained from, if a folder was trained.

    @staticmethod
    def of(model: Parts) -> "Label":
        return Label(model.name, model.width_m, model.summary.recognition_rate)


class Appearance(Parts):
    """All of a model but its ferns' votes, which is enough to align it."""

    @cached_property
    def picture(self) -> Bytes:
        return super().picture


@dataclass(frozen=True, slots=True, eq=False)
class Packed:
    """Its label overrides the name and the width in its bytes. Errors start with `origin`."""

    label: Label
    origin: str
    read: Callable[[], bytes]

    @staticmethod
    def from_file(path: Path) -> tuple["Packed", Model]:
        """Return a .ferns file that will be read again when it is needed, and its model."""

        def read() -> bytes:
            with open_input(path, MAX_UNPACKED_BYTES) as stream:
                try:
                    return stream.read()
                except OSError as error:
                    raise InputError(f"{path}: {cause_of(error)}") from error

        def read_again() -> bytes:
            if zlib.crc32(again := read()) != checksum:
                raise InputError(f"{path}: the file has changed since it was loaded")
            return again

        data = read()
        checksum, model = zlib.crc32(data), _whole(_opened(data, str(path)).contents(), Model)
        return Packed(Label.of(model), str(path), read_again), model

    def model(self) -> Model:
        return _whole(self._labelled(_opened(self.read(), self.origin).contents()), Model)

    def appearance(self) -> Appearance:
        contents = self._labelled(_opened(self.read(), self.origin).contents(without=_VOTES))
        ferns, tests, _ = contents.array("pairs", np.uint16, None, None, 2).shape
        shapes = (2, min(ferns, 64) << min(tests, 16)), (2, 0), (0,)
        no_votes = {name: np.zeros(shape, np.uint8) for name, shape in zip(_VOTES, shapes, strict=True)}
        return _whole(replace(contents, arrays={**contents.arrays, **no_votes}), Appearance)

    def file(self) -> bytes:
        """Return the bytes of a .ferns file that has its label."""
        fields = _opened(data := self.read(), self.origin).contents(without=_VOTES).fields
        as_labelled = (fields.get("name"), fields.get("width_m")) == (self.label.name, self.label.width_m)
        return data if as_labelled else modelfile.packed(self.model())

    def _labelled(self, contents: Contents) -> Contents:
        return replace(contents, fields={**contents.fields, "name": self.label.name, "width_m": self.label.width_m})


def _opened(data: bytes, origin: str) -> Archive:
    return Archive(io.BytesIO(data), origin, modelfile._KIND, modelfile._VERSION)


def _whole(contents: Contents, whole: type[modelfile.Whole]) -> modelfile.Whole:
    try:
        return modelfile._model_from(contents, whole)
    except ValueError as error:
        if str(error).startswith(f"{contents.path}: "):
            raise
        raise contents.damaged(str(error)) from error
