"""A target that stays packed, as the bytes of its .ferns file, until it is needed."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from recognizer.arrays import Bytes
from recognizer.errors import InputError, cause_of
from recognizer.geometry.shapes import Shape
from recognizer.io.container import MAX_UNPACKED_BYTES
from recognizer.io.files import open_input
from recognizer.targets import modelfile
from recognizer.targets.model import Model
from recognizer.targets.parts import Parts, check_resizable

Whole = TypeVar("Whole", bound=Model)


@dataclass(frozen=True, slots=True)
class Label:
    """What is known of a target without unpacking it."""

    name: str
    width_m: float | None
    keypoints: int
    recognition_rate: float
    source: str = ""  # A digest of the picture and the options that it was trained from, if a folder was trained.
    picture: str = ""  # Where that picture was, relative to the collection's file.
    contents: str = ""  # A digest of that picture alone.
    given: str = ""  # Which of "mask", "shape" and "size" its training was given, with spaces between.
    shape: Shape | None = None

    @staticmethod
    def of(model: Parts) -> "Label":
        return Label(model.name, model.width_m, len(model.keypoints), model.summary.recognition_rate, shape=model.shape)


class Appearance(Model):
    """A model without its ferns' votes, which is enough to align it. It decodes its picture only once."""

    @cached_property
    def picture(self) -> Bytes:
        return super().picture


@dataclass(frozen=True, slots=True, eq=False)
class Packed:
    """Its label overrides the name and the width in its bytes. Errors start with `origin`."""

    label: Label
    origin: str
    read: Callable[[], bytes]
    relabelled: bool = False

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
        checksum, model = zlib.crc32(data), modelfile.unpacked(data, str(path), Model)
        return Packed(Label.of(model), str(path), read_again), model

    def model(self) -> Model:
        return self._unpacked(Model, votes=True)

    def appearance(self) -> Appearance:
        return self._unpacked(Appearance, votes=False)

    def _unpacked(self, whole: type[Whole], *, votes: bool) -> Whole:
        name, width_m = self.label.name, self.label.width_m
        model = modelfile.unpacked(self.read(), self.origin, whole, votes=votes, name=name, width_m=width_m)
        if model.shape != self.label.shape:
            raise InputError(f"{self.origin}: the file is damaged: the model has another shape than is listed")
        return model

    def file(self) -> bytes:
        """Return the bytes of a .ferns file that has its label, and nothing of what its mask leaves out."""
        if self.relabelled or modelfile.holds_masked_parts(data := self.read(), self.origin):
            return modelfile.packed(self.model())
        return data

    def with_name(self, name: str) -> "Packed":
        return self if name == self.label.name else replace(self, label=replace(self.label, name=name), relabelled=True)

    def with_origin(self, **origin: str) -> "Packed":
        """Return it with another `picture`, `contents` or `given` in its label."""
        label = replace(self.label, **cast(dict[str, Any], origin))
        return self if label == self.label else replace(self, label=label)

    def with_width(self, width_m: float | None) -> "Packed":
        if width_m == self.label.width_m:
            return self
        check_resizable(self.label.name, self.label.shape)
        return replace(self, label=replace(self.label, width_m=width_m, source=""), relabelled=True)
