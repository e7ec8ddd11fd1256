"""Keeping what a command writes off what it reads."""

import os
import sys
from collections.abc import Iterable

from recognizer import OutputError
from recognizer_app.aliases import PathLike


def place_of(path: PathLike) -> str:
    """Return what is equal for two names of one file, which need not exist. macOS and Windows ignore letter case."""
    place = os.path.realpath(path)
    return place.casefold() if sys.platform in ("darwin", "win32") else place


def refuse_clashes(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Raise OutputError if an output would replace an input, or another output."""
    taken = dict.fromkeys(map(place_of, inputs), "that would replace an input")
    for output in outputs:
        if cause := taken.get(place := place_of(output)):
            raise OutputError(f"{output}: cannot write: {cause}")
        taken[place] = "another output has the same name"
