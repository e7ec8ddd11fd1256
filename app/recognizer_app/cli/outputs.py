"""Keeping what a command writes off what it reads."""

import os
import sys

from recognizer_app.aliases import PathLike


def place_of(path: PathLike) -> str:
    """Return what is equal for two names of one file, which need not exist. macOS and Windows ignore letter case."""
    place = os.path.realpath(path)
    return place.casefold() if sys.platform in ("darwin", "win32") else place
