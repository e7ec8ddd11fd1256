"""The MODEL arguments of all commands."""

from collections.abc import Sequence
from pathlib import Path

import typer

from recognizer import Collection, bundled_models
from recognizer_app.cli.common import parse_length_of

MODEL_HELP = "A .ferns or .targets file, a folder of .ferns files, or a bundled model's name."


def model_files(arguments: Sequence[str]) -> list[Path]:
    """Return the files that the arguments are read from."""
    paths = [Path(argument) for argument in arguments if argument not in bundled_models()]
    return [file for path in paths for file in (path.rglob("*.[fF][eE][rR][nN][sS]") if path.is_dir() else [path])]


def load_models(arguments: Sequence[str], widths: Sequence[str] = ()) -> Collection:
    """Return the targets of all arguments, given no --width, one for all, or one for each argument.

    A width is for flat targets. Solids keep their sizes, and refuse it only if there is nothing else.

    Collections stay packed. Iterating would unpack them, so use `.names`, and index by name for the few that are seen.
    """
    if len(widths) not in (0, 1, len(arguments)):
        raise typer.BadParameter(f"give --width once, or once for each of the {len(arguments)} models")
    widths_m = [parse_length_of("--width", width) for width in widths]
    parts = [Collection.load(argument) for argument in arguments]
    any_flat = any(None in part.shapes for part in parts)
    for i, part in enumerate(parts if widths_m else ()):
        names = [name for name, shape in zip(part.names, part.shapes, strict=True) if not (shape and any_flat)]
        parts[i] = part.with_widths(dict.fromkeys(names, widths_m[i % len(widths)]))
    return Collection(parts)
