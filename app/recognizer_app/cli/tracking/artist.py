"""The options that say what is drawn."""

import os
from collections.abc import Sequence

from recognizer import InputError
from recognizer_app.loop.artist import SHAPES, usual_shapes


def overlay_files(options: Sequence[str], names: Sequence[str]) -> dict[str | None, str]:
    """Return the file of each --overlay [NAME=]FILE, by target. None stands for all the others."""
    files: dict[str | None, str] = {}
    for option in options:
        name, file = None, option
        if "=" in option and not os.path.exists(option):  # noqa: PTH110 - never raises.
            name = max((each for each in names if option.startswith(f"{each}=")), key=len, default=None)
            if name is None:
                raise InputError(f"--overlay {option}: no such file, and no target is named {option.split('=')[0]!r}")
            file = option[len(name) + 1 :]
        if not file:
            raise InputError(f"--overlay {option}: the file's name is empty")
        if name in files:
            raise InputError(f"--overlay {option}: {name or 'every target'} already has the overlay {files[name]}")
        files[name] = file
    return files


def shapes_of(option: str | None, *, with_overlay: bool) -> list[str]:
    """Return what --draw asks for."""
    if option is None:
        return usual_shapes(with_overlay=with_overlay)
    asked = {word.strip() for word in option.split(",")} - {"none"}
    if not asked <= SHAPES.keys():
        raise InputError(f"--draw: expected none, or some of {','.join(SHAPES)}; got {option!r}")
    return [shape for shape in SHAPES if shape in asked]
