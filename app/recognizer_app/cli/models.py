"""The MODEL arguments of all commands."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import typer

from recognizer import InputError, Project
from recognizer_app.cli.common import parse_length_of

MODEL_HELP = "A .toml project, a .ferns or .targets file, a folder of .ferns files, or a bundled model's name."


def project_of(
    arguments: Sequence[str],
    *,
    widths: Sequence[str] = (),
    overlays: Sequence[str] = (),
    fit: str = "cover",
    **settings: Any,
) -> Project:
    """Return the project that a command's arguments and flags describe. A setting of None is the project's own."""
    parts = _with_widths([Project.load(argument) for argument in arguments], widths)
    project = reduce(Project.with_targets_of, parts)
    if not project.models:
        raise InputError(f"{project.origin}: target: the project has no target that is enabled")
    files: dict[str | None, list[str]] = {}
    for option in overlays:
        name, file = _name_and_file(option, project.models.names)
        files.setdefault(name, []).append(file)
    for name in sorted(files, key=lambda name: name is not None):
        project = project.with_overlays(files[name], name=name, fit=fit)
    given = {key: value for key, value in settings.items() if value is not None}
    replace(Project(), **given)  # A mistake in a flag is not the file's.
    return replace(project, **given)


def _with_widths(parts: list[Project], widths: Sequence[str]) -> list[Project]:
    """Apply no --width, one for all, or one for each. Solids keep their sizes, and refuse it if there are no others."""
    if len(widths) not in (0, 1, len(parts)):
        raise typer.BadParameter(f"give --width once, or once for each of the {len(parts)} models")
    any_flat = any(None in part.models.shapes for part in parts)
    changed = list(parts)
    for i, part in enumerate(parts if widths else ()):
        width_m = parse_length_of("--width", widths[i % len(widths)])
        shapes = zip(part.models.names, part.models.shapes, strict=True)
        taking = {id(part.target(name)) for name, shape in shapes if not (shape and any_flat)}
        entries = (replace(each, width_m=width_m) if id(each) in taking else each for each in part.targets)
        changed[i] = replace(part, targets=tuple(entries))
    return changed


def _name_and_file(option: str, names: Sequence[str]) -> tuple[str | None, str]:
    """Split --overlay [NAME=]FILE."""
    name, file = None, option
    if "=" in option and not os.path.exists(option):  # noqa: PTH110 - never raises.
        name = max((each for each in names if option.startswith(f"{each}=")), key=len, default=None)
        if name is None:
            raise InputError(f"--overlay {option}: no such file, and no target is named {option.split('=')[0]!r}")
        file = option[len(name) + 1 :]
    if not file:
        raise InputError(f"--overlay {option}: the file's name is empty")
    return name, file
