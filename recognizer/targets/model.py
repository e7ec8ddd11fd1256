"""A trained target."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from recognizer.arrays import Floats
from recognizer.bundled import bundled_files, bundled_models
from recognizer.errors import InputError
from recognizer.io.files import PathLike
from recognizer.targets import modelfile
from recognizer.targets.parts import Parts, check_resizable


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Parts):
    """One target: its picture, its keypoints and the ferns that recognise them. Get one from `train` or `load`."""

    @property
    def corners(self) -> Floats:
        """The (4, 2) outer corners of the full-size picture, clockwise from top-left."""
        width, height = self.size
        return np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float64) - 0.5

    def with_name(self, name: str) -> "Model":
        """Return this model under another name."""
        return replace(self, name=name)

    def with_width(self, width_m: float | None) -> "Model":
        """Return this model with a printed width in metres, or with none. A print or a shape keeps its proportions."""
        self.check_labels(self.name, width_m)
        if self.layout and width_m is not None and width_m != self.width_m:
            layout = self.layout.scaled(width_m / self.layout.size_m[0])
            return replace(self, width_m=layout.size_m[0], layout=layout)
        if width_m != self.width_m:
            check_resizable(self.name, self.shape)
        return replace(self, width_m=width_m)

    def save(self, path: PathLike) -> None:
        """Write a .ferns file. If that fails, a file already there stays as it was."""
        modelfile.write(self, path)

    def file_bytes(self) -> int:
        """Return the size that its file would have."""
        return len(modelfile.packed(self))


def load(path: PathLike) -> Model:
    """Read a .ferns file, or the bundled model of that name if there is no such file. Raises InputError."""
    if path in bundled_models() and not Path(path).is_file():
        return load(bundled_files(str(path)).model)
    if isinstance(path, str) and path.isalpha() and not os.path.exists(path):  # noqa: PTH110 - never raises.
        raise InputError(f"{path}: no such file, nor one of the bundled models: {', '.join(bundled_models())}")
    return modelfile.read(path, Model)
